"""Sparse sets of bits, held as bricks of 512 in the order of their keys.

A brick is a line of 64-bit integers: its key, the weight of each of its bits, and eight words.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from rag_hier._jit import inline, routine
from rag_hier._pointers import compiled_as
from rag_hier.stats._sorted import seek

WORDS = 8
BRICK = 2 + WORDS


def _emit_common_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = ir.VectorType(ir.IntType(64), WORDS)

    def load(place: int) -> Any:
        array = context.make_array(signature.args[place])(context, builder, args[place])
        first = builder.gep(array.data, [args[place + 1]])
        return builder.load(builder.bitcast(first, words.as_pointer()), align=8)

    value = builder.and_(load(0), load(2))
    for name, result in [("ctpop", words), ("vector.reduce.add", words.element)]:
        kind, name = ir.FunctionType(result, [words]), f"llvm.{name}.v{WORDS}i64"
        value = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])
    return value


@compiled_as(lambda a, i, b, j: types.int64, _emit_common_bits)
def common_bits(a: np.ndarray, i: int, b: np.ndarray, j: int) -> int:
    """Count the bits that are set both in the words from ``a.flat[i]`` and from ``b.flat[j]``."""
    both = a.flat[i : i + WORDS] & b.flat[j : j + WORDS]
    return int(np.bitwise_count(both.view(np.uint64)).sum())


@routine
def weigh(bricks: np.ndarray) -> int:
    """The weight of a set, given as a flat array."""
    total = 0
    for i in range(0, len(bricks), BRICK):
        total += bricks[i + 1] * common_bits(bricks, i + 2, bricks, i + 2)
    return total


@routine
def weigh_shared(a: np.ndarray, b: np.ndarray) -> int:
    """The weight of the bits that two sets share, each given as an (n, BRICK) array."""
    if len(a) < len(b):
        a, b = b, a
    i = total = 0
    if len(a) <= 6 * len(b):
        return _weigh_in_step(a.reshape(a.size), b.reshape(b.size))
    for j in range(len(b)):
        i = seek(a, i, 0, b[j, 0])
        if i < len(a) and a[i, 0] == b[j, 0]:
            total += a[i, 1] * common_bits(a, BRICK * i + 2, b, BRICK * j + 2)
    return total


@inline
def _weigh_in_step(a: np.ndarray, b: np.ndarray) -> int:
    """Walk both lists from both ends at once, so that one step need not wait for the last."""
    i, j, m, n, total = 0, 0, len(a) - BRICK, len(b) - BRICK, 0
    while i <= m and j <= n:
        x, y, u, v = a[np.uint64(i)], b[np.uint64(j)], a[np.uint64(m)], b[np.uint64(n)]
        total += (x == y) * _shared(a, i, b, j) + ((u == v) & ((u != x) | (v != y))) * _shared(
            a, m, b, n
        )
        i, j = i + BRICK * (x <= y), j + BRICK * (y <= x)
        m, n = m - BRICK * (u >= v), n - BRICK * (v >= u)
    return total


@inline
def _shared(a: np.ndarray, i: int, b: np.ndarray, j: int) -> int:
    return a[np.uint64(i + 1)] * common_bits(a, i + 2, b, j + 2)


@routine
def unite(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> int:
    """Write the union of two sets, all flat arrays, and return how many numbers that took."""
    i = j = size = 0
    while i < len(a) and j < len(b):
        from_a, from_b = a[np.uint64(i)] <= b[np.uint64(j)], b[np.uint64(j)] <= a[np.uint64(i)]
        for c in range(BRICK):
            out[np.uint64(size + c)] = a[np.uint64(i + c)] * from_a | b[np.uint64(j + c)] * from_b
        i, j, size = i + BRICK * from_a, j + BRICK * from_b, size + BRICK
    for word in a[i:] if i < len(a) else b[j:]:
        out[np.uint64(size)], size = word, size + 1
    return size
