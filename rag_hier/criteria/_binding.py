"""Tie a criterion's function to a graph: find what it reads, and lay that out for both worlds."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import types

from rag_hier.criteria import _source
from rag_hier.criteria._compiled_views import SLOT_WIDTH, Name, View
from rag_hier.criteria._python_views import Field, Named, union
from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._summary import Summary
from rag_hier.stats._table import Table


class Read(NamedTuple):
    """Something that a criterion reads: a statistic, or the area or length if `summary` is None."""

    name: str
    of: str
    summary: Summary | None


@functools.lru_cache(maxsize=1024)
def parameters_of(function: Callable[..., Any], skip: int) -> dict[str, inspect.Parameter]:
    """The parameters of a function after the first few."""
    return dict(list(inspect.signature(function).parameters.items())[skip:])


def select(function: Callable[..., Any], skip: int, values: dict[str, Any]) -> dict[str, Any]:
    """Those of some values that a function has parameters for, with its defaults, in its order."""
    wanted = parameters_of(function, skip)
    if any(p.kind is p.VAR_KEYWORD for p in wanted.values()):
        return values
    for name, parameter in wanted.items():
        if name not in values and parameter.default is parameter.empty:
            raise TypeError(
                f"{function.__name__} needs {name!r}: pass it, or return it from prepare"
            )
    return {name: values.get(name, parameter.default) for name, parameter in wanted.items()}


class Binding:
    """What one criterion needs of one graph.

    Attributes
    ----------
    attributes : list of Read
        What it reads as ``a.name`` or ``edge.name``.
    arguments : dict
        Its parameters and what `prepare` returned, with a `Read` wherever one names a statistic.
    """

    def __init__(self, leaf: Any, graph: RegionGraph) -> None:
        self.leaf, self.graph, self.rule = leaf, graph, leaf.rule
        given, reads = leaf.parameters, self.rule.reads
        self.functions = [f for f in (self.rule.function, self.rule.group) if callable(f)]
        seen = set().union(*map(_source.attributes, self.functions))
        if reads is None:
            naming = [
                key for key, value in given.items() if isinstance(value, str) and value in graph
            ]
            names = sorted(name for name in seen if name in graph)
        else:
            naming = [key for key in reads if isinstance(given.get(key), str)]
            names = [name for name in reads if name not in given]
            names += sorted(seen & {"area", "length"} - set(names))
        self.attributes = [self._find(name) for name in names]
        named = {key: self._find(given[key]) for key in naming}
        prepared = {key: self._adopt(key, value) for key, value in self._prepare().items()}
        self.arguments = given | named | prepared
        self.unites = any(_source.mentions(function, union) for function in self.functions)

    def _find(self, name: str) -> Read:
        if name in ("area", "length"):
            return Read(name, "region" if name == "area" else "boundary", None)
        summary = self.graph.statistic(name)
        return Read(name, summary.of, summary)

    def _prepare(self) -> dict[str, Any]:
        prepare = self.rule.prepare
        extra = (
            {}
            if prepare is None
            else prepare(self.graph, **select(prepare, 1, self.leaf.parameters))
        )
        if not isinstance(extra, dict):
            raise TypeError(f"prepare must return a dict of arguments, not {type(extra).__name__}")
        return extra

    def _adopt(self, key: str, value: Any) -> Any:
        """Collect a statistic that `prepare` asks for."""
        if not isinstance(value, Summary):
            return value
        return Read(key, value.of, self.graph.with_stats(needed=value).stats["needed"])

    def reads(self, of: str) -> list[Read]:
        """Everything that it reads of regions, or of boundaries."""
        taken = {key for function in self.functions for key in parameters_of(function, 0)}
        passed = [v for key, v in self.arguments.items() if key in taken and isinstance(v, Read)]
        return [read for read in self.attributes + passed if read.of == of]

    def summaries(self, of: str) -> list[Summary]:
        """The statistics among `reads`."""
        return [read.summary for read in self.reads(of) if read.summary is not None]

    def missing(self, name: str) -> Exception:
        """The error for a name that a view lacks."""
        if self._find(name).of == "region":
            return AttributeError(f"{name!r} is read from a and b, and must be listed in reads=")
        return AttributeError(f"{name!r} is read from edge, and must be listed in reads=")


class Layout:
    """The slots and constants of all steps, as they are gathered."""

    def __init__(self, columns: dict[Summary, int], regions: Table) -> None:
        self.columns, self.regions = columns, regions
        self.slots: list[tuple[int, ...]] = []
        self.constants = bytearray()

    def field(self, read: Read) -> Field:
        """Where a statistic lies in its table."""
        start = 0 if read.summary is None else self.columns[read.summary]
        return Field(read.summary, start, self.regions)

    def for_python(self, value: Any) -> Any:
        """An argument as an uncompiled function gets it."""
        if not isinstance(value, Read):
            return value
        named = Named(value.name)
        named.field, named.of = self.field(value), value.of
        return named

    def add_views(self, views: list[tuple[str, dict[str, Any]]]) -> list[View]:
        """Lay out some views, whose slots follow one another, and return their types."""
        slot = self._reserve(sum(len(fields) for _, fields in views))
        kinds = []
        for of, fields in views:
            add = self._add_argument if of == "arguments" else self._add_statistic
            kinds.append(
                View(of, {key: add(slot + i, v) for i, (key, v) in enumerate(fields.items())})
            )
            slot += len(fields)
        return kinds

    def _reserve(self, count: int) -> int:
        self.slots += [(0,) * SLOT_WIDTH] * count
        return len(self.slots) - count

    def _set(self, slot: int, start: int, shape: tuple[int, ...] = (), dtype: Any = float) -> Any:
        """Fill a slot, and return the type of what it points to."""
        if len(shape) >= SLOT_WIDTH:
            raise TypeError(f"a compiled criterion takes at most 3 dimensions, not shape {shape}")
        self.slots[slot] = (start, *shape, 0, 0, 0)[:SLOT_WIDTH]
        element = numba.from_dtype(np.dtype(dtype))
        return types.Array(element, len(shape), "C", readonly=True) if shape else element

    def _add_statistic(self, slot: int, read: Read, flat: bool = False) -> Any:
        summary, start, _ = self.field(read)
        fields = () if summary is None else summary.fields
        if not isinstance(fields, dict):
            return self._set(slot, start, (math.prod(fields),) if flat else fields)
        assert summary is not None
        first, kinds = self._reserve(len(fields) + summary.ragged), {}
        self._set(slot, first - slot)
        for i, (name, shape) in enumerate(fields.items()):
            kinds[name] = self._set(first + i, start, shape)
            start += math.prod(shape)
        if summary.ragged:
            name, width = summary.listed
            kinds[name] = self._set(first + len(fields), start + summary.hidden, (0, width))
        return View("pooled" if summary.ragged else "statistic", kinds)

    def _add_argument(self, slot: int, value: Any) -> Any:
        if isinstance(value, Read):
            target = self._reserve(1)
            self._set(slot, target - slot)
            return Name(value.of, self._add_statistic(target, value, flat=True))
        if value is None or isinstance(value, str):
            return types.none if value is None else types.StringLiteral(value)
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise TypeError(
                f"a compiled criterion takes numbers, arrays, text and None, not {value!r}; "
                "pass compiled=False to take anything"
            )
        dtype = {"b": bool, "f": float}.get(array.dtype.kind, np.int64)
        kind = self._set(slot, len(self.constants) // 8, array.shape, dtype)
        self.constants += array.astype(dtype if array.ndim else float).tobytes()
        self.constants += bytes(-len(self.constants) % 8)
        return kind


def as_declared(value: Any, parameter: inspect.Parameter) -> Any:
    """A whole number as a float where the function expects one, so that a sweep compiles once."""
    wants_float = isinstance(parameter.default, float) or parameter.annotation in (float, "float")
    return float(value) if wants_float and isinstance(value, numbers.Integral) else value
