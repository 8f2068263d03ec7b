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
from rag_hier.criteria._combinators import combine, maximum, minimum, mixture
from rag_hier.criteria._criterion import Criterion
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._distances import DistanceOfMeans, SmallerArea, SpectralAngle, Ward
from rag_hier.criteria._histograms import ChiSquare, ClassMismatch, ExcessMismatch, TotalVariation
from rag_hier.criteria._learned import Learned
from rag_hier.criteria._points import PoissonPoints, UniformPoints
from rag_hier.criteria._python_views import union

__all__ = [
    "AverageLinkage",
    "Boundary",
    "BoundaryQuantile",
    "ChiSquare",
    "ClassMismatch",
    "CompleteLinkage",
    "Criterion",
    "DistanceOfMeans",
    "ExcessMismatch",
    "ExtinctionCDF",
    "Learned",
    "Length",
    "PoissonPoints",
    "SingleLinkage",
    "SmallerArea",
    "SpectralAngle",
    "TotalVariation",
    "UniformPoints",
    "Ward",
    "combine",
    "criterion",
    "maximum",
    "minimum",
    "mixture",
    "union",
]
