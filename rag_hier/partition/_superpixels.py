"""Compact regions that follow edges: k-means on position and colour, among nearby centres."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_spacing, as_volume, check_number, check_positive, is_lazy
from rag_hier._jit import inline, kernel, spans, thread_map
from rag_hier.features._grid import Box, extent
from rag_hier.features._lazy import as_any_image
from rag_hier.partition._blocks import stitched
from rag_hier.partition._colours import principal_axes, smooth_colours
from rag_hier.partition._flood import from_classes

_ROUNDS = 3
_CONTRAST = 1.5  # the spread of the colours, in cell widths
# The cells that a block of a Dask array sees around it: enough to get the regions of the whole
# image if that is affordable, and otherwise enough to stitch them.
_EXACT_HALO, _LEAST_HALO = 4, 1.5
AFFORDABLE_HALO = {2: 128, 3: 32}  # by dimension, in pixels
_GRAIN = 200_000  # pixels that make a thread worth starting


class _Grid(NamedTuple):
    """Pixels of a volume, or a sample of them, on the grid of cells that own the centres."""

    colours: np.ndarray
    """(channels, z, y, x) float32."""
    inside: np.ndarray
    """(z, y, x) bool."""
    z: np.ndarray
    """The position of each plane, in cells: cell k is centred on k. Likewise `y` and `x`."""
    y: np.ndarray
    x: np.ndarray


def superpixels(
    image: ArrayLike,
    *,
    size: float = 12,
    compactness: float = 1.0,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Split an image into compact, connected regions of similar size that follow its edges.

    Centres start on a regular grid. Each pixel joins the best of the 4 centres around it (8 in a
    volume), by distance in space and in smoothed colour, and each centre moves to the mean of
    its pixels, as in SLIC (Achanta et al., 2012). Colour is measured against the image's own
    contrast, so its range does not matter. Many bands are reduced to 3 principal components.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image, with any number of channels.
    size : float
        The usual width of a region, in pixels of the finest axis. The default gives about
        1,800 regions on a 512 by 512 image.
    compactness : float
        Higher values give squarer regions; lower ones follow fainter edges.
    channel_axis : int, optional
        The axis of the channels, if there is one.
    spacing : float or sequence of float, optional
        The size of a pixel. Regions are about as long as they are wide in physical units.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of int32
        Labels from 1, and 0 outside the mask.

    Examples
    --------
    >>> image = np.zeros((8, 16))
    >>> image[:, 6:] = 1
    >>> superpixels(image, size=8)[0]
    array([1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2], dtype=int32)
    """
    pixels, inside = as_any_image(image, channel_axis, mask)
    shape = pixels.shape[:-1]
    sizes = np.array(as_spacing(spacing, len(shape)))
    widths = np.round(check_positive(size, "size") * sizes.min() / sizes, 6).clip(1, None)
    cells = np.rint(shape / widths).clip(1, None).astype(int)
    stiffness = check_number(compactness, "compactness", 1e-3, 1e3)
    centre, axes = principal_axes(pixels, inside)
    min_size = math.ceil(math.prod(shape) / cells.prod() / 2 ** len(shape))

    def partition(box: Box, values: np.ndarray, known: np.ndarray | None) -> np.ndarray:
        colours = smooth_colours(values, known, sizes, centre, axes * (_CONTRAST / stiffness))
        sides = [(slice(0, 1), 1, 1), *zip(box, shape, cells, strict=True)][-3:]
        nearest = _cluster(colours, known, sides).reshape(extent(box))
        del colours
        return from_classes(nearest, min_size=min_size, mask=known, spacing=spacing)

    if is_lazy(pixels):
        affordable = _EXACT_HALO * widths <= AFFORDABLE_HALO[len(shape)]
        halo = np.where(affordable, _EXACT_HALO, _LEAST_HALO) * widths
        labels = stitched(partition, pixels, inside, halo)
        return labels if affordable.all() else from_classes(labels, mask=inside)  # reconnects
    return partition(tuple(slice(0, n) for n in shape), pixels, inside)


