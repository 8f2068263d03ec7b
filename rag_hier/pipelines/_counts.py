"""What a recipe does to honour the count that was asked for."""

from typing import Any

import numpy as np

from rag_hier._checks import check_count, check_grid, is_lazy
from rag_hier.features import smooth
from rag_hier.features._blocks import cut
from rag_hier.features._grid import relative_spacing
from rag_hier.features._sample import count_inside
from rag_hier.partition import from_classes, superpixels
from rag_hier.partition._superpixels import AFFORDABLE_HALO
from rag_hier.pipelines._request import Request

MOST_LEAVES = {2: 400_000, 3: 100_000}
"""By dimension: a Dask image gets wider superpixels if it would have more than this."""


def enough_superpixels(
    image: Any, size: float, request: Request, compactness: float = 1.0
) -> np.ndarray:
    """Superpixels of this width, or finer ones if the count or a small image needs more."""
    wanted = max(4 * (request.n_regions or request.n_classes or 0), 64)
    if is_lazy(image):
        size = max(size, _least_size(request))
    while size >= 2:
        fine = _superpixels(image, size, compactness, request)
        if fine.max() >= wanted:
            return fine
        size /= 2
    if is_lazy(image):  # every pixel is a region, so the graph is larger than the image
        return cut(_every_pixel(request), image.chunks[:-1])
    return _every_pixel(request)


def _superpixels(image: Any, size: float, compactness: float, request: Request) -> Any:
    """Those too wide for the halo of a block are drawn on a coarser grid."""
    steps = relative_spacing(request.spacing, len(request.shape))
    factors = np.ceil(2 * size / steps / AFFORDABLE_HALO[len(steps)]).astype(int).tolist()
    if not is_lazy(image) or max(factors) == 1:
        return superpixels(
            image,
            size=size,
            compactness=compactness,
            channel_axis=-1,
            spacing=request.spacing,
            mask=request.mask,
        )
    blurred = smooth(image, max(factors) / 2, spacing=steps, mask=request.mask)
    thinned, steps = blurred[*(slice(None, None, f) for f in factors)], steps * factors
    labels: Any = superpixels(thinned, size=size / steps.min(), channel_axis=-1, spacing=steps)
    for axis, factor in enumerate(factors):
        labels = labels.repeat(factor, axis)
    labels = cut(labels[*map(slice, request.shape)], image.chunks[:-1])
    return labels if request.mask is None else from_classes(labels, mask=request.mask)


def _least_size(request: Request) -> float:
    """The width of superpixels that keeps their graph within the limit of Dask's configuration."""
    import dask

    setting, ndim = "rag_hier.max-leaves", len(request.shape)
    most = check_count(dask.config.get(setting, MOST_LEAVES[ndim]), setting)
    cell = relative_spacing(request.spacing, ndim).prod()
    return (count_inside(request.shape, request.mask) * cell / most) ** (1 / ndim)


def _every_pixel(request: Request) -> np.ndarray:
    check_grid(request.shape, "an image with so many regions")
    return np.arange(1, np.prod(request.shape) + 1, dtype=np.int32).reshape(request.shape)
