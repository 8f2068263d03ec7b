"""What the classifier sees of a pixel: tone, the shape of what surrounds it, and texture."""

from typing import Any, NamedTuple

import numpy as np

from rag_hier import features

EDGE_SIGMA = 1.5


class Scales(NamedTuple):
    """Sizes in pixels of the finest axis."""

    tone: tuple[int, ...]
    shape: tuple[int, ...]
    texture: tuple[int, ...]
    window: float
    halo: int
    """No descriptor reads farther than this."""
    tile: int
    """The side of the tiles that are described one at a time, to bound the memory."""


SCALES = {
    2: Scales((1, 2, 4, 8, 16), (2, 4, 8, 16, 32), (1, 2, 4, 8), window=6, halo=72, tile=768),
    3: Scales((1, 2, 4), (2, 4, 8), (1, 2, 4), window=4, halo=22, tile=80),
}


def describe(components: np.ndarray, core: tuple[slice, ...], **grid: Any) -> np.ndarray:
    """The (*core, descriptors) of a block of principal components; `grid` is spacing and mask."""
    scales, grid = SCALES[components.ndim - 1], grid | {"channel_axis": -1}
    first, others = components[..., :1], components[..., 1:]
    groups = [_tone, _shape, _texture]
    parts = [part[core] for group in groups for part in group(first, scales, grid)]
    if others.size:
        parts += [part[core] for part in _colour(others, scales, grid)]
    return np.concatenate(parts, axis=-1)


def edge_strength(components: np.ndarray, **grid: Any) -> np.ndarray:
    """The gradient that probabilities do not flow across."""
    return features.gradient(components, sigma=EDGE_SIGMA, channel_axis=-1, **grid)


def _tone(grey: np.ndarray, scales: Scales, grid: dict[str, Any]) -> list[np.ndarray]:
    """Gaussian averages, their differences and their slopes."""
    levels = [features.smooth(grey, sigma, **grid) for sigma in scales.tone]
    slopes = [features.gradient(level, sigma=0, **grid)[..., None] for level in levels[:-1]]
    return [*levels, *map(np.subtract, [grey, *levels], levels), *slopes]


def _shape(grey: np.ndarray, scales: Scales, grid: dict[str, Any]) -> list[np.ndarray]:
    """How far each of four filters moves the pixel: whether it is in a pit, or near a rim."""
    operations = "opening", "closing", "erosion", "dilation"
    clean = features.smooth(grey, EDGE_SIGMA, **grid)
    steps = features.granulometry(
        clean, scales.shape, elements="box", operations=operations, **grid
    )
    return [np.sqrt(part.cumsum(axis=-1)) for part in np.split(steps, len(operations), axis=-1)]


def _texture(grey: np.ndarray, scales: Scales, grid: dict[str, Any]) -> list[np.ndarray]:
    """The local granulometry."""
    local = features.smooth(
        features.granulometry(grey, scales.texture, **grid), scales.window, **grid
    )
    return [np.sqrt(local, out=local)]


def _colour(others: np.ndarray, scales: Scales, grid: dict[str, Any]) -> list[np.ndarray]:
    """Averages of the lesser components, and their contrast."""
    levels = [features.smooth(others, sigma, **grid) for sigma in scales.tone[:-1]]
    contrast = features.smooth(np.abs(others - levels[-1]), scales.window, **grid)
    return [others, *levels, contrast]
