"""The best group of each region, and a knock-out tree that knows the best of all.

A heap entry has room for two tree nodes, and ties between groups need all of them.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline
from rag_hier._pointers import by_reference


@by_reference
class Tournament(NamedTuple):
    """One group per row, and two spare places after them.

    Attributes
    ----------
    ranks : (n + 2,) array
        Infinite where there is no group.
    nodes, rows : (n + 2, arity) arrays of int32
        The members, the oldest first; then nodes of -1 if the group is smaller.
    winners : (2n,) array of int32
        Entry k is the better of entries 2k and 2k + 1. The second half is the rows themselves.
    """

    ranks: np.ndarray
    nodes: np.ndarray
    rows: np.ndarray
    winners: np.ndarray


def make_tournament(n: int, arity: int) -> Tournament:
    """A tournament with no groups yet."""
    nodes, rows = np.zeros((2, n + 2, arity), np.int32)
    winners = np.r_[np.full(n, n), np.arange(n)].astype(np.int32)
    return Tournament(np.full(n + 2, np.inf), nodes, rows, winners)


@inline
def beats(best: Tournament, a: int, b: int) -> bool:
    """Whether the group at one place comes before that at another."""
    if best.ranks[a] != best.ranks[b]:
        return best.ranks[a] < best.ranks[b]
    k = 0
    while k < best.nodes.shape[1] - 1 and best.nodes[a, k] == best.nodes[b, k]:
        k += 1
    return best.nodes[a, k] < best.nodes[b, k]


@inline
def copy_group(best: Tournament, source: int, target: int) -> None:
    """Put the group at one place in another."""
    best.ranks[target] = best.ranks[source]
    for k in range(best.nodes.shape[1]):
        best.nodes[target, k], best.rows[target, k] = best.nodes[source, k], best.rows[source, k]


@inline
def replay(best: Tournament, row: int) -> None:
    """Bring the winners up to date, after a row's group has changed."""
    match = (len(best.winners) // 2 + row) // 2
    while match:
        a, b = best.winners[2 * match], best.winners[2 * match + 1]
        best.winners[match] = b if beats(best, b, a) else a
        match //= 2
