"""Lay marks on a dendrogram, and rebuild the dendrogram around the classes.

Marks and classes are images of indices from 1, with 0 for none.
"""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier import stats as st
from rag_hier._checks import as_integers
from rag_hier.criteria import SingleLinkage
from rag_hier.graph import RegionGraph
from rag_hier.graph._kruskal import kruskal
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.pipelines._result import Segmentation

MIN_PURITY, MIN_AGREEMENT = 0.85, 0.4
"""Classes count as regions if the tree keeps their marks apart, and agrees with the classifier."""


def as_scribbles(
    scribbles: ArrayLike, shape: tuple[int, ...], mask: np.ndarray | None
) -> np.ndarray:
    """Checked scribbles, with 0 outside the mask."""
    if np.shape(scribbles) != shape:
        raise ValueError(
            f"scribbles have shape {np.shape(scribbles)}, but the image has shape {shape}: "
            "they need one integer per pixel, and an image with channels needs channel_axis"
        )
    return as_integers(scribbles if mask is None else np.where(mask, scribbles, 0), "scribbles")


def as_marks(scribbles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Replace each value of the scribbles by its rank among `values`."""
    marks = np.zeros(scribbles.shape, np.int32)
    marks[scribbles != 0] = np.searchsorted(values, scribbles[scribbles != 0]) + 1
    return marks


def grow(result: Segmentation, marks: np.ndarray) -> np.ndarray:
    """Give each leaf the mark that it reaches over the lowest boundaries of the tree.

    A leaf that holds different marks is shared out by distance, and so is a piece of the mask
    that holds none.
    """
    from scipy.ndimage import distance_transform_edt

    graph, (leaves, classes) = result.graph, _marked_leaves(result.graph, marks)
    tone = graph.with_stats(tone=st.Mean(result.pixels))["tone"].reshape(graph.n_nodes, -1)
    contrast = np.linalg.norm(tone[graph.edges[:, 0]] - tone[graph.edges[:, 1]], axis=1)
    ranks = np.argsort(np.lexsort((contrast, result.tree.saliency("order"))))
    seeds = np.zeros(graph.n_nodes, np.int32)
    seeds[leaves] = classes
    ranked = graph.with_stats(weight=st.BoundaryMin.from_values(ranks))
    forest = agglomerate(ranked, SingleLinkage(), seeds=seeds, progress=False)
    owners = forest.cut_nodes(len(forest.roots))
    labels = graph.paint(owners * (owners <= seeds.max()))
    shared = np.isin(graph.node_map, leaves[1:][np.diff(leaves) == 0])
    if (open_ := (shared | (labels == 0)) & (graph.node_map >= 0)).any():
        nearest = distance_transform_edt(marks == 0, graph.spacing, False, True)
        labels[open_] = marks[*nearest[:, open_]]
    return labels


def pool(result: Segmentation, marks: np.ndarray, probabilities: np.ndarray) -> np.ndarray | None:
    """Give one class to each region of a segmentation; None if the classes are not regions.

    A region that holds different marks is split along the tree until each part holds one. A
    part takes the class of its marks, or else the one that its pixels find most probable.
    """
    tree, graph, n_classes = result.tree, result.graph, probabilities.shape[-1]
    counts = np.zeros((graph.n_nodes, n_classes))
    np.add.at(counts, (graph.node_map[marks > 0], marks[marks > 0] - 1), 1)
    wanted = max(result.n_regions, n_classes, len(tree.roots))
    if _purity(_totals(tree.cut_nodes(min(4 * wanted, tree.n_leaves)), counts)) < MIN_PURITY:
        return None
    pure = np.count_nonzero(tree.attribute(counts), axis=1) <= 1
    pure[tree.region_nodes(min(wanted, tree.n_leaves)).max() + 1 :] = False
    pure[: tree.n_leaves] = False
    parts = tree.cut_nodes(nodes=pure)
    beliefs = graph.with_stats(belief=st.Sum(probabilities))["belief"].reshape(counts.shape)
    marked, believed = _totals(parts, counts), _totals(parts, beliefs)
    classes = np.where(marked.any(axis=1), marked.argmax(axis=1), believed.argmax(axis=1))
    labels = graph.paint((classes[parts] + 1).astype(np.int32))
    return labels if _agreement(labels, probabilities.argmax(axis=-1) + 1) > MIN_AGREEMENT else None


def rebuild(result: Segmentation, labels: np.ndarray, seeds: np.ndarray) -> Dendrogram:
    """The same hierarchy within each class, under one root per class.

    The leaves are cut where a class ends. `seeds` holds the value of each marked pixel.
    """
    old, inside = result.graph.node_map, labels > 0
    base = int(labels.max()) + 1
    graph = RegionGraph.from_labels(
        old.astype(np.int64) * base + labels,
        stats={"tone": st.Mean(result.pixels)},
        spacing=result.graph.spacing,
        mask=None if inside.all() else inside,
    )
    leaves, classes = np.divmod(graph.node_labels, base)
    edges = graph.edges[classes[graph.edges[:, 0]] == classes[graph.edges[:, 1]]]
    joins = result.tree.common_ancestor(leaves[edges]) - result.tree.n_leaves
    edges, joins = edges[joins >= 0], joins[joins >= 0]
    forest = kruskal(graph.n_nodes, edges, np.argsort(joins, kind="stable").astype(np.int32))
    heights = result.tree.heights if result.tree.hazards is None else result.tree.hazards
    classes = np.r_[classes, classes[edges[forest.edges, 0]]]
    parents = _under_one_root(forest.parents, classes)
    tops = np.full(len(parents) - len(classes), heights[-1] if len(heights) else 0)
    values = np.zeros(graph.n_nodes, seeds.dtype)
    values[graph.node_map[seeds != 0]] = seeds[seeds != 0]
    scores = np.r_[heights[joins[forest.edges]], tops]
    return Dendrogram(parents, scores, graph=graph, kind=result.tree.kind, seeds=values)


def _under_one_root(parents: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Add a node above the roots of each class that has several."""
    (roots,) = (parents == np.arange(len(parents))).nonzero()
    several = np.bincount(classes[roots]) > 1
    tops = len(parents) + np.cumsum(several) - 1
    joined = np.r_[parents, tops[several]]
    joined[roots] = np.where(several[classes[roots]], tops[classes[roots]], roots)
    return joined


def _marked_leaves(graph: RegionGraph, marks: np.ndarray) -> np.ndarray:
    """Two rows, for each distinct pair of a leaf and a mark on it, in order of the leaves."""
    return np.unique([graph.node_map[marks > 0], marks[marks > 0]], axis=1)


def _totals(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    totals = np.zeros((groups.max() + 1, rows.shape[1]))
    np.add.at(totals, groups, rows)
    return totals


def _purity(counts: np.ndarray) -> float:
    """The mean share of a class's marks that lie in regions which that class dominates."""
    return (counts / counts.sum(axis=0)).max(axis=1).sum() / counts.shape[1]


def _agreement(labels: np.ndarray, others: np.ndarray) -> float:
    """Cohen's kappa, on the pixels that have labels: 1 if they agree, 0 if only by chance."""
    ours, theirs = labels[labels > 0], others[labels > 0]
    shares = [
        np.bincount(x, minlength=max(ours.max(), theirs.max()) + 1) / len(x) for x in (ours, theirs)
    ]
    chance = shares[0] @ shares[1]
    return 1.0 if chance == 1 else (np.mean(ours == theirs) - chance) / (1 - chance)
