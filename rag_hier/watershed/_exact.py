"""The chance that random points put two regions in different basins, in closed form.

Kruskal's algorithm first connects nodes u and v by an edge x-y between components A and B, with
u and x in A. Let Poisson germs miss those components with chances a and b. Then u and v are apart
if both hold a germ; if A holds none, it takes the label of y, and likewise for B::

    D(u, v) = (1 - a)(1 - b) + a D(y, v) + b D(u, x),        D(u, u) = 0.

(The last two terms do not overlap: D(y, v) needs germs in B, and D(u, x) needs them in A.)
The edges of a graph share most of the pairs that this recursion meets, so there are only about
twice as many pairs as edges. A fixed number of germs is a weighted sum of Poisson cases.
"""

import math
from typing import NamedTuple

import numpy as np

from rag_hier._jit import kernel, thread_map
from rag_hier.graph._kruskal import Forest
from rag_hier.hierarchy._steps import Steps
from rag_hier.hierarchy._walks import sum_up
from rag_hier.partition._order import ascending
from rag_hier.watershed._domain import Count

_NEGLIGIBLE = 35.0  # exp(-35) is lost in rounding
_GROUPS = 4  # partial sums: a fixed number, so that rounding does not depend on the threads


class _Recursion(NamedTuple):
    """Row k says that D of pair k + 1 follows from `merge` and two earlier pairs. Pair 0 is 0."""

    merge: np.ndarray
    halves: np.ndarray
    """(pairs, 2): the pair that lies within each child of the merge."""
    of_edge: np.ndarray
    """The pair that each edge of the graph is."""


def edge_probabilities(
    edges: np.ndarray, forest: Forest, mass: np.ndarray, count: Count
) -> np.ndarray:
    """For each edge, the chance that its ends get different labels. `mass` sums to 1."""
    if not len(edges) or count == Count(1, poisson=False):
        return np.zeros(len(edges))
    steps = Steps(forest.parents, len(mass))
    recursion = _unfold(edges, edges[forest.edges], steps)
    children = steps.pairs[: len(forest.edges)]
    means, weights = _poisson_mixture(count)

    def partial_sum(group: int) -> np.ndarray:
        total, hit = np.zeros(len(edges)), np.empty(len(forest.parents), complex)
        apart = np.zeros(len(recursion.merge) + 1, complex)
        for mean, weight in zip(means[group::_GROUPS], weights[group::_GROUPS], strict=True):
            hit[: len(mass)] = -np.expm1(-mean * mass)
            _evaluate(recursion, children, hit, apart, weight, total)
        return total

    return np.sum(thread_map(partial_sum, range(min(_GROUPS, len(means)))), axis=0).clip(0, 1)


def merge_hazards(forest: Forest, mass: np.ndarray, count: Count) -> np.ndarray:
    """For each merge, -ln(1 - P), where P is the chance that both of its children hold a germ."""
    smaller, larger = np.sort(sum_up(forest.parents, mass)[forest.children]).T
    with np.errstate(divide="ignore"):
        a, b, both = (
            -count.mean * m if count.poisson else count.mean * np.log1p(-np.minimum(m, 1))
            for m in (smaller, larger, smaller + larger)
        )
    hazards = -a - np.log1p(np.exp(b - a) - np.exp(both - a))
    return np.maximum(hazards, 0) * (count != Count(1, poisson=False))


def _poisson_mixture(count: Count) -> tuple[np.ndarray, np.ndarray]:
    """Complex means and weights, such that P is the real part of the sum of weight × P(mean).

    Times exp(z), the chance P(z) under a Poisson mean z is the generating function of the chances
    under n germs, over n!. Cauchy's integral on the circle |z| = n picks out one of them. The
    trapezoid rule gives it to rounding error from at most 31 points: the lower half of the circle
    mirrors the upper, and for a large n only a short arc counts.
    """
    if count.poisson:
        return np.array([count.mean], complex), np.ones(1, complex)
    n = count.mean
    on_half = math.ceil(4.2 * math.sqrt(n) + 6)
    angles = (np.arange(min(on_half, 32)) + 0.5) * np.pi / on_half
    angles = angles[n * (1 - np.cos(angles).clip(0)) <= _NEGLIGIBLE]
    weights = np.exp(n * (np.expm1(1j * angles) - 1j * angles))
    return n * np.exp(1j * angles), weights / weights.real.sum()


