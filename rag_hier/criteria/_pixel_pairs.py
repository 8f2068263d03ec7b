"""Criteria on two random pixels, one from each region: how far apart their values or places are."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_memory, check_positive
from rag_hier._jit import kernel
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._histograms import log_gain
from rag_hier.criteria._inputs import needs_image, needs_sample, needs_shares
from rag_hier.criteria._samples import mean_distance, share_close
from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._histograms import Histogram
from rag_hier.stats._pairs import ClosePairs, pairs_between


def _check_matrix(matrix: Any, top: float = math.inf) -> None:
    if matrix is not None:
        array = as_real(matrix, "matrix").astype(float)
        square = array.ndim == 2 and array.shape[0] == array.shape[1] and array.size
        if not (square and np.isfinite(array).all() and np.allclose(array, array.T)):
            raise ValueError("matrix must be finite, square and symmetric; see class_matrix")
        if array.min() < 0 or array.max() > top:
            raise ValueError(f"matrix must hold values from 0 to {top:g}")


def _by_pixels_or_classes(
    graph: RegionGraph, stat: str, threshold: float | None = None, matrix: ArrayLike | None = None
) -> dict[str, Any]:
    """Supply `pixels`, a `Sample`; or else `classes`, a `Histogram`, and their `table`."""
    summary = graph.stats.get(stat)
    if matrix is None and not isinstance(summary, Histogram):
        return {"pixels": needs_sample(graph, stat), "classes": None, "table": None}
    needs_shares(graph, stat)
    count = graph[stat][0].size
    if matrix is None:
        check_memory(32.0 * count**2, f"a matrix of {count:,} classes", "use a Sample instead")
        steps = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
        matrix = steps if threshold is None else steps >= threshold
    table = np.array(matrix, float)
    if len(table) != count:
        raise ValueError(f"the matrix has {len(table)} classes, but {stat!r} has {count}")
    return {"pixels": None, "classes": summary, "table": table}


@kernel(fastmath={"reassoc"})
def _through(table: np.ndarray, p: np.ndarray, q: np.ndarray) -> float:
    """Σ pα qβ table[α, β]."""
    total = 0.0
    for i in range(len(p)):
        if p[i] > 0:
            row = 0.0
            for j in range(len(q)):
                row += table[i, j] * q[j]
            total += p[i] * row
    return total


def _drift_of_sample(now: Any, before: Any) -> float:
    """0 while a region keeps its random sample, as a large one mostly does; else unknown."""
    same = now.count == before.count and now.last_ticket == before.last_ticket > 0
    return 0.0 if same else 1e200


def _drift_of_hazard(a: Any, b: Any, edge: Any, *, pixels: Any, classes: Any) -> float:
    if pixels is not None:
        drift = _drift_of_sample(a[pixels], b[pixels])
    if classes is not None:
        drift = log_gain(a[classes], b[classes])
    return drift


def _drift_of_mean(
    a: Any, b: Any, edge: Any, *, pixels: Any, classes: Any, longest: float
) -> float:
    """Through classes: the share that has changed class, times the longest distance."""
    if pixels is not None:
        drift = _drift_of_sample(a[pixels], b[pixels])
    if classes is not None:
        now, before, drift = a[classes], b[classes], 1e-12 * longest
        for c in range(len(now)):
            drift += max(before[c] - now[c], 0.0) * longest
    return drift


def _check_threshold(threshold: Any, matrix: Any) -> None:
    if (threshold is None) == (matrix is None):
        raise ValueError("give either threshold= or the class matrix= that was made with one")
    _check_matrix(matrix, 1)
    if threshold is not None:
        check_positive(threshold, "threshold")


def _prepare_threshold(
    graph: RegionGraph, stat: str, threshold: float | None = None, matrix: ArrayLike | None = None
) -> dict[str, Any]:
    found = _by_pixels_or_classes(graph, stat, threshold, matrix)
    table = None if found["table"] is None else 1 - found["table"]
    return found | {"table": table, "limit": float(threshold or 0)}


@criterion(
    kind="hazard",
    reads=[],
    prepare=_prepare_threshold,
    check=_check_threshold,
    drift=_drift_of_hazard,
)
def ProbabilisticDistance(
    a: Any, b: Any, edge: Any, *, pixels: Any, limit: float, classes: Any, table: Any
) -> float:
    """The probability that two random pixels, one from each region, differ by `threshold` or more.

    This is equation 2 of Jeulin (2016), and for a group equation 6. The difference is Euclidean.

    Parameters
    ----------
    stat : str
        The name of a `Sample` of the descriptors, exact or not. Or of a `Histogram`, whose class
        numbers are then the values, unless there is a `matrix`. Or of any vector, such as a
        `Mean`, which each initial region is taken to have at all its pixels.
    threshold : float, optional
        In the unit of the descriptors. See `choose_threshold`.
    matrix : (classes, classes) array, optional
        Instead, this probability between each two classes of a `Histogram`, from `class_matrix`.
        A score then takes the same short time however large the regions are.
    """
    if pixels is not None:
        close = share_close(a[pixels].draws, b[pixels].draws, limit)
    if classes is not None:
        close = _through(table, a[classes], b[classes])
    return max(0.0, -math.log(close)) if close > 1e-300 else math.inf


def _prepare_average(
    graph: RegionGraph, stat: str, matrix: ArrayLike | None = None
) -> dict[str, Any]:
    found = _by_pixels_or_classes(graph, stat, None, matrix)
    return found | {"longest": 0.0 if found["table"] is None else found["table"].max()}


@criterion(
    kind="cost", reads=[], prepare=_prepare_average, check=_check_matrix, drift=_drift_of_mean
)
def AverageDistance(a: Any, b: Any, edge: Any, *, pixels: Any, classes: Any, table: Any) -> float:
    """The mean distance between the values of two random pixels, one from each region.

    This is Remark 4 of Jeulin (2016): average linkage on the pixels, with no threshold to choose.

    Parameters
    ----------
    stat : str
        As in `ProbabilisticDistance`.
    matrix : (classes, classes) array, optional
        The mean distance between each two classes of a `Histogram`, from `class_matrix`.
    """
    if pixels is not None:
        distance = mean_distance(a[pixels].draws, b[pixels].draws)
    if classes is not None:
        distance = _through(table, a[classes], b[classes])
    return distance


def _trend(self: Any) -> str | None:
    """A union's score is the mean of its parts', except where a new sample of it is drawn."""
    return None if self.matrix is None else "average"


ProbabilisticDistance.trend = AverageDistance.trend = property(_trend)


def _prepare_pairs(graph: RegionGraph, distance: float) -> dict[str, Any]:
    needs_image(graph, "SetDistance")
    return {"near": ClosePairs(distance)}


@criterion(
    kind="hazard",
    reads=[],
    prepare=_prepare_pairs,
    check=lambda distance: check_positive(distance, "distance"),
    trend="average",
)
def SetDistance(a: Any, b: Any, edge: Any, *, near: Any) -> float:
    """The probability that two random pixels, one from each region, lie `distance` or more apart.

    This is the complement of equation 11 of Jeulin (2016). It favours small, close and entwined
    regions, whether or not they touch, and is 1 for those with no pixels within the distance.

    Parameters
    ----------
    distance : float
        Physical, between pixel centres.

    Examples
    --------
    >>> SetDistance(2.5).scores(RegionGraph.from_labels([[1, 1, 2, 2], [1, 1, 2, 2]]))
    array([0.25])
    """
    close = pairs_between(a[near].counts, b[near].counts) / (a[near].pixels * b[near].pixels)
    return -math.log(close) if close > 0 else math.inf
