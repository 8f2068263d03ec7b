import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import stats as st

from_labels = rh.RegionGraph.from_labels


def naive_faces(nodes, spacing, connectivity, gap):
    """For each pair of nodes, the (pixel, pixel, size) of its faces."""
    across = [math.prod(spacing) / s for s in spacing]
    faces = defaultdict(list)
    for p in zip(*np.nonzero(nodes >= 0), strict=True):
        for step in itertools.product((-1, 0, 1), repeat=nodes.ndim):
            axes = np.flatnonzero(step)
            if not 0 < len(axes) <= connectivity:
                continue
            for skipped in range(int(gap * min(spacing) / max(spacing[a] for a in axes)) + 1):
                q = tuple(np.add(p, np.multiply(step, skipped + 1)))
                if min(q) < 0 or any(np.greater_equal(q, nodes.shape)):
                    break
                if nodes[q] > nodes[p]:
                    size = across[axes[0]] if len(axes) == 1 and not skipped else np.mean(across)
                    faces[nodes[p], nodes[q]].append((p, q, size))
                if nodes[q] >= 0:
                    break
    return dict(sorted(faces.items()))


@pytest.mark.parametrize("seed", range(40))
def test_edges_and_boundary_statistics_match_a_naive_scan(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 8, rng.integers(2, 4)))
    labels, image = rng.integers(0, 7, shape) * 3, rng.random(shape)
    labels.flat[0] = 3
    spacing = tuple(rng.choice([1.0, 2.0], len(shape)))
    options = {"connectivity": int(rng.integers(1, len(shape) + 1)), "gap": int(rng.integers(3))}
    stats = {
        "mean": st.BoundaryMean(image),
        "saddle": st.BoundaryMin(image),
        "step": st.BoundaryMax(image, face="difference"),
        "bins": st.BoundaryHistogram(image, 2, (0, 1)),
    }
    graph = from_labels(labels, stats=stats, background=0, spacing=spacing, **options)
    names = np.unique(labels[labels > 0])
    nodes = np.where(labels > 0, np.searchsorted(names, labels), -1)
    faces = naive_faces(nodes, spacing, **options)

    assert graph.node_labels.tolist() == names.tolist()
    assert (graph.node_map == nodes).all()
    assert graph.area == pytest.approx(np.bincount(nodes[nodes >= 0]) * math.prod(spacing))
    assert graph.edges.tolist() == [list(pair) for pair in faces]
    for e, found in enumerate(faces.values()):
        x, y, size = np.array([(image[p], image[q], size) for p, q, size in found]).T
        assert graph.length[e] == pytest.approx(size.sum())
        assert graph["mean"][e] == pytest.approx(np.average((x + y) / 2, weights=size))
        assert graph["saddle"][e] == np.maximum(x, y).min()
        assert graph["step"][e] == np.abs(x - y).max()
        assert graph["bins"][e, 1] == pytest.approx(np.average(x + y >= 1, weights=size))


@pytest.mark.compiled
def test_threads_change_no_bit(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3000, (200, 200)).repeat(4, 0).repeat(4, 1)
    labels[::9] = 0  # a hub, whose neighbours need a real sort
    image = rng.random((*labels.shape, 3))
    graphs = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        graphs.append(from_labels(labels, stats={"a": st.Mean(image), "b": st.BoundaryMean(image)}))
    pairs = np.r_[
        np.c_[labels[1:].flat, labels[:-1].flat], np.c_[labels[:, 1:].flat, labels[:, :-1].flat]
    ]
    keys = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]) @ [3000, 1])
    for graph in graphs:
        assert (graph.node_labels[graph.edges] @ [3000, 1] == keys).all()
        assert all((graph[name] == graphs[0][name]).all() for name in ("a", "b", "length"))


def test_a_junction():
    assert from_labels([[2, 1], [4, 3]]).n_edges == 4
    assert from_labels([[2, 1], [4, 3]], connectivity=2).n_edges == 6


def test_watershed_lines_are_crossed_only_on_request():
    labels = [[1, 1, 0, 2, 2]] * 3
    assert from_labels(labels, background=0).n_edges == 0
    assert from_labels(labels, background=0, gap=1).length.tolist() == [3]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1, 1000], "u2"),
        ([-128, 127], "i1"),
        ([-(2**63), 2**63 - 1], "i8"),
        ([2**64 - 2, 2**64 - 1], "u8"),
        ([-9, -4], ">i4"),
        ([3, 2**40], "f8"),
        ([0, 1], bool),
    ],
)
def test_any_labels_give_only_their_own_nodes(values, dtype):
    graph = from_labels(np.array([values, values], dtype).T[::-1])
    assert graph.node_labels.tolist() == values
    assert graph.node_map.tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize("filler", [0, 1e9, np.nan])
def test_values_outside_the_mask_are_ignored(filler):
    image, labels = np.array([[1, 3, filler, 5]]), np.array([[1, 2, filler, 2]])
    stats = {"tone": st.Mean(image), "edge": st.BoundaryMean(image), "kinds": st.Histogram(image)}
    graph = from_labels(labels, stats=stats, mask=[[1, 1, 0, 1]])
    assert (graph["tone"].tolist(), graph["edge"].tolist()) == ([1, 4], [2])
    assert graph["kinds"].shape == (2, 6)


def test_the_graph_shares_nothing_with_its_input():
    labels = np.array([[0, 1]], np.int32)
    graph = from_labels(labels)
    labels[:] = 7
    assert graph.node_map.tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="read-only"):
        graph.area[0] = 5


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (np.zeros((0, 3), int), {}, "empty"),
        ([1, 2], {}, "2 or 3 spatial axes"),
        ([[1j]], {}, "complex"),
        ([[0.5]], {}, "whole numbers"),
        ([[0]], {"background": 0}, "no region"),
        ([[1]], {"mask": [[0]]}, "mask is empty"),
        ([[1]], {"mask": [[1, 1]]}, "mask has shape"),
        ([[1]], {"spacing": (1, 0)}, "spacing must be positive"),
        ([[1]], {"connectivity": 3}, "between 1 and 2"),
        ([[1]], {"stats": {"a": st.Mean([[1, 2]])}}, r"shape \(1, 2\).*shape \(1, 1\)"),
        ([[1]], {"stats": {"a": st.Mean([[np.nan]])}}, "NaN.*mask="),
        ([[1]], {"stats": {"a": st.Mean.from_values([1, 2])}}, "2 rows, for 1 nodes"),
        ([[1]], {"stats": {"a b": st.Mean([[1]])}}, "identifier"),
        ([[1]], {"stats": {"area": st.Mean([[1]])}}, "another name"),
        ([[1]], {"stats": {"a": np.ones((1, 1))}}, "must be a statistic"),
        ([[1]], {"stats": {"a": st.Histogram([[-1]])}}, "numbered from 0"),
        ([[1, 1]], {"stats": {"a": st.Sum([[1e308, 1e308]])}}, "scale the values"),
    ],
)
def test_bad_input_names_its_cause(labels, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        from_labels(labels, **options)
