"""What every criterion can do, and the combinators that its operators build."""

import numbers
from typing import Any

import numpy as np

from rag_hier._checks import check_number, check_positive
from rag_hier.criteria import _operations as op
from rag_hier.criteria._hazards import plain_hazards
from rag_hier.criteria._program import COST, HAZARD, RANK
from rag_hier.criteria._scorer import Scorer
from rag_hier.criteria._trends import MONOTONE, combined_trend
from rag_hier.graph._graph import RegionGraph

_SYMBOLS = {op.EITHER: "|", op.BOTH: "&", op.ADD: "+", op.SUBTRACT: "-"}
_SYMBOLS |= {op.MULTIPLY: "*", op.DIVIDE: "/", op.POWER: "**"}


class Criterion:
    """A rule that scores two regions; the lowest score merges first.

    It holds parameters and the names of statistics, never pixels, so it serves any graph. Its
    score is a probability that the regions should stay apart, or a cost. ``a | b`` is the
    probability that either of two criteria separates them, ``a & b`` that both do. The operators
    ``+ - * / **`` work on the scores, with numbers too, and give a cost.

    Attributes
    ----------
    kind : {"probability", "hazard", "cost"}
        A hazard is a probability P that is given as -ln(1 - P).
    trend : str or None
        What is known of how a merge moves the scores; see `criterion`.
    """

    kind: str
    trend: str | None = None
    drift_of = "score"
    drifts_as_probability = False  # and not as a hazard
    operands: tuple["Criterion", ...] = ()
    __array_ufunc__ = None

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add this criterion's steps to a program, and return the last."""
        raise NotImplementedError

    @property
    def is_probability(self) -> bool:
        """Whether the score is a probability, not a cost."""
        return self.kind != "cost"

    @property
    def grows_with_group(self) -> bool:
        """Whether a group is known never to score below any of its pairs."""
        return False

    @property
    def drift(self) -> "Criterion | None":
        """A cost that bounds how far the scores fall as a region grows; see `criterion`."""
        return None

    def can_invert(self, *, all_pairs: bool = False) -> bool:
        """Whether a merge may score lower than an earlier one, among touching or all pairs."""
        return self.trend is None or not (all_pairs or self.trend in MONOTONE)

    def scores(self, graph: RegionGraph) -> np.ndarray:
        """The probability or cost of each edge of a graph, before any merge."""
        scorer = Scorer(graph, self)
        with scorer.naming_faults():
            return self.in_own_unit(
                scorer.rank_pairs(np.sort(graph.edges), np.arange(graph.n_edges))
            )

    def in_own_unit(self, ranks: Any) -> Any:
        """Probabilities or costs, from the ranks by which candidates are ordered."""
        return -np.expm1(-plain_hazards(ranks)) if self.is_probability else ranks

    def using(self, **names: str) -> "Criterion":
        """The same rule on other statistics: ``using(tone="lab")`` reads "lab" as ``a.tone``."""
        return Renamed(self, names)

    def hazard(self) -> "Criterion":
        """The hazard -ln(1 - P) of a probability, as a cost. An infinite one counts 10⁶."""
        require_probabilities("hazard()", [self])
        return Hazard(self)

    def as_probability(self, scale: float = 1.0) -> "Criterion":
        """The probability 1 - exp(-cost / scale), which can then be combined with others."""
        if self.is_probability:
            raise TypeError(f"{self!r} is a probability already")
        return FromCost(self, check_positive(scale, "scale"))

    def __or__(self, other: Any) -> Any:
        return _chain(op.EITHER, self, other)

    def __and__(self, other: Any) -> Any:
        return _chain(op.BOTH, self, other)

    def __add__(self, other: Any) -> Any:
        return _chain(op.ADD, self, other)

    def __radd__(self, other: Any) -> Any:
        return _chain(op.ADD, other, self)

    def __sub__(self, other: Any) -> Any:
        return _chain(op.SUBTRACT, self, other)

    def __rsub__(self, other: Any) -> Any:
        return _chain(op.SUBTRACT, other, self)

    def __mul__(self, other: Any) -> Any:
        return _chain(op.MULTIPLY, self, other)

    def __rmul__(self, other: Any) -> Any:
        return _chain(op.MULTIPLY, other, self)

    def __truediv__(self, other: Any) -> Any:
        return _chain(op.DIVIDE, self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return _chain(op.DIVIDE, other, self)

    def __pow__(self, other: Any) -> Any:
        return _chain(op.POWER, self, other)

    def __rpow__(self, other: Any) -> Any:
        return _chain(op.POWER, other, self)

    def __neg__(self) -> Any:
        return -1 * self

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


def require_probabilities(what: str, operands: Any) -> None:
    """Refuse a cost where only a probability makes sense."""
    for operand in operands:
        if not (isinstance(operand, Criterion) and operand.is_probability):
            raise TypeError(
                f"{what} takes probabilities, and {operand!r} is not one; "
                "turn a cost into one with .as_probability(scale)"
            )


def emit_value(criterion: Criterion, scorer: Scorer, step: int) -> int:
    """Add the step that shows a criterion's rank in its own unit."""
    operation = op.TO_PROBABILITY if criterion.is_probability else op.COPY
    return scorer.add_operation(criterion, operation=operation, x=step, kind=RANK)


def _chain(operation: int, left: Any, right: Any) -> Any:
    """Apply an operator. A run of the same one stays flat, so that its length has no limit."""
    if not all(isinstance(operand, Criterion | numbers.Real) for operand in (left, right)):
        return NotImplemented
    if operation < op.ADD:
        require_probabilities(f"the operator {_SYMBOLS[operation]}", [left, right])
    left, right = (x if isinstance(x, Criterion) else Constant(x) for x in (left, right))
    extends = isinstance(left, Fold) and left.operation == operation != op.POWER
    return Fold(operation, (*(left.operands if extends else [left]), right))


class Constant(Criterion):
    """A number in an expression."""

    kind, trend, grows_with_group = "cost", "grows", True

    def __init__(self, value: float) -> None:
        self.value = check_number(value, "a number in a criterion")

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the number."""
        return scorer.add_constant(self.value)

    def __repr__(self) -> str:
        text = repr(self.value).removesuffix(".0")
        return f"({text})" if self.value < 0 else text


class Fold(Criterion):
    """One operation applied to its operands from left to right."""

    def __init__(self, operation: int, operands: tuple[Criterion, ...]) -> None:
        self.operation, self.operands = operation, operands
        self.kind = "probability" if operation < op.ADD and operands[0].is_probability else "cost"
        numbers = [x.value if isinstance(x, Constant) else None for x in operands]
        self.rising = _never_falls(operation, numbers)
        self.trend = combined_trend(operation, [x.trend for x in operands]) if self.rising else None

    @property
    def grows_with_group(self) -> bool:
        """True if it is so for every operand, and none can lower the result by rising."""
        return self.rising and all(operand.grows_with_group for operand in self.operands)

    @property
    def drift(self) -> Criterion | None:
        """The drifts of hazards add under ``|``, and those of costs under ``+``."""
        costs = self.operation == op.ADD and not any(x.is_probability for x in self.operands)
        drifts = [
            x.drift for x in self.operands if x.drift_of == "score" and not x.drifts_as_probability
        ]
        known = tuple(drift for drift in drifts if drift is not None)
        adds = (costs or self.operation == op.EITHER) and len(known) == len(self.operands)
        return Fold(op.ADD, known) if adds else None

    def share(self, index: int) -> float:
        """The weight of an operand against all before it, in a mixture."""
        return 0.0

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the operands, and an operation after each but the first."""
        kind = RANK if self.operation < op.ADD else COST
        for index, operand in enumerate(self.operands):
            y = operand.emit(scorer, graph)
            if kind == COST and operand.is_probability:
                y = emit_value(operand, scorer, y)
            if index == 0:
                x = y
            else:
                fields = {"operation": self.operation, "share": self.share(index), "kind": kind}
                x = scorer.add_operation(self, x=x, y=y, **fields)
        return x

    def __repr__(self) -> str:
        if self.operation not in _SYMBOLS:
            name = "maximum" if self.operation == op.MAXIMUM else "minimum"
            return f"{name}({', '.join(map(repr, self.operands))})"
        return f" {_SYMBOLS[self.operation]} ".join(map(_bracketed, self.operands))


def _never_falls(operation: int, numbers: list[float | None]) -> bool:
    """Whether the result never falls as an operand rises. `numbers` is None for a criterion."""
    if operation in (op.MULTIPLY, op.DIVIDE):
        scaled = numbers.count(None) == 1 and all(x is None or x >= 0 for x in numbers)
        return scaled and (operation == op.MULTIPLY or numbers[0] is None)
    return None not in numbers[1:] if operation == op.SUBTRACT else operation != op.POWER


def _bracketed(criterion: Criterion) -> str:
    infix = isinstance(criterion, Fold) and criterion.operation in _SYMBOLS
    return f"({criterion!r})" if infix else repr(criterion)


class _Wrapper(Criterion):
    """A criterion that orders candidates as its one operand does."""

    def __init__(self, operand: Criterion, kind: str) -> None:
        self.operands, self.kind = (operand,), kind
        self.trend = "reducible" if operand.trend == "average" else operand.trend

    @property
    def grows_with_group(self) -> bool:
        return self.operands[0].grows_with_group


class Hazard(_Wrapper):
    """The result of `Criterion.hazard`."""

    def __init__(self, operand: Criterion) -> None:
        super().__init__(operand, "cost")

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the operand, then make its infinities finite."""
        x = self.operands[0].emit(scorer, graph)
        return scorer.add_operation(self, operation=op.TO_NUMBER, x=x, kind=RANK)

    def __repr__(self) -> str:
        return f"{_bracketed(self.operands[0])}.hazard()"


class FromCost(_Wrapper):
    """The result of `Criterion.as_probability`."""

    def __init__(self, operand: Criterion, scale: float) -> None:
        super().__init__(operand, "hazard")
        self.scale, self.drift_of = scale, operand.drift_of

    @property
    def drift(self) -> Criterion | None:
        """That of the operand, scaled as its score or its distance is."""
        drift, power = self.operands[0].drift, 1 if self.drift_of == "score" else 0.5
        return None if drift is None else drift / self.scale**power

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the operand, then divide it."""
        x, y = self.operands[0].emit(scorer, graph), scorer.add_constant(self.scale)
        return scorer.add_operation(self, operation=op.DIVIDE, x=x, y=y, kind=HAZARD)

    def __repr__(self) -> str:
        return f"{_bracketed(self.operands[0])}.as_probability({Constant(self.scale)!r})"


class Renamed(_Wrapper):
    """The result of `Criterion.using`."""

    def __init__(self, operand: Criterion, names: dict[str, str]) -> None:
        super().__init__(operand, operand.kind)
        self.names, self.trend, self.drift_of = names, operand.trend, operand.drift_of
        self.drifts_as_probability = operand.drifts_as_probability

    @property
    def drift(self) -> Criterion | None:
        """That of the operand, on the same statistics."""
        drift = self.operands[0].drift
        return None if drift is None else Renamed(drift, self.names)

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        """Add the operand, on a graph that has the statistics under the names that it expects."""
        aliases = {name: graph.statistic(actual) for name, actual in self.names.items()}
        return self.operands[0].emit(scorer, graph.with_stats(**aliases))

    def __repr__(self) -> str:
        names = ", ".join(f"{name}={actual!r}" for name, actual in self.names.items())
        return f"{_bracketed(self.operands[0])}.using({names})"
