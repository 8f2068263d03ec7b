"""The compiled engine equals the plain loop, merge for merge, on graphs full of ties."""

import itertools

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.teaching import Stepper

ANY_PAIR = [
    cr.Ward("tone"),
    cr.DistanceOfMeans("tone"),
    cr.ClassMismatch("classes"),
    cr.ClassMismatch("classes") | cr.PoissonPoints(expected=3),
    cr.ExtinctionCDF("weight"),
    cr.ExtinctionCDF("weight") & cr.UniformPoints(2),
    -cr.Length(),
    cr.Ward("tone") / (1 + cr.Length()),
]
TOUCHING = [
    cr.SingleLinkage(),
    cr.AverageLinkage(),
    cr.CompleteLinkage(),
    cr.Boundary("weight") * cr.SmallerArea(),
]


def random_graph(rng, most):
    n = int(rng.integers(1, most))
    pairs = np.array(list(itertools.combinations(range(n), 2))).reshape(-1, 2)
    edges = rng.permuted(
        rng.permutation(pairs[rng.random(len(pairs)) < rng.uniform(1, 5) / n]), axis=1
    )
    levels = rng.choice([1, 3, 1000])
    stats = {
        "tone": st.Mean.from_values(rng.integers(levels, size=n)),
        "classes": st.Histogram.from_values(rng.integers(levels, size=(n, 3))),
        "weight": st.BoundaryMean.from_values(rng.integers(levels, size=len(edges))),
    }
    sizes = {"area": rng.integers(1, 3, n), "length": rng.integers(1, 3, len(edges))}
    return rh.RegionGraph.from_edges(n, edges, stats=stats, **sizes)


def random_constraints(rng, n):
    choices = {
        "seeds": rng.integers(1, 4, n) * (rng.random(n) < 0.3),
        "cannot_link": [rng.choice(n, 2, replace=False) for _ in range(n // 3)],
        "min_area": rng.integers(1, 6),
        "n_regions": rng.integers(1, n + 1),
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.3}


def assert_same_tree(graph, criterion, **options):
    fast, plain = (
        rh.agglomerate(graph, criterion, **options),
        Stepper(graph, criterion, **options).run(),
    )
    assert fast.parents.tolist() == plain.parents.tolist(), (criterion, options)
    assert fast.scores.tolist() == plain.scores.tolist(), (criterion, options)
    assert fast.heights.tolist() == plain.heights.tolist(), (criterion, options)


@pytest.mark.parametrize("criterion", ANY_PAIR + TOUCHING, ids=repr)
def test_touching_pairs(criterion, seeds):
    for seed in seeds(25):
        rng = np.random.default_rng(seed)
        graph = random_graph(rng, 50)
        assert_same_tree(graph, criterion, **random_constraints(rng, graph.n_nodes))


@pytest.mark.parametrize("arity", [2, 3, 4, "mixed"])
@pytest.mark.parametrize(
    "reach", [{}, {"neighbors": 2}, {"neighbors": "all"}, {"all_pairs_at": 6}], ids=str
)
def test_every_way_to_fuse(arity, reach, seeds):
    for seed in seeds(48):
        rng = np.random.default_rng(seed)
        graph = random_graph(rng, 12 if arity == 4 else 17)
        constraints = random_constraints(rng, graph.n_nodes)
        assert_same_tree(graph, ANY_PAIR[seed % len(ANY_PAIR)], arity=arity, **reach, **constraints)
