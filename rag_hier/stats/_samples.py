"""What a statistic is collected from: the pixels of each region, or the faces of each boundary."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rag_hier._checks import as_finite, check_memory
from rag_hier._jit import inline, kernel, spans, thread_map

SUM, MIN, MAX = range(3)
FACES = ("mean", "max", "min", "difference")
"""The ways to make one sample from the two pixels of a face."""


@dataclass(frozen=True)
class Samples:
    """Samples, each of which belongs to one region or one boundary: its owner.

    Attributes
    ----------
    node_map : array of int32
        The node of each pixel, or -1.
    spacing : tuple of float
    owners : (n_samples,) array of int32
        The owner of each sample, or -1.
    totals : (n_owners,) array
        The summed size of each owner's samples, in the unit of `sizes`.
    sizes : (n_samples,) array
        The size of each sample; empty if all count 1.
    """

    node_map: np.ndarray
    spacing: tuple[float, ...]
    owners: np.ndarray
    totals: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.totals)

    def take(self, pixels: np.ndarray, face: str = "mean") -> np.ndarray:
        """The (n_samples, channels) floats of an image. Only samples with an owner are valid."""
        pixels = pixels.reshape(*self.node_map.shape, -1)
        dtype = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
        with np.errstate(all="ignore"):
            values = np.ascontiguousarray(pixels, dtype)
            if pixels.dtype.kind == "f" and not _all_finite(values.reshape(-1)):
                values = as_finite(pixels, self.node_map >= 0, dtype, "a statistic's image")
        return values.reshape(self.node_map.size, -1)

    def reduce(self, values: np.ndarray, operation: int) -> np.ndarray:
        """The `SUM` (weighted by size), `MIN` or `MAX` of each owner's values."""
        out = self.blank(values.shape[1], (0.0, np.inf, -np.inf)[operation])
        if operation == SUM and values.shape[1] == 1 and not len(self.sizes):
            _add(self.owners, values.reshape(-1), out.reshape(-1))
        else:
            self._run(_reduce, values, operation, out)
        return out

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of each owner's values."""
        sums = self.reduce(values, SUM)
        return np.divide(sums, self.totals[:, None], out=sums)

    def shares(self, codes: np.ndarray, bins: int) -> np.ndarray:
        """Per owner and column of `codes`, the share of the samples in each bin."""
        out = self.blank(codes.shape[1] * bins, 0.0)
        self._run(_tally, codes, bins, out)
        return np.divide(out, self.totals[:, None], out=out)

    def grouped(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """The values of each owner in turn."""
        order = np.argsort(self.owners, kind="stable")
        bounds = np.searchsorted(self.owners[order], np.arange(len(self) + 1))
        return (values[order[bounds[i] : bounds[i + 1]]] for i in range(len(self)))

    def blank(self, width: int, fill: float) -> np.ndarray:
        """A row per owner, filled with one value, if memory allows."""
        job = f"a statistic of {width:,} values on {len(self):,} rows"
        check_memory(16.0 * width * len(self), job, "use fewer classes, bins or regions")
        return np.full((len(self), width), fill)

    def _run(self, loop: Any, values: np.ndarray, setting: int, out: np.ndarray) -> None:
        """Share the owners among the threads, so that the sums come in one order on any number."""
        wide = values.shape[1] > 2 and values.size > 500_000
        job = functools.partial(loop, self.owners, self.sizes, values, setting, out)
        thread_map(job, spans(len(self)) if wide else [(0, len(self))])


@dataclass(frozen=True)
class Pixels(Samples):
    """The pixels of each region. `totals` counts them.

    If `node_map` is one block of a larger image, `origin` is the index there of its first pixel.
    """

    origin: tuple[int, ...]

    @property
    def cell(self) -> float:
        """The area or volume of one pixel."""
        return math.prod(self.spacing)

    def positions(self) -> Iterator[np.ndarray]:
        """Axis by axis, the (n_samples, 1) index of each pixel in the whole image."""
        shape = self.node_map.shape
        indices: Any = np.indices(shape, float, sparse=True)
        for index, start in zip(indices, self.origin, strict=True):
            yield np.broadcast_to(index + start, shape).reshape(-1, 1)


@dataclass(frozen=True)
class Faces(Samples):
    """The faces of each boundary. Face f joins ``pixel[f]`` to ``pixel[f] + jumps[way[f]]``."""

    pixel: np.ndarray
    way: np.ndarray
    jumps: np.ndarray

    def take(self, pixels: np.ndarray, face: str = "mean") -> np.ndarray:
        """One sample per face and channel, made from its two pixels in one of the `FACES` ways."""
        values = super().take(pixels)
        out = np.empty((len(self.owners), values.shape[1]))
        job = functools.partial(_pair, self.pixel, self.way, self.jumps, values, FACES.index(face))
        thread_map(functools.partial(job, out), spans(len(out), 200_000))
        return out


def _all_finite(values: np.ndarray) -> bool:
    return not any(thread_map(lambda s: _any_wild(values[slice(*s)]), spans(len(values), 4 << 20)))


@kernel
def _any_wild(values: np.ndarray) -> bool:
    wild = False
    for i in range(len(values)):
        wild |= values[i] - values[i] != 0
    return wild


@inline
def combine(operation: int, x: float, y: float) -> float:
    """The `SUM`, `MIN` or `MAX` of two numbers."""
    if operation == SUM:
        return x + y
    return min(x, y) if operation == MIN else max(x, y)


@kernel
def _reduce(
    owners: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    operation: int,
    out: np.ndarray,
    span: tuple[int, int],
) -> None:
    weighted = len(sizes) > 0 and operation == SUM
    for i in range(len(owners)):
        if span[0] <= owners[i] < span[1]:
            owner, size = np.uint32(owners[i]), sizes[i] if weighted else 1.0
            if values.shape[1] == 1:  # spares the set-up of a vector loop
                out[owner, 0] = combine(operation, out[owner, 0], size * values[i, 0])
            else:
                for c in range(values.shape[1]):
                    out[owner, c] = combine(operation, out[owner, c], size * values[i, c])


@kernel
def _add(owners: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Add in four distant places at once, so that a sum seldom waits for the one before."""
    quarter = np.uint64(len(owners) // 4)
    for i in range(quarter):
        for k in range(np.uint64(4)):
            at = np.uint64(i + k * quarter)
            if owners[at] >= 0:
                out[np.uint32(owners[at])] += values[at]
    for i in range(len(owners) // 4 * 4, len(owners)):
        if owners[i] >= 0:
            out[owners[i]] += values[i]


@kernel
def _tally(
    owners: np.ndarray,
    sizes: np.ndarray,
    codes: np.ndarray,
    bins: int,
    out: np.ndarray,
    span: tuple[int, int],
) -> None:
    for i in range(len(owners)):
        if span[0] <= owners[i] < span[1]:
            row, size = out[owners[i]], sizes[i] if len(sizes) else 1.0
            for c in range(codes.shape[1]):
                row[np.uint64(c * bins + np.int64(codes[i, c]))] += size


@kernel
def _pair(
    pixel: np.ndarray,
    way: np.ndarray,
    jumps: np.ndarray,
    values: np.ndarray,
    face: int,
    out: np.ndarray,
    span: tuple[int, int],
) -> None:
    for c in range(values.shape[1]):
        for f in range(np.uint64(span[0]), np.uint64(span[1])):
            x = np.float64(values[np.uint32(pixel[f]), c])
            y = np.float64(values[np.uint32(pixel[f] + jumps[way[f]]), c])
            out[f, c] = _sample(face, x, y)


@inline
def _sample(face: int, x: float, y: float) -> float:
    """One of the `FACES`, by its position."""
    if face == 0:
        return 0.5 * x + 0.5 * y
    return abs(x - y) if face == 3 else max(x, y) if face == 1 else min(x, y)
