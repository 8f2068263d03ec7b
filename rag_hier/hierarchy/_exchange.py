"""Trees as SciPy, Higra and networkx hold them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real
from rag_hier.hierarchy._validate import as_indices

if TYPE_CHECKING:
    import networkx as nx

    from rag_hier.hierarchy._dendrogram import Dendrogram

_LARGEST = np.finfo(float).max


def finite_levels(levels: np.ndarray) -> np.ndarray:
    """Sorted levels and one more, at which roots join. It and infinite ones top all the others."""
    finite = levels[np.isfinite(levels)]
    low, high = (float(finite[0]), float(finite[-1])) if finite.size else (0.0, 0.0)
    top = high + 0.1 * (high - min(low, 0.0))
    top = min(top if top > high else high + max(1.0, abs(high)), _LARGEST)
    return np.r_[levels.clip(max=top), top]


def to_linkage(tree: Dendrogram, scale: str) -> np.ndarray:
    """See `Dendrogram.to_linkage`."""
    if tree.n_leaves < 2:
        raise ValueError("a linkage needs two leaves or more, and this tree has one")
    steps, levels = tree._steps, _from_zero(tree._step_levels(scale))
    return np.column_stack([np.sort(steps.pairs), levels, steps.size[tree.n_leaves :]])


def from_linkage(linkage: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The parents and scores of a linkage matrix."""
    rows = as_real(linkage, "linkage")
    if rows.shape[1:] != (4,):
        raise ValueError(f"a linkage has shape (n_leaves - 1, 4), not {rows.shape}")
    parents = np.arange(2 * len(rows) + 1)
    pairs = as_indices(rows[:, :2], "the first two columns of a linkage", len(parents) - 1)
    if len(np.unique(pairs)) < pairs.size:
        raise ValueError("the linkage joins one of its clusters twice")
    parents[pairs] = len(rows) + 1 + np.arange(len(rows))[:, None]
    return parents, rows[:, 2]


def to_higra(tree: Dendrogram, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """See `Dendrogram.to_higra`."""
    parents, levels = tree.parents.astype(np.int64), finite_levels(tree._levels(scale))
    if len(tree.roots) > 1:
        parents = np.r_[parents, tree.n_nodes]
        parents[tree.roots] = tree.n_nodes
    return parents, np.r_[np.zeros(tree.n_leaves), _from_zero(levels)][: len(parents)]


def to_networkx(tree: Dendrogram) -> nx.DiGraph:
    """See `Dendrogram.to_networkx`."""
    import networkx as nx

    names = range(tree.n_leaves) if tree.graph is None else tree.graph.node_labels.tolist()
    merges = zip(tree.scores.tolist(), tree.heights.tolist(), strict=True)
    fields = [{"label": name} for name in names] + [{"score": s, "height": h} for s, h in merges]
    result = nx.DiGraph()
    for node, area in enumerate(tree.attribute("area").tolist()):
        result.add_node(node, area=area, **fields[node])
    result.add_edges_from((p, node) for node, p in enumerate(tree.parents.tolist()) if p != node)
    return result


def _from_zero(levels: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return (levels - levels.min(initial=0)).clip(max=_LARGEST)