def _unfold(edges: np.ndarray, tree_edges: np.ndarray, steps: Steps) -> _Recursion:
    """Split the edges into halves, and those in turn, until no new pair turns up."""
    ends, known = _left_first(tree_edges, steps), _Pairs(len(edges))
    pairs, merges, halves = _left_first(edges, steps), [], []
    while len(pairs):
        merges.append(steps.joining(pairs))
        inner = np.stack([pairs, ends[merges[-1]]], axis=-1).reshape(-1, 2)
        numbers, pairs = known.number(_left_first(inner, steps))
        halves.append(numbers.reshape(-1, 2))
    merge = np.concatenate(merges)
    order = ascending(merge)
    rank = np.zeros(len(merge) + 1, np.int32)
    rank[order + 1] = np.arange(1, len(rank), dtype=np.int32)
    return _Recursion(merge[order], rank[np.concatenate(halves)[order]], rank[1:][: len(edges)])


def _left_first(pairs: np.ndarray, steps: Steps) -> np.ndarray:
    """Turn each pair of leaves so that the first lies in the first child of their ancestor."""
    places = steps.start[pairs]
    return np.where(places[:, :1] > places[:, 1:], pairs[:, ::-1], pairs)


class _Pairs:
    """Numbers the distinct pairs of nodes from ``taken + 1``. A node with itself is pair 0."""

    def __init__(self, taken: int) -> None:
        self.taken, self.count = taken, 0
        self.pairs, self.slots = np.empty((0, 2), np.int32), np.zeros(0, np.int32)

    def number(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of each pair, and the pairs that were not known before."""
        start = self.count
        if start + len(pairs) > len(self.pairs):
            old, room = self.pairs[:start], 1 << (start + len(pairs)).bit_length()
            self.pairs, self.slots = np.empty((room, 2), np.int32), np.zeros(2 * room, np.int32)
            _enter(old, self.pairs, self.slots, 0, np.empty(start, np.int32))
        numbers = np.empty(len(pairs), np.int32)
        self.count = _enter(pairs, self.pairs, self.slots, start, numbers)
        np.add(numbers, self.taken, out=numbers, where=numbers > 0)
        return numbers, self.pairs[start : self.count]


@kernel
def _enter(
    pairs: np.ndarray, known: np.ndarray, slots: np.ndarray, count: int, numbers: np.ndarray
) -> int:
    """Look pairs up in a hash table of `count` known ones, add the new, and return the count."""
    for i in range(len(pairs)):
        u, v = int(pairs[i, 0]), int(pairs[i, 1])
        numbers[i] = 0
        slot = (u * 0x9E3779B1 + (v * 0x6C8E9CF5 >> 7)) & (len(slots) - 1)
        while u != v and numbers[i] == 0:
            if slots[slot] == 0:
                known[count, 0], known[count, 1] = u, v
                slots[slot] = count = count + 1
            if known[slots[slot] - 1, 0] == u and known[slots[slot] - 1, 1] == v:
                numbers[i] = slots[slot]
            slot = (slot + 1) & (len(slots) - 1)
    return count


@kernel
def _evaluate(
    recursion: _Recursion,
    children: np.ndarray,
    hit: np.ndarray,
    apart: np.ndarray,
    weight: complex,
    total: np.ndarray,
) -> None:
    """Add one Poisson case to the total, given the chance that a germ hits each leaf."""
    n_leaves = len(hit) - len(children)
    for merge in range(len(children)):
        a, b = hit[children[merge, 0]], hit[children[merge, 1]]
        hit[n_leaves + merge] = a + b - a * b
    for k in range(len(recursion.merge)):
        a, b = hit[children[recursion.merge[k], 0]], hit[children[recursion.merge[k], 1]]
        in_a, in_b = apart[recursion.halves[k, 0]], apart[recursion.halves[k, 1]]
        apart[k + 1] = a * b + (1 - a) * in_b + (1 - b) * in_a
    for edge in range(len(total)):
        total[edge] += (weight * apart[recursion.of_edge[edge]]).real
