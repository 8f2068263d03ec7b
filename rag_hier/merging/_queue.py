"""The priority queue of candidates: those known at the start sorted once, the rest in a heap.

An entry is (rank, ids, item), ordered by the first two. `ids` packs the two tree nodes, so that it
orders as the sorted pair does. Entries are never changed or removed; a loop checks each as it pops.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline
from rag_hier._pointers import by_reference, prefetch, records, wide
from rag_hier.partition._order import ascending

ENTRY = records(rank=float, ids=int, index=int)
Entry = tuple[float, int, int]
_ARITY = 4
_CACHED = 30_000  # a heap of this size stays in the processor's cache


@by_reference
class Queue(NamedTuple):
    """The first entries, in order, with how many are taken; and the heap, with its size."""

    ranks: np.ndarray
    ids: np.ndarray
    items: np.ndarray
    heap: np.ndarray
    counts: np.ndarray


def make_queue(ranks: np.ndarray, ids: np.ndarray, room: int) -> Queue:
    """A queue of the items 0, 1, ... whose rank is finite, with room to push that many more."""
    if (ids[1:] >= ids[:-1]).all():
        order = ascending(ranks)
    else:
        by_ids = np.argsort(ids).astype(np.int32)
        order = by_ids[ascending(ranks[by_ids])]
    order = order[: np.count_nonzero(ranks < np.inf)]
    heap = np.empty(room + _ARITY, ENTRY)
    return Queue(ranks.take(order), ids.take(order), order, heap, np.zeros(2, np.int64))


@inline
def pack(older: int, newer: int) -> int:
    """The `ids` of two tree nodes, or of two int64 arrays of them."""
    return older * 2**32 + newer


@inline
def unpack(ids: int) -> tuple[int, int]:
    """The older and the newer node."""
    return ids >> 32, ids & 0xFFFFFFFF


@inline
def precedes(rank: float, ids: int, other_rank: float, other_ids: int) -> bool:
    """The order of candidates, with no branch to mispredict."""
    return (rank < other_rank) | ((rank == other_rank) & (ids < other_ids))


@inline
def is_empty(queue: Queue) -> bool:
    """Whether nothing is left to pop."""
    return queue.counts[0] == len(queue.items) and queue.counts[1] == 0


@inline
def is_next(queue: Queue, entry: Entry) -> bool:
    """Whether nothing in the queue precedes an entry."""
    k, top = queue.counts[0], queue.heap[0]
    return not (
        (queue.counts[1] > 0 and precedes(top.rank, top.ids, entry[0], entry[1]))
        or (k < len(queue.items) and precedes(queue.ranks[k], queue.ids[k], entry[0], entry[1]))
    )


@inline
def upcoming(queue: Queue, ahead: int) -> int:
    """An item that will be popped soon, for the sake of prefetching."""
    return queue.items[min(queue.counts[0] + ahead, len(queue.items) - 1)]


@inline
def push(queue: Queue, entry: Entry) -> None:
    """Add an entry."""
    queue.counts[1] += 1
    _lift(queue.heap, queue.counts[1] - 1, entry)


@inline
def pop(queue: Queue) -> Entry:
    """Remove and return the first entry."""
    k, size, heap = queue.counts[0], queue.counts[1], queue.heap
    if k < len(queue.items) and (
        size == 0 or precedes(queue.ranks[k], queue.ids[k], heap[0].rank, heap[0].ids)
    ):
        queue.counts[0] += 1
        return queue.ranks[k], queue.ids[k], wide(queue.items[k])
    first, last = _get(heap, 0), _get(heap, size - 1)
    queue.counts[1] -= 1
    _lift(heap, _sink_hole(heap, size - 1), last)
    return first


@inline
def _sink_hole(heap: np.ndarray, size: int) -> int:
    """Move the first child up into the root's place, and so on down; return the last place."""
    for k in range(size, size + _ARITY):
        heap[k].rank = np.inf
    hole = 0
    while _ARITY * hole + 1 < size:
        child = _ARITY * hole + 1
        if size > _CACHED:
            for k in range(0, _ARITY**2, 2):
                prefetch(heap, _ARITY * child + 1 + k)
        first = _earlier(
            heap, _earlier(heap, child, child + 1), _earlier(heap, child + 2, child + 3)
        )
        _set(heap, hole, _get(heap, first))
        hole = first
    return hole


@inline
def _lift(heap: np.ndarray, hole: int, entry: Entry) -> None:
    while hole > 0:
        above = _get(heap, (hole - 1) // _ARITY)
        if not precedes(entry[0], entry[1], above[0], above[1]):
            break
        _set(heap, hole, above)
        hole = (hole - 1) // _ARITY
    _set(heap, hole, entry)


@inline
def _earlier(heap: np.ndarray, i: int, j: int) -> int:
    x, y = heap[np.uint64(i)], heap[np.uint64(j)]
    return i + (j - i) * precedes(y.rank, y.ids, x.rank, x.ids)


@inline
def _get(heap: np.ndarray, k: int) -> Entry:
    held = heap[np.uint64(k)]
    return held.rank, held.ids, held.index


@inline
def _set(heap: np.ndarray, k: int, entry: Entry) -> None:
    held = heap[np.uint64(k)]
    held.rank, held.ids, held.index = entry
