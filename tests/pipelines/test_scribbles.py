import numpy as np
import pytest
from scipy import ndimage as ndi

import rag_hier as rh

METHODS = ["texture", "spectral", "contour", "extinction", "stochastic", "grains"]


def discs():
    """Two bright discs on a dark ground, and which is which."""
    y, x = np.mgrid[:48, :80]
    truth = 1 * (np.hypot(y - 24, x - 20) < 14) + 2 * (np.hypot(y - 24, x - 60) < 14)
    return 100.0 * (truth > 0) + np.random.default_rng(0).normal(0, 4, truth.shape), truth


def strokes(ground, left, right, dtype=int):
    marks = np.zeros((48, 80), dtype)
    marks[4, 5:75], marks[8:44, 40], marks[24, 10:31], marks[24, 50:71] = (
        ground,
        ground,
        left,
        right,
    )
    return marks


@pytest.mark.parametrize("method", METHODS)
def test_values_come_back_as_the_labels_of_a_tree(method, tmp_path):
    (image, truth), marks = discs(), strokes(7, 2**40, -3)
    result = rh.segment(image, scribbles=marks, method=method)
    assert np.mean(result.labels == np.array([7, 2**40, -3])[truth]) > 0.95
    np.testing.assert_array_equal(result.labels[marks != 0], marks[marks != 0])
    assert result.table()["label"].tolist() == [-3, 7, 2**40]
    result.tree.save(tmp_path / "tree")
    tree = rh.Dendrogram.load(tmp_path / "tree")
    np.testing.assert_array_equal(tree.cut(3), result.labels)
    finest = tree.cut(tree.n_leaves)
    assert rh.metrics.variation_of_information(finest, result.labels).merge == pytest.approx(0)


@pytest.mark.parametrize(("method", "other"), [("texture", 2), ("spectral", 2), ("extinction", 1)])
def test_a_scribble_names_a_kind_or_a_place(method, other):
    image, truth = discs()
    labels = rh.segment(image, scribbles=strokes(1, 2, 0, np.uint8), method=method).labels
    assert np.mean(labels == np.array([1, 2, other])[truth]) > 0.95


def test_textures_are_found_where_they_were_not_marked():
    y, x = np.mgrid[:96, :96]
    truth = 1 + (y // 48 + x // 48) % 2
    image = np.sin(1.3 * np.where(truth == 1, y, x)) + np.random.default_rng(0).normal(
        0, 0.3, x.shape
    )
    marks = truth * ((abs(y - 24) < 2) & (abs(x % 48 - 24) < 14))
    assert np.mean(rh.segment(image, scribbles=marks).labels == truth) > 0.93


def test_classes_finer_than_any_region():
    rng = np.random.default_rng(0)
    truth = 1 + (ndi.gaussian_filter(rng.normal(size=(64, 64)), 1.5) > 0)
    marks = truth * (rng.random(truth.shape) < 0.1)
    assert np.mean(rh.segment(rng.normal(truth, 0.1), scribbles=marks).labels == truth) > 0.93


@pytest.mark.parametrize("method", METHODS)
def test_masked_pixels_and_marks_play_no_part_and_islands_get_a_class(method):
    (image, _), mask = discs(), np.ones((48, 80), bool)
    mask[44], mask[:, 38:42] = False, False
    first, second = (
        rh.segment(np.where(mask, image, fill), scribbles=marks, mask=mask, method=method).labels
        for fill, marks in [(0, strokes(1, 2, 3)), (np.nan, np.where(mask, strokes(1, 2, 3), 9))]
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(np.isin(first, [1, 2, 3]), mask)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("marks", [[[5]], [[0, 4, 0]], [[1, 2]], [[1, 0, 0], [0, 2, 1]]], ids=str)
def test_tiny_flat_images(method, marks):
    labels, given = (
        rh.segment(np.ones_like(marks), scribbles=marks, method=method).labels,
        np.array(marks),
    )
    np.testing.assert_array_equal(labels[given > 0], given[given > 0])
    assert set(labels.flat) == set(given.flat) - {0}


@pytest.mark.parametrize("method", ["texture", "extinction"])
def test_a_volume_with_channels_and_spacing(method):
    truth = np.broadcast_to(1 + (np.arange(24) > 9), (6, 20, 24))
    image = np.random.default_rng(0).normal([truth, -truth], 0.1)
    marks = truth * (np.arange(20)[:, None] == 9) * (abs(np.arange(24) - 9.5) > 2)
    result = rh.segment(image, scribbles=marks, method=method, channel_axis=0, spacing=(3, 1, 1))
    assert np.mean(result.labels == truth) > 0.95


def test_misuse_is_named():
    image, marks = discs()[0], strokes(1, 2, 3)
    for options, message in [
        ({"scribbles": 0 * marks}, "mark no pixel"),
        ({"scribbles": marks, "mask": marks == 0}, "mark no pixel"),
        ({"scribbles": marks.T}, "scribbles have shape"),
        ({"scribbles": marks / 2}, "whole numbers"),
        ({"scribbles": marks, "n_regions": 3}, "only one"),
        ({"scribbles": np.arange(image.size).reshape(image.shape)}, "extinction"),
    ]:
        with pytest.raises(ValueError, match=message):
            rh.segment(image, **options)
