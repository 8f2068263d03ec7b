"""The merge loop in which any two regions may merge, in memory that is linear in their number.

The regions stand in order of age, and each remembers its best partner among those after it. A new
region is offered to all the others. A region whose partner has merged since keeps its rank as a
lower bound, and looks again only when that is the lowest.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import by_reference
from rag_hier.criteria._program import BATCH, Scoring, rank_of, score_pairs
from rag_hier.merging._adjacency import Adjacency, edge_to, join_lists, tidy
from rag_hier.merging._forest import Forest, crown, fuse, goes_on, may_merge, node_of
from rag_hier.merging._stage import Stage


@by_reference
class Line(NamedTuple):
    """The regions, the oldest first: the row of each, and the rank and node of its best partner."""

    rows: np.ndarray
    ranks: np.ndarray
    partners: np.ndarray


def merge_all_pairs(stage: Stage) -> None:
    """Run a stage."""
    nodes = ~stage.forest.sets
    rows = np.argsort(nodes)[np.count_nonzero(nodes < 0) :].astype(np.int32)
    line = Line(rows, np.full(len(rows), np.inf), np.zeros_like(rows))
    _merge(stage.forest, stage.scorer.scoring, stage.adjacency(), line)


@kernel
def _merge(forest: Forest, scoring: Scoring, lists: Adjacency, line: Line) -> None:
    offered = 1
    while goes_on(forest):
        size = forest.state[0].n_regions
        if offered < size:
            task, offered = (offered, 0, offered), offered + 1
        else:
            first = _lowest(line.ranks[:size])
            if line.ranks[first] == np.inf:
                return
            second = _place_of(forest, line.rows[:size], line.partners[first])
            if second >= 0:
                _fuse(forest, scoring, lists, line, first, second)
                offered = size - 2
                continue
            task, line.ranks[first] = (first, first + 1, size), np.inf
        _compare(forest, scoring, lists, line, task)


@inline
def _lowest(ranks: np.ndarray) -> int:
    first, lowest = 0, np.inf
    for k in range(len(ranks)):
        if ranks[k] < lowest:
            first, lowest = k, ranks[k]
    return first


@inline
def _place_of(forest: Forest, rows: np.ndarray, node: int) -> int:
    """Where a tree node stands in the line, or -1 if it has merged."""
    low, high = 0, len(rows) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if node_of(forest, rows[middle]) < node else (low, middle)
    return low if node_of(forest, rows[low]) == node else -1


@inline
def _fuse(
    forest: Forest, scoring: Scoring, lists: Adjacency, line: Line, first: int, second: int
) -> None:
    """Merge the regions at two places, and put their union at the end of the line."""
    older, newer, size = line.rows[first], line.rows[second], forest.state[0].n_regions
    fuse(forest, scoring.regions, older, newer, older)
    crown(forest, line.ranks[first])
    join_lists(lists, forest.sets, scoring.boundaries, older, newer)
    _close_up(line.rows[first:size], second - first)
    _close_up(line.ranks[first:size], second - first)
    _close_up(line.partners[first:size], second - first)
    line.rows[size - 2], line.ranks[size - 2] = older, np.inf


@inline
def _close_up(values: np.ndarray, second: int) -> None:
    """Remove the first value and one more."""
    for k in range(second - 1):
        values[k] = values[k + 1]
    rest = values[second - 1 :]
    for k in range(len(rest) - 2):
        rest[k] = rest[k + 2]


@inline
def _compare(
    forest: Forest,
    scoring: Scoring,
    lists: Adjacency,
    line: Line,
    task: tuple[int, int, int],
) -> None:
    """Score the region at one place with those from start to stop, all older or all newer."""
    place, start, stop = task
    row, is_older, no_edge = line.rows[place], place < start, scoring.edges[-1, 0]
    own, theirs = scoring.members[1 - is_older], scoring.members[0 + is_older]
    tidy(lists, forest.sets, scoring.boundaries, row)
    for k in range(min(BATCH, stop - start)):
        own[k] = row
    for first in range(start, stop, BATCH):
        others = line.rows[first : min(first + BATCH, stop)]
        for k in range(len(others)):
            theirs[k] = others[k]
        for k in range(len(others) if len(lists.alive) else 0):
            scoring.edges[0, k] = edge_to(lists, row, others[k], no_edge)
        score_pairs(scoring, len(others))
        for k in range(len(others)):
            owner, rank = np.uint64(place if is_older else first + k), rank_of(scoring, k)
            if rank < line.ranks[owner] and may_merge(forest, scoring.regions, row, others[k]):
                line.ranks[owner] = rank
                line.partners[owner] = node_of(forest, others[k] if is_older else row)
