"""Contour strength at every pixel: the saliency of a tree, and a contour density."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike

from rag_hier._checks import check_positive
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._distances import saliency_image
from rag_hier.plot._tree import choose_scale, scale_name
from rag_hier.plot._view import DARK, Plane, View, add_colorbar, as_array


def saliency(
    tree: Dendrogram,
    image: ArrayLike | None = None,
    *,
    scale: str | None = None,
    gamma: float = 0.5,
    channel_axis: int | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw every contour of a tree at once, the stronger the later it vanishes.

    `scale` is as in `dendrogram`, and a `gamma` below 1 brings out the weak contours.
    The other arguments are as in `regions`.
    """
    view, scale = View.of(tree.graph, plane), choose_scale(tree, scale)
    values = saliency_image(tree, scale, subpixel=False, plane=view.index)
    ax = view.frame(ax, image, channel_axis, DARK)
    add_colorbar(ax, _shade(ax, view, values, gamma, image is not None), scale_name(tree, scale))
    return ax


def density(
    values: ArrayLike,
    image: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a contour density, such as that of `rag_hier.watershed.contour_density`.

    A `gamma` below 1 brings out the rare contours. The other arguments are as in `regions`.
    """
    array = as_array(values, "values")
    view = View(array.shape, spacing, plane)
    ax = view.frame(ax, image, channel_axis, DARK)
    add_colorbar(
        ax, _shade(ax, view, view.take(array), gamma, image is not None), "contour density"
    )
    return ax


def _shade(ax: Axes, view: View, values: np.ndarray, gamma: float, over_image: bool) -> Any:
    """Dark lines on white; or over an image, bright lines that fade as they weaken."""
    known = np.ma.masked_invalid(values.astype(float))
    low, high = known.compressed().min(initial=0), known.compressed().max(initial=0)
    norm = PowerNorm(check_positive(gamma, "gamma"), low, high if high > low else low + 1)
    if not over_image:
        return view.overlay(ax, known, norm=norm, cmap="gray_r")
    alpha = (2.5 * np.ma.filled(norm(known), 0)).clip(0, 1)
    return view.overlay(ax, known, norm=norm, cmap="autumn", alpha=alpha)
