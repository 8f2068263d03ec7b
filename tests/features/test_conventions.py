"""What holds for every function of the package."""

import numpy as np
import pytest

from rag_hier import features as ft

# Each local filter, with the distance beyond which it reads nothing.
FILTERS = {
    "granulometry": (lambda image, **k: ft.granulometry(image, (1, 3), **k), 6),
    "smooth": (lambda image, **k: ft.smooth(image, 2, channel_axis=None, **k), 6),
    "gradient": (ft.gradient, 4),
    "diameter": (lambda image, **k: ft.gradient(image, "diameter", **k), 1),
    "hue_gradient": (ft.hue_gradient, 1),
    "derivatives": (ft.derivatives, 4),
    "orientation": (lambda image, **k: ft.orientation(image, 1, **k).confidence, 7),
    "laws": (lambda image, **k: ft.laws(image, 2, **k), 3),
    "gabor": (lambda image, **k: ft.gabor(image, [4], **k), 7),
}
FUNCTIONS = {name: function for name, (function, _) in FILTERS.items()} | {
    "leveling": lambda image, **k: ft.leveling(image, np.ones(image.shape), **k),
    "classify": lambda image, **k: ft.classify(image, 3, channel_axis=None, **k),
    "pca": lambda image, **k: ft.PCA().fit_transform(image, channel_axis=None, **k),
}
every_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
every_filter = pytest.mark.parametrize(("function", "reach"), FILTERS.values(), ids=FILTERS)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 100, shape).astype(np.float32)


@every_function
@pytest.mark.parametrize("shape", [(12, 13), (5, 6, 7)])
def test_values_outside_the_mask_change_nothing(function, shape):
    image = noise(*shape)
    mask = image % 4 > 0
    first, *others = (function(np.where(mask, image, fill), mask=mask) for fill in (0, 1e9, np.nan))
    assert np.isfinite(first).all()
    assert not first[~mask].any()
    for other in others:
        np.testing.assert_array_equal(other, first)


@every_function
def test_a_mask_acts_like_the_border(function):
    image, mask = noise(12, 13), np.zeros((12, 13), bool)
    mask[2:9, 3:] = True
    np.testing.assert_allclose(
        function(image, mask=mask)[2:9, 3:], function(image[2:9, 3:]), atol=1e-4
    )


@every_function
def test_any_dtype_and_layout(function):
    image = noise(9, 10)
    image.flags.writeable = False
    expected = function(image)
    twins = [image.astype(dtype) for dtype in ("u1", "i1", ">u2", "i8", "f2", ">f4", "g")]
    for twin in *twins, np.asfortranarray(image), image.repeat(2, axis=1)[:, ::2]:
        np.testing.assert_array_equal(function(twin), expected)


@every_function
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (1, 1, 1), (2, 1, 5)])
def test_thin_flat_huge_and_tiny_images(function, shape):
    for scale in 0, 1e-40, 1e35:
        found = function((noise(*shape) - 50) * scale)
        assert found.shape[: len(shape)] == shape
        assert np.isfinite(found).all()


@every_function
def test_bad_images_are_refused(function):
    for image, message in (np.full((5, 5), np.nan), "mask="), (np.ones((0, 5)), "empty"):
        with pytest.raises(ValueError, match=message):
            function(image)
    with pytest.raises(TypeError, match="complex"):
        function(np.ones((5, 5), complex))


@every_filter
def test_a_block_with_its_halo_gives_the_same_values(function, reach):
    image = noise(140, 30)
    block = function(image[60 - reach : 80 + reach])[reach:-reach]
    np.testing.assert_allclose(block, function(image)[60:80], atol=1e-4)


@every_filter
def test_spacing_has_no_unit(function, reach):
    image = noise(12, 13)
    np.testing.assert_array_equal(
        function(image, spacing=(0.6e-6, 0.1e-6)), function(image, spacing=(6, 1))
    )
    assert np.isfinite(function(image, spacing=(1e30, 1e-30))).all()


def test_values_whose_differences_overflow_are_refused():
    with pytest.raises(ValueError, match="missing data"):
        ft.granulometry(np.float32([[-3.4e38, 3.4e38]]))
