"""From a graph of superpixels to a tree and its count. No pixel is read here."""

from typing import NamedTuple, Self

import numpy as np

from rag_hier import criteria as cr
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._cuts import split_pieces
from rag_hier.merging import agglomerate
from rag_hier.pipelines._texture._criteria import Distinct, Unlike
from rag_hier.pipelines._texture._rebuild import regions_of, stacked

PART_LEVEL = 0.15
"""Superpixels merge into parts up to this cost, well below the 1 that separates textures."""
CLASS_LEVEL = 0.3
"""Regions that do not touch may join above this cost."""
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
        chance = (graph.n_nodes / 1800) ** 0.4
        rough = Unlike(cell, U1 * chance) / (cr.Length() / face) ** 0.36
        return cls(cell, rough, Distinct(cell, face, U2 * chance), Unlike(cell, UC * chance))

    def parts(self, graph: RegionGraph, count: int, progress: bool | None) -> np.ndarray:
        """Group the nodes, from 1, into parts of one texture: comfortably more than `count`."""
        tree = agglomerate(graph, self.rough, progress=progress)
        n_parts = max(_count_above(tree, PART_LEVEL), count + count // 2) + 4
        return tree.cut_nodes(min(n_parts, graph.n_nodes))

    def tree(
        self, graph: RegionGraph, parts: np.ndarray, n_classes: int | None
    ) -> tuple[Dendrogram, int]:
        """Complete each part, then join the parts. Also count the regions of one texture."""
        pieces = split_pieces(parts, graph.edges)
        seeds = pieces * (np.bincount(pieces, graph.area) >= self.cell)[pieces]
        stages = [agglomerate(graph, self.rough, seeds=seeds, progress=False)]
        stages.append(agglomerate(regions_of(stages[0]), self.fine, progress=False))
        count = _count_above(stages[1], 1)
        if n_classes is not None:
            stop = min(max(_count_above(stages[1], CLASS_LEVEL), n_classes), stages[1].n_leaves)
            stages[1] = agglomerate(stages[1].graph, self.fine, n_regions=stop, progress=False)
            regions = regions_of(stages[1])
            stages.append(agglomerate(regions, self.anywhere, neighbors="all", progress=False))
        return stacked(stages), count


def _count_above(tree: Dendrogram, level: float) -> int:
    """The number of regions in the cut at a level."""
    return len(tree.roots) + np.count_nonzero(tree.heights > level)
