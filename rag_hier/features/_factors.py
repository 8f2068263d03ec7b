"""Factor analysis of descriptors: fitted on a sample of pixels, then applied to each pixel."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count, is_lazy
from rag_hier._jit import thread_map
from rag_hier.features._grid import descriptor_axis
from rag_hier.features._lazy import as_any_image, locally
from rag_hier.features._sample import places, values_at

SAMPLE = 10_000
"""How many pixels a fit looks at, at most."""
CHUNK_VALUES = 2**17


def as_descriptors(
    descriptors: ArrayLike, channel_axis: int | None, mask: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """A checked (*shape, descriptors) float32 array, and its mask."""
    axis = descriptor_axis(descriptors, channel_axis)
    return as_any_image(descriptors, axis, mask, name="descriptors")


def sample_rows(pixels: np.ndarray, mask: np.ndarray | None, rng: Any) -> np.ndarray:
    """The descriptors of some pixels of the mask, or of all if they are few, in float64."""

    def choose(count: int) -> np.ndarray:
        return np.sort(np.random.default_rng(rng).choice(count, min(count, SAMPLE), replace=False))

    return values_at(pixels, places(pixels.shape[:-1], mask, choose)).astype(np.float64)


def map_rows(
    function: Callable[[np.ndarray], np.ndarray],
    pixels: np.ndarray,
    mask: np.ndarray | None,
    out: np.ndarray,
) -> np.ndarray:
    """Fill `out`, within the mask, with a function of rows of descriptors in float64."""
    rows = pixels.reshape(-1, pixels.shape[-1])
    results = out.reshape(len(rows), *out.shape[pixels.ndim - 1 :])
    size = max(256, CHUNK_VALUES // max(16, rows.shape[1]))

    def run(start: int) -> None:
        chunk = slice(start, start + size)
        kept = slice(None) if mask is None else mask.reshape(-1)[chunk]
        if len(values := rows[chunk][kept]):
            results[chunk][kept] = function(values.astype(np.float64))

    thread_map(run, range(0, len(rows), size))
    return out


def check_fitted(model: Any, n_descriptors: int) -> None:
    """Refuse a model that is not fitted, or was fitted on another number of descriptors."""
    name = type(model).__name__
    if not hasattr(model, "n_descriptors_"):
        raise ValueError(f"this {name} is not fitted: call its fit method first")
    if n_descriptors != model.n_descriptors_:
        raise ValueError(
            f"this {name} was fitted on {model.n_descriptors_} descriptors, not {n_descriptors}"
        )


class Factors:
    """The principal axes of the pixels, in a metric that a subclass sets."""

    n_descriptors_: int
    mean_: np.ndarray
    axes_: np.ndarray
    variances_: np.ndarray

    def __init__(self, n_components: int = 8, *, rng: Any = 0) -> None:
        self.n_components = check_count(n_components, "n_components")
        self.rng = rng

    def fit(
        self,
        descriptors: ArrayLike,
        *,
        channel_axis: int | None = -1,
        mask: ArrayLike | None = None,
    ) -> Self:
        """Find the axes, from at most 10,000 random pixels of the mask."""
        return self._fit_rows(
            sample_rows(*as_descriptors(descriptors, channel_axis, mask), self.rng)
        )

    def transform(
        self,
        descriptors: ArrayLike,
        *,
        channel_axis: int | None = -1,
        mask: ArrayLike | None = None,
    ) -> np.ndarray:
        """Each pixel's coordinates, as (*shape, components) in float32; 0 outside the mask."""
        pixels, inside = as_descriptors(descriptors, channel_axis, mask)
        check_fitted(self, pixels.shape[-1])
        if is_lazy(pixels):
            now = copy.copy(self).transform
            return locally(lambda x, m: now(x, mask=m), pixels, inside, tail=self.axes_.shape[1:])
        out = np.zeros((*pixels.shape[:-1], self.axes_.shape[1]), np.float32)
        return map_rows(self._project, pixels, inside, out)

    def fit_transform(self, descriptors: ArrayLike, **options: Any) -> np.ndarray:
        """`fit`, then `transform`, with the same arguments."""
        return self.fit(descriptors, **options).transform(descriptors, **options)

    def _fit_rows(self, rows: np.ndarray) -> Self:
        raise NotImplementedError

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean_) @ self.axes_

    def _find_axes(self, centred: np.ndarray, masses: np.ndarray, scales: np.ndarray) -> Self:
        """Diagonalise the inertia of weighted points, whose columns are scaled first."""
        points = centred * scales * np.sqrt(masses)[:, None]
        variances, axes = np.linalg.eigh(points.T @ points)
        return self._keep_leading(variances, axes, scales)

    def _keep_leading(self, variances: np.ndarray, axes: np.ndarray, scales: np.ndarray) -> Self:
        """Store the last eigenvectors of scaled descriptors, each with its top entry positive."""
        axes = axes[:, ::-1][:, : self.n_components]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        self.n_descriptors_ = len(scales)
        self.axes_ = scales[:, None] * axes
        self.variances_ = variances[::-1][: self.n_components].clip(0)
        return self


