"""The catchment basins of a relief's minima."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import is_lazy
from rag_hier._jit import kernel, spans, thread_map
from rag_hier.partition._blocks import stitched_plane
from rag_hier.partition._terrain import (
    FREE,
    Terrain,
    add_source,
    as_relief,
    interior,
    label_plateaus,
    spread,
    terrain,
)

_RUN = 2048  # pixels that stay in the first-level cache while every neighbour is compared
_HALO = 24  # pixels that a block of a Dask array sees around it
_GRAIN = 200_000  # pixels that make a thread worth starting


def basins(
    relief: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    connectivity: int = 1,
) -> np.ndarray:
    """Split a relief into one catchment basin per regional minimum.

    Water runs from each pixel to its lowest neighbour, and across a plateau to the nearest way
    down. The result is that of flooding from the minima, but it takes linear time.

    Parameters
    ----------
    relief : 2-D or 3-D array
        Heights, usually a gradient.
    mask : array of bool, optional
        The pixels to use. Water does not cross the others.
    spacing : float or sequence of float, optional
        The size of a pixel, for distances on plateaus.
    connectivity : int
        1 for neighbours across faces, up to the number of axes for those across corners.

    Returns
    -------
    array of int32
        Labels from 1, in the order of the minima, and 0 outside the mask. There are no
        watershed lines.

    Examples
    --------
    >>> basins([[0, 5, 5, 5, 5, 1, 2]])
    array([[1, 1, 1, 2, 2, 2, 2]], dtype=int32)
    """
    if is_lazy(relief) or is_lazy(mask):
        part = functools.partial(basins, spacing=spacing, connectivity=connectivity)
        return stitched_plane(part, relief, mask, "relief", _HALO)
    heights, inside = as_relief(relief, mask)
    land = terrain(heights, inside, spacing, connectivity)
    # Until the last step, a label is the index of a pixel downstream, or minus a basin's number.
    margin = int(land.offsets.max())
    parts = [(margin + a, margin + b) for a, b in spans(len(land.labels) - 2 * margin, _GRAIN)]
    thread_map(lambda part: _descend(land, np.empty(_RUN, heights.dtype), *part), parts)
    _drain_plateaus(land)
    label_plateaus(land, -1, -1, 1)
    thread_map(lambda part: _follow(land.labels, *part), parts)
    labels = np.negative(interior(land.labels, heights.shape))
    return labels if inside is None else np.multiply(labels, inside, out=labels)


@kernel
def _descend(land: Terrain, lowest: np.ndarray, start: int, stop: int) -> None:
    """Point each pixel at its lowest neighbour, if that is lower than itself."""
    for first in range(start, stop, _RUN):
        size = min(_RUN, stop - first)
        own, target = land.height[first:], land.labels[first:]
        for i in range(size):
            lowest[i] = own[i]
        for offset in land.offsets:
            other = land.height[first + offset :]
            for i in range(size):
                lower = other[i] < lowest[i]
                target[i] = np.int32(first + offset + i) if lower else target[i]
                lowest[i] = other[i] if lower else lowest[i]


@kernel
def _drain_plateaus(land: Terrain) -> None:
    """Point each pixel of a plateau where its nearest exit points. Only minima stay free."""
    count = 0
    for pixel in range(len(land.labels)):
        if land.labels[pixel] == FREE:
            for offset in land.offsets:
                other = pixel + offset
                if land.height[other] == land.height[pixel] and land.labels[other] > 0:
                    land.labels[other] *= -1  # so that it is queued once
                    count = add_source(land, count, other)
    for i in range(count):
        land.labels[land.queue[i]] *= -1
    spread(land, count, np.nan)


@kernel
def _follow(labels: np.ndarray, start: int, stop: int) -> None:
    """Replace each pointer by the label at the end of its path.

    Threads may meet on a path: they then write the same value.
    """
    for pixel in range(start, stop):
        label = labels[pixel]
        while label > 0:
            label = labels[np.uint32(label)]
        here = pixel
        while here > 0:
            labels[np.uint32(here)], here = label, labels[np.uint32(here)]
