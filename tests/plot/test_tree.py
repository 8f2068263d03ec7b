import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy.cluster import hierarchy as sch

from rag_hier import Dendrogram, RegionGraph, plot


def branches(ax):
    """The colour of each segment (x0, y0, x1, y1)."""
    return {
        tuple(segment[:2].ravel()): to_hex(line.get_color())
        for line in ax.lines
        if line.get_linestyle() == "-"
        for segment in line.get_xydata().reshape(-1, 3, 2)
    }


def test_the_shape_is_that_of_scipy():
    linkage = sch.linkage(np.random.default_rng(0).random((12, 2)), "ward")
    theirs = sch.dendrogram(linkage, no_plot=True)
    ax = plot.dendrogram(Dendrogram.from_linkage(linkage))
    corners = np.stack([(np.array(theirs["icoord"]) - 5) / 10, theirs["dcoord"]], axis=-1)
    expected = {tuple(row[[a, b]].ravel()) for row in corners for a, b in [(0, 1), (1, 2), (3, 2)]}
    assert branches(ax).keys() == expected
    assert [label.get_text() for label in ax.get_xticklabels()] == theirs["ivl"]


@pytest.mark.parametrize("count", [4, 30])
def test_branches_have_the_colours_of_their_regions(tiles, count):
    tree, image = tiles((7, 7), connectivity=2)
    _, picture, _ = plot.overview(tree, image, count)
    ax = plot.dendrogram(tree, count, max_leaves=49)
    stems = {x: color for (x, y, *_), color in branches(ax).items() if y == 0}
    for x, leaf in enumerate(tree.leaf_order):
        pixel = picture.images[-1].get_array()[tree.graph.node_map == leaf][0]
        assert stems[x] == to_hex(pixel[:3] / 255)
    assert tree.heights[-count] < ax.lines[-1].get_ydata()[0] < tree.heights[1 - count]


def test_a_forest_with_a_wide_merge_cut_in_the_middle():
    drawn = branches(plot.dendrogram(Dendrogram([4, 4, 4, 3, 4], [2]), 3))
    stems = [drawn[x, 0, x, 2] for x in (1, 2, 3)]
    assert len(drawn) == 5 and stems[0] == stems[1] == drawn[1, 2, 2, 2]
    assert len({stems[0], stems[2], drawn[2, 2, 3, 2]}) == 3


def test_a_chain_of_100_000_is_truncated():
    n = 100_000
    parents = np.r_[n, n + np.arange(n - 1), n + 1 + np.arange(n - 2), 2 * n - 2]
    ax = plot.dendrogram(Dendrogram(parents, np.arange(1, n)), level=n - 3.25)
    ax.figure.canvas.draw()
    assert len(branches(ax)) == 3 * 29 and ax.lines[-1].get_ydata()[0] == n - 3.25
    assert "(99,971)" in [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize(
    ("scores", "kind", "tops", "name"),
    [
        ([40, np.inf], "hazard", {40, 44}, "hazard"),
        ([0, np.log(2)], "hazard", {0, 0.5}, "probability"),
        ([-5, -1], "cost", {-5, -1}, "cost"),
        ([0, 0], "cost", {0}, "cost"),
        ([-1e308, 1e308], "cost", {-1e300, 1e300}, "cost"),
    ],
)
def test_every_merge_is_in_view(scores, kind, tops, name):
    ax = plot.dendrogram(Dendrogram([3, 3, 4, 4, 4], scores, kind=kind), 2)
    ax.figure.canvas.draw()
    assert {segment[3] for segment in branches(ax)} == tops and name in ax.get_ylabel()
    assert ax.get_ylim()[0] <= min(tops) <= max(tops) < ax.get_ylim()[1]


def test_one_leaf_whose_name_is_not_a_formula():
    graph = RegionGraph.from_networkx(nx.empty_graph([r"$\bad{$"]))
    ax = plot.dendrogram(Dendrogram([0], [], graph=graph), 1)
    ax.figure.canvas.draw()
    assert ax.get_xticklabels()[0].get_text() == r"$\bad{$"


def test_the_regions_of_a_cut_share_the_tips():
    rng = np.random.default_rng(0)
    points = [100 * i + rng.normal(size=(50, 2)) * spread for i, spread in enumerate([0.1, 1, 5])]
    tree = Dendrogram.from_linkage(sch.linkage(np.vstack(points), "ward"))
    ax = plot.dendrogram(tree, 3, max_leaves=30)
    floor = ax.get_ylim()[0]
    tips = [color for (_, y, *_), color in branches(ax).items() if y == floor]
    assert [tips.count(color) for color in set(tips)] == [10, 10, 10]
    assert tree.heights[-3] < ax.lines[-1].get_ydata()[0] < tree.heights[-2]
