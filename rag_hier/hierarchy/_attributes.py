"""Quantities with one value for every node of a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_number
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy._walks import sum_up
from rag_hier.stats._table import contract

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram


def attribute(tree: Dendrogram, what: str | ArrayLike) -> np.ndarray:
    """See `Dendrogram.attribute`."""
    if not isinstance(what, str):
        return _total(tree, as_real(what, "the values to sum"))
    if what == "area" and tree.graph is None:
        return _total(tree, np.ones(tree.n_leaves))
    graph = tree._require_graph(f"the attribute {what!r}")
    if what == "perimeter" and what not in graph:
        return _perimeter(tree, graph)
    if what == "length":
        return _erased_length(tree, graph)
    if what == "area" or graph.statistic(what).of == "region":
        return graph.accumulate(what, tree.parents)
    owners = tree.common_ancestor(graph.edges)
    return contract(graph.length, {what: graph.statistic(what)}, owners, tree.n_nodes)[1][
        what
    ].values


def mumford_shah(tree: Dendrogram, stat: str, weight: float) -> np.ndarray:
    """The piecewise-constant Mumford–Shah energy of each node, for ``tree.cut(energy=...)``.

    A region R with mean m costs ``Σ area(leaf) |mean(leaf) − m|² + weight × perimeter(R) / 2``.
    Over a partition, that is the squared error plus `weight` times the length of the contours.
    The error within the leaves is left out, since every cut has the same.

    Parameters
    ----------
    tree : Dendrogram
    stat : str
        The name of a `rag_hier.stats.Mean` of the tree's graph.
    weight : float
        The price of a unit of contour. The higher it is, the fewer the regions.

    Returns
    -------
    energy : (n_nodes,) array
    """
    weight = check_number(weight, "weight", 0)
    graph = tree._require_graph("the Mumford–Shah energy")
    means = graph.accumulate(stat, tree.parents).reshape(tree.n_nodes, -1)
    drift = tree.attribute("area") * np.square(means - means[tree.parents]).sum(axis=1)
    error = sum_up(tree.parents, np.bincount(tree.parents, drift))
    return error + weight * _perimeter(tree, graph) / 2


def _total(tree: Dendrogram, values: np.ndarray) -> np.ndarray:
    if values.shape[:1] != (tree.n_leaves,):
        raise ValueError(f"expected one row per leaf, {tree.n_leaves}, not shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError("the values to sum hold NaN or infinity")
    return sum_up(tree.parents, values)


def _erased_length(tree: Dendrogram, graph: RegionGraph) -> np.ndarray:
    """The length of the boundaries between the children of each node."""
    bins = tree.common_ancestor(graph.edges) + 1
    return np.bincount(bins, graph.length, tree.n_nodes + 1)[1:].astype(float)


def _perimeter(tree: Dendrogram, graph: RegionGraph) -> np.ndarray:
    """The length of the boundaries between each node and the other regions."""
    of_leaves = np.bincount(graph.edges.ravel(), graph.length.repeat(2), tree.n_nodes)
    return sum_up(tree.parents, of_leaves - 2 * _erased_length(tree, graph)).clip(min=0)
