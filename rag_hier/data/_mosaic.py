"""Mosaics of textures, with their true regions."""

from collections.abc import Sequence

import numpy as np

from rag_hier._checks import check_choice, check_count, check_grid, check_memory
from rag_hier.data._layouts import LAYOUTS
from rag_hier.data._textures import PHOTOGRAPHS, SYNTHETIC, texture


def mosaic(
    shape: Sequence[int] = (512, 512),
    n_textures: int = 5,
    *,
    layout: str = "cells",
    colour: bool = False,
    rng: int | np.random.Generator | None = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Make an image of several textures, and the truth to score its segmentation against.

    In 2-D the first three textures are scikit-image's photographs of bricks, grass and gravel
    (CC0). The others are random fields. All have nearly the same mean and contrast, so no
    threshold separates them.

    Parameters
    ----------
    shape : sequence of 2 or 3 ints
        At least 16 along each axis.
    n_textures : int
        From 1 to 12.
    layout : {"cells", "wavy", "bands", "rings", "patches", "spots"}
        Polygons of unequal sizes, the same with winding boundaries, parallel bands, or nested
        rings: in these each texture is one connected region. In "patches" each texture fills three
        polygons, and in "spots" the first is the ground for small discs of the others.
    colour : bool
        Tint each texture, and add a last axis of red, green and blue.
    rng : int or numpy.random.Generator

    Returns
    -------
    image : array of uint8
    truth : array of uint8
        The texture of each pixel, from 1.

    Examples
    --------
    >>> image, truth = mosaic((96, 128), 3, colour=True)
    >>> image.shape, np.unique(truth).tolist()
    ((96, 128, 3), [1, 2, 3])
    """
    shape = tuple(check_count(size, "each size in shape", 16) for size in np.atleast_1d(shape))
    check_grid(shape, "the mosaic")
    check_memory(60.0 * np.prod(shape, dtype=float), "this mosaic", "choose a smaller shape")
    check_count(n_textures, "n_textures", 1, len(SYNTHETIC))
    check_choice(layout, "layout", LAYOUTS)
    rng = np.random.default_rng(rng)

    truth = (LAYOUTS[layout](shape, n_textures, rng) + 1).astype(np.uint8)
    photographs = rng.permutation(PHOTOGRAPHS).tolist() if len(shape) == 2 else []
    names = [*photographs, *rng.permutation(list(SYNTHETIC))][:n_textures]
    image = np.empty((*shape, 3 if colour else 1), np.uint8)
    for label, name in enumerate(names, 1):
        inside = truth == label
        image[inside] = _shade(texture(name, shape, rng)[inside], colour, rng)
    return (image if colour else image[..., 0]), truth


def _shade(values: np.ndarray, colour: bool, rng: np.random.Generator) -> np.ndarray:
    """Turn values of mean 0 and variance 1 into rows of 8-bit channels."""
    mean, contrast = rng.uniform(120, 136, 1), rng.uniform(28, 36, 1)
    if colour:
        mean, contrast = mean + rng.normal(0, 14, 3), contrast * rng.uniform(0.75, 1.25, 3)
    return np.clip(mean + contrast * values[:, None], 0, 255).round()
