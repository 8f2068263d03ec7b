"""Check the arguments of `segment`, and hand them to a recipe."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image, as_spacing, check_choice, check_count
from rag_hier.pipelines._contour import contour
from rag_hier.pipelines._relief import extinction, grains, stochastic
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._spectral import spectral
from rag_hier.pipelines._supervised import scribbled
from rag_hier.pipelines._texture import texture

RECIPES: dict[str, Callable[[Request], Segmentation]] = {
    "texture": texture,
    "contour": contour,
    "spectral": spectral,
    "stochastic": stochastic,
    "extinction": extinction,
    "grains": grains,
}


def segment(
    image: ArrayLike,
    *,
    n_regions: int | None = None,
    n_classes: int | None = None,
    method: str = "texture",
    scribbles: ArrayLike | None = None,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    rng: Any = 0,
    progress: bool | None = None,
) -> Segmentation:
    """Split an image into regions, and keep the hierarchy that they were cut from.

    Parameters
    ----------
    image : array
        2-D or 3-D, of any real type, with any number of channels.
    n_regions : int, optional
        The number of connected regions. With no count at all, one is estimated.
    n_classes : int, optional
        The number of textures, each of which may lie in many places.
    method : str
        "texture"; "contour" for photographs; "spectral" for many bands; "extinction" and
        "stochastic" for the volume watershed, plain or weighted by the contour density; "grains"
        for touching particles.
    scribbles : array of int, optional
        Examples of each class, 0 where unmarked. Their values come back as the labels.
    channel_axis : int, optional
    spacing : sequence of float, optional
        The size of a pixel along each axis.
    mask : array of bool, optional
        True on the pixels to segment. The others affect nothing, and get the label 0.
    rng : int or numpy.random.Generator
    progress : bool, optional
        As in `agglomerate`.

    Examples
    --------
    >>> import rag_hier as rh
    >>> image, truth = rh.data.mosaic(n_textures=3)
    >>> result = segment(image, n_regions=3)
    >>> rh.metrics.matched_accuracy(result.labels, truth) > 0.9
    True
    """
    check_choice(method, "method", RECIPES)
    if sum(given is not None for given in (n_regions, n_classes, scribbles)) > 1:
        raise ValueError("pass only one of n_regions, n_classes and scribbles: each sets the count")
    pixels, inside = as_image(image, channel_axis, mask)
    n_pixels = math.prod(pixels.shape[:-1]) if inside is None else int(inside.sum())
    for name, count in ("n_regions", n_regions), ("n_classes", n_classes):
        if count is not None:
            check_count(count, name, 1, n_pixels)
    sizes, random = as_spacing(spacing, pixels.ndim - 1), np.random.default_rng(rng)
    request = Request(pixels, inside, sizes, n_regions, n_classes, random, progress)
    if scribbles is None:
        return RECIPES[method](request)
    return scribbled(request, scribbles, method, RECIPES[method])
