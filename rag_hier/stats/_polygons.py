"""The convex hull of two convex polygons, in linear time (Andrew's monotone chains).

A polygon is its vertices end to end, from the lowest in lexicographic order, turning from the
first axis to the second. They are corners of pixels, so a cross product is a whole number of
pixels, and half a pixel tells exactly whether three of them are in line.
"""

import math

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.stats._parts import Part


@kernel
def merge_polygons(a: Part, b: Part, out: Part) -> int:
    """Wrap two polygons: up their first sides together, then down their second sides."""
    p, q, hull, least = a.items, b.items, out.items, a.row[3] * a.row[4] / 2
    i, j, size, last_p, last_q = 0, 0, 0, _highest(p), _highest(q)
    while i <= last_p or j <= last_q:
        from_p = j > last_q or (i <= last_p and _vertex(p, i) < _vertex(q, j))
        size = _push(hull, size, 2, _vertex(p, i) if from_p else _vertex(q, j), least)
        i, j = i + 2 * from_p, j + 2 * (not from_p)
    i, j, floor = last_p, last_q, size
    while i <= len(p) or j <= len(q):
        from_p = j > len(q) or (i <= len(p) and _vertex(q, j) < _vertex(p, i))
        size = _push(hull, size, floor, _vertex(p, i) if from_p else _vertex(q, j), least)
        i, j = i + 2 * from_p, j + 2 * (not from_p)
    _measure(hull[:size], out.row)
    out.row[3], out.row[4] = a.row[3], a.row[4]
    return size - 2  # the first vertex came again


@inline
def _vertex(polygon: np.ndarray, i: int) -> tuple[float, float]:
    """The vertex at item i; the first one follows the last."""
    at = np.uint64(i if i < len(polygon) else 0)
    return polygon[at], polygon[at + np.uint64(1)]


@inline
def _highest(polygon: np.ndarray) -> int:
    i = 0
    while _vertex(polygon, i) < _vertex(polygon, i + 2):
        i += 2
    return i


@inline
def turn(o: tuple[float, float], u: tuple[float, float], v: tuple[float, float]) -> float:
    """Twice the signed area of a triangle."""
    return (u[0] - o[0]) * (v[1] - o[1]) - (u[1] - o[1]) * (v[0] - o[0])


@inline
def _push(hull: np.ndarray, size: int, floor: int, point: tuple[float, float], least: float) -> int:
    """Add a point to a chain, dropping those above `floor` that are no longer corners."""
    while size > floor and turn(_vertex(hull, size - 4), _vertex(hull, size - 2), point) < least:
        size -= 2
    hull[np.uint64(size)], hull[np.uint64(size + 1)] = point
    return size + 2


@inline
def _measure(ring: np.ndarray, row: np.ndarray) -> None:
    """Note the area, perimeter and mean width of a polygon that ends on its first vertex."""
    area = perimeter = 0.0
    for i in range(2, len(ring), 2):
        u, v = _vertex(ring, i - 2), _vertex(ring, i)
        area += turn(_vertex(ring, 0), u, v)
        perimeter += math.sqrt((v[0] - u[0]) ** 2 + (v[1] - u[1]) ** 2)
    row[0], row[1], row[2] = area / 2, perimeter, perimeter / math.pi
