import numpy as np
import pytest

from rag_hier import Dendrogram, RegionGraph


def test_a_pruned_tree_has_the_same_top(tree):
    for n_leaves in range(len(tree.roots), tree.n_leaves + 1):
        top = tree.prune(n_leaves)
        assert top.n_leaves == n_leaves
        np.testing.assert_array_equal(top.cut(n_leaves), tree.cut(n_leaves))
        for level in top.heights:
            np.testing.assert_array_equal(top.cut(level=level), tree.cut(level=level))
        np.testing.assert_array_equal(top.heights, tree.heights[tree.n_merges - top.n_merges :])


def test_pruning_at_nodes_keeps_seeds():
    tree = Dendrogram([5, 5, 6, 6, 4, 7, 7, 7], [1, 2, 3], seeds=[0, 0, 0, 8, 9])
    top = tree.prune(nodes=[6])
    assert (top.parents.tolist(), top.scores.tolist()) == ([4, 4, 5, 3, 5, 5], [1, 3])
    assert top.cut(3).tolist() == [10, 10, 8, 9]


def test_simplify_keeps_the_chosen_nodes(tree, members):
    keep = np.random.default_rng(1).random(tree.n_nodes) < 0.5
    simple = tree.simplify(keep)
    kept = [n for n in range(tree.n_leaves, tree.n_nodes) if keep[n] or n in tree.roots]
    merges = range(simple.n_leaves, simple.n_nodes)
    assert [set(simple.leaves(node)) for node in merges] == [members[node] for node in kept]
    np.testing.assert_array_equal(simple.heights, tree.heights[np.array(kept) - tree.n_leaves])


def test_simplify_fuses_ties_by_default(tree):
    np.testing.assert_array_equal(tree.simplify().saliency(), tree.saliency())
    chain = Dendrogram([4, 4, 5, 6, 5, 6, 6], [1, 1, 2])
    assert chain.simplify().parents.tolist() == [4, 4, 4, 5, 5, 5]


def test_filter_hands_a_speck_to_its_longest_neighbour():
    graph = RegionGraph.from_labels([[1, 1, 3, 2, 2], [1, 1, 2, 2, 2]])
    tree = Dendrogram([3, 3, 4, 4, 4], [1, 50], graph=graph)
    filtered = tree.filter(tree.attribute("area") >= 2)
    assert tree.cut_nodes(2).tolist() == [1, 1, 2]
    assert filtered.cut_nodes(2).tolist() == [1, 2, 2]
    assert filtered.heights.tolist() == [0, 1]


@pytest.mark.parametrize("size", [0, 3, 6])
def test_filter_leaves_no_small_region_but_roots(tree, size):
    filtered = tree.filter(tree.attribute("area") >= size)
    nodes = filtered.region_nodes(level=0)
    assert (filtered.attribute("area")[np.setdiff1d(nodes, filtered.roots)] >= size).all()
    np.testing.assert_array_equal(filtered.cut(level=np.inf), tree.cut(level=np.inf))
    assert size or (filtered.saliency() == tree.saliency()).all()


def test_keep_must_be_booleans():
    with pytest.raises(TypeError, match="booleans"):
        Dendrogram([2, 2, 2], [1]).simplify([0, 1, 2])
