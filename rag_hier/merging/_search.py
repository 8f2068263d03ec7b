"""Go through the groups that hold one region, and enter the best in the tournament.

Each connected group is met once: members are drawn from a frontier in the order of their places
in it, and each one drawn adds its own neighbours to the end. Where no group can score below one
of its pairs, a region that pairs worse with the first than the best group so far is passed over.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, routine
from rag_hier._pointers import by_reference, records
from rag_hier.criteria._program import BATCH, Scoring, pair_index, rank_of, score_groups, spend
from rag_hier.graph._kruskal import find
from rag_hier.merging._adjacency import Adjacency, degree, tidy
from rag_hier.merging._forest import Forest, are_compatible, is_wanted, node_of
from rag_hier.merging._tournament import Tournament, beats, copy_group, replay

STATE = records(
    arity=int,
    everywhere=bool,  # groups need not be connected
    prunes=bool,
    low=int,  # the frontier takes the tree nodes from low to high
    high=int,
    reach=int,  # the length of the frontier
    count=int,  # the candidates in the batch
    n_members=int,  # of each
    owner=int,  # where their best goes; -1 for the oldest member of each
)
LEVEL = records(row=int, place=int, reach=int)


@by_reference
class Search(NamedTuple):
    """All that the loop over groups works on.

    Attributes
    ----------
    frontier, bounds : (n,) arrays
        Rows that may join the group, and the rank of each with its first member.
    listed : (n,) array of bool
        Which rows are in the frontier.
    levels : (arity,) array of `LEVEL`
        The members so far, each with its place in the frontier and the frontier's length before it.
    """

    forest: Forest
    scoring: Scoring
    lists: Adjacency
    best: Tournament
    frontier: np.ndarray
    bounds: np.ndarray
    listed: np.ndarray
    levels: np.ndarray
    state: np.ndarray


@routine
def search_groups(search: Search, row: int, older: bool) -> None:
    """Try every group made of a region and of others that are all older, or all newer."""
    state, levels, node = search.state[0], search.levels, node_of(search.forest, row)
    size = _group_size(search, row)
    begin(search, row, 0 if older else node, node if older else 2**31)
    state.owner = -1 if state.everywhere and older else row
    depth, levels[1].place = 1, 0
    _bound(search, 1, size)
    while depth and size > 1:
        level = levels[depth]
        level.place += 1
        if level.place >= state.reach:
            flush(search)
            depth -= 1
            retreat(search, levels[depth].reach)
        elif _may_join(search, depth, level.place):
            level.row, level.reach = search.frontier[level.place], state.reach
            if depth == size - 1:
                offer(search, size)
                continue
            if not state.everywhere:
                advance(search, level.row)
                _bound(search, level.reach, size)
            depth += 1
            levels[depth].place = level.place
    retreat(search, 0)


@inline
def _group_size(search: Search, row: int) -> int:
    """The arity, or the number of regions in a component that has fewer."""
    state = search.state[0]
    if state.everywhere:
        return min(state.arity, search.forest.state[0].n_regions)
    begin(search, row, 0, 2**31)
    place = 1
    while place < state.reach < state.arity:
        advance(search, search.frontier[place])
        place += 1
    return min(state.arity, state.reach)


@inline
def _may_join(search: Search, depth: int, place: int) -> bool:
    if search.state[0].prunes:
        bound = search.bounds[place]
        if bound - 1e-9 * abs(bound) > search.best.ranks[search.levels[0].row]:
            return False
    for k in range(depth):
        if not are_compatible(search.forest, search.levels[k].row, search.frontier[place]):
            return False
    return True


@routine
def _bound(search: Search, start: int, size: int) -> None:
    """If it helps, rank the frontier's new end with the first member, and put the best first."""
    frontier, bounds = search.frontier, search.bounds
    if search.state[0].prunes:
        rank_frontier(search, start)
        for k in range(start + 1, search.state[0].reach):
            if bounds[k] < bounds[start]:
                frontier[k], frontier[start] = frontier[start], frontier[k]
                bounds[k], bounds[start] = bounds[start], bounds[k]


