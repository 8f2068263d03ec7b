"""Colours in which distances are about as the eye sees them."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image
from rag_hier.features._factors import map_rows, sample_rows
from rag_hier.features._tones import FARTHEST, LEVELS, tones

_CLIPPED = 0.002  # the share of the values that lie below black, and above white
_WEIGHTS = np.array([1, 1.5, 1.5])
_TONE_WEIGHTS = np.array([80, 200, 200], np.float32)  # which give about the same ranges


def lab(
    image: ArrayLike, *, channel_axis: int | None = None, mask: ArrayLike | None = None
) -> np.ndarray:
    """Lightness, from about 0 to 100, and two axes of colour, whatever the gain and bit depth.

    Three channels are read as RGB, stretched together from black to white, and converted to
    CIE Lab. The axes a and b count 1.5 times, since objects differ in colour more reliably than
    in lightness. For any other image, these are its `tones` on a like scale.

    Parameters
    ----------
    image, channel_axis, mask
        See `tones`.

    Returns
    -------
    (*shape, channels) array of float32
        One channel for a grey image, even if it is stored as RGB; otherwise two or three.

    Examples
    --------
    >>> lab([[[0, 0, 0], [255, 0, 0]]], channel_axis=-1).round()
    array([[[  0.,   0.,   0.],
            [ 53., 120., 101.]]], dtype=float32)
    """
    pixels, inside = as_image(image, channel_axis, mask)
    if pixels.shape[-1] != 3 or not (pixels[..., 1:] != pixels[..., :1]).any():
        found = tones(pixels, channel_axis=-1, mask=inside)
        return np.multiply(found, _TONE_WEIGHTS[: found.shape[-1]], out=found)
    from skimage.color import rgb2lab

    black, white = _ends(sample_rows(pixels, inside, 0))

    def convert(rows: np.ndarray) -> np.ndarray:
        levels = np.rint(((rows - black) / (white - black)).clip(-FARTHEST, FARTHEST) * LEVELS)
        return rgb2lab(levels.astype(np.float32) / LEVELS) * _WEIGHTS

    return map_rows(convert, pixels, inside, np.zeros_like(pixels))


def _ends(sample: np.ndarray) -> tuple[float, float]:
    """The values of black and white."""
    for share in _CLIPPED, 0:
        black, white = np.quantile(sample, [share, 1 - share], method="nearest")
        if white > black:
            return black, white
    return black, black + (abs(black) or 1)
