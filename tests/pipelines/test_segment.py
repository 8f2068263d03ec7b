"""What `segment` promises with every method, and its table."""

import math

import numba
import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from skimage.measure import label

import rag_hier as rh
from rag_hier.pipelines import Segmentation

METHODS = ["texture", "contour", "spectral", "extinction", "stochastic", "grains"]
every_method = pytest.mark.parametrize("method", METHODS)
pytestmark = pytest.mark.compiled


def discs(shape=(48, 56)):
    """Three bright balls on a noisy ground."""
    grid, image = np.indices(shape).T, np.random.default_rng(0).normal(50, 4, shape)
    for place, tone in (0.2, 150), (0.5, 190), (0.8, 230):
        inside = min(shape) / 6 > np.linalg.norm(grid - place * np.array(shape), axis=-1).T
        image[inside] += tone - 50
    return image.round().astype(np.uint8)


@every_method
@pytest.mark.parametrize("shape", [(48, 56), (18, 20, 22)])
@pytest.mark.parametrize("count", [None, 1, 4, 60])
def test_regions_are_connected_counted_and_cut_from_the_tree(method, shape, count):
    result = rh.segment(discs(shape), n_regions=count, method=method)
    found = result.n_regions
    assert found == (count or found) == label(result.labels, connectivity=1).max()
    assert np.unique(result.labels).tolist() == list(range(1, found + 1))
    np.testing.assert_array_equal(result.tree.cut(n_regions=found), result.labels)
    linkage = result.tree.to_linkage()
    assert is_valid_linkage(linkage)
    assert is_monotonic(linkage)


@every_method
@pytest.mark.parametrize("count", [1, 2, 9])
def test_classes_are_counted_and_cut_from_the_tree(method, count):
    result = rh.segment(discs(), n_classes=count, method=method)
    assert np.unique(result.labels).tolist() == list(range(1, count + 1))
    np.testing.assert_array_equal(result.tree.cut(n_regions=count), result.labels)


@every_method
def test_a_mask_in_pieces(method):
    image, mask = discs(), np.ones((48, 56), bool)
    mask[:, 18:20] = mask[5, 40] = False
    first, *others = (
        rh.segment(np.where(mask, image, fill), n_regions=5, method=method, mask=mask).labels
        for fill in (0, 1e9, np.nan)
    )
    np.testing.assert_array_equal(first > 0, mask)
    assert first.max() == label(first, connectivity=1).max() == 5
    for other in others:
        np.testing.assert_array_equal(other, first)
    np.testing.assert_array_equal(
        rh.segment(image, n_classes=1, method=method, mask=mask).labels, mask
    )
    with pytest.raises(ValueError, match="2 separate pieces"):
        rh.segment(image, n_regions=1, method=method, mask=mask)


@every_method
def test_type_layout_unit_and_threads_change_nothing(method, monkeypatch):
    def labels(image, spacing=(1, 2)):
        return rh.segment(image, n_regions=4, method=method, spacing=spacing).labels

    image = discs()
    image.flags.writeable = False
    expected = labels(image)
    for twin in image.astype(">u2") * 257, image / 255, np.asfortranarray(image, np.float32):
        np.testing.assert_array_equal(labels(twin), expected)
    np.testing.assert_array_equal(labels(image, (3e-7, 6e-7)), expected)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    np.testing.assert_array_equal(labels(image), expected)


