"""Luminance, saturation and hue, and the colour gradient of Angulo & Jeulin (2007)."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image, as_real
from rag_hier.features._gradient import largest, ranges
from rag_hier.features._grid import half_neighbourhood, like_input, relative_spacing
from rag_hier.features._lazy import local_filter
from rag_hier.features._neighbours import Patch, map_patches

SLACK = 1e-3
"""How far past [0, 1] rounding may have left a colour."""


@local_filter(keeps_channels=True)
def lsh(image: ArrayLike, *, channel_axis: int = -1, mask: ArrayLike | None = None) -> np.ndarray:
    """Convert RGB to luminance, saturation and hue, in the L1 norm.

    L is the mean of the three channels, and ``S = 1.5 * max(highest − L, L − lowest)``. Unlike
    the saturation of HSV, S is small wherever a colour is near grey, however dark. The hue is
    in turns: 0 for red and for grey, 1/3 for green, 2/3 for blue.

    Parameters
    ----------
    image : array
        A 2-D or 3-D RGB image: of floats from 0 to 1, or of uint8 or uint16 over their range.
    channel_axis : int
        The axis of the colours.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of float32
        Of the image's shape, with values from 0 to 1; 0 outside the mask.

    Examples
    --------
    >>> lsh([[[0.8, 0.4, 0.2]]]).round(3)
    array([[[0.467, 0.5  , 0.05 ]]], dtype=float32)
    """
    pixels, inside = _as_rgb(image, channel_axis, mask)
    unit = np.ones(pixels.ndim - 1)
    out = map_patches(lambda patch: _convert(patch.at()), pixels, inside, unit, 3)
    return like_input(out, channel_axis)


@local_filter()
def hue_gradient(
    hue: ArrayLike,
    *,
    connectivity: int = 1,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """The largest angle between a pixel and a neighbour, along the shorter arc.

    Parameters
    ----------
    hue : array
        A 2-D or 3-D image of angles, in turns.
    connectivity, spacing, mask
        See `gradient`.

    Returns
    -------
    array of float32
        From 0 to 1, which is half a turn.

    Examples
    --------
    >>> hue_gradient([[0.875, 0.125, 0.625]])
    array([[0.5, 1. , 1. ]], dtype=float32)
    """
    pixels, inside = as_image(hue, None, mask, name="hue")
    sizes = relative_spacing(spacing, pixels.ndim - 1)
    steps = half_neighbourhood(len(sizes), connectivity)

    def measure(patch: Patch) -> np.ndarray:
        return largest(_arc(patch, step) for step in (*steps, *-steps))

    return map_patches(measure, pixels - np.floor(pixels), inside, sizes)[..., 0]


@local_filter()
def lsh_gradient(
    image: ArrayLike,
    *,
    stable: bool = True,
    connectivity: int = 1,
    channel_axis: int = -1,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """The LS+H gradient: that of the hue where colours are vivid, of the luminance elsewhere.

    It is ``S · hue_gradient(H) + (1 − S) · g(L) + g(S)``, where g is dilation minus erosion.

    Parameters
    ----------
    image : array
        An RGB image, as for `lsh`.
    stable : bool
        Weigh each difference of hue by the lower of the two saturations. With False it is the
        pixel's own, as in the paper; the arbitrary hue of a nearly grey neighbour can then
        double the result.
    connectivity, channel_axis, spacing, mask
        See `gradient`.

    Returns
    -------
    array of float32
        One value per pixel, from 0 to 2.

    Examples
    --------
    >>> red, cyan = (1.0, 0.0, 0.0), (0.0, 1.0, 1.0)
    >>> lsh_gradient([[red, red, cyan]]).round(3)
    array([[0., 1., 1.]], dtype=float32)
    """
    pixels, inside = _as_rgb(image, channel_axis, mask)
    sizes = relative_spacing(spacing, pixels.ndim - 1)
    steps = half_neighbourhood(len(sizes), connectivity)

    def measure(patch: Patch) -> np.ndarray:
        patch = patch._replace(values=_convert(patch.values))
        own = patch.at()[1]
        hue = largest(
            _arc(patch, step) * (np.minimum(own, patch.at(step)[1]) if stable else own)
            for step in (*steps, *-steps)
        )
        luminance, saturation = ranges(patch._replace(values=patch.values[:2]), steps)
        return hue + (1 - own) * luminance + saturation

    return map_patches(measure, pixels, inside, sizes)[..., 0]


def _as_rgb(
    image: ArrayLike, channel_axis: int, mask: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Checked (*shape, 3) colours from 0 to 1, and their mask."""
    array = as_real(image, "image")
    pixels, inside = as_image(array, channel_axis, mask)
    if pixels.shape[-1] != 3:
        raise ValueError(f"image must have the 3 channels of RGB, not {pixels.shape[-1]}")
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return pixels / np.float32(np.iinfo(array.dtype).max), inside
    low, high = pixels.min(), pixels.max()
    if low < -SLACK or high > 1 + SLACK:
        raise ValueError(
            f"colours must be uint8, uint16, or from 0 to 1, but these go from {low:g} to "
            f"{high:g}: divide them by the value of white"
        )
    return pixels if low >= 0 and high <= 1 else pixels.clip(0, 1), inside


def _convert(rgb: np.ndarray) -> np.ndarray:
    """L, S and H from R, G and B, on the first axis."""
    red, green, blue = rgb
    high, low = rgb.max(axis=0), rgb.min(axis=0)
    middle = np.maximum(np.minimum(red, green), np.minimum(np.maximum(red, green), blue))
    upper, lower = high - middle, middle - low
    saturation = np.maximum(upper, lower) + np.minimum(upper, lower) / 2
    # The way from the nearest primary colour (0) to the nearest secondary one (1).
    way = 0.5 - (upper - lower) / (2 * saturation + (saturation == 0))
    # Sixths of a turn from red. The half from cyan back to red mirrors the first.
    weaker, stronger = np.minimum(green, blue), np.maximum(green, blue)
    sector = (red < stronger).astype(np.float32) + (red < weaker)
    sixths = sector + np.abs((sector == 1) - way)
    hue = np.abs((blue > green) - sixths / 6) * (saturation > 0)
    return np.stack([(high + middle + low) / 3, saturation, hue - np.floor(hue)])


def _arc(patch: Patch, step: np.ndarray) -> np.ndarray:
    """The shorter arc from each pixel's last channel to a neighbour's, in half turns."""
    gap = np.abs(patch.at(step)[-1] - patch.at()[-1])
    return np.minimum(gap, 1 - gap) * (2 * patch.shrink(step))
