"""Where random germs may fall, and how many do."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_finite, as_real, as_spacing, check_count, check_memory, check_number

DEFAULT_GERMS = 100
_MOST_GERMS = 10**15


class Count(NamedTuple):
    """The law of the number of germs: always `mean`, or Poisson with that mean."""

    mean: float
    poisson: bool

    def draw(self, rng: np.random.Generator) -> int:
        """The number in one realization."""
        check_memory(64 * self.mean, f"a throw of {self.mean:,.0f} germs", "ask for fewer")
        return int(rng.poisson(self.mean) if self.poisson else self.mean)


def as_count(n_germs: int | None, expected: float | None) -> Count:
    """Check the two ways to say how many germs there are."""
    if expected is None:
        fixed = DEFAULT_GERMS if n_germs is None else n_germs
        return Count(check_count(fixed, "n_germs", 1, _MOST_GERMS), poisson=False)
    if n_germs is not None:
        raise TypeError("pass n_germs for a fixed number or expected for a Poisson one, not both")
    return Count(check_number(expected, "expected", 0, _MOST_GERMS), poisson=True)


def as_intensity(
    weights: ArrayLike | None, shape: tuple[int, ...], mask: np.ndarray | None
) -> np.ndarray | None:
    """Weights from 0 to 1, and 0 outside the mask. None, for uniform, if all are 0."""
    if weights is None:
        return None
    array = as_real(weights, "weights")
    if array.shape != shape:
        raise ValueError(f"weights must have shape {shape}, not {array.shape}")
    values = as_finite(array[..., None], mask, float, "weights")[..., 0]
    if values.min() < 0:
        raise ValueError("weights must not be negative; to invert a map, use map.max() - map")
    return values / values.max() if values.any() else None


class Domain:
    """The pixels of a mask, and the intensity of the germs on them.

    Attributes
    ----------
    steps : (ndim,) array
        The size of a pixel along each axis, in pixels of the finest.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        mask: np.ndarray | None,
        spacing: ArrayLike | None,
        weights: ArrayLike | None,
    ) -> None:
        self.shape, self.mask = shape, mask
        self.spacing = as_spacing(spacing, len(shape))
        self.steps = np.divide(self.spacing, min(self.spacing))
        self.weights = as_intensity(weights, shape, mask)

    def points(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The flat indices of independent random pixels."""
        if self.weights is None and self.mask is None:
            return rng.integers(math.prod(self.shape), size=count)
        shares = rng.random(count) * self._cumulative[-1]
        return np.searchsorted(self._cumulative, shares, side="right")

    def positions(self, pixels: np.ndarray) -> np.ndarray:
        """The (count, ndim) indices of flat pixels."""
        return np.stack(np.unravel_index(pixels, self.shape), axis=-1)

    def pixels_at(self, positions: np.ndarray) -> np.ndarray:
        """The flat indices of the pixels at (count, ndim) positions, less those outside."""
        nearest = np.floor(positions + 0.5)
        nearest = nearest[((nearest >= 0) & (nearest < self.shape)).all(axis=1)].astype(np.intp)
        pixels = np.ravel_multi_index(tuple(nearest.T), self.shape)
        return pixels if self.mask is None else pixels[self.mask.ravel()[pixels]]

    @cached_property
    def box(self) -> tuple[np.ndarray, np.ndarray]:
        """The first pixel of the mask's bounding box, and its size in pixels."""
        if self.mask is None:
            return np.zeros(len(self.shape), int), np.array(self.shape)
        axes = range(len(self.shape))
        rows = [np.flatnonzero(self.mask.any(tuple(set(axes) - {axis}))) for axis in axes]
        first, last = np.array([row[[0, -1]] for row in rows]).T
        return first, last + 1 - first

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.cumsum(np.asarray(self.mask if self.weights is None else self.weights))
