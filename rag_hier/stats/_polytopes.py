"""The convex hull of two convex polytopes, by adding one vertex at a time.

A polytope is its vertices end to end, in lexicographic order. They are corners of voxels, so a
triple product is a whole number of voxels, and half a voxel tells exactly whether four of them
lie in a plane. For the same reason the lowest slice is never just a point or an edge.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier.stats._parts import Part
from rag_hier.stats._polygons import turn

Vector = tuple[float, float, float]


class Mesh(NamedTuple):
    """Triangles under construction. Edge k of face f is number 4f + k.

    Attributes
    ----------
    points : (n, 3) array
    origins, twins : arrays
        The point at which each edge starts, and the same edge in the next face.
    planes : (4, faces) array
        The outward normal, twice as long as the face is large; and its product with a point of
        the face, which is infinite while the face is free.
    faces : array
        A stack of the free faces.
    rim : (n, 4) array
        Scratch space.
    least : float
        Half a voxel.
    """

    points: np.ndarray
    origins: np.ndarray
    twins: np.ndarray
    planes: np.ndarray
    faces: np.ndarray
    rim: np.ndarray
    least: float


@kernel(allocates=True)
def merge_polytopes(a: Part, b: Part, out: Part) -> int:
    """Wrap the vertices of two polytopes."""
    points = np.empty(((len(a.items) + len(b.items)) // 3, 3))
    count, rim = _interleave(a.items, b.items, points), np.empty((2 * len(points), 4), np.uint32)
    count = _keep_outlines(points[:count], rim, a.row[4] * a.row[5] / 2)
    edges, faces = np.empty((2, 8 * count), np.uint32), np.empty(2 * count, np.uint32)
    least = a.row[3] * a.row[4] * a.row[5] / 2
    mesh = Mesh(points[:count], edges[0], edges[1], np.zeros((4, 2 * count)), faces, rim, least)
    _wrap(mesh)
    out.row[3], out.row[4], out.row[5] = a.row[3], a.row[4], a.row[5]
    return _report(mesh, out)


@inline
def _triple(items: np.ndarray, i: int) -> Vector:
    return (items[i], items[i + 1], items[i + 2]) if i < len(items) else (np.inf, np.inf, np.inf)


@routine
def _interleave(a: np.ndarray, b: np.ndarray, points: np.ndarray) -> int:
    """List the distinct points of two sorted lists in order, and count them."""
    i = j = count = 0
    while i < len(a) or j < len(b):
        u, v = _triple(a, i), _triple(b, j)
        points[count, 0], points[count, 1], points[count, 2] = u if u <= v else v
        i, j, count = i + 3 * (u <= v), j + 3 * (v <= u), count + 1
    return count


@routine
def _keep_outlines(points: np.ndarray, scratch: np.ndarray, least: float) -> int:
    """Keep only the points that are corners of their own slice, and count them."""
    chain, kept, first, count = scratch[:, 0], scratch[:, 1], 0, 0
    for stop in range(1, len(points) + 1):
        kept[stop - 1] = 0
        if stop < len(points) and points[stop, 0] == points[first, 0]:
            continue
        for side in (-1.0, 1.0):
            size = 0
            for i in range(first, stop):
                while (
                    size > 1 and side * _bend(points, chain[size - 2], chain[size - 1], i) < least
                ):
                    size -= 1
                chain[size], size = i, size + 1
            for k in range(size):
                kept[chain[k]] = 1
        first = stop
    for i in range(len(points)):
        points[count, 0], points[count, 1], points[count, 2] = _at(points, i)
        count += kept[i]
    return count


@inline
def _bend(points: np.ndarray, i: int, j: int, k: int) -> float:
    return turn(_at(points, i)[1:], _at(points, j)[1:], _at(points, k)[1:])


@inline
def _at(lines: np.ndarray, i: int) -> Vector:
    return lines[np.uint32(i), 0], lines[np.uint32(i), 1], lines[np.uint32(i), 2]


@inline
def _entry(indices: np.ndarray, i: int) -> Any:
    return np.int64(indices[np.uint32(i)])


@inline
def _minus(u: Vector, v: Vector) -> Vector:
    return u[0] - v[0], u[1] - v[1], u[2] - v[2]


@inline
def _dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@inline
def _normal(mesh: Mesh, face: int) -> Vector:
    planes, at = mesh.planes, np.uint64(face)
    return planes[0, at], planes[1, at], planes[2, at]


@inline
def _height(mesh: Mesh, face: int, point: Vector) -> float:
    """Six times the volume between a face and a point, positive if the point sees the face."""
    return _dot(_normal(mesh, face), point) - mesh.planes[3, np.uint64(face)]


@inline
def _set_face(mesh: Mesh, face: int, i: int, j: int, k: int) -> None:
    corner, plane = _at(mesh.points, i), mesh.planes[:, np.uint32(face)]
    u, v = _minus(_at(mesh.points, j), corner), _minus(_at(mesh.points, k), corner)
    normal = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
    for edge, origin in enumerate((np.uint32(i), np.uint32(j), np.uint32(k)), 4 * face):
        mesh.origins[np.uint32(edge)] = origin
    plane[0], plane[1], plane[2], plane[3] = (*normal, _dot(normal, corner))


@inline
def _pair(mesh: Mesh, edge: int, twin: int) -> None:
    mesh.twins[np.uint32(edge)], mesh.twins[np.uint32(twin)] = twin, edge


@inline
def _is_live(mesh: Mesh, face: int) -> bool:
    return mesh.planes[3, np.uint64(face)] < np.inf


@routine
def _wrap(mesh: Mesh) -> None:
    """Start from both sides of a triangle in the lowest slice, then add a point above it."""
    points, n_faces, apex = mesh.points, len(mesh.faces), 3
    while apex < len(points) and points[apex, 0] == points[0, 0]:
        apex += 1
    if apex >= len(points) or points[2, 0] != points[0, 0]:
        raise ValueError("these points are not the corners of voxels")
    for k in range(n_faces):
        mesh.faces[k], mesh.planes[3, k] = n_faces - 1 - k, np.inf
    _set_face(mesh, 0, 0, 1, 2)
    _set_face(mesh, 1, 0, 2, 1)
    for k in range(3):
        _pair(mesh, k, 6 - k)
    free, point = _add_point(mesh, n_faces - 2, _face_seen(mesh, _at(points, apex)), apex), 0
    stride = int(0.618 * len(points))  # in scattered order, few faces are made only to be lost
    while math.gcd(stride, len(points)) > 1:
        stride += 1
    for _ in range(len(points) - 1):
        point += stride if point + stride < len(points) else stride - len(points)
        face = _face_seen(mesh, _at(points, point))
        if face >= 0:
            free = _add_point(mesh, free, face, point)


@inline
def _face_seen(mesh: Mesh, point: Vector) -> int:
    """A face that the point sees, or -1. The loop has no exit, so that it is vectorised."""
    seen = -1
    for face in range(len(mesh.faces)):
        seen = max(seen, face if _height(mesh, face, point) > mesh.least else -1)
    return seen


@inline
def _add_point(mesh: Mesh, free: int, face: int, point: int) -> int:
    """Replace the faces that a point sees by a fan. Return how many faces are free."""
    free, count = _open_hole(mesh, free, face, _at(mesh.points, point))
    rim = mesh.rim
    for k in range(count):
        face = _entry(mesh.faces, free - 1 - k)
        _set_face(mesh, face, rim[k, 0], rim[k, 1], point)
        _pair(mesh, 4 * face, rim[k, 2])
        rim[rim[k, 0], 3] = face  # the face of the fan that starts at each point
    for k in range(count):
        _pair(mesh, 4 * rim[rim[k, 0], 3] + 1, 4 * rim[rim[k, 1], 3] + 2)
    return free - count


@inline
def _open_hole(mesh: Mesh, free: int, face: int, point: Vector) -> tuple[int, int]:
    """Free the faces that a point sees, and list the rim: each edge's ends and its outer twin."""
    faces, origins, levels, rim, count = mesh.faces, mesh.origins, mesh.planes[3], mesh.rim, 0
    faces[free], levels[face], visited, free = face, np.inf, free, free + 1
    while visited < free:
        first, visited = 4 * _entry(faces, visited), visited + 1
        for k in range(3):
            twin = _entry(mesh.twins, first + k)
            if not _is_live(mesh, twin >> 2):
                continue
            if _height(mesh, twin >> 2, point) > mesh.least:
                faces[np.uint32(free)], levels[np.uint32(twin >> 2)], free = (
                    twin >> 2,
                    np.inf,
                    free + 1,
                )
            else:
                edge, count = rim[np.uint32(count)], count + 1
                edge[0], edge[2] = _entry(origins, first + k), twin
                edge[1] = _entry(origins, twin)
    return free, count


