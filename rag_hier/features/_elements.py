"""Structuring elements, each broken into a few passes of a four-way maximum.

A pass has four taps ``(fresh, dz, dy, dx)``. Each reads, at that offset, the image itself if
`fresh` is 1, or else the result of the pass before. A segment of n pixels takes log₄ n passes,
and a box one segment per axis. Any other shape is the union of its rows.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage as ndi

from rag_hier._checks import as_integers, as_volume, check_choice, check_memory
from rag_hier.features._grid import half_neighbourhood

TAPS = 4
Tap = tuple[int, ...]
Passes = list[list[Tap]]


class Family(NamedTuple):
    """One shape at each of several sizes."""

    taps: np.ndarray
    """(passes, TAPS, 4): the passes of all the sizes, end to end."""
    starts: np.ndarray
    """(sizes + 1,): where the passes of each size start."""
    reach: np.ndarray
    """(sizes, 3): how far each size extends from its centre."""


def families(
    elements: Any, sizes: Sequence[int], shape: tuple[int, ...], spacing: np.ndarray
) -> list[Family]:
    """Break up each element at each size, leaving out what would overhang the whole image."""
    if isinstance(elements, str | np.ndarray):
        elements = [elements]
    found = [
        _family([_passes(element, size, np.array(shape) - 1, spacing) for size in sizes])
        for element in _spelled_out(elements, len(shape))
    ]
    if not found:
        raise ValueError("elements is empty: name at least one, such as 'box'")
    return found


def _spelled_out(elements: Sequence[Any], ndim: int) -> Iterator[Any]:
    """The checked elements, with "lines" replaced by its directions."""
    for element in elements:
        if not isinstance(element, str):
            yield _checked_array(as_integers(element, "an element"), ndim)
        elif element == "lines":
            yield from half_neighbourhood(ndim, 2)
        else:
            check_choice(element, "an element's name", ("box", "lines", "ball"))
            yield element


def _checked_array(array: np.ndarray, ndim: int) -> np.ndarray:
    if array.shape == (ndim,) and array.any():
        return array.astype(np.int64)
    odd = array.ndim == ndim and all(side % 2 for side in array.shape)
    if odd and array.flat[array.size // 2]:
        return array != 0
    raise ValueError(
        f"each element must be a name, a non-zero step of {ndim} integers, or a {ndim}-D "
        f"footprint with odd sides that holds its centre; got {array.tolist()}"
    )


def _passes(element: Any, size: int, limit: np.ndarray, spacing: np.ndarray) -> Passes:
    if isinstance(element, str) and element == "box":
        return _box(np.minimum(np.floor(size / spacing + 0.5), limit))
    if isinstance(element, str):
        return _rows(_ball(size, limit, spacing))
    if element.ndim == 1:
        moving = element != 0
        longest = (limit[moving] // np.abs(element[moving])).min()
        return _segment(element, min(int(size / np.abs(element * spacing).max() + 0.5), longest))
    if element.all():
        return _box(np.minimum(size * (np.array(element.shape) // 2), limit))
    return _rows(_repeated(element, size))


def _ball(radius: int, limit: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    halves = np.minimum(radius / spacing, limit).astype(int)
    axes = np.ix_(*(np.arange(-h, h + 1) * s for h, s in zip(halves, spacing, strict=True)))
    return np.asarray(sum(axis**2 for axis in axes) <= radius**2)


def _repeated(footprint: np.ndarray, times: int) -> np.ndarray:
    """The Minkowski sum of so many copies of a footprint."""
    cells = math.prod(times * (side - 1) + 1 for side in footprint.shape)
    check_memory(32 * cells, f"this footprint at size {times}", "use smaller sizes")
    seed = np.pad(footprint, [((times - 1) * (side // 2),) * 2 for side in footprint.shape])
    return ndi.binary_dilation(seed, footprint, times - 1) if times > 1 else seed


def _segment(step: np.ndarray, half: int) -> Passes:
    """Each pass lays up to four copies of the segment so far end to end."""
    z, y, x = [0] * (3 - len(step)) + step.tolist()
    passes: Passes = []
    length = 1
    while length < 2 * half + 1:
        longer = min(TAPS * length, 2 * int(half) + 1)
        back = (longer - 1) // 2 - (length - 1) // 2
        shifts = [min(copy * length, longer - length) - back for copy in range(TAPS)]
        passes.append([(0, s * z, s * y, s * x) for s in shifts])
        length = longer
    return passes


def _box(halves: np.ndarray) -> Passes:
    axes = np.eye(len(halves), dtype=int)
    return [taps for axis, half in zip(axes, halves, strict=True) for taps in _segment(axis, half)]


def _rows(footprint: np.ndarray) -> Passes:
    """Start from the middles of the longest rows; widen by a pixel, and add the next longest."""
    volume = as_volume(footprint)
    changes = np.argwhere(np.diff(volume, prepend=False, append=False))
    middles, lengths = changes[::2] - np.array(volume.shape) // 2, np.diff(changes[:, 2])[::2]
    middles[:, 2] += (lengths - 1) // 2
    passes: Passes = []
    for length in range(lengths.max(), 0, -1):
        taps: list[Tap] = [(0, 0, 0, 0), (0, 0, 0, 1 if length % 2 else -1)] if passes else []
        for middle in middles[lengths == length].tolist():
            if len(taps) == TAPS:
                passes.append(taps)
                taps = [(0, 0, 0, 0)]
            taps.append((1, *middle))
        passes.append((taps * TAPS)[:TAPS])
    return passes


def _family(by_size: list[Passes]) -> Family:
    by_size = [passes or [[(1, 0, 0, 0)] * TAPS] for passes in by_size]
    taps = np.array([taps for passes in by_size for taps in passes], np.int64)
    starts = np.cumsum([0, *map(len, by_size)], dtype=np.int64)
    taps[starts[:-1], :, 0] = 1
    return Family(taps, starts, np.array([_reach(part) for part in np.split(taps, starts[1:-1])]))


def _reach(taps: np.ndarray) -> np.ndarray:
    """How far a run of passes reads along each axis, on the farther side."""
    reach = np.zeros((2, 3), np.int64)
    for one in taps:
        offsets = np.stack([one[:, 1:], -one[:, 1:]], axis=1)
        reach = (offsets + (1 - one[:, 0, None, None]) * reach).max(axis=0)
    return reach.max(axis=0)
