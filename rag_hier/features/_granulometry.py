"""Increments of openings, closings, erosions and dilations with the size of the element.

The image is cut into tiles that stay in the cache. A tile and its margin are one flat row, on
which every shift is an offset. An erosion is the dilation of the negative, so the only
operation is a maximum, and what lies outside the image or the mask is minus infinity.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import MAX_INDEX, as_volume, check_choice, check_count, check_memory
from rag_hier._jit import inline, kernel, routine, spans, thread_map
from rag_hier.features._elements import TAPS, Family, families
from rag_hier.features._grid import (
    Box,
    as_pixels,
    clipped,
    extent,
    grown,
    relative_spacing,
    tiles,
    within,
)
from rag_hier.features._lazy import local_filter

# The sign that makes an operation start with a dilation, and whether a second one follows.
OPERATIONS = {
    "opening": (-1, True),
    "closing": (1, True),
    "erosion": (-1, False),
    "dilation": (1, False),
}
FLAT_TILE, DEEP_TILE = (1, 128, 256), (32, 64, 64)
IMAGE, SOURCE, HALFWAY, PING, PONG, N_ROWS = range(6)


def _reach(sizes: Any, elements: Any, spacing: Any, ndim: int, **_: Any) -> np.ndarray:
    """How far the filters read along each axis, in pixels of the finest."""
    steps = relative_spacing(spacing, ndim)
    shapes = families(elements, _checked_sizes(sizes), (MAX_INDEX,) * ndim, steps)
    return 2 * np.max([family.reach.max(axis=0) for family in shapes], axis=0)[-ndim:] * steps


@local_filter(_reach)
def granulometry(
    image: ArrayLike,
    sizes: Sequence[int] = (1, 2, 4, 8),
    *,
    elements: Any = ("box", "lines"),
    operations: str | Sequence[str] = ("opening", "closing"),
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Describe each pixel by what morphological filters of growing size do to it.

    An opening removes the bright details that its element does not fit in, and a closing the
    dark ones. So the increment ``|Ψ(size k) − Ψ(size k − 1)|``, where size 0 is the image, is
    the contrast of the details of that size and shape: a local spectrum of the texture
    (Jeulin 2016, section 3). On a binary image it is 1 where the two sets differ.

    A result depends on no pixel over twice the largest element's half-size away.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image: binary, grey, or with channels, which are filtered one by one.
    sizes : sequence of int
        Rising half-sizes, in pixels of the finest axis: a box of size 2 is 5 pixels wide.
    elements : sequence
        Each is one of these:

        - ``"box"`` or ``"ball"``.
        - ``"lines"``: along each axis, then each diagonal of two axes. 4 in 2-D, 9 in 3-D.
        - A step such as ``(1, -1)``: the line of its multiples.
        - A convex footprint, as an array. Size k is the Minkowski sum of k copies, whatever
          the spacing.
    operations : sequence of str
        Any of ``"opening"``, ``"closing"``, ``"erosion"`` and ``"dilation"``.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    spacing : sequence of float, optional
        The size of a pixel along each axis.
    mask : array of bool, optional
        The pixels to use. The filters ignore the others, as they do what is past the border.

    Returns
    -------
    (*shape, descriptors) array of float32
        0 outside the mask. The last axis unfolds to (channels, elements, operations, sizes).

    Examples
    --------
    A bright square 3 pixels wide survives the box of size 1, and not that of size 2.

    >>> image = np.pad(np.full((3, 3), 7), 4)
    >>> granulometry(image, (1, 2, 3), elements="box", operations="opening")[5, 5]
    array([0., 7., 0.], dtype=float32)
    """
    pixels, inside = as_pixels(image, channel_axis, mask)
    shape, sizes = pixels.shape[:-1], _checked_sizes(sizes)
    shapes = families(elements, sizes, shape, relative_spacing(spacing, len(shape)))
    steps = _checked_operations(operations)
    count = len(shapes) * len(steps) * len(sizes)
    check_memory(4 * count * pixels.size, "this granulometry", "use fewer filters or channels")
    out = np.empty((*shape, pixels.shape[-1] * count), np.float32)
    volume, result = as_volume(pixels, len(shape)), as_volume(out, len(shape))
    job = _Job(volume, None if inside is None else as_volume(inside), shapes, steps, result)
    boxes = tiles(volume.shape[:3], job.tile_sides())
    thread_map(job.run, [boxes[start:stop] for start, stop in spans(len(boxes))])
    return out


