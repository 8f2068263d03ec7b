"""A relief and its labels as flat arrays, and the wave that carries labels across them.

A frame of one pixel surrounds the image, so a neighbour is always at a fixed offset. The frame
and the pixels outside the mask are walls, which no wave enters.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import (
    MAX_INDEX,
    as_finite,
    as_mask,
    as_real,
    as_spacing,
    check_count,
    check_grid,
)
from rag_hier._jit import inline, kernel, routine

FREE = 0
WALL = -MAX_INDEX


class Terrain(NamedTuple):
    """What a wave works on."""

    height: np.ndarray
    """One float per framed pixel; NaN on walls."""
    labels: np.ndarray
    """One int32 per framed pixel: `FREE`, `WALL`, or what a wave has left there."""
    offsets: np.ndarray
    """The steps to a pixel's neighbours, shortest first."""
    lengths: np.ndarray
    """The distinct lengths of the steps; those of length k start at ``offsets[starts[k]]``."""
    starts: np.ndarray
    queue: np.ndarray
    """The pixels that the wave has reached, in order, and the `distance` that it went to each."""
    distance: np.ndarray
    cursors: np.ndarray
    """For each length, the first pixel of the queue that has yet to take the steps so long."""


def as_relief(
    relief: ArrayLike, mask: ArrayLike | None, name: str = "relief"
) -> tuple[np.ndarray, np.ndarray | None]:
    """Check a scalar image and its mask. It becomes float32, or float64 if that would round it."""
    array = as_real(relief, name)
    check_grid(array.shape, name)
    inside = as_mask(mask, array.shape)
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    return as_finite(array[..., None], inside, dtype, name)[..., 0], inside


def terrain(
    relief: np.ndarray, mask: np.ndarray | None, spacing: ArrayLike | None, connectivity: int
) -> Terrain:
    """Frame a checked relief. Every pixel of the mask is free."""
    shape = tuple(size + 2 for size in relief.shape)
    if math.prod(shape) > MAX_INDEX:
        raise ValueError(f"an image of shape {relief.shape} is too large: work on parts of it")
    offsets, lengths, starts = _steps(shape, as_spacing(spacing, relief.ndim), connectivity)
    height, labels = np.full(shape, np.nan, relief.dtype), np.full(shape, WALL, np.int32)
    where = True if mask is None else mask
    np.copyto(interior(height, relief.shape), relief, where=where)
    np.copyto(interior(labels, relief.shape), FREE, where=where)
    scratch = np.empty(relief.size, np.int32), np.empty(relief.size), np.empty_like(starts[1:])
    return Terrain(height.ravel(), labels.ravel(), offsets, lengths, starts, *scratch)


def interior(framed: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A view of a framed array as an image of this shape."""
    return framed.reshape([size + 2 for size in shape])[(slice(1, -1),) * len(shape)]


def label_image(land: Terrain, shape: tuple[int, ...]) -> np.ndarray:
    """The labels without their frame, and 0 outside the mask."""
    return np.maximum(interior(land.labels, shape), 0)


def _steps(
    shape: tuple[int, ...], spacing: tuple[float, ...], connectivity: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    check_count(connectivity, "connectivity", 1, len(shape))
    moves = np.array(list(itertools.product((-1, 0, 1), repeat=len(shape))))
    moves = moves[moves.any(1) & (np.count_nonzero(moves, axis=1) <= connectivity)]
    # Rounded to 20 binary places, lengths add up exactly, and alike in any unit.
    length = np.round(np.linalg.norm(moves * spacing, axis=1) / min(spacing) * 2**20)
    order = np.argsort(length, kind="stable")
    lengths, starts = np.unique(length[order], return_index=True)
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return moves[order] @ strides, lengths, np.append(starts, len(moves))


@inline
def add_source(land: Terrain, count: int, pixel: int) -> int:
    """Queue a labelled pixel after `count` others, and return the new count."""
    land.queue[count], land.distance[count] = pixel, 0.0
    return count + 1


@routine
def spread(land: Terrain, count: int, level: float) -> int:
    """Give each free pixel in reach the label of the nearest of `count` queued sources.

    With a `level`, the wave covers all that lies no higher, and labels the shore without going
    on from it. With NaN, it stays on the plateau of each source. Returns the pixels covered.

    This is Dijkstra's algorithm without a heap: the queue is in order of distance, so the next
    step is the shortest of those that the cursors point at.
    """
    for k in range(len(land.cursors)):
        land.cursors[k] = 0
    while True:
        kind, distance = _next_step(land, count)
        if kind < 0:
            return count
        pixel = land.queue[land.cursors[kind]]
        land.cursors[kind] += 1
        for step in range(land.starts[kind], land.starts[kind + 1]):
            other = np.uint32(pixel + land.offsets[step])
            if land.labels[other] != FREE:
                continue
            if math.isnan(level) and land.height[other] != land.height[pixel]:
                continue
            land.labels[other] = land.labels[pixel]
            if not land.height[other] > level:
                land.queue[count], land.distance[count] = other, distance
                count += 1


@inline
def _next_step(land: Terrain, count: int) -> tuple[int, float]:
    """Which length of step ends nearest to the sources, and how near; -1 if none is left."""
    kind, nearest = -1, np.inf
    for k in range(len(land.cursors)):
        if land.cursors[k] < count and land.distance[land.cursors[k]] + land.lengths[k] < nearest:
            kind, nearest = k, land.distance[land.cursors[k]] + land.lengths[k]
    return kind, nearest


@kernel
def label_plateaus(land: Terrain, label: int, step: int, min_size: int) -> int:
    """Number the free plateaus from `label`, by `step`, and return the next number.

    Those of fewer than `min_size` pixels get the label -1 instead.
    """
    for pixel in range(len(land.labels)):
        if land.labels[pixel] == FREE:
            land.labels[pixel] = label
            size = spread(land, add_source(land, 0, pixel), np.nan)
            if size >= min_size:
                label += step
            else:
                for i in range(size):
                    land.labels[land.queue[i]] = -1
    return label
