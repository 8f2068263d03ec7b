"""Check the truths, and count the pixels that each of their regions shares with each of ours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rag_hier._checks import as_integers, as_mask, loaded


class Truth(NamedTuple):
    """One labeller's image, and where it is to be scored."""

    labels: np.ndarray
    valid: np.ndarray


def as_truths(
    truth: ArrayLike, shape: tuple[int, ...], ignore: ArrayLike | None, mask: ArrayLike | None
) -> list[Truth]:
    """One `Truth` per labeller, from an image of this shape or from a sequence of them."""
    if isinstance(truth, list | tuple) and len({np.shape(one) for one in truth}) > 1:
        raise ValueError(f"the truths differ in shape; each must have shape {shape}")
    stack = as_integers(loaded(truth, "truth"), "truth")
    if stack.shape == shape:
        stack = stack[None]
    if stack.shape[1:] != shape or not stack.size:
        raise ValueError(
            f"truth has shape {np.shape(truth)}; it must be one or more non-empty label images "
            f"of shape {shape}"
        )
    valid = ~np.isin(stack, () if ignore is None else as_integers(ignore, "ignore"))
    if (inside := as_mask(loaded(mask, "mask"), shape)) is not None:
        valid &= inside
    if not all(one.any() for one in valid):
        raise ValueError("no pixel is left to score: a truth is ignored or masked everywhere")
    return list(map(Truth, stack, valid))


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's position among the distinct values, from 0."""
    return np.searchsorted(np.unique(values), values)


def overlaps(rows: np.ndarray, columns: np.ndarray, n_rows: int | None = None) -> sparse.csr_array:
    """The contingency table: how often each (row, column) occurs."""
    shape = n_rows or rows.max() + 1, columns.max() + 1
    return sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)
