"""The merge loop for neighbouring pairs whose score reads the regions.

Each pair belongs to the newer of its two regions, and the queue holds one entry per region: its
best pair. A merge rescores only the pairs of the new region. An entry whose partner has merged
since is still a lower bound, so its region looks again only when the entry comes up.
"""

import numpy as np

from rag_hier._jit import kernel
from rag_hier._pointers import call_kernel, wide
from rag_hier.merging._adjacency import degree, join_lists
from rag_hier.merging._forest import crown, fuse, goes_on, may_merge, node_of
from rag_hier.merging._hubs import Hubs, concerns_hubs, make_hubs
from rag_hier.merging._partners import best_partner, next_partner
from rag_hier.merging._queue import Queue, is_empty, make_queue, pack, pop, precedes, push, unpack
from rag_hier.merging._stage import Stage


def merge_by_region(stage: Stage) -> None:
    """Run a stage."""
    n = len(stage.forest.sets)
    ranks, ids, partners = np.full(n, np.inf), np.zeros(n, np.int64), np.zeros(n, np.int32)
    known = first = stage.ranks()
    if len(first) and stage.edges[-1] >= len(first):  # some edges have gone
        known = np.empty(stage.edges[-1] + 1)
        known[stage.edges] = first
    _choose_partners(stage.ends, first, stage.ids, ranks, ids, partners)
    queue = make_queue(ranks, ids, 2 * n)
    _merge(make_hubs(stage, known), queue, partners)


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
def _merge(hubs: Hubs, queue: Queue, partners: np.ndarray) -> None:
    forest, scoring, lists = hubs.forest, hubs.scoring, hubs.lists
    while goes_on(forest) and not is_empty(queue):
        rank, ids, row = pop(queue)
        (older, newer), partner, gone = unpack(ids), wide(partners[row]), wide(-1)
        if node_of(forest, row) != newer:
            continue
        if node_of(forest, partner) == older and may_merge(forest, scoring.regions, partner, row):
            keep = row if degree(lists, row) > degree(lists, partner) else partner
            fuse(forest, scoring.regions, partner, row, keep)
            crown(forest, rank)
            row, gone = keep, row + partner - keep
            join_lists(lists, forest.sets, scoring.boundaries, row, gone)
        if concerns_hubs(hubs, row, gone):
            partner = call_kernel(hubs.state[0].look, (hubs, row, gone))
            rank, older = hubs.state[0].rank, node_of(forest, partner)
        elif gone >= 0:
            rank, older, partner = best_partner(forest, scoring, lists, hubs.known, row)
        else:
            rank, older, partner = next_partner(forest, scoring, lists, hubs.known, row)
        if rank < np.inf:
            partners[row] = partner
            push(queue, (rank, pack(older, node_of(forest, row)), row))
