"""How unlike two textured regions are.

A region has the means of its factors as "texture", and those of their squares as "squares".
Sizes are counted in superpixels: `cell` is the area of one, and `face` its share of boundary.
The exponents were fitted on mosaics; docs/accuracy/textures.md says which.
"""

import math
from typing import Any

import numpy as np

from rag_hier._jit import inline
from rag_hier.criteria import criterion

LEADING = 4
"""How many factors count as the leading ones."""
PRIOR = 3.0
"""A region's variances lean towards 1, as if it held so many more superpixels."""


@inline
def _distances(
    p: np.ndarray, pp: np.ndarray, m: float, q: np.ndarray, qq: np.ndarray, n: float
) -> tuple[float, float]:
    """Squared distances: on the leading factors, and on all in units of the regions' variances."""
    leading = separation = 0.0
    for c in range(len(p)):
        variance_p = (m * max(pp[c] - p[c] ** 2, 0.0) + PRIOR) / (m + PRIOR)
        variance_q = (n * max(qq[c] - q[c] ** 2, 0.0) + PRIOR) / (n + PRIOR)
        square = (p[c] - q[c]) ** 2
        leading += square * (c < LEADING)
        separation += square / (variance_p + variance_q)
    return leading, separation


@criterion(kind="cost")
def Unlike(a: Any, b: Any, edge: Any, cell: float, unit: float) -> float:
    """Like Ward's cost, but a varied region is more tolerant, and large distances count less."""
    m, n = a.area / cell, b.area / cell
    leading, separation = _distances(a.texture, a.squares, m, b.texture, b.squares, n)
    return m * n / (m + n) * leading**0.15 * separation**0.46 / unit


@criterion(kind="cost")
def Distinct(a: Any, b: Any, edge: Any, cell: float, face: float, unit: float) -> float:
    """For regions whose boundaries lie on the right pixels: above 1, they are two textures.

    Once the textures clearly differ, the size of the regions and the sharpness of their
    boundary say more than how much they differ. A short boundary's sharpness is trusted less.
    """
    m, n, length = a.area / cell, b.area / cell, edge.length / face
    leading, separation = _distances(a.texture, a.squares, m, b.texture, b.squares, n)
    size = m * n / (m + n) * (max(m, n) / (m + n)) ** 0.4
    contrast = leading**0.2 * separation / (separation + 4)
    seam = math.exp(2.1 * edge.sharpness * length / (length + 2))
    return size * contrast * seam / length**0.6 / unit
