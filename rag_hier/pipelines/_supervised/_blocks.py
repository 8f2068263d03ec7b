"""Apply a classifier of pixels to a Dask image."""

from typing import Any

import numpy as np

from rag_hier.features._blocks import Block, Blocks
from rag_hier.features._lazy import contiguous, lazy_image, locally
from rag_hier.pipelines._supervised._model import PixelModel, Scene

SPREAD_HALO = {2: 128, 3: 32}
"""By dimension: votes from farther than this many pixels are left out."""


def probabilities(model: PixelModel, scene: Scene) -> Any:
    """`PixelModel.probabilities`, lazily. Each pixel votes once: only the votes are shared."""
    n_classes, blank = len(model.weights), scene._replace(pixels=None, mask=None)
    pixels, mask = lazy_image(scene.pixels, -1, scene.mask, width=4 * (n_classes + 1))

    def vote(block: Block, window: np.ndarray, inside: Any) -> np.ndarray:
        part = blank._replace(pixels=window, mask=contiguous(inside), core=block.inner)
        votes, edges = (values[block.inner] for values in model.votes(part))
        return np.concatenate([votes, edges[..., None]], axis=-1)

    def spread(window: np.ndarray, inside: Any) -> np.ndarray:
        return model.spread(blank._replace(mask=inside), window[..., :-1].copy(), window[..., -1])

    blocks = Blocks.of(len(scene.steps), pixels, mask, halo=scene.halo)
    votes = blocks.map(vote, dtype=np.float32, tail=[n_classes + 1])
    halo = SPREAD_HALO[len(scene.steps)] / scene.steps
    return locally(spread, votes, mask, halo=halo, tail=[n_classes])
