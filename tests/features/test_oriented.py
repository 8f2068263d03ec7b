import numpy as np
import pytest

from rag_hier.features import gabor, orientation


def wave(direction, length, side, spacing=None):
    spacing = np.ones(len(direction)) if spacing is None else spacing
    positions = np.moveaxis(np.indices((side,) * len(direction)), 0, -1) * spacing
    return np.sin(2 * np.pi * positions @ direction / length + 1)


@pytest.mark.parametrize(
    ("direction", "spacing"),
    [((0.8, -0.6), (1, 1)), ((0.6, 0.8), (2, 1)), ((2 / 7, -3 / 7, 6 / 7), (1, 1, 1))],
)
def test_the_axis_is_across_the_stripes(direction, spacing):
    axis, confidence = orientation(wave(direction, 30, 30, spacing), 3, spacing=spacing)
    centre = (15,) * len(direction)
    np.testing.assert_allclose(axis[centre], direction, atol=0.02)
    assert confidence[centre] > 0.999


def test_confidence_is_the_share_of_the_stronger_direction():
    y, x = np.mgrid[:20, :20]
    axis, confidence = orientation(np.dstack([y, 2 * x]), sigma=0, channel_axis=-1)
    np.testing.assert_allclose(confidence, 0.8, rtol=1e-5)
    np.testing.assert_allclose(axis[5, 5], (0, 1), atol=1e-6)


def test_a_flat_image_has_no_orientation():
    assert not any(part.any() for part in orientation(np.full((5, 6, 7), 0.3)))


def test_the_matching_gabor_filter_gives_the_amplitude():
    image = 100 + 3 * wave(np.array([1, -1]) / np.sqrt(2), 8, 64)
    responses = gabor(image)[30, 33].reshape(4, 3)
    assert responses[3, 1] == pytest.approx(3, rel=0.01)
    assert np.sort(responses, axis=None)[-2] < 0.7


def test_gabor_equals_a_weighted_covariance():
    image = np.random.default_rng(0).random((4, 5, 6))
    mask, spacing, unit = image > 0.2, np.array([2, 1, 1]), np.array([2, 3, 6]) / 7
    offsets = (np.argwhere(mask) - np.argwhere(mask)[40]) * spacing
    weights = np.exp(-(offsets**2).sum(axis=1) / (2 * (0.56 * 6) ** 2))
    phases = np.exp(2j * np.pi * offsets @ unit / 6)
    expected = 2 * abs(np.cov(image[mask], phases, aweights=weights, ddof=0)[0, 1])
    found = gabor(image, [6], directions=[(2, 3, 6)], spacing=spacing, mask=mask)
    assert found[mask][40, 0] == pytest.approx(expected, abs=1e-6)


def test_a_wave_too_short_for_a_coarse_axis_gives_zero():
    image = np.random.default_rng(0).random((9, 9))
    found = gabor(image, [4], directions=np.eye(2), spacing=(3, 1))
    assert found.any(axis=(0, 1)).tolist() == [False, True]


@pytest.mark.parametrize("directions", [[(0, 0)], [(1, 0, 0)], [], [(np.nan, 1)], (0, 1)])
def test_bad_directions_are_refused(directions):
    with pytest.raises(ValueError, match="directions"):
        gabor(np.ones((5, 5)), directions=directions)
