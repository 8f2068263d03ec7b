"""Recipes that flood a relief: the plain watershed, the stochastic one, and touching grains."""

from typing import Any

import numpy as np
from scipy import ndimage as ndi

from rag_hier import criteria, features, partition, stats, watershed
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.pipelines._cutting import finish
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation

SIGMA = 1.5
"""The scale of the gradient, in pixels."""
NECK = 0.05
"""Two grains are distinct if the log of (the smaller's radius / their neck's) exceeds this."""


def extinction(request: Request) -> Segmentation:
    """The volume watershed of the squared gradient. The square lets contrast outweigh size."""
    tree = watershed.extinction_tree(_gradient(request) ** 2, **_where(request))
    return finish(request, tree, _count_lakes(tree))


def stochastic(request: Request) -> Segmentation:
    """The same, after the exact contour density has raised likely contours up to twofold.

    The density multiplies the gradient. Added to it, as in the paper, it would draw strong
    contours through flat regions, since it depends only on the order of the heights.
    """
    gradient = _gradient(request)
    density = watershed.contour_density(gradient, **_where(request))
    relief = gradient**2 * (1 + density / (density.max() or 1))
    tree = watershed.extinction_tree(relief, **_where(request))
    return finish(request, tree, _count_lakes(tree))


def grains(request: Request) -> Segmentation:
    """Threshold the image, and split the grains at their necks. Region 1 is the background."""
    where, solid = _where(request), _solid(request)
    steps = np.divide(request.spacing, min(request.spacing)).clip(max=1e12)  # within float32
    distance = solid if solid.all() else ndi.distance_transform_edt(solid, steps)
    distance = features.smooth(distance, 1, channel_axis=None, **where)
    relief = -np.log1p(distance).round(5)  # with no ripples from rounding on a plateau
    tree = watershed.extinction_tree(relief, "dynamics", mask=solid, spacing=request.spacing)
    tree = _with_background(tree, request)
    return finish(request, tree, len(tree.roots) + int((tree.heights > NECK).sum()), 1)


def closed_gradient(colours: np.ndarray, sigma: float, request: Request) -> np.ndarray:
    """A gradient that is blurred after it is taken, so that it has no pit where contours cross."""
    slope = features.gradient(colours, sigma=sigma / 2, channel_axis=-1, **_where(request))
    return features.smooth(slope, sigma, channel_axis=None, **_where(request))


def _where(request: Request) -> dict[str, Any]:
    return {"mask": request.mask, "spacing": request.spacing}


def _gradient(request: Request) -> np.ndarray:
    colours = features.lab(request.pixels, channel_axis=-1, mask=request.mask)
    gradient = closed_gradient(colours, SIGMA, request)
    return gradient / (gradient.max() or 1)


def _count_lakes(tree: Dendrogram) -> int:
    """Keep the lakes over 5 % of the largest, and any down to 0.1 % that stand clear of noise."""
    volumes = np.r_[tree.heights[::-1], 0]
    clear = volumes[:-1] > 5 * np.maximum(volumes[1:], volumes[0] / 5000)
    kept = np.flatnonzero(clear | (volumes[:-1] > volumes[0] / 20))
    return len(tree.roots) + int(kept.max(initial=-1)) + 1


def _solid(request: Request) -> np.ndarray:
    """The bright phase, unless it surrounds the dark one; or a mask that holds only one phase."""
    where = _where(request)
    inside = np.ones(request.shape, bool) if request.mask is None else request.mask
    tone = features.tones(request.pixels, 1, channel_axis=-1, mask=request.mask)
    tone = features.smooth(tone, 0.7, **where)
    values = tone[inside].astype(float).ravel()
    if np.ptp(values) < 1e-3:
        return inside
    low, high, distinct = _doubtful_tones(values)
    if not (distinct or inside.all()):
        return inside
    markers = np.select([tone[..., 0] <= low, tone[..., 0] >= high], [np.uint8(1), np.uint8(2)])
    edges = features.gradient(tone, sigma=0, channel_axis=-1, **where)
    bright = partition.flood(edges, markers, **where) == 2
    rim = inside & ~ndi.binary_erosion(inside)
    return inside & (~bright if bright[rim].mean() > 0.9 else bright)


def _doubtful_tones(values: np.ndarray) -> tuple[float, float, bool]:
    """The range in which Otsu's two classes overlap, and whether they are two phases at all.

    Uneven lighting and mottled grains widen the range. Pixels in it are left to the gradient.
    """
    from skimage.filters import threshold_otsu

    threshold = threshold_otsu(values)
    classes = values[values <= threshold], values[values > threshold]
    dark, bright = map(np.median, classes)
    below, above = np.median(np.abs(classes[0] - dark)), np.median(np.abs(classes[1] - bright))
    low = np.clip(bright - 5 * above, dark, threshold)
    high = np.clip(dark + 5 * below, threshold, bright)
    return low, high, bool(bright - dark > 2.4 * (below + above))


def _with_background(tree: Dendrogram, request: Request) -> Dendrogram:
    """Add the pores as leaf 0. Above all necks, each cluster of grains joins them, least first."""
    assert tree.graph is not None
    labels = tree.graph.node_map + 1
    graph = RegionGraph.from_labels(labels, **_where(request))
    if graph.n_nodes == tree.n_leaves:
        return tree
    clusters = tree.cut_nodes(n_regions=len(tree.roots))
    share = np.bincount(clusters, tree.graph.area)[clusters] / graph.area.sum()
    shores = tree.heights.max(initial=NECK) + 1 + share[graph.edges[graph.edges[:, 0] == 0, 1] - 1]
    weight = stats.BoundaryMean.from_values(np.r_[shores, tree.saliency()])
    return agglomerate(graph.with_stats(weight=weight), criteria.SingleLinkage())
