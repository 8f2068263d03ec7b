"""Boundaries move to where known textures meet."""

import numpy as np
import pytest
from scipy import ndimage as ndi

from rag_hier.partition import refine


def two_grains(shape):
    """Noise that is streaked along one axis up to column 20, and along another from there."""
    rng, column = np.random.default_rng(0), np.indices(shape)[-1]
    left, right = (ndi.gaussian_filter1d(rng.normal(size=shape), 2, axis) for axis in (0, -1))
    return np.where(column < 20, left, right), column


@pytest.mark.parametrize("shape", [(150, 48), (24, 12, 48)])
def test_a_jagged_boundary_returns_and_labels_keep_their_values(shape):
    image, column = two_grains(shape)
    jagged = column < 20 + 4 * np.sin(np.indices(shape)[0] / 2)
    refined = refine(np.where(jagged, 0, 700), image)
    assert (refined != np.where(column < 20, 0, 700)).mean() * shape[-1] < 0.6  # pixels off


def test_nothing_outside_the_mask_counts():
    image, column = two_grains((40, 48))
    mask, rough = np.indices(image.shape).sum(axis=0) > 15, 1 + (column >= 24)
    first = refine(rough, image, mask=mask)
    second = refine(np.where(mask, rough, 9), np.where(mask, image, np.nan), mask=mask)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first > 0, mask)


def test_shapes_must_agree():
    with pytest.raises(ValueError, match="shape"):
        refine(np.ones((4, 5), int), np.ones((5, 4)))
