"""The set of all markers that hit a region: one state for lines, planes and grains.

A marker is given by a few numbers, such as the direction and offset of a line, or the germ of a
grain. All but one of them take discrete values, so the markers can be laid end to end along one
number line, stretched so that length is their measure. A region is then a set of intervals on
that line, and a union of regions is the union of their sets, connected or not.
"""

import functools
import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rag_hier._checks import check_memory
from rag_hier._jit import inline, kernel
from rag_hier.stats._intervals import clipped, length_of_union, overlap, total_length, unite
from rag_hier.stats._parts import Part, copy_items, gather_items, with_room
from rag_hier.stats._runs import Runs, runs_of
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import Shape, Summary


class Family(NamedTuple):
    """Markers that differ by a translation, laid out in rows of one continuous coordinate.

    Attributes
    ----------
    weight : float
        The measure of the markers in a unit length of a row.
    across : (int, int)
        A step along z, or along y, moves the markers that hit a pixel by so many rows.
    along : (float, float, float)
        A step along z, y or x moves them so far along their row. The last is not negative.
    rows, starts, stops : arrays
        The markers that hit pixel (0, 0, 0), as sorted intervals no shorter than ``along[2]``.
    """

    weight: float
    across: Any
    along: Any
    rows: Any
    starts: Any
    stops: Any

    def frame(self, shape: np.ndarray) -> tuple[int, int, float, float]:
        """The first row and the number of rows that an image reaches; the same along the rows."""
        moves, slides = np.multiply(self.across, shape[:2] - 1), self.along * (shape - 1.0)
        first = min(self.rows) + moves.clip(max=0).sum()
        low = min(self.starts) + slides.clip(max=0).sum()
        count = max(self.rows) + moves.clip(0).sum() - first + 1
        return first, count, low, max(self.stops) + slides.clip(0).sum() - low


@kernel
def _merge_hits(a: Part, b: Part, out: Part) -> int:
    size = unite(a.items, b.items, out.items)
    out.row[0] = total_length(out.items[:size])
    return size


