import itertools

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage as ndi

from rag_hier import RegionGraph, stats
from rag_hier.partition import basins
from rag_hier.watershed import contour_density, contour_probability, stochastic_tree

GOLDEN_EDGES = [(0, 1), (4, 5), (1, 2), (3, 4), (0, 3), (1, 4), (2, 5)]
INTENSITY = [4, 1, 1, 1, 1, 2]


def make_graph(n, edges, saddles, area=None):
    saddle = stats.BoundaryMin.from_values(saddles)
    return RegionGraph.from_edges(n, edges, area=area, stats={"saddle": saddle})


def random_graph(seed, n, n_edges):
    rng = np.random.default_rng(seed)
    edges = rng.permutation(list(itertools.combinations(range(n), 2)))[:n_edges]
    return make_graph(n, rng.permuted(edges, axis=1), rng.integers(6, size=n_edges), rng.random(n))


def contours(graph, hit):
    """Grow the marked nodes along the lowest edge that leaves them, as Prim does."""
    labels = {node: node for node in hit}
    edges = graph.edges[np.argsort(graph["saddle"], kind="stable")].tolist()
    while edge := next(((u, v) for u, v in edges if (u in labels) != (v in labels)), None):
        labels[edge[0]] = labels[edge[1]] = labels.get(edge[0], labels.get(edge[1]))
    return np.array([labels.get(u) != labels.get(v) for u, v in graph.edges.tolist()])


