"""Bring an image of any bit depth and any number of bands to a few channels on one scale."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count, is_lazy
from rag_hier._jit import kernel, spans, thread_map
from rag_hier.features._factors import sample_rows
from rag_hier.features._lazy import as_any_image, locally

LEVELS = 4096
"""Steps in a channel's usual range. Rounding to them hides the type that 8-bit data came in."""
FARTHEST = 8.0
"""Values are clipped this many ranges from the low end, so that a hot pixel stays harmless."""


def tones(
    image: ArrayLike,
    n_tones: int = 3,
    *,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """The brightness of an image and its main colours, free of its gain, offset and bit depth.

    Each channel is scaled to run from 0 to 1 between its 1st and 99th percentiles. The first
    tone is the mean of the channels, and the others are the principal components of the rest.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image, with any number of channels.
    n_tones : int
        How many to keep at most. Channels that repeat others give none.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    (*shape, tones) array of float32
        0 outside the mask.

    Examples
    --------
    >>> tones([[10, 20, 50]])[..., 0]
    array([[0.  , 0.25, 1.  ]], dtype=float32)
    """
    pixels, inside = as_any_image(image, channel_axis, mask)
    scale = ToneScale.fit(sample_rows(pixels, inside, 0), check_count(n_tones, "n_tones"))
    return scale.apply(pixels, inside)


class ToneScale(NamedTuple):
    """The map from channels to tones. It is fitted on a sample, and acts on each pixel alone."""

    low: np.ndarray
    gain: np.ndarray
    axes: np.ndarray
    """(tones, channels)"""

    @classmethod
    def fit(cls, rows: np.ndarray, n_tones: int) -> Self:
        """Fit on (samples, channels) values."""
        least, low, high, most = np.quantile(rows, [0, 0.01, 0.99, 1], axis=0, method="nearest")
        span = np.where(high > low, high - low, most - least)
        gain = 1 / np.where(span > 0, span, np.where(low == 0, 1, np.abs(low)))
        count = rows.shape[1]
        levels = cls(low, gain, np.eye(count)).apply(rows.astype(np.float32), None).astype(float)
        colours = levels - levels.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(colours.T, ddof=0)))
        axes = axes.T[variances > 1e-10][::-1] / np.sqrt(count)
        return cls(low, gain, np.vstack([np.full(count, 1 / count), axes])[:n_tones].copy())

    def apply(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        """The tones of contiguous (..., channels) float32 pixels."""
        if is_lazy(pixels):
            return locally(self.apply, pixels, mask, tail=[len(self.axes)])
        rows = pixels.reshape(-1, pixels.shape[-1])
        out = np.empty((*pixels.shape[:-1], len(self.axes)), np.float32)
        results = out.reshape(len(rows), -1)

        def project(span: tuple[int, int]) -> None:
            _project(rows[slice(*span)], self, np.empty(rows.shape[1]), results[slice(*span)])

        thread_map(project, spans(len(rows), 100_000))
        if mask is not None:
            out[~mask] = 0
        return out


@kernel
def _project(rows: np.ndarray, scale: ToneScale, levels: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        for c in range(len(levels)):
            value = min(max((rows[i, c] - scale.low[c]) * scale.gain[c], -FARTHEST), FARTHEST)
            levels[c] = np.rint(value * LEVELS) / LEVELS
        for t in range(len(scale.axes)):
            total = 0.0
            for c in range(len(levels)):
                total += scale.axes[t, c] * levels[c]
            out[i, t] = total
