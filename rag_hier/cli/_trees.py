"""Saved trees, with what a later cut must know of their image: its unit and its place on Earth."""

from typing import Any, NamedTuple

import numpy as np

from rag_hier._checks import check_count, is_lazy
from rag_hier.hierarchy import Dendrogram, _storage
from rag_hier.io import Image
from rag_hier.io._atomic import PathLike
from rag_hier.io._errors import decoding


class SavedTree(NamedTuple):
    """A tree, and what the command that saved it knew besides."""

    path: PathLike
    tree: Dendrogram
    unit: str | None
    geotiff: dict[int, Any]
    n_regions: int | None

    @property
    def graph(self) -> Any:
        """The graph of the leaves, which must have pixels."""
        if self.tree.graph is None or self.tree.graph.node_map is None:
            raise ValueError(f"{self.path} has no pixels: its graph was not made from an image")
        return self.tree.graph

    def like(self, image: Image | None) -> Image:
        """The pixels of the image, if given, on the tree's grid. Its own scale fills any gap."""
        graph = self.graph
        image = image or Image(np.empty((*graph.shape, 0)), -1)
        spacing = None if set(graph.spacing) == {1} and self.unit is None else graph.spacing
        unit = self.unit or (image.unit if spacing in (None, image.spacing) else None)
        inside = graph.node_map >= 0
        mask = None if not is_lazy(inside) and inside.all() else inside
        place = image.metadata | ({"geotiff": self.geotiff} if self.geotiff else {})
        return Image(image.array, image.channel_axis, spacing or image.spacing, unit, mask, place)


def save_tree(path: PathLike, tree: Dendrogram, like: Image, n_regions: int | None) -> None:
    """Write a tree that `Dendrogram.load` reads too."""
    source = {"unit": like.unit, "geotiff": like.metadata.get("geotiff"), "n_regions": n_regions}
    _storage.save(tree, path, {name: value for name, value in source.items() if value})


def load_tree(path: PathLike) -> SavedTree:
    """Read a tree, whether the command or the library saved it."""
    tree, source = _storage.load(Dendrogram, path)
    with decoding(path, "a tree saved by rag_hier"):
        unit, count = source.get("unit"), source.get("n_regions")
        geotiff = {int(code): value for code, value in source.get("geotiff", {}).items()}
        if count is not None:
            count = min(max(check_count(count, "its count"), len(tree.roots)), tree.n_leaves)
        return SavedTree(path, tree, None if unit is None else str(unit), geotiff, count)