def _lay_axis(part: slice, length: int, n_cells: int) -> tuple[np.ndarray, slice, int]:
    """For part of an axis: the positions in its cells, the sampled ones, and the cells' number."""
    positions = (np.arange(part.start, part.stop) + 0.5) * n_cells / length - 0.5
    positions -= round(positions[0])
    step = max(1, length // n_cells // 4)
    sampled = slice((step // 2 - part.start) % step, None, step)
    return positions.astype(np.float32), sampled, round(positions[-1]) + 1


def _cluster(colours: np.ndarray, mask: np.ndarray | None, sides: list[Any]) -> np.ndarray:
    """The cell whose centre suits each pixel best. The centres are fitted on a sample."""
    axes, (z, y, x), cells = zip(*(_lay_axis(*side) for side in sides), strict=True)
    grid = _Grid(
        colours, np.ones(colours.shape[1:], bool) if mask is None else as_volume(mask), *axes
    )
    views = colours[:, z, y, x], grid.inside[z, y, x], grid.z[z], grid.y[y], grid.x[x]
    sample = _Grid(*map(np.ascontiguousarray, views))
    homes = np.ix_(*(np.rint(axis).astype(np.int32) for axis in sample[2:]))
    nearest = np.asarray(np.ravel_multi_index(homes, cells, mode="clip"), np.int32)
    for fitted in [sample] * (_ROUNDS - 1) + [grid]:
        nearest = _assign(fitted, _centres(sample, nearest, cells))
    return nearest


def _centres(grid: _Grid, nearest: np.ndarray, cells: tuple[int, ...]) -> np.ndarray:
    """The mean position and colour of each cell's pixels: (*cells, 3 + channels)."""
    sums = np.zeros((math.prod(cells), 4 + len(grid.colours)))
    _add_up(grid, nearest, sums)
    far = np.full_like(sums[:, 1:], 1e9)
    means = np.divide(sums[:, 1:], sums[:, :1], out=far, where=sums[:, :1] > 0)
    return means.astype(np.float32).reshape(*cells, -1)


def _assign(grid: _Grid, centres: np.ndarray) -> np.ndarray:
    nearest: np.ndarray = np.empty(grid.inside.shape, np.int32)
    depth, height, width = nearest.shape

    def assign(rows: tuple[int, int]) -> None:
        rivals = np.empty((8, centres.shape[-1], width), np.float32)
        names, costs = np.empty((8, width), np.int32), np.empty((2, width), np.float32)
        _assign_rows(grid, centres, rivals, names, costs, nearest, *rows)

    thread_map(assign, spans(depth * height, _GRAIN // width))
    return nearest


@kernel
def _add_up(grid: _Grid, nearest: np.ndarray, sums: np.ndarray) -> None:
    for z in range(len(grid.z)):
        for y in range(len(grid.y)):
            for x in range(len(grid.x)):
                if grid.inside[z, y, x]:
                    row = sums[nearest[z, y, x]]
                    row[0] += 1
                    row[1] += grid.z[z]
                    row[2] += grid.y[y]
                    row[3] += grid.x[x]
                    for c in range(len(grid.colours)):
                        row[4 + c] += grid.colours[c, z, y, x]


@kernel
def _assign_rows(
    grid: _Grid,
    centres: np.ndarray,
    rivals: np.ndarray,
    names: np.ndarray,
    costs: np.ndarray,
    nearest: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Choose among the centres around each pixel, a whole row at a time."""
    cost, best = costs[0], costs[1]
    band, count = (-2, -2), 0
    for row in range(start, stop):
        z, y = divmod(row, len(grid.y))
        here = math.floor(grid.z[z]), math.floor(grid.y[y])
        if here != band:
            band, count = here, _lay_out(grid.x, centres, here[0], here[1], rivals, names)
        chosen = nearest[z, y]
        for k in range(count):
            _measure(grid, z, y, rivals[k], cost)
            name = names[k]
            for x in range(len(cost)):
                better = (k == 0) | (cost[x] < best[x])
                chosen[x] = name[x] if better else chosen[x]
                best[x] = cost[x] if better else best[x]


@inline
def _lay_out(
    xs: np.ndarray, centres: np.ndarray, z: int, y: int, rivals: np.ndarray, names: np.ndarray
) -> int:
    """Copy out, for each column, the centres around it in the band of cells after (z, y)."""
    depth, height, width, features = centres.shape
    count = 0
    for i in range(max(z, 0), min(z + 2, depth)):
        for j in range(max(y, 0), min(y + 2, height)):
            for side in range(2):
                for x in range(len(xs)):
                    k = min(max(math.floor(xs[x]) + side, 0), width - 1)
                    names[count, x] = (i * height + j) * width + k
                    for f in range(features):
                        rivals[count, f, x] = centres[i, j, k, f]
                count += 1
    return count


@inline
def _measure(grid: _Grid, z: int, y: int, rival: np.ndarray, cost: np.ndarray) -> None:
    """The squared distance from each pixel of a row to one of its centres."""
    at_z, at_y, zs, ys, xs = grid.z[z], grid.y[y], rival[0], rival[1], rival[2]
    for x in range(len(cost)):
        dz, dy, dx = at_z - zs[x], at_y - ys[x], grid.x[x] - xs[x]
        cost[x] = dz * dz + dy * dy + dx * dx
    for c in range(len(grid.colours)):
        own, theirs = grid.colours[c, z, y], rival[3 + c]
        for x in range(len(cost)):
            cost[x] += (own[x] - theirs[x]) * (own[x] - theirs[x])
