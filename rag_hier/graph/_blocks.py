"""Scan Dask labels block by block, and merge the partial graphs as a tree.

A block collects its own pixels, and the faces whose first pixel is its own, so each is counted
once. Parts name their regions by label, and meet through the statistics' own `merge`.
"""

import copy
import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rag_hier._checks import MAX_INDEX, is_lazy
from rag_hier.features import derivatives
from rag_hier.features._blocks import Block, Blocks, cut, finest_chunks, reduce_blocks
from rag_hier.features._lazy import contiguous
from rag_hier.features._sample import places, values_at
from rag_hier.graph._edge_list import distinct
from rag_hier.graph._nodes import number_nodes, paint
from rag_hier.graph._scan import scan_faces
from rag_hier.stats import (
    BoundaryHistogram,
    BoundaryMax,
    BoundaryMin,
    Histogram,
    Marginals,
    Max,
    OrientationTensor,
)
from rag_hier.stats._histograms import spread_ranks
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import Summary
from rag_hier.stats._table import contract


class Rows(NamedTuple):
    """Some regions or some boundaries: their labels or pairs of labels, sizes and statistics."""

    keys: np.ndarray
    sizes: np.ndarray
    stats: dict[Any, Summary]


Part = tuple[Rows, Rows] | None
"""The regions and the boundaries of some blocks; None if they hold no region."""


class Scan(NamedTuple):
    """The arguments of `from_labels`, of which some are Dask arrays."""

    labels: Any
    mask: Any
    background: int | None
    spacing: tuple[float, ...]
    connectivity: int
    gap: int

    def run(self, stats: Mapping[Any, Summary]) -> list[Rows]:
        """The regions in the order of their labels, and the boundaries in that of their pairs."""
        for summary in stats.values():
            if not summary.by_blocks:
                raise ValueError(
                    f"{type(summary).__name__} needs whole regions, so it cannot be collected by "
                    "blocks; pass the labels and the images as arrays in memory"
                )
        ndim, images = len(self.spacing), [summary.pixels for summary in stats.values()]
        scan = self._replace(labels=cut(self.labels, finest_chunks(ndim, *self[:2], *images)))
        found = scan._collect({k: scan._settled(each) for k, each in enumerate(stats.values())})
        names = list(stats)  # numbers, unlike objects, come back from a worker as they left
        return [r._replace(stats={names[k]: s for k, s in r.stats.items()}) for r in found]

    def node_map(self, names: np.ndarray | None = None) -> Any:
        """The lazy position of each pixel's label among `names`, or -1. By default, 0 or -1."""
        nodes = functools.partial(_nodes_of_block, self.background, names)
        return Blocks.of(len(self.spacing), self.labels, self.mask).map(nodes, dtype=np.int32)

    def _collect(self, stats: Mapping[Any, Summary]) -> tuple[Rows, Rows]:
        """Labels and statistics of boundaries get a halo, to one pixel beyond the longest face."""
        names = sorted(stats, key=lambda name: stats[name].of == "region")
        images = [stats[name].pixels for name in names]
        n_wide = sum(stats[name].of == "boundary" for name in names)
        arrays = [self.labels, self.mask, *images]
        everything = Blocks.of(len(self.spacing), *arrays, halo=self.gap + 2)
        blocks = everything._replace(windows=everything.windows[: 2 + n_wide])
        blanks = {name: _with(stats[name], pixels=None) for name in names}
        scan = functools.partial(_scan_block, self._replace(labels=None, mask=None), blanks)
        whole = reduce_blocks(blocks.plus(*images[n_wide:]).each(scan), _joined)
        if whole is None:
            raise ValueError("labels hold no region: every pixel is background or outside the mask")
        cell = np.prod(self.spacing)
        return whole[0]._replace(sizes=np.rint(whole[0].sizes / cell) * cell), whole[1]

    def _settled(self, summary: Summary) -> Summary:
        """Fix what a block cannot know, such as bins that depend on the whole image."""
        image, ndim = summary.pixels, len(self.spacing)
        if isinstance(summary, Marginals) and not summary.coded and summary.sample is None:
            everywhere = self.mask is None and self.background is None
            inside = None if everywhere else self.node_map() >= 0
            where = places(image.shape[:ndim], inside, spread_ranks)
            return _with(summary, sample=values_at(_channels(image, ndim), where))
        if isinstance(summary, BoundaryHistogram) and summary.range is None:
            face = summary.face
            ends = {0: BoundaryMin(image, face=face), 1: BoundaryMax(image, face=face)}
            found = np.concatenate([s.rows for s in self._collect(ends)[1].stats.values()])
            return _with(summary, range=(found.min(), found.max()) if len(found) else None)
        if isinstance(summary, OrientationTensor) and math.prod(image.shape[ndim:]) == 1:
            grid: dict[str, Any] = {"spacing": self.spacing, "mask": self.node_map() >= 0}
            slopes = derivatives(_channels(image, ndim), 0, channel_axis=-1, **grid)
            return _with(summary, pixels=slopes[..., 0, :])
        classes = isinstance(summary, Histogram) and math.prod(image.shape[ndim:]) == 1
        if classes and summary.n_classes is None:  # type: ignore[attr-defined]
            highest = self._collect({0: Max(image)})[0].stats[0].rows.max()
            return _with(summary, n_classes=int(np.clip(highest + 1, 1, 2**16)))
        return summary


