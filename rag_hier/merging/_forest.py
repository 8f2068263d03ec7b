"""The tree as it grows: which regions are one, what they inherit, and who may still merge.

A region is known by its row in the table of statistics, which it takes over from one of its
parts, and by its node in the tree, which is new at each merge.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, routine
from rag_hier._pointers import by_reference, records, wide
from rag_hier.graph._kruskal import find
from rag_hier.stats._table import EVERY_BLOCK, Table, merge_rows, release

STATE = records(
    n_merges=int,
    n_regions=int,
    stop_at=int,  # the number of regions at which this stage ends
    min_area=float,  # in this stage, only candidates with a smaller region count
)


@by_reference
class Forest(NamedTuple):
    """The state that all merge loops share.

    Attributes
    ----------
    sets : (n,) array of int32
        Disjoint sets of rows. The entry of a root is ``~node``, which is negative.
    parents, ranks : arrays
        The tree so far.
    seeds : (n,) array, or empty
    bans : (n, 3) array of int32, or empty
        For each region, the first and last of its links in `banned`, and their number.
    banned : (2k, 2) array of int32
        Linked lists: a row that the region must not merge with, and the next link or -1.
    state : one `STATE`
    """

    sets: np.ndarray
    parents: np.ndarray
    ranks: np.ndarray
    seeds: np.ndarray
    bans: np.ndarray
    banned: np.ndarray
    state: np.ndarray


def plant(n: int, seeds: np.ndarray | None, cannot_link: np.ndarray) -> Forest:
    """A forest of `n` leaves."""
    state = np.array([(0, n, 1, np.inf)], STATE)
    marks = np.empty(0, np.int64) if seeds is None else seeds.astype(np.int64)
    parents = np.arange(2 * n - 1, dtype=np.int32)
    return Forest(~parents[:n], parents, np.empty(n - 1), marks, *_ban_lists(n, cannot_link), state)


def _ban_lists(n: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not len(pairs):
        return np.empty((0, 3), np.int32), np.empty((0, 2), np.int32)
    owners, others = pairs.ravel(), pairs[:, ::-1].ravel()
    counts = np.bincount(owners, minlength=n)
    last, following = np.cumsum(counts) - 1, np.arange(1, len(owners) + 1)
    following[last[counts > 0]] = -1
    bans = np.c_[np.where(counts > 0, last - counts + 1, -1), last, counts]
    return bans.astype(np.int32), np.c_[others[np.argsort(owners)], following].astype(np.int32)


@inline
def node_of(forest: Forest, row: int) -> int:
    """The tree node of the region in a row; negative if that row has been absorbed."""
    return ~wide(forest.sets[np.uint32(row)])


@inline
def goes_on(forest: Forest) -> bool:
    """Whether this stage has merges left to make."""
    return forest.state[0].n_regions > forest.state[0].stop_at


@inline
def is_wanted(forest: Forest, regions: Table, row: int) -> bool:
    """Whether this stage takes candidates for the sake of this region."""
    return forest.state[0].min_area == np.inf or regions.rows[row, 0] < forest.state[0].min_area


@inline
def may_merge(forest: Forest, regions: Table, a: int, b: int) -> bool:
    """Whether a pair is a candidate in this stage. Once it is not, it never is again."""
    wanted = is_wanted(forest, regions, a) or is_wanted(forest, regions, b)
    return wanted and are_compatible(forest, a, b)


@inline
def are_compatible(forest: Forest, a: int, b: int) -> bool:
    """Whether neither seeds nor bans keep two regions apart."""
    seeds = forest.seeds
    if len(seeds) and seeds[a] != seeds[b] and seeds[a] != 0 and seeds[b] != 0:
        return False
    return len(forest.bans) == 0 or not _is_banned(forest.sets, forest.bans, forest.banned, a, b)


@routine
def _is_banned(sets: np.ndarray, bans: np.ndarray, banned: np.ndarray, a: int, b: int) -> bool:
    link, other = (bans[a, 0], b) if bans[a, 2] < bans[b, 2] else (bans[b, 0], a)
    while link >= 0 and find(sets, banned[link, 0]) != other:
        link = banned[link, 1]
    return link >= 0


@inline
def fuse(forest: Forest, regions: Table, older: int, newer: int, keep: int) -> None:
    """Make two regions one, in the row of either, as children of the node that `crown` ends."""
    gone, node = older + newer - keep, len(forest.sets) + forest.state[0].n_merges
    forest.parents[node_of(forest, older)] = forest.parents[node_of(forest, newer)] = node
    forest.sets[keep], forest.sets[gone] = ~node, keep
    forest.state[0].n_regions -= 1
    merge_rows(regions, older, newer, keep, EVERY_BLOCK)
    release(regions, gone)
    if len(forest.seeds) and forest.seeds[keep] == 0:
        forest.seeds[keep] = forest.seeds[gone]
    bans = forest.bans
    if len(bans) and bans[gone, 2]:
        forest.banned[bans[gone, 1], 1] = bans[keep, 0]
        bans[keep, 1] = bans[keep, 1] if bans[keep, 2] else bans[gone, 1]
        bans[keep, 0], bans[keep, 2] = bans[gone, 0], bans[keep, 2] + bans[gone, 2]


@inline
def crown(forest: Forest, rank: float) -> None:
    """End a merge, once all its members are fused."""
    forest.ranks[forest.state[0].n_merges] = rank
    forest.state[0].n_merges += 1
