"""From a graph of superpixels to a tree and its cut. No pixel is read here."""

from typing import Any

import numpy as np

from rag_hier import criteria as cr
from rag_hier import stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import count_from_gaps
from rag_hier.merging import agglomerate
from rag_hier.pipelines._texture._describe import Describer
from rag_hier.pipelines._texture._factors import steady_factors


@cr.criterion(kind="cost")
def TextureContrast(a: Any, b: Any, edge: Any, power: float = 0.3) -> float:
    """The distance between two textures, weighed by their sizes and their common boundary."""
    total = 0.0
    for c in range(len(a.texture)):
        total += (a.texture[c] - b.texture[c]) ** 2
    return a.area * b.area / (a.area + b.area) * total**0.55 / edge.length**power


TOUCHING, ANYWHERE = TextureContrast(), TextureContrast(power=0.0)


def with_textures(graph: RegionGraph, describer: Describer, means: np.ndarray) -> RegionGraph:
    """Give a graph the statistics that the criteria read, from each node's mean descriptors."""
    tones, shares, energies = describer.split(means)
    descriptors = np.c_[tones, np.sqrt(shares).reshape(len(means), -1), energies]
    return graph.with_stats(texture=stats.Mean.from_values(steady_factors(graph, descriptors)))


def group(
    graph: RegionGraph, n_regions: int | None, n_classes: int | None, progress: bool | None
) -> np.ndarray:
    """The region or class of each node, from 1."""
    tree = agglomerate(graph, TOUCHING, progress=progress)
    if n_classes is None:
        return tree.cut_nodes(n_regions or count_from_gaps(tree, max_count=len(tree.roots) + 19))
    parts = tree.cut_nodes(min(max(4 * n_classes + 12, len(tree.roots)), tree.n_leaves))
    classes = agglomerate(graph.contract(parts), ANYWHERE, neighbors="all", progress=False)
    return classes.cut_nodes(n_classes)[parts - 1]
