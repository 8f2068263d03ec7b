"""The grains of a Boolean model, as families of markers."""

from typing import Any

import numpy as np

from rag_hier._checks import as_real, as_volume, check_memory
from rag_hier.stats._hits import Family

_ROUNDING = 1e-9


def as_grain(grain: Any, weights: Any) -> tuple[np.ndarray, Any]:
    """A footprint and None; or radii and their probabilities."""
    if hasattr(grain, "ppf"):
        raise TypeError(
            "give a law of radii by its quantiles, such as law.ppf((np.arange(1000) + 0.5) / 1000)"
        )
    array = as_real(grain, "grain")
    if array.ndim > 1:
        if weights is not None or not array.any() or not np.isin(array, (0, 1)).all():
            raise ValueError("a footprint holds only 0 and 1, at least one 1, and takes no weights")
        return array.astype(bool), None
    radii = array.astype(float).reshape(-1)
    if not (len(radii) and np.isfinite(radii).all() and radii.min() >= 0):
        raise ValueError(f"the radius of a grain must be finite and not negative, not {grain}")
    shares = np.ones(len(radii)) if weights is None else as_real(weights, "weights").astype(float)
    if shares.shape != radii.shape or not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise ValueError("weights must be one finite number per radius, none negative, not all 0")
    return radii[shares > 0], shares[shares > 0] / shares.sum()


def grain_families(grain: Any, weights: Any, spacing: np.ndarray) -> list[Family]:
    """One family for a footprint, or one for each digital ball that the radii can give."""
    array, shares = as_grain(grain, weights)
    if shares is None:
        if array.ndim != len(spacing):
            raise ValueError(f"the grain has {array.ndim} axes, but the image has {len(spacing)}")
        return [_germs_that_hit(array, spacing.prod())]
    reach = np.floor(array.max() * (1 + _ROUNDING) / spacing)
    job = f"a ball of radius {array.max():g} on pixels of size {spacing.tolist()}"
    check_memory(64 * np.prod(2 * reach + 1), job, "give the radius in the unit of the spacing")
    axes = np.ix_(*(np.arange(-n, n + 1) * size for n, size in zip(reach, spacing, strict=True)))
    squares = sum(axis**2 for axis in axes)
    levels = np.unique(squares)
    balls = np.searchsorted(levels, array**2 * (1 + _ROUNDING), side="right") - 1
    chances = np.bincount(balls, shares) * spacing.prod()
    return [_germs_that_hit(squares <= levels[k], chances[k]) for k in np.unique(balls)]


def _germs_that_hit(footprint: np.ndarray, weight: float) -> Family:
    """The germs whose grain covers a pixel: the runs of the reflected footprint."""
    reflected = np.flip(as_volume(footprint))
    changes = np.argwhere(np.diff(reflected, prepend=False, append=False))
    changes -= (np.array(reflected.shape) - 1) // 2
    return Family(weight, np.eye(3, dtype=np.int64), np.c_[changes[::2], changes[1::2, 2]])
