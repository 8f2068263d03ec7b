"""Turn a choice of merges into one label per leaf."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count
from rag_hier._jit import kernel
from rag_hier.hierarchy._steps import Steps
from rag_hier.hierarchy._validate import as_indices, as_row
from rag_hier.hierarchy._walks import nearest_marked, unsplit

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram


def label_leaves(tree: Dendrogram, **where: Any) -> np.ndarray:
    """The regions of a cut, numbered from 1 in order of their lowest leaves. Seeds are ignored."""
    given = {name: value for name, value in where.items() if value is not None}
    if len(given) != 1 or not given.keys() <= _RULES.keys():
        raise TypeError(
            f"a cut takes exactly one of {', '.join(_RULES)}; got {', '.join(given) or 'none'}"
        )
    [(name, value)] = given.items()
    return _RULES[name](tree, value)


def region_nodes(tree: Dendrogram, labels: np.ndarray) -> np.ndarray:
    """The lowest node above each region: the one that joins its two ends in the leaf order."""
    order = tree.leaf_order
    firsts = np.flatnonzero(np.diff(labels[order], prepend=0))
    ends = np.column_stack([order[firsts], order[np.r_[firsts[1:], len(order)] - 1]])
    return tree.common_ancestor(ends[np.argsort(labels[ends[:, 0]])])


def split_pieces(labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Give each connected piece of each region a label of its own."""
    from scipy.sparse import coo_array, csgraph

    u, v = edges[labels[edges[:, 0]] == labels[edges[:, 1]]].T
    links = coo_array((np.ones(len(u), bool), (u, v)), shape=(len(labels),) * 2)
    return csgraph.connected_components(links, directed=False)[1] + np.int32(1)


def keep_seeds(labels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Give each seeded region its seed, and number the others on from the largest seed."""
    names = np.zeros(labels.max(), seeds.dtype)
    names[labels[seeds != 0] - 1] = seeds[seeds != 0]
    unseeded = np.flatnonzero(names == 0)
    names[unseeded] = max(int(seeds.max()), 0) + 1 + np.arange(len(unseeded))
    return names[labels - 1]


def check_seeds_apart(tree: Dendrogram, seeds: np.ndarray) -> None:
    """Refuse seeds that no cut could keep, because the tree joins two different ones."""
    lost = (keep_seeds(_by_count(tree, len(tree.roots)), seeds) != seeds) & (seeds != 0)
    if lost.any():
        raise ValueError(f"the tree joins the seed {seeds[lost][0]} to a different seed")


def _by_count(tree: Dendrogram, n_regions: int) -> np.ndarray:
    n_roots = len(tree.roots)
    try:
        count = check_count(n_regions, "n_regions", n_roots, tree.n_leaves)
    except ValueError as error:
        cause = f"the tree has {n_roots} root{'s' * (n_roots > 1)} and {tree.n_leaves} leaves"
        raise ValueError(f"{error}: {cause}") from None
    return _take_steps(tree._steps, tree.n_leaves - count)


def _by_level(tree: Dendrogram, level: float) -> np.ndarray:
    return _up_to(tree._steps, tree.heights, level, "level")


def _by_hazard(tree: Dendrogram, hazard: float) -> np.ndarray:
    return _up_to(tree._steps, tree._levels("hazard"), hazard, "hazard")


def _by_energy(tree: Dendrogram, energy: ArrayLike) -> np.ndarray:
    values = np.ascontiguousarray(as_row(energy, "energy", tree.n_nodes, "node"), np.float64)
    if values.min() == -np.inf:
        raise ValueError(f"energy is -inf at node {values.argmin()}; only +inf is allowed")
    fixed = np.r_[np.ones(tree.n_leaves, bool), tree.forced]
    return _take_below(tree, unsplit(tree.parents, values, fixed))


def _by_nodes(tree: Dendrogram, nodes: ArrayLike) -> np.ndarray:
    if np.asarray(nodes).dtype == bool:
        return _take_below(tree, as_row(nodes, "nodes", tree.n_nodes, "node"))
    chosen = np.zeros(tree.n_nodes, bool)
    chosen[as_indices(nodes, "nodes", tree.n_nodes)] = True
    return _take_below(tree, chosen)


_RULES: dict[str, Any] = {
    "n_regions": _by_count,
    "level": _by_level,
    "hazard": _by_hazard,
    "energy": _by_energy,
    "nodes": _by_nodes,
}


def _up_to(steps: Steps, levels: np.ndarray, level: float, name: str) -> np.ndarray:
    if not isinstance(level, numbers.Real):
        raise TypeError(f"{name} must be a number, not {level!r}")
    if math.isnan(level):
        raise ValueError(f"{name} must not be NaN")
    return _take_steps(steps, int(steps.before[np.searchsorted(levels, float(level), "right")]))


def _take_steps(steps: Steps, n_taken: int) -> np.ndarray:
    labels = np.empty(steps.n_leaves, np.int32)
    _label(*steps.by_age, n_taken, labels)
    return labels


def _take_below(tree: Dendrogram, chosen: np.ndarray) -> np.ndarray:
    """Take the merges at or under the chosen nodes, by dating their steps 0 and all others 1."""
    is_open = np.r_[nearest_marked(tree.parents, chosen)[tree.n_leaves :] < 0, True]
    dates = np.r_[is_open[tree._steps.merge], True].astype(np.int32)
    owner, when = tree._steps.by_age
    labels = np.empty(tree.n_leaves, np.int32)
    _label(owner, dates[when], 1, labels)
    return labels


@kernel
def _label(owner: np.ndarray, when: np.ndarray, n_taken: int, labels: np.ndarray) -> None:
    """A leaf already absorbed has the label of its owner, a lower leaf; any other, a new one."""
    count = 0
    for leaf in range(len(labels)):
        if when[leaf] < n_taken:
            labels[leaf] = labels[np.uint32(owner[leaf])]
        else:
            count += 1
            labels[leaf] = count
