"""Sphinx's settings. Build the manual with ``sphinx-build -W docs build/docs``."""

import re

import rag_hier

project = "rag_hier"
copyright = "the rag_hier authors"
release = rag_hier.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = exclude_patterns = ["_templates"]
html_theme = "furo"

default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
suppress_warnings = ["ref.python"]  # the words of "(regions, bins) array" are looked up as types
myst_heading_anchors = 3
toc_object_entries_show_parents = "hide"

_SIGN = re.compile(r"(`+[^`]+`+)|(?<=\()\*|\|(?=\w)")


def add_sidebar(app, name, source):
    """List the pages that the index links to, so that it stays plain Markdown."""
    if name == "index":
        pages = re.findall(r"\]\((\w[^)]*)\.(?:md|rst)\)", source[0])
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *pages, "```"])


def escape_maths(app, what, name, member, options, lines):
    """Outside code, the signs in "(*shape, 3)" and "|p - q|" are no markup."""
    for index, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[index] = _SIGN.sub(lambda found: found[1] or f"\\{found[0]}", line)


def setup(app):
    """Register the hooks."""
    app.connect("autodoc-process-docstring", escape_maths)
    app.connect("source-read", add_sidebar)
