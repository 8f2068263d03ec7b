"""Write what was found: labels, overlay, table, tree, linkage and explorer."""

from __future__ import annotations

import csv
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rag_hier._checks import as_spacing, is_lazy
from rag_hier.cli._inputs import narrator, with_channels
from rag_hier.cli._paths import Targets
from rag_hier.cli._report import counted
from rag_hier.features._sample import distinct
from rag_hier.io import Image, read_labels, write_labels
from rag_hier.io._atomic import atomic_path

if TYPE_CHECKING:
    from rag_hier.hierarchy import Dendrogram

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r", "\n"


class Results:
    """The outputs of one run. The table gathers every image, and is written by `close`."""

    def __init__(self, args: Namespace) -> None:
        self._tell = narrator(args)
        self._rows: list[dict[str, Any]] = []
        self._table: Path | None = None

    def add(
        self, source: str | Path, targets: Targets, like: Image, labels: Any, tree: Any, noun: str
    ) -> None:
        """Write the outputs of one input. `like` has no channels if its tones are unknown."""
        if "labels" in targets:
            write_labels(targets["labels"], labels, like=like)
            if is_lazy(labels):  # reading them back is cheaper than computing them again
                labels = read_labels(targets["labels"], lazy=True).array
        n_found = None if labels is None else int(np.count_nonzero(distinct(labels)))
        self._tell(f"  found {_findings(n_found, noun, tree)}")
        pixels = with_channels(like) if like.array.size else None
        for role, path in targets.items():
            if role == "table":
                self._table = path
                self._rows += _rows(source, like, labels)
                continue
            if role == "tree":
                from rag_hier.cli._trees import save_tree

                save_tree(path, tree, like, n_found)
            elif role == "linkage":
                _write_linkage(path, tree)
            elif role != "labels":
                from rag_hier.cli import _figures

                if role == "overlay":
                    _figures.write_overlay(path, labels, pixels, like.spacing)
                else:
                    _figures.write_explorer(path, tree, pixels, n_found, Path(source).name)
            self._tell(f"  wrote {path}")

    def close(self) -> None:
        """Write the table, if there is one."""
        if self._table is None or not self._rows:
            return
        columns = list(dict.fromkeys(name for row in self._rows for name in row))
        options: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
        with atomic_path(self._table) as draft, draft.open("w", **options) as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(self._rows)
        self._tell(f"wrote {self._table}")


def where_to_cut(args: Namespace) -> dict[str, Any]:
    """The arguments of `Dendrogram.cut` that the options give; none if they give none."""
    where = {
        "n_regions": args.regions and args.regions[0],
        "level": args.level,
        "hazard": args.hazard,
    }
    return {name: value for name, value in where.items() if value is not None}


def _findings(n_found: int | None, noun: str, tree: Dendrogram | None) -> str:
    parts = []
    if n_found is not None:
        parts.append(counted(n_found, noun, "classes" if noun == "class" else None))
    if tree is not None:
        roots = "" if len(tree.roots) == 1 else f" and {len(tree.roots):,} roots"
        parts.append(f"a tree of {counted(tree.n_leaves, 'leaf', 'leaves')}{roots}")
    return ", in ".join(parts)


def _rows(source: str | Path, like: Image, labels: Any) -> list[dict[str, Any]]:
    from rag_hier.pipelines._table import region_table

    spacing = as_spacing(like.spacing, labels.ndim)
    columns = region_table(labels, with_channels(like), spacing)
    unit = like.unit or ("pixel" if like.spacing is None else "")
    text = {"file": _as_text(str(source)), "unit": _as_text(unit)}
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [text | dict(zip(columns, row, strict=True)) for row in values]


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless an apostrophe leads."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _write_linkage(path: Path, tree: Dendrogram) -> None:
    linkage = tree.to_linkage() if tree.n_leaves > 1 else np.empty((0, 4))
    with atomic_path(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".csv":
            np.savetxt(file, linkage, "%.17g", ",")
        else:
            np.save(file, linkage)
