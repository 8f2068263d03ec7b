"""A tree, and its graph if it has one, as the header and arrays of a saved file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rag_hier.graph import RegionGraph
from rag_hier.io._archive import read_archive, write_archive
from rag_hier.io._atomic import PathLike
from rag_hier.io._errors import decoding

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram

_GRAPH = "graph/"


def save(tree: Dendrogram, path: PathLike, source: dict[str, Any] | None = None) -> None:
    """Write a tree, and any notes on the image that is its `source`."""
    header, arrays = (None, {}) if tree.graph is None else tree.graph.to_arrays()
    arrays = {_GRAPH + name: array for name, array in arrays.items()}
    arrays |= {"parents": tree.parents, "scores": tree._keys, "forced": tree.forced}
    if tree.seeds is not None:
        arrays["seeds"] = tree.seeds
    notes = {"source": source} if source else {}
    write_archive(path, "tree", {"kind": tree.kind, "graph": header, **notes}, arrays)


def load(cls: type[Dendrogram], path: PathLike) -> tuple[Dendrogram, Any]:
    """Read a tree, and the unchecked notes on its source. The constructors check every index."""
    header, arrays = read_archive(path, "tree")
    with decoding(path, "a tree saved by rag_hier"):
        own = {n.removeprefix(_GRAPH): a for n, a in arrays.items() if n.startswith(_GRAPH)}
        graph = None if header["graph"] is None else RegionGraph.from_arrays(header["graph"], own)
        tree = cls(
            arrays["parents"],
            arrays["scores"],
            graph=graph,
            kind=header["kind"],
            seeds=arrays.get("seeds"),
            forced=arrays["forced"],
        )
    return tree, header.get("source", {})
