"""What is known of how scores move when regions merge, and how combinators pass that on.

Heights cannot invert if the union of i and j scores no lower with k than the lower of i and j
did. Among touching pairs that is not enough: the lower of the two may not have been a candidate.
"""

from rag_hier.criteria import _operations as op

MONOTONE = ("grows", "minimum", "boundary")
"""The trends that rule out inversions among touching pairs too."""

TRENDS = (*MONOTONE, "average", "reducible")


def combined_trend(operation: int, trends: list[str | None]) -> str | None:
    """The trend of a combinator that never falls as an operand rises."""
    rest = [trend for trend in trends if trend != "grows"]
    if not rest or None in rest:
        return None if rest else "grows"
    if len(rest) == 1 or operation == op.MINIMUM:
        return "boundary" if set(rest) <= set(MONOTONE) else "reducible"
    if set(trends) == {"average"} and operation in (op.MIX, op.ADD, op.BOTH):
        return "reducible" if operation == op.BOTH else "average"
    return None
