"""The one step that serves every built-in combinator, so that combining compiles nothing."""

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.criteria._hazards import as_number, both, either, mix, probability_of
from rag_hier.criteria._program import Scoring

EITHER, BOTH, MIX, MAXIMUM, MINIMUM = range(5)
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(5, 10)
COPY, TO_PROBABILITY, TO_NUMBER = range(10, 13)


@kernel
def operate(scoring: Scoring, step: int, start: int, stop: int, i: int, j: int) -> int:
    """Fill a step's ranks from those of its operands."""
    task, ranks = scoring.steps[step], scoring.ranks
    operation, share, x, y, out = (
        task.operation,
        task.share,
        ranks[task.x],
        ranks[task.y],
        ranks[step],
    )
    for k in range(np.uint64(start), np.uint64(stop)):
        if operation < ADD:
            out[k] = _on_ranks(operation, x[k], y[k], share)
        elif operation < COPY:
            out[k] = _on_values(operation, x[k], y[k])
        elif operation == COPY:
            out[k] = x[k]
        else:
            out[k] = probability_of(x[k]) if operation == TO_PROBABILITY else as_number(x[k])
    return 0


@inline
def _on_ranks(operation: int, x: float, y: float, share: float) -> float:
    if operation == EITHER:
        return either(x, y)
    if operation == BOTH:
        return both(x, y)
    if operation == MIX:
        return mix(x, y, share)
    return max(x, y) if operation == MAXIMUM else min(x, y)


@inline
def _on_values(operation: int, x: float, y: float) -> float:
    if operation == ADD:
        return x + y
    if operation == SUBTRACT:
        return x - y
    if operation == MULTIPLY:
        return x * y
    return x / y if operation == DIVIDE else x**y