@every_method
def test_channels_may_be_on_any_axis(method):
    image = np.stack([discs(), discs()[::-1], discs() // 2])
    first = rh.segment(image, n_regions=3, method=method, channel_axis=0)
    last = rh.segment(np.moveaxis(image, 0, -1), n_regions=3, method=method, channel_axis=-1)
    np.testing.assert_array_equal(first.labels, last.labels)


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (40, 1), (3, 3), (1, 1, 5), (20, 20)])
def test_tiny_constant_and_binary_images(method, shape):
    size = math.prod(shape)
    assert rh.segment(np.full(shape, 7), method=method).n_regions == 1
    for image in np.zeros(shape), np.random.default_rng(0).random(shape) < 0.5:
        for count in {min(2, size), size}:
            assert rh.segment(image, n_regions=count, method=method).n_regions == count
        assert rh.segment(image, n_classes=min(2, size), method=method).n_regions == min(2, size)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"image": np.ones((8, 8, 3))}, ValueError, "channel_axis=-1"),
        ({"image": np.ones((0, 8))}, ValueError, "empty"),
        ({"image": np.ones(8)}, ValueError, "2 or 3"),
        ({"image": np.ones((8, 8), complex)}, TypeError, "complex"),
        ({"image": np.full((8, 8), np.nan)}, ValueError, "mask="),
        ({"mask": np.ones((8, 9), bool)}, ValueError, "shape"),
        ({"mask": np.zeros((8, 8), bool)}, ValueError, "empty"),
        ({"n_regions": 65}, ValueError, "between 1 and 64"),
        ({"n_classes": 0}, ValueError, "between 1 and 64"),
        ({"n_regions": 2.5}, TypeError, "whole number"),
        ({"n_regions": 2, "n_classes": 2}, ValueError, "only one"),
        ({"method": "magic"}, ValueError, "'texture'"),
        ({"spacing": (1, 0)}, ValueError, "positive"),
    ],
)
def test_errors_name_their_cause(options, error, message):
    with pytest.raises(error, match=message):
        rh.segment(**{"image": np.ones((8, 8))} | options)


def table_of(labels, pixels, spacing):
    graph = rh.RegionGraph.from_labels(labels, spacing=spacing, background=0)
    tree = rh.Dendrogram(np.arange(graph.n_nodes), [], graph=graph)
    return Segmentation(labels, tree, pixels).table()


@pytest.mark.parametrize("spacing", [(0.5, 0.5), (0.5, 0.2), (0.5, 0.5, 0.5), (0.8, 0.4, 0.5)])
def test_the_table_of_a_ball(spacing):
    ndim, radius, centre = len(spacing), 10, np.array([12.1, 13.2, 14.3])[: len(spacing)]
    places = np.indices((28 / np.array(spacing)).astype(int)).T * spacing
    ball = radius > np.linalg.norm(places - centre, axis=-1).T
    table = table_of(2 - ball, np.where(ball, 3.0, 8.0)[..., None], spacing)
    size = math.pi * radius**2 if ndim == 2 else 4 / 3 * math.pi * radius**3
    assert table["label"].tolist() == [1, 2]
    assert table["area"].sum() == pytest.approx(ball.size * math.prod(spacing))
    assert table["area"][0] == pytest.approx(size, rel=0.01)
    assert table["equivalent_diameter"][0] == pytest.approx(2 * radius, rel=0.01)
    assert table["perimeter"][0] == pytest.approx(ndim * size / radius, rel=0.015)
    assert [table[f"centroid_{axis}"][0] for axis in range(ndim)] == pytest.approx(centre, abs=0.05)
    assert table["mean"].tolist() == [3, 8]
    assert table["touches_border"].tolist() == [False, True]


def test_the_table_has_a_mean_per_channel_and_counts_the_mask_as_a_border():
    labels = np.pad([[5, 9, 7, 0]], 1, constant_values=7)
    table = table_of(labels, np.dstack([labels, -labels]).astype(float), (1, 1))
    assert table["label"].tolist() == table["mean_0"].tolist() == [5, 7, 9]
    assert table["mean_1"].tolist() == [-5, -7, -9]
    assert table["touches_border"].tolist() == [False, True, False]
    labels[1, 3] = 0
    assert table_of(labels, labels[..., None], (1, 1))["touches_border"].tolist()[2]


@pytest.mark.parametrize(
    ("offset", "scale", "dtype"),
    [(1e12, 1, float), (2**30, 1, np.int32), (0, 1e-60, float), (0, 1e60, float)],
)
@pytest.mark.parametrize("method", ["texture", "extinction"])
def test_contrast_that_float32_would_lose(offset, scale, dtype, method):
    truth = np.tile(np.arange(64) > 31, (64, 1))
    values = 20 * truth + np.random.default_rng(0).integers(3, size=truth.shape)
    image, mask = (offset + scale * values).astype(dtype), np.ones(truth.shape, bool)
    image[0], mask[0] = 0, False
    result = rh.segment(image, n_regions=2, method=method, mask=mask)
    assert rh.metrics.matched_accuracy(result.labels, truth, mask=mask) > 0.98
    assert (result.table()["mean"] - offset) / scale == pytest.approx([1, 21], abs=0.7)
