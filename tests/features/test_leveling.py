import numpy as np
import pytest
from scipy import ndimage as ndi

from rag_hier.features import leveling


def iterated(image, marker, connectivity, mask):
    footprint = ndi.generate_binary_structure(image.ndim, connectivity)
    while True:
        low = ndi.minimum_filter(np.where(mask, marker, np.inf), footprint=footprint)
        high = ndi.maximum_filter(np.where(mask, marker, -np.inf), footprint=footprint)
        moved = np.where(mask, np.clip(image, low, high), 0)
        if (moved == marker).all():
            return moved
        marker = moved


@pytest.mark.parametrize("hidden", [0, 0.3])
@pytest.mark.parametrize("levels", [3, 1000])
@pytest.mark.parametrize(
    ("shape", "connectivity"), [((40, 50), 1), ((40, 50), 2), ((9, 1), 2), ((8, 9, 10), 3)]
)
def test_equals_the_iteration_on_all_pixels_at_once(shape, connectivity, levels, hidden):
    rng = np.random.default_rng(0)
    image, mask = rng.integers(0, levels, shape), rng.random(shape) >= hidden
    sparse = np.where(rng.random(shape) < 0.01, image, 0)
    for marker in rng.integers(0, levels, shape), ndi.uniform_filter(image, 5), sparse:
        found = leveling(image, marker, connectivity=connectivity, mask=mask)
        np.testing.assert_array_equal(found, iterated(image, marker, connectivity, mask))


def test_a_value_runs_the_length_of_a_winding_corridor():
    corridor = np.zeros((41, 41))
    corridor[:, ::2] = corridor[0, 1::4] = corridor[-1, 3::4] = 5
    marker = np.zeros_like(corridor)
    marker[-1, 0] = 3
    np.testing.assert_array_equal(leveling(corridor, marker), corridor.clip(0, 3))


def test_known_levelings_channel_by_channel():
    image = [[[2, 7, 5, 1, 4, 9, 6, 8]]] * 2
    markers = [[[5, 5, 5, 5, 5, 6, 6, 6]], [[0, 0, 5, 0, 0, 0, 6, 0]]]
    found = leveling(image, markers, channel_axis=0)
    assert found.tolist() == [markers[0], [[2, 5, 5, 1, 4, 6, 6, 6]]]


def test_the_marker_must_have_the_shape_of_the_image():
    with pytest.raises(ValueError, match="marker has shape"):
        leveling(np.ones((5, 5)), np.ones((5, 6)))
