"""The projections of a region on some axes, which tell the planes that hit it, or in 2-D the lines.

The axes are laid end to end along one number line, each stretched by its weight. A region is then
a sorted list of disjoint intervals: one per axis if it is connected, and more if it is not. Their
ends are whole numbers below 2⁵³, so every sum is exact, and equal shapes tie exactly.
"""

import functools
import math
from typing import Any, Self

import numpy as np

from rag_hier._checks import check_memory
from rag_hier._jit import inline, kernel, routine
from rag_hier.stats._parts import Part, copy_items, gather_items, with_room
from rag_hier.stats._runs import Runs, runs_of
from rag_hier.stats._samples import Pixels
from rag_hier.stats._sorted import seek
from rag_hier.stats._summary import Shape, Summary


@kernel
def _merge_shadows(a: Part, b: Part, out: Part) -> int:
    size = _unite(a.items, b.items, out.items)
    out.row[0], out.row[1] = _total_length(out.items[:size]), a.row[1]
    return size


class Shadows(Summary):
    """The weighted sum of the lengths of a region's projections.

    The value has that sum, ``measure``, and the ``intervals``, both in steps of `unit`.

    Parameters
    ----------
    steps : (n_axes, ndim) array
        The projection on each axis of a step to the next pixel, times the axis's weight.
    shape : tuple of int
        That of the whole image.
    """

    merge = staticmethod(_merge_shadows)
    ragged = True

    def __init__(self, steps: np.ndarray, shape: Shape) -> None:
        self.unit = 2.0 ** (math.frexp((np.abs(steps) @ shape).sum())[1] - 51)
        moves = np.rint(np.where(steps[:, -1:] < 0, -steps, steps) / self.unit)
        down, up, spans = moves.clip(max=0), moves.clip(0), np.abs(moves) @ shape + 1
        zeros = spans.cumsum() - spans - down @ shape
        columns = np.c_[0 * zeros, moves, zeros + down.sum(1), zeros + up.sum(1)]
        self.stencil = columns[:, -5:].T.copy()  # moves by z, y and x; ends of the first pixel
        self.key = "Shadows", self.unit, self.stencil.tobytes()

    @property
    def fields(self) -> dict[str, Shape]:
        """The total length, and the number of axes."""
        return {"measure": (), "n_axes": ()}

    @property
    def listed(self) -> tuple[str, int]:
        """Each interval's start and stop."""
        return "intervals", 2

    def measure(self, samples: Pixels) -> Self:
        """Project each run of pixels, and unite the results."""
        n_axes = self.stencil.shape[1]
        check_memory(48.0 * n_axes * len(samples), "these markers", "lower n_directions")
        rows = np.full((len(samples), 2), float(n_axes))
        job = functools.partial(_project, runs_of(samples), self.stencil, rows)
        return self.filled((), rows, *gather_items(job, len(samples)))

    @functools.cached_property
    def of_domain(self) -> float:
        """The measure of all the regions together."""
        starts, stops = np.sort(self.items[::2]), np.sort(self.items[1::2])
        np.maximum(starts[1:], stops[:-1], out=starts[1:])
        return float(np.subtract(stops, starts, out=stops).sum())


@inline
def joint_shadow(a: Any, b: Any) -> float:
    """The measure of two regions together, from their values of `Shadows`."""
    p, q = a.intervals, b.intervals
    shared = _overlap_by_axis(p, q) if len(p) == len(q) == a.n_axes else _overlap(p, q)
    return a.measure + b.measure - shared


@kernel(fastmath=True)
def _overlap_by_axis(p: np.ndarray, q: np.ndarray) -> float:
    total = 0.0
    for k in range(len(p)):
        total += max(min(p[k, 1], q[k, 1]) - max(p[k, 0], q[k, 0]), 0.0)
    return total


@routine
def _overlap(p: np.ndarray, q: np.ndarray) -> float:
    if len(p) < len(q):
        p, q = q, p
    i, total = 0, 0.0
    for j in range(len(q)):
        i = k = seek(p, i, 1, q[j, 0])
        while k < len(p) and p[k, 0] < q[j, 1]:
            total, k = total + min(p[k, 1], q[j, 1]) - max(p[k, 0], q[j, 0]), k + 1
    return total


@routine
def _unite(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> Any:
    """Write the union of two lists of intervals to `out`, and return how many numbers that took."""
    zero, one, two = np.uint64(0), np.uint64(1), np.uint64(2)
    i, j, size, reach = zero, zero, zero, -np.inf
    for _ in range((len(a) + len(b)) // 2):
        start_a, start_b = a[i] if i < len(a) else np.inf, b[j] if j < len(b) else np.inf
        if start_a <= start_b:
            start, stop, i = start_a, a[i + one], i + two
        else:
            start, stop, j = start_b, b[j + one], j + two
        out[size] = start
        size += two if start > reach else zero
        reach = max(reach, stop)
        out[size - one] = reach
    return np.int64(size)


@routine
def _total_length(ends: np.ndarray) -> float:
    total = 0.0
    for i in range(len(ends) // 2):
        total += ends[2 * i + 1] - ends[2 * i]
    return total


@kernel(allocates=True)
def _project(
    runs: Runs, stencil: np.ndarray, rows: np.ndarray, sizes: np.ndarray, span: tuple[int, int]
) -> np.ndarray:
    """Unite the pieces of each region in pairs, then pairs of pairs, on a stack atop `items`."""
    items, marks, ends = np.empty(0), np.zeros(66, np.int64), np.empty((4, stencil.shape[1]))
    for node in range(span[0], span[1]):
        places, depth, pieces = runs.places[runs.offsets[node] : runs.offsets[node + 1]], 0, 0
        while len(places):
            items = with_room(items, marks[depth], 2 * stencil.shape[1])
            places = places[_first_piece(stencil, places, ends, items[marks[depth] :]) :]
            marks[depth + 1], depth, pieces = marks[depth] + ends.size // 2, depth + 1, pieces + 1
            count = pieces if len(places) else 0
            while depth > 1 and count % 2 == 0:
                low, middle, top = marks[depth - 2], marks[depth - 1], marks[depth]
                items = with_room(items, top, top - low)
                size = _unite(items[low:middle], items[middle:top], items[top:])
                copy_items(items[top:], items[low:], size)
                marks[depth - 1], depth, count = low + size, depth - 1, count // 2
        rows[node, 0] = _total_length(items[marks[0] : marks[1]])
        sizes[node], marks[0] = marks[1] - marks[0], marks[1]
    return items[: marks[0]]


@routine
def _first_piece(stencil: np.ndarray, places: np.ndarray, ends: np.ndarray, out: np.ndarray) -> int:
    """Write the projections of as many runs as leave no gap on any axis, and count those runs."""
    low, high, start, stop, count = ends[0], ends[1], ends[2], ends[3], 0
    for run in places:
        z, y, first, last, gaps = float(run[0]), float(run[1]), float(run[2]), float(run[3]), 0
        for k in range(len(low)):
            moved = stencil[0, k] * z + stencil[1, k] * y
            start[k] = moved + stencil[2, k] * first + stencil[3, k]
            stop[k] = moved + stencil[2, k] * last + stencil[4, k]
        for k in range(len(low) if count else 0):
            gaps += (start[k] > high[k]) | (stop[k] < low[k])
        if gaps:
            break
        for k in range(len(low)):
            low[k] = start[k] if count == 0 or start[k] < low[k] else low[k]
            high[k] = stop[k] if count == 0 or stop[k] > high[k] else high[k]
        count += 1
    for k in range(len(low)):
        out[2 * k], out[2 * k + 1] = low[k], high[k]
    return count
