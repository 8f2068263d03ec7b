"""Criteria on two random pixels, against all the pairs of pixels."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st

RNG = np.random.default_rng(0)
LABELS = RNG.integers(0, 6, (12, 15))
IMAGE = RNG.integers(0, 6, (12, 15, 3)) + LABELS[..., None] % 3


def scores(criterion, statistic, labels=LABELS):
    return criterion.scores(rh.RegionGraph.from_labels(labels, stats={"x": statistic}))


def over_edges(function, values):
    parts = [values[node == LABELS].reshape((node == LABELS).sum(), -1) for node in range(6)]
    return [
        function(parts[i], parts[j]).mean() for i, j in rh.RegionGraph.from_labels(LABELS).edges
    ]


@pytest.mark.parametrize("values", [IMAGE, IMAGE[..., 0]])
@pytest.mark.parametrize("size", [None, 100])
def test_exact_from_pixels(values, size):
    sample = st.Sample(values, size)
    far = over_edges(lambda p, q: cdist(p, q) >= 3, values)
    np.testing.assert_allclose(scores(cr.ProbabilisticDistance("x", 3), sample), far)
    np.testing.assert_allclose(scores(cr.AverageDistance("x"), sample), over_edges(cdist, values))


def test_a_sample_is_unbiased_and_follows_its_seed():
    criterion = cr.ProbabilisticDistance("x", 4)
    runs = [scores(criterion, st.Sample(IMAGE, 8, rng=seed)) for seed in [*range(200), 0]]
    np.testing.assert_allclose(
        np.mean(runs, 0), scores(criterion, st.Sample(IMAGE, None)), atol=0.025
    )
    assert runs[0].tolist() == runs[-1].tolist() != runs[1].tolist()


def test_class_numbers_are_the_values_of_a_histogram():
    for criterion in (cr.ProbabilisticDistance("x", 2), cr.AverageDistance("x")):
        exact = scores(criterion, st.Sample(IMAGE[..., 0], None))
        np.testing.assert_allclose(scores(criterion, st.Histogram(IMAGE[..., 0])), exact)


def test_the_class_matrix_is_exact_where_each_class_has_one_value():
    classes = IMAGE[..., 0]
    values = np.random.default_rng(1).random((8, 2))[classes]
    by_classes, by_pixels = st.Histogram(classes), st.Sample(values, None)
    np.testing.assert_allclose(
        scores(
            cr.ProbabilisticDistance("x", matrix=cr.class_matrix(values, classes, 0.5)), by_classes
        ),
        scores(cr.ProbabilisticDistance("x", 0.5), by_pixels),
    )
    np.testing.assert_allclose(
        scores(cr.AverageDistance("x", cr.class_matrix(values, classes)), by_classes),
        scores(cr.AverageDistance("x"), by_pixels),
    )


def test_the_class_matrix_takes_a_metric_and_a_mask():
    values, inside = np.where(LABELS[..., None] == 5, np.nan, IMAGE), LABELS < 5
    matrix = cr.class_matrix(values, LABELS, 6, metric="cityblock", mask=inside, size=None)
    assert matrix.shape == (5, 5)
    assert matrix[1, 3] == (cdist(IMAGE[LABELS == 1], IMAGE[LABELS == 3], "cityblock") >= 6).mean()
    with pytest.raises(ValueError, match="mask="):
        cr.class_matrix(values, LABELS, 6)


def test_the_chosen_threshold_best_parts_the_diagonal_from_the_rest():
    def gap(threshold):
        matrix = cr.class_matrix(IMAGE, LABELS % 3, threshold)
        return matrix[~np.eye(3, dtype=bool)].mean() - matrix.diagonal().mean()

    best = max(map(gap, np.sqrt(np.arange(0.5, 60))))
    assert gap(cr.choose_threshold(IMAGE, LABELS % 3)) == pytest.approx(best)
    loose = cr.choose_threshold(IMAGE, LABELS % 3, within=0.1)
    diagonals = [
        cr.class_matrix(IMAGE, LABELS % 3, t).diagonal().mean() for t in (loose, loose - 0.3)
    ]
    assert diagonals[0] <= 0.1 < diagonals[1]


def test_the_probabilistic_distance_breaks_the_triangle_inequality():
    stats = {"x": st.Mean.from_values([0, 1, 2])}
    graph = rh.RegionGraph.from_edges(3, [(0, 1), (1, 2), (0, 2)], stats=stats)
    assert cr.ProbabilisticDistance("x", 2).scores(graph).tolist() == [0, 0, 1]


@pytest.mark.parametrize("channels", [1, 3])
def test_the_average_distance_of_means_is_average_linkage(channels):
    points = np.random.default_rng(2).random((40, channels))
    graph = rh.RegionGraph.from_edges(40, [], stats={"x": st.Mean.from_values(points)})
    tree = rh.agglomerate(graph, cr.AverageDistance("x"), neighbors="all")
    np.testing.assert_allclose(tree.to_linkage(), linkage(points, "average"))


def test_a_group_draws_fresh_pixels_for_each_pair():
    graph = rh.RegionGraph.from_labels([[1, 2, 3]] * 2, stats={"x": st.Sample([[0] * 3, [1] * 3])})
    tree = rh.agglomerate(graph, cr.ProbabilisticDistance("x", 0.5), arity=3)
    assert tree.scores == pytest.approx([1 - 0.125])


@pytest.mark.parametrize(
    ("distance", "within", "between"),
    [(1, 4, 0), (1.5, 16, 4), (2, 16, 4), (2.5, 16, 12), (3.5, 16, 16), (1e300, 16, 16)],
)
def test_golden_set_distances(distance, within, between):
    graph = rh.RegionGraph.from_labels([[1, 1, 2, 2]] * 2, stats={"x": st.ClosePairs(distance)})
    assert graph["x"].within.tolist() == [within / 16] * 2
    assert cr.SetDistance(distance).scores(graph) == pytest.approx([1 - between / 16])


@pytest.mark.parametrize(("shape", "spacing"), [((9, 8), (1, 0.3)), ((4, 5, 3), (2, 1, 0.6))])
def test_set_distances_at_every_merge_are_those_of_all_pairs(shape, spacing):
    labels = np.random.default_rng(3).integers(0, 25, shape).repeat(3, -1)
    stats = {"x": st.ClosePairs(2.55)}
    graph = rh.RegionGraph.from_labels(labels, spacing=spacing, background=0, stats=stats)
    tree = rh.agglomerate(graph, cr.SetDistance(2.55), neighbors="all")
    pixels, within = {}, tree.attribute("x").within
    for node in range(len(tree.parents)):
        parts = [pixels[child] for child in np.flatnonzero(tree.parents[:node] == node)]
        pixels[node] = np.vstack(parts or [np.argwhere(graph.node_map == node) * spacing])
        assert within[node] == pytest.approx((cdist(pixels[node], pixels[node]) < 2.55).mean())
        if parts:
            assert tree.scores[node - graph.n_nodes] == pytest.approx(
                (cdist(*parts) >= 2.55).mean()
            )


def test_samples_and_close_pairs_merge_after_loading(tmp_path):
    stats = {
        "x": st.Sample(IMAGE, 10),
        "near": st.ClosePairs(2),
        "grain": st.OrientationTensor(IMAGE[..., 0]),
    }
    rh.RegionGraph.from_labels(LABELS, stats=stats).save(tmp_path / "graph")
    merged = rh.RegionGraph.load(tmp_path / "graph").contract(np.arange(6) % 2)
    afresh = rh.RegionGraph.from_labels(LABELS % 2, stats=stats)
    np.testing.assert_allclose(list(merged["x"].draws), list(afresh["x"].draws))
    np.testing.assert_allclose(merged["near"].within, afresh["near"].within)
    np.testing.assert_allclose(merged["grain"].axis, afresh["grain"].axis)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cr.ProbabilisticDistance("x"), "either threshold"),
        (lambda: cr.ProbabilisticDistance("x", 0), "positive"),
        (lambda: cr.ProbabilisticDistance("x", matrix=[[0, 2], [2, 0]]), "from 0 to 1"),
        (lambda: cr.AverageDistance("x", [[0, 1], [2, 0]]), "symmetric"),
        (lambda: cr.AverageDistance("x", np.eye(2)), "2 classes, but 'x' has 6"),
        (lambda: cr.AverageDistance("y"), "no statistic 'y'"),
        (lambda: cr.SetDistance(0), "positive"),
        (lambda: cr.Orientation("x"), "OrientationTensor"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        scores(make(), st.Histogram(LABELS))
