"""The combinators that are functions, not operators."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rag_hier._checks import check_choice, check_number
from rag_hier.criteria import _operations as op
from rag_hier.criteria._criterion import Criterion, Fold, emit_value, require_probabilities
from rag_hier.criteria._program import KINDS
from rag_hier.criteria._scorer import Scorer
from rag_hier.graph._graph import RegionGraph


def mixture(criteria: Iterable[Criterion], weights: Sequence[float] | None = None) -> Criterion:
    """The weighted mean of some probabilities: Σ wP / Σ w.

    Parameters
    ----------
    criteria : list of Criterion
    weights : list of float, optional
        One for each, 0 or more; equal by default.
    """
    operands = tuple(criteria)
    require_probabilities("mixture", operands)
    given = [1] * len(operands) if weights is None else weights
    shares = [check_number(weight, "a weight", 0) for weight in given]
    if len(shares) != len(operands) or not any(shares):
        raise ValueError(f"mixture needs a weight for each of {len(operands)} criteria, not all 0")
    return _Mixture([(c, share) for c, share in zip(operands, shares, strict=True) if share])


def maximum(*criteria: Criterion) -> Criterion:
    """The highest of some probabilities, or of some costs: every criterion must agree to merge."""
    return Fold(op.MAXIMUM, _of_one_kind("maximum", criteria))


def minimum(*criteria: Criterion) -> Criterion:
    """The lowest of some probabilities, or of some costs: one criterion is enough to merge."""
    return Fold(op.MINIMUM, _of_one_kind("minimum", criteria))


def combine(
    function: Callable[..., float], *criteria: Criterion, kind: str = "cost", compiled: bool = True
) -> Criterion:
    """Any function of the scores of some criteria.

    Parameters
    ----------
    function : callable
        Takes one number per criterion: P for a probability, or the cost.
    *criteria : Criterion
    kind : {"cost", "probability", "hazard"}
        What the function returns.
    compiled : bool
        False runs it as plain Python.
    """
    check_choice(kind, "kind", KINDS)
    if not callable(function):
        raise TypeError(f"combine takes a function first, not {function!r}")
    return _Combined(function, _all_criteria("combine", criteria), kind, compiled)


def _all_criteria(name: str, operands: tuple[Any, ...]) -> tuple[Criterion, ...]:
    if not operands or not all(isinstance(operand, Criterion) for operand in operands):
        raise TypeError(f"{name} takes one criterion or more, each as an argument of its own")
    return operands


def _of_one_kind(name: str, operands: tuple[Any, ...]) -> tuple[Criterion, ...]:
    if any(operand.is_probability for operand in _all_criteria(name, operands)):
        require_probabilities(f"{name} with a probability", operands)
    return operands


class _Mixture(Fold):
    def __init__(self, parts: list[tuple[Criterion, float]]) -> None:
        super().__init__(op.MIX, tuple(operand for operand, _ in parts))
        self.weights = [weight for _, weight in parts]

    def share(self, index: int) -> float:
        return self.weights[index] / sum(self.weights[: index + 1])

    def __repr__(self) -> str:
        return f"mixture({list(self.operands)}, {self.weights})"


class _Combined(Criterion):
    def __init__(self, function: Any, operands: tuple[Criterion, ...], kind: str, compiled: bool):
        self.function, self.operands, self.kind, self.compiled = function, operands, kind, compiled

    def emit(self, scorer: Scorer, graph: RegionGraph) -> int:
        steps = [operand.emit(scorer, graph) for operand in self.operands]
        for operand, step in zip(self.operands, steps, strict=True):
            emit_value(operand, scorer, step)
        return scorer.add_function(self, self.function, len(steps), self.compiled)

    def __eq__(self, other: Any) -> bool:
        return super().__eq__(other) and self.function is other.function

    __hash__ = Criterion.__hash__

    def __repr__(self) -> str:
        options = [f"kind={self.kind!r}"] * self.is_probability + ["compiled=False"] * (
            not self.compiled
        )
        name = getattr(self.function, "__name__", repr(self.function))
        return f"combine({', '.join([name, *map(repr, self.operands), *options])})"
