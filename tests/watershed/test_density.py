import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as ndi
from skimage.segmentation import find_boundaries

from rag_hier import features, metrics, partition
from rag_hier import watershed as ws

RELIEF = np.random.default_rng(0).random((24, 30))
HALVES = np.repeat([0, 1], 20) * np.ones((40, 1), int)


def noisy(image, sigma=0.05):
    return np.random.default_rng(0).normal(image, sigma)


def streams(seed, count):
    """The generator of each realization."""
    root = np.random.default_rng(seed).integers(2**63)
    return [np.random.default_rng([root, i]) for i in range(count)]


@pytest.mark.parametrize("germs", [ws.Points(), ws.Grid(), ws.Lines(), ws.Balls(2)], ids=repr)
def test_a_realization_floods_from_the_basins_that_its_germs_hit(germs):
    basins = partition.basins(RELIEF)
    thrown = ws.throw_germs(RELIEF.shape, 5, germs=germs, rng=streams(3, 1)[0])
    labels = np.r_[0, ndi.maximum(thrown, basins, np.arange(1, basins.max() + 1))]
    faces = [
        (max(RELIEF[p], RELIEF[q]), min(RELIEF[p], RELIEF[q]), basins[p], basins[q])
        for p in np.ndindex(RELIEF.shape)
        for q in [(p[0] + 1, p[1]), (p[0], p[1] + 1)]
        if q[0] < 24 and q[1] < 30 and basins[p] != basins[q]
    ]
    pairs = np.array(sorted(faces))[:, 2:].astype(int)
    while len(open_ := pairs[(labels[pairs] > 0).sum(axis=1) == 1]):
        labels[open_[0]] = labels[open_[0]].max()
    found = ws.contour_density(RELIEF, 5, 1, 0, germs=germs, rng=3)
    assert_array_equal(found, find_boundaries(labels[basins]))


def test_the_parzen_window_is_a_gaussian():
    sharp, blurred = (ws.contour_density(RELIEF, 20, sigma=sigma) for sigma in (0, 2))
    expected = ndi.gaussian_filter(sharp, 2, truncate=3)
    assert_allclose(blurred[6:-6, 6:-6], expected[6:-6, 6:-6], atol=1e-6)


def test_noise_shares_a_contour_between_near_ties():
    relief, ends = [[0, 1, 0.5, 0, 0.5, 1.001, 0]], [[1, 0, 0, 0, 0, 0, 1]]
    steady = ws.contour_density(relief, 50, 400, 0, weights=ends)
    shaken = ws.contour_density(relief, 50, 400, 0, weights=ends, noise=0.2)
    assert_array_equal(steady[0, [1, 5]], [0, 1])
    assert_allclose(shaken[0, [1, 5]], 0.5, atol=0.08)


def test_lines_make_no_contour_across_themselves():
    wall = np.zeros((10, 11))
    wall[:, 5] = 1
    along, across = (
        ws.contour_density(wall, 20, 10, 0, germs=ws.Lines(way)).max() for way in [(1, 0), (0, 1)]
    )
    assert (along, across) == (1, 0)


def test_germs_from_a_classification_keep_its_pieces_whole():
    relief = features.gradient(noisy(HALVES))
    density = ws.contour_density(relief, 60, 10, 0, germs=ws.Balls(2, HALVES))
    assert (density[:, 19:21].max(axis=1) > 0.5).all()
    assert not density[:, np.r_[:15, 25:40]].any()


DENSITIES = {
    "exact": lambda image, **where: ws.contour_density(image, 10, **where),
    "simulated": lambda image, **where: ws.contour_density(image, 10, 9, noise=0.1, **where),
    "planes": lambda image, **where: ws.contour_density(image, 3, 5, germs=ws.Planes(), **where),
    "leveled": lambda image, **where: ws.leveled_density(image, 10, 5, **where)[0],
    "multiscale": lambda image, **where: ws.multiscale_density(image, n_germs=10, **where),
    "texture": ws.texture_gradient,
}


@pytest.mark.parametrize("name", DENSITIES)
def test_one_seed_gives_one_result_on_any_number_of_threads(name, monkeypatch):
    results = []
    for count in 1, 2, 5:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        results.append(DENSITIES[name](RELIEF))
    assert results[0].any()
    assert_array_equal(results[1:], results[:-1])


@pytest.mark.parametrize("name", DENSITIES)
@pytest.mark.parametrize("shape", [(12, 14), (6, 7, 8)])
def test_masked_values_and_the_unit_change_nothing(name, shape):
    image, mask = noisy(np.zeros(shape)), noisy(np.zeros(shape), 1)[::-1] < 1
    spacing = np.array([2, 1, 1][: len(shape)])
    found = DENSITIES[name](image, mask=mask, spacing=spacing)
    other = DENSITIES[name](np.where(mask, image, np.nan), mask=mask, spacing=spacing / 1024)
    assert found[mask].any()
    assert not found[~mask].any()
    assert_allclose(found, other, atol=1e-6)


@pytest.mark.parametrize("name", DENSITIES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 5), (2, 2, 2)])
def test_a_flat_image_gives_finite_values(name, shape):
    found = DENSITIES[name](np.full(shape, 3, np.uint8))
    assert found.shape == shape
    assert ((found >= 0) & (found <= 1)).all()


@pytest.mark.parametrize("n_channels", [1, 3, 5])
def test_one_leveled_realization_follows_the_paper(n_channels):
    image = np.random.default_rng(1).random((9, 11, n_channels), np.float32)
    image /= image.max()
    spacing = 1, 2**0.25  # no pixel is as far from two germs, unless they mirror each other
    markers = ws.throw_germs((9, 11), 3, rng=streams(2, 1)[0])
    nearest = ndi.distance_transform_edt(markers == 0, spacing, False, return_indices=True)
    leveled, cross = image[*nearest], ndi.generate_binary_structure(2, 1)[..., None]
    for _ in range(99):
        low, high = (f(leveled, footprint=cross) for f in (ndi.grey_erosion, ndi.grey_dilation))
        leveled = image.clip(low, high)
    where = {"channel_axis": -1, "spacing": spacing}
    if n_channels == 3:
        expected = features.lsh_gradient(leveled, **where)
    else:
        expected = features.gradient(leveled, "morphological", **where)
    density, gradient = ws.leveled_density(image, 3, 1, 0, rng=2, **where)
    assert_allclose(gradient, expected, atol=1e-6)
    assert_array_equal(
        density, find_boundaries(partition.flood(gradient, markers, spacing=spacing))
    )


def test_the_multiscale_density_is_the_mean_over_scales():
    parts = [ws.contour_density(features.gradient(RELIEF, sigma=s), 9) for s in (1, 3)]
    assert_allclose(ws.multiscale_density(RELIEF, (1, 3), n_germs=9), np.mean(parts, 0), atol=1e-6)


def test_the_texture_gradient_parts_textures_of_one_mean():
    truth = HALVES.repeat(2, 0).repeat(2, 1)
    image = noisy(0 * truth, 0.2 + truth)
    density = ws.contour_density(ws.texture_gradient(image), 10)
    assert metrics.matched_accuracy(ws.extinction_tree(density).cut(2), truth) > 0.9


def test_the_probabilistic_gradient_ignores_the_scales_of_its_parts():
    density = ws.contour_density(RELIEF)
    unit = [(part - part.min()) / np.ptp(part) for part in (RELIEF, density)]
    found = ws.probabilistic_gradient(50 * RELIEF + 3, density / 7, 0.25)
    assert_allclose(found, 0.75 * unit[0] + 0.25 * unit[1], atol=1e-6)
