"""Rules that score two regions, and combinators of them. The lowest score merges first.

Each built-in criterion is a short function under the `criterion` decorator, ready to be copied.
"""

from rag_hier.criteria._boundaries import (
    AverageLinkage,
    Boundary,
    BoundaryQuantile,
    CompleteLinkage,
    ExtinctionCDF,
    Length,
    SingleLinkage,
)
from rag_hier.criteria._class_matrix import choose_threshold, class_matrix
from rag_hier.criteria._combinators import combine, maximum, minimum, mixture
from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._distances import DistanceOfMeans, SmallerArea, SpectralAngle, Ward
from rag_hier.criteria._histograms import ChiSquare, ClassMismatch, ExcessMismatch, TotalVariation
from rag_hier.criteria._learned import Learned
from rag_hier.criteria._markers import BooleanMarkers, PoissonLines, PoissonPlanes
from rag_hier.criteria._orientation import Disorientation, Orientation
from rag_hier.criteria._pixel_pairs import AverageDistance, ProbabilisticDistance, SetDistance
from rag_hier.criteria._points import PoissonPoints, UniformPoints
from rag_hier.criteria._python_views import union

__all__ = [
    "AverageDistance",
    "AverageLinkage",
    "BooleanMarkers",
    "Boundary",
    "BoundaryQuantile",
    "ChiSquare",
    "ClassMismatch",
    "CompleteLinkage",
    "Criterion",
    "Disorientation",
    "DistanceOfMeans",
    "ExcessMismatch",
    "ExtinctionCDF",
    "Learned",
    "Length",
    "Orientation",
    "PoissonLines",
    "PoissonPlanes",
    "PoissonPoints",
    "ProbabilisticDistance",
    "SetDistance",
    "SingleLinkage",
    "SmallerArea",
    "SpectralAngle",
    "TotalVariation",
    "UniformPoints",
    "Ward",
    "choose_threshold",
    "class_matrix",
    "combine",
    "criterion",
    "maximum",
    "minimum",
    "mixture",
    "union",
]
