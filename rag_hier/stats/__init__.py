"""Summaries of regions and boundaries that can be merged without seeing pixels again.

Give them to `RegionGraph` by name, as in ``stats={"tone": Mean(image)}``, and criteria read them
by that name. Each takes an image, or ready values through ``from_values``.
"""

from rag_hier.stats._boundary import BoundaryHistogram, BoundaryMax, BoundaryMean, BoundaryMin
from rag_hier.stats._custom import Statistic
from rag_hier.stats._draws import Sample
from rag_hier.stats._histograms import Histogram, Marginals
from rag_hier.stats._hull import ConvexHull
from rag_hier.stats._moments import Covariance, Max, Mean, Min, Sum
from rag_hier.stats._orientation import OrientationTensor
from rag_hier.stats._pairs import ClosePairs
from rag_hier.stats._position import BoundingBox, Centroid

__all__ = [
    "BoundaryHistogram",
    "BoundaryMax",
    "BoundaryMean",
    "BoundaryMin",
    "BoundingBox",
    "Centroid",
    "ClosePairs",
    "ConvexHull",
    "Covariance",
    "Histogram",
    "Marginals",
    "Max",
    "Mean",
    "Min",
    "OrientationTensor",
    "Sample",
    "Statistic",
    "Sum",
]
