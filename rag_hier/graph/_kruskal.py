"""Kruskal's algorithm, and the disjoint sets that it rests on."""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.partition._order import ascending


class Forest(NamedTuple):
    """A minimum spanning forest as a binary tree of merges: merge t creates node n + t."""

    parents: np.ndarray
    """(n + merges,) int32, leaves first. A root is its own parent."""
    children: np.ndarray
    """(merges, 2) int32: the nodes that held the first and the second end of the edge."""
    edges: np.ndarray
    """(merges,) int32: the index of the edge that made each merge."""


def spanning_forest(n_nodes: int, edges: np.ndarray, weights: np.ndarray) -> Forest:
    """Join nodes along (E, 2) edges, the lightest first; equal weights go in edge order."""
    return kruskal(n_nodes, edges, ascending(weights))


def kruskal(n_nodes: int, edges: np.ndarray, order: np.ndarray) -> Forest:
    """Join nodes along ``edges[order]``, skipping each edge that would close a cycle."""
    ends = np.ascontiguousarray(edges, np.int32).view(np.int64).take(order).view(np.int32)
    most = max(0, n_nodes - 1)
    forest = Forest(
        np.arange(n_nodes + most, dtype=np.int32),
        np.empty((most, 2), np.int32),
        np.empty(most, np.int32),
    )
    count = _join(ends.reshape(-1, 2), singletons(n_nodes), forest.parents[:n_nodes].copy(), forest)
    chosen = order.take(forest.edges[:count]).astype(np.int32, copy=False)
    return Forest(forest.parents[: n_nodes + count], forest.children[:count], chosen)


@kernel
def _join(ends: np.ndarray, sets: np.ndarray, top: np.ndarray, forest: Forest) -> int:
    """Fill the forest and count its merges. `top` is the tree node of each set."""
    count = 0
    for edge in range(len(ends)):
        a, b = find(sets, ends[edge, 0]), find(sets, ends[edge, 1])
        if a != b:
            node = len(sets) + count
            forest.parents[top[a]] = forest.parents[top[b]] = node
            forest.children[count, 0], forest.children[count, 1] = top[a], top[b]
            forest.edges[count] = edge
            top[unite(sets, a, b)] = node
            count += 1
    return count


def singletons(n: int) -> np.ndarray:
    """Disjoint sets of one item each. An entry is the item's parent, or minus a root's size."""
    return np.full(n, -1, np.int32)


@inline
def find(sets: np.ndarray, item: int) -> int:
    """The root of an item's set. The path to it is halved on the way."""
    while sets[item] >= 0:
        parent = sets[item]
        if sets[parent] < 0:
            return parent
        sets[item] = sets[parent]
        item = sets[parent]
    return item


@inline
def unite(sets: np.ndarray, a: int, b: int) -> int:
    """Join the sets of two different roots, and return the root that remains: the larger's."""
    if sets[a] > sets[b]:
        a, b = b, a
    sets[a] += sets[b]
    sets[b] = a
    return a
