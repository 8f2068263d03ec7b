"""Descriptors of direction: derivatives, local orientation, and a bank of Gabor filters."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_memory, check_number, check_positive
from rag_hier.features._factors import map_rows
from rag_hier.features._gradient import blurred, slopes
from rag_hier.features._grid import as_pixels, half_neighbourhood, peak, relative_spacing
from rag_hier.features._lazy import local_filter
from rag_hier.features._neighbours import map_patches

OCTAVE = 0.56
"""The width of a Gabor filter's window, in wavelengths, for a bandwidth of one octave."""


class Orientation(NamedTuple):
    """What `orientation` returns."""

    axis: np.ndarray
    """(*shape, ndim): a unit vector across the stripes or layers; 0 where the image is flat."""
    confidence: np.ndarray
    """(*shape): 1 for parallel stripes, down to 1 / ndim if no direction prevails."""


@local_filter(lambda sigma, **_: 3 * sigma + 1)
def derivatives(
    image: ArrayLike,
    sigma: float = 1.0,
    *,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """The gradient vector at each pixel: central differences of the smoothed image.

    Parameters
    ----------
    image, sigma, channel_axis, spacing, mask
        See `gradient`, whose ``"gaussian"`` method is the norm of this.

    Returns
    -------
    (*shape, ndim) array of float32
        Or (*shape, channels, ndim), with a `channel_axis`. Per pixel of the finest axis.

    Examples
    --------
    >>> derivatives([[0, 1, 2], [3, 4, 5]], sigma=0)[0, 0]
    array([3., 1.], dtype=float32)
    """
    pixels, inside = as_pixels(image, channel_axis, mask)
    vectors = _vectors(pixels, sigma, relative_spacing(spacing, pixels.ndim - 1), inside)
    return vectors[..., 0, :] if channel_axis is None else vectors


@local_filter(lambda sigma, window, **_: 3 * (sigma + window) + 2)
def orientation(
    image: ArrayLike,
    window: float = 4.0,
    *,
    sigma: float = 1.0,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> Orientation:
    """The main axis of the gradients around each pixel, and how well they agree on it.

    The gradient vectors v in a window form a cloud, whose inertia is the mean of ``v vᵀ``,
    summed over channels. The axis is its first eigenvector, and the confidence is the first
    eigenvalue over the trace (Jeulin 2016, section 5.2.4.3). An axis has no sign: the one
    returned has its largest component positive.

    Parameters
    ----------
    image, sigma, channel_axis, spacing, mask
        See `gradient`.
    window : float
        The standard deviation of the Gaussian window, in pixels of the finest axis.

    Returns
    -------
    axis : (*shape, ndim) array of float32
        A unit vector, across the stripes or layers. It is 0 where the image is flat.
    confidence : array of float32
        1 for parallel stripes, 1 / ndim if no direction prevails, and 0 where the image is flat.

    Examples
    --------
    >>> axis, confidence = orientation(np.tile([0, 0, 1, 1], (8, 2)))
    >>> axis[4, 4].round(3).tolist(), float(confidence[4, 4])
    ([0.0, 1.0], 1.0)
    """
    pixels, inside = as_pixels(image, channel_axis, mask)
    sizes = relative_spacing(spacing, pixels.ndim - 1)
    vectors = _vectors(pixels, sigma, sizes, inside)
    vectors = np.ldexp(vectors, -np.frexp(peak(vectors))[1])  # so that products stay in range
    pairs = zip(*np.tril_indices(len(sizes)), strict=True)
    products = np.stack([(vectors[..., i] * vectors[..., j]).sum(-1) for i, j in pairs], axis=-1)
    inertia = blurred(products, check_number(window, "window", 0), sizes, inside)
    out = np.zeros((*pixels.shape[:-1], len(sizes) + 1), np.float32)
    map_rows(_main_axis_2d if len(sizes) == 2 else _main_axis_3d, inertia, inside, out)
    return Orientation(out[..., :-1], out[..., -1])


@local_filter(lambda wavelengths, **_: 2 * np.max(wavelengths))
def gabor(
    image: ArrayLike,
    wavelengths: Sequence[float] = (4, 8, 16),
    *,
    directions: ArrayLike | None = None,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """The local amplitude of waves of several lengths and directions: a bank of Gabor filters.

    Each response is twice the modulus of the covariance between the image and a complex wave,
    in a Gaussian window of 0.56 wavelength. So a sine of amplitude A gives A, whatever its
    phase, and a flat area gives 0. A result depends on no pixel over 2 wavelengths away.

    Parameters
    ----------
    image, channel_axis, spacing, mask
        See `granulometry`.
    wavelengths : sequence of float
        In pixels of the finest axis, 2 or more. A wave too short for a coarser axis gives 0.
    directions : (n, ndim) array, optional
        The physical directions in which the waves travel. By default each axis, then each
        diagonal of two axes: 4 in 2-D, 9 in 3-D.

    Returns
    -------
    (*shape, descriptors) array of float32
        0 outside the mask. The last axis unfolds to (channels, directions, wavelengths).

    Examples
    --------
    >>> stripes = np.tile(3 * np.sin(np.arange(64) * np.pi / 4), (64, 1))
    >>> gabor(stripes, [8], directions=[(1, 0), (0, 1)])[32, 32].round(1)
    array([0., 3.], dtype=float32)
    """
    pixels, inside = as_pixels(image, channel_axis, mask)
    sizes = relative_spacing(spacing, pixels.ndim - 1)
    lengths = [check_number(length, "a wavelength", 2) for length in np.ravel(wavelengths)]
    check_positive(len(lengths), "the number of wavelengths")
    units = _unit_vectors(directions, len(sizes))
    check_memory(4 * pixels.size * len(units) * len(lengths), "this bank", "use fewer filters")
    out = np.zeros((*pixels.shape, len(units), len(lengths)), np.float32)
    for (i, unit), (j, length) in itertools.product(enumerate(units), enumerate(lengths)):
        turns = unit * sizes / length
        if np.abs(turns).max() <= 0.5:
            out[..., i, j] = _amplitude(pixels, turns, OCTAVE * length, sizes, inside)
    return out.reshape(*pixels.shape[:-1], -1)


def _vectors(
    pixels: np.ndarray, sigma: float, spacing: np.ndarray, mask: np.ndarray | None
) -> np.ndarray:
    """The derivatives, as (*shape, channels, ndim)."""
    count = pixels.shape[-1] * len(spacing)
    smoothed = blurred(pixels, sigma, spacing, mask)
    found = map_patches(
        lambda patch: np.stack([*slopes(patch)], 1).reshape(count, -1),
        smoothed,
        mask,
        spacing,
        count,
    )
    return found.reshape(*pixels.shape, len(spacing))


def _main_axis_2d(rows: np.ndarray) -> np.ndarray:
    """Axis and confidence from the lower triangles of 2 × 2 matrices, in closed form."""
    a, b, c = rows.T
    angle = np.arctan2(2 * b, a - c) / 2
    top = (a + c + np.hypot(2 * b, a - c)) / 2
    return _with_confidence(np.column_stack([np.cos(angle), np.sin(angle)]), top, a + c)


def _main_axis_3d(rows: np.ndarray) -> np.ndarray:
    matrices = np.zeros((len(rows), 3, 3))
    matrices[:, *np.tril_indices(3)] = rows
    values, vectors = np.linalg.eigh(matrices)
    return _with_confidence(vectors[..., -1], values[:, -1], values.sum(axis=1))


def _with_confidence(axes: np.ndarray, top: np.ndarray, trace: np.ndarray) -> np.ndarray:
    signs = np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    confidence = np.minimum(top / np.where(trace > 0, trace, 1), 1)
    return np.where(trace[:, None] > 0, np.column_stack([signs * axes, confidence]), 0)


def _unit_vectors(directions: ArrayLike | None, ndim: int) -> np.ndarray:
    given = half_neighbourhood(ndim, 2) if directions is None else directions
    vectors = as_real(given, "directions").astype(float)
    if vectors.shape[1:] == (ndim,) and len(vectors):
        norms = np.hypot.reduce(vectors, axis=1, keepdims=True)
        if (np.isfinite(norms) & (norms > 0)).all():
            return vectors / norms
    raise ValueError(f"directions must be a list of non-zero vectors of {ndim} finite numbers")


def _amplitude(
    pixels: np.ndarray, turns: np.ndarray, sigma: float, sizes: np.ndarray, mask: np.ndarray | None
) -> np.ndarray:
    """The response of each channel to the wave that turns so much per pixel of each axis."""
    wave = np.ones((), np.complex64) if mask is None else mask
    for phases in np.ix_(*(rate * np.arange(pixels.shape[i]) for i, rate in enumerate(turns))):
        wave = wave * np.exp(2j * np.pi * phases).astype(np.complex64)

    def mean(values: np.ndarray) -> np.ndarray:
        return blurred(values.view(np.float32), sigma, sizes, mask).view(values.dtype)

    wave = wave[..., None]
    return 2 * np.abs(mean(pixels * wave) - mean(pixels) * mean(wave))
