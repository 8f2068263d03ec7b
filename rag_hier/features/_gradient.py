"""Gradients of grey and multi-channel images: high on boundaries, low within regions."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_number
from rag_hier._jit import kernel
from rag_hier.features._grid import as_pixels, half_neighbourhood, like_input, relative_spacing
from rag_hier.features._lazy import local_filter
from rag_hier.features._neighbours import Patch, map_patches
from rag_hier.features._smooth import average

ROUNDING = np.float32(2**-20)
"""A relative difference below this, between two averages, is noise of float32."""


@local_filter(lambda sigma, **_: 3 * (sigma or 1) + 1, keeps_channels="per_channel")
def gradient(
    image: ArrayLike,
    method: str = "gaussian",
    *,
    sigma: float | None = None,
    per_channel: bool = False,
    connectivity: int = 1,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Measure how fast an image changes at each pixel: the relief for a watershed.

    With Z(x) the vector of the channels at x, and B(x) the pixel with its neighbours:

    ``"gaussian"``
        The norm of the central differences of the smoothed image, over axes and channels.
        A slope under a millionth of the value is rounding, and counts as 0.
    ``"morphological"``
        The maximum minus the minimum in B(x) for each channel, then the norm over channels.
    ``"multivariate"``
        The largest ‖Z(y) − Z(x)‖ for y in B(x) (Jeulin 2016, section 5.1). The paper
        subtracts the smallest, which is 0 since B(x) holds x.
    ``"diameter"``
        The largest ‖Z(y) − Z(z)‖ for y and z in B(x) (its Remark 5).

    Differences are per pixel of the finest axis. A result depends on no pixel over
    ``3 * sigma + 1.5`` away.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image, or its descriptors with ``channel_axis=-1``.
    method : {"gaussian", "morphological", "multivariate", "diameter"}
        See above.
    sigma : float, optional
        Smooth this much first. By default 1 for ``"gaussian"`` and 0 for the others.
    per_channel : bool
        Return the gradient of each channel, on the input's channel axis.
    connectivity : int
        Along how many axes a neighbour in B(x) may differ from x.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    spacing : sequence of float, optional
        The size of a pixel along each axis.
    mask : array of bool, optional
        The pixels to use. Its edge is no boundary.

    Returns
    -------
    array of float32
        One value per pixel, 0 outside the mask.

    Examples
    --------
    >>> gradient([[0, 0, 5, 5]], "morphological")
    array([[0., 5., 5., 0.]], dtype=float32)
    """
    check_choice(method, "method", METHODS)
    pixels, inside = as_pixels(image, channel_axis, mask)
    sizes = relative_spacing(spacing, pixels.ndim - 1)
    steps = half_neighbourhood(len(sizes), connectivity)
    pixels = blurred(pixels, float(method == "gaussian") if sigma is None else sigma, sizes, inside)

    def measure(patch: Patch) -> np.ndarray:
        unit = _normalise(patch.values)
        return unit * np.sqrt(METHODS[method](patch, steps))

    if not per_channel:
        return map_patches(measure, pixels, inside, sizes)[..., 0]
    channels = np.split(pixels, pixels.shape[-1], axis=-1)
    parts = [map_patches(measure, channel, inside, sizes) for channel in channels]
    return like_input(np.concatenate(parts, axis=-1), channel_axis)


def blurred(
    pixels: np.ndarray, sigma: float, spacing: np.ndarray, mask: np.ndarray | None
) -> np.ndarray:
    """The pixels under a Gaussian window; themselves if `sigma` is 0."""
    return average(pixels, sigma / spacing, mask) if check_number(sigma, "sigma", 0) else pixels


def slopes(patch: Patch) -> Iterator[np.ndarray]:
    """The derivative along each axis: a central difference, or one-sided at a border."""
    for stride, size in zip(patch.strides, patch.spacing, strict=True):
        out = np.empty(patch.at().shape, np.float32)
        _slope(patch.values, patch.strides.sum(), stride, np.float32(1 / size), out)
        yield out


@kernel
def _slope(values: np.ndarray, first: int, stride: int, scale: float, out: np.ndarray) -> None:
    for channel in range(len(out)):
        behind, ahead = values[channel, first - stride :], values[channel, first + stride :]
        centre, row = values[channel, first:], out[channel]
        for i in range(len(row)):
            low, value, high = behind[i], centre[i], ahead[i]
            has_low, has_high = low == low, high == high
            rise = (high if has_high else value) - (low if has_low else value)
            slope = rise * np.float32(0.5 if has_low & has_high else 1)
            row[i] = slope * scale if abs(slope) > ROUNDING * abs(value) else np.float32(0)


def largest(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """The maximum of 0 and some arrays, skipping NaN."""
    return functools.reduce(np.fmax, arrays, np.zeros((), np.float32))


def ranges(patch: Patch, steps: np.ndarray) -> np.ndarray:
    """Dilation minus erosion, for each channel."""
    high, low = np.zeros_like(patch.at()), np.zeros_like(patch.at())
    for difference in patch.differences(steps):
        np.fmax(high, difference, out=high)
        np.fmin(low, difference, out=low)
    return high - low


def _normalise(values: np.ndarray) -> np.float32:
    """Divide extreme values by a power of 2, so that their squares fit in float32; return it."""
    size = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    if size == 0 or 1e-6 < size < 1e12:
        return np.float32(1)
    unit = np.float32(2.0 ** (math.frexp(size)[1] - 1))
    values /= unit
    return unit


def _square(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("cn,cn->n", vectors, vectors)


def _gaussian(patch: Patch, steps: np.ndarray) -> np.ndarray:
    return functools.reduce(np.add, map(_square, slopes(patch)))


def _morphological(patch: Patch, steps: np.ndarray) -> np.ndarray:
    return _square(ranges(patch, steps))


def _multivariate(patch: Patch, steps: np.ndarray) -> np.ndarray:
    return largest(map(_square, patch.differences(steps)))


def _diameter(patch: Patch, steps: np.ndarray) -> np.ndarray:
    points = [np.zeros((), np.float32), *patch.differences(steps)]
    return largest(_square(a - b) for a, b in itertools.combinations(points, 2))


# Each gives the square of its gradient.
METHODS = {
    "gaussian": _gaussian,
    "morphological": _morphological,
    "multivariate": _multivariate,
    "diameter": _diameter,
}
