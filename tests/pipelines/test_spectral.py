import numpy as np
import pytest
from scipy import linalg
from skimage.measure import label

import rag_hier as rh
from rag_hier.pipelines import _spectral
from rag_hier.pipelines._spectral import _classes


def segment(image, **options):
    return rh.segment(image, method="spectral", channel_axis=-1, **options)


def fields(kinds, side=12, bands=30, seed=0):
    """Square fields of faintly different spectra, under three bands of strong noise."""
    rng = np.random.default_rng(seed)
    truth = np.kron(kinds, np.ones((side,) * np.ndim(kinds), int))
    noise = rng.normal(size=(*truth.shape, bands)) * np.where(np.arange(bands) < 3, 50, 1)
    return rng.normal(size=(truth.max() + 1, bands))[truth] + noise, truth


def test_classes_are_found_in_many_places():
    image, truth = fields(np.random.default_rng(1).integers(4, size=(8, 8)))
    result = segment(image, n_classes=4)
    assert rh.metrics.matched_accuracy(result.labels, truth) > 0.97
    np.testing.assert_array_equal(result.labels, result.tree.cut(4))


def test_a_large_scene_goes_by_superpixels_and_samples(monkeypatch):
    monkeypatch.setattr(_spectral, "MOST_PIXELS", 5000)
    monkeypatch.setattr(_spectral, "N_SUPERPIXELS", 1000)
    monkeypatch.setattr(_classes, "MOST_ROWS", 30)
    image, truth = fields(np.random.default_rng(1).integers(3, size=(8, 8)))
    assert rh.metrics.matched_accuracy(segment(image, n_classes=3).labels, truth) > 0.97


def test_a_drifting_spectrum_is_cut_into_zones():
    rng = np.random.default_rng(0)
    image = np.linspace(0, 1, 90)[:, None] * rng.normal(size=12) + rng.normal(0, 0.2, (60, 90, 12))
    assert label(segment(image, n_classes=3).labels, connectivity=1).max() == 3


@pytest.mark.parametrize("kinds", [[[0, 1, 2], [3, 4, 0]], [[0, 0], [0, 0]], [[[0, 1], [2, 0]]]])
def test_the_count_of_regions_is_estimated(kinds):
    image, truth = fields(kinds, side=18)
    expected = label(truth + 1, connectivity=1)
    result = segment(image)
    assert result.n_regions == expected.max()
    assert rh.metrics.matched_accuracy(result.labels, expected) > 0.95


@pytest.mark.parametrize("count", [1, 2, 7, 150, 576])
def test_counts_are_exact(count):
    image, _ = fields([[0, 1], [2, 3]])
    regions, classes = segment(image, n_regions=count), segment(image, n_classes=count)
    assert label(regions.labels, connectivity=1).max() == regions.n_regions == count
    assert classes.n_regions == count


@pytest.mark.parametrize("options", [{}, {"n_regions": 4}, {"n_classes": 3}], ids=str)
def test_units_and_masked_values_change_nothing(options):
    image, _ = fields([[0, 1, 2], [1, 2, 0]])
    mask = np.broadcast_to(np.arange(36) % 20 > 2, (24, 36))
    expected = segment(image * mask[..., None], mask=mask, **options).labels
    gains = 2.0 ** np.arange(-60, 60, 4)
    other = np.where(mask[..., None], image * gains, np.nan)
    np.testing.assert_array_equal(
        segment(other, mask=mask, spacing=2**-20, **options).labels, expected
    )
    np.testing.assert_array_equal(expected > 0, mask)


def test_a_mask_of_specks_has_classes():
    image, truth = fields([[0, 1], [1, 0]])
    mask = np.indices(truth.shape).sum(axis=0) % 2 == 0
    labels = segment(image[..., 3:], mask=mask, n_classes=2).labels
    assert rh.metrics.matched_accuracy(labels, truth, mask=mask) > 0.95


def test_a_hot_pixel_hides_nothing():
    image, truth = fields([[0, 1], [1, 2]], side=24)
    image[5, 5] = 1e30
    assert rh.metrics.matched_accuracy(segment(image, n_classes=3).labels, truth) > 0.97


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 1, 200), (1, 7, 2), (2, 2, 200), (30, 30, 4), (1, 1, 5, 3)]
)
@pytest.mark.parametrize("high", [1, 256])
def test_tiny_and_constant_images(shape, high):
    image = np.random.default_rng(0).integers(high, size=shape, dtype=np.uint8)
    count = min(2, image[..., 0].size)
    assert segment(image).labels.min() == 1 and (high > 1 or segment(image).n_regions == 1)
    assert segment(image, n_regions=count).n_regions == count
    assert segment(image, n_classes=count).n_regions == count


def test_an_image_without_noise_is_cut_exactly():
    truth = np.kron([[0, 1, 2], [2, 0, 1]], np.ones((13, 17), int))
    image = np.random.default_rng(0).integers(1000, size=(3, 8), dtype=np.uint16)[truth]
    assert rh.metrics.matched_accuracy(segment(image, n_classes=3).labels, truth) == 1
    assert segment(image).n_regions == 6


def test_noise_fractions_solve_the_eigenproblem_of_all_neighbours():
    image, _ = fields([[0, 1], [2, 3]], bands=6)
    changes = np.vstack([np.diff(image, axis=axis).reshape(-1, 6) for axis in (0, 1)])
    total = np.cov(image.reshape(-1, 6).T, ddof=0)
    expected = linalg.eigvalsh(total, changes.T @ changes / (2 * len(changes)))[::-1]
    model = rh.features.MinimumNoiseFraction(4)
    factors = model.fit_transform(image).reshape(-1, 4)
    np.testing.assert_allclose(model.variances_, expected[:4], rtol=0.01)
    np.testing.assert_allclose(np.cov(factors.T, ddof=0), np.diag(model.variances_), atol=1e-4)
