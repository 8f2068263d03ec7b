"""Means over all pairs of values from two samples, each given as the ``draws`` of a `Sample`."""

import math

import numpy as np

from rag_hier._jit import inline, kernel

_VECTORISED = {"reassoc", "nsz"}  # sums may be taken in any order


@inline
def _is_sorted(draws: np.ndarray) -> bool:
    """Whether a sample is of one channel and in the order of its values."""
    return draws.shape[1] == 3 and draws[-1, 0] == 0


@kernel(allocates=True, fastmath=_VECTORISED)
def _by_column(draws: np.ndarray) -> np.ndarray:
    """The transpose, along which loops are vectorised. Its first row is free for results."""
    columns = np.empty((draws.shape[1], len(draws)))
    for j in range(len(draws)):
        for c in range(draws.shape[1]):
            columns[c, j] = draws[j, c]
    return columns


@inline
def _note_squared_distances(line: np.ndarray, columns: np.ndarray) -> None:
    out = columns[0]
    for c in range(1, len(line) - 1):
        value, others = line[c], columns[c]
        for j in range(len(out)):
            out[j] = (out[j] if c > 1 else 0.0) + (others[j] - value) ** 2


@kernel(allocates=True, fastmath=_VECTORISED)
def share_close(p: np.ndarray, q: np.ndarray, threshold: float) -> float:
    """The share of the pairs whose distance is below the threshold."""
    if _is_sorted(p):
        return _share_in_window(p, q, threshold)
    columns, close = _by_column(q), 0.0
    for line in p:
        _note_squared_distances(line, columns)
        squares, shares, near = columns[0], columns[-1], 0.0
        for j in range(len(q)):
            near += shares[j] * (squares[j] < threshold * threshold)
        close += line[-1] * near
    return close


@inline
def _share_in_window(p: np.ndarray, q: np.ndarray, threshold: float) -> float:
    low, high, window, close = 0, 0, 0.0, 0.0
    for _, value, share in p:
        while high < len(q) and q[high, 1] - value < threshold:
            window, high = window + q[high, 2], high + 1
        while low < high and value - q[low, 1] >= threshold:
            window, low = window - q[low, 2], low + 1
        close += share * window if low < high else 0.0
    return close


@kernel(allocates=True, fastmath=_VECTORISED)
def mean_distance(p: np.ndarray, q: np.ndarray) -> float:
    """The mean distance."""
    if _is_sorted(p):
        return _mean_gap(p, q)
    columns, total = _by_column(q), 0.0
    for line in p:
        _note_squared_distances(line, columns)
        squares, shares, mean = columns[0], columns[-1], 0.0
        for j in range(len(q)):
            mean += shares[j] * math.sqrt(squares[j])
        total += line[-1] * mean
    return total


@inline
def _mean_gap(p: np.ndarray, q: np.ndarray) -> float:
    """Each gap between two successive values counts for the pairs that it parts."""
    i, j, below_p, below_q, last, total = 0, 0, 0.0, 0.0, min(p[0, 1], q[0, 1]), 0.0
    while i < len(p) or j < len(q):
        from_p = j == len(q) or (i < len(p) and p[i, 1] <= q[j, 1])
        _, value, share = p[i] if from_p else q[j]
        total += (value - last) * (below_p * (1 - below_q) + below_q * (1 - below_p))
        below_p, below_q = below_p + share * from_p, below_q + share * (not from_p)
        i, j, last = i + from_p, j + (not from_p), value
    return total


@kernel(allocates=True, fastmath=_VECTORISED)
def share_aligned(
    p: np.ndarray, q: np.ndarray, weak: float, cosine: float, least: float
) -> tuple[float, float, float]:
    """The share of pairs with (u·v)² > cosine u² v² + least, and of each sample's strong vectors.

    Pairs with a vector no longer than `weak` are left out.
    """
    columns, limits, aligned, strong_p = _by_column(q), np.empty(len(q)), 0.0, 0.0
    products, shares = columns[0], columns[-1]
    for j in range(len(q)):
        limits[j] = _squared_length(q[j])
        shares[j] *= limits[j] > weak * weak
    for line in p:
        square, found = _squared_length(line), 0.0
        for c in range(1, len(line) - 1):
            value, others = line[c], columns[c]
            for j in range(len(q)):
                products[j] = (products[j] if c > 1 else 0.0) + value * others[j]
        for j in range(len(q)):
            found += shares[j] * (products[j] ** 2 > cosine * square * limits[j] + least)
        if square > weak * weak:
            aligned, strong_p = aligned + line[-1] * found, strong_p + line[-1]
    return aligned, strong_p, shares.sum()


@inline
def _squared_length(line: np.ndarray) -> float:
    total = 0.0
    for c in range(1, len(line) - 1):
        total += line[c] ** 2
    return total
