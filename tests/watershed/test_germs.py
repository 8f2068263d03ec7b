import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from rag_hier.watershed import Balls, Grid, Lines, Planes, Points, throw_germs

KINDS = [Points(), Points(apart=2), Grid(), Grid(0), Lines(), Planes(), Balls(2), Balls((0, 3))]


def throws(count, *args, **options):
    return np.array([throw_germs(*args, **options, rng=seed) for seed in range(count)])


@pytest.mark.parametrize("germs", KINDS, ids=repr)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (14, 11), (5, 6, 7)])
def test_germs_keep_to_the_mask_and_follow_the_seed(germs, shape):
    mask = np.random.default_rng(0).random(shape) < 0.7
    first, second = (throws(3, shape, 6, germs=germs, mask=mask) for _ in range(2))
    assert first.any()
    assert not first[:, ~mask].any()
    assert_array_equal(first, second)
    assert not throw_germs(shape, expected=0, germs=germs).any()


def test_the_number_is_fixed_or_poisson():
    assert (throws(20, (300, 300), 7).max(axis=(1, 2)) == 7).all()
    counts = throws(600, (4, 4), expected=7).max(axis=(1, 2))
    assert_allclose([counts.mean(), counts.var()], 7, rtol=0.15)


def test_points_follow_their_weights():
    weights = np.array([[0, 1, 2, 5]])
    assert_allclose(throws(1000, (1, 4), 1, weights=weights).mean(0), weights / 8, atol=0.04)
    assert_array_equal(throw_germs((1, 4), 3, weights=0 * weights), throw_germs((1, 4), 3))


def test_hard_core_points_keep_a_physical_distance():
    markers = throw_germs((20, 60), 200, germs=Points(apart=6), spacing=(1.5, 0.5))
    assert 6 < pdist(np.argwhere(markers) * (3, 1)).min() < 9


def test_a_grid_is_square_in_physical_units():
    rows, columns = np.nonzero(throw_germs((20, 60), 36, germs=Grid(0), spacing=(3, 1)))
    assert len(rows) == 36
    assert set(np.diff(np.unique(rows))) <= {3, 4}
    assert set(np.diff(np.unique(columns))) == {10}


def test_a_weighted_grid_keeps_its_mean_number():
    weights = np.repeat([1, 3], 30) * np.ones((40, 1))
    found = throws(100, (40, 60), 20, germs=Grid(), weights=weights) > 0
    assert_allclose([found[..., :30].sum(), found[..., 30:].sum()], [500, 1500], rtol=0.1)


def test_lines_hit_a_box_in_proportion_to_its_perimeter():
    """Crofton's formula, for a box in a corner and one in the middle."""
    lines = throws(1200, (60, 60), 1, germs=Lines())
    for box in np.s_[:, :30, :10], np.s_[:, 15:45, 25:35]:
        assert lines[box].any(axis=(1, 2)).mean() == pytest.approx(80 / 240, abs=0.045)


def test_planes_hit_a_box_in_proportion_to_its_mean_width():
    planes = throws(600, (24, 24, 24), 1, germs=Planes())
    hit = planes[:, :18, 6:12, 6:18].any(axis=(1, 2, 3))
    assert hit.mean() == pytest.approx(36 / 72, abs=0.07)


def test_oriented_flats_follow_physical_directions():
    line = throw_germs((40, 80), 1, germs=Lines((1, 1)), spacing=(2, 1), weights=np.eye(40, 80))
    assert np.polyfit(*np.nonzero(line)[::-1], 1)[0] == pytest.approx(0.5, abs=0.02)
    plane = throw_germs((5, 6, 7), 1, germs=Planes((0, 1, 0)))
    assert sorted(plane.sum(axis=(0, 2))) == [0, 0, 0, 0, 0, 35]


def test_a_ball_is_round_in_physical_units():
    weights = np.zeros((9, 15, 15))
    weights[4, 7, 7] = 1
    ball = throw_germs(weights.shape, 1, germs=Balls(5), weights=weights, spacing=(2, 1, 1))
    z, y, x = np.indices(weights.shape)
    assert_array_equal(ball, (2 * z - 8) ** 2 + (y - 7) ** 2 + (x - 7) ** 2 <= 25)


def test_balls_in_one_piece_of_a_class_are_one_marker():
    classes = np.repeat([1, 2, 1], 8) * np.ones((8, 1), int)
    markers = throw_germs(classes.shape, 30, germs=Balls(3, classes))
    assert [set(piece.flat) - {0} for piece in np.hsplit(markers, 3)] == [{1}, {2}, {3}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_germs": 3, "expected": 3}, "not both"),
        ({"n_germs": 0}, "n_germs"),
        ({"germs": "lines"}, "Lines"),
        ({"germs": Lines((0, 0))}, "direction"),
        ({"germs": Planes((1, 0, 0))}, "normal"),
        ({"germs": Balls(1, [[1]])}, "shape"),
        ({"weights": -np.ones((4, 4))}, "negative"),
    ],
)
def test_bad_germs_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        throw_germs((4, 4), **options)
