"""The merge loop for groups of more than two regions, and for the mixed rule.

Each group belongs to one member, who remembers its best. Among connected groups that is the newest,
so that a merge changes only the new region's choice. Among all groups it is the oldest, so that
ties do not send every region after the same partner. As with pairs, a choice with a member that
has merged since is a lower bound, and is made again when it comes up.
"""

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier._pointers import wide
from rag_hier.merging._adjacency import join_lists
from rag_hier.merging._forest import are_compatible, crown, fuse, goes_on, node_of
from rag_hier.merging._search import (
    LEVEL,
    STATE,
    Search,
    advance,
    begin,
    flush,
    offer,
    rank_frontier,
    search_groups,
)
from rag_hier.merging._stage import Stage
from rag_hier.merging._tournament import copy_group, make_tournament, replay


def merge_groups(stage: Stage, arity: int, *, everywhere: bool, mixed: bool) -> None:
    """Run a stage."""
    n, most, state = len(stage.forest.sets), arity + mixed, np.zeros(1, STATE)
    state["arity"], state["everywhere"] = arity, everywhere
    state["prunes"] = stage.scorer.criterion.grows_with_group and arity > 2 and not everywhere
    scratch = np.empty(n, np.int32), np.empty(n), np.zeros(n, bool), np.zeros(most, LEVEL)
    shared = stage.forest, stage.scorer.scoring, stage.adjacency()
    _merge(Search(*shared, make_tournament(n, most), *scratch, state), mixed)


@kernel
def _merge(search: Search, mixed: bool) -> None:
    forest, best = search.forest, search.best
    owns_older = not search.state[0].everywhere
    for row in range(len(forest.sets)):
        if node_of(forest, row) >= 0:
            _choose(search, row, owns_older)
    while goes_on(forest) and best.ranks[best.winners[1]] < np.inf:
        owner = wide(best.winners[1])
        if not _is_current(search, owner):
            _choose(search, owner, owns_older)
            continue
        chosen = len(forest.sets) + 1
        copy_group(best, owner, chosen)
        if mixed:
            _consider_third(search, owner)
        _choose(search, _fuse_group(search, chosen), len(forest.sets) > 0)


@inline
def _choose(search: Search, row: int, older: bool) -> None:
    best = search.best
    best.ranks[row] = np.inf
    search_groups(search, row, older)
    replay(best, row)


@inline
def _is_current(search: Search, owner: int) -> bool:
    nodes, rows, k = search.best.nodes[owner], search.best.rows[owner], 0
    while k < len(nodes) and (nodes[k] < 0 or node_of(search.forest, rows[k]) == nodes[k]):
        k += 1
    return k == len(nodes)


@inline
def _fuse_group(search: Search, place: int) -> int:
    """Merge the group at a place of the tournament, and return its row."""
    forest, best, keep = search.forest, search.best, search.best.rows[place, 0]
    for k in range(best.nodes.shape[1]):
        row = best.rows[place, k]
        if best.nodes[place, k] >= 0:
            best.ranks[row] = np.inf
            replay(best, row)
        if best.nodes[place, k] >= 0 and k > 0:
            fuse(forest, search.scoring.regions, keep, row, keep)
            join_lists(search.lists, forest.sets, search.scoring.boundaries, keep, row)
    crown(forest, best.ranks[place])
    return wide(keep)


@inline
def _consider_third(search: Search, owner: int) -> None:
    """Put in the last place the best triple around a pair if it stands apart, or else the pair."""
    best, triple = search.best, len(search.listed)
    _best_triple(search, wide(best.rows[owner, 0]), wide(best.rows[owner, 1]))
    apart = best.ranks[triple] < np.inf
    for k in range(3):
        apart = apart and _beats_outsiders(search, wide(best.rows[triple, k]))
    copy_group(best, triple if apart else owner, triple + 1)
    best.ranks[triple] = np.inf


@inline
def _best_triple(search: Search, a: int, b: int) -> None:
    begin(search, a, 0, 2**31)
    advance(search, b)
    search.state[0].owner, search.levels[1].row = len(search.listed), b
    for third in search.frontier[1 : search.state[0].reach]:
        if (
            third != b
            and are_compatible(search.forest, a, third)
            and are_compatible(search.forest, b, third)
        ):
            search.levels[2].row = third
            offer(search, 3)
    flush(search)


@inline
def _beats_outsiders(search: Search, member: int) -> bool:
    """Whether the triple ranks below each pair of this member with a region outside it."""
    rank, rows = search.best.ranks[len(search.listed)], search.best.rows[len(search.listed)]
    begin(search, member, 0, 2**31)
    rank_frontier(search, 1)
    for k in range(1, search.state[0].reach):
        other = search.frontier[k]
        outside = other != rows[0] and other != rows[1] and other != rows[2]
        if outside and search.bounds[k] <= rank and are_compatible(search.forest, member, other):
            return False
    return True