@pytest.mark.parametrize(
    ("options", "golden"),
    [
        ({"n_germs": 2}, [0.01, 0.125, 0.045, 0.2, 0.42, 0.63, 0.8]),
        ({"n_germs": 3}, [0.02775, 0.28125, 0.11475, 0.39, 0.63, 0.84675, 0.95625]),
        ({"expected": 3}, [0.036102, 0.278397, 0.131313, 0.350515, 0.520761, 0.667691, 0.744287]),
        (
            {"n_germs": 3, "weights": INTENSITY},
            [0.054665, 0.280157, 0.115616, 0.303389, 0.654337, 0.823251, 0.941327],
        ),
        (
            {"expected": 3, "weights": INTENSITY},
            [0.067231, 0.272690, 0.130355, 0.278689, 0.537944, 0.652976, 0.735311],
        ),
    ],
)
def test_golden_graph(options, golden):
    graph = make_graph(6, GOLDEN_EDGES, range(7), [1, 2, 3, 4, 5, 5])
    assert_allclose(contour_probability(graph, "saddle", **options), golden, atol=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_closed_form_equals_enumeration(seed):
    graph, n = random_graph(seed, 6, 3 + seed % 12), 1 + seed % 4
    mass = graph.area / graph.area.sum()
    fixed = sum(
        mass[list(germs)].prod() * contours(graph, germs)
        for germs in itertools.product(range(6), repeat=n)
    )
    assert_allclose(contour_probability(graph, n_germs=n), fixed, rtol=0, atol=1e-13)
    poisson = sum(
        np.abs(hit - np.exp(-n * mass)).prod() * contours(graph, np.flatnonzero(hit))
        for hit in itertools.product((0, 1), repeat=6)
    )
    assert_allclose(contour_probability(graph, expected=n), poisson, rtol=0, atol=1e-13)


@pytest.mark.parametrize("n", [2, 7, 18, 34, 35, 36, 100, 5000, 10**9])
def test_any_number_of_germs_matches_the_sum_over_the_tree_path(n):
    graph = random_graph(n, 25, 60)
    graph = make_graph(25, graph.edges, range(60), graph.area**8)
    mass, tree = graph.area / graph.area.sum(), nx.empty_graph(25)
    for u, v in graph.edges.tolist():
        if not nx.has_path(tree, u, v):
            sides = {x: mass[list(nx.node_connected_component(tree, x))].sum() for x in (u, v)}
            tree.add_edge(u, v, rank=len(tree.edges), sides=sides)

    def empty(m):
        return np.exp(n * np.log1p(-m)) if m < 1 else 0

    def apart(u, v, m):
        if u == v:
            return 0
        path = itertools.pairwise(nx.shortest_path(tree, u, v))
        x, y = max(path, key=lambda edge: tree.edges[edge]["rank"])
        a, b = map(tree.edges[x, y]["sides"].get, (x, y))
        both = empty(m) - empty(m + a) - empty(m + b) + empty(m + a + b)
        return both + apart(y, v, m + a) + apart(u, x, m + b)

    expected = [apart(u, v, 0) for u, v in graph.edges.tolist()]
    assert_allclose(contour_probability(graph, n_germs=n), expected, rtol=0, atol=1e-11)


def test_a_ring_with_a_long_path():
    n = 2000
    graph = make_graph(n, np.c_[np.arange(n), (np.arange(n) + 1) % n], np.arange(n))
    assert contour_probability(graph, n_germs=2)[-1] == pytest.approx(1 - 1 / n)


@pytest.mark.parametrize("options", [{"n_germs": 30}, {"expected": 30}])
def test_tree_heights_are_the_probabilities_and_count_the_regions(options):
    relief = ndi.gaussian_filter(np.random.default_rng(0).random((40, 50)), 1)
    tree = stochastic_tree(relief, **options)
    mass = tree.graph.area / relief.size
    occupied = 1 - ((1 - mass) ** 30 if "n_germs" in options else np.exp(-30 * mass))
    assert tree.scores.sum() == pytest.approx(occupied.sum() - 1)
    assert (np.diff(tree.scores) >= 0).all()
    line = relief[:1]
    tree = stochastic_tree(line, **options)
    assert_allclose(tree.saliency(), contour_probability(tree.graph, **options), atol=1e-13)


def test_hazards_tell_apart_probabilities_that_round_to_one():
    tree = stochastic_tree([[0, 5, 1, 1, 7, 2, 2, 2]], n_germs=10_000)
    assert tree.scores.tolist() == [1, 1]
    assert_allclose(tree.hazards, -10_000 * np.log([6 / 8, 5 / 8]))


def test_weights_as_an_image_or_per_node():
    rng = np.random.default_rng(1)
    relief, weights = rng.random((2, 12, 15))
    named = {"saddle": stats.BoundaryMin(relief), "weights": stats.Mean(weights)}
    graph = RegionGraph.from_labels(basins(relief), stats=named, spacing=(2, 3))
    by_node = contour_probability(graph, weights=graph["weights"])
    assert_allclose(contour_probability(graph, weights=weights * 1e300), by_node)
    assert_allclose(contour_probability(graph, weights=weights * 0), contour_probability(graph))


@pytest.mark.parametrize("shape", [(30, 40), (8, 10, 12)])
@pytest.mark.parametrize("count", [{"n_germs": 12}, {"expected": 4}])
def test_the_simulation_converges_to_the_closed_form(shape, count):
    rng = np.random.default_rng(2)
    relief, weights, chance = rng.random((3, *shape))
    options = {"sigma": 0, "weights": weights**4, "mask": chance < 0.8, **count}
    exact = contour_density(relief, **options)
    assert exact.max() > 0.4
    for realizations in 100, 2500:
        simulated = contour_density(relief, realizations=realizations, **options)
        assert np.abs(simulated - exact).max() < 2.2 / np.sqrt(realizations)


def test_bad_requests_are_named():
    graph = make_graph(6, GOLDEN_EDGES, range(7))
    for options, error, message in [
        ({"stat": "pass"}, ValueError, "'saddle'"),
        ({"stat": "area"}, ValueError, "per edge"),
        ({"n_germs": 0}, ValueError, "n_germs"),
        ({"n_germs": 2, "expected": 2}, TypeError, "not both"),
        ({"weights": [1, 2]}, ValueError, "shape"),
        ({"weights": [-1] * 6}, ValueError, "negative"),
    ]:
        with pytest.raises(error, match=message):
            contour_probability(graph, **options)