class PCA(Factors):
    """Principal component analysis: the few directions in which the descriptors vary most.

    Parameters
    ----------
    n_components : int
        How many to keep, if there are that many descriptors.
    standardize : bool
        Give each descriptor unit variance first, as suits descriptors of different kinds.
    rng : int or numpy.random.Generator
        The seed of the sample.

    Attributes
    ----------
    mean_, axes_ : array
        The coordinates of a pixel are ``(descriptors - mean_) @ axes_``.
    variances_ : array
        The variance along each axis, largest first.

    Examples
    --------
    >>> ramp = np.arange(12.0).reshape(3, 4)
    >>> PCA(2).fit(np.dstack([ramp, 5 * ramp])).variances_.round(6)
    array([2., 0.])
    """

    def __init__(self, n_components: int = 8, *, standardize: bool = True, rng: Any = 0) -> None:
        super().__init__(n_components, rng=rng)
        self.standardize = standardize

    def _fit_rows(self, rows: np.ndarray) -> Self:
        self.mean_ = rows.mean(axis=0)
        spread = rows.std(axis=0)
        varies = spread > 1e-6 * np.abs(self.mean_)  # beyond the rounding of float32
        scales = _inverse(spread * varies) if self.standardize else varies.astype(float)
        return self._find_axes(rows - self.mean_, np.full(len(rows), 1 / len(rows)), scales)


class CorrespondenceAnalysis(Factors):
    """Factor correspondence analysis, for descriptors that are counts, spectra or sizes.

    Each pixel is reduced to its profile p, its descriptors over their sum, so its brightness
    or contrast plays no part. With all the components, the Euclidean distance of two pixels is
    the chi-squared distance of their profiles, ``sqrt(Σ (p − q)² / mean profile)``. A pixel
    whose descriptors are all 0 has no profile, and lies at the origin.

    Parameters
    ----------
    n_components : int
        How many to keep, if there are that many descriptors.
    rng : int or numpy.random.Generator
        The seed of the sample.

    Attributes
    ----------
    mean_, axes_ : array
        The coordinates of a pixel are ``(profile - mean_) @ axes_``.
    variances_ : array
        The inertia along each axis, largest first.
    """

    def _fit_rows(self, rows: np.ndarray) -> Self:
        share = _inverse(np.array(rows.sum()))
        self.mean_ = rows.sum(axis=0) * share
        centred = self._profiles(rows) - self.mean_
        return self._find_axes(centred, rows.sum(axis=1) * share, np.sqrt(_inverse(self.mean_)))

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return super()._project(self._profiles(rows))

    def _profiles(self, rows: np.ndarray) -> np.ndarray:
        if rows.min() < 0:
            raise ValueError(
                f"correspondence analysis needs descriptors of 0 or more, not {rows.min():g}; "
                "use PCA for signed ones"
            )
        totals = rows.sum(axis=1, keepdims=True)
        return np.where(totals > 0, rows * _inverse(totals), self.mean_)


def _inverse(values: np.ndarray) -> np.ndarray:
    """1 over each positive value, and 0 for the others."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
