"""Any forest, restated as one binary tree. Cuts, exports and distances all read this form.

A merge of m nodes becomes m - 1 *steps*, in which its children join in id order, and further
steps join the roots. So n leaves always make n - 1 steps. A *cluster* is a leaf, or cluster
n + s, the outcome of step s: the numbering of SciPy's linkage.
"""

import functools

import numpy as np

from rag_hier._jit import kernel


class Steps:
    """The binary form of a checked parent array.

    Attributes
    ----------
    n_real : int
        The number of steps that belong to merges. The later ones join roots.
    before : (n_merges + 1,) array
        The number of steps taken before each merge, and after the last.
    merge : (n_leaves - 1,) array
        The merge that each step belongs to; ``n_merges`` for those that join roots.
    cluster : (n_nodes,) array
        The cluster that is each node of the tree.
    pairs : (n_leaves - 1, 2) array
        The two clusters that each step joins.
    size, first_leaf : (2 * n_leaves - 1,) array
        The number of leaves in each cluster, and the lowest of them.
    """

    def __init__(self, parents: np.ndarray, n_leaves: int) -> None:
        n_nodes = len(parents)
        merge_of = np.where(parents == np.arange(n_nodes), n_nodes, parents) - np.int32(n_leaves)
        counts = np.bincount(merge_of) - 1
        self.n_leaves = n_leaves
        self.before = (np.cumsum(counts) - counts).astype(np.int32)
        self.n_real = int(self.before[-1])
        self.merge = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        self.cluster = np.r_[np.arange(n_leaves, dtype=np.int32), self.before[1:] + (n_leaves - 1)]
        self.pairs = np.empty((n_leaves - 1, 2), np.int32)
        gathered = np.full(len(counts), -1, np.int32)
        _pair_up(merge_of, self.cluster, self.before.copy(), gathered, self.pairs)
        self.size = np.ones(2 * n_leaves - 1, np.int32)
        self.first_leaf = np.arange(2 * n_leaves - 1, dtype=np.int32)
        _measure(self.pairs, self.size, self.first_leaf)

    @functools.cached_property
    def start(self) -> np.ndarray:
        """Where each cluster begins, in an order of the leaves that keeps all clusters whole."""
        start = np.zeros_like(self.size)
        _place(self.pairs, self.size, start)
        return start

    @functools.cached_property
    def by_age(self) -> tuple[np.ndarray, np.ndarray]:
        """For each leaf, the lower leaf that absorbs it and the step at which it does."""
        return self._absorptions(self.first_leaf)

    @functools.cached_property
    def _by_size(self) -> tuple[np.ndarray, np.ndarray]:
        return self._absorptions(-self.size)

    def _absorptions(self, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        owner = np.zeros(self.n_leaves, np.int32)
        when = np.full(self.n_leaves, len(self.pairs), np.int32)  # one leaf is never absorbed
        _absorb(self.pairs, rank, np.arange(len(rank), dtype=np.int32), owner, when)
        return owner, when

    def joining(self, leaf_pairs: np.ndarray) -> np.ndarray:
        """The step that joins each of (k, 2) checked pairs of leaves, or -1 for a leaf and itself.

        Each takes O(log n), as a chain of leaves absorbed by ever larger clusters is that short.
        """
        steps = np.empty(len(leaf_pairs), np.int32)
        _climb(*self._by_size, np.ascontiguousarray(leaf_pairs, np.int32), steps)
        return steps


@kernel
def _pair_up(
    merge_of: np.ndarray,
    cluster: np.ndarray,
    next_step: np.ndarray,
    gathered: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Join each node to the cluster that its earlier siblings have formed."""
    for node in range(len(merge_of)):
        merge = merge_of[node]
        if gathered[merge] < 0:
            gathered[merge] = cluster[node]
        else:
            step = next_step[merge]
            pairs[step, 0] = gathered[merge]
            pairs[step, 1] = cluster[node]
            gathered[merge] = len(pairs) + 1 + step
            next_step[merge] += 1


@kernel
def _measure(pairs: np.ndarray, size: np.ndarray, first_leaf: np.ndarray) -> None:
    for step in range(len(pairs)):
        a, b, both = pairs[step, 0], pairs[step, 1], len(pairs) + 1 + step
        size[both] = size[a] + size[b]
        first_leaf[both] = first_leaf[a] if first_leaf[a] < first_leaf[b] else first_leaf[b]


@kernel
def _place(pairs: np.ndarray, size: np.ndarray, start: np.ndarray) -> None:
    for step in range(len(pairs) - 1, -1, -1):
        a, b, both = pairs[step, 0], pairs[step, 1], len(pairs) + 1 + step
        start[a] = start[both]
        start[b] = start[both] + size[a]


@kernel
def _absorb(
    pairs: np.ndarray, rank: np.ndarray, head: np.ndarray, owner: np.ndarray, when: np.ndarray
) -> None:
    """At each step, the head leaf of the cluster of lower rank absorbs that of the other."""
    for step in range(len(pairs)):
        winner, loser = pairs[step, 0], pairs[step, 1]
        if rank[loser] < rank[winner]:
            winner, loser = loser, winner
        head[len(pairs) + 1 + step] = head[winner]
        owner[head[loser]] = head[winner]
        when[head[loser]] = step


@kernel
def _climb(owner: np.ndarray, when: np.ndarray, leaf_pairs: np.ndarray, steps: np.ndarray) -> None:
    for i in range(len(steps)):
        a, b = leaf_pairs[i, 0], leaf_pairs[i, 1]
        steps[i] = -1
        while a != b:
            if when[b] < when[a]:
                a, b = b, a
            steps[i] = when[a]
            a = owner[a]
