"""Let class probabilities flow between neighbouring pixels, except across edges."""

import math

import numpy as np

from rag_hier._jit import inline, kernel

ROUNDS = 3


def spread(
    values: np.ndarray, resistance: np.ndarray, steps: np.ndarray, mask: np.ndarray | None
) -> None:
    """Smooth (*shape, classes) values in place, by a recursive filter along each axis in turn.

    A value fades by a factor e over a path whose `resistance` sums to 1, where a step along
    axis i counts for ``steps[i]``. Each round reaches half as far as the one before, which
    erases the streaks that it left. Nothing crosses the outside of the mask.
    """
    if mask is not None:
        resistance = np.where(mask, resistance, np.float32(np.inf))
    for turn in range(ROUNDS):
        for axis, step in enumerate(steps):
            lines = math.prod(values.shape[:axis]), values.shape[axis], -1
            with np.errstate(over="ignore"):
                passed = np.exp(resistance * np.float32(-min(step, 1e6) * 2**turn / 2))
            _sweep(values.reshape(*lines, values.shape[-1]), passed.reshape(lines))


@kernel
def _sweep(values: np.ndarray, passed: np.ndarray) -> None:
    """Go down the second axis and back."""
    for slab in range(len(values)):
        for i in range(1, values.shape[1]):
            _blend(values[slab], passed[slab], i, i - 1)
        for i in range(values.shape[1] - 1, 0, -1):
            _blend(values[slab], passed[slab], i - 1, i)


@inline
def _blend(values: np.ndarray, passed: np.ndarray, here: int, before: int) -> None:
    own, other = values[here], values[before]
    for j in range(len(own)):
        share = passed[here, j] * passed[before, j]
        for k in range(own.shape[1]):
            own[j, k] += share * (other[j, k] - own[j, k])
