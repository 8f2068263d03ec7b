"""A stable argsort at the speed of NumPy's vectorised sort of integers."""

import numpy as np

from rag_hier._jit import kernel


def ascending(values: np.ndarray) -> np.ndarray:
    """The int32 indices that sort a 1-D array without NaN; equal values keep their order.

    Each value's leading bits are packed with its index into one integer, and those are sorted.
    A float32 fits whole. Of a float64 the last bits are lost, and a second sort, of a list that
    is by then nearly in order, puts that right.
    """
    narrow = np.can_cast(values.dtype, np.float32)
    keys = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # adding 0 turns -0 into 0
    index_bits = max(1, len(values) - 1).bit_length()
    _pack(keys, index_bits)
    keys.sort()
    order = np.empty(len(keys), np.int32)
    np.bitwise_and(keys, (1 << index_bits) - 1, out=order, casting="unsafe")
    if narrow and index_bits <= 29:  # a float64 has 29 more bits than a float32
        return order
    rough = values.take(order)
    if (rough[1:] >= rough[:-1]).all():
        return order
    return order[np.argsort(rough, kind="stable")]


@kernel
def _pack(keys: np.ndarray, index_bits: int) -> None:
    """Turn the bits of floats into integers in the same order, and end each with its index."""
    for i in range(len(keys)):
        ordered = keys[i] ^ ((keys[i] >> 63) & 0x7FFF_FFFF_FFFF_FFFF)
        keys[i] = (ordered >> index_bits << index_bits) | i


def first_pixels(labels: np.ndarray) -> np.ndarray:
    """For each label from 0, the flat index of its first pixel; -1 if it has none."""
    firsts = np.full(labels.max() + 1, -1, np.int64)
    _note_firsts(np.ascontiguousarray(labels).reshape(-1), firsts)
    return firsts


@kernel
def _note_firsts(labels: np.ndarray, firsts: np.ndarray) -> None:
    for i in range(len(labels) - 1, -1, -1):
        firsts[np.uint64(labels[np.uint64(i)])] = i
