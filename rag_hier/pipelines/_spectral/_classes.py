"""Group the superpixels of a scene into classes. No pixel is read here.

The spectrum of a material drifts over a real scene, so that the nearest class is often the wrong
one. Classes are therefore made of a few large regions, as long as those fit the spectra nearly as
well as classes that ignore position; of more and smaller regions if not.
"""

import dataclasses

import numpy as np

from rag_hier import criteria as cr
from rag_hier import stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.pipelines._texture._rebuild import regions_of, stacked

WARD = cr.Ward("spectrum")
COMPACT = WARD / cr.Length() ** 0.5

VIEWS = (3, 4, 5, 6, 8, 10)
"""How many factors each voter sees."""
REGIONS_PER_CLASS = 1.25
TOLERANCE = 2.0
"""Regions may have this many times the squared error of classes that ignore position."""
SMOOTHNESS, ROUNDS = 3.0, 8
"""A pixel of contour costs this many times the mean squared error of a pixel."""
MOST_ROWS = 2_000
"""Ward's method on all pairs is quadratic, so it runs on a sample of this size."""
MOST_VOTED = 100
"""With more classes than this, one tree decides."""


def classes(graph: RegionGraph, count: int, rng: np.random.Generator) -> np.ndarray:
    """The class of each node, from 0. One tree is unstable, so trees on fewer factors vote too."""
    spectra = graph["spectrum"].reshape(graph.n_nodes, -1)
    graph = _with_spectra(dataclasses.replace(graph, node_map=None), spectra)
    tree = agglomerate(graph, COMPACT, progress=False)
    n_parts = _enough_parts(tree, _error(graph, _ward(spectra, graph.area, count, rng)), count)
    votes = [_group_parts(tree, n_parts, count, rng)]
    if count > MOST_VOTED:
        return votes[0]
    for width in (width for width in VIEWS if width < spectra.shape[1]):
        voter = agglomerate(_with_spectra(graph, spectra[:, :width]), COMPACT, progress=False)
        votes.append(_group_parts(voter, n_parts, count, rng))
    ballots, blocs = np.unique(np.transpose(votes), axis=0, return_inverse=True)
    ticks = np.eye(count)[ballots].reshape(len(ballots), -1)
    return _settle(graph, _ward(ticks, np.bincount(blocs, graph.area), count, rng)[blocs])


def tree_through(graph: RegionGraph, labels: np.ndarray) -> Dendrogram:
    """A tree that completes each connected piece of a class, then each class, then joins those."""
    pieces = agglomerate(graph, COMPACT, seeds=labels + 1, progress=False)
    regions = regions_of(pieces)
    owners = np.empty(regions.n_nodes, int)
    owners[Dendrogram(pieces.parents, pieces.scores).cut_nodes(regions.n_nodes) - 1] = labels
    # All pairs of pieces would be too many: link each to the next of its class on the first factor.
    order = np.lexsort([regions["spectrum"].reshape(len(owners), -1)[:, 0], owners])
    chain = _points(regions["spectrum"], regions.area, np.c_[order[:-1], order[1:]])
    whole = agglomerate(chain, WARD, seeds=owners + 1, progress=False)
    top = agglomerate(regions_of(whole), WARD, neighbors="all", progress=False)
    return stacked([pieces, whole, top])


def _enough_parts(tree: Dendrogram, free_error: float, count: int) -> int:
    """How many regions to group into classes."""
    assert tree.graph is not None
    parts = max(round(REGIONS_PER_CLASS * count), len(tree.roots))
    while parts < tree.n_leaves and (
        _error(tree.graph, tree.cut_nodes(parts) - 1) > TOLERANCE * free_error
    ):
        parts *= 2
    return min(parts, tree.n_leaves)


def _group_parts(tree: Dendrogram, parts: int, count: int, rng: np.random.Generator) -> np.ndarray:
    assert tree.graph is not None
    labels = tree.cut_nodes(parts) - 1
    area = np.bincount(labels, tree.graph.area)
    return _ward(_means(tree.graph, labels), area, count, rng)[labels]


def _ward(rows: np.ndarray, area: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Exactly `count` clusters, from 0. Of many rows a sample decides, and the others follow."""
    from scipy.cluster.vq import vq

    sample = np.sort(np.argsort(rng.exponential(size=len(rows)) / area)[: max(MOST_ROWS, count)])
    points = _points(rows[sample], area[sample], np.empty((0, 2), int))
    found = agglomerate(points, WARD, neighbors="all", progress=False).cut_nodes(count) - 1
    labels = vq(rows, _means(points, found))[0] if len(rows) > len(sample) else found.copy()
    labels[sample] = found
    return labels


def _settle(graph: RegionGraph, labels: np.ndarray) -> np.ndarray:
    """Move the nodes that fit another class so much better that it pays for the contour."""
    from scipy.spatial.distance import cdist

    nodes, (here, there) = np.arange(graph.n_nodes), np.r_[graph.edges, graph.edges[:, ::-1]].T
    for _ in range(ROUNDS):
        costs = cdist(graph["spectrum"], _means(graph, labels), "sqeuclidean") * graph.area[:, None]
        price = SMOOTHNESS * costs[nodes, labels].sum() / graph.area.sum() * min(graph.spacing)
        np.subtract.at(costs, (here, labels[there]), price * np.tile(graph.length, 2))
        moved = costs.argmin(axis=1)
        if (moved == labels).all() or len(np.unique(moved)) <= labels.max():
            break
        labels = moved
    return labels


def _means(graph: RegionGraph, labels: np.ndarray) -> np.ndarray:
    spectra = graph["spectrum"].reshape(graph.n_nodes, -1)
    sums = [np.bincount(labels, graph.area * column) for column in spectra.T]
    return np.transpose(sums / np.bincount(labels, graph.area))


def _error(graph: RegionGraph, labels: np.ndarray) -> float:
    return graph.area @ np.square(graph["spectrum"] - _means(graph, labels)[labels]).sum(axis=1)


def _with_spectra(graph: RegionGraph, spectra: np.ndarray) -> RegionGraph:
    return graph.with_stats(spectrum=stats.Mean.from_values(spectra))


def _points(rows: np.ndarray, area: np.ndarray, edges: np.ndarray) -> RegionGraph:
    return _with_spectra(RegionGraph.from_edges(len(rows), edges, area=area), rows)
