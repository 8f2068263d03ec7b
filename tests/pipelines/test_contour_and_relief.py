import numba
import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_array_equal
from scipy import ndimage as ndi
from skimage.measure import label

import rag_hier as rh

SMOOTH = ["contour", "extinction", "stochastic"]
METHODS = [*SMOOTH, "grains"]
PHOTOGRAPH = skimage.data.astronaut()[::8, ::8]


def blocks(shape, n_channels, noise=0.02):
    """Four boxes of distinct colours."""
    y, x = np.indices(shape)[-2:]
    truth = 2 * (y > 0.4 * shape[-2]) + (x > 0.6 * shape[-1])
    colours = np.array([np.roll([0.1, 0.9, 0.65, 0.35], c) for c in range(n_channels)]).T
    return np.random.default_rng(0).normal(colours[truth], noise), truth


def assert_connected_cut(result, count):
    assert_array_equal(result.labels, result.tree.cut(count))
    assert result.labels.max() == label(result.labels, connectivity=1).max() == count


@pytest.mark.parametrize("method", SMOOTH)
@pytest.mark.parametrize("n_channels", [1, 2, 3, 9])
@pytest.mark.parametrize("shape", [(70, 90), (12, 40, 44)])
def test_plain_regions_are_found_and_counted(method, shape, n_channels):
    image, truth = blocks(shape, n_channels)
    result = rh.segment(image, method=method, channel_axis=-1)
    assert_connected_cut(result, 4)
    assert rh.metrics.matched_accuracy(result.labels, truth) > 0.97


@pytest.mark.parametrize("method", SMOOTH)
@pytest.mark.parametrize("count", [1, 7, 900, 64 * 64])
def test_any_count_gives_connected_regions(method, count):
    result = rh.segment(PHOTOGRAPH, method=method, n_regions=count, channel_axis=-1)
    assert_connected_cut(result, count)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 3), (7, 6, 1), (2, 3, 2, 5)])
@pytest.mark.parametrize("value", [0, -3e30])
def test_a_constant_image_is_one_region_unless_more_are_asked(method, shape, value):
    image, count = np.full(shape, value), min(5, np.prod(shape[:-1]))
    assert_connected_cut(rh.segment(image, method=method, channel_axis=-1), 1)
    assert_connected_cut(rh.segment(image, method=method, n_regions=count, channel_axis=-1), count)
    assert rh.segment(image, method=method, n_classes=count, channel_axis=-1).n_regions == count


@pytest.mark.parametrize("method", METHODS)
def test_a_class_lies_in_many_places(method):
    truth = np.zeros((60, 90), int)
    truth[10:30, 10:30] = truth[30:50, 55:80] = 1
    result = rh.segment(np.random.default_rng(0).normal(truth, 0.05), method=method, n_classes=2)
    assert rh.metrics.matched_accuracy(result.labels, truth) > 0.98
    assert_array_equal(result.labels, result.tree.cut(2))


@pytest.mark.parametrize("method", METHODS)
def test_depth_unit_threads_and_masked_values_change_nothing(method, monkeypatch):
    mask = np.ones((64, 64), bool)
    mask[20:24], mask[40:50, 10:20] = False, False
    options = {"method": method, "channel_axis": -1, "mask": mask}
    expected = rh.segment(PHOTOGRAPH, spacing=(2, 1), **options)
    assert_array_equal(expected.labels > 0, mask)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    for image in PHOTOGRAPH.astype(">u2") * 16, np.where(mask[..., None], PHOTOGRAPH / 255, np.nan):
        found = rh.segment(image, spacing=(2e-6, 1e-6), **options)
        assert_array_equal(found.labels, expected.labels)


@pytest.mark.parametrize("method", METHODS)
def test_grey_stored_as_rgb_is_grey(method):
    grey = PHOTOGRAPH[..., 1]
    found = rh.segment(np.dstack([grey] * 3), method=method, channel_axis=-1)
    assert_array_equal(found.labels, rh.segment(grey, method=method).labels)


@pytest.mark.parametrize("method", ["contour", "grains"])
def test_each_coin_is_a_region(method):
    table = rh.segment(skimage.data.coins(), method=method).table()
    coins = (table["area"] > 1000) & (table["area"] < 3300)
    assert np.count_nonzero(coins) == 24
    assert table["area"].max() + table["area"][coins].sum() > 0.97 * table["area"].sum()


def test_contours_of_a_large_image_stay_on_their_pixels():
    image, truth = blocks((900, 1000), 1)
    labels = rh.segment(image[..., 0], method="contour").labels
    assert rh.metrics.matched_accuracy(labels, truth) > 0.997


@pytest.mark.parametrize("spacing", [(1, 1), (2, 1), (1, 1, 1), (2, 1, 1)])
@pytest.mark.parametrize("sign", [1, -1])
def test_touching_grains_part_at_their_necks(spacing, sign):
    ndim = len(spacing)
    shape = np.array([28, 28, 72][-ndim:]) // spacing
    centres = np.ones(shape, bool)
    centres[*shape[:-1] // 2, [16, 34, 52]] = False
    distance, nearest = ndi.distance_transform_edt(centres, spacing, return_indices=True)
    truth = np.where(distance <= 11, nearest[-1], 0)
    image = np.random.default_rng(0).normal(sign * (truth > 0), 0.1)
    result = rh.segment(image, method="grains", spacing=spacing)
    assert_connected_cut(result, 4)
    assert result.labels.flat[0] == 1
    assert rh.metrics.matched_accuracy(result.labels, truth) > 0.96


@pytest.mark.parametrize("method", METHODS)
def test_extreme_spacing_and_a_hot_pixel_are_harmless(method):
    image = PHOTOGRAPH.astype(np.float32)
    image[5, 5] = 3e38
    assert rh.segment(image, method=method, channel_axis=-1).n_regions > 3
    options = {"n_regions": 5, "spacing": (1e-30, 1e30), "channel_axis": -1}
    assert rh.segment(image, method=method, **options).n_regions == 5


def test_noise_is_not_taken_for_contours():
    truth = np.hypot(*np.indices((120, 120)) - 55) < 30
    noise = np.random.default_rng(0).normal(0, 0.4, truth.shape)
    assert rh.segment(noise, method="contour").n_regions == 1
    labels = rh.segment(truth + noise, method="contour").labels
    assert rh.metrics.matched_accuracy(labels, truth) > 0.98
