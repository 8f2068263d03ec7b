"""Partition each block with its halo, and stitch the regions that cross from one to the next.

A block labels its own pixels and a shell of one more around them. Two labels are one region if
each block sees its label go on into the other's pixels.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count
from rag_hier.features._blocks import Block, Blocks, cut, pack, unpack
from rag_hier.features._grid import Box, clipped, extent, grown, within
from rag_hier.features._lazy import contiguous, lazy_plane
from rag_hier.partition._order import first_pixels


class _Piece(NamedTuple):
    """A block's labels on `box`, which is its core and shell."""

    packed: bytes
    box: Box
    firsts: np.ndarray
    """For each label, from 0: the image's flat index of its first pixel in the core, or -1."""


def stitched(
    partition: Callable[[Box, np.ndarray, Any], np.ndarray],
    pixels: Any,
    mask: Any,
    halo: ArrayLike,
    share: float = 0.5,
) -> Any:
    """Labels from 1, in the order of their first pixels. They are found now, and kept compressed.

    Parameters
    ----------
    partition : callable
        ``partition(box, pixels, mask)`` labels one box of the image from 1, with 0 off the mask.
    pixels, mask : Dask arrays
        Channels last. The mask may be None.
    halo : int or one per axis
        At least 1.
    share : float
        Blocks may disagree a little near their common side. So a label joins another only if that
        holds over this share of its pixels in the other's block, or the other way round.
    """
    blocks = Blocks.of(pixels.ndim - 1, pixels, mask, halo=halo)
    pieces = blocks.each(functools.partial(_label_block, partition, pixels.shape[:-1])).persist()
    grid = Blocks(blocks.chunks)
    firsts = list(grid.each(lambda _, piece: piece.firsts, pieces).compute().flat)
    starts = np.cumsum([0, *map(len, firsts)])
    check_count(int(starts[-1]), "the number of regions", 0, 2**31 - 1)
    offsets = starts[:-1].astype(object).reshape(pieces.shape)
    numbers = grid.map(_core, pieces, offsets, dtype=np.int32)
    sightings = Blocks.of(numbers.ndim, numbers, halo=1).each(_sightings, pieces, offsets)
    links = _links(np.hstack(list(sightings.compute().flat)), starts, share)
    final = np.split(_numbered(links, np.concatenate(firsts)), starts[1:-1])
    tables = np.fromiter(final, object).reshape(pieces.shape)
    return cut(grid.map(_renamed, pieces, tables, dtype=np.int32), pixels.chunks[:-1])


def stitched_plane(
    partition: Any, image: Any, mask: Any, name: str, halo: int, share: float = 0.5
) -> Any:
    """`stitched` for ``partition(image, mask=mask)`` on an image with no channels."""
    pixels, inside = lazy_plane(image, mask, name)
    partition(np.zeros([1] * (pixels.ndim - 1)))  # checks the other arguments at once
    return stitched(lambda _, x, m: partition(x[..., 0], mask=m), pixels, inside, halo, share)


def _label_block(
    partition: Any, shape: tuple[int, ...], block: Block, pixels: np.ndarray, mask: Any
) -> _Piece:
    labels = np.zeros(extent(block.outer), np.int32)
    if mask is None or mask[block.inner].any():
        labels = partition(block.outer, np.ascontiguousarray(pixels), contiguous(mask))
    box = clipped(grown(block.core, [1] * len(shape)), shape)
    own, firsts = first_pixels(labels[block.inner]), np.full(labels.max() + 1, -1)
    present = np.flatnonzero(own[1:] >= 0) + 1
    corner = np.array([[side.start] for side in block.core])
    points = corner + np.unravel_index(own[present], extent(block.core))
    firsts[present] = np.ravel_multi_index(tuple(points), shape)
    return _Piece(pack(labels[within(box, block.outer)]), box, firsts)


def _core(block: Block, piece: _Piece, offset: int = 0) -> np.ndarray:
    return unpack(piece.packed, piece.box)[within(block.core, piece.box)] + np.int32(offset)


def _renamed(block: Block, piece: _Piece, table: np.ndarray) -> np.ndarray:
    return table.take(_core(block, piece))


def _sightings(block: Block, numbers: np.ndarray, piece: _Piece, offset: int) -> np.ndarray:
    """Three rows: a block's label in its shell, the owner's label there, and on how many pixels."""
    labels = unpack(piece.packed, piece.box)
    shell = labels > 0
    shell[block.inner] = False
    own = labels[shell].astype(np.int64) + offset
    keys, counts = np.unique(own << 32 | numbers[shell], return_counts=True)
    return np.stack([keys >> 32, keys & 2**32 - 1, counts])


def _links(sightings: np.ndarray, starts: np.ndarray, share: float) -> np.ndarray:
    """The (2, links) labels that saw each other, at least one of them mostly so."""
    own, other, counts = sightings
    sides = np.unique(own << 32 | starts.searchsorted(other, "right"), return_inverse=True)[1]
    mostly = counts > share * np.bincount(sides, counts)[sides]
    return sightings[:2, mostly & np.isin(other << 32 | own, own << 32 | other)]


def _numbered(links: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each label of each block, its region from 1; or 0 if it has no pixel there."""
    from scipy.sparse import coo_array, csgraph

    present = np.flatnonzero(firsts >= 0)
    if not len(present):
        raise ValueError("mask is empty: it must be true on the pixels to use")
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=firsts.shape * 2)
    regions = csgraph.connected_components(graph, directed=False)[1]
    final, ordered = np.zeros(len(firsts), np.int32), present[firsts[present].argsort()]
    _, earliest, region = np.unique(regions[ordered], return_index=True, return_inverse=True)
    final[ordered] = earliest.argsort().argsort()[region] + 1
    return final
