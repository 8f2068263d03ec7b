"""Pick pixels by their rank in the mask, so that a Dask array gives the same sample as any."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rag_hier._checks import is_lazy
from rag_hier.features._blocks import Block, Blocks
from rag_hier.features._grid import extent


def count_inside(shape: tuple[int, ...], mask: Any) -> int:
    """The number of pixels in the mask, which must not be empty."""
    return math.prod(shape) if mask is None else _some(int(np.count_nonzero(mask)))


def places(shape: tuple[int, ...], mask: Any, choose: Callable[[int], np.ndarray]) -> np.ndarray:
    """The flat indices of the pixels whose ranks `choose` gives, from the number in the mask."""
    if mask is None:
        return choose(math.prod(shape))
    if not is_lazy(mask):
        inside = np.flatnonzero(mask)
        return inside[choose(len(inside))]
    blocks = Blocks.of(len(shape), mask)
    counts = np.block(blocks.each(_count_by_row).compute().tolist()).reshape(
        math.prod(shape[:-1]), -1
    )
    totals = counts.sum(axis=1, dtype=np.int64)
    ranks = choose(_some(int(totals.sum())))
    rows = np.searchsorted(totals.cumsum(), ranks.ravel(), "right")
    in_row = ranks.ravel() - (totals.cumsum() - totals)[rows]
    passed = counts[rows].cumsum(axis=1, dtype=np.int64) <= in_row[:, None]
    in_block = in_row - (counts[rows] * passed).sum(axis=1, dtype=np.int64)
    starts = rows * shape[-1] + passed @ blocks.chunks[-1]
    return (starts + _visit(blocks, starts, _find_in_row, in_block)).reshape(ranks.shape)


def values_at(pixels: Any, where: np.ndarray) -> np.ndarray:
    """The (*where.shape, channels) values at some flat indices of a (*shape, channels) image."""
    if not is_lazy(pixels):
        return pixels.reshape(-1, pixels.shape[-1])[where]
    found = read_at(lambda window, at: values_at(window, at), pixels, where.ravel())
    return found.reshape(*where.shape, -1)


def read_at(
    function: Callable[[Any, np.ndarray], np.ndarray], pixels: Any, where: np.ndarray, halo: int = 0
) -> np.ndarray:
    """``function(pixels, where)``, which gives a row per flat index, from at most `halo` away."""
    if not is_lazy(pixels):
        return function(pixels, where)

    def read(window: np.ndarray, at: np.ndarray, _: np.ndarray) -> np.ndarray:
        return function(np.ascontiguousarray(window), at)

    return _visit(Blocks.of(pixels.ndim - 1, pixels, halo=halo), where, read, where)


def distinct(labels: Any, mask: Any = None) -> np.ndarray:
    """The labels that occur in the mask, in increasing order."""
    if is_lazy(labels):
        found = Blocks.of(labels.ndim, labels, mask).each(lambda _, *own: distinct(*own))
        return np.unique(np.concatenate(list(found.compute().flat)))
    flat = labels.ravel() if mask is None else labels[mask]
    return np.unique(np.r_[flat[:1], flat[1:][flat[1:] != flat[:-1]]])


def _visit(blocks: Blocks, where: np.ndarray, function: Any, notes: np.ndarray) -> np.ndarray:
    """Gather ``function(window, flat indices in it, their notes)`` from the blocks concerned."""
    import dask

    points = np.array(np.unravel_index(where, list(map(sum, blocks.chunks))))
    homes = [
        np.cumsum(s).searchsorted(p, "right") for s, p in zip(blocks.chunks, points, strict=True)
    ]
    grid = list(map(len, blocks.chunks))
    home = np.ravel_multi_index(homes, grid)
    order = np.argsort(home, kind="stable")
    groups = np.split(order, np.bincount(home, minlength=math.prod(grid)).cumsum()[:-1])
    orders = np.fromiter(((points[:, g], notes[g]) for g in groups), object).reshape(grid)

    def visit(block: Block, window: np.ndarray, wanted: Any) -> np.ndarray:
        local = wanted[0] - [[side.start] for side in block.outer]
        return function(window, np.ravel_multi_index(local, extent(block.outer)), wanted[1])

    tasks = blocks.each(visit, orders).to_delayed().ravel()[np.unique(home)]
    found = np.concatenate([each.item() for each in dask.compute(*tasks)])
    return found[np.argsort(order)]


def _count_by_row(_: Block, mask: np.ndarray) -> np.ndarray:
    return mask.sum(axis=-1, keepdims=True, dtype=np.min_scalar_type(mask.shape[-1]))


def _find_in_row(mask: np.ndarray, starts: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """How far after each start the pixel of the mask lies that has so many others before it."""
    inside = np.flatnonzero(mask)
    return inside[inside.searchsorted(starts) + ranks] - starts


def _some(count: int) -> int:
    if not count:
        raise ValueError("mask is empty: it must be true on the pixels to use")
    return count
