"""What a merge loop is handed: the regions as they stand, and the edges that still join two."""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import kernel
from rag_hier._pointers import wide
from rag_hier.criteria._scorer import Scorer
from rag_hier.graph._kruskal import find
from rag_hier.merging._adjacency import Adjacency, make_adjacency
from rag_hier.merging._forest import Forest
from rag_hier.merging._queue import pack


class Stage(NamedTuple):
    """One run of a merge loop, during which the rule for candidates stays the same.

    Attributes
    ----------
    forest, scorer
    ends : (k, 2) array of int32
        The rows that each edge joins, the older region first.
    edges : (k,) array of int32
        The row of each edge in the table of boundaries.
    ids : (k,) array of int64
        The packed tree nodes of its ends.
    alive : array of bool
        See `Adjacency`; it lasts from stage to stage.
    """

    forest: Forest
    scorer: Scorer
    ends: np.ndarray
    edges: np.ndarray
    ids: np.ndarray
    alive: np.ndarray

    def adjacency(self, roomy: bool = False) -> Adjacency:
        """Fresh lists of neighbours."""
        return make_adjacency(len(self.forest.sets), self.ends, self.edges, self.alive, roomy)

    def ranks(self) -> np.ndarray:
        """The rank of each edge."""
        return self.scorer.rank_pairs(self.ends, self.edges)


def open_stage(forest: Forest, scorer: Scorer, pairs: np.ndarray, alive: np.ndarray) -> Stage:
    """Find what has become of the initial pairs."""
    arrays = np.empty_like(pairs), np.empty(len(pairs), np.int32), np.empty(len(pairs), np.int64)
    count = _resolve(forest.sets, pairs, alive, *arrays)
    return Stage(forest, scorer, arrays[0][:count], arrays[1][:count], arrays[2][:count], alive)


@kernel
def _resolve(
    sets: np.ndarray,
    pairs: np.ndarray,
    alive: np.ndarray,
    ends: np.ndarray,
    edges: np.ndarray,
    ids: np.ndarray,
) -> int:
    count = 0
    for edge in range(len(pairs)):
        a, b = find(sets, pairs[edge, 0]), find(sets, pairs[edge, 1])
        if a != b and (len(alive) == 0 or alive[edge]):
            a, b = (a, b) if ~sets[a] < ~sets[b] else (b, a)
            ends[count, 0], ends[count, 1] = a, b
            edges[count], ids[count] = edge, pack(wide(~sets[a]), ~sets[b])
            count += 1
    return count