class Hits(Summary):
    """The markers of some families that hit a region.

    The value has the ``intervals`` and their total length, ``measure``, both in steps of `unit`.

    Parameters
    ----------
    families : list of Family
    shape : tuple of int
        That of the whole image.
    window : bool
        For grains: keep only those whose germ lies in the image.
    """

    merge = staticmethod(_merge_hits)
    ragged = True

    def __init__(self, families: Sequence[Family], shape: Shape, *, window: bool = False) -> None:
        self.extent, self.window = np.array((1, *shape)[-3:]), window
        frames = [family.frame(self.extent) for family in families]
        total = sum(
            f.weight * n * span for f, (_, n, _, span) in zip(families, frames, strict=True)
        )
        self.unit = 2.0 ** (math.frexp(total)[1] - 50)
        stencils, origins, start = [], [], 0.0
        for family, frame in zip(families, frames, strict=True):
            stencil, origin, start = self._lay_out(family, frame, start)
            stencils.append(stencil)
            origins.append(origin)
        self.stencil, self._origins = np.hstack(stencils), np.array(origins).T.copy()
        self.key = Hits, window, self.unit, hashlib.sha256(self.stencil).digest()

    def _lay_out(self, family: Family, frame: Any, start: float) -> tuple[np.ndarray, Any, float]:
        """Put a family on the number line from `start` on, in whole steps.

        Returns its stencil, whose columns are intervals: how far they move with z, y and x, and
        their two ends; the same for the one pixel of a grain that is its germ; and where it ends.
        """
        (first, count, low, span), scale = frame, np.rint(family.weight / self.unit)
        pitch = math.ceil(span * scale) + 4 * int(self.extent.sum())  # rounding drifts less
        along = np.rint(np.multiply(family.along, scale))
        moves = along + np.r_[family.across, 0] * float(pitch)
        zero = start - float(first) * pitch - np.rint(low * scale) + 2 * self.extent.sum()
        ends = np.rint(np.multiply([family.starts, family.stops], scale))
        ends += zero + np.multiply(family.rows, float(pitch))
        stencil = np.vstack([np.tile(moves[:, None], ends.shape[1]), ends])
        return stencil, [*moves, zero, zero + along[2]], start + float(count) * pitch

    @property
    def fields(self) -> dict[str, Shape]:
        """The total length."""
        return {"measure": ()}

    @property
    def listed(self) -> tuple[str, int]:
        """Each interval's start and stop."""
        return "intervals", 2

    def measure(self, samples: Pixels) -> Self:
        """Slide the stencil along each run of pixels, and unite the results."""
        need = 64.0 * self.stencil.shape[1] * len(samples)
        check_memory(need, "these markers", "use smaller grains, or fewer directions or regions")
        job = functools.partial(_sweep, runs_of(samples), self.stencil)
        items, offsets = gather_items(job, len(samples))
        if self.window:
            items, kept = clipped(items, self._germs_in_image())
            offsets = 2 * np.r_[0, np.cumsum(kept)][offsets // 2]
        lengths = np.empty(len(samples))
        _measure(items, offsets, lengths)
        return self.filled((), lengths, items, offsets)

    def _germs_in_image(self) -> np.ndarray:
        z, y = np.indices(self.extent[:2]).reshape(2, -1, 1)
        dz, dy, dx, start, stop = self._origins[..., None, None]
        return dz * z + dy * y + np.concatenate([start, stop + dx * (self.extent[2] - 1)], -1)

    @functools.cached_property
    def of_domain(self) -> float:
        """The measure of the markers that hit any region."""
        return length_of_union(self.items)


@inline
def hitting_either(a: Any, b: Any) -> float:
    """The measure of the markers that hit either of two regions, from their values of `Hits`."""
    return a.measure + b.measure - overlap(a.intervals, b.intervals)


@kernel
def _measure(items: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = total_length(items[offsets[i] : offsets[i + 1]])


@kernel(allocates=True)
def _sweep(runs: Runs, stencil: np.ndarray, sizes: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    """Unite the runs of each region in pairs, then pairs of pairs, on a stack that ends `items`."""
    items, marks = np.empty(0), np.zeros(66, np.int64)
    for node in range(span[0], span[1]):
        places, depth = runs.places[runs.offsets[node] : runs.offsets[node + 1]], 0
        marks[1] = marks[0]  # an empty set at the bottom, so that even one run is united
        for k in range(len(places)):
            depth, count = depth + 1, k + 1
            items = with_room(items, marks[depth], 2 * stencil.shape[1])
            marks[depth + 1] = marks[depth] + _stamp(stencil, places[k], items[marks[depth] :])
            while depth > 0 and (count % 2 == 0 or k + 1 == len(places)):
                low, middle, top = marks[depth - 1], marks[depth], marks[depth + 1]
                items = with_room(items, top, top - low)
                size = unite(items[low:middle], items[middle:top], items[top:])
                copy_items(items[top:], items[low:], size)
                marks[depth], depth, count = low + size, depth - 1, count // 2
        sizes[node], marks[0] = marks[1] - marks[0], marks[1]
    return items[: marks[0]]


@inline
def _stamp(stencil: np.ndarray, run: np.ndarray, out: np.ndarray) -> int:
    """Write the intervals of one run of pixels, and return how many numbers that took."""
    z, y, first, last = float(run[0]), float(run[1]), float(run[2]), float(run[3])
    for k in range(stencil.shape[1]):
        moved = stencil[0, k] * z + stencil[1, k] * y
        out[2 * k] = moved + stencil[2, k] * first + stencil[3, k]
        out[2 * k + 1] = moved + stencil[2, k] * last + stencil[4, k]
    return 2 * stencil.shape[1]
