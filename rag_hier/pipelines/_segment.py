"""Check the arguments of `segment`, and hand them to a recipe."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import (
    as_real,
    as_spacing,
    channels_last,
    check_choice,
    check_count,
    check_memory,
    is_lazy,
)
from rag_hier.features._lazy import as_any_image
from rag_hier.features._sample import count_inside
from rag_hier.pipelines._contour import contour
from rag_hier.pipelines._precision import rescued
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
BY_BLOCKS = ("texture", "spectral")
"""The recipes all of whose steps take Dask arrays."""
_LEAST_BYTES = 40  # per pixel, for the leanest recipe in memory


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
        2-D or 3-D, of any real type, with any number of channels. A Dask array is read block by
        block, and the labels come back as one.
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
    exact = None
    if is_lazy(image) or is_lazy(mask):
        _check_by_blocks(method, scribbles)
    else:
        _check_room(image := as_real(image, "image"), channel_axis)
        if (both := rescued(image, channel_axis, mask)) is not None:
            (exact, image), channel_axis = both, -1
    pixels, inside = as_any_image(image, channel_axis, mask)
    n_pixels = count_inside(pixels.shape[:-1], inside)
    for name, count in ("n_regions", n_regions), ("n_classes", n_classes):
        if count is not None:
            check_count(count, name, 1, n_pixels)
    if n_regions is not None and inside is not None and not is_lazy(inside):
        _check_pieces(inside, n_regions)
    sizes, random = as_spacing(spacing, pixels.ndim - 1), np.random.default_rng(rng)
    request = Request(pixels, inside, sizes, n_regions, n_classes, random, progress)
    recipe = RECIPES[method]
    result = recipe(request) if scribbles is None else scribbled(request, scribbles, method, recipe)
    return result if exact is None else dataclasses.replace(result, pixels=exact)


def _check_room(image: np.ndarray, channel_axis: int | None) -> None:
    n_pixels = math.prod(channels_last(image, channel_axis).shape[:-1])
    n_bytes = _LEAST_BYTES * n_pixels + 4 * image.size
    check_memory(n_bytes, "segmenting this image", "pass it as a Dask array, which goes by blocks")


def _check_pieces(mask: np.ndarray, n_regions: int) -> None:
    from scipy import ndimage as ndi

    if (n_pieces := ndi.label(mask)[1]) > n_regions:
        raise ValueError(
            f"n_regions must be at least {n_pieces}, not {n_regions}: regions are connected, and "
            f"the mask has {n_pieces} separate pieces. n_classes can join them"
        )


def _check_by_blocks(method: str, scribbles: Any) -> None:
    if method not in BY_BLOCKS:
        raise ValueError(
            f"method {method!r} needs the whole image in memory. By blocks, use "
            f"{' or '.join(map(repr, BY_BLOCKS))}; or pass a crop"
        )
    if scribbles is not None:
        raise ValueError(
            "scribbles need the whole image in memory. Train a Segmenter on a crop instead: "
            "it predicts by blocks"
        )
