from functools import partial

import dask.array as da
import numpy as np
import pytest
from skimage.measure import label

import rag_hier as rh
from rag_hier import features, partition
from rag_hier._checks import is_lazy
from rag_hier.partition._superpixels import AFFORDABLE_HALO

rng = np.random.default_rng(0)
COLOURS = rng.random((3, 70, 45))
VOLUME = rng.random((20, 24, 22))
MASK = rng.random((70, 45)) < 0.9
MASK[:40, :25] = False


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("granulometry", {"sizes": (1, 3), "spacing": (2, 1)}),
        ("granulometry", {"sizes": (2,), "elements": [np.ones((5, 3))], "spacing": (3, 1)}),
        ("smooth", {"sigma": 3}),
        ("gradient", {"sigma": 2}),
        ("gradient", {"method": "morphological", "per_channel": True}),
        ("derivatives", {}),
        ("gabor", {"wavelengths": [5]}),
        ("laws", {"n_scales": 2}),
        ("lsh", {}),
        ("lsh_gradient", {}),
        ("tones", {}),
        ("classify", {"n_classes": 3}),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value encountered in scalar")  # scratch, uncompiled
def test_descriptors_equal_those_in_memory(name, options):
    image, function = np.where(MASK, COLOURS, np.nan), getattr(features, name)
    lazy = da.from_array(image, (1, 34, 22)), da.from_array(MASK, 35)
    found = function(lazy[0], mask=lazy[1], channel_axis=0, **options)
    expected = function(image, mask=MASK, channel_axis=0, **options)
    assert is_lazy(found)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_grey_volume_has_the_same_orientations_and_factors():
    lazy = da.from_array(VOLUME, 12)
    for found, expected in zip(*(features.orientation(x, 1) for x in (lazy, VOLUME)), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    factors = [features.PCA(2).fit_transform(features.derivatives(x)) for x in (lazy, VOLUME)]
    np.testing.assert_allclose(*factors, atol=1e-4)


@pytest.mark.parametrize(("shape", "connectivity"), [((31, 29), 1), ((31, 29), 2), ((7, 8, 9), 3)])
def test_connected_pieces_are_exact_however_they_wind(shape, connectivity):
    classes = np.random.default_rng(1).integers(0, 3 * connectivity, shape)
    lazy = da.from_array(classes, 10 if len(shape) == 2 else 4)
    found = partition.from_classes(lazy, mask=lazy > 0, connectivity=connectivity).compute()
    expected = label(classes, connectivity=connectivity)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("function", [partition.basins, partial(partition.superpixels, size=6)])
def test_fine_partitions_have_no_seams(function):
    image = features.smooth(np.random.default_rng(2).random((110, 100)), 1.5)
    mask = np.hypot(*np.indices(image.shape)) > 70
    found = function(da.from_array(image, 37), mask=mask)
    assert is_lazy(found)
    assert rh.metrics.matched_accuracy(found, function(image, mask=mask)) > 0.998
    assert np.array_equal(np.unique(found.compute()), np.arange(label(found.compute()).max() + 1))


def test_superpixels_too_wide_for_an_exact_halo_are_still_connected(monkeypatch):
    monkeypatch.setitem(AFFORDABLE_HALO, 2, 8)
    image = np.random.default_rng(3).random((120, 120))
    found = partition.superpixels(da.from_array(image, 40), size=7, compactness=0.5).compute()
    assert label(found, connectivity=1).max() == found.max()
    assert (found[39::40][:2] != found[40::40]).mean() < 1.5 * (found[1:] != found[:-1]).mean()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: features.leveling(x, x),
        lambda x: partition.flood(x, x),
        lambda x: rh.watershed.extinction_tree(x),
        lambda x: rh.watershed.contour_density(x, n_germs=5),
        lambda x: rh.segment(x, method="stochastic"),
        lambda x: rh.segment(x, scribbles=np.eye(32, dtype=int)),
        lambda x: rh.Segmenter().fit(x, np.eye(32, dtype=int)),
    ],
)
def test_what_needs_the_whole_image_says_so_before_reading_it(unreadable, call):
    with pytest.raises((TypeError, ValueError), match="in memory"):
        call(unreadable((32, 32)))


def test_filters_read_nothing_and_check_their_arguments_at_once(unreadable):
    huge = unreadable((60_000, 60_000), 20_000)
    assert features.gradient(huge).shape == huge.shape
    with pytest.raises(ValueError, match="sigma"):
        features.smooth(huge, -1)
    with pytest.raises(ValueError, match="connectivity"):
        partition.basins(huge, connectivity=3)
