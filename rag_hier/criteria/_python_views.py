"""What an uncompiled criterion sees of regions and edges, and the steps that call it."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rag_hier.criteria._program import Scoring, pair_index
from rag_hier.stats._parts import Lists
from rag_hier.stats._summary import Summary
from rag_hier.stats._table import Table, merge_into


class Field(NamedTuple):
    """A statistic, or the area or length if `summary` is None, and its first column."""

    summary: Summary | None
    start: int
    regions: Table

    def read(self, rows: np.ndarray, index: Any, flat: bool = False) -> Any:
        """Its value in one row or several. If `flat`, an array has one axis however it was made."""
        if self.summary is not None and (flat or self.summary.fields):
            values = np.array(rows[index, self.start : self.start + self.summary.size])
            whole = flat and not isinstance(self.summary.fields, dict)
            value = values if whole else self.summary.view(values)
            if self.summary.ragged and rows is self.regions.rows:  # not in a batch of unions
                (name, width), handle = self.summary.listed, self.start + self.summary.width
                lists = Lists(self.regions.pool, rows[:, handle], rows[:, handle + 1], width)
                setattr(value, name, lists[index])
            return value
        if flat:
            return np.array(rows[index, :1])
        return rows.item(index, self.start) if isinstance(index, int) else rows[index, self.start]


class Named(str):
    """An argument that names a statistic."""

    field: Field
    of: str


class PythonView:
    """One row of statistics, or several. Each criterion has a subclass with its own fields."""

    __slots__ = ("_index", "_rows")
    _scoring: Scoring
    _of: str
    _missing: Callable[[str], Exception]

    def __init__(self, rows: np.ndarray, index: Any) -> None:
        self._rows, self._index = rows, index

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, Named) or name.of != self._of:
            raise self._missing(name)
        return name.field.read(self._rows, self._index, flat=True)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("__") else self._missing(name)


def view_class(scoring: Scoring, of: str, fields: dict[str, Field], missing: Any) -> Any:
    """A `PythonView` whose attributes are these fields."""

    def getter(field: Field) -> property:
        return property(lambda view: field.read(view._rows, view._index))

    shared = {"_scoring": scoring, "_of": of, "_missing": staticmethod(missing), "__slots__": ()}
    return type(of, (PythonView,), shared | {name: getter(f) for name, f in fields.items()})


def union(a: Any, b: Any) -> Any:
    """Inside a criterion: the region that `a` and `b` would form, with all its statistics.

    Examples
    --------
    >>> import rag_hier as rh
    >>> @rh.criterion(kind="cost", compiled=False)
    ... def Variance(a, b, edge):
    ...     return rh.union(a, b).spread
    >>> spread = rh.stats.Covariance([[0, 4]])
    >>> graph = rh.RegionGraph.from_labels([[1, 2]], stats={"spread": spread})
    >>> Variance().scores(graph)
    array([4.])
    """
    if not all(isinstance(view, PythonView) and view._of == "region" for view in (a, b)):
        raise TypeError("union takes two regions, inside the function of a criterion")
    table, state = a._scoring.regions, a._scoring.state[0]
    state.unions += 1
    row = int(state.first_spare + state.unions)
    if row >= len(table.rows) - 1 or not (a._rows is b._rows is table.rows):
        raise ValueError(
            "one score took too many unions; keep each result of union() in a variable"
        )
    pairs, merged = np.broadcast(a._index, b._index), []
    for i, j in pairs:
        merge_into(table, int(i), int(j), row)
        merged.append(table.rows[row].copy())
    return (
        type(a)(np.array(merged), np.arange(pairs.size)) if pairs.ndim else type(a)(table.rows, row)
    )


class PythonCall(NamedTuple):
    """A function, with the classes of its views and its arguments. The methods are steps."""

    function: Callable[..., Any]
    scoring: Scoring
    region: Any
    edge: Any
    arguments: dict[str, Any]

    def pairs(self, step: int, start: int, stop: int, i: int, j: int) -> None:
        """Call the function on each pair."""
        columns, *rows = self._touching(step, start, stop, i, j)
        for k, older, newer, edge in zip(
            columns.tolist(), *(r.tolist() for r in rows), strict=True
        ):
            self.scoring.ranks[step, k] = self.call(newer, older, edge)

    def batches(self, step: int, start: int, stop: int, i: int, j: int) -> None:
        """Call the function on each region with all its candidates at once."""
        columns, one, many, edges = self._touching(step, start, stop, i, j)
        if np.count_nonzero(np.diff(one)) >= np.count_nonzero(np.diff(many)):
            one, many = many, one
        for run in itertools.starmap(slice, itertools.pairwise(_changes(one))):
            scores = self.call(int(one[run.start]), many[run], edges[run])
            if np.shape(scores) not in ((), many[run].shape):
                raise ValueError(
                    f"{self.function.__name__} has batch=True and must return one score for each "
                    f"of {len(many[run])} candidates, not shape {np.shape(scores)}"
                )
            self.scoring.ranks[step, columns[run]] = scores

    def groups(self, step: int, start: int, stop: int, _: int, size: int) -> None:
        """Call the function on the members of each group."""
        view = functools.partial(self.region, self.scoring.regions.rows)
        for k in range(start, stop):
            self.scoring.state["unions"] = 0
            members = list(map(view, self.scoring.members[:size, k].tolist()))
            self.scoring.ranks[step, k] = self.function(members, **self.arguments)

    def call(self, a: int, b: Any, edge: Any) -> Any:
        """Call the function on these rows."""
        scoring = self.scoring
        scoring.state["unions"] = 0
        regions = self.region(scoring.regions.rows, a), self.region(scoring.regions.rows, b)
        return self.function(*regions, self.edge(scoring.boundaries.rows, edge), **self.arguments)

    def _touching(self, step: int, start: int, stop: int, i: int, j: int) -> tuple[np.ndarray, ...]:
        """Score the pairs that are apart; return the columns, members and edges of the rest."""
        scoring, columns = self.scoring, np.arange(start, stop)
        edges, apart = scoring.edges[pair_index(scoring, i, j)], scoring.steps["apart"][step]
        if not math.isnan(apart):
            scoring.ranks[step, columns] = apart
            columns = columns[scoring.boundaries.rows[edges[columns], 0] > 0]
        return columns, scoring.members[i, columns], scoring.members[j, columns], edges[columns]


def _changes(values: np.ndarray) -> list[int]:
    """Where each run of equal indices starts, and where the last one ends."""
    return np.flatnonzero(np.diff(values, prepend=-1, append=-1)).tolist()
