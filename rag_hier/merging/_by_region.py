"""The merge loop for neighbouring pairs whose score reads the regions.

Each pair belongs to the newer of its two regions, and the queue holds one entry per region: its
best pair. A merge rescores only the pairs of the new region. An entry whose partner has merged
since is still a lower bound, so its region looks again only when the entry comes up.
"""

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import prefetch
from rag_hier.criteria._program import BATCH, Scoring, put_pair, rank_of, score_pairs
from rag_hier.merging._adjacency import Adjacency, degree, join_lists
from rag_hier.merging._forest import Forest, crown, fuse, goes_on, may_merge, node_of
from rag_hier.merging._queue import Queue, is_empty, make_queue, pack, pop, precedes, push, unpack
from rag_hier.merging._stage import Stage


def merge_by_region(stage: Stage) -> None:
    """Run a stage."""
    n = len(stage.forest.sets)
    ranks, ids, partners = np.full(n, np.inf), np.zeros(n, np.int64), np.zeros(n, np.int32)
    _choose_partners(stage.ends, stage.ranks(), stage.ids, ranks, ids, partners)
    queue = make_queue(ranks, ids, 2 * n)
    _merge(stage.forest, stage.scorer.scoring, stage.adjacency(), queue, partners)


@kernel
def _choose_partners(
    ends: np.ndarray,
    edge_ranks: np.ndarray,
    edge_ids: np.ndarray,
    ranks: np.ndarray,
    ids: np.ndarray,
    partners: np.ndarray,
) -> None:
    for k in range(len(ends)):
        row = ends[k, 1]
        if precedes(edge_ranks[k], edge_ids[k], ranks[row], ids[row]):
            ranks[row], ids[row], partners[row] = edge_ranks[k], edge_ids[k], ends[k, 0]


@kernel
def _merge(
    forest: Forest, scoring: Scoring, lists: Adjacency, queue: Queue, partners: np.ndarray
) -> None:
    while goes_on(forest) and not is_empty(queue):
        rank, ids, row = pop(queue)
        (older, newer), partner = unpack(ids), np.int64(partners[row])
        if node_of(forest, row) != newer:
            continue
        if node_of(forest, partner) == older and may_merge(forest, scoring.regions, partner, row):
            keep, gone = (
                (row, partner) if degree(lists, row) > degree(lists, partner) else (partner, row)
            )
            fuse(forest, scoring.regions, partner, row, keep)
            crown(forest, rank)
            join_lists(lists, forest.sets, scoring.boundaries, keep, gone)
            row = keep
        rank, older, partners[row] = _best_partner(forest, scoring, lists, row)
        if rank < np.inf:
            push(queue, (rank, pack(older, node_of(forest, row)), row))


@inline
def _best_partner(
    forest: Forest, scoring: Scoring, lists: Adjacency, row: int
) -> tuple[float, int, int]:
    """The rank, node and row of a region's best neighbour among those that are older."""
    best, span, count = (np.inf, np.int64(0), np.int64(0)), lists.spans[row], 0
    for k in range(span.start, span.stop):
        link = lists.links[np.uint32(k)]
        if 0 <= node_of(forest, link.other) < node_of(forest, row) and may_merge(
            forest, scoring.regions, link.other, row
        ):
            prefetch(scoring.regions.rows, link.other)
            put_pair(scoring, count, link.other, row, link.edge)
            count += 1
        if count == BATCH or (count and k == span.stop - 1):
            best, count = best_of_batch(forest, scoring, count, best), 0
    return best


@inline
def best_of_batch(
    forest: Forest, scoring: Scoring, count: int, best: tuple[float, int, int]
) -> tuple[float, int, int]:
    """Score a batch of one region's older partners, and improve on (rank, node, row) if it can."""
    score_pairs(scoring, count)
    for k in range(count):
        other = np.int64(scoring.members[0, k])
        rank, node = rank_of(scoring, k), np.int64(node_of(forest, other))
        best = (rank, node, other) if precedes(rank, node, best[0], best[1]) else best
    return best
