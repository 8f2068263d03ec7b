"""Markers against closed forms, and against markers that are really thrown."""

import numpy as np
import pytest
from scipy import ndimage as ndi

import rag_hier as rh
from rag_hier import criteria as cr

BLOCK = [[1, 2, 2], [1, 2, 2]]
RADII = (np.arange(2000) + 0.5) / 1000  # uniform from 0 to 2


def hazard(labels, criterion, spacing=None):
    """That of all the regions together, which need not touch."""
    graph = rh.RegionGraph.from_labels(labels, background=0, spacing=spacing)
    return rh.agglomerate(graph, criterion, neighbors="all").hazards[-1]


def tripod():
    labels = np.zeros((10, 10, 10), int)
    labels[0, 0], labels[0, :, 0], labels[:, 0, 0] = 1, 2, 3
    return labels


@pytest.mark.parametrize("gap", [0, 1, 2, 3, 10])
def test_lines_may_pass_between_two_squares(gap):
    expected = 8 - 2 * (np.hypot(1, gap) - gap)
    found = hazard([[1, *[0] * gap, 2]], cr.PoissonLines(density=np.pi))
    assert found == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize(
    "spacing", [(1, 1, 1), (0.3, 2, 1.1), (40, 1, 1), (1e-20, 1e10, 1), (1, 1, 1e-9)]
)
@pytest.mark.compiled
def test_boxes_are_exact_at_any_spacing(spacing):
    labels, (a, b, c) = np.arange(1, 31).reshape(2, 3, 5), np.multiply((2, 3, 5), spacing)
    lines, planes = cr.PoissonLines(density=1), cr.PoissonPlanes(density=1)
    assert hazard(labels, lines, spacing) == pytest.approx((a * b + b * c + c * a) / 2, rel=1e-8)
    assert hazard(labels, planes, spacing) == pytest.approx((a + b + c) / 2, rel=1e-8)
    assert hazard(labels[0], lines, spacing[1:]) == pytest.approx(2 * (b + c) / np.pi, rel=1e-8)


@pytest.mark.parametrize(
    ("ndim", "kind", "error"), [(2, cr.PoissonLines, 3e-4), (3, cr.PoissonPlanes, 0.01)]
)
@pytest.mark.compiled
def test_a_slanted_needle_is_hit_by_its_mean_width(ndim, kind, error):
    for end in np.random.default_rng(0).integers(1, 40, (10, ndim)):
        labels = np.zeros(end + 1, int)
        labels[*np.linspace(0, end, 60).round().astype(int).T] = np.arange(60) // 30 + 1
        hull = rh.RegionGraph.from_labels(labels > 0, stats={"hull": rh.stats.ConvexHull()})["hull"]
        assert hazard(labels, kind(density=1)) == pytest.approx(
            hull.mean_width[1], rel=error * 1.01
        )


@pytest.mark.compiled
def test_lines_may_cross_the_hull_and_miss_the_region():
    assert hazard([[[1, 1], [2, 0]]], cr.PoissonLines(density=1)) == pytest.approx(3.4, rel=0.006)
    assert hazard(tripod(), cr.PoissonLines(density=1)) == pytest.approx(27.75, rel=0.008)
    finer = cr.PoissonLines(density=1, n_directions=200)
    assert hazard(tripod(), finer) == pytest.approx(27.75, abs=0.06)


@pytest.mark.parametrize(
    ("radius", "pixel", "block"),
    [(1, 5, 16), (2, 13, 30), (3, 29, 52), (5, 81, 116), (10, 317, 382)],
)
def test_balls_on_the_lattice(radius, pixel, block):
    balls = cr.BooleanMarkers(radius, density=1)
    assert hazard([[1, *[0] * 21, 2]], balls) == 2 * pixel
    assert hazard(BLOCK, balls) == block
    assert hazard(BLOCK, cr.BooleanMarkers(radius * 0.1, density=100), 0.1) == pytest.approx(block)


def test_balls_reach_a_plateau_as_two_pixels_part():
    found = [hazard([[1, *[0] * gap, 2]], cr.BooleanMarkers(2, density=1)) for gap in range(6)]
    assert found == [18, 21, 24, 25, 26, 26]


@pytest.mark.parametrize(("clip", "measure"), [(False, 16 + 4 * np.pi / 3), (True, 11 + np.pi / 3)])
@pytest.mark.compiled
def test_a_random_radius_on_fine_pixels_nears_the_continuous_value(clip, measure):
    labels = np.zeros((500, 500), np.uint8)
    labels[:100, :70], labels[:100, 70:150] = 1, 2
    grains = cr.BooleanMarkers(RADII[10::20], density=0.05, clip=clip)
    assert hazard(labels, grains, 0.02) == pytest.approx(0.05 * measure, rel=0.012)


