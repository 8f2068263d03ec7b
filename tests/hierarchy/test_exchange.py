import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.cluster import hierarchy as sch
from scipy.spatial.distance import pdist

from rag_hier import Dendrogram, RegionGraph
from rag_hier.hierarchy import cophenetic, cophenetic_correlation

COSTS = some.floats(allow_nan=False, allow_infinity=False) | some.integers(-2, 2)
HAZARDS = some.floats(min_value=0) | some.sampled_from([0, 1, 40, 50, np.inf])


@some.composite
def forests(draw):
    """Any tree of two leaves or more, with the partition after each step of its merges."""
    n_leaves = draw(some.integers(2, 9))
    parents, alive = list(range(n_leaves)), {leaf: [leaf] for leaf in range(n_leaves)}
    labels = np.arange(n_leaves)
    partitions = [labels.copy()]
    while len(alive) > 1 and draw(some.integers(0, 7)):
        children = sorted(draw(some.sets(some.sampled_from(list(alive)), min_size=2, max_size=4)))
        node, joined = len(parents), []
        for child in children:
            parents[child] = node
            joined += alive.pop(child)
            labels[joined] = node
            partitions += [labels.copy()] * (child != children[0])
        parents.append(node)
        alive[node] = joined
    kind, n = draw(some.sampled_from(["cost", "hazard"])), len(parents) - n_leaves
    scores = draw(some.lists(COSTS if kind == "cost" else HAZARDS, min_size=n, max_size=n))
    forced = np.arange(n) < draw(some.integers(0, 2))
    return Dendrogram(parents, np.array(scores, float), kind=kind, forced=forced), partitions


def together(labels):
    return (labels[:, None] == labels).tolist()


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(forests())
def test_scipy_accepts_any_linkage_and_cuts_it_as_we_do(case):
    tree, partitions = case
    for scale in ["height", "order"] + ["hazard"] * (tree.kind == "hazard"):
        linkage = tree.to_linkage(scale)
        assert sch.is_valid_linkage(linkage) and sch.is_monotonic(linkage)
        assert np.isfinite(linkage).all()
        assert sch.to_tree(linkage).count == tree.n_leaves  # this checks every count
    for taken, expected in enumerate(partitions):
        k = tree.n_leaves - taken
        assert together(tree.cut(k)) == together(expected)
        assert together(sch.fcluster(tree.to_linkage("order"), taken, "distance")) == together(
            expected
        )


def test_linkage_counts_leaves_not_pixels():
    graph = RegionGraph.from_labels([[1, 1, 1, 2, 2, 3]])
    linkage = Dendrogram([3, 3, 4, 4, 4], [1, 2], graph=graph).to_linkage()
    assert linkage.tolist() == [[0, 1, 1, 2], [2, 3, 2, 3]]


@pytest.mark.parametrize(
    ("scores", "kind", "expected"),
    [
        ([-3, 7], "cost", [0, 10, 11]),
        ([0, 0], "cost", [0, 0, 1]),
        ([10, np.inf], "hazard", [10, 11, 11]),
        ([np.inf, np.inf], "hazard", [1, 1, 1]),
    ],
)
def test_negative_heights_shift_and_roots_go_on_top(scores, kind, expected):
    tree = Dendrogram([4, 4, 5, 3, 5, 5], scores, kind=kind)
    scale = "height" if kind == "cost" else "hazard"
    np.testing.assert_allclose(tree.to_linkage(scale)[:, 2], expected)


def test_scipy_draws_ours(tree):
    from matplotlib.figure import Figure

    ax = Figure().subplots()
    drawn = sch.dendrogram(tree.to_linkage(), ax=ax)
    assert sorted(drawn["leaves"]) == list(range(tree.n_leaves))
    assert sum(len(lines.get_segments()) for lines in ax.collections) == tree.n_leaves - 1


@pytest.mark.parametrize("method", ["ward", "single", "average"])
def test_round_trip_and_cophenetic_distances_match_scipy(method):
    distances = pdist(np.random.default_rng(0).random((40, 3)))
    linkage = sch.linkage(distances, method)
    tree = Dendrogram.from_linkage(linkage)
    correlation, heights = sch.cophenet(linkage, distances)
    np.testing.assert_array_equal(tree.to_linkage(), linkage)
    np.testing.assert_array_equal(cophenetic(tree), heights)
    assert cophenetic_correlation(tree, distances * 1e300) == pytest.approx(correlation)


def test_cophenetic_of_forests_and_of_chosen_pairs(tree):
    np.testing.assert_array_equal(cophenetic(tree), sch.cophenet(tree.to_linkage()))
    assert cophenetic(tree, [[2, 2], [1, 0]]).tolist() == [0, cophenetic(tree)[0]]
    with pytest.raises(ValueError, match="not all equal"):
        cophenetic_correlation(tree, np.ones(tree.graph.n_edges), tree.graph.edges)


@pytest.mark.parametrize(
    ("linkage", "message"),
    [
        ([[0, 1, 1]], "shape"),
        ([[0, 2, 1, 2]], "from 0 to 1"),
        ([[0, 0.5, 1, 2]], "whole numbers"),
        ([[0, 1, 1, 2], [1, 2, 2, 3]], "twice"),
        ([[0, 3, 1, 2], [1, 2, 2, 3]], "fewer than two"),
        ([[0, 1, np.nan, 2]], "finite"),
    ],
)
def test_bad_linkage(linkage, message):
    with pytest.raises(ValueError, match=message):
        Dendrogram.from_linkage(linkage)


def test_one_leaf_has_no_linkage():
    with pytest.raises(ValueError, match="two leaves"):
        Dendrogram([0], []).to_linkage()


def test_networkx(tree, members):
    graph = tree.to_networkx()
    assert nx.is_branching(graph)
    for node, fields in graph.nodes.items():
        assert {n for n in nx.dfs_tree(graph, node) if n < tree.n_leaves} == members[node]
        assert fields["area"] == tree.graph.area[list(members[node])].sum()
    assert graph.nodes[0]["label"] == tree.graph.node_labels[0]
    assert graph.nodes[tree.n_nodes - 1]["height"] == tree.scores.max()


def test_higra_arrays_gain_one_root():
    parents, altitudes = Dendrogram([3, 3, 2, 3], [10]).to_higra()
    assert (parents.tolist(), altitudes.tolist()) == ([3, 3, 4, 4, 4], [0, 0, 0, 10, 11])
    parents, altitudes = Dendrogram([3, 3, 3, 3], [10]).to_higra()
    assert (parents.tolist(), altitudes.tolist()) == ([3, 3, 3, 3], [0, 0, 0, 10])


def test_higra_finds_the_same_saliency(tree):
    hg = pytest.importorskip("higra")
    parents, altitudes = tree.to_higra()
    ancestors = hg.Tree(parents).lowest_common_ancestor(*tree.graph.edges.T.astype(np.int64))
    np.testing.assert_array_equal(altitudes[ancestors], tree.saliency())
