"""Neighbours that sleep change no merge."""

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.merging import _hubs

POINTS = cr.PoissonPoints(expected=5)
DRIFTING = [
    cr.Ward("tone"),
    cr.Ward("lab").using(lab="tone").as_probability(7),
    cr.DistanceOfMeans("tone"),
    cr.DistanceOfMeans("tone") + cr.SpectralAngle("tone"),
    cr.ClassMismatch("classes"),
    cr.ClassMismatch("classes") | POINTS,
    cr.DistanceOfMeans("tone").as_probability(0.1) | cr.UniformPoints(3),
    POINTS,
    cr.ChiSquare("classes").as_probability(0.1),
    cr.ExcessMismatch("classes"),
    cr.TotalVariation("shares").using(shares="classes"),
]


def graph_with_hubs(rng, n):
    hubs = rng.choice(n, rng.integers(1, 6), replace=False)
    spokes = [(hub, i) for hub in hubs for i in np.flatnonzero(rng.random(n) < rng.uniform(0.2, 1))]
    pairs = np.r_[spokes, rng.integers(n, size=(rng.choice([0, n // 2, 3 * n]), 2))]
    edges = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    levels, area = rng.choice([1, 2, 4, 10**6]), rng.integers(1, rng.choice([2, 4, 1000]), n)
    area[hubs] *= rng.choice([1, n])
    stats = {
        "tone": st.Mean.from_values(rng.integers(levels, size=(n, rng.integers(1, 3)))),
        "classes": st.Histogram.from_values(rng.integers(levels, size=(n, 3))),
    }
    return rh.RegionGraph.from_edges(n, edges, area=area, stats=stats)


@pytest.mark.parametrize("criterion", DRIFTING, ids=repr)
def test_same_tree_as_without_sleep(criterion, monkeypatch, seeds):
    assert criterion.drift is not None
    for seed in seeds(30):
        rng = np.random.default_rng(seed)
        graph = graph_with_hubs(rng, n := 200)
        choices = {
            "seeds": rng.integers(1, 4, n) * (rng.random(n) < 0.1),
            "cannot_link": rng.permutation(n)[:40].reshape(-1, 2),
            "min_area": 3,
            "all_pairs_at": 5,
        }
        options = {name: value for name, value in choices.items() if rng.random() < 0.2}
        plain = rh.agglomerate(graph, criterion, **options)
        with monkeypatch.context() as patch:
            patch.setattr(_hubs, "HUB_DEGREE", int(rng.choice([2, 8, 24])))
            sleepy = rh.agglomerate(graph, criterion, **options)
        assert sleepy.parents.tolist() == plain.parents.tolist(), seed
        assert sleepy.scores.tolist() == plain.scores.tolist(), seed


@pytest.mark.compiled
@pytest.mark.parametrize("levels", [1, 3, 10**6])
def test_a_star_takes_few_scores(levels):
    scored = []

    def shift(a, b, edge):
        return np.abs(a.tone - b.tone)

    @rh.criterion(kind="cost", batch=True, drift=shift)
    def Counted(a, b, edge):
        scored.append(len(b.tone))
        return shift(a, b, edge)

    n = 2500
    tone = st.Mean.from_values(np.random.default_rng(0).integers(levels, size=n))
    star = rh.RegionGraph.from_edges(n, [(0, i) for i in range(1, n)], stats={"tone": tone})
    tree = rh.agglomerate(star, Counted())
    assert (
        tree.scores.tolist() == rh.agglomerate(star, 1 * cr.DistanceOfMeans("tone")).scores.tolist()
    )
    assert sum(scored) < n**2 / 10


def test_only_sums_of_drifts_are_drifts():
    ward, mismatch = cr.Ward("tone"), cr.ClassMismatch("classes")
    unknown = [ward + ward, mismatch & POINTS, mismatch + POINTS, ward.as_probability() | POINTS]
    unknown.append(cr.TotalVariation("classes") | POINTS)
    assert [criterion.drift for criterion in unknown] == [None] * 5
