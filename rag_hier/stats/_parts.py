"""Merge a statistic that has a kernel of its own, and keep its state of variable size.

That state lies in one array, the pool. A union is appended at the top, and what it replaces is
left behind until the pool is packed. ``pool[0]`` is the top, ``pool[1]`` the top at which to pack.
A row finds its items by a handle: start, size, and the room that it keeps for trial unions, which
are those written to a third row.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from rag_hier._jit import inline, kernel, spans, thread_map
from rag_hier._pointers import call_kernel

HANDLE = 3
SLACK = 8
"""A merge may use this many items more than its two parts have, while it works."""

_HEADER = 2


class Part(NamedTuple):
    """One statistic of one region: its columns, its state of variable size, and the area."""

    row: np.ndarray
    items: np.ndarray
    weight: float


PART = numba.typeof(Part(np.empty(0), np.empty(0), 0.0))


def make_pool(handles: dict[Any, np.ndarray]) -> np.ndarray:
    """Pool the items of some statistics, and note each row's (start, size) in its handle."""
    if not handles:
        return np.empty(0)
    total = sum(len(summary.items) for summary in handles)
    pool = np.empty(4 * total + 2**22)  # the far end is touched only by unions of unions
    top = _HEADER
    for summary, handle in handles.items():
        handle[:, 0], handle[:, 1] = top + summary.offsets[:-1], np.diff(summary.offsets)
        pool[top : top + len(summary.items)] = summary.items
        top += len(summary.items)
    pool[:_HEADER] = top, 1.5 * top
    return pool


def read_pool(pool: np.ndarray, handles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items and offsets of the rows with these handles."""
    starts, sizes = handles[:, :2].astype(np.int64).T
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return pool[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets


@kernel
def merge_parts(table: Any, k: int, a: int, b: int, out: int) -> int:
    """Merge block `k` of two rows by the statistic's kernel."""
    rows, pool, block = table.rows, table.pool, table.blocks[k]
    start, stop, ragged = block[1], block[2], block[5]
    need = int(rows[a, stop + 1] + rows[b, stop + 1]) + SLACK if ragged else 0
    in_place = out in (a, b)
    first = 0
    if ragged:
        first = _top(table, need) if in_place else _own_room(pool, rows[out, stop:], need)
    x, y = _part(table, block, a), _part(table, block, b)
    z = Part(rows[-1, start:stop], pool[first : first + need], x.weight + y.weight)
    size = call_kernel(block[4], (x, y, z))
    for c in range(start, stop):
        rows[out, c] = rows[-1, c]
    if ragged:
        rows[out, stop], rows[out, stop + 1] = first, size
        if in_place:
            rows[out, stop + 2], pool[0] = 0, first + size
    return 0


@inline
def _part(table: Any, block: np.ndarray, index: int) -> Part:
    row, stop = table.rows[index], block[2]
    first, size = (int(row[stop]), int(row[stop + 1])) if block[5] else (0, 0)
    return Part(row[block[1] : stop], table.pool[first : first + size], row[0])


@inline
def _top(table: Any, need: int) -> int:
    """The top of the pool, once there is room above it."""
    pool = table.pool
    if pool[0] + need > pool[1]:
        _pack(table.rows, table.blocks, pool)
        pool[1] = min(1.5 * (pool[0] + need) + len(table.rows), len(pool) * 0.75)
    _check_room(pool, need)
    return int(pool[0])


@inline
def _own_room(pool: np.ndarray, handle: np.ndarray, need: int) -> int:
    """The place of a trial union. Nothing moves, since a score may hold views into the pool."""
    if handle[2] < need:
        _check_room(pool, need + need // 2)
        handle[0], handle[2] = pool[0], need + need // 2
        pool[0] += handle[2]
    return int(handle[0])


@inline
def _check_room(pool: np.ndarray, need: int) -> None:
    if pool[0] + need > len(pool):
        raise MemoryError("too many large unions are held at once; take fewer in one score")


@kernel(allocates=True)
def _pack(rows: np.ndarray, blocks: np.ndarray, pool: np.ndarray) -> None:
    packed, top = np.empty(int(pool[0])), 0
    for k in range(len(blocks)):
        for row in range(len(rows) if blocks[k, 5] else 0):
            handle = rows[row, blocks[k, 2] :]
            copy_items(pool[int(handle[0]) :], packed[top:], int(handle[1]))
            handle[0], handle[2] = _HEADER + top, 0
            top += int(handle[1])
    copy_items(packed, pool[_HEADER:], top)
    pool[0] = _HEADER + top


@inline
def copy_items(source: np.ndarray, target: np.ndarray, count: int) -> None:
    """Copy the first few items. The target may overlap the source from below."""
    for i in range(count):
        target[i] = source[i]


@kernel(allocates=True)
def with_room(items: np.ndarray, used: int, more: int) -> np.ndarray:
    """The array itself if it has room for `more` after `used`, or else a longer copy."""
    if used + more <= len(items):
        return items
    longer = np.empty(2 * (used + more))
    copy_items(items, longer, used)
    return longer


def gather_items(job: Callable[..., np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Items and offsets, from a ``job(sizes, span)`` that returns the items of a span of rows."""
    offsets = np.zeros(count + 1, np.int64)
    parts = thread_map(functools.partial(job, offsets[1:]), spans(count, 256))
    return np.concatenate(parts), np.cumsum(offsets)


class Lists(Sequence[np.ndarray]):
    """A list of read-only arrays of `width` columns, which are stretches of one array."""

    def __init__(self, items: np.ndarray, starts: Any, sizes: Any, width: int) -> None:
        self._items, self._starts, self._sizes, self._width = items, starts, sizes, width

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        start, size = self._starts[index], self._sizes[index]
        if np.ndim(start):
            return Lists(self._items, start, size, self._width)
        array = self._items[int(start) : int(start + size)].reshape(-1, self._width)
        array.flags.writeable = False
        return array

    def __repr__(self) -> str:
        return f"<{len(self):,} arrays of {self._width} columns>"
