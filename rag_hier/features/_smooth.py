"""Local averages, in a Gaussian or a box window."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_number
from rag_hier._jit import inline, kernel, spans, thread_map
from rag_hier.features._grid import as_pixels, descriptor_axis, like_input, relative_spacing
from rag_hier.features._lazy import local_filter

TRUNCATE = 3.0
"""A Gaussian window ends this many standard deviations from its centre."""
STRIP = 128
BLOCK = 1024


@local_filter(lambda sigma, **_: TRUNCATE * sigma, keeps_channels=True)
def smooth(
    values: ArrayLike,
    sigma: float,
    *,
    window: str = "gaussian",
    channel_axis: int | None = -1,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Average each descriptor in a window around each pixel.

    The average of a granulometry is the local size distribution of the texture. Only pixels in
    the image and the mask count, and their weights are scaled to sum to 1, so that borders
    neither darken nor repeat. A result depends on no pixel over ``3 * sigma + 0.5`` away.

    Parameters
    ----------
    values : array
        Descriptors of a 2-D or 3-D image, or a plain image.
    sigma : float
        The standard deviation of the Gaussian, or the half-size of the box, in pixels of the
        finest axis.
    window : {"gaussian", "box"}
        The shape of the window.
    channel_axis : int or None
        The axis of the descriptors: by default the last, unless the array is 2-D. For a grey
        volume, pass None.
    spacing : sequence of float, optional
        The size of a pixel along each axis.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of float32
        Of the input's shape, and 0 outside the mask.

    Examples
    --------
    >>> smooth([[0, 0, 6, 0]], 1, window="box").round(3)
    array([[0., 2., 2., 3.]], dtype=float32)
    """
    check_choice(window, "window", ("gaussian", "box"))
    channel_axis = descriptor_axis(values, channel_axis)
    pixels, inside = as_pixels(values, channel_axis, mask, "values")
    sigmas = check_number(sigma, "sigma", 0) / relative_spacing(spacing, pixels.ndim - 1)
    return like_input(average(pixels, sigmas, inside, window), channel_axis)


def average(
    pixels: np.ndarray, sigmas: np.ndarray, mask: np.ndarray | None, window: str = "gaussian"
) -> np.ndarray:
    """`smooth` for checked (*shape, channels) pixels, with a size for each axis."""
    out, source = np.empty_like(pixels), pixels
    for axis, sigma in enumerate(sigmas):
        _average_axis(source, axis, _weights(window, sigma, pixels.shape[axis]), out)
        source = out
    if mask is not None:
        share = average(mask[..., None].astype(np.float32), sigmas, None, window)
        out *= np.divide(1, share, out=np.zeros_like(share), where=mask[..., None])
    return out


def _weights(window: str, sigma: float, length: int) -> np.ndarray:
    """The weights from the centre outwards, as far as an axis of this length can use them."""
    radius = int(min(length - 1, (TRUNCATE if window == "gaussian" else 1) * float(sigma) + 0.5))
    if window == "box" or radius == 0:
        return np.ones(radius + 1)
    return np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)


class _Filter(NamedTuple):
    centre: np.float32
    sides: np.ndarray
    """The weights at distances 1, 2, ..., padded with zeros to a multiple of 4."""
    gains: np.ndarray
    """At each position, 1 over the weight of the part of the window that is in the image."""


def _average_axis(source: np.ndarray, axis: int, weights: np.ndarray, out: np.ndarray) -> None:
    """Filter along one axis; `out` may be `source`."""
    length = source.shape[axis]
    shape = math.prod(source.shape[:axis]), length, math.prod(source.shape[axis + 1 :])
    weights = weights / (2 * weights.sum() - weights[0])
    one_side = np.cumsum(weights)[np.minimum(np.arange(length), len(weights) - 1)]
    gains = 1 / (one_side + one_side[::-1] - weights[0])
    sides = np.append(weights[1:], np.zeros((1 - len(weights)) % 4)).astype(np.float32)
    width, slabs = min(shape[2], STRIP), (shape[0], -1)
    taps = _Filter(np.float32(weights[0]), sides, np.repeat(gains.astype(np.float32), width))

    def run(span: tuple[int, int]) -> None:
        scratch = np.zeros((2, (length + 2 * len(sides)) * width), np.float32)
        _filter_strips(source.reshape(slabs), taps, shape[2], *span, scratch, out.reshape(slabs))

    n_strips = shape[0] * math.ceil(shape[2] / width)
    thread_map(run, spans(n_strips, 200_000 // (length * width)))


@kernel(fastmath={"contract"})
def _filter_strips(
    source: np.ndarray,
    taps: _Filter,
    inner: int,
    first: int,
    stop: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Filter each slab, a flat (length, inner) array, in strips that stay in the cache."""
    length, width = source.shape[1] // inner, min(inner, STRIP)
    per_slab, margin, size = (inner + width - 1) // width, len(taps.sides) * width, length * width
    padded, result = scratch[0], scratch[1]
    n_runs = np.int64(1) if width == inner else length
    for strip in range(first, stop):
        slab, left = strip // per_slab, strip % per_slab * width
        run = size if width == inner else min(width, inner - left)
        values, target = source[slab], out[slab]
        for i in range(n_runs):
            _copy(values[i * inner + left :], padded[margin + i * width :], run)
        for start in range(0, size, BLOCK):
            block = result[start : min(start + BLOCK, size)]
            _filter_block(padded, margin + start, width, taps, taps.gains[start:], block)
        for i in range(n_runs):
            _copy(result[i * width :], target[i * inner + left :], run)


@inline
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@inline
def _filter_block(
    padded: np.ndarray, at: int, step: int, taps: _Filter, gains: np.ndarray, out: np.ndarray
) -> None:
    """Weigh the neighbours, `step` apart, of the values from `at` on; eight in each sweep."""
    centre = padded[at:]
    for i in range(len(out)):
        out[i] = taps.centre * centre[i]
    for k in range(0, len(taps.sides), 4):
        p, q, r, s = taps.sides[k], taps.sides[k + 1], taps.sides[k + 2], taps.sides[k + 3]
        a, e = padded[at - (k + 1) * step :], padded[at + (k + 1) * step :]
        b, f = padded[at - (k + 2) * step :], padded[at + (k + 2) * step :]
        c, g = padded[at - (k + 3) * step :], padded[at + (k + 3) * step :]
        d, h = padded[at - (k + 4) * step :], padded[at + (k + 4) * step :]
        for i in range(len(out)):
            out[i] += p * (a[i] + e[i]) + q * (b[i] + f[i]) + r * (c[i] + g[i]) + s * (d[i] + h[i])
    for i in range(len(out)):
        out[i] *= gains[i]
