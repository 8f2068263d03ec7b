"""From a tree of connected regions to the count of regions or classes that was asked for."""

import numpy as np

from rag_hier import criteria, features, stats
from rag_hier.graph import RegionGraph
from rag_hier.graph._kruskal import spanning_forest
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.partition import from_classes
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation


def finish(request: Request, tree: Dendrogram, estimate: int, per_class: int = 20) -> Segmentation:
    """Cut the tree. For classes, cut it finer and group its regions by colour, near or far."""
    count = request.n_regions or request.n_classes or estimate
    tree = with_leaves(tree, count)
    if request.n_classes:
        labels = tree.cut(min(max(estimate, per_class * count), tree.n_leaves))
        colours = stats.Mean(features.lab(request.pixels, channel_axis=-1, mask=request.mask))
        graph = RegionGraph.from_labels(
            labels, stats={"colour": colours}, mask=request.mask, spacing=request.spacing
        )
        ward = criteria.Ward("colour")
        tree = agglomerate(graph, ward, neighbors="all", progress=request.progress)
    return Segmentation(tree.cut(count), tree, request.pixels)


def with_leaves(tree: Dendrogram, count: int) -> Dendrogram:
    """The tree; or if it has too few leaves, the same above the pieces that a grid cuts them in."""
    if tree.n_leaves >= count:
        return tree
    assert tree.graph is not None
    leaves = tree.graph.node_map
    pieces = _pieces(leaves, count)
    graph = RegionGraph.from_labels(pieces, background=0, spacing=tree.graph.spacing)
    leaf_of = np.zeros(graph.n_nodes + 1, np.int32)
    leaf_of[pieces] = leaves
    joined = tree.common_ancestor(leaf_of[1:][graph.edges])
    heights = np.r_[np.zeros(tree.n_leaves), tree.heights][joined]
    forest = spanning_forest(graph.n_nodes, graph.edges, joined.astype(float))
    return Dendrogram(forest.parents, heights[forest.edges], graph=graph)


def _pieces(leaves: np.ndarray, count: int) -> np.ndarray:
    """At least `count` connected parts of the leaves, from 1, cut by a chessboard."""
    side = max(leaves.shape)
    while True:
        side = max(1, side * 3 // 4)
        board = sum(np.ix_(*(np.arange(n) // side for n in leaves.shape))) % 2
        pieces = from_classes(2 * leaves + board, mask=leaves >= 0)
        if pieces.max() >= count or side == 1:
            return pieces