@routine
def rank_frontier(search: Search, start: int) -> None:
    """Fill the bounds from `start` on. The batch must be empty."""
    scoring, frontier, stop = search.scoring, search.frontier, search.state[0].reach
    for first in range(start, stop, BATCH):
        count = min(BATCH, stop - first)
        for k in range(count):
            scoring.members[0, k] = frontier[0]
            _insert(search, k, 1, frontier[first + k])
            _find_edges(search, k, 2)
        score_groups(scoring, count, 2)
        for k in range(count):
            search.bounds[first + k] = rank_of(scoring, k)


@routine
def begin(search: Search, row: int, low: int, high: int) -> None:
    """Start the frontier with a region and its candidates, among the nodes from low to high."""
    state = search.state[0]
    retreat(search, 0)
    state.low, state.high, state.reach = low, high, 1
    search.frontier[0], search.listed[row] = row, True
    search.levels[0].row, search.levels[0].reach = row, 0
    advance(search, row)


@routine
def advance(search: Search, row: int) -> None:
    """Add a region's candidates to the frontier."""
    state, lists, span = search.state[0], search.lists, search.lists.spans[row]
    tidy(lists, search.forest.sets, search.scoring.boundaries, row)
    start, stop = (0, len(search.listed)) if state.everywhere else (span.start + 0, span.stop + 0)
    spend(search.scoring, 1 + stop - start)
    for k in range(start, stop):
        other = k if state.everywhere else lists.links[k].other
        if state.low <= node_of(search.forest, other) <= state.high and not search.listed[other]:
            search.frontier[state.reach], search.listed[other] = other, True
            state.reach += 1


@inline
def retreat(search: Search, reach: int) -> None:
    """Shorten the frontier."""
    for k in range(reach, search.state[0].reach):
        search.listed[search.frontier[k]] = False
    search.state[0].reach = reach


@routine
def offer(search: Search, size: int) -> None:
    """Put the group in `levels` into the batch, if this stage wants it."""
    state, wanted = search.state[0], False
    for k in range(size):
        _insert(search, state.count, k, search.levels[k].row)
        wanted |= is_wanted(search.forest, search.scoring.regions, search.levels[k].row)
    _find_edges(search, state.count, size)
    state.count, state.n_members = state.count + wanted, size
    if state.count == BATCH:
        flush(search)


@inline
def _insert(search: Search, column: int, size: int, row: int) -> None:
    """Add a member to a candidate that has `size`, keeping them in order of age."""
    members, forest = search.scoring.members, search.forest
    while size and node_of(forest, members[size - 1, column]) > node_of(forest, row):
        members[size, column] = members[size - 1, column]
        size -= 1
    members[size, column] = row


@inline
def _find_edges(search: Search, column: int, size: int) -> None:
    scoring = search.scoring
    for j in range(size if len(search.lists.alive) else 0):
        for i in range(j):
            edge = _edge_between(search, scoring.members[i, column], scoring.members[j, column])
            scoring.edges[pair_index(scoring, i, j), column] = edge


@inline
def _edge_between(search: Search, a: int, b: int) -> int:
    lists = search.lists
    a, b = (a, b) if degree(lists, a) < degree(lists, b) else (b, a)
    for k in range(lists.spans[a].start, lists.spans[a].stop):
        link = lists.links[k]
        if lists.alive[link.edge] and find(search.forest.sets, link.other) == b:
            return link.edge
    return search.scoring.edges[-1, 0]


@routine
def flush(search: Search) -> None:
    """Score the batch, and let each group replace its owner's if it is better."""
    scoring, best, state, trial = (
        search.scoring,
        search.best,
        search.state[0],
        len(search.listed) + 1,
    )
    if state.count:
        score_groups(scoring, state.count, state.n_members)
    for k in range(state.count):
        owner = scoring.members[0, k] if state.owner < 0 else state.owner
        best.ranks[trial] = rank_of(scoring, k)
        if best.ranks[trial] <= best.ranks[owner]:
            for i in range(best.nodes.shape[1]):
                best.rows[trial, i] = scoring.members[i, k]
                best.nodes[trial, i] = (
                    node_of(search.forest, scoring.members[i, k]) if i < state.n_members else -1
                )
            if beats(best, trial, owner):
                copy_group(best, trial, owner)
                if state.owner < 0:
                    replay(best, owner)
    state.count = 0
