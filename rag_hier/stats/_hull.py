"""The convex hull of a region."""

import functools
import itertools
import math
from typing import Any, Self

import numpy as np

from rag_hier._checks import as_spacing
from rag_hier._jit import kernel
from rag_hier._pointers import call_kernel, kernel_address
from rag_hier.stats._parts import PART, SLACK, Part, gather_items, with_room
from rag_hier.stats._polygons import merge_polygons
from rag_hier.stats._polytopes import merge_polytopes
from rag_hier.stats._runs import runs_of
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import Shape, Summary


class ConvexHull(Summary):
    """The exact convex hull of the corners of a region's pixels, in 2-D or 3-D.

    Its value has four parts, all physical: ``area`` (a volume in 3-D), ``perimeter`` (a surface
    in 3-D), ``mean_width``, and ``vertices``, of shape (k, ndim). As in `BoundingBox`, pixel i
    spans from i to i + 1, times the spacing. In 2-D the vertices go round the polygon.

    Examples
    --------
    >>> import rag_hier as rh
    >>> hull = rh.RegionGraph.from_labels([[1, 1], [1, 2]], stats={"hull": ConvexHull()})["hull"]
    >>> hull.area
    array([3.5, 1. ])
    >>> hull.vertices[0].tolist()
    [[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 2.0], [0.0, 2.0]]
    """

    ragged = True
    key = "ConvexHull"

    def __init__(self) -> None:
        pass

    @property
    def fields(self) -> dict[str, Shape]:
        """The three measures."""
        return {"area": (), "perimeter": (), "mean_width": ()}

    @property
    def hidden(self) -> int:
        """The spacing."""
        return math.prod(self.shape)

    @property
    def listed(self) -> tuple[str, int]:
        """The coordinates of each vertex."""
        return "vertices", self.hidden

    def blocks(self) -> list[tuple[Any, int]]:
        """The hull of a union is that of the vertices of its parts."""
        return [(_wrapper(self.hidden), self.width)]

    def measure(self, samples: Pixels) -> Self:
        """Wrap the corners of each region's runs of pixels."""
        runs, ndim = runs_of(samples), len(samples.spacing)
        z, y, first, last = (runs.places - (0, *samples.origin, samples.origin[-1])[-4:]).T
        nodes = np.repeat(np.arange(len(samples)), np.diff(runs.offsets))
        extent = np.add(samples.node_map.shape, 1)
        corners = itertools.product([nodes], *[(z, z + 1), (y, y + 1), (first, last + 1)][-ndim:])
        codes = np.concatenate([np.ravel_multi_index(c, (len(samples), *extent)) for c in corners])
        grid = np.array([extent, samples.origin, samples.spacing], float)
        return self.filled((ndim,), *_wrap_codes(codes, runs.offsets * 2**ndim, grid))

    def check(self) -> None:
        """Require vertices on the grid of pixels, each of which is a corner of their hull."""
        sizes, ndim = np.diff(self.offsets), self.hidden
        if self.shape not in ((2,), (3,)) or (sizes % ndim).any() or sizes.min() < 4 * ndim:
            raise ValueError("a hull has too few vertices")
        spacing = as_spacing(self.rows[0, 3:], ndim)
        corners = np.rint(self.items.reshape(-1, ndim) / spacing).clip(0, 2**40).astype(np.int64)
        extent, nodes = corners.max(0) + 1, np.repeat(np.arange(len(sizes)), sizes // ndim)
        if extent.prod(dtype=float) > 2**46 or (self.rows[:, 3:] != spacing).any():
            raise ValueError("a hull does not fit its grid")
        codes = np.ravel_multi_index((nodes, *corners.T), (len(sizes), *extent))
        grid = np.array([extent, 0 * extent, spacing], float)
        _, items, offsets = _wrap_codes(codes, self.offsets // ndim, grid)
        if not (np.array_equal(items, self.items) and np.array_equal(offsets, self.offsets)):
            raise ValueError("a hull's vertices are not its corners")


def _wrapper(ndim: int) -> Any:
    return merge_polygons if ndim == 2 else merge_polytopes


def _wrap_codes(codes: np.ndarray, offsets: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows, items and offsets of the hulls of points given as flat (region, *corner) indices.

    The rows of `grid` are the number of corners along each axis, the first one, and the spacing.
    """
    codes.sort()
    rows = np.c_[np.zeros((len(offsets) - 1, 3)), np.tile(grid[2], (len(offsets) - 1, 1))]
    address = kernel_address(_wrapper(grid.shape[1]), PART, PART, PART)
    job = functools.partial(_wrap_each, address, codes, offsets, grid, rows)
    return rows, *gather_items(job, len(rows))


@kernel(allocates=True)
def _wrap_each(
    merge: int,
    codes: np.ndarray,
    offsets: np.ndarray,
    grid: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    span: tuple[int, int],
) -> np.ndarray:
    """Merge the points of each region with the first of them."""
    items, used, ndim = np.empty(0), 0, grid.shape[1]
    for node in range(span[0], span[1]):
        points = _points(codes[offsets[node] : offsets[node + 1]], grid)
        items, row = with_room(items, used, len(points) + ndim + SLACK), rows[node]
        parts = Part(row, points, 1.0), Part(row, points[:ndim], 1.0), Part(row, items[used:], 1.0)
        sizes[node] = call_kernel(merge, parts)
        used += sizes[node]
    return items[:used]


@kernel(allocates=True)
def _points(codes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The first and last corner on each line, in order; in 2-D there and back, like a polygon."""
    ndim, width, size = grid.shape[1], int(grid[0, -1]), 0
    points = np.empty(2 * ndim * len(codes))
    for k in range(len(codes)):
        code = codes[k]
        inner = 0 < k < len(codes) - 1 and codes[k - 1] // width == codes[k + 1] // width
        if not inner:
            for axis in range(ndim - 1, -1, -1):
                code, index = divmod(code, int(grid[0, axis]))
                points[size + axis] = (index + grid[1, axis]) * grid[2, axis]
            size += ndim
    for k in range(size - 4 if ndim == 2 else 0, 0, -2):
        points[size], points[size + 1], size = points[k], points[k + 1], size + 2
    return points[:size]
