"""Cut a photograph into fine regions, and measure what `Separation` reads of them."""

from typing import Any

import numpy as np
from scipy import ndimage as ndi

from rag_hier import features, stats, watershed
from rag_hier.features._factors import map_rows, sample_rows
from rag_hier.features._grid import half_neighbourhood
from rag_hier.graph import RegionGraph
from rag_hier.pipelines._cutting import with_leaves
from rag_hier.pipelines._relief import closed_gradient
from rag_hier.pipelines._request import Request

SIDE = 393
"""Filter sizes are for an image of this mean side, in pixels, and grow with a larger one."""
CLEAN = 3
"""The steepest mean slope, in Lab units per pixel, that is not taken for noise."""
N_LEAVES = 64, 1500
"""The fewest and the most. Between these, a leaf is about 10 pixels wide."""
N_COLOURS = 32
N_STRENGTHS = 4


def survey(colours: np.ndarray, request: Request) -> RegionGraph:
    """The graph of the largest lakes of the gradient of `rag_hier.features.lab` colours."""
    where: dict[str, Any] = {"mask": request.mask, "spacing": request.spacing}
    inside = np.ones(request.shape, bool) if request.mask is None else request.mask
    zoom = np.count_nonzero(inside) ** (1 / inside.ndim) / SIDE
    scale, colours = max(zoom, 1), _denoised(colours, where)
    leaves = _leaves(closed_gradient(colours, scale**0.5, request), request)
    palette = features.classify(colours, N_COLOURS, reduction=None, mask=inside, rng=request.rng)
    directions = _directions(colours[..., :1], 0.8 * scale, where)
    summaries: dict[str, Any] = {
        "directions": stats.Histogram(directions, inside.ndim**2 * N_STRENGTHS),
        "palette": stats.Histogram(palette, N_COLOURS + 1),
        "lightness": stats.Mean(colours[..., 0]),
        "rim": stats.Sum(inside & ~ndi.binary_erosion(inside)),
    }
    reliefs = {
        "contrast": _step(colours, scale, where),
        "sharpness": _step(colours[..., :1], 0.6 * scale, where),
        "change": features.class_gradient(palette, max(8 * zoom, 3), **where),
    }
    for name, relief in reliefs.items():  # the root keeps a short, strong stretch from prevailing
        summaries[name] = stats.BoundaryMean(np.sqrt(relief, out=relief))
    return RegionGraph.from_labels(leaves, stats=summaries, **where)


def _denoised(colours: np.ndarray, where: dict[str, Any]) -> np.ndarray:
    """Blur an image whose calmest parts are rougher than those of any clean photograph."""
    roughness = features.gradient(colours, sigma=0, channel_axis=-1, **where)[..., None]
    calmest = np.quantile(
        sample_rows(features.smooth(roughness, 4, **where), where["mask"], 0), 0.02
    )
    if calmest <= CLEAN:
        return colours
    return features.smooth(colours, (calmest - CLEAN) ** 0.5 / 3, **where)


def _leaves(relief: np.ndarray, request: Request) -> np.ndarray:
    wanted = request.n_regions or request.n_classes or 1
    tree = watershed.extinction_tree(relief, mask=request.mask, spacing=request.spacing)
    tree = with_leaves(tree, wanted)
    usual = np.clip(relief.size // 10**relief.ndim, *N_LEAVES)
    return tree.cut(min(len(tree.roots) + max(usual, 2 * wanted), tree.n_leaves))


def _step(colours: np.ndarray, sigma: float, where: dict[str, Any]) -> np.ndarray:
    """The change of colour over a distance of `sigma`."""
    slope = features.gradient(colours, sigma=sigma, channel_axis=-1, **where)
    return np.multiply(slope, sigma, out=slope)


def _directions(lightness: np.ndarray, sigma: float, where: dict[str, Any]) -> np.ndarray:
    """A class for each pixel's gradient: the nearest axis or diagonal, and its quartile."""
    slopes = features.derivatives(lightness, sigma, channel_axis=-1, **where)[..., 0, :]
    axes = half_neighbourhood(slopes.shape[-1], 2)
    axes = (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T
    sample = np.abs(sample_rows(slopes, where["mask"], 0) @ axes).max(axis=1)
    quartiles = np.quantile(sample, np.arange(1, N_STRENGTHS) / N_STRENGTHS)

    def classes(rows: np.ndarray) -> np.ndarray:
        along = np.abs(axes.T @ rows.T)
        strength = (along.max(axis=0) > quartiles[:, None]).sum(axis=0)
        return along.argmax(axis=0) * N_STRENGTHS + strength

    return map_rows(classes, slopes, where["mask"], np.zeros(slopes.shape[:-1], np.uint8))
