"""Where to draw the nodes of a graph."""

import numpy as np
from scipy.sparse import coo_array, csgraph, csr_array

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
    n = graph.n_nodes
    links = coo_array((np.ones(graph.n_edges), tuple(graph.edges.T)), shape=(n, n)).tocsr()
    if n > _MAX_RELAXED:
        return _side_by_side(links)
    hops = csgraph.dijkstra(links, directed=False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    points = _relaxed(hops)
    return points if hops.max() <= 1 else _principal_plane(points)


def _side_by_side(links: csr_array) -> np.ndarray:
    """Lay out each component in a square that grows with it, and pack these in rows."""
    component = csgraph.connected_components(links, directed=False)[1]
    sizes, points = np.bincount(component), np.zeros((len(component), 2))
    members = np.split(np.argsort(component, stable=True), np.cumsum(sizes)[:-1])
    x, y, height = 0.0, 0.0, 0.0
    for nodes in sorted(members, key=len, reverse=True):
        side = np.sqrt(len(nodes))
        if x + side > 1.3 * np.sqrt(len(component)):
            x, y, height = 0.0, y + height, 0.0
        if len(nodes) > 1:
            points[nodes] = 0.45 * side * _from_pivots(links[nodes][:, nodes])
        points[nodes] += x + side / 2, -y - side / 2
        x, height = x + side, max(height, side)
    return points


def _from_pivots(links: csr_array) -> np.ndarray:
    """Classical scaling of the distances to a few nodes, in a connected graph."""
    pivots = np.arange(_N_PIVOTS) * links.shape[0] // _N_PIVOTS
    squares = csgraph.dijkstra(links, directed=False, unweighted=True, indices=pivots).T ** 2
    return _principal_plane(squares - squares.mean(axis=1, keepdims=True))


def _principal_plane(points: np.ndarray) -> np.ndarray:
    """Project on the two longest axes, the longer as x, within the square from -1 to 1."""
    centred = points - points.mean(axis=0)
    flat = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return flat / np.abs(flat).max()


def _relaxed(hops: np.ndarray) -> np.ndarray:
    """Kamada and Kawai's springs, let go from a circle."""
    import networkx as nx

    lengths = {u: dict(enumerate(row)) for u, row in enumerate(hops.tolist())}
    return np.array(list(nx.kamada_kawai_layout(nx.empty_graph(len(hops)), lengths).values()))
