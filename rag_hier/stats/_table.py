"""The statistics of all regions, or all boundaries, side by side, and the one way to merge them."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numba
import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import (
    by_reference,
    call_kernel,
    call_python,
    kernel_address,
    python_address,
)
from rag_hier.stats._parts import (
    HANDLE,
    PART,
    copy_items,
    make_pool,
    merge_parts,
    read_pool,
    with_room,
)
from rag_hier.stats._samples import MAX, combine
from rag_hier.stats._summary import MEAN, SHARES, Summary

KERNEL, PYTHON = 5, 6
EVERY_BLOCK = -1


@by_reference
class Table(NamedTuple):
    """Mutable statistics, as kernels see them.

    Attributes
    ----------
    rows : (n, width) array
        Column 0 is the area or length, and 0 in an empty row. The last row is scratch space.
    blocks : (n_blocks, 6) array of int64
        For each run of columns: its operation, start and stop; the address to call, if any; that
        of the statistic's own kernel; and whether a handle into the pool follows the columns.
    pool : array
        State of variable size.
    """

    rows: np.ndarray
    blocks: np.ndarray
    pool: np.ndarray


class Ledger:
    """Copy some statistics into a `Table`, with `spare` empty rows after theirs, and back out."""

    def __init__(self, weights: np.ndarray, summaries: Iterable[Summary], spare: int = 0) -> None:
        self.start: dict[Summary, int] = {}
        width = 1
        for summary in dict.fromkeys(summaries):
            self.start[summary] = width
            width += summary.width + HANDLE * summary.ragged
        rows = np.zeros((len(weights) + spare + 1, width))
        rows[: len(weights), 0] = weights
        for summary, start in self.start.items():
            rows[: len(weights), start : start + summary.width] = summary.rows
        handles = {s: rows[: len(weights), self._handle(s)] for s in self.start if s.ragged}
        self.table = Table(rows, np.empty((0, 6), np.int64), make_pool(handles))
        self._callbacks: list[Any] = []
        blocks = [block for summary in self.start for block in self._blocks(summary)]
        self.table = self.table._replace(blocks=np.array(blocks, np.int64).reshape(-1, 6))

    def _handle(self, summary: Summary) -> slice:
        stop = self.start[summary] + summary.width
        return slice(stop, stop + HANDLE)

    def _blocks(self, summary: Summary) -> Iterable[tuple[int, ...]]:
        start = self.start[summary]
        for merge, width in summary.blocks():
            stop = start + width
            if isinstance(merge, int):
                yield merge, start, stop, 0, 0, 0
            elif hasattr(merge, "__self__"):  # a method, not a kernel
                columns = self.table.rows[:, start:stop]
                self._callbacks.append(functools.partial(_merge_in_python, merge, columns))
                yield PYTHON, start, stop, python_address(self._callbacks[-1]), 0, 0
            else:
                entry = kernel_address(merge_parts, numba.typeof(self.table), *[numba.int64] * 4)
                own = kernel_address(merge, PART, PART, PART)
                yield KERNEL, start, stop, entry, own, summary.ragged
            start = stop

    def mask(self, summaries: Iterable[Summary]) -> int:
        """The ``wanted`` of `merge_rows` that merges at least these statistics."""
        spans = [range(self.start[s], self.start[s] + s.width) for s in summaries]
        starts = self.table.blocks[:, 1].tolist()
        return sum({1 << k % 63 for k, start in enumerate(starts) for s in spans if start in s})

    def read(self, summary: Summary, rows: slice) -> Summary:
        """A statistic as it now stands in some rows."""
        start, state = self.start[summary], self.table.rows[rows]
        ragged = (
            read_pool(self.table.pool, state[:, self._handle(summary)]) if summary.ragged else ()
        )
        return summary.filled(summary.shape, state[:, start : start + summary.width], *ragged)


def _merge_in_python(merge: Any, columns: np.ndarray, a: int, b: int, out: int) -> None:
    columns[out] = merge(columns[a].copy(), columns[b].copy())


def contract(
    weights: np.ndarray, summaries: dict[str, Summary], groups: np.ndarray, n_groups: int
) -> tuple[np.ndarray, dict[str, Summary]]:
    """Merge the rows of each group, leaving out group -1. Return the weights and statistics."""
    ledger, n = Ledger(weights, summaries.values(), n_groups), len(weights)
    fold(ledger.table, np.where(groups < 0, -1, groups.astype(np.int64) + n))
    rows = slice(n, n + n_groups)
    merged = {name: ledger.read(summary, rows) for name, summary in summaries.items()}
    return ledger.table.rows[rows, 0].copy(), merged


def accumulate(weights: np.ndarray, summary: Summary, parents: np.ndarray) -> Summary:
    """A statistic on every node of a tree whose leaves come first, and parents after children."""
    ledger = Ledger(weights, [summary], len(parents) - len(weights))
    ragged: tuple[np.ndarray, ...] = ()
    if summary.ragged:
        offsets = np.zeros(len(parents) + 1, np.int64)
        ragged = _fold_keeping_items(ledger.table, parents, offsets), offsets
    else:
        fold(ledger.table, parents)
    return summary.filled(summary.shape, ledger.table.rows[:-1, 1 : 1 + summary.width], *ragged)


@kernel(allocates=True)
def _fold_keeping_items(table: Table, targets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Like `fold` on a table of one statistic, but return the items that each row last had."""
    items = np.empty(0)
    for i in range(len(targets)):
        start, size = int(table.rows[i, -HANDLE]), int(table.rows[i, 1 - HANDLE])
        items = with_room(items, offsets[i], size)
        copy_items(table.pool[start:], items[offsets[i] :], size)
        offsets[i + 1] = offsets[i] + size
        if targets[i] > i:
            absorb_row(table, targets[i], i)
    return items[: offsets[-1]]


