"""Measure the regions of a label image."""

import itertools
import math

import numpy as np
from scipy import ndimage as ndi


def region_table(
    labels: np.ndarray, pixels: np.ndarray, spacing: tuple[float, ...]
) -> dict[str, np.ndarray]:
    """The columns of `Segmentation.table`. Label 0 is left out."""
    from skimage.measure import regionprops

    values = np.setdiff1d(labels, 0)
    rows = np.where(labels == 0, 0, np.searchsorted(values, labels) + 1)  # labels may be sparse
    regions = regionprops(rows, spacing=spacing)
    centroids = np.array([region.centroid for region in regions])
    means = np.array([pixels[r.slice][r.image].mean(axis=0, dtype=float) for r in regions])
    rim = ~ndi.binary_erosion(rows > 0)
    return {
        "label": values,
        "area": np.array([region.area for region in regions], float),
        "equivalent_diameter": np.array([region.equivalent_diameter_area for region in regions]),
        "perimeter": _perimeters(rows, np.array(spacing)),
        **_columns("centroid", centroids),
        **_columns("mean", means),
        "touches_border": np.isin(np.arange(1, len(values) + 1), rows[rim]),
    }


def _columns(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    if matrix.shape[1] == 1:
        return {name: matrix[:, 0]}
    return {f"{name}_{index}": column for index, column in enumerate(matrix.T)}


def _perimeters(rows: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Crofton's formula: an outline is π (4 in 3-D) times its mean projection, folds included.

    ``regionprops`` has this only for square pixels in 2-D.
    """
    steps = _lattice_steps(rows.ndim)
    lengths = np.linalg.norm(steps * spacing, axis=1)
    shares = _direction_shares(steps * spacing / lengths[:, None])
    padded = np.pad(rows, 2)
    exits = []
    for step in steps:
        leaving = padded != np.roll(padded, step, axis=tuple(range(rows.ndim)))
        exits.append(np.bincount(padded[leaving], minlength=rows.max() + 1)[1:])
    projection = (shares * spacing.prod() / lengths) @ exits
    return projection * (math.pi if rows.ndim == 2 else 4)


def _lattice_steps(ndim: int) -> np.ndarray:
    """The shortest step along each of 8 lines through a pixel, or of 13 through a voxel."""
    reach = 2 if ndim == 2 else 1
    steps = itertools.product(range(-reach, reach + 1), repeat=ndim)
    return np.array([step for step in steps if step > (0,) * ndim and math.gcd(*step) == 1])


def _direction_shares(axes: np.ndarray) -> np.ndarray:
    """The share of all directions to which each of these unit vectors is the nearest."""
    turn = (np.arange(20_000) + 0.5) / 20_000
    if axes.shape[1] == 2:
        directions = [np.cos(np.pi * turn), np.sin(np.pi * turn)]
    else:
        angle, radius = np.arange(len(turn)) * np.pi * (3 - 5**0.5), np.sqrt(1 - turn**2)
        directions = [turn, radius * np.cos(angle), radius * np.sin(angle)]
    nearest = np.abs(axes @ directions).argmax(axis=0)
    return np.bincount(nearest, minlength=len(axes)) / len(turn)
