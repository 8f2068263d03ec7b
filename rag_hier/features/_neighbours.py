"""Run a function of each pixel and its neighbours over an image, tile by tile."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rag_hier._jit import thread_map
from rag_hier.features._grid import Box, clipped, extent, grown, tiles, within

TILE_VALUES = 2**17


class Patch(NamedTuple):
    """A tile with a margin of one pixel, flattened so that a neighbour is an offset away."""

    values: np.ndarray
    """(channels, pixels), with NaN outside the image and the mask."""
    strides: np.ndarray
    spacing: np.ndarray

    def at(self, step: np.ndarray | int = 0) -> np.ndarray:
        """The values one step away from each pixel of the tile; by default its own."""
        first, offset = self.strides.sum(), (step * self.strides).sum()
        return self.values[:, first + offset : self.values.shape[1] - first + offset]

    def shrink(self, step: np.ndarray) -> np.float32:
        """The factor that brings a difference over this step to one pixel of the finest axis."""
        return np.float32(1 / np.abs(step * self.spacing).max())

    def differences(self, steps: np.ndarray) -> Iterator[np.ndarray]:
        """Neighbour minus pixel, for each step and its opposite. NaN where either is missing."""
        for step in (*steps, *-steps):
            difference = self.at(step) - self.at()
            if (shrink := self.shrink(step)) != 1:
                difference *= shrink
            yield difference


def map_patches(
    function: Callable[[Patch], np.ndarray],
    pixels: np.ndarray,
    mask: np.ndarray | None,
    spacing: np.ndarray,
    n_outputs: int = 1,
) -> np.ndarray:
    """Gather what a function gives on each patch into a (*shape, n_outputs) image."""
    shape, n_channels = pixels.shape[:-1], pixels.shape[-1]
    out = np.zeros((*shape, n_outputs), np.float32)

    def run(box: Box) -> None:
        outer = grown(box, [1] * len(shape))
        known = clipped(outer, shape)
        window = np.full((n_channels, *extent(outer)), np.nan, np.float32)
        _copy(np.moveaxis(pixels[known], -1, 0), window[:, *within(known, outer)], mask, known)
        strides = np.array(window.strides[1:]) // window.itemsize
        results = np.empty((n_outputs, *extent(outer)), np.float32)
        target = Patch(results.reshape(n_outputs, -1), strides, spacing).at()
        target[:] = function(Patch(window.reshape(n_channels, -1), strides, spacing))
        _copy(results[:, *within(box, outer)], np.moveaxis(out[box], -1, 0), mask, box)

    thread_map(run, tiles(shape, _sides(shape, max(TILE_VALUES // n_channels, 4096))))
    return out


def _copy(source: np.ndarray, target: np.ndarray, mask: np.ndarray | None, box: Box) -> None:
    np.copyto(target, source, where=True if mask is None else mask[box])


def _sides(shape: tuple[int, ...], n_pixels: int) -> list[int]:
    """The sides of a tile of about so many pixels, with long rows."""
    sides = [min(shape[-1], n_pixels // 8 ** (len(shape) - 1))]
    for axis in reversed(range(len(shape) - 1)):
        sides.insert(0, min(shape[axis], round((n_pixels / math.prod(sides)) ** (1 / (axis + 1)))))
    return sides