@pytest.mark.parametrize("clip", [False, True])
@pytest.mark.parametrize("shape", [(40, 70), (1, 3), (9, 12, 20)])
def test_any_footprint_is_a_dilation_by_its_reflection(shape, clip):
    rng = np.random.default_rng(0)
    labels = rng.integers(1, 3, shape) * (rng.random(shape) < 0.03)
    labels.flat[[0, -1]] = 1, 2
    grain = rng.random((4, 5, 19)[-len(shape) :]) < 0.3
    germs = np.argwhere(labels)[:, None] - (np.argwhere(grain) - np.array(grain.shape) // 2)
    germs = np.unique(np.concatenate(germs), axis=0)
    count = ((germs >= 0) & (germs < shape)).all(1).sum() if clip else len(germs)
    assert hazard(labels, cr.BooleanMarkers(grain, density=1, clip=clip)) == count


def test_each_germ_draws_its_footprint():
    diagonal, bar = np.eye(3, dtype=bool), np.ones((1, 4), int)
    grains = cr.BooleanMarkers([diagonal, bar], density=4, weights=[1, 3])
    assert hazard(BLOCK, eval(repr(grains), vars(cr))) == hazard(BLOCK, grains) == 14 + 3 * 12


class Scene:
    """Three ragged regions that do not all touch, in a ball that holds the image."""

    def __init__(self, ndim):
        self.rng, shape = np.random.default_rng(ndim), (14, 17) if ndim == 2 else (5, 8, 7)
        noise = ndi.gaussian_filter(self.rng.random((9, *shape)), (0, *[1] * ndim))
        self.labels = np.where(noise.argmax(0) <= 3, noise.argmax(0), 0)
        self.ndim, self.spacing = ndim, np.array((2, 1, 0.7)[-ndim:])
        self.centres = (np.argwhere(self.labels) + 0.5 - np.divide(shape, 2)) * self.spacing
        self.radius = np.linalg.norm(shape * self.spacing) / 2

    def axes(self, count, fixed):
        axes = (
            self.rng.normal(size=(count, self.ndim))
            if fixed is None
            else np.tile(fixed, (count, 1))
        )
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)

    def lines(self, count, direction=None):
        """Whether each of some random lines through the ball meets a pixel, and their measure."""
        axes, feet = self.axes(count, direction), self.axes(count, None)
        feet -= axes * (feet * axes).sum(1, keepdims=True)
        feet *= (
            self.radius
            * self.rng.random(count) ** (1 / (self.ndim - 1))
            / np.linalg.norm(feet, axis=1)
        )[:, None]
        slowness = (1 / np.where(axes == 0, 1e-12, axes)).T[..., None].astype(np.float32)
        middles = (self.centres.T[:, None] - feet.T[..., None]).astype(np.float32) * slowness
        halves = np.abs(slowness) * self.spacing.astype(np.float32)[:, None, None] / 2
        hits = ((middles - halves).max(0) <= (middles + halves).min(0)).any(1)
        return hits, 2 * self.radius if self.ndim == 2 else np.pi * self.radius**2

    def planes(self, count, normal=None):
        axes, offsets = self.axes(count, normal), self.rng.uniform(-1, 1, (count, 1)) * self.radius
        gaps = np.abs(axes @ self.centres.T - offsets).min(1)
        return gaps <= np.abs(axes) @ self.spacing / 2, 2 * self.radius

    def balls(self, count, radii):
        sides = np.add(self.labels.shape, 8)
        germs = (self.rng.integers(sides, size=(count, self.ndim)) - 4)[:, None]
        squares = (((germs - np.argwhere(self.labels)) * self.spacing) ** 2).sum(-1).min(1)
        return squares <= self.rng.choice(radii, count) ** 2 + 1e-9, np.prod(sides * self.spacing)

    def points(self, count):
        return self.rng.choice(
            self.labels.ravel(), count
        ) > 0, self.labels.size * self.spacing.prod()


THROWS = [
    (2, cr.PoissonPoints, "points", {}),
    (2, cr.PoissonLines, "lines", {}),
    (2, cr.PoissonLines, "lines", {"direction": (1, -2.5)}),
    (3, cr.PoissonLines, "lines", {}),
    (3, cr.PoissonLines, "lines", {"direction": (0.3, -0.9, 0.45)}),
    (3, cr.PoissonLines, "lines", {"direction": (4, 0, 0.7)}),
    (3, cr.PoissonLines, "lines", {"direction": (0, 0, -1)}),
    (3, cr.PoissonPlanes, "planes", {}),
    (3, cr.PoissonPlanes, "planes", {"normal": (1, 2, -3)}),
    (2, cr.BooleanMarkers, "balls", {"grain": RADII}),
    (3, cr.BooleanMarkers, "balls", {"grain": [0, 1.5, 2.8]}),
]


