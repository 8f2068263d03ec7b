"""`segment` with scribbles."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from rag_hier.features._grid import relative_spacing
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._supervised._exposure import Exposure, sample_patches
from rag_hier.pipelines._supervised._marks import as_marks, as_scribbles, grow, pool, rebuild
from rag_hier.pipelines._supervised._model import Scene, teach

BY_APPEARANCE = ("texture", "spectral")
"""With these methods a scribble names a kind of area, wherever it lies; with others, a place."""


def scribbled(
    request: Request, scribbles: ArrayLike, method: str, recipe: Callable[[Request], Segmentation]
) -> Segmentation:
    """Extend the scribbles to the whole image, along the tree that a recipe builds."""
    seeds = as_scribbles(scribbles, request.shape, request.mask)
    values = np.unique(seeds[seeds != 0])
    if not len(values):
        raise ValueError("scribbles mark no pixel within the mask: 0 means unmarked")
    marks = as_marks(seeds, values)
    if method in BY_APPEARANCE and len(values) > 1:
        steps = relative_spacing(request.spacing, len(request.shape))
        exposure = Exposure.of(sample_patches(request.pixels, request.mask, steps))
        scene = Scene(request.pixels, request.mask, steps, exposure)
        _, [probabilities] = teach([scene], [marks], request.rng)
        labels = pool(result := recipe(request), marks, probabilities)
        if labels is None:
            labels = (probabilities.argmax(axis=-1) + 1) * probabilities.any(axis=-1)
    else:
        labels = grow(result := recipe(request), marks)
    tree = rebuild(result, np.where(marks > 0, marks, labels), seeds)
    return Segmentation(tree.cut(len(values)), tree, request.pixels)
