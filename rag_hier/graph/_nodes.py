"""From labels to nodes, and from nodes back to pixels."""

import functools
from typing import Any

import numpy as np

from rag_hier._checks import as_integers
from rag_hier._jit import kernel, spans, thread_map
from rag_hier.graph._bits import WORD, differing, lowest_bit

_GRAIN = 300_000


def number_nodes(
    labels: np.ndarray, mask: np.ndarray | None, background: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct labels in increasing order.

    Returns
    -------
    node_map : array of int32
        The node of each pixel; -1 outside the mask and on the background.
    node_labels, counts : arrays
        The label and the number of pixels of each node.
    """
    if mask is not None and labels.dtype.kind == "f":
        labels = np.where(mask, labels, 0)
    codes, names = _as_codes(as_integers(labels, "labels"))
    if mask is not None:
        codes = np.where(mask, codes, np.int32(-1))
    tally = functools.partial(_tally, codes.reshape(-1), len(names))
    counts = functools.reduce(np.add, thread_map(tally, spans(codes.size, max(_GRAIN, len(names)))))
    present = counts > 0 if background is None else (counts > 0) & (names != background)
    nodes = np.where(present, np.cumsum(present, dtype=np.int32) - 1, -1)
    return paint(codes, nodes, -1), names[present], counts[present].astype(float)


def _as_codes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels as small int32 codes in the same order, and the label of each code."""
    low, high = int(labels.min()), int(labels.max())
    low = 0 if 0 < low < 1024 else low  # which spares a subtraction
    if high - low < 4 * labels.size + 1024 and max(high - low, high, -low) < 2**31 - 1:
        codes = np.ascontiguousarray(labels, np.int32)
        return codes - low if low else codes, np.arange(low, high + 1).astype(labels.dtype)
    flat = labels.reshape(-1)
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])  # sort runs, not pixels
    names, runs = np.unique(flat[starts], return_inverse=True)
    lengths = np.diff(starts, append=flat.size)
    return runs.astype(np.int32).repeat(lengths).reshape(labels.shape), names


def _tally(codes: np.ndarray, n_codes: int, span: tuple[int, int]) -> Any:
    counts = np.zeros(n_codes + 1, np.int32)
    _count(codes[span[0] : span[1]], counts)
    return counts[1:]


@kernel
def _count(codes: np.ndarray, counts: np.ndarray) -> None:
    """Count a run at a time."""
    last = 0
    for start in range(0, len(codes) - 1, WORD):
        bits = differing(codes[start:], codes[start + 1 :], min(WORD, len(codes) - 1 - start))
        while bits:
            stop, bits = start + lowest_bit(bits) + 1, bits & (bits - np.uint64(1))
            counts[np.uint32(codes[np.uint64(last)] + 1)] += stop - last
            last = stop
    counts[codes[last] + 1] += len(codes) - last


def paint(node_map: np.ndarray, values: np.ndarray, fill: Any) -> np.ndarray:
    """Give each pixel the row of `values` of its node, and `fill` if it has none."""
    table = np.concatenate([np.full((1, *values.shape[1:]), fill, values.dtype), values])
    if table.ndim > 1 or table.itemsize != 4:
        return np.roll(table, -1, axis=0).take(node_map, axis=0)
    out = np.empty(node_map.size, np.int32)
    nodes, words = node_map.reshape(-1), table.view(np.int32)
    thread_map(lambda s: _look_up(nodes[slice(*s)], words, out[slice(*s)]), spans(len(out), _GRAIN))
    return out.view(table.dtype).reshape(node_map.shape)


@kernel
def _look_up(nodes: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(nodes)):
        out[i] = table[np.uint64(nodes[i] + 1)]
