"""The watershed from random germs, many times over, on the spanning forest of the basins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rag_hier._jit import kernel, thread_map
from rag_hier.graph._kruskal import Forest, spanning_forest
from rag_hier.hierarchy._steps import Steps
from rag_hier.watershed._domain import Count
from rag_hier.watershed._germs import Thrower
from rag_hier.watershed._landscape import Landscape

_GROUPS = 4  # partial sums: a fixed number, so that rounding does not depend on the threads


def mean_of_realizations(
    realize: Callable[[np.random.Generator], np.ndarray],
    realizations: int,
    rng: int | np.random.Generator | None,
) -> np.ndarray:
    """Average a random array. Each realization has its own stream, whichever thread runs it."""
    seed = int(np.random.default_rng(rng).integers(2**63))

    def partial_sum(group: int) -> np.ndarray:
        streams = (np.random.default_rng([seed, i]) for i in range(group, realizations, _GROUPS))
        total = realize(next(streams)).astype(float)
        for stream in streams:
            total += realize(stream)
        return total

    first, *others = thread_map(partial_sum, range(min(_GROUPS, realizations)))
    return sum(others, first) / realizations


class _Layout(NamedTuple):
    """A spanning forest whose leaves are placed so that each subtree is one run of places."""

    children: np.ndarray
    ends: np.ndarray
    """(merges, 2): the places of the ends of each merge's edge, one in each child."""
    start: np.ndarray
    """For each node, the place of its first leaf; and `size`, its number of leaves."""
    size: np.ndarray
    edges: np.ndarray
    """(edges, 2): the places of the ends of every edge of the graph."""


def random_contours(
    land: Landscape, throw: Thrower, count: Count, noise: float
) -> Callable[[np.random.Generator], np.ndarray]:
    """A function that throws germs, floods from them, and tells which edges are contours."""
    graph = land.graph
    steady, saddles = _lay_out(graph.edges, land.forest), graph["saddle"]

    def realize(rng: np.random.Generator) -> np.ndarray:
        pixels, germs = throw(count.draw(rng), rng)
        layout, nodes = steady, graph.node_map.take(pixels)
        if noise:
            shaken = spanning_forest(graph.n_nodes, graph.edges, rng.normal(saddles, noise))
            layout = _lay_out(graph.edges, shaken)
        marked, labels = np.zeros(len(layout.start), bool), np.zeros(graph.n_nodes, np.int32)
        marked[nodes] = True
        np.maximum.at(labels, layout.start[nodes], (germs + 1).astype(np.int32))
        contours = np.empty(graph.n_edges, bool)
        _flood(layout, marked, labels, contours)
        return contours

    return realize


def _lay_out(edges: np.ndarray, forest: Forest) -> _Layout:
    steps = Steps(forest.parents, len(forest.parents) - len(forest.edges))
    places = steps.start.take(edges)
    return _Layout(forest.children, places[forest.edges], steps.start, steps.size, places)


@kernel
def _flood(layout: _Layout, marked: np.ndarray, labels: np.ndarray, contours: np.ndarray) -> None:
    """Where a marked component meets an unmarked one, the label at the pass fills the latter."""
    for merge in range(len(layout.children)):
        a, b = np.uint32(layout.children[merge, 0]), np.uint32(layout.children[merge, 1])
        marked[len(labels) + merge] = marked[a] | marked[b]
        if marked[a] != marked[b]:
            dry, label = b if marked[a] else a, labels[layout.ends[merge, int(marked[b])]]
            for place in range(layout.start[dry], layout.start[dry] + layout.size[dry]):
                labels[np.uint32(place)] = label
    for edge in range(len(contours)):
        u, v = np.uint32(layout.edges[edge, 0]), np.uint32(layout.edges[edge, 1])
        contours[edge] = labels[u] != labels[v]
