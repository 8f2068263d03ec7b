"""Merge a statistic that has a kernel of its own, and keep its state of variable size.

That state lies in one array, the pool. A union is appended at the top, and what it replaces is
left behind until the pool is packed. ``pool[0]`` is the top, ``pool[1]`` the top at which to pack.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import call_kernel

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
    pool = np.empty(_HEADER + 6 * total)  # the far end is touched only by unions of unions
    top = _HEADER
    for summary, handle in handles.items():
        handle[:, 0], handle[:, 1] = top + summary.offsets[:-1], np.diff(summary.offsets)
        pool[top : top + len(summary.items)] = summary.items
        top += len(summary.items)
    pool[:_HEADER] = top, 2 * top
    return pool


def read_pool(pool: np.ndarray, handles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items and offsets of the rows with these handles."""
    starts, sizes = handles.astype(np.int64).T
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return pool[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets


@kernel
def merge_parts(table: Any, k: int, a: int, b: int, out: int) -> int:
    """Merge block `k` of two rows by the statistic's kernel."""
    rows, pool, block = table.rows, table.pool, table.blocks[k]
    start, stop, ragged = block[1], block[2], block[5]
    top = _make_room(table, stop, a, b, out) if ragged else 0
    x, y = _part(table, block, a), _part(table, block, b)
    z = Part(
        rows[-1, start:stop], pool[top : top + len(x.items) + len(y.items)], x.weight + y.weight
    )
    size = call_kernel(block[4], (x, y, z))
    for c in range(start, stop):
        rows[out, c] = rows[-1, c]
    if ragged:
        rows[out, stop], rows[out, stop + 1], pool[0] = top, size, top + size
    return 0


@inline
def _part(table: Any, block: np.ndarray, index: int) -> Part:
    row, stop = table.rows[index], block[2]
    first, size = (int(row[stop]), int(row[stop + 1])) if block[5] else (0, 0)
    return Part(row[block[1] : stop], table.pool[first : first + size], row[0])


@inline
def _make_room(table: Any, handle: int, a: int, b: int, out: int) -> int:
    """Return a top with room above it for the items of both rows."""
    rows, pool = table.rows, table.pool
    if out != a and out != b and rows[out, handle + 1] > 0:
        if rows[out, handle] + rows[out, handle + 1] == pool[0]:
            pool[0] = rows[out, handle]  # a trial union overwrites the one before it
        rows[out, handle + 1] = 0
    need = rows[a, handle + 1] + rows[b, handle + 1]
    if pool[0] + need > min(pool[1], len(pool)):
        _pack(rows, table.blocks, pool)
        pool[1] = 2 * (pool[0] + need) + len(rows)
    if pool[0] + need > len(pool):
        raise MemoryError("too many large unions are held at once; take fewer in one score")
    return int(pool[0])


@kernel(allocates=True)
def _pack(rows: np.ndarray, blocks: np.ndarray, pool: np.ndarray) -> None:
    old, top = pool[: int(pool[0])].copy(), _HEADER
    for k in range(len(blocks)):
        for row in range(len(rows) if blocks[k, 5] else 0):
            first, size = int(rows[row, blocks[k, 2]]), int(rows[row, blocks[k, 2] + 1])
            for i in range(size):
                pool[top + i] = old[first + i]
            rows[row, blocks[k, 2]] = top
            top += size
    pool[0] = top
