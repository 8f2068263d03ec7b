import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as ndi
from skimage.color import rgb2lab

from rag_hier import features


def test_lab_is_cie_lab_whatever_the_gain_and_offset():
    image = np.random.default_rng(0).integers(16, size=(20, 20, 3)) / 15
    found = features.lab(700 * image - 90, channel_axis=-1)
    assert_allclose(found, rgb2lab(image) * [1, 1.5, 1.5], atol=0.1)


@pytest.mark.parametrize(("n_channels", "kept"), [(1, 1), (2, 2), (7, 3)])
def test_other_images_get_their_tones(n_channels, kept):
    found = features.lab(np.random.default_rng(0).random((9, 9, n_channels)), channel_axis=-1)
    assert found.shape == (9, 9, kept)


@pytest.mark.parametrize("shape", [(30, 34), (20, 21, 22)])
def test_class_gradient_is_the_slope_of_the_roots_of_the_shares(shape):
    classes = np.random.default_rng(0).integers(3, size=shape)
    roots = [
        np.sqrt(ndi.gaussian_filter(1.0 * (classes == c), 2, truncate=3) + 0.01) for c in range(3)
    ]
    expected = 2 * np.sqrt(sum(np.square(np.gradient(root)).sum(axis=0) for root in roots))
    core = (slice(7, -7),) * len(shape)
    assert_allclose(features.class_gradient(classes, 2)[core], expected[core], atol=1e-5)


def test_class_gradient_ignores_what_the_mask_hides():
    mask = np.random.default_rng(0).random((40, 40)) < 0.7
    assert_array_equal(features.class_gradient(np.where(mask, 2, np.nan), mask=mask), 0)
    with pytest.raises(ValueError, match="negative"):
        features.class_gradient(-1 * mask)
