import itertools

import networkx as nx
import numpy as np
import pytest

from rag_hier import Dendrogram, RegionGraph
from rag_hier.hierarchy import mumford_shah


def regions(labels):
    return [set(np.flatnonzero(labels == label)) for label in range(1, labels.max() + 1)]


def all_cuts(tree, nodes):
    """Every way to cover these nodes' leaves with nodes of the tree."""
    options = [
        [[node]] + (all_cuts(tree, tree.children(node)) if node >= tree.n_leaves else [])
        for node in nodes
    ]
    return [list(itertools.chain(*choice)) for choice in itertools.product(*options)]


def test_every_count_is_exact_and_numbered_by_lowest_leaf(tree):
    for k in range(len(tree.roots), tree.n_leaves + 1):
        labels = tree.cut_nodes(k)
        assert list(dict.fromkeys(labels)) == list(range(1, k + 1))
        np.testing.assert_array_equal(tree.cut(n_regions=k), np.r_[labels, 0][tree.graph.node_map])


def test_level_takes_the_merges_at_or_below_it(tree, members):
    for level in [-np.inf, *tree.heights, *(tree.heights - 0.5), np.inf]:
        end = tree.n_leaves + (np.maximum.accumulate(tree.scores) <= level).sum()
        tops = [n for n in range(end) if tree.parents[n] >= end or tree.parents[n] == n]
        tops.sort(key=lambda node: min(members[node]))
        assert regions(tree.cut_nodes(level=level)) == [members[node] for node in tops]
        assert tree.region_nodes(level=level).tolist() == tops
        np.testing.assert_array_equal(tree.cut(nodes=tops), tree.cut(level=level))


def test_a_count_inside_a_wide_merge():
    tree = Dendrogram([4, 4, 4, 4, 4], [1])
    assert tree.cut(3).tolist() == [1, 1, 2, 3]
    assert tree.region_nodes(3).tolist() == [4, 2, 3]


def test_hazards_separate_what_probabilities_cannot():
    tree = Dendrogram([4, 4, 5, 6, 5, 6, 6], [40, 50, np.inf], kind="hazard")
    assert tree.heights.tolist() == [1, 1, 1]
    assert [tree.cut(hazard=h).max() for h in (39, 40, 1e300, np.inf)] == [4, 3, 2, 1]
    assert [tree.cut(level=p).max() for p in (0.99, 1)] == [4, 1]


def test_inverted_heights():
    tree = Dendrogram([4, 3, 3, 4, 4], [40.5, 20.1667])
    assert tree.heights.tolist() == [40.5, 40.5]
    assert (tree.cut(2).tolist(), tree.cut(level=30).tolist()) == ([1, 2, 2], [1, 2, 3])


@pytest.mark.parametrize(("scores", "heights"), [([99, 2], [0, 2]), ([99, -2], [-2, -2])])
def test_forced_merges_raise_no_height(scores, heights):
    tree = Dendrogram([3, 3, 4, 4, 4], scores, forced=[True, False])
    assert (tree.scores.tolist(), tree.heights.tolist()) == (scores, heights)
    assert tree.cut(energy=[0, 0, 0, 5, 9]).tolist() == [1, 1, 2]


@pytest.mark.parametrize("big", [7, 2**31 - 1, 2**40])
def test_seeds_are_kept(big):
    tree = Dendrogram([5, 5, 6, 6, 4, 5, 6], [1, 2], seeds=[0, big, -3, 0, 0])
    assert tree.cut(3).tolist() == [big, big, -3, -3, big + 1]
    assert tree.cut(4).tolist() == [big, big, -3, big + 1, big + 2]


def test_optimal_cut_beats_every_other(tree, members):
    rng, cuts = np.random.default_rng(0), all_cuts(tree, tree.roots)
    for _ in range(5):
        energy = tree.attribute("area") * rng.normal(1, 0.5, tree.n_nodes)
        best = sorted(min(cuts, key=lambda cut: energy[cut].sum()), key=lambda n: min(members[n]))
        assert tree.region_nodes(energy=energy).tolist() == best
        assert regions(tree.cut_nodes(energy=energy)) == [members[node] for node in best]


def test_mumford_shah_is_squared_error_plus_contour_length(tree):
    graph, energy = tree.graph, mumford_shah(tree, "tone", 0.3)
    for cut in all_cuts(tree, tree.roots):
        labels = tree.cut_nodes(nodes=cut) - 1
        means = np.bincount(labels, graph.area * graph["tone"]) / np.bincount(labels, graph.area)
        error = graph.area @ (graph["tone"] - means[labels]) ** 2
        contours = graph.length @ (labels[graph.edges[:, 0]] != labels[graph.edges[:, 1]])
        assert energy[cut].sum() == pytest.approx(error + 0.3 * contours)


def test_connected_pieces(tree):
    labels = tree.cut_nodes(4)
    graph = nx.empty_graph(tree.n_leaves)
    graph.add_edges_from((u, v) for u, v in tree.graph.edges.tolist() if labels[u] == labels[v])
    pieces = sorted(nx.connected_components(graph), key=min)
    assert regions(tree.cut_nodes(4, connected=True)) == pieces


def test_a_region_in_two_places_is_split():
    tree = Dendrogram([3, 4, 3, 4, 4], [1, 2], graph=RegionGraph.from_labels([[5, 6, 7]]))
    assert tree.cut(2).tolist() == [[1, 2, 1]]
    assert tree.cut(2, connected=True).tolist() == [[1, 2, 3]]


def test_one_region():
    tree = Dendrogram([0], [], graph=RegionGraph.from_labels(np.ones((2, 2), int)))
    for where in ({"n_regions": 1}, {"level": 0}, {"energy": [1]}, {"nodes": []}):
        assert tree.cut(**where).tolist() == [[1, 1], [1, 1]]
        assert tree.region_nodes(**where).tolist() == [0]
    assert tree.saliency().size == 0 and not tree.saliency_image().any()


def test_cuts_share_no_memory(tree):
    assert not np.shares_memory(tree.cut(3), tree.cut(3))
    assert not np.shares_memory(tree.cut_nodes(3), tree.cut_nodes(3))


@pytest.mark.parametrize(
    ("where", "error", "message"),
    [
        ({"n_regions": 1}, ValueError, "between 2 and 4.*2 roots"),
        ({"n_regions": 5}, ValueError, "between 2 and 4"),
        ({"n_regions": 2.5}, TypeError, "whole number"),
        ({}, TypeError, "exactly one"),
        ({"n_regions": 2, "level": 1}, TypeError, "exactly one"),
        ({"levl": 1}, TypeError, "got levl"),
        ({"level": np.nan}, ValueError, "NaN"),
        ({"level": "1"}, TypeError, "a number"),
        ({"hazard": 1}, ValueError, "no hazards"),
        ({"energy": [1, 2]}, ValueError, "one value per node"),
        ({"energy": [0, 0, 0, 0, np.nan, 0]}, ValueError, "NaN, first at node 4"),
        ({"energy": [-np.inf] * 6}, ValueError, "-inf"),
        ({"nodes": [6]}, ValueError, "from 0 to 5"),
        ({"n_regions": 2, "connected": True}, ValueError, "needs the graph"),
    ],
)
def test_bad_cut(where, error, message):
    with pytest.raises(error, match=message):
        Dendrogram([4, 4, 5, 5, 4, 5], [5, 14.9]).cut_nodes(**where)
