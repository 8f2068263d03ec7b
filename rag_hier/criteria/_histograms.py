"""Criteria that compare two histograms. Several histograms per region count as their mean."""

import math
from typing import Any

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._distances import dot, squared_distance
from rag_hier.criteria._inputs import needs_shares


def _no_common_class(members: Any, stat: str, n_histograms: float) -> float:
    """The hazard that points drawn in each of the members are not all of one class."""
    common = 0.0
    for c in range(len(members[0][stat])):
        product = 1.0
        for member in members:
            product *= member[stat][c]
        common += product
    return max(0.0, -math.log(common / n_histograms)) if common > 1e-300 else math.inf


@inline
def log_gain(now: np.ndarray, before: np.ndarray) -> float:
    """The log of the highest factor by which a share has grown; Σ p q grows by no more."""
    factor = 1.0
    for c in range(len(now)):
        factor = max(factor, now[c] / max(before[c], 1e-300))
    return math.log(factor) + 1e-12 if factor < 1e100 else 1e200


def _greatest_gain(a: Any, b: Any, edge: Any, stat: str) -> float:
    return log_gain(a[stat], b[stat])


@criterion(
    kind="hazard",
    reads=["stat"],
    prepare=needs_shares,
    group=_no_common_class,
    trend="average",
    drift=_greatest_gain,
)
def ClassMismatch(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    """The probability that two points, one from each region, differ in class: 1 - Σ p q.

    This is equation 4 of Jeulin (2016), and for a group equation 9. It suits regions that are
    nearly of one class. On mixed histograms, such as spectra, pure regions attract all others;
    use `ExcessMismatch` or `TotalVariation` there.

    Parameters
    ----------
    stat : str
        The name of a `Histogram`.
    """
    common = dot(a[stat], b[stat])
    return max(0.0, -math.log(common / n_histograms)) if common > 1e-300 else math.inf


def _root_of_excess(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    return math.sqrt(squared_distance(a[stat], b[stat]) / (2 * n_histograms))


@criterion(
    kind="probability", reads=["stat"], prepare=needs_shares, drift=_root_of_excess, drift_of="root"
)
def ExcessMismatch(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    """The class mismatch between two regions beyond that within each: ½ ‖p - q‖².

    Equal histograms score 0, however mixed they are.

    Parameters
    ----------
    stat : str
        The name of a `Histogram` or of `Marginals`.
    """
    return min(1.0, squared_distance(a[stat], b[stat]) / (2 * n_histograms))


def _share_moved(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    """The total variation, with room for shares that sum to 1 only roughly."""
    now, before, moved = a[stat], b[stat], 0.0
    for c in range(len(now)):
        moved += abs(now[c] - before[c])
    return 1.0001 * moved / (2 * n_histograms) + 5e-5


@criterion(kind="probability", reads=["stat"], prepare=needs_shares, drift=_share_moved)
def TotalVariation(a: Any, b: Any, edge: Any, stat: str) -> float:
    """The least probability of a class mismatch, however the points are paired: ½ Σ |p - q|.

    Parameters
    ----------
    stat : str
        The name of a `Histogram` or of `Marginals`.
    """
    p, q, shared, differing = a[stat], b[stat], 0.0, 0.0
    for c in range(len(p)):
        shared += min(p[c], q[c])
        differing += abs(p[c] - q[c]) / 2
    return differing / (differing + shared)  # exactly 0 and 1 at the extremes


@kernel(fastmath={"reassoc"}, cached=False)
def chi_square(p: np.ndarray, q: np.ndarray) -> float:
    """Σ (p - q)² / (p + q) over the bins that are not empty."""
    total = 0.0
    for c in range(len(p)):
        total += (p[c] - q[c]) ** 2 / max(p[c] + q[c], 1e-300)
    return total


def _root_of_chi_square(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    """The root of χ² is a metric, and so its own drift."""
    return math.sqrt(chi_square(a[stat], b[stat]) / (2 * n_histograms))


@criterion(
    kind="cost", reads=["stat"], prepare=needs_shares, drift=_root_of_chi_square, drift_of="root"
)
def ChiSquare(a: Any, b: Any, edge: Any, stat: str, *, n_histograms: float) -> float:
    """The χ² distance ½ Σ (p - q)² / (p + q), from 0 to 1. Rare bins count for more.

    Parameters
    ----------
    stat : str
        The name of a `Histogram` or of `Marginals`.
    """
    return chi_square(a[stat], b[stat]) / (2 * n_histograms)
