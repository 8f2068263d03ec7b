"""How likely a person is to put two neighbouring regions of a photograph in different objects."""

import math
from typing import Any

import numpy as np

from rag_hier._jit import inline
from rag_hier.criteria import criterion
from rag_hier.criteria._histograms import chi_square
from rag_hier.graph import RegionGraph
from rag_hier.pipelines._contour._survey import SIDE

# The weights of the `cues`, from ``python -m benchmarks.fit_contour DATA``.
COLOUR = (-0.18, 0.77, 0.41, -0.18, -0.45, 2.98, 2.1, -3.34, -0.24, 1.44, 1.59, 4.94)
GREY = (0.72, 0.66, 0.51, -0.2, -0.79, 1.27, 2.7, -4.95, -0.12, -0.85, 3.39, 3.53)

READS = ["area", "rim", "palette", "directions", "lightness"]  # of a region
READS += ["length", "contrast", "sharpness", "change"]  # of a boundary


@inline
def cues(a: Any, b: Any, edge: Any, whole: np.ndarray) -> tuple[float, ...]:
    """The evidence on two regions. Sizes are widths, as shares of the image's, in 2-D and 3-D."""
    ndim, area, length, rim, pixel = whole[0], whole[1], whole[2], whole[3], whole[4]
    smaller = a.area * b.area / (a.area + b.area)
    return (
        1.0,
        math.log(smaller / area) / ndim,
        math.log((a.area + b.area) / area) / ndim,
        math.log(edge.length / length) / (ndim - 1),
        (min(a.rim, b.rim) / rim) ** (0.5 / (ndim - 1)),  # backgrounds reach the image's border
        chi_square(a.palette, b.palette) / 2,
        math.sqrt(chi_square(a.directions, b.directions) / 2),
        math.sqrt(pixel / smaller),  # histograms of few pixels differ by chance
        math.log((a.lightness - b.lightness) ** 2 + 4),  # shadows differ in lightness alone
        math.log(edge.contrast + 0.05),
        math.log(edge.sharpness + 0.05),
        math.log(edge.change + 0.05),
    )


def measure_whole(graph: RegionGraph) -> dict[str, np.ndarray]:
    """The image's dimension, area, cross-section, number of pixels on the rim, and pixel size."""
    ndim, area = len(graph.spacing), graph.area.sum()
    pixel = max(math.prod(graph.spacing), area / SIDE**ndim)  # as the filters see it
    return {"whole": np.array([ndim, area, area ** (1 - 1 / ndim), graph["rim"].sum(), pixel])}


@criterion(kind="hazard", reads=READS, prepare=measure_whole)
def Separation(a: Any, b: Any, edge: Any, weights: np.ndarray, *, whole: np.ndarray) -> float:
    """A logistic model: the log of the odds is a weighted sum of the `cues`."""
    evidence, odds = cues(a, b, edge, whole), 0.0
    for k in range(len(evidence)):
        odds += weights[k] * evidence[k]
    return math.log1p(math.exp(odds))
