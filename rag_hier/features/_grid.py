"""What the filters share: their inputs, the pixel grid's geometry, and its tiles."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image, as_spacing, check_count

Box = tuple[slice, ...]

LARGEST = 1e37
"""Sums and differences of a few values below this stay within float32."""


def as_pixels(
    image: ArrayLike, channel_axis: int | None, mask: ArrayLike | None, name: str = "image"
) -> tuple[np.ndarray, np.ndarray | None]:
    """A checked (*shape, channels) float32 image whose differences are finite, and its mask."""
    pixels, inside = as_image(image, channel_axis, mask, name=name)
    if (largest := peak(pixels)) > LARGEST:
        raise ValueError(
            f"{name} reaches ±{largest:.3g}, over the limit of {LARGEST:g}: "
            "scale it, or pass mask= if that value marks missing data"
        )
    return pixels, inside


def peak(values: np.ndarray) -> float:
    """The largest absolute value."""
    return max(-float(values.min()), float(values.max()))


def descriptor_axis(values: ArrayLike, channel_axis: int | None) -> int | None:
    """The axis of the descriptors. A 2-D array has none: it can only be a plain image."""
    return None if channel_axis == -1 and np.ndim(values) == 2 else channel_axis


def like_input(pixels: np.ndarray, channel_axis: int | None) -> np.ndarray:
    """Put the channels of a (*shape, channels) result where the input had them."""
    return pixels[..., 0] if channel_axis is None else np.moveaxis(pixels, -1, channel_axis)


def relative_spacing(spacing: ArrayLike | None, ndim: int) -> np.ndarray:
    """A pixel's size along each axis in pixels of the finest, free of the unit's rounding."""
    sizes = as_spacing(spacing, ndim)
    return np.array([float(f"{size / min(sizes):.12g}") for size in sizes])


def half_neighbourhood(ndim: int, connectivity: int) -> np.ndarray:
    """One of each two opposite steps to a neighbour: the axes in order, then the diagonals."""
    check_count(connectivity, "connectivity", 1, ndim)
    steps = [s for s in itertools.product((1, 0, -1), repeat=ndim) if s > (0,) * ndim]
    steps.sort(key=np.count_nonzero)
    return np.array([step for step in steps if np.count_nonzero(step) <= connectivity])


def tiles(shape: Sequence[int], sides: Sequence[int]) -> list[Box]:
    """Cut a grid into nearly equal boxes, with sides no longer than these."""
    axes = []
    for length, side in zip(shape, sides, strict=True):
        count = math.ceil(length / side)
        ends = itertools.pairwise(length * i // count for i in range(count + 1))
        axes.append([slice(*pair) for pair in ends])
    return list(itertools.product(*axes))


def grown(box: Box, margins: Sequence[int]) -> Box:
    """A box with a margin on both sides of each axis. It may overhang the grid."""
    return tuple(slice(s.start - m, s.stop + m) for s, m in zip(box, margins, strict=True))


def clipped(box: Box, shape: Sequence[int]) -> Box:
    """The part of a box that lies on the grid."""
    return tuple(slice(max(s.start, 0), min(s.stop, n)) for s, n in zip(box, shape, strict=True))


def within(box: Box, outer: Box) -> Box:
    """A box, counted from the corner of another."""
    return tuple(
        slice(s.start - o.start, s.stop - o.start) for s, o in zip(box, outer, strict=True)
    )


def shifted(box: Box, outer: Box) -> Box:
    """The inverse of `within`."""
    return tuple(
        slice(s.start + o.start, s.stop + o.start) for s, o in zip(box, outer, strict=True)
    )


def extent(box: Box) -> tuple[int, ...]:
    """The shape of a box."""
    return tuple(s.stop - s.start for s in box)
