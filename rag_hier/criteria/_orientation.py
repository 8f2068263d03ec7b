"""Criteria that compare the directions of two regions (Jeulin 2016, section 5.2.4.3)."""

import math
from typing import Any

from rag_hier._checks import check_number, check_positive
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._distances import dot
from rag_hier.criteria._inputs import needs_sample
from rag_hier.criteria._samples import share_aligned
from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._orientation import OrientationTensor

_ROUNDING = 1e-12


def _needs_tensor(graph: RegionGraph, stat: str) -> dict[str, Any]:
    if not isinstance(summary := graph.statistic(stat), OrientationTensor):
        raise ValueError(f"{stat!r} must be an OrientationTensor, not a {type(summary).__name__}")
    return {}


def _check_form(pixelwise: bool, min_confidence: float) -> None:
    if check_number(min_confidence, "min_confidence", 0, 1) and pixelwise:
        raise ValueError("min_confidence is for a region's axis, which pixelwise=True does not use")


@criterion(kind="probability", reads=["stat"], prepare=_needs_tensor, check=_check_form)
def Orientation(
    a: Any, b: Any, edge: Any, stat: str, pixelwise: bool = False, min_confidence: float = 0.0
) -> float:
    """The squared sine of the angle between the principal axes of two regions.

    A region with no direction scores 0 with its like, and 1 - 1 / ndim with any other, as a
    random direction would on average.

    Parameters
    ----------
    stat : str
        The name of an `OrientationTensor`, which also says which vectors are too weak to count.
    pixelwise : bool
        Instead, take the mean squared sine between two random vectors, one from each region.
        Then a region of mixed directions is far from every other.
    min_confidence : float
        A region whose confidence is lower has no direction.
    """
    p, q, ndim = a[stat], b[stat], len(a[stat].axis)
    if pixelwise:
        cosines = share_p = share_q = 0.0
        for i in range(ndim):
            cosines += dot(p.directions[i], q.directions[i])
            share_p, share_q = share_p + p.directions[i, i], share_q + q.directions[i, i]
    else:
        cosines = dot(p.axis, q.axis) ** 2
        share_p = dot(p.axis, p.axis) if p.confidence >= min_confidence else 0.0
        share_q = dot(q.axis, q.axis) if q.confidence >= min_confidence else 0.0
    if share_p == 0 or share_q == 0:
        return 0.0 if share_p == share_q else 1 - 1 / ndim
    return 1 - cosines / (share_p * share_q)


def _prepare_vectors(graph: RegionGraph, stat: str) -> dict[str, Any]:
    sample = needs_sample(graph, stat)
    if sample.shape == (1,):
        raise ValueError(f"{stat!r} must hold vectors, such as rag_hier.features.derivatives gives")
    return {"stat": sample}


def _check_angle(threshold: float, weak: float, product: bool) -> None:
    check_number(weak, "weak", 0)
    check_number(check_positive(threshold, "threshold"), "threshold", 0, math.inf if product else 1)


@criterion(kind="probability", reads=["stat"], prepare=_prepare_vectors, check=_check_angle)
def Disorientation(
    a: Any, b: Any, edge: Any, stat: str, threshold: float, weak: float = 0.0, product: bool = False
) -> float:
    """The probability that two random vectors, one from each region, have sin² ≥ `threshold`.

    A region with only weak vectors scores 0 with its like, and ½ with any other.

    Parameters
    ----------
    stat : str
        The name of a `Sample` of vectors, such as gradients.
    threshold : float
        The squared sine of the angle from which two directions differ: 0.25 for 30°.
    weak : float
        Vectors no longer than this are left out.
    product : bool
        Instead, let two vectors differ if their squared dot product is at most the threshold, so
        that their lengths count too.
    """
    cosine, least = (0.0, threshold) if product else (1 - threshold + _ROUNDING, 0.0)
    aligned, share_p, share_q = share_aligned(a[stat].draws, b[stat].draws, weak, cosine, least)
    if share_p == 0 or share_q == 0:
        return 0.0 if share_p == share_q else 0.5
    return 1 - aligned / (share_p * share_q)
