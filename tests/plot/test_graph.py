import networkx as nx
import numpy as np
import pytest
from scipy import ndimage as ndi
from scipy.spatial.distance import pdist, squareform

import rag_hier as rh
from rag_hier import RegionGraph, plot
from rag_hier import stats as st


def texts(ax):
    return {text.get_text(): text for text in ax.texts}


def test_nodes_lie_at_the_centroids_in_the_plane(tiles):
    graph = tiles((2, 2, 3))[0].graph
    points, plane = plot.layout(graph, plane=(0, 0)), graph.node_map[0]
    centres = ndi.center_of_mass(np.ones(plane.shape), plane, range(6))
    np.testing.assert_allclose(points[:6, ::-1], centres)
    assert np.isnan(points[6:]).all()
    assert list(texts(plot.graph(graph, plane=(0, 0)))) == list("012345")


@pytest.mark.parametrize("size", [(3, 4), (12, 20)])
def test_a_grid_with_no_image_is_laid_out_as_a_grid(size):
    grid = nx.grid_2d_graph(*size)
    points = plot.layout(RegionGraph.from_networkx(grid))
    assert np.corrcoef(pdist(points), pdist(list(grid)))[0, 1] > 0.9


@pytest.mark.parametrize("n", [1, 2, 5, 150])
def test_nodes_with_no_edges_are_drawn_apart(n):
    graph = RegionGraph.from_edges(n, [])
    plot.graph(graph).figure.canvas.draw()
    assert (squareform(pdist(plot.layout(graph))) + np.eye(n) > 1e-3).all()


def test_names_values_groups_and_highlights():
    graph = RegionGraph.from_networkx(nx.Graph([("a", "b"), ("b", r"$\c{$"), ("a", "d")]))
    positions = {"a": (0, 0), "b": (1, 0), r"$\c{$": (1, 2), "d": (0, 2)}
    values = np.array([0.25, np.nan, np.inf])
    ax = plot.graph(graph, values=values, positions=positions, highlight=[[2, 3]])
    ax.figure.canvas.draw()
    assert texts(ax).keys() == {*positions, "0.25", "inf"}
    assert texts(ax)["0.25"].get_position() == (0.5, 0)
    assert ax.lines[0].get_xydata()[:2].tolist() == [[1, 2], [0, 2]]
    named = texts(plot.graph(graph, values="weight", groups=[1, 1, 2, 3]))
    fills = [named[name].get_bbox_patch().get_facecolor() for name in "abd"]
    assert fills[0] == fills[1] != fills[2]


def test_edges_are_coloured_by_a_criterion(tiles):
    tree, image = tiles((9, 9))
    graph, criterion = tree.graph, rh.criteria.DistanceOfMeans("tone")
    ax = plot.graph(graph, image, values=criterion, cmap="gray", limits=(0, 0.4))
    middles = plot.layout(graph)[graph.edges].mean(axis=1)
    shade = {
        tuple(segment[:2].mean(axis=0)): line.get_color()[0]
        for line in ax.lines[1:-1]
        for segment in line.get_xydata().reshape(-1, 3, 2)
    }
    contrast = np.abs(np.diff(graph["tone"][graph.edges]))[:, 0]
    np.testing.assert_allclose([shade[tuple(m)] for m in middles], contrast / 0.4, atol=0.02)
    assert ax.child_axes[0].get_ylabel() == repr(criterion)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "tone"}, "of regions"),
        ({"values": "hue"}, "no statistic"),
        ({"values": [1]}, "one per edge"),
        ({"groups": [1]}, "one value per node"),
        ({"positions": [[0, 0]]}, "shape"),
        ({"highlight": [[0, 9]]}, "indices from 0 to 3"),
    ],
)
def test_bad_input(tiles, options, message):
    with pytest.raises(ValueError, match=message):
        plot.graph(tiles((2, 2))[0].graph, **options)


def test_histograms(tiles):
    tree, image = tiles((2, 2))
    graph = tree.graph.with_stats(both=st.Marginals(np.dstack([image, -image]), 4))
    ax = plot.histogram(graph, "classes", [3, 1])
    np.testing.assert_allclose(
        [bars.datavalues for bars in ax.containers], graph["classes"][[3, 1]]
    )
    np.testing.assert_array_equal(
        plot.histogram(graph, "both", 2).images[0].get_array().T, graph["both"][2]
    )
    for arguments, message in [(("tone", 0), "not a histogram"), (("both", [0, 1]), "one node")]:
        with pytest.raises(ValueError, match=message):
            plot.histogram(graph, *arguments)
