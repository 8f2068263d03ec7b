"""The base of all statistics."""

import copy
import math
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, is_lazy
from rag_hier.stats._parts import Lists
from rag_hier.stats._samples import MAX, MIN, SUM

Shape = tuple[int, ...]

MEAN, SHARES = 3, 4
"""With `SUM`, `MIN` and `MAX`, the merges that need no function. `MEAN` weights by area or
length. `SHARES` weights by that times the last column, itself a mean."""

__all__ = ["MAX", "MEAN", "MIN", "SHARES", "SUM", "Shape", "Summary"]


class Summary:
    """A summary of a region or boundary that two parts can merge without seeing pixels again.

    It is made with an image, and `collect` returns a copy that has a row of floats per region
    in its place. A subclass says how to `measure` the rows and how to `merge` two. The value,
    which criteria see, fills the first columns; `hidden` more may follow.

    Attributes
    ----------
    of : {"region", "boundary"}
    merge : int or kernel
        One of `SUM`, `MIN`, `MAX`, `MEAN` and `SHARES`; or a kernel ``merge(a, b, out)`` on three
        `Part` tuples, which fills ``out.row`` and returns how many of ``out.items`` it wrote.
    key : hashable, optional
        For a statistic of the regions' geometry alone: equal keys are collected once per graph.
    by_blocks : bool
        False if the rows of a region's parts, each seen with no surroundings, do not merge into
        the row of the whole. Such a statistic is refused on Dask arrays.
    shape : tuple of int
        The shape of the value, or the numbers from which `fields` derives several.
    rows : (n, width) array, or None until collected
    items, offsets : arrays or None
        State of variable size: ``items[offsets[i]:offsets[i + 1]]`` belongs to row i. That of a
        union is never longer than those of its two parts together.
    """

    of = "region"
    merge: Any = SUM
    ragged: ClassVar[bool] = False
    by_blocks = True
    key: Any = None
    pixels: Any = None
    shape: Shape = ()
    rows: Any = None
    items: Any = None
    offsets: Any = None

    def __init__(self, values: ArrayLike, *, channel_axis: int | None = None) -> None:
        pixels: Any = values if is_lazy(values) else as_real(values, type(self).__name__)
        self.pixels = pixels if channel_axis is None else np.moveaxis(pixels, channel_axis, -1)

    @classmethod
    def from_values(cls, values: ArrayLike) -> Self:
        """Take ready values, a row per node or edge, instead of an image."""
        array = cls._ready(values)
        if cls.ragged or cls.__new__(cls).filled(array.shape[1:], None).hidden:
            raise TypeError(f"{cls.__name__} needs an image: its values alone cannot be merged")
        return cls.__new__(cls).filled(array.shape[1:], array)

    @classmethod
    def _ready(cls, values: ArrayLike) -> np.ndarray:
        array = as_real(values, "values").astype(float)
        if not 1 <= array.ndim <= 3 or 0 in array.shape[1:]:
            raise ValueError(f"values must have one row per node or edge, not shape {array.shape}")
        if not np.isfinite(array).all():
            row = np.argwhere(~np.isfinite(array))[0, 0]
            what = "node" if cls.of == "region" else "edge"
            raise ValueError(f"the value of {what} {row} is NaN or infinite; it must be finite")
        return array

    def measure(self, samples: Any) -> Self:
        """Summarise the samples of each owner, and return ``self.filled(...)``."""
        raise NotImplementedError

    def collect(self, samples: Any) -> Self:
        """Return a copy with rows in place of pixels."""
        with np.errstate(over="ignore", invalid="ignore"):
            collected = self.measure(samples)
        if not np.isfinite(collected.rows).all():
            raise ValueError(f"{type(self).__name__} came out NaN or infinite; scale the values")
        return collected

    def filled(self, shape: Shape, rows: Any, items: Any = None, offsets: Any = None) -> Self:
        """A copy that holds this state and no pixels."""
        new = copy.copy(self)
        new.pixels, new.shape, new.items, new.offsets = None, tuple(shape), items, offsets
        if rows is not None:
            new.rows = np.ascontiguousarray(rows, float).reshape(len(rows), new.width)
            new.rows.flags.writeable = False
        return new

    def channels(self, samples: Any) -> Shape:
        """The shape of one pixel: empty for a single channel."""
        shape = self.pixels.shape[samples.node_map.ndim :]
        return () if shape == (1,) else shape

    @property
    def fields(self) -> Shape | dict[str, Shape]:
        """The shape of the value; or of each of its named parts, in the order of their columns."""
        return self.shape

    @property
    def listed(self) -> tuple[str, int]:
        """If `ragged`: the name under which the value shows the items, and how many make a line."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The number of columns that the value fills."""
        shapes = self.fields.values() if isinstance(self.fields, dict) else [self.fields]
        return sum(map(math.prod, shapes))

    @property
    def hidden(self) -> int:
        """The number of columns that only `merge` reads."""
        return 0

    @property
    def width(self) -> int:
        """The number of columns in all."""
        return self.size + self.hidden

    def blocks(self) -> list[tuple[Any, int]]:
        """The merge of each run of columns, with its width."""
        return [(self.merge, self.width)]

    def check(self) -> None:
        """Raise ValueError unless `merge` can safely run on this state, which came from a file."""

    def view(self, rows: np.ndarray) -> Any:
        """The values in some rows: an array, or a namespace of arrays if there are `fields`."""
        lead = rows.shape[:-1]
        if not isinstance(self.fields, dict):
            return rows[..., : self.size].reshape(lead + self.fields)[()]
        parts, start = {}, 0
        for name, shape in self.fields.items():
            parts[name] = rows[..., start : start + math.prod(shape)].reshape(lead + shape)[()]
            start += math.prod(shape)
        return SimpleNamespace(**parts)

    @property
    def values(self) -> Any:
        """The value of each node or edge."""
        values = self.view(self.rows)
        if self.ragged:
            name, width = self.listed
            setattr(
                values, name, Lists(self.items, self.offsets[:-1], np.diff(self.offsets), width)
            )
        return values

    def value_of(self, index: int) -> Any:
        """A copy of the value of one node or edge."""
        value = self.view(self.rows[index].copy())
        if self.ragged:
            (name, width), (start, stop) = self.listed, self.offsets[index : index + 2]
            setattr(value, name, self.items[start:stop].reshape(-1, width).copy())
        return value

    def __repr__(self) -> str:
        held = "not collected" if self.rows is None else f"{len(self.rows)} × {self.fields}"
        return f"<{type(self).__name__}: {held}>"
