"""From a graph of superpixels to a tree and its count. No pixel is read here."""

from typing import Any, NamedTuple, Self

import numpy as np

from rag_hier import criteria as cr
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._cuts import split_pieces
from rag_hier.merging import agglomerate
from rag_hier.pipelines._stages import regions_of, roots_of, stacked
from rag_hier.pipelines._texture._classes import settle
from rag_hier.pipelines._texture._criteria import Abrupt, Distinct, Unlike

PART_LEVEL, CLASS_PART_LEVEL = 0.08, 0.03
"""Superpixels merge into parts up to this cost. Classes need finer ones, to find small spots."""
SAME, EVEN, DIFFERENT = 0.3, 1.2, 6.0
"""The costs at which two regions are surely one texture, as likely one as two, and surely two."""
REGION_LEVEL, SPOT_LEVEL = 1.0, 0.4
"""Classes are made of the regions at the first cost; or at the second, if no region stands out."""


class Merger(NamedTuple):
    """The criteria, scaled to one graph of superpixels."""

    cell: float
    face: float
    rough: cr.Criterion
    """For touching regions with the boundaries of superpixels."""
    fine: cr.Criterion
    """For touching regions with refined boundaries."""
    anywhere: cr.Criterion

    @classmethod
    def of(cls, graph: RegionGraph) -> Self:
        """The more superpixels there are, the more it takes for a difference to stand out."""
        cell, face = float(graph.area.mean()), float(graph.length.sum() / graph.n_nodes) or 1.0
        chance = (graph.n_nodes / 1800) ** 0.45
        rough = Unlike(cell, 400 * chance) / (cr.Length() / face) ** 0.36
        anywhere = Unlike(cell, 400 * chance) * cr.DistanceOfMeans("texture") ** 0.5
        return cls(cell, face, rough, Distinct(cell, face, 22 * chance) * Abrupt(), anywhere)

    def parts(
        self,
        graph: RegionGraph,
        n_regions: int | None,
        n_classes: int | None,
        progress: bool | None,
    ) -> np.ndarray:
        """Group the nodes, from 1, into parts of one texture: well over the count asked for."""
        tree = agglomerate(graph, self.rough, progress=progress)
        wanted = n_regions or n_classes or 0
        level = CLASS_PART_LEVEL if n_classes else PART_LEVEL
        count = max(_count_above(tree, level), wanted + wanted // 2) + 4
        return tree.cut_nodes(min(count, graph.n_nodes))

    def finish(
        self, graph: RegionGraph, parts: np.ndarray, n_regions: int | None, n_classes: int | None
    ) -> tuple[Dendrogram, int]:
        """A tree that completes each part before it joins two, and the count at which to cut it."""
        pieces = split_pieces(parts, graph.edges)
        crumbs = np.bincount(pieces, graph.area) < self.cell
        within = _merge(graph, self.rough, seeds=pieces * ~crumbs[pieces])
        coarse = regions_of(within)
        if n_classes:
            return stacked([within, *self._through_classes(coarse, n_classes)]), n_classes
        between = _merge(coarse, self.fine)
        return stacked([within, between]), n_regions or _count_textures(between)

    def _through_classes(self, graph: RegionGraph, n_classes: int) -> list[Dendrogram]:
        """Complete each connected piece of a class, then each class, then join the classes."""
        classes = self._classify(graph, min(n_classes, graph.n_nodes))
        pieces = _merge(graph, self.fine, seeds=split_pieces(classes, graph.edges))
        firsts = np.unique(roots_of(pieces), return_index=True)[1]
        whole = _merge(regions_of(pieces), self.anywhere, neighbors="all", seeds=classes[firsts])
        return [pieces, whole, _merge(regions_of(whole), self.anywhere, neighbors="all")]

    def _classify(self, graph: RegionGraph, n_classes: int) -> np.ndarray:
        """Merge neighbours into regions, then any regions into classes, and let the nodes move."""
        tree = _merge(graph, self.fine)
        level = REGION_LEVEL if _count_textures(tree) > len(tree.roots) else SPOT_LEVEL
        regions = tree.cut_nodes(max(_count_above(tree, level), n_classes))
        joined = _merge(graph.contract(regions), self.anywhere, neighbors="all")
        return settle(graph, joined.cut_nodes(n_classes)[regions - 1], self.cell, self.face)


def _merge(graph: RegionGraph, cost: cr.Criterion, **options: Any) -> Dendrogram:
    return agglomerate(graph, cost, progress=False, **options)


def _count_textures(tree: Dendrogram) -> int:
    """The best cut lies in a wide gap between heights, and undoes only merges that were dear."""
    levels = np.log(np.r_[DIFFERENT, tree.heights[::-1], SAME].clip(SAME, DIFFERENT) / EVEN)
    merits = levels[:-1].cumsum() / 2 - np.diff(levels)
    return len(tree.roots) + int(merits.argmax())


def _count_above(tree: Dendrogram, level: float) -> int:
    """The number of regions in the cut at a level."""
    return len(tree.roots) + int(np.count_nonzero(tree.heights > level))
