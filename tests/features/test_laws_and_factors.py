"""Laws' energies against SciPy's filters, and the autocorrelation factors against a model."""

import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi

from rag_hier import features as ft

MASKS = np.array([[1, 2, 1], [-2, 0, 2], [-1, 2, -1]]) / 4


def naive_laws(image, steps):
    found = []
    for scale in steps:
        outputs = []
        for masks in itertools.product(MASKS, repeat=image.ndim):
            response = image
            for axis, (mask, step) in enumerate(zip(masks, scale, strict=True)):
                taps = np.zeros(2 * step + 1)
                taps[::step] = mask
                response = ndi.correlate1d(response, taps, axis)
            outputs.append(response)
        image, *details = outputs
        found += details
    return np.abs(np.stack(found, axis=-1))


@pytest.mark.parametrize(
    ("shape", "spacing", "steps"),
    [
        ((20, 23), None, [(1, 1), (2, 2), (4, 4)]),
        ((20, 23), (1, 2), [(1, 1), (2, 1), (4, 2)]),
        ((9, 10, 11), None, [(1, 1, 1), (2, 2, 2)]),
    ],
)
def test_laws_equals_separable_filters(shape, spacing, steps):
    image = np.random.default_rng(0).random((*shape, 2))
    expected = np.concatenate([naive_laws(image[..., c], steps) for c in range(2)], axis=-1)
    found = ft.laws(image, len(steps), channel_axis=-1, spacing=spacing)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_factors_find_a_faint_step_under_strong_noise():
    rng, n = np.random.default_rng(0), 4000
    step = (np.arange(n) >= n // 2) * 6.0
    sources = np.c_[step + rng.normal(size=n), 2 * rng.normal(size=(n, 3))]
    mixed = sources @ np.linalg.qr(rng.normal(size=(4, 4)))[0] * [1, 10, 100, 1000]
    factors = ft.autocorrelation_factors(mixed, np.c_[np.arange(n - 1), np.arange(1, n)], 3)
    assert factors.shape == (n, 3)
    assert abs(np.corrcoef(factors[:, 0], sources[:, 0])[0, 1]) > 0.99
    np.testing.assert_allclose(factors[: n // 2].std(axis=0), 1, atol=0.15)


@pytest.mark.parametrize(("n", "edges"), [(1, []), (2, [(0, 1)]), (3, []), (3, [(0, 1), (1, 2)])])
def test_factors_of_constant_descriptors_are_zero(n, edges):
    np.testing.assert_array_equal(ft.autocorrelation_factors(np.full((n, 2), 7), edges), 0)


@pytest.mark.parametrize(
    ("descriptors", "edges", "message"),
    [([1, 2], [(0, 1)], "one row"), ([[np.nan]], [], "finite"), ([[1], [2]], [(0, 2)], "0 to 1")],
)
def test_factors_refuse_bad_input(descriptors, edges, message):
    with pytest.raises(ValueError, match=message):
        ft.autocorrelation_factors(descriptors, edges)
