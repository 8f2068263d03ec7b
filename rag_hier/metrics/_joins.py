"""A tree as a sequence of binary joins between leaves, each of which stands for its region."""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import kernel


class Joins(NamedTuple):
    """A union-find forest that remembers when each link was made, so it is never compressed.

    Linking the smaller region to the larger keeps every path logarithmic.
    """

    node: np.ndarray  # (steps) the tree node that each step builds, in whole or in part
    dropped: np.ndarray  # (steps) the leaf that stops standing for a region
    into: np.ndarray  # (leaves) the leaf that took over from each
    life: np.ndarray  # (leaves) the number of steps after which that happened; steps + 1 if never

    def lifetime(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The number of steps after which leaves u and v share a region; steps + 1 if never."""
        lives = np.empty(len(u), np.int64)
        _meet(self, u.astype(np.int64), v.astype(np.int64), lives)
        return lives

    def leaders(self, leaves: np.ndarray, step: int) -> np.ndarray:
        """The leaves that stand for the regions of these, after `step` joins."""
        while (gone := self.life[leaves] <= step).any():
            leaves = np.where(gone, self.into[leaves], leaves)
        return leaves


def joins_of(parents: np.ndarray, n_leaves: int) -> Joins:
    """The joins of a tree; the children of an m-ary node join in the order of their ids."""
    nodes = np.arange(len(parents))
    children = nodes[parents != nodes]
    inner = np.unique(parents[children])
    if (parents < nodes).any() or not np.array_equal(inner, nodes[n_leaves:]):
        raise ValueError("tree.parents must list the leaves, then one node per height, in order")
    children = children[np.argsort(parents[children], kind="stable")]
    n_steps = len(children) - len(inner)
    joins = Joins(
        np.empty(n_steps, np.int64),
        np.empty(n_steps, np.int64),
        np.arange(n_leaves),
        np.full(n_leaves, n_steps + 1),
    )
    leader = np.where(nodes < n_leaves, nodes, -1)
    _link(children, parents[children].astype(np.int64), leader, np.ones(n_leaves, np.int64), joins)
    return joins


@kernel
def _link(
    children: np.ndarray, parents: np.ndarray, leader: np.ndarray, size: np.ndarray, joins: Joins
) -> None:
    step = 0
    for k in range(len(children)):
        kept, dropped = leader[children[k]], leader[parents[k]]
        if dropped >= 0:
            if size[kept] < size[dropped]:
                kept, dropped = dropped, kept
            size[kept] += size[dropped]
            joins.node[step], joins.dropped[step] = parents[k], dropped
            step += 1
            joins.into[dropped], joins.life[dropped] = kept, step
        leader[parents[k]] = kept


@kernel
def _meet(joins: Joins, us: np.ndarray, vs: np.ndarray, lives: np.ndarray) -> None:
    for k in range(len(us)):
        u, v, life = us[k], vs[k], 0
        while u != v and life <= len(joins.node):
            if joins.life[v] < joins.life[u]:
                u, v = v, u
            life, u = joins.life[u], joins.into[u]
        lives[k] = life
