import itertools
import pickle

import numpy as np
import pytest
from skimage.segmentation import find_boundaries

from rag_hier import Dendrogram, RegionGraph
from rag_hier import stats as st


@pytest.mark.parametrize(
    ("parents", "scores", "options", "message"),
    [
        ([], [], {}, "at least one leaf"),
        ([[0]], [], {}, "shape"),
        ([2, 2, 2], [[1]], {}, "one value per merge"),
        ([2, 2, 2], [], {}, "node 0 has the parent 2"),
        ([2, 3, 2], [1], {}, "node 1 has the parent 3"),
        ([2, -1, 2], [1], {}, "node 1 has the parent -1"),
        ([2, 2**32 + 2, 2], [1], {}, "node 1 has the parent"),
        ([3, 3, 4, 4, 3], [1, 2], {}, "node 4 has the parent 3"),
        ([2, 1, 2], [1], {}, "node 2 has fewer than two"),
        ([2, 2, 2], [np.inf], {}, "finite"),
        ([2, 2, 2], [-1], {"kind": "hazard"}, "at least 0"),
        ([2, 2, 2], [np.nan], {"kind": "hazard"}, "score nan"),
        ([2, 2, 2], [1], {"kind": "score"}, "kind must be"),
        ([2, 2, 2], [1], {"seeds": [1]}, "one value per leaf"),
        ([2, 2, 2], [1], {"seeds": [1, 2]}, "different seed"),
        ([2, 2, 2], [1], {"seeds": np.array([2**63, 0], np.uint64)}, "at most"),
        ([2, 2, 2], [1], {"forced": [True, False]}, "one value per merge"),
        ([2, 2, 2], [1], {"graph": RegionGraph.from_labels([[1, 2, 3]])}, "3 nodes, for 2"),
    ],
)
def test_bad_arrays(parents, scores, options, message):
    with pytest.raises(ValueError, match=message):
        Dendrogram(parents, scores, **options)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "u8", "f4"])
def test_inputs_are_copied_whatever_their_layout(dtype):
    parents, scores = np.repeat([3, 3, 4, 4, 4], 2).astype(dtype)[::2], np.array([1, 2], dtype)
    tree = Dendrogram(parents, scores)
    parents[:], scores[:] = 0, 0
    assert tree.cut(level=1).tolist() == [1, 1, 2]
    assert not (tree.parents.flags.writeable or tree.heights.flags.writeable)


def test_probabilities():
    tree = Dendrogram([3, 3, 4, 4, 4], -np.log([0.2, 0.55]), kind="hazard")
    np.testing.assert_allclose([tree.scores, tree.heights], [[0.8, 0.45], [0.8, 0.8]])
    np.testing.assert_allclose(tree.hazards, np.log([5, 5]))
    assert repr(tree) == "Dendrogram(3 leaves, 2 merges, 1 root, probabilities from 0.45 to 0.8)"
    assert Dendrogram([0], []).hazards is None


def test_family(tree, members):
    for node, leaves in enumerate(members):
        assert tree.leaves(node).tolist() == sorted(leaves)
        assert np.ptp(np.flatnonzero(np.isin(tree.leaf_order, list(leaves)))) == len(leaves) - 1
    pairs = list(itertools.product(range(tree.n_leaves), repeat=2))
    lowest = [next((n for n, m in enumerate(members) if set(pair) <= m), -1) for pair in pairs]
    assert tree.common_ancestor(pairs).tolist() == lowest


def test_attributes_match_the_leaves_of_each_node(tree, members):
    graph = tree.graph
    inside = np.array([[leaf in m for leaf in range(tree.n_leaves)] for m in members])
    ends = inside[:, graph.edges].sum(axis=2)
    rows = np.arange(2 * tree.n_leaves).reshape(-1, 2)
    np.testing.assert_allclose(tree.attribute(rows), inside @ rows)
    np.testing.assert_allclose(tree.attribute("area"), inside @ graph.area)
    mass = inside @ (graph.area * graph["tone"])
    np.testing.assert_allclose(tree.attribute("tone"), mass / (inside @ graph.area))
    np.testing.assert_allclose(tree.attribute("perimeter"), (ends == 1) @ graph.length)
    within = (ends == 2) @ graph.length
    erased = [within[n] - within[tree.children(n)].sum() for n in range(tree.n_nodes)]
    np.testing.assert_allclose(tree.attribute("length"), erased)
    with pytest.raises(KeyError, match=r"'hue'.*'tone'"):
        tree.attribute("hue")


