"""Who may merge with whom: the options that `agglomerate` and the Stepper share."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, check_count, check_memory, check_number
from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._hazards import plain_hazards
from rag_hier.criteria._scorer import Scorer
from rag_hier.graph._edge_list import as_pairs, pair_keys
from rag_hier.graph._graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import _hubs

_MOST_PAIRS = 400_000_000
_BYTES_PER_PAIR = 150


@dataclasses.dataclass
class Rules:
    """The checked options of one agglomeration; see `agglomerate`.

    Attributes
    ----------
    pairs : (k, 2) array of int32
        The graph's edges, then the further pairs that `neighbors` adds.
    all_pairs_at : int
        0 if the restriction is never lifted.
    arity : int
        2 under the mixed rule.
    """

    graph: RegionGraph
    pairs: np.ndarray
    all_pairs_at: int
    arity: int
    mixed: bool
    seeds: np.ndarray | None
    cannot_link: np.ndarray
    min_area: float
    n_regions: int

    @classmethod
    def of(
        cls,
        graph: RegionGraph,
        *,
        neighbors: int | str = 1,
        all_pairs_at: int | None = None,
        arity: int | str = 2,
        seeds: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        min_area: float | None = None,
        n_regions: int | None = None,
    ) -> "Rules":
        """Check the options."""
        if not isinstance(graph, RegionGraph):
            raise TypeError(f"graph must be a RegionGraph, not {type(graph).__name__}")
        n, everywhere, mixed = graph.n_nodes, neighbors == "all", arity == "mixed"
        steps = 1 if everywhere else check_count(neighbors, 'neighbors, if not "all",')
        lift = 0 if all_pairs_at is None else check_count(all_pairs_at, "all_pairs_at")
        size = 2 if mixed else check_count(arity, 'arity, if not "mixed",', 2)
        return cls(
            graph,
            _pairs_within(graph, steps),
            n if everywhere else min(lift, n),
            max(2, min(size, n)),
            mixed,
            None if seeds is None else _as_seeds(seeds, n),
            as_pairs([] if cannot_link is None else cannot_link, n, "cannot_link"),
            0.0 if min_area is None else check_number(min_area, "min_area", 0),
            1 if n_regions is None else check_count(n_regions, "n_regions", 1, n),
        )

    def scorer(self, criterion: Criterion) -> Scorer:
        """The criterion at work on the graph, if it can score every pair that these rules allow."""
        n, extra = self.graph.n_nodes, len(self.pairs) - self.graph.n_edges
        hubs = n > 8 * _hubs.HUB_DEGREE and len(self.pairs) + n < 2**27 and self.arity == 2
        scorer = Scorer(self.graph, criterion, self.arity + self.mixed, extra, drifts=hubs)
        if self.graph.n_edges < math.comb(n, 2):
            if extra or self.all_pairs_at > 1:
                scorer.refuse_distant_pairs("neighbors= or all_pairs_at=")
            if self.arity > 2 or self.mixed:
                scorer.refuse_distant_pairs("arity=, whose groups may be chains,")
        return scorer

    def tree(self, criterion: Criterion, parents: Any, ranks: Any, forced: Any) -> Dendrogram:
        """The dendrogram of some merges."""
        parents, ranks, forced = (
            np.asarray(parents),
            np.asarray(ranks, float),
            np.asarray(forced, bool),
        )
        if self.mixed:
            parents, ranks, forced = _postpone_triples(parents, ranks, forced)
        scores, kind = (
            (plain_hazards(ranks), "hazard") if criterion.is_probability else (ranks, "cost")
        )
        return Dendrogram(
            parents, scores, graph=self.graph, kind=kind, seeds=self.seeds, forced=forced
        )


def _as_seeds(seeds: ArrayLike, n_nodes: int) -> np.ndarray:
    array = as_integers(seeds, "seeds")
    if array.shape != (n_nodes,):
        raise ValueError(
            f"seeds must hold one integer for each of {n_nodes} nodes, not {array.shape}"
        )
    return array


def _pairs_within(graph: RegionGraph, steps: int) -> np.ndarray:
    """The edges, then the other pairs that a path of at most this many edges joins."""
    _check_pairs(graph.n_edges, "the graph", "start from a coarser partition")
    if steps == 1:
        return graph.edges
    from scipy import sparse

    n, (u, v) = graph.n_nodes, graph.edges.T
    step = sparse.csr_array((np.ones(len(u), bool), (u, v)), shape=(n, n))
    reach = step = step + step.T + sparse.eye_array(n, dtype=bool, format="csr")
    for _ in range(steps - 1):
        sample = reach[:: max(1, n // 50)]
        count = (sample @ step).nnz * n // sample.shape[0] // 2
        _check_pairs(count, f"neighbors={steps}", 'lower it, or use neighbors="all"')
        reach, before = reach @ step, reach.nnz
        if reach.nnz == before:
            break
    pairs = np.transpose(sparse.triu(reach, 1).coords).astype(np.int32)
    return np.r_[graph.edges, pairs[~np.isin(pair_keys(pairs, n), pair_keys(graph.edges, n))]]


def _check_pairs(count: int, source: str, remedy: str) -> None:
    check_memory(
        _BYTES_PER_PAIR * count, f"{source}, with about {count:,} candidate pairs,", remedy
    )
    if count > _MOST_PAIRS:
        raise ValueError(f"{source} has about {count:,} pairs, over {_MOST_PAIRS:,}; {remedy}")


def _postpone_triples(parents: np.ndarray, ranks: np.ndarray, forced: np.ndarray) -> Any:
    """Move each triple to where its own score belongs, and its ancestors with it.

    The mixed rule makes a triple when its best pair comes up. Left there, the triple's higher score
    would raise the height of every merge that follows.
    """
    n, inner = len(parents) - len(ranks), parents != np.arange(len(parents))
    levels = np.where(forced, -np.inf, ranks)
    binary = np.bincount(parents[inner] - n, minlength=len(ranks)) == 2
    levels = np.maximum(levels, np.maximum.accumulate(np.where(binary, levels, -np.inf))).tolist()
    for merge, parent in enumerate((parents[n:] - n).tolist()):
        levels[parent] = max(levels[parent], levels[merge])
    order = np.argsort(levels, kind="stable")
    old = np.r_[np.arange(n), n + order]
    return np.argsort(old)[parents[old]], ranks[order], forced[order]
