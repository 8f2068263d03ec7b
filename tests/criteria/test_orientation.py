import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st


def field(ndim):
    rng = np.random.default_rng(ndim)
    labels = rng.integers(0, 5, (4, 6, 7)[-ndim:])
    return labels, rng.normal(size=(*labels.shape, ndim)) * rng.uniform(0.2, 2, (5, ndim))[labels]


def of_axes(vectors):
    pairs = np.transpose(np.triu_indices(len(vectors), 1))
    stats = {"x": st.OrientationTensor.from_values(vectors)}
    return rh.RegionGraph.from_edges(len(vectors), pairs, stats=stats)


@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
@pytest.mark.parametrize("ndim", [2, 3])
def test_axes_and_confidence_are_those_of_an_eigensolver(ndim, scale):
    labels, vectors = field(ndim)
    stats = {"x": st.OrientationTensor(vectors * scale, weak=0.5 * scale)}
    found = rh.RegionGraph.from_labels(labels, stats=stats).contract([0, 1, 2, 0, 1])["x"]
    for node in range(3):
        strong = vectors[(labels % 3 == node) & (np.linalg.norm(vectors, axis=-1) > 0.5)]
        values, axes = np.linalg.eigh(strong.T @ strong)
        assert abs(found.axis[node] @ axes[:, -1]) == pytest.approx(1)
        assert found.confidence[node] == pytest.approx(values[-1] / values.sum())


@pytest.mark.parametrize("ndim", [2, 3])
def test_pixelwise_forms_are_means_over_all_strong_pairs(ndim):
    labels, vectors = field(ndim)
    stats = {"x": st.OrientationTensor(vectors, weak=0.6), "v": st.Sample(vectors, None)}
    graph, lengths = (
        rh.RegionGraph.from_labels(labels, stats=stats),
        np.linalg.norm(vectors, axis=-1),
    )
    expected = []
    for pair in graph.edges:
        p, q = ((labels == node) & (lengths > 0.6) for node in pair)
        products = (vectors[p] @ vectors[q].T) ** 2
        sines = 1 - products / np.outer(lengths[p], lengths[q]) ** 2
        expected.append([sines.mean(), (sines >= 0.25).mean(), (products <= 2).mean()])
    criteria = [
        cr.Orientation("x", pixelwise=True),
        cr.Disorientation("v", 0.25, weak=0.6),
        cr.Disorientation("v", 2, weak=0.6, product=True),
    ]
    np.testing.assert_allclose(np.transpose([c.scores(graph) for c in criteria]), expected)


def test_golden_axes():
    angles = np.radians([0, 30, 60])
    flat = of_axes(np.c_[np.cos(angles), np.sin(angles)])
    np.testing.assert_allclose(cr.Orientation("x").scores(flat), [0.25, 0.75, 0.25])
    a, b = np.radians([25, 46])
    solid = of_axes(
        [(np.cos(a), np.sin(a), 0), (np.cos(a), -np.sin(a), 0), (np.cos(b), 0, np.sin(b))]
    )
    assert rh.agglomerate(solid, cr.Orientation("x")).scores.round(4).tolist() == [0.5868, 0.5174]


@pytest.mark.parametrize("ndim", [2, 3])
def test_regions_with_no_direction_are_alike(ndim):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(ndim, ndim)))[0]
    tied, unsure, sure = (turn * top[:ndim] @ turn.T for top in ([2, 2, 1], [3, 2, 2], [1, 0, 0]))
    graph = of_axes([0 * tied, tied, unsure, sure])
    assert graph["x"].axis.any(1).tolist() == [False, False, True, True]
    far = 1 - 1 / ndim
    assert cr.Orientation("x").scores(graph) == pytest.approx([0, far, far, far, far, 0])
    assert cr.Orientation("x", min_confidence=0.7).scores(graph) == pytest.approx(
        [0, 0, far, 0, far, far]
    )


def test_a_grey_image_gives_physical_gradients_that_ignore_what_is_masked():
    y, x = np.mgrid[:8, :9]
    inside = (y + x) % 7 > 0
    stats = {"x": st.OrientationTensor(np.where(inside, 3 * (2 * y) + 4 * x, np.nan))}
    graph = rh.RegionGraph.from_labels(y // 4, mask=inside, spacing=(2, 1), stats=stats)
    np.testing.assert_allclose(graph["x"].axis, [[0.6, 0.8]] * 2, atol=0.02)
    with pytest.raises(ValueError, match="vectors of 2 components"):
        graph.with_stats(x=st.OrientationTensor(np.ones((8, 9, 3))))
