"""Sorting and searching for kernels. Numba's own take seconds to compile."""

import numpy as np

from rag_hier._jit import inline, routine


@inline
def seek(lines: np.ndarray, low: int, column: int, value: float) -> int:
    """The first line from `low` on whose entry in a sorted column is at least `value`.

    The steps double, so that a short list is cheap to look up in a long one.
    """
    high, step = low, 1
    while high < len(lines) and lines[np.uint64(high), column] < value:
        low, high, step = high + 1, min(high + step, len(lines)), 2 * step
    while low < high:
        middle = (low + high) >> 1
        low, high = (
            (middle + 1, high) if lines[np.uint64(middle), column] < value else (low, middle)
        )
    return low


@routine
def sort(keys: np.ndarray) -> None:
    """Shell's sort, in place."""
    gap = len(keys)
    while gap > 1:
        gap = gap // 3 | 1 if gap > 12 else 1
        for i in range(gap, len(keys)):
            key, j = keys[i], i
            while j >= gap and keys[np.uint64(j - gap)] > key:
                keys[np.uint64(j)], j = keys[np.uint64(j - gap)], j - gap
            keys[j] = key
