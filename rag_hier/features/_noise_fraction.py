"""The combinations of many bands that vary most over a scene, and least between neighbours."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier.features._factors import Factors, as_descriptors
from rag_hier.features._sample import places, values_at

SAMPLE = 25_000
"""More pixels than other factors look at: the weakest directions of the noise matter here."""
SHRINKAGE = 1e-3
"""The share of each band's noise that is taken to be its own, so that no blend has none."""


class MinimumNoiseFraction(Factors):
    """Factors ranked by their ratio of signal to noise (Green et al. 1988).

    The noise is whatever differs between neighbouring pixels. Each factor is scaled to a noise of
    1, so a distance counts in units of noise, the gain of a band plays no part, and bands of pure
    noise weigh nothing, where `PCA` would give them its first axes. Values far outside a band's
    usual range, such as hot pixels, are clipped.

    Parameters
    ----------
    n_components : int
        How many to keep, if there are that many bands.
    rng : int or numpy.random.Generator
        The seed of the sample.

    Attributes
    ----------
    mean_, axes_ : array
        The coordinates of a pixel are ``(bands - mean_) @ axes_``.
    variances_ : array
        The variance of each factor, largest first. That of pure noise is 1.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(0, [1, 100], (60, 60, 2))
    >>> scene = noise + np.where(np.arange(60)[:, None] < 30, [10, 0], 0)
    >>> MinimumNoiseFraction().fit(scene).variances_.round(-1)
    array([20.,  0.])
    """

    def fit(
        self,
        descriptors: ArrayLike,
        *,
        channel_axis: int | None = -1,
        mask: ArrayLike | None = None,
    ) -> Self:
        """Find the axes, from at most 25,000 random pixels of the mask and their neighbours."""
        from scipy.linalg import eigh

        pixels, inside = as_descriptors(descriptors, channel_axis, mask)
        rows, pairs = _sample(pixels, inside, np.random.default_rng(self.rng))
        least, low, high, most = np.quantile(rows, [0, 0.001, 0.999, 1], axis=0)
        span = np.where(high > low, high - low, most - least)
        self._limits, unit = (low - span, high + span), np.where(span > 0, span, 1)
        rows, pairs = rows.clip(*self._limits), pairs.clip(*self._limits)
        self.mean_ = rows.mean(axis=0)
        values, changes = (rows - self.mean_) / unit, (pairs[0] - pairs[1]) / unit
        noise = changes.T @ changes / (2 * max(len(changes), 1))
        doubt = SHRINKAGE + (len(noise) / max(len(changes), 1)) ** 2
        noise += np.diag(doubt * noise.diagonal() + 1e-8)
        variances, axes = eigh(values.T @ values / len(values), noise)
        return self._keep_leading(variances, axes, 1 / unit)

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return super()._project(rows.clip(*self._limits))


def _sample(pixels: Any, mask: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some pixels; and (2, pairs, bands): each with its next along each axis, if in the mask."""
    shape = pixels.shape[:-1]
    here = places(shape, mask, lambda n: np.sort(rng.choice(n, min(n, SAMPLE), replace=False)))
    points = np.array(np.unravel_index(here, shape))
    axis, first = np.nonzero(points + 1 < np.array(shape)[:, None])
    there = here[first] + np.cumprod([1, *shape[:0:-1]])[::-1][axis]
    if mask is not None and len(there):
        inside = values_at(mask[..., None], there)[:, 0]
        first, there = first[inside], there[inside]
    rows = values_at(pixels, np.r_[here, there]).astype(np.float64)
    return rows[: len(here)], np.stack([rows[first], rows[len(here) :]])
