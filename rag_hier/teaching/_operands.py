"""Take a score apart: what each operand of a criterion says, and how much of it that explains."""

import numpy as np

from rag_hier.criteria import _operations as op
from rag_hier.criteria._criterion import Constant, Criterion, FromCost, Hazard, Renamed
from rag_hier.criteria._hazards import as_number
from rag_hier.teaching._loop import Entry, Group, Loop


class Operands:
    """The operands of a criterion, each with statistics of its own that follow a loop's merges."""

    def __init__(self, loop: Loop) -> None:
        self._whole, self._parts = _take_apart(loop.criterion)
        self._loops = [Loop(loop.rules, part, loop.merges) for part in self._parts]
        texts = list(map(repr, self._parts))
        self._shown = {
            text + "′" * texts[:i].count(text): i
            for i, text in enumerate(texts)
            if not isinstance(self._parts[i], Constant)
        }

    def follow(self, merge: Entry) -> None:
        """Make a merge that the loop has made."""
        for loop in self._loops:
            loop.contract(merge)

    def explain(self, nodes: Group) -> tuple[dict[str, float], dict[str, float]]:
        """The score and the share of each operand, for some regions."""
        ranks = [loop.books.rank(nodes) for loop in self._loops]
        scores = [float(c.in_own_unit(rank)) for c, rank in zip(self._parts, ranks, strict=True)]
        terms = self._terms(np.array(ranks), np.array(scores))
        shares = (terms / (terms.sum() or 1)).tolist() if (terms >= 0).all() else []
        shown = self._shown.items()
        return {text: scores[i] for text, i in shown}, {t: shares[i] for t, i in shown if shares}

    def _terms(self, ranks: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """What each operand adds to the whole; nothing at all if the whole is not a sum."""
        match getattr(self._whole, "operation", None):
            case op.EITHER:
                return np.array(list(map(as_number, ranks)))
            case op.ADD:
                return scores
            case op.MIX:
                return scores * vars(self._whole)["weights"]
            case op.MAXIMUM:
                return ranks == ranks.max()
            case op.MINIMUM:
                return ranks == ranks.min()
        return np.empty(0)


def _take_apart(criterion: Criterion) -> tuple[Criterion, list[Criterion]]:
    """The outermost combination, seen through changes of unit and of names, and its operands."""
    if not isinstance(criterion, Renamed | Hazard | FromCost):
        return criterion, list(criterion.operands)
    whole, parts = _take_apart(criterion.operands[0])
    if isinstance(criterion, Renamed):
        parts = [p if isinstance(p, Constant) else p.using(**criterion.names) for p in parts]
    return whole, parts