@pytest.mark.parametrize(("ndim", "kind", "method", "options"), THROWS)
def test_probabilities_are_those_of_markers_that_are_thrown(ndim, kind, method, options):
    scene = Scene(ndim)
    hits, measure = getattr(scene, method)(40_000, *options.values())
    found = hazard(scene.labels, kind(density=1 / measure, **options), scene.spacing)
    assert found == pytest.approx(hits.mean(), abs=3.5 * hits.std() / 200)
    counts = scene.rng.poisson(2, 19_000)  # markers in each realisation
    realisations = np.repeat(np.arange(len(counts)), counts)
    struck = np.bincount(realisations, hits[: len(realisations)], len(counts)) > 0
    assert -np.expm1(-2 * found) == pytest.approx(struck.mean(), abs=0.012)


def test_a_fixed_number_of_points_that_are_thrown():
    labels = Scene(2).labels
    graph = rh.RegionGraph.from_labels(labels)
    germs = np.random.default_rng(0).choice(labels.ravel(), (20_000, 3))
    struck = [np.isin(germs, pair).any(1).mean() for pair in graph.edges]
    np.testing.assert_allclose(cr.UniformPoints(3).scores(graph), struck, atol=0.012)


MARKERS = [
    cr.PoissonPoints,
    cr.PoissonLines,
    cr.PoissonPlanes,
    lambda **k: cr.BooleanMarkers([1, 2], **k),
]


@pytest.mark.parametrize("kind", MARKERS)
@pytest.mark.compiled
def test_expected_is_the_hazard_of_the_domain_and_none_saturates(kind):
    noise = np.random.default_rng(0).integers(40, size=(4, 5, 6))
    graph = rh.RegionGraph.from_labels(noise.repeat(2, 1), background=0, spacing=(2, 1, 1))
    few, many = (rh.agglomerate(graph, kind(expected=count)) for count in (1, 1000))
    assert many.hazards[-1] == pytest.approx(1000)
    assert many.parents.tolist() == few.parents.tolist()
    np.testing.assert_allclose(many.hazards, 1000 * few.hazards)


@pytest.mark.parametrize("kind", MARKERS)
def test_a_group_scores_as_its_union_and_families_add(kind):
    labels = np.tile([1, 1, 0, 2, 0, 0, 3], (2, 3, 1))
    graph, marker = rh.RegionGraph.from_labels(labels, background=0), kind(density=0.3)
    triple = rh.agglomerate(graph, marker | cr.PoissonLines(density=1), arity=3, neighbors="all")
    parts = hazard(labels, marker) + hazard(labels, cr.PoissonLines(density=1))
    assert triple.hazards.tolist() == [pytest.approx(parts)]


def test_several_directions_share_the_density():
    lines = cr.PoissonLines(density=2, direction=[(1, 0), (0, 1)])
    assert hazard(BLOCK, lines, (5, 1)) == pytest.approx(10 + 3)


def test_geometry_is_collected_once_for_any_intensity(monkeypatch):
    graph = rh.RegionGraph.from_labels(BLOCK)
    cr.PoissonLines(expected=1).scores(graph)
    monkeypatch.setattr("rag_hier.stats._shadows.runs_of", None)
    assert cr.PoissonLines(density=np.pi).hazard().scores(graph) == pytest.approx([10])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cr.PoissonLines(), "either density"),
        (lambda: cr.PoissonLines(density=1, direction=(0, 0)), "non-zero"),
        (lambda: cr.PoissonLines(density=1, direction=(1, 0, 0)), "of 2 numbers"),
        (lambda: cr.PoissonLines(density=1, n_directions=1), "n_directions"),
        (lambda: cr.PoissonPlanes(density=1), "3-D"),
        (lambda: cr.BooleanMarkers(-1, density=1), "not negative"),
        (lambda: cr.BooleanMarkers([1, 2], density=1, weights=[1]), "per radius"),
        (lambda: cr.BooleanMarkers([[0, 0]], density=1), "at least one"),
        (lambda: cr.BooleanMarkers(np.ones((2, 2, 2)), density=1), "3 axes"),
        (lambda: cr.BooleanMarkers(1e9, density=1), "unit of the spacing"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        make().scores(rh.RegionGraph.from_labels(BLOCK))


@pytest.mark.parametrize("criterion", [cr.PoissonLines(density=1), cr.SetDistance(2)], ids=repr)
def test_a_graph_with_no_image_is_refused(criterion):
    with pytest.raises(ValueError, match="from_labels"):
        criterion.scores(rh.RegionGraph.from_edges(2, [(0, 1)]))
