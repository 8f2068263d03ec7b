"""Checks that built-in criteria make of their statistics, for use in ``prepare``."""

from typing import Any

import numpy as np

from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._boundary import BoundaryHistogram
from rag_hier.stats._draws import Sample
from rag_hier.stats._histograms import Histogram, Marginals


def values_of(graph: RegionGraph, stat: str, of: str) -> np.ndarray:
    """The values of a statistic that must be an array per region, or per boundary."""
    sizes = {"area": "region", "length": "boundary"}
    actual = sizes.get(stat) or graph.statistic(stat).of
    if actual != of:
        raise ValueError(
            f"{stat!r} is a statistic of each {actual}, but one of each {of} is needed"
        )
    if not isinstance(graph[stat], np.ndarray):
        raise ValueError(f"{stat!r} has named parts, but a plain number or vector is needed")
    return graph[stat]


def needs_vectors(graph: RegionGraph, stat: str) -> dict[str, Any]:
    """Require any plain statistic of regions."""
    values_of(graph, stat, "region")
    return {}


def needs_shares(graph: RegionGraph, stat: str) -> dict[str, Any]:
    """Require one histogram per region, or several, and count them."""
    values = values_of(graph, stat, "region")
    trusted = isinstance(graph.stats.get(stat), Histogram | Marginals)
    if not (trusted or (values.ndim > 1 and values.min() >= 0 and np.allclose(values.sum(-1), 1))):
        raise ValueError(f"{stat!r} must hold shares that sum to 1, as Histogram and Marginals do")
    return {"n_histograms": values.shape[1] if values.ndim == 3 else 1}


def needs_edge_number(graph: RegionGraph, stat: str) -> dict[str, Any]:
    """Require one number per boundary."""
    if values_of(graph, stat, "boundary").shape[1:] not in ((), (1,)):
        hint = (
            "BoundaryQuantile"
            if isinstance(graph.stats[stat], BoundaryHistogram)
            else "one channel"
        )
        raise ValueError(f"{stat!r} holds several numbers per boundary; use {hint}")
    return {}


def needs_image(graph: RegionGraph, what: str) -> np.ndarray:
    """Require a graph that knows where its regions lie, and return the spacing."""
    if graph.shape is None:
        raise ValueError(f"{what} needs the regions' shapes: make the graph with from_labels")
    return np.array(graph.spacing)


def needs_sample(graph: RegionGraph, stat: str) -> Sample:
    """Require a `Sample`, or make one that holds each initial region's value of a plain vector."""
    summary = graph.stats.get(stat)
    if isinstance(summary, Sample):
        return summary
    return Sample.from_values(values_of(graph, stat, "region"))
