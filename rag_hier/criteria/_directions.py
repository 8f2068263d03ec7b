"""The few directions that stand for all, and the test lines and planes along each of them."""

import functools
import math

import numpy as np

from rag_hier.stats._hits import Family

_FINEST_SLOPE = 64


def _spiral(count: int) -> np.ndarray:
    """Fibonacci's points on half a sphere."""
    height, angle = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    radius = np.sqrt(1 - height**2)
    return np.c_[height, radius * np.cos(angle), radius * np.sin(angle)]


@functools.cache
def even_axes(count: int, ndim: int) -> np.ndarray:
    """Unit vectors that, with their opposites, are evenly spread."""
    if ndim == 2:
        angles = (np.arange(count) + 0.5) * np.pi / count
        return np.c_[np.cos(angles), np.sin(angles)]
    axes = _spiral(count)
    for _ in range(400):  # the two ends of each axis repel those of the others
        cosines = axes @ axes.T * (1 - np.eye(count))
        axes = axes - 0.1 * count**-1.5 * ((1 - cosines) ** -1.5 - (1 + cosines) ** -1.5) @ axes
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return axes


def exact_on_boxes(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes and weights whose mean projection of any upright box is that over all directions.

    Each axis starts with the share of the directions that are nearest to it. The shares are
    tilted until all sides of a box count alike; on very flat voxels, where that is not enough,
    the direction of a side makes up the rest.
    """
    ndim = axes.shape[1]
    if ndim == 2:
        weights = np.ones(len(axes))
    else:
        nearest = np.abs(_spiral(8192) @ axes.T).argmax(1)
        weights = np.bincount(nearest, minlength=len(axes)).astype(float)
    for _ in range(60):
        sides = weights @ np.abs(axes)
        weights *= axes**2 @ (3 - 2 * sides / sides.mean()).clip(0.99, 1.01)
    sides, wanted = weights @ np.abs(axes), 2 / np.pi if ndim == 2 else 1 / 2
    weights = wanted * np.r_[weights / sides.max(), 1 - sides / sides.max()]
    return np.vstack([axes, np.eye(ndim)])[weights > 1e-13], weights[weights > 1e-13]


def planes_across(normal: np.ndarray, weight: float, spacing: np.ndarray) -> Family:
    """All planes with this unit normal, or in 2-D all lines: one row, of their offsets."""
    steps = np.r_[0, normal * spacing * (-1 if normal[-1] < 0 else 1)][-3:]
    size = np.abs(steps).sum()
    along = steps / size
    return Family(
        weight * size, (0, 0), along, [0], [along.clip(max=0).sum()], [along.clip(0).sum()]
    )


@functools.cache
def _slopes() -> np.ndarray:
    """The directions (p, q) of the lattice of z and y, the shortest first."""
    span = range(-_FINEST_SLOPE, _FINEST_SLOPE + 1)
    pairs = [(p, q) for p in span for q in span if math.gcd(p, q) == 1 and (p, q) > (0, 0)]
    return np.array(sorted(pairs, key=lambda pair: abs(pair[0]) + abs(pair[1])))


def snap(axis: np.ndarray, spacing: np.ndarray, tolerance: float) -> np.ndarray:
    """A unit vector close to `axis` whose z and y, in voxels, have the simplest ratio."""
    slope, radius = _nearest_slope(axis, spacing, tolerance) * spacing[:2], np.hypot(*axis[:2])
    return np.r_[slope * radius / np.hypot(*slope), axis[2]]


def _nearest_slope(axis: np.ndarray, spacing: np.ndarray, tolerance: float) -> np.ndarray:
    physical = _slopes() * spacing[:2]
    errors = np.abs(physical @ [axis[1], -axis[0]]) / np.hypot(*physical.T)
    best = np.argmax(errors <= max(tolerance, errors.min()))
    return _slopes()[best] * (-1 if physical[best] @ axis[:2] < 0 else 1)


def lines_along(axis: np.ndarray, weight: float, spacing: np.ndarray) -> Family:
    """Lines of this unit direction in 3-D, which is (p, q, r) in voxels, with p and q whole.

    Row k holds the lines in the plane q z - p y = k + ½, by the x at which they pass the origin.
    Every voxel meets |p| + |q| such planes, in the same way.
    """
    if np.hypot(*axis[:2]) < 1e-9:
        return Family(weight * spacing[0] * spacing[1], (1, 0), (0, 1, 0), [0], [0], [1])
    slope = _nearest_slope(axis, spacing, 1e-9)
    (p, q), length = slope, np.hypot(*slope * spacing[:2]) / np.hypot(*axis[:2])
    r, norm = axis[2] * length / spacing[2], p * p + q * q
    rows = np.arange(min(q, 0) - max(p, 0), max(q, 0) - min(p, 0))
    feet = np.outer([q, -p], rows + 0.5)[slope != 0] / norm
    walls = np.sort((np.array([0, 1])[:, None, None] - feet) / slope[slope != 0, None], axis=0)
    chords = np.sort(-r * np.array([walls[0].max(0), walls[1].min(0)]), axis=0)
    along = (-r * p / norm, -r * q / norm, 1)
    return Family(weight * spacing.prod() / length, (q, -p), along, rows, chords[0], chords[1] + 1)
