"""The edges of each region, kept so that a merge costs only as much as its smaller part.

Each leaf has a fixed run of edges, and a region is a linked list of runs. One hash table finds
the edge between two regions. Waiting for memory is most of the cost, so the work on the edges
that move is done in passes, each of which asks for what the next will read.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import by_reference, prefetch, records, wide
from rag_hier.merging._queue import pack

DEAD = -1
EDGE = records(ends=(np.int32, 2), rank=float, queued=float)
LIST = records(start=np.int32, stop=np.int32, next=np.int32, total=np.int32)
MOVE = records(edge=np.int32, other=np.int32, place=int)


@by_reference
class Edges(NamedTuple):
    """The edges, by region and by their two ends.

    Attributes
    ----------
    edges : array of `EDGE`
        One for each row of boundaries. `queued` is the rank of the edge's entry in the queue.
    lists : (n,) array of `LIST`
        A row's run in `runs`, the row of the region's next run or -1, and the size of all of them.
    runs : array of int32
    table : array of uint64
        Open addressing by the two ends: 32 bits of the hash, then the edge plus 1. Nothing is
        removed, and the last entry counts the others. Empty if edges are never fused.
    moving : (n + 1,) array of `MOVE`
        The result of `gather`.
    """

    edges: np.ndarray
    lists: np.ndarray
    runs: np.ndarray
    table: np.ndarray
    moving: np.ndarray


def make_edges(
    n: int, n_edges: int, ends: np.ndarray, rows: np.ndarray, ranks: np.ndarray, fuses: bool
) -> Edges:
    """The edges of `n` regions, in which edge ``rows[k]`` joins the two ``ends[k]``."""
    runs = np.empty(2 * len(rows) * fuses, np.int32)
    table = np.empty((3 * len(rows) + 8) * fuses, np.uint64)
    graph = Edges(np.empty(n_edges, EDGE), np.zeros(n, LIST), runs, table, np.empty(n + 1, MOVE))
    if len(rows) < n_edges:
        graph.edges["ends"] = DEAD
    _fill(graph, ends, rows, ranks)
    return graph


@kernel
def _fill(graph: Edges, ends: np.ndarray, rows: np.ndarray, ranks: np.ndarray) -> None:
    lists, top = graph.lists, 0
    for k in range(len(ends)):
        edge = graph.edges[rows[k]]
        edge.rank = edge.queued = ranks[k]
        for side in range(2):
            edge.ends[side] = ends[k, side]
            lists[ends[k, side]].total += 1
    if len(graph.table):
        for row in range(len(lists)):
            lists[row].start, lists[row].stop, lists[row].next = top, top, -1
            top += lists[row].total
        for k in range(len(ends)):
            for side in range(2):
                run = lists[ends[k, side]]
                graph.runs[run.stop] = rows[k]
                run.stop += 1
        _refill(graph)


@inline
def gather(graph: Edges, keep: int, gone: int) -> int:
    """Give the runs of `gone` to `keep`. List their living edges in `moving`, and count them."""
    lists, runs, count, row, last = graph.lists, graph.runs, 0, gone, keep
    if graph.table[-1] + lists[gone].total > 0.8 * (len(graph.table) - 1):
        _refill(graph)
    rest = lists[keep].next
    while row >= 0:
        run, before = lists[row], count
        prefetch(lists, run.next)
        for k in range(np.uint64(run.start), np.uint64(run.stop)):
            prefetch(graph.edges, runs[k])
        for k in range(np.uint64(run.start), np.uint64(run.stop)):
            edge, move = graph.edges[np.uint32(runs[k])], graph.moving[np.uint32(count)]
            move.edge, move.other = runs[k], edge.ends[0] + edge.ends[1] - gone
            runs[np.uint32(run.start + count - before)] = runs[k]
            count += edge.ends[0] != DEAD
        run.stop, following = run.start + count - before, run.next
        if count > before:
            lists[last].next, last = row, row
        row = following
    lists[last].next, lists[keep].total = rest, lists[keep].total + count
    return count


@inline
def look_ahead(graph: Edges, boundaries: np.ndarray, keep: int, moving: np.ndarray) -> None:
    """Start loading what `attach` will read for these edges, and the rows that may fuse."""
    for k in range(len(moving)):
        moving[k].place = _place(graph, _hash(keep, moving[k].other))
        prefetch(graph.table, moving[k].place)
        prefetch(boundaries, moving[k].edge)
    for k in range(len(moving)):
        twin = wide(np.uint32(graph.table[np.uint64(moving[k].place)])) - 1
        prefetch(graph.edges, twin)
        prefetch(boundaries, twin)


@inline
def attach(graph: Edges, e: int, a: int, b: int) -> tuple[int, int]:
    """Make an edge join two rows. If one does already, return the survivor and the dead edge.

    The survivor is the one that the queue holds earlier. Its entry is then usually a lower bound
    of the fused edge's rank, and no new one is needed yet.
    """
    edges, place = graph.edges, _find_or_add(graph, a, b, e)
    twin = wide(np.uint32(graph.table[place])) - 1
    kept = e if edges[np.uint64(e)].queued < edges[np.uint64(twin)].queued else twin
    graph.table[place] = graph.table[place] - np.uint64(twin) + np.uint64(kept)
    edges[np.uint64(e + twin - kept)].ends[0] = DEAD
    edges[np.uint64(kept)].ends[0], edges[np.uint64(kept)].ends[1] = a, b
    return kept, e + twin - kept


@inline
def _find_or_add(graph: Edges, a: int, b: int, e: int) -> np.uint64:
    """The place in the table of the edge between two rows. If there is none, `e` is entered."""
    table, mixed, half = graph.table, _hash(a, b), np.uint64(32)
    place = _place(graph, mixed)
    while table[np.uint64(place)]:
        entry = table[np.uint64(place)]
        if entry >> half == mixed:
            found = wide(entry - (mixed << half)) - 1
            u, v = graph.edges[np.uint64(found)].ends[0], graph.edges[np.uint64(found)].ends[1]
            if (min(u, v) == min(a, b)) & (max(u, v) == max(a, b)):
                return np.uint64(place)
        place = place + 1 if place < len(table) - 2 else 0
    table[np.uint64(place)] = (mixed << half) + np.uint64(e + 1)
    table[-1] += np.uint64(1)
    return np.uint64(place)


@routine
def _refill(graph: Edges) -> None:
    """Clear the table of all that is stale."""
    edges = graph.edges
    for k in range(len(graph.table)):
        graph.table[k] = 0
    for e in range(len(edges)):
        ahead = edges[min(e + 24, len(edges) - 1)]
        prefetch(graph.table, _place(graph, _hash(wide(ahead.ends[0]), ahead.ends[1])))
        if edges[e].ends[0] != DEAD:
            _find_or_add(graph, wide(edges[e].ends[0]), wide(edges[e].ends[1]), e)


@inline
def _hash(a: int, b: int) -> np.uint64:
    """32 well-mixed bits of a pair of rows, in either order."""
    pair = np.uint64(pack(wide(max(min(a, b), 0)), wide(max(a, b, 0))))
    return np.multiply(pair, np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)


@inline
def _place(graph: Edges, mixed: np.uint64) -> int:
    return wide(mixed * np.uint64(len(graph.table) - 1) >> np.uint64(32))
