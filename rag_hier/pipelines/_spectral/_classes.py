"""Group the small regions of a scene into classes. No pixel is read here.

A class is a group of connected regions, and the question is how many regions to start from. If
materials are distinct, contours stop growing once each field has its region: that is the answer.
If spectra drift into each other, contours grow without end and the nearest class is often the wrong
one. Then a few large regions serve better, and several trees vote, since one alone is unstable.
"""

import dataclasses

import numpy as np

from rag_hier import criteria as cr
from rag_hier import stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging import agglomerate
from rag_hier.pipelines._stages import regions_of, roots_of, stacked

WARD = cr.Ward("spectrum")
COMPACT = WARD / cr.Length() ** 0.5

REGIONS_PER_CLASS = 1.25
"""The fewest to start from. The number then doubles, up to a quarter of the leaves."""
STEADY = 0.08
"""Contours have stopped growing if a doubling changes their length by no more than this share."""
TOLERANCE = 2.0
"""Large regions may cost this many times the squared error that the smallest leave."""
VIEWS = (3, 4, 5, 6, 8)
"""How many factors the further voters see."""
SMOOTHNESS, ROUNDS = 3.0, 12
"""A pixel of contour costs this many times the mean squared error of a pixel."""
MOST_ROWS = 2_000
"""Ward's method on all pairs is quadratic, so it runs on a sample of this size."""
MOST_VOTED = 100
"""With more classes than this, one tree decides."""


def classes(graph: RegionGraph, count: int, rng: np.random.Generator) -> np.ndarray:
    """The class of each node, from 0."""
    graph = _with_spectra(dataclasses.replace(graph, node_map=None), _spectra(graph))
    tree = agglomerate(graph, COMPACT, progress=False)
    ladder = [min(max(round(REGIONS_PER_CLASS * count), len(tree.roots)), tree.n_leaves)]
    if count > MOST_VOTED:
        return _group_parts(tree, min(4 * ladder[0], tree.n_leaves), count, rng)
    while 8 * ladder[-1] <= tree.n_leaves:
        ladder.append(2 * ladder[-1])
    trials = [_group_parts(tree, parts, count, rng) for parts in ladder]
    contours = np.array([graph.length @ np.not_equal(*trial[graph.edges.T]) for trial in trials])
    (steady,) = np.nonzero(np.abs(np.diff(contours)) <= STEADY * contours[:-1])
    if len(steady):
        return _settle(graph, trials[steady[-1] + 1])
    errors = np.array([_error(graph, trial) for trial in trials])
    rung = np.argmax(errors <= TOLERANCE * errors.min())
    return _settle(graph, _vote(graph, trials[rung], ladder[rung], rng))


def tree_through(graph: RegionGraph, labels: np.ndarray) -> Dendrogram:
    """A tree that completes each connected piece of a class, then each class, then joins those."""
    pieces = agglomerate(graph, COMPACT, seeds=labels + 1, progress=False)
    regions = regions_of(pieces)
    owners = np.empty(regions.n_nodes, int)
    owners[roots_of(pieces) - 1] = labels
    # All pairs of pieces would be too many: link each to the next of its class on the first factor.
    order = np.lexsort([_spectra(regions)[:, 0], owners])
    chain = _points(regions["spectrum"], regions.area, np.c_[order[:-1], order[1:]])
    whole = agglomerate(chain, WARD, seeds=owners + 1, progress=False)
    top = agglomerate(regions_of(whole), WARD, neighbors="all", progress=False)
    return stacked([pieces, whole, top])


def _vote(graph: RegionGraph, own: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """The consensus of some classes with those that trees on fewer factors give."""
    spectra, count = _spectra(graph), own.max() + 1
    views = (_with_spectra(graph, spectra[:, :n]) for n in VIEWS if n < spectra.shape[1])
    trees = (agglomerate(view, COMPACT, progress=False) for view in views)
    votes = [own, *(_group_parts(tree, parts, count, rng) for tree in trees)]
    ballots, blocs = np.unique(np.transpose(votes), axis=0, return_inverse=True)
    ticks = (ballots[..., None] == np.arange(count)).reshape(len(ballots), -1)
    return _ward(ticks.astype(float), np.bincount(blocs, graph.area), count, rng)[blocs]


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
        gains = costs[nodes, labels] - costs.min(axis=1)
        moved, waiting = costs.argmin(axis=1), here[(gains[there] > gains[here])]
        moved[waiting] = labels[waiting]  # neighbours that move at once would swap for ever
        if (moved == labels).all() or len(np.unique(moved)) <= labels.max():
            break
        labels = moved
    return labels


def _means(graph: RegionGraph, labels: np.ndarray) -> np.ndarray:
    sums = [np.bincount(labels, graph.area * column) for column in _spectra(graph).T]
    return np.transpose(sums / np.bincount(labels, graph.area))


def _error(graph: RegionGraph, labels: np.ndarray) -> float:
    return graph.area @ np.square(graph["spectrum"] - _means(graph, labels)[labels]).sum(axis=1)


def _spectra(graph: RegionGraph) -> np.ndarray:
    return graph["spectrum"].reshape(graph.n_nodes, -1)


def _with_spectra(graph: RegionGraph, spectra: np.ndarray) -> RegionGraph:
    return graph.with_stats(spectrum=stats.Mean.from_values(spectra))


def _points(rows: np.ndarray, area: np.ndarray, edges: np.ndarray) -> RegionGraph:
    return _with_spectra(RegionGraph.from_edges(len(rows), edges, area=area), rows)
