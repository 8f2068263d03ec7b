"""Compare 64 pixels at once, and walk the bits of the result."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from rag_hier._jit import inline

WORD = 64


@inline
def differing(here: np.ndarray, there: np.ndarray, count: int) -> Any:
    """A word whose bit x, for x below `count`, says that the two rows differ at place x."""
    if len(there) < WORD:
        return _compare(here, there, count)
    return _compare(here, there, WORD) & ~np.uint64(0) >> np.uint64(WORD - count)


@inline
def _compare(here: np.ndarray, there: np.ndarray, count: int) -> Any:
    """With a constant `count`, this becomes a few vector instructions."""
    bits = np.uint64(0)
    for x in range(count):
        bits |= np.uint64(here[x] != there[x]) << np.uint64(x)
    return bits


def lowest_bit(bits: Any) -> int:
    """The place of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


@intrinsic
def _trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(bits), generate


@overload(lowest_bit, strict=False)
def _compiled_lowest_bit(bits: Any) -> Any:
    return lambda bits: _trailing_zeros(bits)
