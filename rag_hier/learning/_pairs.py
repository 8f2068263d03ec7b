"""Examples of pairs that should merge and of pairs that should not, at every level of a tree."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier import criteria as cr
from rag_hier._checks import as_integers
from rag_hier.criteria._pair_features import Describer, Features, as_features
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.metrics._truths import overlaps, ranks
from rag_hier.stats import BoundaryMean

SHRINK = 0.85
"""From one level to the next, the merges that are left fall to this share, or by one."""


class Pairs(NamedTuple):
    """Examples, as a classifier's ``fit`` takes them."""

    rows: np.ndarray
    """(pairs, features)"""
    apart: np.ndarray
    """1 where the two regions belong to different true regions, else 0."""


def training_pairs(
    graph: RegionGraph,
    truth: ArrayLike,
    features: Features | None = None,
    *,
    guide: cr.Criterion | None = None,
    ignore: ArrayLike | None = None,
    rng: Any = 0,
) -> Pairs:
    """Merge a graph into its true regions, and describe the pairs that touch on the way.

    A classifier that has seen only the initial edges misjudges large regions, whose sizes and
    statistics are new to it (Nunez-Iglesias et al. 2013). Here each node goes to the true region
    that covers most of it, and only right merges are made. The pairs are gathered at levels from
    the leaves to the top, each pair once; there are some ten times as many as edges at most.

    Parameters
    ----------
    graph : RegionGraph
    truth : array of int
        The true region of each pixel, or of each node.
    features : list of str, or callable, optional
        As in `rag_hier.criteria.Learned`. By default, all the graph's statistics.
    guide : Criterion, optional
        Orders the merges. By default the order is random.
    ignore : int or list of int, optional
        Values of `truth` that mean unknown. A node that holds nothing else is in no pair.
    rng : int or numpy.random.Generator

    Examples
    --------
    >>> graph = RegionGraph.from_labels([[1, 2, 3]])
    >>> training_pairs(graph, [[5, 5, 8]], lambda a, b, edge: [a.area + b.area])
    Pairs(rows=array([[2.], [2.], [3.]]), apart=array([0, 1, 1]))
    """
    if not isinstance(graph, RegionGraph):
        raise TypeError(f"graph must be a RegionGraph, not {type(graph).__name__}")
    describer = Describer.of(as_features(graph.stats if features is None else features), graph)
    owners = _true_regions(graph, truth, ignore)
    if not (owners[graph.edges] >= 0).all(axis=1).any():
        raise ValueError("there is no pair to learn from: no two regions of known truth touch")
    tree, rows, apart = _true_tree(graph, owners, guide, np.random.default_rng(rng)), [], []
    for level, leaves, is_new in _levels(tree):
        ends = owners[leaves][level.edges]
        (chosen,) = (is_new & (ends >= 0).all(axis=1)).nonzero()
        if len(chosen):
            rows.append(describer.edges(level, chosen))
            apart.append(np.not_equal(*ends[chosen].T))
    return Pairs(np.vstack(rows), np.concatenate(apart, dtype=int))


def _true_regions(graph: RegionGraph, truth: ArrayLike, ignore: ArrayLike | None) -> np.ndarray:
    """For each node, the rank of the true value that covers most of it; -1 if none is known."""
    values = as_integers(truth, "truth")
    if values.shape not in (graph.shape, (graph.n_nodes,)):
        image = f" or per pixel, {graph.shape}" if graph.shape else ""
        raise ValueError(
            f"truth has shape {values.shape}; it needs a value per node, {graph.n_nodes}{image}"
        )
    nodes = np.arange(graph.n_nodes) if values.ndim == 1 else np.asarray(graph.node_map)
    known = (nodes >= 0) & ~np.isin(values, () if ignore is None else as_integers(ignore, "ignore"))
    if not known.any():
        raise ValueError("truth holds nothing but values to ignore")
    table = overlaps(nodes[known], ranks(values[known]), graph.n_nodes)
    return np.where(table.sum(axis=1) > 0, table.argmax(axis=1), -1)


def _true_tree(
    graph: RegionGraph, owners: np.ndarray, guide: cr.Criterion | None, rng: np.random.Generator
) -> Dendrogram:
    """A forest with a root for each connected piece of a true region, on a graph of no pixels."""
    seeds = np.where(owners < 0, owners.max() + 2 + np.arange(len(owners)), owners + 1)
    if guide is None:
        chance = BoundaryMean.from_values(rng.random(graph.n_edges))
        tree = agglomerate(graph.with_stats(weight=chance), cr.CompleteLinkage(), seeds=seeds)
    else:
        tree = agglomerate(graph, guide, seeds=seeds)
    bare = dataclasses.replace(graph, node_map=None, spacing=None)
    return Dendrogram(tree.parents, np.zeros(tree.n_merges), graph=bare)


def _levels(tree: Dendrogram) -> Iterator[tuple[RegionGraph, np.ndarray, np.ndarray]]:
    """At each level: its graph, a leaf of each region, and which edges the last level lacked."""
    assert tree.graph is not None
    left, first_new = tree.n_merges, 0
    while left >= 0:
        count = len(tree.roots) + left
        labels = tree.cut_nodes(count)
        level = tree.graph.contract(labels)
        is_new = (tree.region_nodes(count)[level.edges] >= first_new).any(axis=1)
        yield level, np.unique(labels, return_index=True)[1], is_new
        first_new, left = tree.n_nodes - left, min(int(left * SHRINK), left - 1)
