"""The few directions that stand for all, and the test lines along each of them."""

import functools
import math

import numpy as np

from rag_hier.stats._hits import Family

_LONGEST_STEP = 64
_OFFSET = 0.5 + 2**0.5 * 1e-4  # of test lines from the lattice, so that none grazes an edge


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
        forces = ((1 + cosines) ** -1.5 - (1 - cosines) ** -1.5) @ axes
        axes = unit_vectors(axes + 0.1 * count**-1.5 * forces)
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


def lattice_step(axis: np.ndarray, spacing: np.ndarray, tolerance: float = 1e-9) -> np.ndarray:
    """The shortest step between voxels within an angle of a unit vector, or else the nearest."""
    slopes = axis / spacing / np.abs(axis / spacing).max()
    steps = np.rint(np.arange(1, _LONGEST_STEP + 1)[:, None] * slopes).astype(np.int64)
    errors = np.hypot.reduce(np.cross(unit_vectors(steps * spacing), axis), axis=1)
    step = steps[np.argmax(errors <= max(tolerance, errors.min()))]
    return step // np.gcd.reduce(step)


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Each row over its length."""
    return vectors / np.hypot.reduce(vectors, axis=1, keepdims=True)


def lines_along(step: np.ndarray, weight: float, spacing: np.ndarray) -> Family:
    """Test lines along a step (gp, gq, r), where p and q have no common divisor.

    They lie in the planes q z - p y = v + ½, and are numbered along each by a form w that grows
    by g with x and not at all along the step. They repeat with the lattice, so every voxel is hit
    by the same number, which is in exact proportion to its shadow.
    """
    share, g = weight * spacing.prod() / math.hypot(*step * spacing), math.gcd(*step[:2])
    if g == 0:
        return Family(share, np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), np.array([[0, 0, 0, 1]]))
    p, q, r = int(step[0]) // g, int(step[1]) // g, int(step[2])
    alpha = pow(p, -1, abs(q)) if q else p
    across, along = np.array([q, -p]), -r * np.array([alpha, (1 - alpha * p) // (q or 1)])
    along -= round(along @ across / (across @ across)) * across  # the least sheared of such forms
    rows = np.arange(across.clip(max=0).sum(), across.clip(0).sum())
    ends = np.sort(_chords(p, q, rows + 0.5) @ along, axis=0) + np.array([[0], [g]])
    stencil = np.c_[0 * rows, rows, np.ceil(ends - _OFFSET).T].astype(np.int64)
    return Family(share, np.array([[0, 0, 0], [*across, 0], [*along, g]]), stencil)


def _chords(p: int, q: int, levels: np.ndarray) -> np.ndarray:
    """Where the lines q z - p y = level enter and leave the unit square, as (2, levels, 2)."""
    slope = np.array([p, q])
    feet = np.outer(levels, [q, -p]) / (slope @ slope)
    walls = np.sort((np.array([[[0]], [[1]]]) - feet)[..., slope != 0] / slope[slope != 0], axis=0)
    return feet + np.array([walls[0].max(1), walls[1].min(1)])[..., None] * slope
