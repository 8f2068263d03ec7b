"""The recipe for scenes of many bands."""

import math

import numpy as np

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
LEAF_PIXELS = 9
MOST_PIXELS, N_SUPERPIXELS = 500_000, 60_000
"""A larger scene starts from so many superpixels, not from its pixels."""
CONTOUR_PRICE = 3.0
"""With no count, a pixel of contour costs this many times the variance of the scene."""


def spectral(request: Request) -> Segmentation:
    """Merge regions by their mean spectra, measured in units of the noise."""
    reduction = features.MinimumNoiseFraction(N_FACTORS, rng=request.rng)
    graph = _small_regions(reduction.fit_transform(request.pixels, mask=request.mask), request)
    if request.n_classes:
        tree = tree_through(graph, classes(graph, request.n_classes, request.rng))
    else:
        tree = agglomerate(graph, COMPACT, progress=request.progress)
    count = request.n_regions or request.n_classes or _count(tree)
    return Segmentation(tree.cut(count), tree, request.pixels)


def _small_regions(factors: np.ndarray, request: Request) -> RegionGraph:
    """The leaves. Grown from single pixels, they follow edges exactly and favour no grid."""
    mask, spacing, ndim = request.mask, request.spacing, len(request.shape)
    n_pixels, pixel = count_inside(request.shape, mask), math.prod(relative_spacing(spacing, ndim))
    width = (n_pixels * pixel / N_SUPERPIXELS) ** (1 / ndim)
    fine = enough_superpixels(factors, width if n_pixels > MOST_PIXELS else 1, request)
    summaries = {"spectrum": stats.Mean(factors)}
    graph = RegionGraph.from_labels(fine, stats=summaries, spacing=spacing, mask=mask)
    wanted = max(n_pixels // LEAF_PIXELS, 4 * (request.n_regions or request.n_classes or 0), 64)
    first = agglomerate(graph, COMPACT, n_regions=min(wanted, graph.n_nodes), progress=False)
    return graph.contract(first.cut_nodes(len(first.roots)))


def _count(tree: Dendrogram) -> int:
    """The number of regions that best trades squared error against the length of contours."""
    assert tree.graph is not None
    spectra = tree.graph["spectrum"]
    variance = max(spectra.var(axis=0).sum(), spectra[0].size / 3)  # or flat noise would be split
    energy = mumford_shah(tree, "spectrum", CONTOUR_PRICE * variance * min(tree.graph.spacing))
    return int(tree.cut_nodes(energy=energy).max())
