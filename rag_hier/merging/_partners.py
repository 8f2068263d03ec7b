"""Score a region with the neighbours in its list."""

import numpy as np

from rag_hier._jit import inline
from rag_hier._pointers import prefetch, wide
from rag_hier.criteria._program import BATCH, Scoring, put_pair, rank_of, score_pairs
from rag_hier.merging._adjacency import Adjacency
from rag_hier.merging._forest import Forest, may_merge, node_of
from rag_hier.merging._queue import precedes

Partner = tuple[float, int, int]
"""The rank of a pair, and the tree node and the row of the other region."""


@inline
def best_partner(
    forest: Forest, scoring: Scoring, lists: Adjacency, known: np.ndarray, row: int
) -> Partner:
    """A region's best neighbour among those that are older. The rank is infinite if none is.

    The rank of each pair is noted in `known`, under its edge.
    """
    best, span, count = (np.inf, wide(0), wide(0)), lists.spans[row], 0
    for k in range(span.start, span.stop):
        link = lists.links[np.uint32(k)]
        other = wide(link.other)
        if is_older_candidate(forest, scoring, other, row):
            prefetch(scoring.regions.rows, other)
            put_pair(scoring, count, other, row, wide(link.edge))
            scoring.members[-1, count], count = link.edge, count + 1
        if count == BATCH or (count and k == span.stop - 1):
            best, count = _best_of_batch(forest, scoring, known, count, best), 0
    return best


@inline
def next_partner(
    forest: Forest, scoring: Scoring, lists: Adjacency, known: np.ndarray, row: int
) -> Partner:
    """The same for a region that has not changed since, and so needs no scores."""
    best, span = (np.inf, wide(0), wide(0)), lists.spans[row]
    for k in range(span.start, span.stop):
        link = lists.links[np.uint32(k)]
        other = wide(link.other)
        if is_older_candidate(forest, scoring, other, row):
            best = _better(forest, known[np.uint32(link.edge)], other, best)
    return best


@inline
def _better(forest: Forest, rank: float, other: int, best: Partner) -> Partner:
    node = node_of(forest, other)
    return (rank, node, other) if precedes(rank, node, best[0], best[1]) else best


@inline
def is_older_candidate(forest: Forest, scoring: Scoring, other: int, row: int) -> bool:
    """Whether the pair of these two belongs to the region in `row`."""
    is_older = 0 <= node_of(forest, other) < node_of(forest, row)
    return is_older and may_merge(forest, scoring.regions, other, row)


@inline
def _best_of_batch(
    forest: Forest, scoring: Scoring, known: np.ndarray, count: int, best: Partner
) -> Partner:
    score_pairs(scoring, count)
    for k in range(count):
        known[np.uint32(scoring.members[-1, k])] = rank = rank_of(scoring, k)
        best = _better(forest, rank, wide(scoring.members[0, k]), best)
    return best
