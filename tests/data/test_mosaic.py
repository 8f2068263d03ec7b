"""Mosaics have the textures and the pieces that their layouts promise."""

import numpy as np
import pytest
from skimage.measure import label

from rag_hier.data import mosaic


@pytest.mark.parametrize("layout", ["cells", "wavy", "bands", "rings"])
@pytest.mark.parametrize(("shape", "count"), [((80, 96), 1), ((80, 96), 12), ((24, 28, 32), 3)])
def test_each_texture_is_one_region(layout, shape, count):
    image, truth = mosaic(shape, count, layout=layout)
    assert (image.shape, image.dtype, truth.shape) == (shape, np.uint8, shape)
    assert np.unique(truth).tolist() == list(range(1, count + 1))
    assert label(truth, connectivity=1).max() == count


@pytest.mark.parametrize("layout", ["patches", "spots"])
def test_a_texture_may_lie_in_several_places(layout):
    _, truth = mosaic((96, 96), 4, layout=layout)
    assert truth.max() == 4 < label(truth, connectivity=1).max()


def test_brightness_alone_tells_little():
    image, truth = mosaic((160, 160), 8)
    means = [image[truth == value].mean() for value in range(1, 9)]
    assert np.std(means) < image.std() / 3


def test_the_seed_decides():
    first, again, other = (mosaic((32, 32), 4, colour=True, rng=seed)[0] for seed in (1, 1, 2))
    assert first.shape == (32, 32, 3)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "options", [{"shape": (8, 32)}, {"shape": (32,)}, {"n_textures": 13}, {"layout": "stars"}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(ValueError, match="must"):
        mosaic(**options)