@routine
def _report(mesh: Mesh, out: Part) -> int:
    """Note the volume, surface and mean width, and the points where three creases meet."""
    creases, volume, surface, curvature, size = mesh.rim[:, 0], 0.0, 0.0, 0.0, 0
    for i in range(len(mesh.points)):
        creases[i] = 0
    for face in range(len(mesh.faces)):
        if _is_live(mesh, face):
            normal = _normal(mesh, face)
            volume += _dot(
                normal, _minus(_at(mesh.points, mesh.origins[4 * face]), _at(mesh.points, 0))
            )
            surface += math.sqrt(_dot(normal, normal))
            for edge in range(4 * face, 4 * face + 3):
                curvature += _crease(mesh, edge, creases) if edge < mesh.twins[edge] else 0.0
    out.row[0], out.row[1], out.row[2] = volume / 6, surface / 2, curvature / (4 * math.pi)
    for i in range(len(mesh.points)):
        if creases[i] > 2:
            out.items[size], out.items[size + 1], out.items[size + 2] = _at(mesh.points, i)
            size += 3
    return size


@inline
def _crease(mesh: Mesh, edge: int, creases: np.ndarray) -> float:
    """The length of an edge times the angle between its faces. Unless flat, its ends count it."""
    twin = _entry(mesh.twins, edge)
    across = mesh.origins[twin + 2 if twin % 4 == 0 else twin - 1]
    depth = -_height(mesh, edge >> 2, _at(mesh.points, across))
    if depth < mesh.least:
        return 0.0
    i, j = mesh.origins[edge], mesh.origins[twin]
    creases[i], creases[j] = creases[i] + 1, creases[j] + 1
    side = _minus(_at(mesh.points, i), _at(mesh.points, j))
    length = math.sqrt(_dot(side, side))
    cosine = _dot(_normal(mesh, edge >> 2), _normal(mesh, twin >> 2))
    return length * (math.pi / 2 - math.atan(cosine / (length * depth)))
