"""Smaller trees made from a larger one. Each merge that survives keeps its height."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier.graph._kruskal import kruskal
from rag_hier.hierarchy._cuts import label_leaves
from rag_hier.hierarchy._validate import as_row
from rag_hier.hierarchy._walks import nearest_marked, sum_up

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram


def prune(tree: Dendrogram, **where: Any) -> Dendrogram:
    """See `Dendrogram.prune`."""
    groups = label_leaves(tree, **where) - 1
    steps, n_groups = tree._steps, int(groups.max()) + 1
    halves = groups[steps.first_leaf[steps.pairs[: steps.n_real]]]
    left = np.flatnonzero(halves[:, 0] != halves[:, 1])
    merges, ranks = np.unique(steps.merge[left], return_inverse=True)
    node = groups[steps.first_leaf]  # of each cluster, in the new tree
    node[tree.n_leaves + left] = n_groups + ranks
    parents = np.arange(n_groups + len(merges))
    children, above = node[steps.pairs[left]].ravel(), (n_groups + ranks).repeat(2)
    parents[children[children != above]] = above[children != above]
    graph = None if tree.graph is None else tree.graph.contract(groups)
    seeds = None
    if tree.seeds is not None:
        seeds = np.zeros(n_groups, tree.seeds.dtype)
        seeds[groups[tree.seeds != 0]] = tree.seeds[tree.seeds != 0]
    return _derived(tree, parents, merges, graph=graph, seeds=seeds)


def simplify(tree: Dendrogram, keep: ArrayLike | None) -> Dendrogram:
    """See `Dendrogram.simplify`."""
    if keep is None:
        levels = np.r_[np.full(tree.n_leaves, -np.inf), tree._peaks]
        keep = levels < levels[tree.parents]
    kept = _as_flags(tree, keep)
    kept[: tree.n_leaves] = kept[tree.roots] = True
    parents = (np.cumsum(kept) - 1)[nearest_marked(tree.parents, kept)[tree.parents[kept]]]
    return _derived(tree, parents, np.flatnonzero(kept[tree.n_leaves :]))


def filter_regions(tree: Dendrogram, keep: ArrayLike) -> Dendrogram:
    """See `Dendrogram.filter`.

    One link per step spans the tree. Taking the links of the unwanted steps first gives the new
    tree, which is how a watershed is filtered on its minimum spanning tree.
    """
    steps, links = tree._steps, _links(tree)
    forest = kruskal(tree.n_leaves, links, np.arange(len(links), dtype=np.int32))
    kept = np.bincount(steps.cluster, _as_flags(tree, keep))
    wanted = (sum_up(forest.parents, kept) > 0)[forest.children].all(axis=1)
    order = np.argsort(wanted, stable=True)
    merges = steps.merge[order]
    parents = kruskal(tree.n_leaves, links, forest.edges[order]).parents
    return _derived(tree, parents, merges, forced=tree.forced[merges] | ~wanted[order])


def _links(tree: Dendrogram) -> np.ndarray:
    """Pairs of leaves, by merge: its edges from the longest, then stand-ins for parts apart."""
    steps = tree._steps
    links, length = steps.first_leaf[steps.pairs], np.full(len(steps.pairs), -1.0)
    if tree.graph is not None:
        links, length = np.r_[links, tree.graph.edges], np.r_[length, tree.graph.length]
    merge = steps.merge[steps.joining(links)]
    order = np.lexsort((-length, merge))
    return links[order[merge[order] < tree.n_merges]]


def _as_flags(tree: Dendrogram, keep: ArrayLike) -> np.ndarray:
    flags = as_row(keep, "keep", tree.n_nodes, "node")
    if flags.dtype != bool:
        raise TypeError('keep must be booleans, such as tree.attribute("area") >= 100')
    return flags.copy()


def _derived(
    tree: Dendrogram, parents: np.ndarray, merges: np.ndarray, **changes: Any
) -> Dendrogram:
    """A tree whose inner nodes stand for these merges of the old one."""
    options = tree._options() | {"forced": tree.forced[merges]} | changes
    return type(tree)(parents, tree._peaks[merges], **options)
