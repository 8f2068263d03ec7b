"""A package imports only from the rows below its own."""

import ast
from pathlib import Path

import pytest

import rag_hier

ROOT = Path(rag_hier.__file__).parent
ROWS = [
    ["_jit", "_pointers", "_checks"],
    ["features", "metrics", "io", "data"],
    ["stats", "partition"],
    ["graph"],
    ["criteria", "hierarchy"],
    ["merging"],
    ["plot", "watershed"],
    ["pipelines", "teaching", "learning", ""],  # "" is the package as a whole
    ["cli"],
    ["__main__"],
]
ROW = {package: row for row, packages in enumerate(ROWS) for package in packages}
MODULES = sorted(p.relative_to(ROOT) for p in ROOT.rglob("*.py") if p != ROOT / "__init__.py")


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                top, package, *_ = f"{prefix}{alias.name}.".split(".")
                if top == "rag_hier" and package != "__version__":
                    yield package


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_imports_go_down(module):
    own = module.parts[0].removesuffix(".py")
    others = set(imported_packages(ROOT / module)) - {own}
    assert [package for package in others if ROW[package] >= ROW[own]] == []
