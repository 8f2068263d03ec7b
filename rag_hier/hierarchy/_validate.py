"""Check the arrays that define a tree, and make read-only copies of them."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rag_hier._checks import MAX_INDEX, as_integers, as_real
from rag_hier._jit import kernel

_MAX_SEED = 2**62
_TWO_MARKS = 0b11


def frozen(array: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """A contiguous copy that cannot be written to."""
    copy = np.array(array, dtype, order="C")
    copy.flags.writeable = False
    return copy


def as_row(values: ArrayLike, name: str, size: int, each: str) -> np.ndarray:
    """An array of numbers with one value per leaf, merge or node, none of them NaN."""
    array = as_real(values, name)
    if array.shape != (size,):
        raise ValueError(f"{name} must hold one value per {each}, {size}, not shape {array.shape}")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError(f"{name} holds NaN, first at {each} {np.isnan(array).argmax()}")
    return array


def as_scores(scores: ArrayLike, kind: str) -> np.ndarray:
    """Finite costs, or hazards from 0 to infinity."""
    array = frozen(as_real(scores, "scores"), np.float64)
    if array.ndim != 1:
        raise ValueError(f"scores must hold one value per merge, not shape {array.shape}")
    valid = np.isfinite(array) if kind == "cost" else array >= 0
    if not valid.all():
        rule = "a cost must be finite" if kind == "cost" else "a hazard must be at least 0"
        raise ValueError(f"merge {valid.argmin()} has the score {array[valid.argmin()]}: {rule}")
    return array


def as_parents(parents: ArrayLike, n_merges: int) -> np.ndarray:
    """Parents of a forest: leaves first, each node before its parent, no only child."""
    array = as_integers(parents, "parents")
    if array.ndim != 1 or not n_merges < array.size <= MAX_INDEX:
        raise ValueError(
            f"parents must list at least one leaf and then the {n_merges} scored merges, "
            f"but its shape is {array.shape}"
        )
    n_leaves = array.size - n_merges
    if array.min() < 0 or array.max() >= array.size:
        raise _bad_parent(array, int(np.argmax((array < 0) | (array >= array.size))), n_leaves)
    checked, marks = frozen(array, np.int32), np.zeros(n_merges, np.uint8)
    if (node := _mark_parents(checked, marks)) >= 0:
        raise _bad_parent(array, node, n_leaves)
    if n_merges and marks.min() < _TWO_MARKS:
        raise ValueError(f"node {n_leaves + marks.argmin()} has fewer than two children")
    return checked


def _bad_parent(parents: np.ndarray, node: int, n_leaves: int) -> ValueError:
    return ValueError(
        f"node {node} has the parent {parents[node]}: with {n_leaves} leaves and "
        f"{len(parents) - n_leaves} scores, it must be a later merge, or the node itself for a root"
    )


@kernel
def _mark_parents(parents: np.ndarray, marks: np.ndarray) -> int:
    """Set one bit of a merge per child, up to two. Return the first misplaced node, or -1."""
    n_leaves = len(parents) - len(marks)
    for node in range(len(parents)):
        if parents[node] != node:
            if parents[node] < node or parents[node] < n_leaves:
                return node
            merge = np.uint32(parents[node] - n_leaves)
            marks[merge] = (2 * marks[merge] + 1) & _TWO_MARKS
    return -1


def as_seeds(seeds: ArrayLike, n_leaves: int) -> np.ndarray:
    """One integer per leaf, with room above the largest to number the other regions."""
    array = as_integers(as_row(seeds, "seeds", n_leaves, "leaf"), "seeds")
    if int(array.max()) > _MAX_SEED:
        raise ValueError(f"seeds must be at most 2**62, not {array.max()}")
    fits = int(array.min()) >= -MAX_INDEX and int(array.max()) + n_leaves <= MAX_INDEX
    return frozen(array, np.int32 if fits else np.int64)


def as_indices(values: ArrayLike, name: str, size: int) -> np.ndarray:
    """An array of any shape whose values are all in ``range(size)``."""
    array = as_integers(values, name)
    wrong = array[(array < 0) | (array >= size)]
    if wrong.size:
        raise ValueError(f"{name} must be indices from 0 to {size - 1}, but hold {wrong[0]}")
    return array.astype(np.int32, copy=False)


def as_pairs(pairs: ArrayLike, n_leaves: int) -> np.ndarray:
    """A (k, 2) array of leaves."""
    array = as_indices(pairs, "pairs", n_leaves)
    if array.size and array.shape[1:] != (2,):
        raise ValueError(f"pairs must have shape (k, 2), not {array.shape}")
    return array.reshape(-1, 2)
