import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi

from rag_hier.features import derivatives, gradient, hue_gradient, lsh, lsh_gradient, smooth

RED, CYAN = (1.0, 0.0, 0.0), (0.0, 1.0, 1.0)


def noise(*shape):
    return np.random.default_rng(0).random(shape)


def neighbourhoods(values, mask, connectivity):
    """Each pixel of the mask, with its value and then those of its neighbours."""
    points = np.argwhere(mask)
    for point in points:
        gaps = np.abs(points - point)
        near = (gaps.max(axis=1) == 1) & (gaps.sum(axis=1) <= connectivity)
        yield tuple(point), values[tuple(np.vstack([point, points[near]]).T)]


DEFINITIONS = {
    "morphological": lambda z: np.linalg.norm(np.ptp(z, axis=0)),
    "multivariate": lambda z: np.linalg.norm(z - z[0], axis=1).max(),
    "diameter": lambda z: np.linalg.norm(z - z[:, None], axis=2).max(),
}


@pytest.mark.parametrize("method", DEFINITIONS)
@pytest.mark.parametrize(("shape", "connectivity"), [((6, 7), 1), ((6, 7), 2), ((3, 4, 5), 3)])
def test_equals_the_definition(method, shape, connectivity):
    image = noise(*shape, 4)
    mask = image[..., 0] > 0.3
    expected = np.zeros(shape)
    for point, values in neighbourhoods(image, mask, connectivity):
        expected[point] = DEFINITIONS[method](values)
    found = gradient(image, method, connectivity=connectivity, channel_axis=-1, mask=mask)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_per_channel_equals_scipy_across_tiles():
    image = noise(2, 400, 400)
    found = gradient(image, "morphological", per_channel=True, connectivity=2, channel_axis=0)
    np.testing.assert_allclose(found, ndi.morphological_gradient(image, (1, 3, 3)), atol=1e-6)


@pytest.mark.parametrize("spacing", [(1, 1), (1, 3), (4, 1, 2)])
def test_gaussian_is_the_norm_of_numpys_differences(spacing):
    image = noise(*(9, 10, 11)[: len(spacing)], 2)
    options = {"spacing": np.multiply(spacing, 1e-9), "channel_axis": -1}
    blurred = smooth(image, 1, **options)
    expected = np.stack(np.gradient(blurred, *spacing, axis=range(len(spacing))), axis=-1)
    np.testing.assert_allclose(derivatives(image, **options), expected, atol=2e-6)
    norm = np.linalg.norm(expected, axis=(-2, -1))
    np.testing.assert_allclose(gradient(image, **options), norm, atol=2e-6)


@pytest.mark.parametrize("method", ["gaussian", *DEFINITIONS])
def test_a_ramp_is_as_steep_along_a_coarse_axis(method):
    y, x = np.mgrid[:9, :9] * np.reshape([5.0, 1.0], (2, 1, 1))
    along = [gradient(ramp, method, sigma=0, spacing=(5, 1))[4, 4] for ramp in (y, x)]
    assert along[0] == pytest.approx(along[1])


@pytest.mark.parametrize("sigma", [0.6, 1, 5])
def test_a_flat_image_has_no_gradient_at_any_border(sigma):
    mask = noise(20, 30, 40) > 0.3
    assert not gradient(np.full(mask.shape, 0.7), sigma=sigma, mask=mask).any()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_squares_neither_overflow_nor_vanish(scale):
    image = noise(8, 9)
    np.testing.assert_allclose(gradient(image * scale) / scale, gradient(image), atol=1e-6)


def test_integers_do_not_wrap():
    assert gradient(np.int8([[-128, 127]]), "morphological").tolist() == [[255, 255]]


def test_lsh_of_known_colours():
    colours = [RED, (1, 1, 0), (0.8, 0.4, 0.2), (0.2, 0.6, 0.7), (0.3, 0.3, 0.3)]
    expected = [(1 / 3, 1, 0), (2 / 3, 1, 1 / 6), (0.466667, 0.5, 0.05), (0.5, 0.45, 0.527778)]
    np.testing.assert_allclose(lsh([colours])[0], [*expected, (0.3, 0, 0)], atol=1e-6)


def test_lsh_equals_the_formula_by_sectors():
    colours = list(itertools.product([0, 40, 130, 255], repeat=3))
    for colour, found in zip(colours, lsh(np.uint8([colours]))[0], strict=True):
        r, g, b = np.divide(colour, 255)
        low, middle, high = sorted((r, g, b))
        light = (r + g + b) / 3
        saturation = 1.5 * max(high - light, light - low)
        sectors = [r > g >= b, g >= r > b, g > b >= r, b >= g > r, b > r >= g, r >= b > g]
        k = np.argmax(sectors)
        shift = (-1) ** k * (high + low - 2 * middle) / (2 * saturation) if any(sectors) else 0.5
        hue = round((k + 0.5 - shift) / 6, 9) % 1
        np.testing.assert_allclose(found, (light, saturation, hue), atol=1e-6)


@pytest.mark.parametrize("stable", [False, True])
def test_lsh_gradient_equals_the_definition(stable):
    image = noise(3, 4, 5, 3)
    mask = image[..., 0] > 0.2
    found = lsh_gradient(image, stable=stable, connectivity=2, mask=mask)
    hue = hue_gradient(lsh(image)[..., 2] - 2, connectivity=2, mask=mask)
    for point, values in neighbourhoods(lsh(image), mask, 2):
        light, s, h = values.T
        arcs = np.abs(np.angle(np.exp(2j * np.pi * (h - h[0])))) / np.pi
        weights = np.minimum(s, s[0]) if stable else s[0]
        expected = (weights * arcs).max() + (1 - s[0]) * np.ptp(light) + np.ptp(s)
        assert (found[point], hue[point]) == pytest.approx((expected, arcs.max()), abs=1e-5)


def test_only_the_stable_gradient_ignores_the_hue_of_near_greys():
    def beside_red(colour, **options):
        return lsh_gradient([[RED, colour]], **options)[0, 0]

    greys = (0.5, 0.501, 0.501), (0.501, 0.5, 0.5)
    assert [beside_red(g, stable=False) for g in greys] == pytest.approx([1.999, 0.999], abs=1e-4)
    assert [beside_red(g) for g in greys] == pytest.approx([1, 1], abs=2e-3)
    assert beside_red(CYAN) == lsh_gradient([[(0, 0, 0), (1, 1, 1)]])[0, 0] == 1


def test_colours_of_unknown_range_are_refused():
    with pytest.raises(ValueError, match="value of white"):
        lsh(255 * noise(5, 5, 3))
    with pytest.raises(ValueError, match="3 channels"):
        lsh_gradient(noise(5, 5, 4))