@kernel
def fold(table: Table, targets: np.ndarray) -> None:
    """Let row ``targets[i]`` absorb row i, for each i in turn whose target is a later row."""
    for i in range(len(targets)):
        if targets[i] > i:
            absorb(table, targets[i], i)


@kernel
def merge_into(table: Table, a: int, b: int, out: int) -> None:
    """`merge_rows` for callers in Python."""
    merge_rows(table, a, b, out, EVERY_BLOCK)


@kernel
def absorb_row(table: Table, keep: int, gone: int) -> None:
    """`absorb` for callers in Python."""
    absorb(table, keep, gone)


@inline
def absorb(table: Table, keep: int, gone: int) -> None:
    """Merge row `gone` into row `keep`. Either may be empty."""
    if table.rows[keep, 0] == 0:
        for c in range(table.rows.shape[1]):
            table.rows[keep, c] = table.rows[gone, c]
    elif table.rows[gone, 0] > 0:
        merge_rows(table, keep, gone, keep, EVERY_BLOCK)
    release(table, gone)


@inline
def release(table: Table, row: int) -> None:
    """Give up a row's state of variable size. Its value stays readable."""
    if len(table.pool):
        for k in range(len(table.blocks)):
            if table.blocks[k, 5]:
                table.rows[row, table.blocks[k, 2] + 1] = 0


@inline
def merge_rows(table: Table, a: int, b: int, out: int, wanted: int) -> None:
    """Write the union of rows `a` and `b` to `out`, which may be either.

    Block k is merged if bit k % 63 of `wanted` is set.
    """
    x, y, z = table.rows[a], table.rows[b], table.rows[out]
    for k in range(len(table.blocks)):
        if not wanted >> k % 63 & 1:
            continue
        block = table.blocks[k]
        operation, start, stop = block[0], np.uint64(block[1]), np.uint64(block[2])
        if operation <= MAX:
            for c in range(start, stop):
                z[c] = combine(operation, x[c], y[c])
        elif operation <= SHARES:
            wx, wy, last = x[0], y[0], np.uint64(block[2] - 1)
            mean = _weighted(x[last], wx, y[last], wy)
            if operation != MEAN and mean > 0:
                wx, wy = wx * x[last], wy * y[last]
            for c in range(start, last):
                z[c] = _weighted(x[c], wx, y[c], wy)
            z[last] = mean
        elif operation == KERNEL:
            call_kernel(block[3], (table, k, np.int64(a), np.int64(b), np.int64(out)))
        else:
            call_python(block[3], (np.int64(a), np.int64(b), np.int64(out)))
    z[0] = x[0] + y[0]


@inline
def _weighted(x: float, wx: float, y: float, wy: float) -> float:
    """The weighted mean. Equal values stay exactly equal, so that ties stay ties."""
    return x if x == y else (x * wx + y * wy) / (wx + wy)
