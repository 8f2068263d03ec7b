import numpy as np
import pytest
import skimage.measure
import skimage.morphology
import skimage.segmentation
from numpy.testing import assert_array_equal
from scipy import ndimage as ndi

from rag_hier.partition import basins, flood, from_classes, superpixels
from rag_hier.partition._order import ascending

GRIDS = [((23, 31), 1), ((23, 31), 2), ((7, 9, 8), 1), ((7, 9, 8), 2), ((7, 9, 8), 3)]
DTYPES = [bool, "i1", "u1", ">u2", "i4", "u8", "f2", ">f4", "f8"]


def pieces(labels, connectivity=1):
    return skimage.measure.label(labels, connectivity=connectivity)


def flood_from_corner(image, **options):
    markers = np.zeros(image.shape, int)
    markers.flat[0] = 1
    return flood(image, markers, **options)


def fine_superpixels(image, **options):
    return superpixels(image, size=4, **options)


ALL = [basins, flood_from_corner, from_classes, fine_superpixels]


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS)
def test_basins_and_flood_equal_scikit_image_without_plateaus(shape, connectivity):
    rng = np.random.default_rng(0)
    relief = rng.random(shape)
    expected = skimage.segmentation.watershed(relief, connectivity=connectivity)
    assert_array_equal(basins(relief, connectivity=connectivity), expected)
    markers = rng.integers(1, 900, shape) * (rng.random(shape) < 0.02)
    expected = skimage.segmentation.watershed(relief, markers, connectivity)
    assert_array_equal(flood(relief, markers, connectivity=connectivity), expected)


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS)
def test_each_basin_is_connected_and_holds_one_minimum(shape, connectivity):
    relief = np.random.default_rng(1).integers(4, size=shape)
    minima = pieces(
        skimage.morphology.local_minima(relief, connectivity=connectivity), connectivity
    )
    labels = basins(relief, connectivity=connectivity)
    assert_array_equal(labels[minima > 0], minima[minima > 0])
    assert pieces(labels, connectivity).max() == labels.max() == minima.max()


@pytest.mark.compiled
def test_threads_change_nothing(monkeypatch):
    relief = ndi.uniform_filter(np.random.default_rng(2).integers(256, size=(800, 800), dtype="u1"))
    results = []
    for threads in 1, 3:
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        results.append([basins(relief), superpixels(relief)])
    assert_array_equal(*results)


def test_a_plateau_is_shared_equally():
    assert flood(np.zeros((1, 8)), [[1, 0, 0, 0, 0, 0, 0, 2]]).tolist() == [[1] * 4 + [2] * 4]
    assert basins([[0, 9, 9, 9, 9, 9, 9, 5]]).tolist() == [[1] * 4 + [2] * 4]


def test_a_hollow_entered_from_both_sides_is_shared():
    labels = flood([[0, 5, 1, 2, 3, 4, 5, 0]], [[1, 0, 0, 0, 0, 0, 0, 2]])
    assert labels.tolist() == [[1] * 4 + [2] * 4]


@pytest.mark.parametrize("spacing", [(1, 1, 1), (3, 1, 1.5), (1e-20, 2e-20, 7e-20)])
def test_plateaus_go_to_the_physically_nearest(spacing):
    shape = (9, 12, 15)
    points = np.array([[0, 2, 3], [3, 10, 1], [8, 5, 13], [6, 0, 7]])
    markers = np.zeros(shape, int)
    markers[tuple(points.T)] = 1, 2, 3, 4
    distances = np.abs(np.argwhere(markers >= 0)[:, None] - points) @ spacing
    labels = flood(np.ones(shape), markers, spacing=spacing).ravel()
    np.testing.assert_allclose(distances[np.arange(labels.size), labels - 1], distances.min(1))
    labels = basins(markers == 0, spacing=spacing)
    labels = np.argsort(labels[tuple(points.T)])[labels.ravel() - 1]
    slack = max(spacing) - min(spacing)  # distances run to the rim of a pit, not to the pit
    assert (distances[np.arange(labels.size), labels] <= distances.min(1) * 1.001 + slack).all()


def test_boolean_markers_and_unmarked_pieces():
    mask = [[1, 1, 1, 1, 1, 0, 1, 1]]
    markers = np.array([[1, 1, 0, 0, 1, 1, 0, 0]], bool)
    assert flood([[0, 1, 2, 1, 0, 0, 3, 4]], markers, mask=mask).tolist() == [
        [1, 1, 1, 2, 2, 0, 3, 3]
    ]


