"""Turn a criterion and a graph into the program that scores candidates."""

import contextlib
import math
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from rag_hier import _jit
from rag_hier._checks import check_memory
from rag_hier._pointers import kernel_address, python_address
from rag_hier.criteria import _program
from rag_hier.criteria._binding import Binding, Layout, as_declared, parameters_of, select
from rag_hier.criteria._compile import combine_loop, compile_step, group_loop, pair_loop
from rag_hier.criteria._operations import operate
from rag_hier.criteria._program import BATCH, SCORING, STEP_ARGUMENTS, Scoring
from rag_hier.criteria._python_views import PythonCall, view_class
from rag_hier.graph._graph import MissingStatisticError, RegionGraph
from rag_hier.stats._table import Ledger

_SPARE_UNIONS = 16


class Pulse:
    """What compiled code calls when its budget of work is spent, about ten times a second."""

    def __init__(self, state: np.ndarray) -> None:
        self.listener: Callable[[], Any] = lambda: None
        self._state, self._budget, self._time = state, BATCH, time.monotonic()

    def __call__(self) -> None:
        """Tell the listener, and renew the budget."""
        self.listener()
        last, self._time = self._time, time.monotonic()
        fitting = self._budget * 0.1 / max(self._time - last, 1e-6)
        self._state["budget"] = self._budget = int(min(fitting, 4 * self._budget, 2**19)) + 1


