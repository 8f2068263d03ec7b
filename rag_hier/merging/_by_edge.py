"""The merge loop for neighbouring pairs whose score reads only the boundary.

Such a score changes only where two edges fuse, so a merge moves the shorter list of edges into the
longer and never walks the longer: O(E log E) in all, hubs or not. A hash table finds the edges that
become parallel. An entry whose score or ids have risen is queued again only when it comes up.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import by_reference, prefetch, records
from rag_hier.criteria._program import BATCH, Scoring, put_pair, rank_of, score_pairs, spend
from rag_hier.graph._kruskal import find
from rag_hier.merging._forest import Forest, crown, fuse, goes_on, may_merge, node_of
from rag_hier.merging._queue import Queue, is_empty, make_queue, pack, pop, push, upcoming
from rag_hier.merging._stage import Stage
from rag_hier.stats._table import absorb

EDGE = records(ends=(np.int32, 2), next=(np.int32, 2), rank=float, queued=float)
LIST = records(first=np.int32, size=np.int32)
_DEAD = -1


@by_reference
class Edges(NamedTuple):
    """The edges, in one linked list per region and in a hash table.

    Attributes
    ----------
    edges : array of `EDGE`
        Link 2e + s is side s of edge e. `queued` is the rank of the edge's entry in the queue.
    lists : (n,) array of `LIST`
    table : array of uint64
        Open addressing by the two ends: 32 bits of the hash, then the edge plus 1. Nothing is
        removed, and the last entry counts the others. Empty if edges are never fused.
    rows : array of int32
        The row of each edge in the table of boundaries.
    alive : array of bool
        See `Adjacency`.
    """

    edges: np.ndarray
    lists: np.ndarray
    table: np.ndarray
    rows: np.ndarray
    alive: np.ndarray


def merge_by_edge(stage: Stage, *, fuses_edges: bool) -> None:
    """Run a stage. If the lowest of parallel edges decides, they need not be fused."""
    ranks, n = stage.ranks(), len(stage.forest.sets)
    table = np.empty((5 * len(ranks) // 2 + 8) * fuses_edges, np.uint64)
    graph = Edges(np.empty(len(ranks), EDGE), np.empty(n, LIST), table, stage.edges, stage.alive)
    _link(graph, stage.ends, ranks)
    _merge(stage.forest, stage.scorer.scoring, graph, make_queue(ranks, stage.ids, 2 * len(ranks)))


@kernel
def _link(graph: Edges, ends: np.ndarray, ranks: np.ndarray) -> None:
    for row in range(len(graph.lists)):
        graph.lists[row].first, graph.lists[row].size = -1, 0
    for e in range(len(ends)):
        graph.edges[e].rank = graph.edges[e].queued = ranks[e]
        _attach(graph, e, 0, ends[e, 0])
        _attach(graph, e, 1, ends[e, 1])
    if len(graph.table):
        _refill(graph.table, graph.edges)


@kernel
def _merge(forest: Forest, scoring: Scoring, graph: Edges, queue: Queue) -> None:
    while goes_on(forest) and not is_empty(queue):
        prefetch(graph.edges, upcoming(queue, 16))
        rank, ids, e = pop(queue)
        edge = graph.edges[np.uint32(e)]
        if edge.ends[0] == _DEAD or rank != edge.queued:
            continue
        a, b = find(forest.sets, edge.ends[0]), find(forest.sets, edge.ends[1])
        if a == b or not may_merge(forest, scoring.regions, a, b):
            continue
        a, b = (a, b) if node_of(forest, a) < node_of(forest, b) else (b, a)
        now = pack(np.int64(node_of(forest, a)), node_of(forest, b))
        if rank != edge.rank or ids != now:
            edge.queued = edge.rank
            push(queue, (edge.rank, now, e))
            continue
        keep, gone = (a, b) if graph.lists[a].size > graph.lists[b].size else (b, a)
        fuse(forest, scoring.regions, a, b, keep)
        crown(forest, rank)
        spend(scoring, 8)
        edge.ends[0] = _DEAD
        if len(graph.table):
            _move_edges(scoring, graph, queue, keep, gone)


@inline
def _move_edges(scoring: Scoring, graph: Edges, queue: Queue, keep: int, gone: int) -> None:
    """Hand the edges of `gone` to `keep`, and rescore those that fuse."""
    if graph.table[-1] + graph.lists[gone].size > 0.85 * (len(graph.table) - 1):
        _refill(graph.table, graph.edges)
    link, count = graph.lists[gone].first, 0
    while link >= 0:
        e, side = link >> 1, link & 1
        edge = graph.edges[np.uint32(e)]
        link, other = edge.next[side], edge.ends[1 - side]
        if edge.ends[0] != _DEAD:
            twin = _find_or_add(graph.table, graph.edges, keep, other, e)
            if twin == e:
                _attach(graph, e, side, keep)
            else:
                absorb(scoring.boundaries, graph.rows[twin], graph.rows[e])
                edge.ends[0], graph.alive[graph.rows[e]] = _DEAD, False
                put_pair(scoring, count, other, keep, graph.rows[twin])
                scoring.members[-1, count] = twin
                count += 1
        if count == BATCH or (count and link < 0):
            _rescore(scoring, graph.edges, queue, count)
            count = 0


@inline
def _rescore(scoring: Scoring, edges: np.ndarray, queue: Queue, count: int) -> None:
    score_pairs(scoring, count)
    for k in range(count):
        e = np.int64(scoring.members[-1, k])
        edges[e].rank = rank_of(scoring, k)
        if edges[e].rank < edges[e].queued:
            edges[e].queued = edges[e].rank
            push(queue, (edges[e].rank, np.int64(0), e))


@inline
def _attach(graph: Edges, e: int, side: int, row: int) -> None:
    edge, owner = graph.edges[np.uint32(e)], graph.lists[np.uint32(row)]
    edge.ends[side], edge.next[side] = row, owner.first
    owner.first, owner.size = 2 * e + side, owner.size + 1


@routine
def _refill(table: np.ndarray, edges: np.ndarray) -> None:
    """Clear the table of all that is stale."""
    for k in range(len(table)):
        table[k] = 0
    for e in range(len(edges)):
        if edges[e].ends[0] != _DEAD:
            _find_or_add(table, edges, edges[e].ends[0], edges[e].ends[1], e)


@inline
def _find_or_add(table: np.ndarray, edges: np.ndarray, a: int, b: int, e: int) -> int:
    """The edge between two rows; `e`, which is entered as that edge, if there is none."""
    low, high, half = min(a, b), max(a, b), np.uint64(32)
    mixed = np.multiply(np.uint64(pack(np.int64(low), high)), np.uint64(0x9E3779B97F4A7C15)) >> half
    place = np.int64(mixed * np.uint64(len(table) - 1) >> half)
    while table[place]:
        if table[place] >> half == mixed:
            found = np.int64(table[place] - (mixed << half)) - 1
            u, v = edges[found].ends[0], edges[found].ends[1]
            if min(u, v) == low and max(u, v) == high:
                return found
        place = place + 1 if place < len(table) - 2 else 0
    table[place] = (mixed << half) + np.uint64(e + 1)
    table[-1] += np.uint64(1)
    return np.int64(e)
