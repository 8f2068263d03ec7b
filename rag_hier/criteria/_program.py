"""A criterion as the merge loop sees it: a list of steps, run over a batch of candidates.

Each step fills its own row of `ranks` for the whole batch, by a call through an address: a plain
criterion from the statistics, a combinator from earlier rows. The last step's row is the result.
A rank is a cost, or the hazard of a probability.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import by_reference, call_kernel, call_python, records, wide
from rag_hier.criteria._hazards import CERTAIN, either, hazard_of
from rag_hier.stats._table import Table, merge_rows

BATCH = 256

KINDS = ("cost", "probability", "hazard")
COST, PROBABILITY, HAZARD, RANK = range(4)
"""What a step returns. A `RANK` needs neither a check nor a conversion."""

BY_CALL, BY_PAIRS, BY_UNION = range(3)
"""How a step scores a group of more than two."""

_ROUNDING = 1e-9

STEP = records(
    address=int,  # called for pairs; 0 for a constant
    group_address=int,
    group=int,
    kind=int,
    slots=int,  # where the slots of its regions start; those of its edge and arguments follow
    wanted=int,  # the blocks of statistics that it needs of a union
    apart=float,  # its score for regions that do not touch; NaN to call it all the same
    operation=int,  # for a combinator: what to do with rows x and y
    x=int,
    y=int,
    share=float,
)
STATE = records(
    step=int,  # the step that is running
    arity=int,  # the number of members of the candidates
    fault=int,  # the candidate whose score was refused
    unions=int,  # how many trial unions the running score holds
    first_spare=int,  # the first row of regions that is scratch space
    pulse=int,  # the address of a Python function that renews the budget
    budget=int,  # the work that is left until it is called
    unite=int,  # the address of `trial_union`, if any step needs it
)


@by_reference
class Scoring(NamedTuple):
    """The statistics, the steps and a batch of candidates, one in each column.

    Attributes
    ----------
    regions, boundaries : Table
    members : (arity + 1, BATCH) array of int32
        Rows of `regions`, the oldest first. The last row is scratch space.
    edges : (pairs + 1, BATCH) array of int32
        The row of `boundaries` between members i < j, at `pair_index`. The last row names an
        empty boundary, and is the only one if the criterion reads none.
    ranks : (steps + 1, BATCH) array
        The last row is scratch space.
    steps : array of `STEP`
    slots : (n, 4) array of int64
        The first column and the shape of each value that a step reads.
    constants : array
        The arguments of all steps.
    state : one `STATE`
    """

    regions: Table
    boundaries: Table
    members: np.ndarray
    edges: np.ndarray
    ranks: np.ndarray
    steps: np.ndarray
    slots: np.ndarray
    constants: np.ndarray
    state: np.ndarray


def _scoring_type() -> Any:
    floats, indices, wide = (np.empty((0, 0), dtype) for dtype in (float, np.int32, np.int64))
    table, line = Table(floats, wide, np.empty(0)), np.empty(0)
    steps, state = np.empty(0, STEP), np.empty(0, STATE)
    return numba.typeof(Scoring(table, table, indices, indices, floats, steps, wide, line, state))


SCORING = _scoring_type()
STEP_ARGUMENTS = (SCORING, *[numba.int64] * 5)
"""A step takes (scoring, step, start, stop, i, j), and scores members i and j of those columns."""


class RefusedScoreError(Exception):
    """A step returned NaN or a value out of range; the state says which, and for whom."""


@inline
def rank_of(scoring: Scoring, column: int) -> float:
    """The rank of a candidate, once scored."""
    return scoring.ranks[np.uint64(len(scoring.steps) - 1), np.uint64(column)]


@inline
def spend(scoring: Scoring, work: int) -> None:
    """Count work, and now and then visit Python, which alone can notice Ctrl-C."""
    state = scoring.state[0]
    state.budget -= work
    if state.budget < 0:
        call_python(state.pulse, ())


@inline
def pair_index(scoring: Scoring, i: int, j: int) -> int:
    """The row of ``scoring.edges`` for members i < j."""
    return min(j * (j - 1) // 2 + i, len(scoring.edges) - 1)


@inline
def put_pair(scoring: Scoring, column: int, older: int, newer: int, edge: int) -> None:
    """Make two regions a candidate of the batch."""
    scoring.members[0, column], scoring.members[1, column] = older, newer
    if len(scoring.edges) > 1:
        scoring.edges[0, column] = edge


@routine
def score_pairs(scoring: Scoring, count: int) -> None:
    """Rank the first `count` candidates, which are pairs."""
    steps, state = scoring.steps, scoring.state[0]
    state.arity = 2
    for step in range(len(steps)):
        _run(scoring, steps[step].address, (step, 0, count, 0, 1))


@routine
def score_groups(scoring: Scoring, count: int, size: int) -> None:
    """Rank the first `count` candidates, which have `size` members each."""
    steps, state = scoring.steps, scoring.state[0]
    state.arity = size
    for step in range(len(steps)):
        if size == 2:
            _run(scoring, steps[step].address, (step, 0, count, 0, 1))
        elif steps[step].group == BY_PAIRS:
            _over_pairs(scoring, step, count, size)
        elif steps[step].group == BY_UNION:
            _over_union(scoring, step, count, size)
        else:
            _run(scoring, steps[step].group_address, (step, 0, count, 0, size))


@inline
def _over_pairs(scoring: Scoring, step: int, count: int, size: int) -> None:
    """The sum of the hazards of all pairs, or the highest of their costs."""
    ranks, total, cost = scoring.ranks[step], scoring.ranks[-1], scoring.steps[step].kind == COST
    for j in range(1, size):
        for i in range(j):
            _run(scoring, scoring.steps[step].address, (step, 0, count, i, j))
            for k in range(count):
                if j > 1:
                    ranks[k] = max(total[k], ranks[k]) if cost else either(total[k], ranks[k])
                total[k] = ranks[k]


@inline
def _over_union(scoring: Scoring, step: int, count: int, size: int) -> None:
    """The score of the last member with the union of all the others."""
    members, spare, last = scoring.members, scoring.state[0].first_spare, len(scoring.members) - 1
    for k in range(count):
        members[last, k] = members[0, k]
        for i in range(1, size - 1):
            wanted = scoring.steps[step].wanted
            merge_rows(scoring.regions, members[last, k], members[i, k], spare, wanted)
            members[last, k] = spare
        _run(scoring, scoring.steps[step].address, (step, k, k + 1, size - 1, last))


@inline
def _run(scoring: Scoring, address: int, task: tuple[int, int, int, int, int]) -> None:
    step, start, stop, i, j = task
    numbers = wide(step), wide(start), wide(stop), wide(i), wide(j)
    _call_step(scoring, address, numbers)


@routine
def _call_step(scoring: Scoring, address: int, task: tuple[int, int, int, int, int]) -> None:
    step, start, stop, i, j = task
    spend(scoring, stop - start)
    scoring.state[0].step = step
    if address > 0:
        call_kernel(address, (scoring, step, start, stop, i, j))
    elif address < 0:
        call_python(address, task)
    kind, values = scoring.steps[step].kind, scoring.ranks[step]
    for k in range(np.uint64(start), np.uint64(stop if kind != RANK else start)):
        if not _is_valid(kind, values[k]):
            scoring.state[0].fault = k
            raise RefusedScoreError
        values[k] = _as_rank(kind, values[k])


@inline
def _is_valid(kind: int, value: float) -> bool:
    if kind == COST:
        return math.isfinite(value)
    return value >= -_ROUNDING and (kind == HAZARD or value <= 1 + _ROUNDING)


@inline
def _as_rank(kind: int, value: float) -> float:
    if kind != COST:
        value = min(max(hazard_of(value) if kind == PROBABILITY else value, 0.0), CERTAIN)
    return value + 0.0  # no negative zero


@kernel
def trial_union(scoring: Scoring, a: int, b: int) -> int:
    """Merge two regions into a spare row, for the running score to look at, and return the row."""
    state = scoring.state[0]
    state.unions += 1
    row = state.first_spare + state.unions
    if row >= len(scoring.regions.rows) - 1:
        raise ValueError(
            "one score took too many unions; keep each result of union() in a variable"
        )
    merge_rows(scoring.regions, a, b, row, scoring.steps[state.step].wanted)
    return row


@kernel
def score_edges(scoring: Scoring, ends: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """Rank pairs of regions: ``ends[k]``, the older first, with boundary ``edges[k]``."""
    for first in range(0, len(ends), BATCH):
        count = min(BATCH, len(ends) - first)
        for k in range(count):
            put_pair(scoring, k, ends[first + k, 0], ends[first + k, 1], edges[first + k])
        score_pairs(scoring, count)
        for k in range(count):
            out[first + k] = rank_of(scoring, k)


@kernel
def score_group(scoring: Scoring, size: int) -> float:
    """Rank the group in the first column."""
    score_groups(scoring, 1, size)
    return rank_of(scoring, 0)