class Scorer:
    """A criterion at work on its own copy of a graph's statistics.

    The criterion describes itself by calling the ``add_`` methods, each of which returns the
    index of its step.

    Parameters
    ----------
    graph, criterion
    arity : int
        The size of the largest group that will be scored.
    extra_edges : int
        How many empty boundaries to add after the graph's.
    drifts : bool
        Also make `drifting`, if the criterion has a drift and reads only regions.

    Attributes
    ----------
    scoring : Scoring
    drifting : Scoring or None
        The same tables and batch, scored by the criterion's drift.
    no_edge : int
        The row of the boundary between regions that do not touch.
    bindings : dict
        The plain criteria, by step.
    """

    def __init__(
        self,
        graph: RegionGraph,
        criterion: Any,
        arity: int = 2,
        extra_edges: int = 0,
        *,
        drifts: bool = False,
    ) -> None:
        if not isinstance(graph, RegionGraph):
            raise TypeError(f"graph must be a RegionGraph, not {type(graph).__name__}")
        if isinstance(criterion, type) or not hasattr(criterion, "emit"):
            raise TypeError(
                f"criterion must be an instance, such as Ward('tone'), not {criterion!r}; "
                "a function becomes a class of criteria with @criterion(kind=...)"
            )
        self.graph, self.criterion, self.no_edge = graph, criterion, graph.n_edges + extra_edges
        self.bindings: dict[int, Binding] = {}
        self._steps: list[dict[str, Any]] = []
        self._sources: list[Any] = []
        self._alive: list[Any] = []
        self._constants: dict[int, float] = {}
        criterion.emit(self, graph)
        self.reads_regions, self.reads_edges = (
            any(binding.reads(of) for binding in self.bindings.values())
            for of in ("region", "boundary")
        )
        reads = [read for binding in self.bindings.values() for read in binding.reads("region")]
        self.reads_areas = any(read.summary is None for read in reads)
        n_steps, drift = (
            len(self._steps),
            criterion.drift if drifts and not self.reads_edges else None,
        )
        if drift is not None:
            drift.emit(self, graph)
        self._regions = Ledger(graph.area, self._summaries("region"), _SPARE_UNIONS + arity)
        self._boundaries = self._boundary_ledger(extra_edges)
        self._layout = Layout(self._regions.start | self._boundaries.start, self._regions.table)
        self.scoring = self._allocate(arity)
        for step, binding in self.bindings.items():
            self._link_leaf(step, binding, arity)
        for step, value in self._constants.items():
            self.scoring.ranks[step] = value
        slots = np.array([*self._layout.slots, (0, 0, 0, 0)], np.int64)
        whole = self.scoring._replace(slots=slots, constants=np.frombuffer(self._layout.constants))
        self._kinds, steps = whole.steps["kind"], whole.steps.copy()
        steps["address"][:n_steps], steps["kind"][:n_steps] = 0, _program.RANK
        self.scoring = whole._replace(steps=whole.steps[:n_steps])
        self.drifting = None if drift is None else whole._replace(steps=steps)

    def add_leaf(self, leaf: Any, graph: RegionGraph) -> int:
        """Add a criterion made by the decorator."""
        self.bindings[len(self._steps)] = Binding(leaf, graph)
        return self._add(leaf, kind=_program.KINDS.index(leaf.kind))

    def add_constant(self, value: float) -> int:
        """Add a number."""
        self._constants[len(self._steps)] = value
        return self._add(value, kind=_program.RANK)

    def add_operation(self, source: Any, **fields: Any) -> int:
        """Add a built-in combinator, given by fields of `STEP`."""
        address = kernel_address(operate, *STEP_ARGUMENTS)
        return self._add(source, address=address, group_address=address, **fields)

    def add_function(self, source: Any, function: Any, count: int, compiled: bool) -> int:
        """Add a function of the values of the last `count` steps."""
        scorer = weakref.proxy(self)  # a cycle would keep the tables until the next collection

        def in_python(step: int, start: int, stop: int, *_: int) -> None:
            ranks = scorer.scoring.ranks
            values = ranks[step - count : step, start:stop].tolist()
            ranks[step, start:stop] = list(map(function, *values))

        if compiled and _jit.ENABLED:
            address = self._keep(*compile_step(combine_loop, function, count))
        else:
            address = self._keep(python_address(in_python), in_python)
        kind = _program.KINDS.index(source.kind)
        return self._add(source, address=address, group_address=address, kind=kind)

    def _add(self, source: Any, **fields: Any) -> int:
        self._steps.append(fields)
        self._sources.append(source)
        return len(self._steps) - 1

    def _keep(self, address: int, owner: Any) -> int:
        self._alive.append(owner)
        return address

    def _summaries(self, of: str) -> list[Any]:
        return [summary for binding in self.bindings.values() for summary in binding.summaries(of)]

    def _boundary_ledger(self, extra_edges: int) -> Ledger:
        if not self.reads_edges:
            self.no_edge = 0
            return Ledger(np.empty(0), [], 1)
        return Ledger(self.graph.length, self._summaries("boundary"), extra_edges + 1)

    def _allocate(self, arity: int) -> Scoring:
        n_pairs = arity * (arity - 1) // 2 * self.reads_edges
        check_memory(4.0 * BATCH * n_pairs, f"scoring groups of {arity}", "lower the arity")
        steps, state = np.zeros(len(self._steps), _program.STEP), np.zeros(1, _program.STATE)
        for step, fields in zip(steps, self._steps, strict=True):
            for name, value in fields.items():
                step[name] = value
        self.pulse = Pulse(state)
        state["first_spare"], state["pulse"] = self.graph.n_nodes, python_address(self.pulse)
        if any(binding.unites for binding in self.bindings.values()):
            state["unite"] = kernel_address(_program.trial_union, SCORING, numba.int64, numba.int64)
        return Scoring(
            self._regions.table,
            self._boundaries.table,
            np.zeros((arity + 1, BATCH), np.int32),
            np.full((n_pairs + 1, BATCH), self.no_edge, np.int32),
            np.zeros((len(steps) + 1, BATCH)),
            steps,
            np.empty((0, 4), np.int64),
            np.empty(0),
            state,
        )

    def _link_leaf(self, index: int, binding: Binding, arity: int) -> None:
        rule, step = binding.rule, self.scoring.steps[index]
        step.wanted = self._regions.mask(binding.summaries("region"))
        step.apart = math.nan if rule.apart is None or not self.reads_edges else rule.apart
        step.group = {"pairs": _program.BY_PAIRS, "union": _program.BY_UNION}.get(
            rule.group, _program.BY_CALL
        )
        by_call = step.group == _program.BY_CALL and arity > 2
        if rule.compiled and _jit.ENABLED:
            step.slots = len(self._layout.slots)
            step.address, step.group_address = self._compile(binding, by_call)
            return
        call = self._python_call(binding, rule.function, 3)
        pairs = call.batches if rule.batch else call.pairs
        step.address = self._keep(python_address(pairs), pairs)
        if by_call:
            groups = self._python_call(binding, rule.group, 1).groups
            step.group_address = self._keep(python_address(groups), groups)

    def _python_call(self, binding: Binding, function: Any, skip: int) -> PythonCall:
        def views(of: str) -> Any:
            fields = {r.name: self._layout.field(r) for r in binding.attributes if r.of == of}
            return view_class(self.scoring, of, fields, binding.missing)

        chosen = select(function, skip, binding.arguments)
        arguments = {key: self._layout.for_python(value) for key, value in chosen.items()}
        return PythonCall(function, self.scoring, views("region"), views("boundary"), arguments)

    def _compile(self, binding: Binding, by_call: bool) -> tuple[int, int]:
        """The addresses of a criterion's steps for pairs and, if it has one, for groups."""

        def arguments(function: Any, skip: int) -> tuple[str, dict[str, Any]]:
            declared, chosen = (
                parameters_of(function, skip),
                select(function, skip, binding.arguments),
            )
            return "arguments", {key: as_declared(chosen[key], declared[key]) for key in declared}

        rule = binding.rule
        views = [
            (of, {r.name: r for r in binding.attributes if r.of == of})
            for of in ("region", "boundary")
        ]
        views += [arguments(rule.function, 3), *([arguments(rule.group, 1)] if by_call else [])]
        region, edge, *rest = self._layout.add_views(views)
        try:
            pairs = self._keep(*compile_step(pair_loop, rule.function, region, edge, rest[0]))
        except TypeError:
            self._look_for_missing(binding)
            raise
        if not by_call:
            return pairs, 0
        offset = sum(len(view.fields) for view in (region, edge, rest[0]))
        return pairs, self._keep(*compile_step(group_loop, rule.group, region, rest[1], offset))

    def _look_for_missing(self, binding: Binding) -> None:
        """Run a function that did not compile, since a missing statistic deserves its own error."""
        try:
            self._python_call(binding, binding.rule.function, 3).call(self.graph.n_nodes - 1, 0, 0)
        except MissingStatisticError as error:
            raise error from None
        except Exception:
            return

    def refuse_distant_pairs(self, request: str) -> None:
        """Raise if the criterion has no score for regions that do not touch."""
        for binding in self.bindings.values():
            read = [r.name for r in binding.reads("boundary") if r.summary is not None]
            if read and binding.rule.apart is None:
                raise ValueError(
                    f"{request} scores regions that do not touch, but {binding.leaf!r} reads the "
                    f"edge statistic {read[0]!r}; use a criterion that declares apart=, or only "
                    "touching pairs"
                )

    def rank_pairs(self, ends: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The ranks of pairs of rows, the older first, with these boundaries."""
        ends, edges = (np.ascontiguousarray(array, np.int32) for array in (ends, edges))
        ranks = np.empty(len(ends))
        _program.score_edges(self.scoring, ends, edges, ranks)
        return ranks

    @contextlib.contextmanager
    def naming_faults(self, node_of_row: Callable[[int], Any] = int) -> Iterator[None]:
        """Turn a refused score into an error that names the criterion and the regions."""
        try:
            yield
        except _program.RefusedScoreError:
            state = self.scoring.state[0]
            kind = self._kinds[state.step]
            rows = self.scoring.members[: state.arity, state.fault].tolist()
            allowed = ("a finite cost", "a probability from 0 to 1", "a hazard of 0 or more")
            value = self.scoring.ranks[state.step, state.fault]
            raise ValueError(
                f"{self._sources[state.step]!r} gave {'NaN' if math.isnan(value) else value} for "
                f"the {'pair' if len(rows) == 2 else 'group'} of nodes "
                f"{tuple(sorted(map(node_of_row, rows)))}; it must give {allowed[kind]}"
            ) from None