def _checked_sizes(sizes: Sequence[int]) -> list[int]:
    checked = [check_count(size, "a size", 1, MAX_INDEX) for size in np.ravel(sizes).tolist()]
    if not checked or any(a >= b for a, b in itertools.pairwise(checked)):
        raise ValueError(f"sizes must be one or more rising whole numbers, not {sizes}")
    return checked


def _checked_operations(operations: str | Sequence[str]) -> list[tuple[int, bool]]:
    names = [operations] if isinstance(operations, str) else list(operations)
    for name in names or [""]:
        check_choice(name, "an operation", OPERATIONS)
    return [OPERATIONS[name] for name in names]


class _Window(NamedTuple):
    """Where things lie in the flat row of a tile and its margins."""

    shape: tuple[int, ...]
    strides: tuple[int, int, int]
    core: tuple[int, int]
    """The first pixel of the tile, and one past the last."""
    halfway: tuple[int, int]
    """The same for the pixels at which the first of two dilations is needed."""


class _Job(NamedTuple):
    pixels: np.ndarray
    mask: np.ndarray | None
    shapes: list[Family]
    operations: list[tuple[int, bool]]
    out: np.ndarray

    def reach(self) -> list[int]:
        return np.max([family.reach.max(axis=0) for family in self.shapes], axis=0).tolist()

    def tile_sides(self) -> list[int]:
        reach = self.reach()
        usual = DEEP_TILE if reach[0] else FLAT_TILE
        return [max(side, 4 * r) for side, r in zip(usual, reach, strict=True)]

    def run(self, boxes: list[Box]) -> None:
        """Fill the output on these tiles."""
        sides = np.max([extent(box) for box in boxes], axis=0)
        rows = np.zeros((N_ROWS, math.prod(sides + 4 * np.array(self.reach()))), np.float32)
        count = self.out.shape[-1] // self.pixels.shape[-1]
        # An odd number of cache lines between planes keeps them from evicting one another.
        planes = np.zeros((count + 1, math.prod(sides) // 32 * 32 + 48), np.float32)
        for box, channel in itertools.product(boxes, range(self.pixels.shape[-1])):
            slots = itertools.count(0, len(self.shapes[0].reach))
            for family in self.shapes:
                window = self.load(box, channel, family.reach.max(axis=0).tolist(), rows[IMAGE])
                for sign, twice in self.operations:
                    _increments(rows, window, family, sign, twice, planes[next(slots) :])
            tile = planes[:count, : math.prod(extent(box))].T.reshape(*extent(box), count)
            self.out[*box, channel * count : (channel + 1) * count] = tile

    def load(self, box: Box, channel: int, reach: list[int], row: np.ndarray) -> _Window:
        """Copy a tile and its margins into a row, with NaN for the pixels to ignore."""
        halfway = clipped(grown(box, reach), self.pixels.shape[:3])
        outer = grown(halfway, reach)
        known, shape = clipped(outer, self.pixels.shape[:3]), extent(outer)
        window = row[: math.prod(shape)].reshape(shape)
        if known != outer or self.mask is not None:
            window.fill(np.nan)
        wanted = True if self.mask is None else self.mask[known]
        np.copyto(window[within(known, outer)], self.pixels[..., channel][known], where=wanted)
        strides = shape[1] * shape[2], shape[2], 1
        core, needed = _flat(within(box, outer), strides), _flat(within(halfway, outer), strides)
        return _Window(extent(box), strides, core, needed)


def _flat(box: Box, strides: tuple[int, int, int]) -> tuple[int, int]:
    z, y, x = box
    first = z.start * strides[0] + y.start * strides[1] + x.start
    return first, (z.stop - 1) * strides[0] + (y.stop - 1) * strides[1] + x.stop


@kernel
def _increments(
    rows: np.ndarray,
    window: _Window,
    family: Family,
    sign: int,
    twice: bool,
    planes: np.ndarray,
) -> None:
    """Filter a tile at each size, and write each increment to a plane. The last is scratch."""
    first, stop = window.core
    widest = 0
    for size in range(len(family.reach)):
        widest = max(widest, _offset(family.reach[size], window.strides))
    low, high = window.halfway[0] - widest, window.halfway[1] + widest
    _signed(rows, IMAGE, np.float32(sign), SOURCE, low, high)
    _subtract(rows, SOURCE, np.float32(-1 if twice else 1), window, planes[-1], planes[0])
    for size in range(len(family.reach)):
        taps = family.taps[family.starts[size] : family.starts[size + 1]]
        margin = _offset(family.reach[size], window.strides) if twice else 0
        low, high = max(first - margin, window.halfway[0]), min(stop + margin, window.halfway[1])
        result = _dilate(rows, np.int64(SOURCE), taps, -sign, window.strides, low, high)
        if twice:
            _signed(rows, result, np.float32(-1), HALFWAY, first - margin, stop + margin)
            result = _dilate(rows, np.int64(HALFWAY), taps, sign, window.strides, first, stop)
        _subtract(rows, result, np.float32(1), window, planes[-1], planes[size])


@inline
def _offset(step: np.ndarray, strides: tuple[int, int, int]) -> int:
    return step[-3] * strides[0] + step[-2] * strides[1] + step[-1]


@inline
def _signed(rows: np.ndarray, source: int, sign: Any, target: int, low: int, high: int) -> None:
    """Copy a row or its negative, with minus infinity at the pixels to ignore."""
    image, values, out = rows[IMAGE, low:high], rows[source, low:high], rows[target, low:high]
    for i in range(len(out)):
        value = sign * values[i]
        out[i] = value if image[i] == image[i] else np.float32(-np.inf)


@routine
def _dilate(
    rows: np.ndarray,
    source: np.int64,
    taps: np.ndarray,
    mirror: int,
    strides: tuple[int, int, int],
    low: int,
    high: int,
) -> int:
    """Run the passes of one element, and return the row that is right from `low` to `high`."""
    for one in taps:
        before, after = _overhang(one, mirror, strides)
        low, high = low + before, high + after
    last, target = PONG, PING
    for one in taps:
        before, after = _overhang(one, mirror, strides)
        low, high = low - before, high - after
        a = rows[source if one[0, 0] else last, low + mirror * _offset(one[0], strides) :]
        b = rows[source if one[1, 0] else last, low + mirror * _offset(one[1], strides) :]
        c = rows[source if one[2, 0] else last, low + mirror * _offset(one[2], strides) :]
        d = rows[source if one[3, 0] else last, low + mirror * _offset(one[3], strides) :]
        out = rows[target, low:high]
        for i in range(len(out)):
            out[i] = _larger(_larger(a[i], b[i]), _larger(c[i], d[i]))
        last, target = target, last
    return last


@inline
def _overhang(one: np.ndarray, mirror: int, strides: tuple[int, int, int]) -> tuple[int, int]:
    """The lowest and highest offsets at which a pass reads the pass before."""
    before = after = 0
    for tap in range(TAPS):
        offset = 0 if one[tap, 0] else mirror * _offset(one[tap], strides)
        before, after = min(before, offset), max(after, offset)
    return before, after


@inline
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@inline
def _subtract(
    rows: np.ndarray, row: int, sign: Any, window: _Window, previous: np.ndarray, out: np.ndarray
) -> None:
    """Write how far a row's tile is from the previous one, whose place it takes."""
    depth, height, width = window.shape
    for z in range(depth):
        for y in range(height):
            start = window.core[0] + z * window.strides[0] + y * window.strides[1]
            image, values = rows[IMAGE, start:], rows[row, start:]
            old, change = previous[(z * height + y) * width :], out[(z * height + y) * width :]
            for x in range(width):
                new = sign * values[x]
                new = new if image[x] == image[x] else np.float32(0)
                change[x] = abs(new - old[x])
                old[x] = new
