import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi
from scipy import spatial
from sklearn.naive_bayes import GaussianNB

import rag_hier as rh
from rag_hier import stats as st

GRIDS = [
    ((17, 23), (1, 1)),
    ((9, 30), (0.7, 0.1)),
    ((7, 9, 8), (1, 1, 1)),
    ((4, 9, 11), (3.3, 0.1, 1)),
]


def patches(shape, count, seed=0):
    """Ragged regions, some in several pieces."""
    noise = np.random.default_rng(seed).random((count, *shape))
    return np.unique(
        ndi.gaussian_filter(noise, (0, *[1.2] * len(shape))).argmax(0), return_inverse=True
    )[1]


def with_hull(labels, spacing=None):
    return rh.RegionGraph.from_labels(labels, spacing=spacing, stats={"hull": st.ConvexHull()})


def by_qhull(inside, spacing):
    steps = list(itertools.product((0, 1), repeat=inside.ndim))
    return spatial.ConvexHull(
        np.unique(np.concatenate(np.argwhere(inside)[:, None] + steps), axis=0) * spacing
    )


def assert_hull(hulls, node, inside, spacing):
    reference = by_qhull(inside, spacing)
    assert hulls.area[node] == pytest.approx(reference.volume)
    assert hulls.perimeter[node] == pytest.approx(reference.area)
    assert sorted(hulls.vertices[node].tolist()) == sorted(
        reference.points[reference.vertices].tolist()
    )


@pytest.mark.parametrize(("shape", "spacing"), GRIDS)
def test_every_node_of_a_tree_has_the_hull_of_its_pixels(shape, spacing):
    graph = with_hull(patches(shape, 30), spacing)
    tree = rh.agglomerate(graph, rh.criteria.SmallerArea())
    hulls, inside = tree.attribute("hull"), np.zeros((len(tree.parents), *shape), bool)
    for node, parent in enumerate(tree.parents):
        inside[node] |= graph.node_map == node
        inside[parent] |= inside[node]
        assert_hull(hulls, node, inside[node], spacing)


@pytest.mark.parametrize("shape", [(6, 7), (4, 4, 5), (1, 9), (1, 1, 6), (5, 1, 4)])
def test_single_pixels_merge_into_the_hull_of_any_set(shape):
    graph = with_hull(np.arange(np.prod(shape)).reshape(shape))
    for seed in range(10):
        groups = np.unique(
            np.random.default_rng(seed).integers(seed + 1, size=shape), return_inverse=True
        )[1]
        hulls = graph.contract(groups.ravel())["hull"]
        for group in range(groups.max() + 1):
            assert_hull(hulls, group, groups == group, 1)


@pytest.mark.parametrize(("shape", "spacing"), GRIDS)
def test_mean_width_is_the_mean_of_the_widths(shape, spacing):
    hulls = with_hull(patches(shape, 6), spacing)["hull"]
    axes = np.random.default_rng(0).normal(size=(len(shape), 50_000))
    widths = [
        np.ptp(v @ (axes / np.linalg.norm(axes, axis=0)), axis=0).mean() for v in hulls.vertices
    ]
    np.testing.assert_allclose(hulls.mean_width, widths, rtol=0.006)


def test_golden_box_and_disc():
    box = with_hull(np.ones((2, 3, 5), int))["hull"]
    np.testing.assert_allclose([box.area, box.perimeter, box.mean_width], [[30], [62], [5]])
    disc = np.hypot(*np.mgrid[-50:51, -50:51]) <= 50
    assert with_hull(disc)["hull"].perimeter[1] == pytest.approx(317.39, abs=0.005)


@pytest.mark.parametrize("spacing", [(1e-30, 1e-30, 1e-30), (1e30, 1e30, 1e30), (1e20, 1e-20, 0.3)])
def test_vertices_do_not_depend_on_the_spacing(spacing):
    labels = patches((6, 7, 8), 9)
    plain, scaled = (with_hull(labels, s).contract(np.arange(9) % 4)["hull"] for s in (1, spacing))
    np.testing.assert_allclose(scaled.area, plain.area * np.prod(spacing))
    np.testing.assert_allclose(np.vstack(scaled.vertices), np.vstack(plain.vertices) * spacing)


@pytest.mark.compiled
@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("shape", "spacing"), GRIDS[1::2])
def test_a_criterion_sees_the_vertices_of_its_regions_and_their_union(shape, spacing, compiled):
    @rh.criterion(kind="cost", compiled=compiled)
    def Probe(a, b, edge):
        held = a.hull.vertices, b.hull.vertices
        hull = rh.union(a, b).hull
        return (
            hull.area
            + hull.vertices[-1, 1]
            + len(held[0]) * len(held[1])
            + (held[0][0, 1] + held[1][0, 1])
        )

    tree = rh.agglomerate(with_hull(patches(shape, 40), spacing), Probe())
    hulls, vertices = tree.attribute("hull"), tree.attribute("hull").vertices
    for node, score in enumerate(tree.scores, tree.n_leaves):
        u, v = (vertices[child] for child in np.flatnonzero(tree.parents[:node] == node))
        expected = hulls.area[node] + vertices[node][-1, 1] + len(u) * len(v) + u[0, 1] + v[0, 1]
        assert score == pytest.approx(expected)


@pytest.mark.parametrize(("shape", "spacing"), GRIDS[1::2])
def test_a_loaded_hull_merges_and_a_damaged_one_is_refused(shape, spacing, tmp_path):
    graph = with_hull(patches(shape, 8), spacing)
    graph.save(tmp_path / "graph")
    whole = rh.RegionGraph.load(tmp_path / "graph").contract(np.zeros(8, int))
    assert_hull(whole["hull"], 0, np.ones(shape, bool), spacing)
    header, arrays = graph.to_arrays()
    items = arrays["stats/hull/items"]
    for damaged in (items[::-1], 0 * items, items + 0.01, -items, items * 1e200):
        with pytest.raises(ValueError, match=r"hull|corners"):
            rh.RegionGraph.from_arrays(header, arrays | {"stats/hull/items": damaged})


def test_hulls_reach_networkx_and_a_classifier():
    graph = with_hull(patches((17, 23), 12))
    assert (graph.to_networkx().nodes[3]["hull"].vertices == graph["hull"].vertices[3]).all()
    learned = rh.learning.train(
        graph, graph.node_map % 2, ["hull"], classifier=GaussianNB(), rounds=2
    )
    assert np.ptp(learned.scores(graph)) > 0
