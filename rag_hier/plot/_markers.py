"""Random markers, as they fall on an image."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import ndimage as ndi

from rag_hier._checks import as_integers
from rag_hier.plot._colors import COLORS, NAMES
from rag_hier.plot._view import LIGHT, Plane, View

_SIDE_PER_STROKE = 200


def markers(
    germs: ArrayLike,
    image: ArrayLike | None = None,
    *,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw markers or scribbles, large enough to see: single pixels as dots, and lines thickened.

    Parameters
    ----------
    germs : 2-D or 3-D array of int
        Each marker's label, and 0 elsewhere, as from `rag_hier.watershed.throw_germs`.
    image, channel_axis, spacing, plane, ax
        As in `regions`. To draw over another picture, pass its `ax` and no image.
    """
    array = as_integers(germs, "germs")
    view = View(array.shape, spacing, plane)
    labels = view.take(array)
    rows, columns = np.nonzero(labels)
    values, _, which, sizes = np.unique_all(labels[rows, columns])
    colors, is_dot = ((values - 1) % len(NAMES)).astype(int)[which], sizes[which] == 1
    strokes = np.full(labels.shape, -1)
    strokes[rows[~is_dot], columns[~is_dot]] = colors[~is_dot]
    strokes = ndi.maximum_filter(strokes, 1 + max(labels.shape) // _SIDE_PER_STROKE)
    ax = view.frame(ax, image, channel_axis, LIGHT)
    view.overlay(ax, np.dstack([COLORS[strokes], 0.85 * (strokes >= 0)]), zorder=3)
    size = np.clip(4000 / (1 + is_dot.sum()), 2, 30)
    style = {"s": size, "edgecolors": "white", "linewidths": size / 40, "zorder": 4}
    ax.scatter(columns[is_dot], rows[is_dot], color=COLORS[colors[is_dot]], **style)
    return ax
