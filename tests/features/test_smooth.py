import numpy as np
import pytest
from scipy import ndimage as ndi

from rag_hier.features import smooth


def normalised(blur, values, mask):
    weights = blur(mask * 1.0)
    return np.where(mask, blur(values * mask) / np.where(mask, weights, 1), 0)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("shape", "spacing"),
    [
        ((30, 70, 5), (1, 1)),
        ((9, 4, 131), (2, 1)),
        ((1, 700, 2), (1, 1)),
        ((7, 8, 9, 2), (3, 1, 2)),
    ],
)
def test_gaussian_equals_scipys_normalised_convolution(shape, spacing, masked):
    rng = np.random.default_rng(0)
    values, mask = rng.random(shape), rng.random(shape[:-1]) > 0.3 * masked
    found = smooth(values, 2.2, spacing=spacing, mask=mask if masked else None)

    def blur(plane):
        return ndi.gaussian_filter(plane, 2.2 / np.array(spacing), mode="constant", truncate=3)

    for channel in 0, shape[-1] // 2, -1:
        expected = normalised(blur, values[..., channel], mask)
        np.testing.assert_allclose(found[..., channel], expected, rtol=1e-5)


def test_box_is_the_mean_of_the_window():
    volume = np.random.default_rng(0).random((9, 10, 11))
    found = smooth(volume, 2, window="box", channel_axis=None)
    assert found[4, 5, 0] == pytest.approx(volume[2:7, 3:8, :3].mean())


def test_the_result_has_the_axes_of_the_input():
    values = np.random.default_rng(0).random((2, 12, 13))
    np.testing.assert_allclose(smooth(values, 2, channel_axis=0)[1], smooth(values[1], 2), 1e-6)


def test_extreme_windows():
    image = np.random.default_rng(0).random((6, 7), np.float32)
    np.testing.assert_allclose(smooth(image, 1e308), image.mean(), rtol=1e-5)
    np.testing.assert_array_equal(smooth(image, 0), image)
    assert not np.shares_memory(smooth(image, 0), image)
    with pytest.raises(ValueError, match="sigma"):
        smooth(image, -1)
