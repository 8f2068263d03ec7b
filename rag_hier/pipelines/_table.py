"""Measure the regions of a label image."""

import itertools
import math
from typing import Any

import numpy as np

from rag_hier import stats
from rag_hier.features._grid import Box
from rag_hier.graph import RegionGraph
from rag_hier.graph._blocks import add_up

_REACH = 2  # of the longest lattice step


def region_table(labels: Any, pixels: Any, spacing: tuple[float, ...]) -> dict[str, np.ndarray]:
    """The columns of `Segmentation.table`, by blocks for Dask arrays. Label 0 is left out."""
    wanted: dict[str, Any] = {"centroid": stats.Centroid()}
    if pixels.size:
        wanted["mean"] = stats.Mean(pixels)
    graph = RegionGraph.from_labels(labels, stats=wanted, spacing=spacing, background=0)
    counts = add_up(_count_exits, graph.node_map, graph.node_map, halo=_REACH)
    unit_ball = math.pi / 4 if labels.ndim == 2 else math.pi / 6  # of diameter 1
    table = {
        "label": graph.node_labels.copy(),
        "area": graph.area.copy(),
        "equivalent_diameter": (graph.area / unit_ball) ** (1 / labels.ndim),
        "perimeter": _perimeters(counts[:, :-1], np.array(spacing)),
    }
    for name in wanted:
        table |= _columns(name, graph[name].reshape(graph.n_nodes, -1).copy())
    return table | {"touches_border": counts[:, -1] > 0}


def _columns(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    if matrix.shape[1] == 1:
        return {name: matrix[:, 0]}
    return {f"{name}_{index}": column for index, column in enumerate(matrix.T)}


def _count_exits(nodes: np.ndarray, owners: np.ndarray, core: Box) -> np.ndarray:
    """For each owner, the pixels from which each lattice step leaves it; then those on the rim."""
    padded, size = np.pad(nodes, _REACH, constant_values=-1), owners.max() + 2

    def beyond(step: np.ndarray) -> np.ndarray:
        return padded[
            *(slice(s.start + k, s.stop + k) for s, k in zip(core, step + _REACH, strict=True))
        ]

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(owners[chosen] + 1, minlength=size)[1:]

    axes = np.eye(nodes.ndim, dtype=int)
    exits = [count(beyond(-step) != nodes[core]) for step in _lattice_steps(nodes.ndim)]
    return np.column_stack([*exits, sum(count(beyond(step) < 0) for step in (*axes, *-axes))])


def _perimeters(exits: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Crofton's formula: an outline is π (4 in 3-D) times its mean projection, folds included.

    ``regionprops`` has this only for square pixels in 2-D.
    """
    steps = _lattice_steps(len(spacing))
    lengths = np.linalg.norm(steps * spacing, axis=1)
    shares = _direction_shares(steps * spacing / lengths[:, None])
    projection = exits @ (shares * spacing.prod() / lengths)
    return projection * (math.pi if len(spacing) == 2 else 4)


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
