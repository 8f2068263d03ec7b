"""The height at which two leaves join: between any leaves, and along the contours of an image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_memory
from rag_hier.hierarchy._validate import as_pairs, as_row

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram


def cophenetic(
    tree: Dendrogram, pairs: ArrayLike | None = None, *, scale: str = "height"
) -> np.ndarray:
    """The height at which two leaves first share a region: the ultrametric of the tree.

    Parameters
    ----------
    tree : Dendrogram
    pairs : (k, 2) array of leaves, optional
        By default all pairs, in the order of `scipy.spatial.distance.pdist`.
    scale : {"height", "hazard", "order"}
        As in `Dendrogram.to_linkage`: leaves of different roots join above every merge.

    Examples
    --------
    >>> from rag_hier import Dendrogram
    >>> cophenetic(Dendrogram([3, 3, 4, 4, 4], [1.0, 2.5]))
    array([1. , 2.5, 2.5])
    """
    if pairs is None:
        n = tree.n_leaves
        check_memory(16 * n * n, f"the distances between all {n:,} leaves", "pass pairs=")
        pairs = np.column_stack(np.triu_indices(n, 1))
    steps = tree._steps.joining(as_pairs(pairs, tree.n_leaves))
    return np.r_[tree._step_levels(scale), 0.0][steps]


def cophenetic_correlation(
    tree: Dendrogram, distances: ArrayLike, pairs: ArrayLike | None = None, *, scale: str = "height"
) -> float:
    """How faithful a tree is to distances: their Pearson correlation with the `cophenetic` ones.

    Parameters
    ----------
    tree : Dendrogram
    distances : array
        One per pair.
    pairs, scale
        As in `cophenetic`. Pass ``pairs=graph.edges`` for distances given on the edges.
    """
    heights = cophenetic(tree, pairs, scale=scale)
    both = np.stack([heights, as_row(distances, "distances", len(heights), "pair")])
    if not np.isfinite(both).all() or (both == both[:, :1]).all(axis=1).any():
        raise ValueError("a correlation needs finite distances and heights that are not all equal")
    return float(np.corrcoef(both / np.abs(both).max(axis=1, keepdims=True))[0, 1])


def saliency_image(
    tree: Dendrogram, scale: str, subpixel: bool, plane: tuple[Any, ...] = ()
) -> np.ndarray:
    """See `Dendrogram.saliency_image`. A `plane`, such as ``np.s_[:, 5]``, keeps to one slice."""
    graph = tree._require_graph("a saliency image")
    if graph.node_map is None:
        raise ValueError("the graph has no image; tree.saliency() gives one value per edge")
    node_map = graph.node_map[plane]
    shape = [2 * size - 1 for size in node_map.shape] if subpixel else node_map.shape
    check_memory(24 * np.prod(shape, dtype=float), "the saliency image", "use tree.saliency()")
    node_map, levels = np.asarray(node_map), tree._step_levels(scale)
    if graph.gap:
        steps = np.divide(graph.spacing, min(graph.spacing))
        node_map = _grown(node_map, graph.gap, np.delete(steps, len(plane) - 1) if plane else steps)
    image = np.full(shape, levels.min(initial=0))
    for axis in range(node_map.ndim):
        nodes, target = np.moveaxis(node_map, axis, 0), np.moveaxis(image, axis, 0)
        a, b = nodes[:-1], nodes[1:]
        faces = np.nonzero((a != b) & (a >= 0) & (b >= 0))
        values = levels[tree._steps.joining(np.column_stack([a[faces], b[faces]]))]
        if subpixel:
            target[1:][tuple(2 * index for index in faces)] = values
        else:
            for side in (target[:-1], target[1:]):
                side[faces] = np.maximum(side[faces], values)
    return _close_corners(image) if subpixel else image


def _grown(node_map: np.ndarray, gap: int, steps: np.ndarray) -> np.ndarray:
    """The map of nodes, grown over the lines of background that the graph's edges cross."""
    from skimage.segmentation import expand_labels

    return expand_labels(node_map + 1, gap, steps) - 1


def _close_corners(grid: np.ndarray) -> np.ndarray:
    """Raise each cell between pixels to the highest of the faces that meet there."""
    for axis in range(grid.ndim):
        cells = np.moveaxis(grid, axis, 0)
        np.maximum(cells[1::2], np.maximum(cells[:-1:2], cells[2::2]), out=cells[1::2])
    return grid
