"""Passes up and down a checked parent array. Children come before parents, so none recurses."""

import numpy as np

from rag_hier._jit import kernel


def sum_up(parents: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sum values over each node's subtree. The nodes past the end of `values` count as 0."""
    totals = np.zeros((len(parents), *values.shape[1:]))
    totals[: len(values)] = values
    _sum_up(parents, totals.reshape(len(parents), -1))
    return totals


def nearest_marked(parents: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each node, the first marked node from itself up to its root, or -1."""
    nearest = np.where(marked, np.arange(len(parents), dtype=np.int32), np.int32(-1))
    _inherit(parents, nearest)
    return nearest


def unsplit(parents: np.ndarray, energy: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The nodes that are `fixed`, or have no more energy than the best cut below them."""
    whole = fixed.copy()
    _compare_with_parts(parents, energy, np.zeros(len(parents)), whole)
    return whole


@kernel
def _sum_up(parents: np.ndarray, totals: np.ndarray) -> None:
    for node in range(len(parents)):
        if parents[node] != node:
            for column in range(totals.shape[1]):
                totals[parents[node], column] += totals[node, column]


@kernel
def _inherit(parents: np.ndarray, nearest: np.ndarray) -> None:
    for node in range(len(parents) - 1, -1, -1):
        if nearest[node] < 0:
            nearest[node] = nearest[parents[node]]


@kernel
def _compare_with_parts(
    parents: np.ndarray, energy: np.ndarray, parts: np.ndarray, whole: np.ndarray
) -> None:
    for node in range(len(parents)):
        whole[node] = whole[node] or energy[node] <= parts[node]
        parts[parents[node]] += energy[node] if whole[node] else parts[node]
