"""Where to draw the nodes of a graph."""

import numpy as np

from rag_hier.graph import RegionGraph
from rag_hier.plot._view import Plane, View

_MAX_RELAXED = 100
_N_PIVOTS = 16


def layout(graph: RegionGraph, *, plane: Plane | None = None) -> np.ndarray:
    """The (x, y) at which `graph` draws each node, the same on every call.

    On an image it is the centroid of the region, as (column, row); NaN for a region that the
    `plane` of a volume misses. With no image, nodes lie about as far apart as the number of
    edges between them.

    Returns
    -------
    positions : (n_nodes, 2) array
    """
    if graph.node_map is None:
        return _by_hops(graph)
    nodes = View.of(graph, plane).take(graph.node_map)
    bins = nodes.ravel() + 1
    rows, columns = np.indices(nodes.shape).reshape(2, -1)
    size, x, y = (np.bincount(bins, w, graph.n_nodes + 1)[1:] for w in (None, columns, rows))
    return np.column_stack([x, y]) / np.where(size > 0, size, np.nan)[:, None]


def _by_hops(graph: RegionGraph) -> np.ndarray:
    """Scale the distances to a few nodes down to two axes; relax a small graph from a circle."""
    import networkx as nx
    from scipy.sparse import coo_array, csgraph

    n = graph.n_nodes
    links = coo_array((np.ones(graph.n_edges), tuple(graph.edges.T)), shape=(n, n)).tocsr()
    pivots = np.arange(n) if n <= _MAX_RELAXED else np.arange(_N_PIVOTS) * n // _N_PIVOTS
    hops = csgraph.dijkstra(links, directed=False, unweighted=True, indices=pivots)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    if n <= _MAX_RELAXED:
        lengths = {u: dict(enumerate(row)) for u, row in enumerate(hops.tolist())}
        points = np.array(list(nx.kamada_kawai_layout(nx.empty_graph(n), lengths).values()))
    else:
        points = np.square(hops.T) - np.square(hops).mean(axis=0)[:, None]
    points = points - points.mean(axis=0)
    if hops.max() > 1:  # turn the longest axis to the horizontal
        points = points @ np.linalg.eigh(points.T @ points)[1][:, :-3:-1]
    return points / (np.abs(points).max() or 1)
