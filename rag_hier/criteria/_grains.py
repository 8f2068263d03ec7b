"""The grains of a Boolean model, as families of markers."""

from typing import Any

import numpy as np

from rag_hier._checks import as_real, as_volume, check_memory
from rag_hier.stats._hits import Family

_ROUNDING = 1e-9


def check_grain(grain: Any, weights: Any) -> None:
    """Refuse what is no grain in any number of dimensions."""
    _choices(grain, weights, _ndim_of_items(grain))


def _ndim_of_items(grain: Any) -> int:
    return np.ndim(grain[0]) if isinstance(grain, list | tuple) and grain else 0


def _choices(grain: Any, weights: Any, ndim: int) -> tuple[Any, np.ndarray]:
    """An array of radii or a list of footprints, and the probability of each."""
    if hasattr(grain, "ppf"):
        raise TypeError(
            "give a law of radii by its quantiles, such as law.ppf((np.arange(1000) + 0.5) / 1000)"
        )
    several = _ndim_of_items(grain) == ndim > 1
    choices: Any = [as_real(one, "grain") for one in (grain if several else [grain])]
    if choices[0].ndim < 2:
        choices = choices[0].astype(float).reshape(-1)
        if not (len(choices) and np.isfinite(choices).all() and choices.min() >= 0):
            raise ValueError(f"the radius of a grain must be finite and not negative, not {grain}")
    elif not (all(np.isin(one, (0, 1)).all() for one in choices) and any(map(np.any, choices))):
        raise ValueError("a footprint must hold only 0 and 1, and at least one 1")
    shares = np.ones(len(choices)) if weights is None else as_real(weights, "weights").astype(float)
    if shares.shape != (len(choices),) or not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise ValueError(
            "weights must be a number per radius or footprint, none negative, not all 0"
        )
    return choices, shares / shares.sum()


def grain_families(grain: Any, weights: Any, spacing: np.ndarray) -> list[Family]:
    """One family for each footprint, or for each digital ball that the radii can give."""
    choices, shares = _choices(grain, weights, len(spacing))
    if isinstance(choices, np.ndarray):
        choices, shares = _balls(choices[shares > 0], shares[shares > 0], spacing)
    families = []
    for footprint, share in zip(choices, shares, strict=True):
        if footprint.ndim != len(spacing):
            raise ValueError(
                f"the grain has {footprint.ndim} axes, but the image has {len(spacing)}"
            )
        if footprint.any():
            families.append(_germs_that_hit(footprint != 0, share * spacing.prod()))
    return families


def _balls(radii: np.ndarray, shares: np.ndarray, spacing: np.ndarray) -> tuple[Any, np.ndarray]:
    """The distinct balls of some radii, one at a time, and the probability of each."""
    reach = np.floor(radii.max() * (1 + _ROUNDING) / spacing)
    job = f"a ball of radius {radii.max():g} on pixels of size {spacing.tolist()}"
    check_memory(64 * np.prod(2 * reach + 1), job, "give the radius in the unit of the spacing")
    axes = np.ix_(*(np.arange(-n, n + 1) * size for n, size in zip(reach, spacing, strict=True)))
    squares = sum(axis**2 for axis in axes)
    levels = np.unique(squares)
    balls = np.searchsorted(levels, radii**2 * (1 + _ROUNDING), side="right") - 1
    drawn = np.unique(balls)
    return (squares <= levels[k] for k in drawn), np.bincount(balls, shares)[drawn]


def _germs_that_hit(footprint: np.ndarray, weight: float) -> Family:
    """The germs whose grain covers a pixel: the runs of the reflected footprint."""
    reflected = np.flip(as_volume(footprint))
    changes = np.argwhere(np.diff(reflected, prepend=False, append=False))
    changes -= (np.array(reflected.shape) - 1) // 2
    return Family(weight, np.eye(3, dtype=np.int64), np.c_[changes[::2], changes[1::2, 2]])