def test_a_boundary_statistic_describes_what_each_merge_erased():
    stats = {"weight": st.BoundaryMean.from_values([1, 3, 7])}
    graph = RegionGraph.from_edges(3, [[0, 1], [0, 2], [1, 2]], length=[1, 3, 1], stats=stats)
    tree = Dendrogram([3, 3, 4, 4, 4], [1, 4], graph=graph)
    assert tree.attribute("weight").tolist() == [0, 0, 0, 1, 4]


def test_saliency_runs_along_watershed_lines():
    graph = RegionGraph.from_labels([[1, 1, 0, 2, 2]] * 3, background=0, gap=1)
    image = Dendrogram([2, 2, 2], [5], graph=graph).saliency_image()
    assert (image[:, 2] == 5).all() and not image[:, [0, 4]].any()


def test_geometry_after_a_merge():
    graph = RegionGraph.from_labels([[1, 1, 2], [1, 1, 2]], stats={"centre": st.Centroid()})
    tree = Dendrogram([2, 2, 2], [1], graph=graph)
    assert tree.attribute("area").tolist() == [4, 2, 6]
    np.testing.assert_allclose(tree.attribute("centre")[-1], [0.5, 1])


def test_saliency_above_a_level_is_the_contour_of_its_cut(tree):
    for level in (0, *tree.heights):
        ends = tree.cut_nodes(level=level)[tree.graph.edges]
        np.testing.assert_array_equal(tree.saliency() > level, ends[:, 0] != ends[:, 1])


@pytest.mark.parametrize("shape", [(6, 7), (3, 4, 5), (1, 9)])
def test_saliency_images_match_scikit_image(shape):
    labels = np.random.default_rng(0).permutation(np.arange(np.prod(shape)) % 4).reshape(shape)
    tree = Dendrogram([4, 5, 4, 6, 5, 6, 6], [1, 2, 3], graph=RegionGraph.from_labels(labels))
    for level in range(4):
        cut = tree.cut(level=level)
        np.testing.assert_array_equal(tree.saliency_image() > level, find_boundaries(cut))
        between = find_boundaries(cut, mode="subpixel")
        np.testing.assert_array_equal(tree.saliency_image(subpixel=True) > level, between)


def test_pickle_holds_the_tree_and_none_of_its_caches(tree):
    fresh = pickle.dumps(Dendrogram(tree.parents, tree.scores))
    bare = pickle.loads(fresh)
    bare.to_linkage()
    assert len(pickle.dumps(bare)) == len(fresh)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(tree)).cut(4), tree.cut(4))


def test_deep_chain():
    n = 100_000
    graph = RegionGraph.from_labels(np.arange(n)[None, ::-1])
    parents = np.r_[n, n + np.arange(n - 1), n + 1 + np.arange(n - 2), 2 * n - 2]
    tree = pickle.loads(pickle.dumps(Dendrogram(parents, np.arange(1, n), graph=graph)))
    assert tree.cut(3)[0, :4].tolist() == [3, 2, 1, 1]
    assert tree.to_linkage()[-1].tolist() == [n - 1, 2 * n - 3, n - 1, n]
    np.testing.assert_array_equal(tree.saliency(), np.arange(1, n))
    assert tree.attribute("area")[-1] == n
    assert tree.simplify(np.zeros(tree.n_nodes, bool)).n_merges == 1
    assert tree.prune(5).graph.area.tolist() == [n - 4, 1, 1, 1, 1]
    assert tree.to_networkx().number_of_edges() == 2 * n - 2
