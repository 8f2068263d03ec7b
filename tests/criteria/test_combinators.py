"""Combinators against exact arithmetic."""

import decimal
import functools
import itertools
import operator

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.criteria._scorer import Scorer

HAZARDS = [0, 1e-12, 1e-3, 0.7, 5, 40, 50, 1000]
X, Y = np.array(list(itertools.product(HAZARDS, repeat=2))).T
x, y = cr.Boundary("x"), cr.Boundary("y")
p, q = x.as_probability(), y.as_probability()


def chain(x, y):
    stats = {"x": st.BoundaryMean.from_values(x), "y": st.BoundaryMean.from_values(y)}
    return rh.RegionGraph.from_edges(len(x) + 1, np.c_[: len(x), 1 : len(x) + 1], stats=stats)


@pytest.mark.parametrize(
    ("criterion", "rule"),
    [
        (p | q, lambda p, q: p + q - p * q),
        (p & q, operator.mul),
        (cr.maximum(p, q), max),
        (cr.minimum(p, q), min),
        (cr.mixture([p, q, p], [1, 5, 2]), lambda p, q: (3 * p + 5 * q) / 8),
        (cr.minimum(p & q & p, q | q), lambda p, q: min(p * q * p, 2 * q - q * q)),
    ],
    ids=lambda value: repr(value) if isinstance(value, cr.Criterion) else "",
)
def test_hazards_keep_their_digits(criterion, rule):
    with decimal.localcontext(prec=1000):
        chance = {h: 1 - (-decimal.Decimal(h)).exp() for h in HAZARDS}
        rests = [1 - rule(chance[a], chance[b]) for a, b in zip(X, Y, strict=True)]
    with decimal.localcontext(prec=60):
        exact = [float(-rest.ln()) for rest in rests]
    np.testing.assert_allclose(criterion.hazard().scores(chain(X, Y)), exact, rtol=1e-12)


def test_golden_values():
    graph = chain([40], [50])
    assert (p & q).hazard().scores(graph) == pytest.approx(39.9999546011, abs=1e-10)
    assert cr.mixture([p, q]).hazard().scores(graph) == pytest.approx(40.6931017817, abs=1e-10)


def test_arithmetic_sees_values():
    graph, chance = chain(X, Y), -np.expm1(-X)
    assert (1 + 2 * p - y / (x + 1) ** 2).kind == "cost"
    np.testing.assert_allclose(
        (1 + 2 * p - y / (x + 1) ** 2).scores(graph), 1 + 2 * chance - Y / (X + 1) ** 2
    )
    for compiled in True, False:
        combined = cr.combine(lambda u, v: u / (1 + v), p, y, kind="probability", compiled=compiled)
        np.testing.assert_allclose(combined.scores(graph), chance / (1 + Y))


def test_a_cost_is_no_probability():
    for misuse in (
        lambda: p | x,
        lambda: x & p,
        lambda: cr.mixture([x]),
        lambda: cr.maximum(p, x),
        x.hazard,
    ):
        with pytest.raises(TypeError, match="as_probability"):
            misuse()


def test_other_operands_order_the_pairs_that_are_certain():
    classes = {"classes": st.Histogram.from_values(np.eye(3))}
    graph = rh.RegionGraph.from_edges(3, [(0, 1), (1, 2)], area=[9, 1, 1], stats=classes)
    tree = rh.agglomerate(graph, cr.ClassMismatch("classes") | cr.PoissonPoints(density=1e-9))
    assert tree.cut_nodes(n_regions=2).tolist() == [1, 2, 2]
    assert tree.hazards.tolist() == [np.inf, np.inf]


@pytest.mark.compiled
def test_many_operands_share_one_statistic():
    graph, total = chain(X, Y), functools.reduce(operator.add, [x] * 1500)
    np.testing.assert_allclose(total.scores(graph), 1500 * X)
    assert Scorer(graph, total).scoring.boundaries.rows.shape[1] == 2


def test_deep_nesting():
    nested = p
    for _ in range(40):
        nested = cr.maximum(nested, p) & q | p
    chance, other = -np.expm1(-X), -np.expm1(-Y)
    expected = chance
    for _ in range(40):
        expected = 1 - (1 - np.maximum(expected, chance) * other) * (1 - chance)
    np.testing.assert_allclose(nested.scores(chain(X, Y)), expected, atol=1e-12)


def test_which_combinations_can_invert():
    texture, points, relief = (
        cr.ClassMismatch("c"),
        cr.PoissonPoints(expected=1),
        cr.ExtinctionCDF("z"),
    )
    touching = [texture, points, relief, points | relief, texture | points]
    assert [c.can_invert() for c in touching] == [True, False, False, False, True]
    free = [
        texture | points,
        texture & texture,
        cr.minimum(texture, relief),
        texture | texture,
        texture & relief,
    ]
    assert [c.can_invert(all_pairs=True) for c in free] == [False, False, False, True, True]
