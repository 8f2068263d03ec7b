"""The recipe for textures finds the regions of mosaics whose truth is known."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage as ndi
from skimage.measure import label

import rag_hier as rh
from rag_hier.metrics import matched_accuracy
from rag_hier.pipelines._texture._seams import FLOOR, Sharpness

pytestmark = pytest.mark.compiled


@pytest.mark.parametrize(
    ("shape", "count", "options"),
    [
        ((256, 256), 5, {"layout": "wavy"}),
        ((200, 320), 4, {"layout": "bands", "colour": True}),
        ((448, 448), 12, {}),
        ((48, 56, 64), 3, {}),
    ],
)
def test_regions_and_their_count(shape, count, options):
    image, truth = rh.data.mosaic(shape, count, **options)
    axis = -1 if image.ndim > truth.ndim else None
    given = rh.segment(image, n_regions=count, channel_axis=axis)
    assert matched_accuracy(given.labels, truth) > 0.95
    assert rh.segment(image, channel_axis=axis).n_regions == count


def test_a_class_lies_in_many_places():
    image, truth = rh.data.mosaic((320, 320), 4, layout="patches")
    assert matched_accuracy(rh.segment(image, n_classes=4).labels, truth) > 0.95


def test_small_spots_that_are_too_faint_alone_make_a_class():
    rng, (y, x) = np.random.default_rng(0), np.indices((300, 300))
    spots = np.hypot(y % 100 - 50, x % 100 - 50) < 18
    fine, coarse = (ndi.gaussian_filter(rng.normal(size=y.shape), s) * s for s in (0.8, 1.3))
    labels = rh.segment(np.where(spots, coarse, fine), n_classes=2).labels
    assert matched_accuracy(labels, spots) > 0.96


@pytest.mark.parametrize("name", ["brick", "grass", "gravel"])
def test_one_texture_is_one_region(name):
    assert rh.segment(getattr(skimage.data, name)()).n_regions == 1


def test_uneven_light_and_binary_grains_are_no_boundaries():
    gravel = skimage.data.gravel()[:256, :256]
    assert rh.segment(gravel * np.linspace(0.7, 1.3, 256)).n_regions == 1
    assert rh.segment(gravel > 128).n_regions == 1


def test_plain_shapes_get_their_outlines():
    y, x = np.indices((128, 128))
    disc, board = np.hypot(y - 60, x - 70) < 30, (y // 32 + x // 32) % 2
    assert matched_accuracy(rh.segment(disc).labels, disc) > 0.999
    squares = label(board + 1, connectivity=1)
    assert matched_accuracy(rh.segment(board, n_regions=16).labels, squares) > 0.99


@pytest.mark.parametrize("edge", range(24, 28))
def test_a_noisy_step_in_a_small_image(edge):
    right = np.indices((64, 64))[1] >= edge
    image = right + np.random.default_rng(edge).normal(0, 0.1, right.shape)
    assert matched_accuracy(rh.segment(image).labels, right) > 0.99


def test_many_noisy_bands():
    image, truth = rh.data.mosaic((192, 192), 3)
    rng = np.random.default_rng(0)
    cube = image[..., None] * rng.random(30) + rng.normal(0, 9, (192, 192, 30))
    assert matched_accuracy(rh.segment(cube, n_regions=3, channel_axis=-1).labels, truth) > 0.94


def test_thick_slices():
    image, truth = rh.data.mosaic((60, 56, 56), 3)
    labels = rh.segment(image[::3], n_regions=3, spacing=(3, 1, 1)).labels
    assert matched_accuracy(labels, truth[::3]) > 0.93


def test_other_cuts_of_the_tree_keep_to_the_textures():
    image, truth = rh.data.mosaic((256, 256), 5)
    tree = rh.segment(image, n_regions=2).tree
    assert matched_accuracy(tree.cut(5), truth) > 0.95
    finer = tree.cut(40)
    assert label(finer, connectivity=1).max() == 40
    assert np.median(np.bincount(finer.ravel())[1:]) > 300


def test_sharpness_compares_a_step_with_those_beside_it():
    tones, labels = np.array([[0, 1, 5, 8, 9], [7, 0, 0, 0, 3]]), [[1, 1, 2, 2, 3], [0] * 5]
    for turn in np.asarray, np.transpose:
        sharpness = {"sharpness": Sharpness(turn(tones))}
        graph = rh.RegionGraph.from_labels(turn(labels), stats=sharpness, background=0)
        expected = np.add([4, 1], FLOOR) / np.add([(1 + 3) / 2, (3 + 1) / 2], FLOOR)
        np.testing.assert_allclose(graph["sharpness"], np.log(expected))
