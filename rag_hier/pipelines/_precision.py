"""Keep the contrast of an image that float32, in which the recipes work, would flatten."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image

_FINEST_CONTRAST = 2.0**-14  # of a channel's values: float32 then keeps 500 levels or more
_EXTREME = 1e20


def rescued(
    image: np.ndarray, channel_axis: int | None, mask: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The image in float64, and a copy without its huge offset or extreme scale, if it has any.

    Both have their channels last. For an ordinary image the result is None.
    """
    if np.can_cast(image.dtype, np.float32):
        return None
    exact, inside = as_image(image, channel_axis, mask, dtype=np.float64)
    used = exact.reshape(-1, exact.shape[-1]) if inside is None else exact[inside]
    low, high = _extremes(used)
    narrow = (high > low) & (high / 2 - low / 2 < _FINEST_CONTRAST / 2 * np.abs(low))
    offset = np.where(narrow, low, 0)
    peak = max(np.abs(low - offset).max(), np.abs(high - offset).max())
    scale = 1 if peak == 0 or 1 / _EXTREME < peak < _EXTREME else peak
    if scale == 1 and not narrow.any():
        return None
    with np.errstate(over="ignore"):  # outside the mask
        return exact, (exact - offset) / scale


def _extremes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest of each column. NumPy is slow at that when the rows are short."""
    if rows.shape[1] > 8:
        return rows.min(axis=0), rows.max(axis=0)
    return np.array([c.min() for c in rows.T]), np.array([c.max() for c in rows.T])
