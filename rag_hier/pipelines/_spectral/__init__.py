"""The recipe for scenes of many bands."""

import math

from rag_hier import features, stats
from rag_hier.features._grid import relative_spacing
from rag_hier.features._sample import count_inside
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram, mumford_shah
from rag_hier.merging import agglomerate
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._spectral._classes import COMPACT, classes, tree_through

N_FACTORS = 10
WIDTH, MOST_LEAVES = 3, 120_000
"""Superpixels are this wide, or wider in a scene that would have more than so many."""
CONTOUR_PRICE = 1.0
"""With no count: the squared error, per factor and in units of noise, worth a pixel of contour."""


def spectral(request: Request) -> Segmentation:
    """Merge superpixels by their mean spectra, measured in units of the noise."""
    mask, spacing = request.mask, request.spacing
    reduction = features.MinimumNoiseFraction(N_FACTORS, rng=request.rng)
    factors = reduction.fit_transform(request.pixels, mask=mask)
    fine = enough_superpixels(factors, _width(request), request)
    summaries = {"spectrum": stats.Mean(factors)}
    graph = RegionGraph.from_labels(fine, stats=summaries, spacing=spacing, mask=mask)
    if request.n_classes:
        tree = tree_through(graph, classes(graph, request.n_classes, request.rng))
    else:
        tree = agglomerate(graph, COMPACT, progress=request.progress)
    price = CONTOUR_PRICE * factors.shape[-1] * min(spacing)
    count = request.n_regions or request.n_classes or _count(tree, price)
    return Segmentation(tree.cut(count), tree, request.pixels)


def _width(request: Request) -> float:
    ndim = len(request.shape)
    pixel = math.prod(relative_spacing(request.spacing, ndim))
    return max(WIDTH, (count_inside(request.shape, request.mask) * pixel / MOST_LEAVES) ** (1 / ndim))


def _count(tree: Dendrogram, price: float) -> int:
    """The number of regions that best trades squared error against the length of contours."""
    return int(tree.cut_nodes(energy=mumford_shah(tree, "spectrum", price)).max())
