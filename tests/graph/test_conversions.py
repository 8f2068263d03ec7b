import copy
import pickle

import networkx as nx
import numpy as np
import pytest

import rag_hier as rh
from rag_hier import stats as st


@pytest.fixture
def graph():
    rng = np.random.default_rng(0)
    image = rng.random((5, 6, 2))
    stats = {
        "tone": st.Mean(image),
        "spread": st.Covariance(image),
        "shares": st.Histogram(image),
        "box": st.BoundingBox(),
        "edge": st.BoundaryHistogram(image[..., 0], 4),
    }
    labels = rng.integers(0, 6, (5, 6)) * 10
    return rh.RegionGraph.from_labels(labels, stats=stats, spacing=(2, 3), background=0, gap=1)


def assert_same(a, b):
    assert a.node_labels.tolist() == b.node_labels.tolist()
    assert a.edges.tolist() == b.edges.tolist()
    for name in ("area", "length", *a.stats):
        assert (a[name] == b[name]).all()


def test_edges_keep_their_order():
    graph = rh.RegionGraph.from_edges(3, [[2, 1], [0, 1]], length=[5, 6])
    assert (graph.edges.tolist(), graph.length.tolist()) == ([[2, 1], [0, 1]], [5, 6])
    assert graph.area.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ([[0, 3]], {}, "from 0 to 2"),
        ([[1, 1]], {}, "two different"),
        ([[0, 1], [1, 0]], {}, "duplicate"),
        ([0, 1], {}, "shape"),
        ([], {"area": [1, 0, 1]}, r"area\[1\]"),
        ([], {"stats": {"a": st.Centroid()}}, "needs an image"),
    ],
)
def test_bad_edge_lists(edges, options, cause):
    with pytest.raises(ValueError, match=cause):
        rh.RegionGraph.from_edges(3, edges, **options)


def test_a_nan_weight_names_its_edge():
    with pytest.raises(ValueError, match="edge 1 is NaN"):
        st.BoundaryMean.from_values([1, np.nan, 2])
    with pytest.raises(ValueError, match=r"edge \('a', 'b'\) is NaN"):
        rh.RegionGraph.from_networkx(nx.Graph([("a", "b", {"weight": np.nan})]))


def test_networkx_round_trip(graph):
    assert_same(graph, rh.RegionGraph.from_networkx(graph.to_networkx()))


def test_networkx_names_survive_a_file(tmp_path):
    g = nx.Graph([((0, 1), "b", {"cost": 2.5, "note": "text"}), ("b", 7, {"cost": 1})])
    rh.RegionGraph.from_networkx(g, weight="cost").save(tmp_path / "g")
    back = rh.RegionGraph.load(tmp_path / "g").to_networkx()
    assert list(back.edges(data="weight")) == list(g.edges(data="cost"))


def test_saved_and_pickled_graphs_still_merge(graph, tmp_path):
    graph.save(tmp_path / "g")
    for back in (rh.RegionGraph.load(tmp_path / "g"), pickle.loads(pickle.dumps(graph))):
        assert_same(graph.contract([0, 1, 0, 1, 2]), back.contract([0, 1, 0, 1, 2]))
        assert (back.node_map == graph.node_map).all()
        assert (back.spacing, back.gap) == ((2, 3), 1)


def test_a_saved_statistic_of_ones_own_keeps_its_values(tmp_path):
    own = st.Statistic.from_values([1, 2], merge=max, value=lambda state: -state)
    rh.RegionGraph.from_edges(2, [], stats={"own": own}).save(tmp_path / "g")
    back = rh.RegionGraph.load(tmp_path / "g")
    assert back["own"].tolist() == [-1, -2]
    with pytest.raises(ValueError, match="without its functions"):
        back.contract([0, 0])


def test_damaged_contents_are_refused_or_harmless(graph):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        header, arrays = copy.deepcopy(graph.to_arrays())
        name = rng.choice(list(arrays))
        if rng.random() < 0.3:
            entry = header["stats"][rng.choice(list(graph.stats))]
            entry[rng.choice(list(entry))] = [[], [1, 2], [-1], "Covariance", 3][rng.integers(5)]
        elif rng.random() < 0.5:
            arrays[name].flat[rng.integers(arrays[name].size)] = rng.choice([-7, 0, 2**30])
        else:
            arrays[name] = [arrays[name][1:], arrays[name][..., 1:], arrays[name][None]][
                rng.integers(3)
            ]
        try:
            loaded = rh.RegionGraph.from_arrays(header, arrays)
        except (ValueError, TypeError, KeyError):
            refused += 1
        else:
            assert loaded.contract(np.zeros(loaded.n_nodes, int)).n_nodes == 1
    assert refused > 150


def test_paint(graph):
    colours = np.arange(15, dtype=np.uint8).reshape(5, 3)
    expected = np.where(graph.node_map[..., None] < 0, 9, colours[graph.node_map])
    assert (graph.paint(colours, 9) == expected).all()
    assert (graph.paint(colours[:, 0].astype(np.float32), 9) == expected[..., 0]).all()
