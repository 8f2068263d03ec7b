"""How unlike two textured regions are.

A region has the means of its factors as "texture", and those of their squares as "squares";
likewise "tone" and "tone_squares", of its pixels.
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
FAINTEST = 0.01
"""Tones are taken to vary by this much at least."""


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


@inline
def _flatness(p: np.ndarray, pp: np.ndarray, q: np.ndarray, qq: np.ndarray) -> float:
    """1 for textures; more for plain areas, whose tones differ by far more than they vary.

    Beside the edge between two such areas the filters respond alike, as if to a third texture.
    """
    square, variance = 0.0, FAINTEST**2
    for c in range(len(p)):
        square += (p[c] - q[c]) ** 2
        variance += pp[c] - p[c] ** 2 + qq[c] - q[c] ** 2
    return max(square / (15 * variance), 1.0)


@criterion(kind="cost")
def Unlike(a: Any, b: Any, edge: Any, cell: float, unit: float) -> float:
    """Like Ward's cost, but a varied region is more tolerant, and large distances count less."""
    m, n = a.area / cell, b.area / cell
    leading, separation = _distances(a.texture, a.squares, m, b.texture, b.squares, n)
    flatness = _flatness(a.tone, a.tone_squares, b.tone, b.tone_squares)
    return m * n / (m + n) * leading**0.15 * separation**0.46 * flatness / unit


@criterion(kind="cost")
def Distinct(a: Any, b: Any, edge: Any, cell: float, face: float, unit: float) -> float:
    """For regions with refined boundaries: well above 1, they are two textures.

    Once the textures clearly differ, the sizes of the regions and the sharpness of their
    boundary say more than how much they differ. Sharpness says little on a short boundary, or
    in regions that have sharp edges throughout, as binary textures do.
    """
    m, n, length = a.area / cell, b.area / cell, edge.length / face
    leading, separation = _distances(a.texture, a.squares, m, b.texture, b.squares, n)
    contrast = leading**0.2 * separation / (separation + 4)
    contrast *= _flatness(a.tone, a.tone_squares, b.tone, b.tone_squares)
    usual = max((m * a.crispness + n * b.crispness) / (m + n), 0.0)
    trust = math.exp(-10 * usual**2) * length / (length + 2)
    seam = math.exp(1.8 * trust * min(edge.sharpness, 1.5))
    return m * n / (m + n) * contrast * seam / length**0.6 / unit


@criterion(kind="cost")
def Abrupt(a: Any, b: Any, edge: Any) -> float:
    """From 0 to 1: how much of the difference between two regions arises at their boundary.

    It is low where the light or the perspective changes gradually across one texture. A sharp
    boundary is never taken for such a change.
    """
    found = expected = 1e-9
    for c in range(len(a.texture)):
        square = (a.texture[c] - b.texture[c]) ** 2
        found += square * edge.step[c]
        expected += square * 0.6 * (square + 0.5)
    return min(found / expected, 1.0) ** min(max(1 - edge.sharpness, 0.0), 1.0)
