"""Describe pixels: texture descriptors, gradients, levelings, factors and classes.

Everything takes 2-D and 3-D images and a mask. Sizes are in pixels of the finest axis, and
descriptors lie on the last axis.
"""

from rag_hier.features._autocorrelation import autocorrelation_factors
from rag_hier.features._classify import Codebook, classify
from rag_hier.features._colour import hue_gradient, lsh, lsh_gradient
from rag_hier.features._factors import PCA, CorrespondenceAnalysis
from rag_hier.features._gradient import gradient
from rag_hier.features._granulometry import granulometry
from rag_hier.features._lab import lab
from rag_hier.features._laws import laws
from rag_hier.features._leveling import leveling
from rag_hier.features._noise_fraction import MinimumNoiseFraction
from rag_hier.features._oriented import derivatives, gabor, orientation
from rag_hier.features._smooth import smooth
from rag_hier.features._tones import tones
from rag_hier.features._transitions import class_gradient

__all__ = [
    "PCA",
    "Codebook",
    "CorrespondenceAnalysis",
    "MinimumNoiseFraction",
    "autocorrelation_factors",
    "class_gradient",
    "classify",
    "derivatives",
    "gabor",
    "gradient",
    "granulometry",
    "hue_gradient",
    "lab",
    "laws",
    "leveling",
    "lsh",
    "lsh_gradient",
    "orientation",
    "smooth",
    "tones",
]
