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

import numpy as np

from rag_hier._jit import inline, kernel, thread_map
from rag_hier.graph._kruskal import Forest
from rag_hier.hierarchy._walks import sum_up
from rag_hier.watershed._domain import Count
from rag_hier.watershed._recursion import Recursion, Splits, unfold

_NEGLIGIBLE = 35.0  # exp(-35) is lost in rounding
_GROUPS = 2  # partial sums: a fixed number, so that rounding does not depend on the threads


def edge_probabilities(
    edges: np.ndarray, forest: Forest, mass: np.ndarray, count: Count
) -> np.ndarray:
    """For each edge, the chance that its ends get different labels. `mass` sums to 1."""
    if not len(edges) or count == Count(1, poisson=False):
        return np.zeros(len(edges))
    recursion = unfold(edges, forest)
    means, weights = _poisson_mixture(count)
    masses = np.unique(mass)  # small areas recur, and complex exponentials are dear
    mass_of = np.empty(len(mass), np.int32)
    mass_of[recursion.place] = np.searchsorted(masses, mass)
    groups = min(_GROUPS, len(means))
    totals, hits = np.zeros((groups, len(edges))), np.empty((groups, len(forest.parents)), complex)
    apart = np.zeros((groups, len(recursion.inner.merge) + 1), complex)

    def add_up(k: int) -> None:
        for mean, weight in zip(means[k::groups], weights[k::groups], strict=True):
            np.take(-np.expm1(-mean * masses), mass_of, out=hits[k, : len(mass)], mode="clip")
            _evaluate(recursion, hits[k], apart[k], weight, totals[k])

    thread_map(add_up, range(groups))
    totals[0, recursion.edge_order] = totals.sum(axis=0)
    return totals[0].clip(0, 1)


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


@kernel
def _evaluate(
    recursion: Recursion,
    hit: np.ndarray,
    apart: np.ndarray,
    weight: complex,
    total: np.ndarray,
) -> None:
    """Add one Poisson case to the total, given the chance that a germ hits each leaf."""
    children, inner, outer = recursion.children, recursion.inner, recursion.outer
    n_leaves = len(recursion.place)
    for merge in range(len(children)):
        a, b = hit[children[merge, 0]], hit[children[merge, 1]]
        hit[n_leaves + merge] = a + b - a * b
    for k in range(len(inner.merge)):
        apart[k + 1] = _apart(inner, k, children, hit, apart)
    for k in range(len(outer.merge)):
        total[k] += (weight * _apart(outer, k, children, hit, apart)).real


@inline
def _apart(
    splits: Splits, k: int, children: np.ndarray, hit: np.ndarray, apart: np.ndarray
) -> complex:
    merge = np.uint32(splits.merge[k])
    a, b = hit[np.uint32(children[merge, 0])], hit[np.uint32(children[merge, 1])]
    in_a, in_b = apart[np.uint32(splits.halves[k, 0])], apart[np.uint32(splits.halves[k, 1])]
    return a * b + (1 - a) * in_b + (1 - b) * in_a
