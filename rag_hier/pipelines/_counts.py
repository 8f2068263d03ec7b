"""What a recipe does to honour the count that was asked for."""

import numpy as np

from rag_hier.partition import superpixels
from rag_hier.pipelines._request import Request


def enough_superpixels(image: np.ndarray, size: float, request: Request) -> np.ndarray:
    """Superpixels of this width, or finer ones if the count or a small image needs more."""
    wanted = max(4 * (request.n_regions or request.n_classes or 0), 64)
    while size >= 2:
        fine = superpixels(
            image, size=size, channel_axis=-1, spacing=request.spacing, mask=request.mask
        )
        if fine.max() >= wanted:
            return fine
        size /= 2
    return np.arange(1, np.prod(request.shape) + 1, dtype=np.int32).reshape(request.shape)