def _channels(image: Any, ndim: int) -> Any:
    return image[..., None] if image.ndim == ndim else image


def _with(summary: Summary, **attributes: Any) -> Summary:
    changed = copy.copy(summary)
    vars(changed).update(attributes)
    return changed


def _nodes_of_block(
    background: int | None, names: np.ndarray | None, _: Block, labels: np.ndarray, mask: Any
) -> np.ndarray:
    local, own = number_nodes(labels, mask, background)[:2]
    nodes = np.zeros(len(own)) if names is None else np.searchsorted(names, own)
    return paint(local, nodes.astype(np.int32), -1)


def _scan_block(
    scan: Scan, blanks: dict[Any, Summary], block: Block, labels: Any, mask: Any, *images: Any
) -> Part:
    inside = None if mask is None else contiguous(mask[block.inner])
    nodes, names, counts = number_nodes(labels[block.inner], inside, scan.background)
    if not len(names):
        return None
    corner = tuple(side.start for side in block.core)
    pixels = Pixels(nodes, scan.spacing, nodes.reshape(-1), counts, np.empty(0), corner)
    around, near, _ = number_nodes(labels, mask, scan.background)
    edges, length, faces = scan_faces(around, len(near), *scan[3:], block.inner)
    samples: dict[str, Any] = {"region": pixels, "boundary": faces}
    found: dict[str, Any] = {of: {} for of in samples}
    for (name, blank), image in zip(blanks.items(), images, strict=True):
        found[blank.of][name] = _with(blank, pixels=image).collect(samples[blank.of])
    regions = Rows(names, counts * pixels.cell, found["region"])
    return regions, Rows(near[edges], length, found["boundary"])


def _joined(parts: list[Part]) -> Part:
    present = [part for part in parts if part is not None]
    if not present:
        return None
    regions, boundaries = zip(*present, strict=True)
    return _merged(regions), _merged(
        [rows for rows in boundaries if len(rows.keys)] or boundaries[:1]
    )


def _merged(parts: Any) -> Rows:
    """Merge the rows that have the same key."""
    if len(parts) == 1:
        return parts[0]
    given, sizes = (np.concatenate([part[k] for part in parts]) for k in (0, 1))
    keys, groups = np.unique(given, return_inverse=True)
    if len(given) > MAX_INDEX // 2:
        raise ValueError(f"a graph holds at most {MAX_INDEX // 2:,} nodes or edges; use fewer")
    if given.ndim == 2:
        pairs, groups = distinct(groups, len(keys))
        keys = keys[pairs]
    stats: dict[Any, Summary] = {}
    for name in parts[0].stats:  # one at a time, to need less memory
        stacked = _stacked([part.stats[name] for part in parts])
        stats |= contract(sizes, {name: stacked}, groups, len(keys))[1]
    return Rows(keys, np.bincount(groups, sizes), stats)


def _stacked(summaries: list[Summary]) -> Summary:
    """One statistic with the rows of several."""
    first = summaries[0]
    if len({summary.width for summary in summaries}) > 1:
        raise ValueError("a statistic must have the same shape for every region")
    rows = np.concatenate([summary.rows for summary in summaries])
    if not first.ragged:
        return first.filled(first.shape, rows)
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(s.offsets) for s in summaries)]))
    return first.filled(first.shape, rows, np.concatenate([s.items for s in summaries]), offsets)


def add_up(function: Any, node_map: Any, *arrays: Any, halo: Any) -> np.ndarray:
    """Sum, over all blocks, the row per node that ``function(*arrays, owners, core)`` gives.

    The arrays come with their halo. `owners` numbers the nodes of the core from 0, or holds -1.
    A map in memory is a single block.
    """
    if not is_lazy(node_map):
        return function(*arrays, node_map, tuple(slice(0, n) for n in node_map.shape))

    def on_block(block: Block, *windows: Any) -> Any:
        owners, nodes, _ = number_nodes(windows[-1], None, -1)
        if not len(nodes):
            return None
        return nodes, function(*map(contiguous, windows[:-1]), owners, block.inner)

    blocks = Blocks.of(node_map.ndim, *arrays, halo=halo).plus(node_map)
    parts = list(filter(None, blocks.each(on_block).compute().flat))
    total = np.zeros((max(nodes[-1] for nodes, _ in parts) + 1, *parts[0][1].shape[1:]))
    for nodes, sums in parts:
        total[nodes] += sums
    return total


def paint_blocks(node_map: Any, values: np.ndarray, fill: Any) -> Any:
    """`paint`, lazily."""
    painted = functools.partial(_paint_block, values.copy(), fill)
    return Blocks.of(node_map.ndim, node_map).map(
        painted, dtype=values.dtype, tail=values.shape[1:]
    )


def _paint_block(values: np.ndarray, fill: Any, _: Block, nodes: np.ndarray) -> np.ndarray:
    first = max(nodes.min(), 0)  # a block meets few of the nodes
    return paint(np.maximum(nodes - first, -1), values[first : nodes.max() + 1], fill)
