"""Check and deduplicate lists of edges."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, as_real


def as_pairs(pairs: ArrayLike, n_nodes: int, name: str) -> np.ndarray:
    """A new (k, 2) int32 array of indices of two different nodes."""
    array = as_integers(pairs, name)
    array = array.reshape(0, 2) if array.size == 0 else array
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"{name} must have shape (k, 2), not {array.shape}")
    wrong = np.flatnonzero(((array < 0) | (array >= n_nodes)).any(1) | (array[:, 0] == array[:, 1]))
    if len(wrong):
        raise ValueError(
            f"row {wrong[0]} of {name} is {array[wrong[0]].tolist()}; it must hold two different "
            f"node indices from 0 to {n_nodes - 1}, not label values"
        )
    return np.array(array, np.int32, order="C")


def as_edges(edges: ArrayLike, n_nodes: int) -> np.ndarray:
    """Like `as_pairs`, with no pair twice."""
    pairs = as_pairs(edges, n_nodes, "edges")
    keys = np.sort(pair_keys(pairs, n_nodes))
    twice = keys[1:][keys[1:] == keys[:-1]]
    if len(twice):
        pair = divmod(int(twice[0]), n_nodes)
        raise ValueError(f"edges holds the duplicate pair {pair}; give each pair once, either way")
    return pairs


def as_sizes(sizes: ArrayLike | None, count: int, name: str) -> np.ndarray:
    """A new array of `count` positive numbers; 1 by default."""
    array = as_real(1.0 if sizes is None else sizes, name)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} must hold {count} values, not shape {array.shape}")
    array = np.broadcast_to(array, count).astype(float)
    wrong = np.flatnonzero(~((array >= 1e-100) & (array <= 1e100)))
    if len(wrong):
        raise ValueError(
            f"{name}[{wrong[0]}] is {array[wrong[0]]}; it must be positive, from 1e-100 to 1e100"
        )
    return array


def pair_keys(pairs: np.ndarray, n_nodes: int) -> np.ndarray:
    """One number per pair, whichever way round, that sorts as (lower, higher) does."""
    u, v = pairs.T
    return np.minimum(u, v).astype(np.int64) * n_nodes + np.maximum(u, v)


def distinct(pairs: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted edges that some pairs make, and the edge of each pair: -1 for a loop."""
    proper = pairs[:, 0] != pairs[:, 1]
    edge_of = np.full(len(pairs), -1)
    keys, edge_of[proper] = np.unique(pair_keys(pairs[proper], n_nodes), return_inverse=True)
    return np.stack(np.divmod(keys, n_nodes), axis=1).astype(np.int32), edge_of
