"""Sphinx's settings. Build the manual with ``sphinx-build -W docs build/docs``."""

import re
from pathlib import Path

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
myst_heading_anchors = 3
toc_object_entries_show_parents = "hide"


def add_sidebar(app, name, source):
    """List the pages that the index links to, so that it stays plain Markdown."""
    if name == "index":
        pages = re.findall(r"\]\((\w[^)]*)\.(?:md|rst)\)", source[0])
        entries = [page for page in dict.fromkeys(pages) if any(Path(app.srcdir).glob(f"{page}.*"))]
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *entries, "```"])


def setup(app):
    """Register the hook."""
    app.connect("source-read", add_sidebar)
