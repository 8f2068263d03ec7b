"""Costs that compare the values of two regions."""

import math
from typing import Any

import numpy as np

from rag_hier._jit import inline
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._inputs import needs_vectors


@inline
def squared_distance(p: np.ndarray, q: np.ndarray) -> float:
    """Σ (p - q)²."""
    total = 0.0
    for c in range(len(p)):
        total += (p[c] - q[c]) ** 2
    return total


@inline
def dot(p: np.ndarray, q: np.ndarray) -> float:
    """Σ p q."""
    total = 0.0
    for c in range(len(p)):
        total += p[c] * q[c]
    return total


def _shift(a: Any, b: Any, edge: Any, stat: str) -> float:
    """How far a mean has moved, and so the most by which its distance to another can fall."""
    return math.sqrt(squared_distance(a[stat], b[stat]))


@criterion(
    kind="cost",
    reads=["stat"],
    prepare=needs_vectors,
    trend="reducible",
    drift=_shift,
    drift_of="distance",
)
def Ward(a: Any, b: Any, edge: Any, stat: str) -> float:
    """The rise in the sum of squared errors: n₁n₂ / (n₁ + n₂) × ‖mean₁ - mean₂‖².

    The areas are the n. Small regions go first, which makes this the usual choice for noisy
    images. SciPy's Ward height is the square root of twice this cost.

    Parameters
    ----------
    stat : str
        The name of a `Mean`, or of any other vector.
    """
    return a.area * b.area / (a.area + b.area) * squared_distance(a[stat], b[stat])


@criterion(kind="cost", reads=["stat"], prepare=needs_vectors, drift=_shift)
def DistanceOfMeans(a: Any, b: Any, edge: Any, stat: str) -> float:
    """The Euclidean distance ‖mean₁ - mean₂‖, whatever the sizes: centroid linkage.

    Parameters
    ----------
    stat : str
        The name of a `Mean`, or of any other vector.
    """
    return math.sqrt(squared_distance(a[stat], b[stat]))


@inline
def _angle(p: np.ndarray, q: np.ndarray) -> float:
    norm_p, norm_q = math.sqrt(dot(p, p)) or 1.0, math.sqrt(dot(q, q)) or 1.0
    apart = together = 0.0  # unlike an arc cosine, this keeps its digits at small angles
    for c in range(len(p)):
        apart += (p[c] / norm_p - q[c] / norm_q) ** 2
        together += (p[c] / norm_p + q[c] / norm_q) ** 2
    return 2 * math.atan2(math.sqrt(apart), math.sqrt(together))


def _turn(a: Any, b: Any, edge: Any, stat: str) -> float:
    """How far a spectrum has turned, with room for rounding."""
    return _angle(a[stat], b[stat]) + 1e-12


@criterion(kind="cost", reads=["stat"], prepare=needs_vectors, drift=_turn)
def SpectralAngle(a: Any, b: Any, edge: Any, stat: str) -> float:
    """The angle between two mean spectra, in radians; brightness does not count.

    A spectrum of zeros is at a right angle to every other, and at none to its like.

    Parameters
    ----------
    stat : str
        The name of a `Mean` of several bands.
    """
    return _angle(a[stat], b[stat])


@criterion(kind="cost", trend="grows")
def SmallerArea(a: Any, b: Any, edge: Any) -> float:
    """The area of the smaller region. As a factor, it makes specks merge first."""
    return min(a.area, b.area)