def test_close_heights_stay_distinct():
    assert basins(10**12 + np.array([[0, 2, 1]])).max() == 2
    assert from_classes(2**62 + np.array([[0, 1, 1]])).max() == 2


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS)
def test_pieces_of_classes(shape, connectivity):
    classes = np.random.default_rng(3).integers(-2, 3, shape)
    expected = pieces(classes + 3, connectivity)
    assert_array_equal(from_classes(classes, connectivity=connectivity), expected)
    labels = from_classes(classes, min_size=5, connectivity=connectivity)
    large = np.bincount(expected.ravel())[expected] >= 5
    assert len({*zip(labels[large], expected[large], strict=True)}) == labels.max()
    assert len(set(expected[large])) == labels.max()
    assert (np.diff(np.unique(labels, return_index=True)[1]) > 0).all()
    assert labels.min() == 1
    assert pieces(labels, connectivity).max() == labels.max()


def test_specks_with_no_large_neighbour_become_one_region():
    labels = from_classes([[1, 2, 3, 0, 4, 4, 4]], min_size=3, mask=[[1, 1, 1, 0, 1, 1, 1]])
    assert labels.tolist() == [[1, 1, 1, 0, 2, 2, 2]]


@pytest.mark.parametrize(("shape", "bands"), [((96, 120), 1), ((96, 120), 20), ((36, 48, 48), 3)])
def test_superpixels_are_connected_even_and_follow_edges(shape, bands):
    rng = np.random.default_rng(4)
    ball = min(shape) / 3 > np.linalg.norm(np.indices(shape).T - np.array(shape) / 2, axis=-1).T
    image = ball[..., None] * rng.uniform(1, 2, bands) + rng.normal(0, 0.1, (*shape, bands))
    labels = superpixels(image, channel_axis=-1)
    sizes = np.bincount(labels.ravel())[1:]
    assert pieces(labels).max() == labels.max()
    assert len(sizes) == pytest.approx(ball.size / 12**ball.ndim, rel=0.3)
    assert sizes.max() < 3 * 12**ball.ndim
    within = np.bincount(labels.ravel(), ball.ravel())[1:]
    rim = ball & ~ndi.binary_erosion(ball)
    assert np.minimum(within, sizes - within).sum() < rim.sum() / 3


def test_superpixels_ignore_range_and_unit_but_heed_spacing():
    image = np.random.default_rng(5).integers(256, size=(48, 48))
    for scale in 2.0**-100, 2.0**100:
        assert_array_equal(superpixels(image * scale, spacing=0.3), superpixels(image))
    assert ndi.find_objects(superpixels(image * 0, spacing=(3, 1)))[0] == np.s_[0:4, 0:12]


@pytest.mark.parametrize("partition", ALL)
def test_values_outside_the_mask_do_not_matter(partition):
    rng = np.random.default_rng(6)
    image, mask = rng.integers(5, size=(20, 30)), rng.random((20, 30)) < 0.7
    mask[0, 0] = True
    results = [partition(np.where(mask, image, fill), mask=mask) for fill in (0, 1e9, np.nan)]
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
    assert_array_equal(results[0] > 0, mask)
    assert pieces(results[0]).max() == results[0].max()


@pytest.mark.parametrize("partition", ALL)
def test_any_dtype_layout_and_size(partition):
    image = np.random.default_rng(7).integers(2, size=(12, 14))
    for dtype in DTYPES:
        odd = np.asfortranarray(image[::-1], dtype)[::-1]
        odd.flags.writeable = False
        assert_array_equal(partition(odd), partition(image))
    for shape in (1, 1), (1, 5), (5, 1), (1, 1, 1), (2, 1, 2):
        assert_array_equal(partition(np.ones(shape)), np.ones(shape))
    assert partition(image * 2.0**60, spacing=(1e-30, 1e30)).min() == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: basins([[0, np.nan]]), "mask="),
        (lambda: basins([0, 1]), "2 or 3"),
        (lambda: basins([[0, 1]], connectivity=3), "connectivity"),
        (lambda: flood([[0, 1]], [[0, 0]]), "no pixel"),
        (lambda: flood([[0, 1]], [[1, -1]]), "between 0"),
        (lambda: flood([[0, 1]], [[1]]), "shape"),
        (lambda: from_classes([[0.5, 1]]), "whole"),
        (lambda: superpixels(np.ones((9, 9)), size=0), "size"),
        (lambda: superpixels(np.ones((9, 9, 3))), "channel_axis"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("dtype", ["i1", "f4", "f8", "i8"])
def test_ascending_is_a_stable_argsort(dtype):
    rng = np.random.default_rng(8)
    values = rng.integers(-9, 9, 3000) * (1 + rng.integers(9, size=3000) * 2.0**-51)
    extremes = [0.0, -0.0, 0.0, np.inf, -np.inf] if dtype[0] == "f" else []
    values = np.append(values, extremes).astype(dtype)
    for part in values, values[:1], values[:0]:
        assert_array_equal(ascending(part), np.argsort(part, kind="stable"))
