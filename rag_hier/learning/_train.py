"""Fit a merge criterion, in rounds that each learn from the merges that the last one prefers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count
from rag_hier._jit import n_threads
from rag_hier.criteria import Learned
from rag_hier.criteria._pair_features import Features
from rag_hier.graph import RegionGraph
from rag_hier.learning._pairs import Pairs, training_pairs


def train(
    graphs: RegionGraph | list[RegionGraph],
    truths: Any,
    features: Features | None = None,
    *,
    classifier: Any = None,
    rounds: int = 3,
    ignore: ArrayLike | None = None,
    rng: Any = 0,
) -> Learned:
    """Learn which regions to merge, from a graph and its truth or from lists of both.

    The first round gathers `training_pairs` along random merges. Each later one adds the pairs
    met when the criterion so far orders the merges, which are like those that it will have to
    judge, and fits again (Nunez-Iglesias et al. 2013).

    Parameters
    ----------
    graphs : RegionGraph, or list of them
    truths : array of int, or list of them
        The true region of each pixel, or of each node.
    features : list of str, or callable, optional
        As in `rag_hier.criteria.Learned`. By default, all the statistics of the first graph.
    classifier : optional
        Any with scikit-learn's ``fit`` and ``predict_proba``; a copy is fitted. By default, 100
        extremely randomised trees, which stand a change of data better than a random forest.
    rounds : int
    ignore : int or list of int, optional
        Values of the truths that mean unknown.
    rng : int or numpy.random.Generator

    Returns
    -------
    Learned
        A probability, so ``tree.cut(level=0.5)`` is the natural cut.

    Examples
    --------
    >>> import rag_hier as rh
    >>> def row(tones):
    ...     stats = {"tone": rh.stats.Mean([tones])}
    ...     return RegionGraph.from_labels([range(len(tones))], stats=stats)
    >>> tones = np.repeat([0, 5, 1, 7, 3, 9, 2, 6], 3)
    >>> learned = train(row(tones), tones)
    >>> rh.agglomerate(row([8, 8, 2, 2, 2]), learned).cut(level=0.5)
    array([[1, 1, 2, 2, 2]], dtype=int32)
    """
    from sklearn.base import clone

    examples, random = _as_examples(graphs, truths), np.random.default_rng(rng)
    features = list(examples[0][0].stats) if features is None else features
    model = _forest(random) if classifier is None else clone(classifier, safe=False)
    learned, found = Learned(model, features), list[Pairs]()
    for _ in range(check_count(rounds, "rounds")):
        guide = learned if found else None
        for graph, truth in examples:
            found.append(
                training_pairs(graph, truth, features, guide=guide, ignore=ignore, rng=random)
            )
        model.fit(*_joined(found))
    return learned


def _as_examples(graphs: Any, truths: Any) -> list[tuple[RegionGraph, Any]]:
    if isinstance(graphs, RegionGraph):
        return [(graphs, truths)]
    if not isinstance(graphs, list | tuple) or not all(isinstance(g, RegionGraph) for g in graphs):
        raise TypeError("graphs must be a RegionGraph, or a list of them")
    if not 0 < len(graphs) == len(truths):
        raise ValueError(f"got {len(graphs)} graphs and {len(truths)} truths; each needs its own")
    return list(zip(graphs, truths, strict=True))


def _forest(rng: np.random.Generator) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(100, n_jobs=n_threads(), random_state=rng.integers(2**31))


def _joined(found: list[Pairs]) -> Pairs:
    if len({pairs.rows.shape[1] for pairs in found}) > 1:
        raise ValueError("the graphs' statistics differ in size; use the same bins and channels")
    rows, apart = map(np.concatenate, zip(*found, strict=True))
    if apart.min() == apart.max():
        remedy = "start from a finer partition" if apart[0] else "it needs two regions or more"
        raise ValueError(
            f"by the truth, {'no' if apart[0] else 'every'} pair of neighbours should merge, "
            f"which leaves nothing to learn; {remedy}"
        )
    return Pairs(rows, apart)
