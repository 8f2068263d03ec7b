"""Criteria that read only the boundary between two regions."""

from typing import Any

import numpy as np

from rag_hier._checks import check_number
from rag_hier._jit import inline
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._inputs import needs_edge_number
from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._boundary import BoundaryHistogram, BoundaryMax, BoundaryMean, BoundaryMin
from rag_hier.stats._summary import Summary


def _merged_as(kind: type[Summary]) -> Any:
    """A ``prepare`` that takes an edge statistic's initial values and fuses them in its own way."""

    def prepare(graph: RegionGraph, stat: str) -> dict[str, Any]:
        needs_edge_number(graph, stat)
        return (
            {} if type(graph.stats.get(stat)) is kind else {"stat": kind.from_values(graph[stat])}
        )

    return prepare


@criterion(kind="cost", reads=["stat"], prepare=needs_edge_number)
def Boundary(a: Any, b: Any, edge: Any, stat: str) -> float:
    """The value of a boundary statistic, which fuses by its own rule.

    Parameters
    ----------
    stat : str
        The name of a `BoundaryMean`, for instance of a gradient, or of any other one number.
    """
    return edge[stat][0]


@criterion(kind="cost", reads=["stat"], prepare=_merged_as(BoundaryMin), trend="minimum")
def SingleLinkage(a: Any, b: Any, edge: Any, stat: str = "weight") -> float:
    """The lowest of the initial edge values between two regions.

    Parameters
    ----------
    stat : str
        The name of a boundary statistic of one number.
    """
    return edge[stat][0]


@criterion(kind="cost", reads=["stat"], prepare=_merged_as(BoundaryMean), trend="boundary")
def AverageLinkage(a: Any, b: Any, edge: Any, stat: str = "weight") -> float:
    """The mean of the initial edge values between two regions, weighted by their lengths.

    Parameters
    ----------
    stat : str
        The name of a boundary statistic of one number.
    """
    return edge[stat][0]


@criterion(kind="cost", reads=["stat"], prepare=_merged_as(BoundaryMax), trend="boundary")
def CompleteLinkage(a: Any, b: Any, edge: Any, stat: str = "weight") -> float:
    """The highest of the initial edge values between two regions.

    Parameters
    ----------
    stat : str
        The name of a boundary statistic of one number.
    """
    return edge[stat][0]


@criterion(kind="cost", trend="boundary")
def Length(a: Any, b: Any, edge: Any) -> float:
    """The length of the shared boundary. As a divisor, it favours compact regions."""
    return edge.length


def _bin_range(graph: RegionGraph, stat: str) -> dict[str, Any]:
    summary = graph.statistic(stat)
    if not isinstance(summary, BoundaryHistogram):
        raise ValueError(f"{stat!r} must be a BoundaryHistogram, not a {type(summary).__name__}")
    low, high = summary.rows[0, -2:] if graph.n_edges else (0.0, 1.0)
    return {"low": low, "width": (high - low) / summary.size}


@criterion(
    kind="cost",
    reads=["stat"],
    prepare=_bin_range,
    check=lambda q: check_number(q, "q", 0, 1),
    trend="boundary",
)
def BoundaryQuantile(
    a: Any, b: Any, edge: Any, stat: str, q: float = 0.5, *, low: float, width: float
) -> float:
    """A quantile of the values along the boundary, interpolated within its bin.

    The median ignores a short leak in a strong contour, which the minimum and the mean do not.

    Parameters
    ----------
    stat : str
        The name of a `BoundaryHistogram`.
    q : float
        From 0 to 1.
    """
    shares, below, place = edge[stat], 0.0, 0.0
    for k in range(len(shares)):
        if shares[k] > 0:
            place = k + min(1.0, (q - below) / shares[k])
            below += shares[k]
            if below >= q - 1e-12:
                break
    return low + width * place


def _pass_values(graph: RegionGraph, stat: str) -> dict[str, Any]:
    return _merged_as(BoundaryMin)(graph, stat) | {"passes": np.sort(graph[stat], axis=None)}


@inline
def _count_up_to(values: np.ndarray, limit: float) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] <= limit else (low, middle)
    return low


@criterion(kind="probability", reads=["stat"], prepare=_pass_values, apart=1.0, trend="minimum")
def ExtinctionCDF(a: Any, b: Any, edge: Any, stat: str, *, passes: np.ndarray) -> float:
    """The share F(z) of the initial boundaries whose pass is no higher than this one's.

    Alone it merges in the order of a flood; as a probability, it combines with markers and
    textures (Jeulin 2016, section 5.5.5, whose 1 - F would merge across the highest pass first).
    Regions that do not touch score 1.

    Parameters
    ----------
    stat : str
        The name of a boundary statistic of one number, usually a `BoundaryMin` of the relief.
    """
    return _count_up_to(passes, edge[stat][0]) / len(passes)
