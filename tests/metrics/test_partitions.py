import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rag_hier import metrics

PERFECT = {
    metrics.matched_accuracy: 1,
    metrics.covering: 1,
    metrics.adjusted_rand: 1,
    metrics.probabilistic_rand: 1,
    metrics.mean_iou: 1,
    metrics.variation_of_information: (0, 0),
}


def random_pair(seed, shape=(7, 9)):
    rng = np.random.default_rng(seed)
    return [rng.integers(0, rng.integers(1, 9), shape) for _ in range(2)]


def regions(labels):
    return [labels == value for value in np.unique(labels)]


@pytest.mark.parametrize("seed", range(12))
def test_region_measures_follow_their_definitions(seed):
    found, true = random_pair(seed)
    table = np.array([[(r & t).mean() for t in regions(true)] for r in regions(found)])
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    covered = sum(
        t.mean() * max((r & t).sum() / (r | t).sum() for r in regions(found)) for t in regions(true)
    )
    pixels = list(zip(found.flat, true.flat, strict=True))
    agree = [(p[0] == q[0]) == (p[1] == q[1]) for p, q in itertools.combinations(pixels, 2)]
    joint, ours, theirs = (
        -(p[p > 0] * np.log2(p[p > 0])).sum() for p in (table, table.sum(1), table.sum(0))
    )
    assert metrics.matched_accuracy(found, true) == pytest.approx(best)
    assert metrics.covering(found, true) == pytest.approx(covered)
    assert metrics.probabilistic_rand(found, true) == pytest.approx(np.mean(agree))
    assert metrics.variation_of_information(found, true) == pytest.approx(
        (joint - theirs, joint - ours)
    )


def test_the_matching_is_not_greedy():
    found, true = np.repeat([[1, 1, 2], [1, 2, 1]], [5, 4, 4], axis=1)
    assert metrics.matched_accuracy(found, true) == 8 / 13


@pytest.mark.parametrize("measure", PERFECT)
@pytest.mark.parametrize(
    "labels",
    [
        np.array([[3]]),
        np.zeros((2, 2, 2), bool),
        np.array([[-5, 2**62, 0]], ">i8"),
        np.array([[2**64 - 1, 2**64 - 2]], np.uint64),
        np.arange(12.0).reshape(3, 4)[:, ::-2],
    ],
)
def test_a_partition_agrees_with_itself(measure, labels):
    assert measure(labels, labels) == pytest.approx(PERFECT[measure])


@pytest.mark.parametrize("measure", PERFECT)
def test_ignored_pixels_are_dropped_and_truths_averaged(measure):
    found, true = random_pair(1)
    kept = true > 1
    expected = pytest.approx(measure(found[kept], true[kept]))
    assert measure(found, true, ignore=[0, 1]) == expected
    assert measure(found, true, mask=kept) == expected
    mean = np.mean([measure(found, true), PERFECT[measure]], axis=0)
    assert measure(found, [true, found]) == pytest.approx(mean)


def boundary_points(labels):
    padded = np.pad(labels, (0, 1), mode="edge")
    return np.argwhere((labels != padded[1:, :-1]) | (labels != padded[:-1, 1:]))


def most_pairs(points, targets, tolerance):
    near = sparse.csr_array(cdist(points, targets) <= tolerance)
    return (sparse.csgraph.maximum_bipartite_matching(near) >= 0).sum()


@pytest.mark.parametrize("seed", range(8))
def test_boundaries_are_matched_one_to_one(seed):
    rng = np.random.default_rng(seed)
    found, *truths = rng.random((3, 14, 15)) < rng.uniform(0.03, 0.3, (3, 1, 1))
    points, targets = boundary_points(found), [boundary_points(true) for true in truths]
    scores = metrics.boundary_precision_recall(found, truths, tolerance=1.5)
    pooled = np.concatenate(targets)
    assert scores == (
        most_pairs(points, pooled, 1.5) / len(points),
        sum(most_pairs(points, one, 1.5) for one in targets) / len(pooled),
        len(points),
        len(pooled),
    )


def test_boundaries_that_are_missing_far_or_ignored():
    flat, left, right = [[1, 1, 1, 1]], [[0, 1, 1, 1]], [[1, 1, 1, 2]]
    assert metrics.boundary_precision_recall(flat, flat).f_measure == 1
    assert metrics.boundary_precision_recall(flat, left) == (1, 0, 0, 1)
    assert metrics.boundary_precision_recall(right, left, tolerance=1).f_measure == 0
    assert metrics.boundary_precision_recall(right, left, tolerance=2).f_measure == 1
    assert metrics.boundary_precision_recall(right, left, ignore=0) == (0, 1, 1, 0)


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([[1, 2, 3]], {}, r"shape \(1, 3\)"),
        ([[[1, 2]], [[1]]], {}, "differ in shape"),
        ([[1.5, 2]], {}, "whole numbers"),
        ([[0, 0]], {"ignore": 0}, "no pixel is left"),
    ],
)
def test_bad_truths_are_refused(truth, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.covering([[1, 2]], truth, **options)
