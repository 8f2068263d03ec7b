"""From a graph of superpixels to a tree and its count. No pixel is read here."""

from typing import NamedTuple, Self

import numpy as np

from rag_hier import criteria as cr
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._cuts import split_pieces
from rag_hier.merging import agglomerate
from rag_hier.pipelines._texture._criteria import Abrupt, Distinct, Unlike
from rag_hier.pipelines._texture._rebuild import regions_of, stacked

PART_LEVEL = 0.15
"""Superpixels merge into parts up to this cost, well below the 1 that separates textures."""
CLASS_LEVEL = 0.3
"""Regions that do not touch may join above this cost."""
DOUBTFUL = (1.0, 3.0)
"""Regions are one texture below the first cost, and two above the second."""
U1, U2, UC = 400.0, 22.0, 100.0


class Merger(NamedTuple):
    """The criteria, scaled to one graph of superpixels."""

    cell: float
    rough: cr.Criterion
    """For touching regions with the boundaries of superpixels."""
    fine: cr.Criterion
    """For touching regions with refined boundaries."""
    anywhere: cr.Criterion

    @classmethod
    def of(cls, graph: RegionGraph) -> Self:
        """The more superpixels there are, the more it takes for a difference to stand out."""
        cell, face = graph.area.mean(), graph.length.sum() / graph.n_nodes or 1.0
        chance = (graph.n_nodes / 1800) ** 0.45
        rough = Unlike(cell, U1 * chance) / (cr.Length() / face) ** 0.36
        return cls(cell, rough, Distinct(cell, face, U2 * chance), Unlike(cell, UC * chance))

    def parts(self, graph: RegionGraph, count: int, progress: bool | None) -> np.ndarray:
        """Group the nodes, from 1, into parts of one texture: comfortably more than `count`."""
        tree = agglomerate(graph, self.rough, progress=progress)
        n_parts = max(_count_above(tree, PART_LEVEL), count + count // 2) + 4
        return tree.cut_nodes(min(n_parts, graph.n_nodes))

    def finish(
        self, graph: RegionGraph, parts: np.ndarray, n_regions: int | None, n_classes: int | None
    ) -> tuple[Dendrogram, int]:
        """A tree that completes each part before it joins two, and the count at which to cut it."""
        pieces = split_pieces(parts, graph.edges)
        seeds = pieces * (np.bincount(pieces, graph.area) >= self.cell)[pieces]
        within = agglomerate(graph, self.rough, seeds=seeds, progress=False)
        if n_classes is not None:
            return stacked([within, *self._classes(regions_of(within), n_classes)]), n_classes
        cost = self.fine if n_regions else self.fine * Abrupt()
        between = agglomerate(regions_of(within), cost, progress=False)
        return stacked([within, between]), n_regions or _count_textures(between)

    def _classes(self, graph: RegionGraph, n_classes: int) -> list[Dendrogram]:
        """Join the parts that touch and are surely alike, then any."""
        tree = agglomerate(graph, self.fine, progress=False)
        count = min(max(_count_above(tree, CLASS_LEVEL), n_classes), graph.n_nodes)
        near = agglomerate(graph, self.fine, n_regions=count, progress=False)
        return [near, agglomerate(regions_of(near), self.anywhere, neighbors="all", progress=False)]


def _count_textures(tree: Dendrogram) -> int:
    """The number of regions in the widest gap between heights, within the doubtful range."""
    low, high = DOUBTFUL
    levels = np.log(np.r_[high, tree.heights[::-1], low].clip(low, high))
    return len(tree.roots) + int(np.diff(levels).argmin())


def _count_above(tree: Dendrogram, level: float) -> int:
    """The number of regions in the cut at a level."""
    return len(tree.roots) + int(np.count_nonzero(tree.heights > level))
