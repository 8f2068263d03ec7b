import pickle

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.criteria._forest import Forest
from rag_hier.learning import train, training_pairs


def scene(seed, n=4):
    """Squares of 3 by 3 nodes. One statistic tells them apart, and a louder one is noise."""
    rng = np.random.default_rng(seed)
    truth = np.kron(np.arange(n * n).reshape(n, n), np.ones((3, 3), int))
    useful = (2 * (truth // n) + truth % n) % 5 + rng.normal(0, 0.1, truth.shape)
    stats = {"both": st.Mean(np.dstack([useful, rng.normal(0, 9, truth.shape)]))}
    stats["edge"] = st.BoundaryMean(rng.random(truth.shape))
    return rh.RegionGraph.from_labels(
        np.arange(truth.size).reshape(truth.shape), stats=stats
    ), truth


def small_forest():
    return ExtraTreesClassifier(15, random_state=0)


@pytest.fixture(scope="module")
def learned():
    return train(*scene(0), classifier=small_forest(), rounds=2)


def test_it_learns_which_statistic_matters(learned):
    graph, truth = scene(1, 5)
    assert rh.metrics.adjusted_rand(rh.agglomerate(graph, learned).cut(level=0.5), truth) > 0.95
    assert rh.metrics.adjusted_rand(rh.agglomerate(graph, cr.Ward("both")).cut(25), truth) < 0.5


def test_any_classifier_on_features_of_ones_own():
    def gap(a, b, edge):
        return [abs(a.both - b.both), edge.length]

    graphs, truths = zip(scene(0, 2), scene(2, 3), strict=True)
    given = LogisticRegression()
    criterion, (graph, truth) = train(graphs, truths, gap, classifier=given, rounds=1), scene(1, 3)
    assert rh.metrics.adjusted_rand(rh.agglomerate(graph, criterion).cut(level=0.5), truth) == 1
    assert not hasattr(given, "coef_")
    assert repr(criterion) == "Learned(<LogisticRegression>, gap)"


def test_merging_sees_the_rows_of_training(learned):
    graph, _ = scene(1, 2)
    graph = graph.contract(np.random.default_rng(0).integers(20, size=graph.n_nodes))
    rows, _ = training_pairs(graph, np.arange(graph.n_nodes))
    expected = learned.classifier.predict_proba(rows)[:, 1]
    np.testing.assert_allclose(learned.scores(graph), expected, atol=1e-6)


def test_the_order_of_two_regions_plays_no_part():
    def rows(order):
        values = {"tone": st.Mean.from_values(np.array([[0, 5], [3, 1], [7, 2]])[order])}
        edges = np.argsort(order)[[[0, 1], [1, 2]]]
        graph = rh.RegionGraph.from_edges(
            3, np.sort(edges), area=np.take([1, 1, 4], order), stats=values
        )
        return sorted(training_pairs(graph, [0, 1, 2]).rows.tolist())

    np.testing.assert_array_equal(rows([0, 1, 2]), rows([2, 1, 0]))


@pytest.mark.parametrize("options", [{}, {"all_pairs_at": 9}], ids=str)
def test_it_combines_and_equals_the_plain_loop(learned, options):
    graph, criterion = scene(1, 2)[0], learned | cr.PoissonPoints(expected=1)
    fast = rh.agglomerate(graph, pickle.loads(pickle.dumps(criterion)), **options)
    plain = rh.teaching.Stepper(graph, criterion, **options).run()
    assert fast.parents.tolist() == plain.parents.tolist()


def test_pairs_come_from_every_level_once():
    graph = rh.RegionGraph.from_edges(5, [[0, 1], [1, 2], [2, 3], [3, 4]], area=[1, 2, 4, 8, 16])
    rows, apart = training_pairs(
        graph, [7, 7, 7, 3, 0], lambda a, b, edge: a.area + b.area, guide=cr.SmallerArea(), ignore=0
    )
    assert list(zip(rows[:, 0], apart, strict=True)) == [(3, 0), (6, 0), (12, 1), (7, 0), (15, 1)]


def test_a_node_goes_to_the_truth_that_covers_most_of_it():
    graph = rh.RegionGraph.from_labels([[1, 1, 1, 2, 2, 2, 3, 9]], background=9)
    assert training_pairs(graph, [[4, 4, 5, 0, 0, 4, 5, 5]], ignore=0).apart.tolist() == [0, 1, 1]


def test_statistics_with_named_parts_serve_too():
    graph, truth = scene(0, 2)
    graph = graph.with_stats(hull=st.ConvexHull())
    for features in ["hull", "both"], lambda a, b, edge: [a.hull.area + b.hull.area]:
        criterion = train(graph, truth, features, classifier=small_forest(), rounds=2)
        rows = training_pairs(graph, np.arange(graph.n_nodes), features).rows
        expected = criterion.classifier.predict_proba(rows)[:, 1]
        np.testing.assert_allclose(criterion.scores(graph), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [ExtraTreesClassifier, RandomForestClassifier])
def test_the_compiled_forest_votes_as_scikit_learns(kind):
    rng = np.random.default_rng(0)
    rows = np.float32(2**22 + rng.integers(20, size=(1500, 6)) / 2)  # as close as float32 allows
    model = kind(10, random_state=0).fit(rows[:100], rng.integers(3, size=100))
    np.testing.assert_allclose(Forest.of(model).predict(rows), model.predict_proba(rows), atol=1e-6)


def test_misuse_is_named(learned):
    graph, truth = scene(0, 2)
    narrow = graph.with_stats(both=st.Mean(truth))
    three = small_forest().fit([[0], [1], [2]], [0, 1, 2])
    for call, error, message in [
        (lambda: cr.Learned(LinearSVC(), ["both"]), TypeError, "predict_proba"),
        (lambda: cr.Learned(three, 5), TypeError, "names of statistics"),
        (lambda: cr.Learned(three, []).scores(graph), ValueError, "classes must be 0"),
        (lambda: cr.Learned(small_forest(), []).scores(graph), NotFittedError, "not fitted"),
        (lambda: learned.scores(narrow), ValueError, "same statistics"),
        (lambda: learned.scores(rh.RegionGraph.from_labels(truth)), KeyError, "no statistic"),
        (lambda: train(graph, truth[1:]), ValueError, "truth has shape"),
        (lambda: train(graph, 0 * truth), ValueError, "every pair"),
        (lambda: train(graph, graph.node_map), ValueError, "finer partition"),
        (lambda: train(graph, 0 * truth, ignore=0), ValueError, "values to ignore"),
        (lambda: train([graph, narrow], [truth] * 2), ValueError, "differ in size"),
        (lambda: train([graph], [truth] * 2), ValueError, "1 graphs and 2 truths"),
        (lambda: train(truth, truth), TypeError, "RegionGraph"),
        (lambda: train(graph, truth, lambda a, b, edge: [1]), ValueError, "one row per pair"),
        (lambda: train(graph, truth, lambda a, b, e: a.area * np.nan), ValueError, "NaN"),
        (lambda: train(graph, truth, lambda a, b, e: a.tone), KeyError, "read 'tone'"),
    ]:
        with pytest.raises(error, match=message):
            call()
