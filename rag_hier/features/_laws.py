"""Laws' texture energies, at several scales."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage as ndi

from rag_hier._checks import check_count, check_memory
from rag_hier.features._grid import as_pixels, relative_spacing
from rag_hier.features._lazy import local_filter

MOST_SCALES = 8


@local_filter(lambda n_scales, **_: 3 * 2**n_scales)
def laws(
    image: ArrayLike,
    n_scales: int = 3,
    *,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """How strongly each pixel looks like an edge, a line or a spot, at each scale (Laws 1980).

    A filter applies one of three masks along each axis: the level ``[1, 2, 1] / 4``, the edge
    ``[-1, 0, 1] / 2`` or the spot ``[-1, 2, -1] / 4``. The level along every axis is a blur, on
    which the next scale works with its taps twice as far apart. The other filters, 8 in 2-D and
    26 in 3-D, are the descriptors.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image. Its channels are filtered one by one.
    n_scales : int
        The taps lie 1, 2, 4, ... pixels of the finest axis apart, and at least one pixel.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    spacing : sequence of float, optional
        The size of a pixel along each axis.
    mask : array of bool, optional
        The pixels to use. The image is mirrored at the edge of the mask, as at its border.

    Returns
    -------
    (*shape, descriptors) array of float32
        Absolute responses, 0 outside the mask. The last axis unfolds to (channels, scales,
        filters). Filters count in base 3 from 1, with the mask of the last axis as the units.

    Examples
    --------
    A vertical line is a spot along the rows and level down the columns.

    >>> laws(np.tile([0, 0, 8, 0, 0], (5, 1)), 1)[2, 2]
    array([0., 4., 0., 0., 0., 0., 0., 0.], dtype=float32)
    """
    pixels, inside = as_pixels(image, channel_axis, mask)
    shape = pixels.shape[:-1]
    steps = tap_steps(check_count(n_scales, "n_scales", 1, MOST_SCALES), spacing, len(shape))
    count = n_scales * (3 ** len(shape) - 1)
    check_memory(4 * count * pixels.size, "these energies", "use fewer scales or channels")
    planes = np.empty((pixels.shape[-1], count, *shape), np.float32)
    for channel, out in enumerate(planes):
        responses(mirrored(pixels[..., channel], inside, steps.sum(axis=0)), steps, out)
    if inside is not None:
        planes *= inside
    return np.moveaxis(np.abs(planes, out=planes).reshape(-1, *shape), 0, -1)


def tap_steps(n_scales: int, spacing: ArrayLike | None, ndim: int) -> np.ndarray:
    """The (scales, axes) distances between the taps, in pixels."""
    distances = 2 ** np.arange(n_scales)[:, None] / relative_spacing(spacing, ndim)
    return np.rint(distances).clip(1).astype(int)


def mirrored(plane: np.ndarray, mask: np.ndarray | None, margins: np.ndarray) -> np.ndarray:
    """A plane with margins, in which each unknown pixel mirrors a known one."""
    widths = np.c_[margins, margins]
    padded = np.pad(plane, widths, "symmetric")
    if mask is None or mask.all() or not mask.any():
        return padded
    known = np.pad(mask, widths)
    nearest = ndi.distance_transform_edt(~known, return_distances=False, return_indices=True)
    inwards = nearest - np.indices(known.shape, np.int32)
    opposite = np.ravel_multi_index(
        tuple(nearest + inwards - np.sign(inwards)), known.shape, "clip"
    )
    return np.where(known.take(opposite), padded.take(opposite), padded[*nearest])


def responses(padded: np.ndarray, steps: np.ndarray, out: np.ndarray) -> None:
    """Fill (filters, *shape) with the signed responses of a plane whose margins they use up."""
    for scale, target in zip(steps, np.split(out, len(steps)), strict=True):
        stack = padded[None]
        for axis, step in enumerate(scale, 1):
            stack = _three_masks(stack, axis, step)
        padded = stack[0]
        margins = (np.array(padded.shape) - out.shape[1:]) // 2
        target[:] = stack[1:, *map(slice, margins, margins + out.shape[1:])]


def _three_masks(stack: np.ndarray, axis: int, step: int) -> np.ndarray:
    """The level, edge and spot of each plane along an axis, where all three taps fit."""
    length = stack.shape[axis] - 2 * step
    before, centre, after = (
        stack[(slice(None),) * axis + (slice(at, at + length),)] for at in (0, step, 2 * step)
    )
    out = np.empty((len(stack), 3, *centre.shape[1:]), np.float32)
    level, edge, spot = out.swapaxes(0, 1)
    np.subtract(after, before, out=edge)
    edge *= 0.5
    np.subtract(centre, before, out=spot)
    spot -= edge
    spot *= 0.5
    np.subtract(centre, spot, out=level)
    return out.reshape(-1, *centre.shape[1:])
