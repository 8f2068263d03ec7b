"""What a classifier sees of pairs of regions: the same rows in training and in merging."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from rag_hier.graph._graph import MissingStatisticError, RegionGraph

Features = Sequence[str] | Callable[[Any, Any, Any], Any]


def as_features(features: Any) -> Features:
    """A function as it is, or a list of names."""
    if callable(features):
        return features
    names = [features] if isinstance(features, str) else features
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"features must be names of statistics, or a function, not {features!r}")
    return list(names)


class Describer(NamedTuple):
    """A function of pairs, and the names that it reads of their regions and of their edge."""

    function: Callable[[Any, Any, Any], Any]
    of_regions: list[str]
    of_edge: list[str]
    listed: dict[str, str]
    """The part of each statistic that varies in size, and so fits no column."""

    @classmethod
    def of(cls, features: Features, graph: RegionGraph) -> Self:
        """Look up the statistics that are named. A function is shown them all."""
        if callable(features):
            function, names = features, list(graph.stats)
        else:
            function, names = compare, [n for n in features if n not in ("area", "length")]
        regions = [name for name in names if graph.statistic(name).of == "region"]
        listed = {n: graph.stats[n].listed[0] for n in regions if graph.stats[n].ragged}
        return cls(
            function,
            ["area", *regions],
            ["length", *(n for n in names if n not in regions)],
            listed,
        )

    def edges(self, graph: RegionGraph, chosen: np.ndarray) -> np.ndarray:
        """The rows of some edges of a graph."""

        def gather(names: list[str], index: np.ndarray) -> SimpleNamespace:
            return _map(lambda v: v[index], self._read(graph.__getitem__, names))

        a, b = (gather(self.of_regions, nodes) for nodes in graph.edges[chosen].T)
        return self._rows(a, b, gather(self.of_edge, chosen))

    def candidates(self, a: Any, b: Any, edge: Any) -> np.ndarray:
        """The rows of one region with its candidates, as the merge loop shows them."""
        one, many = (self._read(partial(getattr, view), self.of_regions) for view in (a, b))
        repeated = _map(lambda value: np.asarray(value)[None].repeat(len(many.area), 0), one)
        return self._rows(repeated, many, self._read(partial(getattr, edge), self.of_edge))

    def _read(self, get: Callable[[str], Any], names: list[str]) -> SimpleNamespace:
        values = {name: get(name) for name in names}
        for name in self.listed.keys() & values.keys():
            delattr(values[name], self.listed[name])
        return SimpleNamespace(**values)

    def _rows(self, a: Any, b: Any, edge: Any) -> np.ndarray:
        try:
            columns, count = self.function(a, b, edge), len(a.area)
        except AttributeError as error:
            if not any(error.obj is shown for shown in (a, b, edge)):
                raise
            raise MissingStatisticError(
                f"the features read {error.name!r}, but regions have only {self.of_regions}, "
                f"and edges {self.of_edge}; add it with stats= or graph.with_stats(...)"
            ) from error
        columns = columns if isinstance(columns, list | tuple) else [columns]
        if not columns or any(np.shape(column)[:1] != (count,) for column in columns):
            raise ValueError(
                f"features must return a list of arrays with one row per pair, {count}"
            )
        rows = np.concatenate([np.reshape(c, (count, -1)) for c in columns], axis=1, dtype=float)
        if not np.isfinite(rows).all():
            column = np.argwhere(~np.isfinite(rows))[0, 1]
            raise ValueError(f"column {column} of the features holds NaN or infinity")
        return rows


def compare(a: Any, b: Any, edge: Any) -> list[np.ndarray]:
    """The default features of pairs, which do not depend on which region comes first.

    They are the logarithms of both areas and of the length, and ratios of these; the statistics
    of the edge; and for each of the regions: the smaller region's values, the larger's, their
    absolute differences and their distance.
    """
    small, large = np.log(np.sort([a.area, b.area], axis=0))
    length = np.log(edge.length)
    columns = [small, large, large - small, length, length - small / 2, length - small]
    order = np.sign(a.area - b.area)[:, None]
    for p, q in zip(_tables(a)[1:], _tables(b)[1:], strict=True):
        swap, gap = np.where(order, order > 0, p > q), np.abs(p - q)
        columns += [np.where(swap, q, p), np.where(swap, p, q), gap]
        columns += [np.linalg.norm(gap, axis=1)] * (gap.shape[1] > 1)
    return columns + _tables(edge)[1:]


def _map(function: Callable[[Any], Any], values: Any) -> Any:
    """Apply a function to an array, or to each one in nested namespaces."""
    if not isinstance(values, SimpleNamespace):
        return function(values)
    return SimpleNamespace(**{name: _map(function, part) for name, part in vars(values).items()})


def _tables(values: Any) -> list[np.ndarray]:
    """The arrays in nested namespaces, each with two axes."""
    if not isinstance(values, SimpleNamespace):
        return [values.reshape(len(values), -1)]
    return [table for part in vars(values).values() for table in _tables(part)]
