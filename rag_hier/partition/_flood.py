"""Partitions that grow from given pixels: markers, or the pieces of a classification."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import (
    MAX_INDEX,
    as_integers,
    as_mask,
    as_real,
    check_count,
    check_grid,
    is_lazy,
)
from rag_hier._jit import kernel
from rag_hier.partition._blocks import stitched_plane
from rag_hier.partition._order import ascending, first_pixels
from rag_hier.partition._terrain import (
    FREE,
    WALL,
    Terrain,
    add_source,
    as_relief,
    interior,
    label_image,
    label_plateaus,
    spread,
    terrain,
)

_MOST_HALO = 48  # pixels that a block of a Dask array sees around it


def flood(
    relief: ArrayLike,
    markers: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    connectivity: int = 1,
) -> np.ndarray:
    """The watershed of a relief from markers.

    Water rises from every marker, and each pixel takes the label of the first to reach it.
    Where several reach a plateau or a hollow at the same level, each pixel goes to the nearest.

    Parameters
    ----------
    relief : 2-D or 3-D array
        Heights, usually a gradient.
    markers : array of int or bool
        A positive label on the marked pixels, and 0 elsewhere. In a boolean image, each
        connected piece is one marker.
    mask, spacing, connectivity
        As for `basins`.

    Returns
    -------
    array of int32
        The markers' labels, and 0 outside the mask. A piece of the mask that holds no marker
        gets a new label, above theirs.

    Examples
    --------
    >>> flood([[0, 0, 0, 0, 0, 0]], [[7, 0, 0, 0, 0, 2]])
    array([[7, 7, 7, 2, 2, 2]], dtype=int32)
    """
    heights, inside = as_relief(relief, mask)
    seeds = _as_markers(markers, heights.shape, inside, connectivity)
    land = terrain(heights, inside, spacing, connectivity)
    np.copyto(interior(land.labels, heights.shape), seeds, "unsafe", where=seeds > 0)
    walls = len(land.labels) - (heights.size if inside is None else np.count_nonzero(inside))
    land.height[land.labels == WALL] = np.inf
    _rise(land, ascending(land.height)[:-walls])
    _label_unreached(land, int(seeds.max()) + 1)
    return label_image(land, heights.shape)


def from_classes(
    classes: ArrayLike,
    *,
    min_size: int = 1,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    connectivity: int = 1,
) -> np.ndarray:
    """A fine partition from a classification: each connected piece of a class is a region.

    Parameters
    ----------
    classes : 2-D or 3-D array of int
        The class of each pixel. Every value is a class, 0 too.
    min_size : int
        Pieces of fewer pixels are shared out among the nearest larger ones. A part of the mask
        that has no larger one becomes a single region.
    mask, spacing, connectivity
        As for `basins`.

    Returns
    -------
    array of int32
        Connected regions, from 1 in the order of their first pixels; 0 outside the mask.

    Examples
    --------
    >>> from_classes([[0, 0, 4, 4, 0, 0, 9]], min_size=2)
    array([[1, 1, 2, 2, 3, 3, 3]], dtype=int32)
    """
    min_size = min(check_count(min_size, "min_size"), MAX_INDEX)
    if is_lazy(classes) or is_lazy(mask):
        options: dict[str, Any] = {"spacing": spacing, "connectivity": connectivity}
        part = functools.partial(from_classes, min_size=min_size, **options)
        halo = min(2 * min_size - 1, _MOST_HALO)
        return stitched_plane(part, classes, mask, "classes", halo, 0.5 * (min_size > 1))
    array = as_real(classes, "classes")
    check_grid(array.shape, "classes")
    inside = as_mask(mask, array.shape)
    land = terrain(_as_heights(array, inside), inside, spacing, connectivity)
    following = label_plateaus(land, 1, 1, min_size)
    if min_size == 1:
        return label_image(land, array.shape)
    if _share_out_specks(land):
        _label_unreached(land, following)
    labels = label_image(land, array.shape)
    ranks = first_pixels(labels)[1:].argsort().argsort()
    return np.r_[0, ranks + 1].astype(np.int32)[labels]


def _as_heights(classes: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """Floats that are equal exactly where the classes are."""
    whole = as_integers(classes if mask is None else np.where(mask, classes, 0), "classes")
    if max(-int(whole.min()), int(whole.max())) <= 2**24:
        return whole.astype(np.float32)
    return np.unique(whole, return_inverse=True)[1].reshape(whole.shape).astype(float)


def _as_markers(
    markers: ArrayLike, shape: tuple[int, ...], mask: np.ndarray | None, connectivity: int
) -> np.ndarray:
    """Whole numbers that fit the labels, and 0 outside the mask."""
    array = as_real(markers, "markers")
    if array.shape != shape:
        raise ValueError(f"markers has shape {array.shape}, but the relief has shape {shape}")
    if mask is not None:
        array = np.where(mask, array, array.dtype.type(0))
    if not array.any():
        raise ValueError("markers marks no pixel of the image or mask; for minima, use basins")
    if array.dtype == bool:
        return from_classes(array, mask=array, connectivity=connectivity)
    seeds, highest = as_integers(array, "markers"), MAX_INDEX - array.size
    if seeds.min() < 0 or seeds.max() > highest:
        raise ValueError(f"markers must lie between 0 (unmarked) and {highest:,}: renumber them")
    return seeds


def _label_unreached(land: Terrain, label: int) -> None:
    """Make a region of each piece that is still free."""
    land.height[land.labels == FREE] = 0
    label_plateaus(land, label, 1, 1)


@kernel
def _rise(land: Terrain, order: np.ndarray) -> None:
    """Visit the levels in order; at each, go on from the pixels that have a label by then."""
    count = 0
    for i in range(len(order)):
        level = land.height[order[i]]
        if land.labels[order[i]] != FREE:
            count = add_source(land, count, order[i])
        if count and (i + 1 == len(order) or land.height[order[i + 1]] > level):
            spread(land, count, float(level))
            count = 0


@kernel
def _share_out_specks(land: Terrain) -> int:
    """Give each pixel labelled -1 the nearest proper label. Returns how many are out of reach."""
    count = specks = 0
    for pixel in range(len(land.labels)):
        if land.labels[pixel] == -1:
            land.labels[pixel] = FREE
            specks += 1
            for offset in land.offsets:
                other = pixel + offset
                if land.labels[other] > 0 and land.height[other] < np.inf:
                    land.height[other] = np.inf  # so that it is queued once
                    count = add_source(land, count, other)
    return specks - (spread(land, count, np.inf) - count)
