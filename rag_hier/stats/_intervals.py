"""Subsets of the number line, held as sorted, disjoint intervals: start, stop, start, stop...

The ends are whole numbers below 2⁵³, so every sum here is exact in any order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from rag_hier._jit import inline, routine
from rag_hier._pointers import compiled_as

_LANES = 8
_SKIP = 64


@routine
def unite(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> int:
    """Write the union of two sets to `out`, and return how many numbers that took.

    The intervals of either set may also overlap, as long as their starts are in order.
    """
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
def total_length(ends: np.ndarray) -> float:
    """The length of a set."""
    total = 0.0
    for i in range(len(ends) // 2):
        total += ends[2 * i + 1] - ends[2 * i]
    return total


@routine
def overlap(a: np.ndarray, b: np.ndarray) -> float:
    """The length that two sets share, each given as an (n, 2) array.

    Like a merge of two sorted lists, but eight intervals at a time, and leaping through the
    larger set, so that a small region is cheap to score against a large one.
    """
    if len(a) < len(b):
        a, b = b, a
    i, j, total = 0, 0, 0.0
    leaps = len(a) > 4 * len(b)
    while i + _LANES <= len(a) and j + _LANES <= len(b):
        if leaps and i + _SKIP < len(a) and a[i + _SKIP, 1] <= b[j, 0]:
            i = min(seek(a, i, 1, b[j, 0]), len(a) - _LANES)
        total += _block_overlap(a, i, b, j)
        stop_a, stop_b = a[np.uint64(i + _LANES - 1), 1], b[np.uint64(j + _LANES - 1), 1]
        i, j = i + _LANES * (stop_a <= stop_b), j + _LANES * (stop_b <= stop_a)
    while i < len(a) and j < len(b):
        if leaps and a[i, 1] < b[j, 0]:
            i = min(seek(a, i, 1, b[j, 0]), len(a) - 1)
        x, y = a[np.uint64(i)], b[np.uint64(j)]
        total += max(min(x[1], y[1]) - max(x[0], y[0]), 0.0)
        i, j = i + (x[1] <= y[1]), j + (y[1] <= x[1])
    return total


@inline
def seek(lines: np.ndarray, low: int, column: int, value: float) -> int:
    """The first line from `low` on whose entry in a sorted column is at least `value`."""
    high, step = low, 1
    while high < len(lines) and lines[high, column] < value:
        low, high, step = high + 1, min(high + step, len(lines)), 2 * step
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if lines[middle, column] < value else (low, middle)
    return low


def _emit_block_overlap(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The same in vector instructions, which Numba does not find by itself."""

    def load(place: int) -> Any:
        array = context.make_array(signature.args[place])(context, builder, args[place])
        first = builder.gep(array.data, [builder.shl(args[place + 1], cgutils.intp_t(1))])
        kind = ir.VectorType(ir.DoubleType(), 2 * _LANES)
        return builder.load(builder.bitcast(first, kind.as_pointer()), align=8)

    def pick(vector: Any, lanes: Any) -> Any:
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), _LANES)(lanes))

    def extreme(sign: str, x: Any, y: Any) -> Any:
        return builder.select(builder.fcmp_ordered(sign, x, y), x, y)

    a, b, total = load(0), load(2), ir.VectorType(ir.DoubleType(), _LANES)([0.0] * _LANES)
    starts, stops = (pick(b, list(range(end, 2 * _LANES, 2))) for end in range(2))
    for k in range(_LANES):
        low = extreme(">", starts, pick(a, [2 * k] * _LANES))
        high = extreme(">", low, extreme("<", stops, pick(a, [2 * k + 1] * _LANES)))
        total = builder.fadd(total, builder.fsub(high, low), flags=["reassoc", "nsz"])
    for shift in (4, 2, 1):
        total = builder.fadd(total, pick(total, [lane ^ shift for lane in range(_LANES)]))
    return builder.extract_element(total, cgutils.int32_t(0))


@compiled_as(lambda a, i, b, j: types.float64, _emit_block_overlap)
def _block_overlap(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """The length that eight intervals from ``a[i]`` on share with eight from ``b[j]`` on."""
    x, y = a[i : i + _LANES, None], b[j : j + _LANES]
    return (np.minimum(x[..., 1], y[:, 1]) - np.maximum(x[..., 0], y[:, 0])).clip(0).sum()


def length_of_union(ends: np.ndarray) -> float:
    """The length that any number of intervals cover, in whatever order they come."""
    starts, stops = np.sort(ends[::2]), np.sort(ends[1::2])
    np.maximum(starts[1:], stops[:-1], out=starts[1:])
    return float(np.subtract(stops, starts, out=stops).sum())


def clipped(ends: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut intervals, each of which meets at most one of a window's, to that window.

    Returns the intervals that are left, and whether each of the given ones is among them.
    """
    lines, frames = ends.reshape(-1, 2), window.reshape(-1, 2)
    frame = frames[np.searchsorted(frames[:-1, 1], lines[:, 0], side="right")]
    lines = lines.clip(frame[:, :1], frame[:, 1:])
    kept = lines[:, 0] < lines[:, 1]
    return lines[kept].reshape(-1), kept
