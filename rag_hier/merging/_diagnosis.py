"""Try a criterion on a graph, and say what is wrong with it."""

import dataclasses

import numpy as np

from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._hazards import CERTAIN
from rag_hier.criteria._scorer import Scorer
from rag_hier.graph._graph import RegionGraph
from rag_hier.merging._agglomerate import agglomerate


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    """What `check_criterion` found. It is true if there are no `problems`.

    Attributes
    ----------
    criterion : Criterion
    low, high : float
        The range of the scores of the graph's edges; NaN if it has none.
    asymmetric : int
        The edges whose score changes when their regions swap places.
    saturated : int
        The merges at an infinite hazard, which only ties or other operands put in order.
    inversions : int
        The merges that score lower than an earlier one.
    n_edges, n_merges : int
    """

    criterion: Criterion
    low: float
    high: float
    asymmetric: int
    saturated: int
    inversions: int
    n_edges: int
    n_merges: int

    @property
    def problems(self) -> list[str]:
        """A sentence for each fault. Inversions count only if the criterion rules them out."""
        found = {
            f"It is not symmetric: {self.asymmetric} edges change score when a and b swap.": (
                self.asymmetric > 0
            ),
            f"It saturates: {self.saturated} merges are at probability 1; return a hazard.": (
                self.saturated > max(1, self.n_merges // 10)
            ),
            f"Its trend rules out inversions, but there are {self.inversions}.": (
                self.inversions > 0 and not self.criterion.can_invert()
            ),
        }
        return [sentence for sentence, applies in found.items() if applies]

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        scores = (
            f"{self.criterion!r} scores {self.n_edges} edges from {self.low:g} to {self.high:g}."
        )
        merges = (
            f"Of {self.n_merges} merges, {self.inversions} invert and {self.saturated} are certain."
        )
        return "\n".join([scores, merges, *(self.problems or ["No problems found."])])


def check_criterion(graph: RegionGraph, criterion: Criterion) -> Diagnosis:
    """Test a criterion on a graph for symmetry, range, saturation and inversions.

    A score that is NaN or out of range raises ValueError, naming the pair, as in `agglomerate`.

    Examples
    --------
    >>> import rag_hier as rh
    >>> graph = rh.RegionGraph.from_labels([[1, 2, 3]], stats={"tone": rh.stats.Mean([[0, 10, 1]])})
    >>> check_criterion(graph, rh.criteria.Ward("tone"))
    Ward('tone') scores 2 edges from 40.5 to 50.
    Of 2 merges, 1 invert and 0 are certain.
    No problems found.
    """
    scorer, edges = Scorer(graph, criterion), np.arange(graph.n_edges)
    with scorer.naming_faults():
        forth, back = (scorer.rank_pairs(graph.edges[:, ::way], edges) for way in (1, -1))
    scores = criterion.in_own_unit(forth) if len(forth) else np.array([np.nan])
    finite = np.abs(forth[forth < CERTAIN])
    same = np.isclose(forth, back, rtol=1e-9, atol=1e-12 * finite.max(initial=0))
    tree = agglomerate(graph, criterion, progress=False)
    level = (tree.scores < tree.heights) & ~np.isclose(tree.scores, tree.heights, rtol=1e-9, atol=0)
    certain = (
        0 if tree.hazards is None else int(np.sum(np.isinf(tree.hazards) & (tree.scores == 1)))
    )
    counts = int(np.sum(~same)), certain, int(level.sum()), graph.n_edges, tree.n_merges
    return Diagnosis(criterion, float(scores.min()), float(scores.max()), *counts)
