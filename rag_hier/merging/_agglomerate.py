"""Fuse the regions of a graph, the best candidate first."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier.criteria._criterion import Criterion
from rag_hier.graph._graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging._all_pairs import merge_all_pairs
from rag_hier.merging._by_edge import merge_by_edge
from rag_hier.merging._by_region import merge_by_region
from rag_hier.merging._forest import goes_on, plant
from rag_hier.merging._groups import merge_groups
from rag_hier.merging._limits import check_candidates
from rag_hier.merging._rules import Rules
from rag_hier.merging._stage import Stage, open_stage


def agglomerate(
    graph: RegionGraph,
    criterion: Criterion,
    *,
    neighbors: int | str = 1,
    all_pairs_at: int | None = None,
    arity: int | str = 2,
    seeds: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    min_area: float | None = None,
    n_regions: int | None = None,
    progress: bool | None = None,
) -> Dendrogram:
    """Take the candidate with the lowest score, fuse it, rescore, and repeat.

    The result is exactly the greedy one. Ties go to the lowest sorted tree nodes, and merge t
    creates node ``n_nodes + t``. A disconnected or constrained graph gives a forest.

    Parameters
    ----------
    graph : RegionGraph
    criterion : Criterion
    neighbors : int or "all"
        Candidates lie within this many steps on the initial graph; 1 means that they touch.
        "all" takes time quadratic in the regions, and linear memory.
    all_pairs_at : int, optional
        Let any regions merge once no more than this many remain.
    arity : int or "mixed"
        Fuse connected groups of this many regions. A component that has fewer is one group, and
        groups shrink when constraints leave none of full size. "mixed" takes the best pair, and its
        best third with it if the triple scores below every pair of a member and an outsider.
    seeds : (n_nodes,) array of int, optional
        Regions with different seeds never merge; 0 is no seed. Cuts keep the seeds' values.
    cannot_link : (k, 2) array of int, optional
        Pairs of node indices that must stay in different regions.
    min_area : float, optional
        Candidates with a smaller region go first, and their merges raise no height.
    n_regions : int, optional
        Stop once no more than this many regions remain.
    progress : bool, optional
        Show a progress bar. By default one appears on a terminal, after two seconds.

    Examples
    --------
    >>> import rag_hier as rh
    >>> graph = rh.RegionGraph.from_labels([[1, 2, 3]], stats={"tone": rh.stats.Mean([[0, 1, 5]])})
    >>> tree = agglomerate(graph, rh.criteria.DistanceOfMeans("tone"))
    >>> tree.parents, tree.scores
    (array([3, 3, 4, 4, 4], dtype=int32), array([1. , 4.5]))
    """
    fusion = {"neighbors": neighbors, "all_pairs_at": all_pairs_at, "arity": arity}
    constraints = {"seeds": seeds, "cannot_link": cannot_link, "min_area": min_area}
    rules = Rules.of(graph, **fusion, **constraints, n_regions=n_regions)  # type: ignore[arg-type]
    check_candidates(rules, getattr(criterion, "grows_with_group", False))
    scorer, forest = rules.scorer(criterion), plant(graph.n_nodes, rules.seeds, rules.cannot_link)
    state, forced = forest.state[0], np.zeros(graph.n_nodes, bool)
    alive = np.ones(len(rules.pairs) * scorer.reads_edges, bool)
    with (
        scorer.naming_faults(lambda row: int(~forest.sets[row])),
        _bar(rules, state, progress) as show,
    ):
        scorer.pulse.listener = show
        for everywhere, size, stop_at, smallest in _stages(rules, state):
            state.stop_at, state.min_area = stop_at, smallest
            if goes_on(forest):
                first = state.n_merges
                _run(open_stage(forest, scorer, rules.pairs, alive), rules, everywhere, size)
                forced[first : state.n_merges] = state.min_area < math.inf
    count = state.n_merges
    return rules.tree(
        criterion, forest.parents[: graph.n_nodes + count], forest.ranks[:count], forced[:count]
    )


def _stages(rules: Rules, state: Any) -> Iterator[tuple[bool, int, int, float]]:
    """For each stage: whether any regions may merge, the arity, where to stop, and `min_area`."""
    constrained = rules.seeds is not None or len(rules.cannot_link) > 0
    for everywhere, stop_at in [(False, rules.all_pairs_at), (True, 1)]:
        if not everywhere or state.n_regions <= rules.all_pairs_at:
            for size in range(rules.arity, 1, -1) if constrained else [rules.arity]:
                for min_area in [rules.min_area] * (rules.min_area > 0) + [math.inf]:
                    yield everywhere, size, max(stop_at, rules.n_regions), min_area


def _run(stage: Stage, rules: Rules, everywhere: bool, size: int) -> None:
    """Hand a stage to the loop that suits its candidates."""
    scorer = stage.scorer
    if size > 2 or rules.mixed:
        merge_groups(stage, size, everywhere=everywhere, mixed=rules.mixed)
    elif everywhere:
        merge_all_pairs(stage)
    elif scorer.reads_regions or not scorer.reads_edges:
        merge_by_region(stage)
    else:
        touching = len(rules.pairs) == rules.graph.n_edges and not rules.all_pairs_at
        merge_by_edge(stage, fuses_edges=not (touching and scorer.criterion.trend == "minimum"))


@contextlib.contextmanager
def _bar(rules: Rules, state: Any, progress: bool | None) -> Iterator[Any]:
    """Yield a function that shows how far the merging has come."""
    if progress is False:
        yield lambda: None
        return
    from tqdm import tqdm

    n, when = rules.graph.n_nodes, {} if progress else {"disable": None, "delay": 2, "leave": False}
    with tqdm(total=n - rules.n_regions, desc="merging", unit=" regions", **when) as bar:

        def show() -> None:
            bar.update(min(n - int(state.n_regions), bar.total) - bar.n)

        yield show
        show()
