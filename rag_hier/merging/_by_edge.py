"""The merge loop for neighbouring pairs whose score reads only the boundary.

Such a score changes only where two edges fuse, so a merge moves the edges of the region that has
fewer and never looks at the others: O(E log E) in all, hubs or not. An entry whose score or ids
have risen is queued again only when it comes up.
"""

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import prefetch, wide
from rag_hier.criteria._program import BATCH, Scoring, put_pair, rank_of, score_pairs, spend
from rag_hier.graph._kruskal import find
from rag_hier.merging._edges import DEAD, Edges, attach, gather, look_ahead, make_edges
from rag_hier.merging._forest import Forest, crown, fuse, goes_on, may_merge, node_of
from rag_hier.merging._queue import Queue, is_empty, is_next, make_queue, pack, pop, push, upcoming
from rag_hier.merging._stage import Stage
from rag_hier.stats._table import Table, absorb


def merge_by_edge(stage: Stage, *, fuses_edges: bool) -> None:
    """Run a stage. If the lowest of parallel edges decides, they need not be fused."""
    ranks, n = stage.ranks(), len(stage.forest.sets)
    graph = make_edges(n, len(stage.alive), stage.ends, stage.edges, ranks, fuses_edges)
    queue = make_queue(ranks, stage.ids, 2 * len(ranks))
    if len(ranks) < len(stage.alive):
        queue.items[:] = stage.edges[queue.items]
    _merge(stage.forest, stage.scorer.scoring, graph, queue)
    if stage.forest.state[0].n_regions > 1:
        stage.alive[:] = graph.edges["ends"][:, 0] != DEAD


@kernel
def _merge(forest: Forest, scoring: Scoring, graph: Edges, queue: Queue) -> None:
    while goes_on(forest) and not is_empty(queue):
        _prefetch_ends(forest, scoring.regions, graph, queue)
        rank, _, e = pop(queue)
        edge = graph.edges[np.uint32(e)]
        if edge.ends[0] == DEAD or rank != edge.queued:
            continue
        a, b = find(forest.sets, edge.ends[0]), find(forest.sets, edge.ends[1])
        if a == b or not may_merge(forest, scoring.regions, a, b):
            continue
        a, b = (a, b) if node_of(forest, a) < node_of(forest, b) else (b, a)
        entry = edge.rank, pack(node_of(forest, a), node_of(forest, b)), e
        if not is_next(queue, entry):
            edge.queued = edge.rank
            push(queue, entry)
            continue
        keep, gone = (a, b) if graph.lists[a].total > graph.lists[b].total else (b, a)
        fuse(forest, scoring.regions, a, b, keep)
        crown(forest, edge.rank)
        spend(scoring, 8)
        edge.ends[0] = DEAD
        if len(graph.table):
            _move_edges(scoring, graph, queue, keep, gone)


@inline
def _prefetch_ends(forest: Forest, regions: Table, graph: Edges, queue: Queue) -> None:
    """Load what the coming entries will need; the nearer the entry, the further from its edge."""
    edges = graph.edges
    prefetch(edges, upcoming(queue, 12))
    prefetch(edges, queue.heap[0].index)
    far, near = edges[np.uint32(upcoming(queue, 6))].ends, edges[np.uint32(upcoming(queue, 2))].ends
    for side in range(2):
        prefetch(forest.sets, far[side])
        prefetch(graph.lists, far[side])
    for side in range(2 * (near[0] != DEAD)):
        prefetch(regions.rows, near[side])
        prefetch(graph.runs, graph.lists[np.uint32(near[side])].start)


@inline
def _move_edges(scoring: Scoring, graph: Edges, queue: Queue, keep: int, gone: int) -> None:
    """Hand the edges of `gone` to `keep`, and rescore those that fuse."""
    n_moving = gather(graph, keep, gone)
    for first in range(0, n_moving, BATCH):
        moving, count = graph.moving[first : min(first + BATCH, n_moving)], 0
        look_ahead(graph, scoring.boundaries.rows, keep, moving)
        for k in range(len(moving)):
            e, other = wide(moving[k].edge), wide(moving[k].other)
            kept, dropped = attach(graph, e, keep, other)
            if kept != dropped:
                absorb(scoring.boundaries, kept, dropped)
                put_pair(scoring, count, other, keep, kept)
                count += 1
        if count:
            _rescore(scoring, graph.edges, queue, count)


@inline
def _rescore(scoring: Scoring, edges: np.ndarray, queue: Queue, count: int) -> None:
    score_pairs(scoring, count)
    for k in range(count):
        e = wide(scoring.edges[0, k])
        edges[e].rank = rank_of(scoring, k)
        if edges[e].rank < edges[e].queued:
            edges[e].queued = edges[e].rank
            push(queue, (edges[e].rank, wide(0), e))
