"""Convert between region graphs and networkx."""

import contextlib
import keyword
from typing import Any

import numpy as np

from rag_hier.stats._boundary import BoundaryMean
from rag_hier.stats._moments import Mean
from rag_hier.stats._summary import Summary


def unpack(g: Any, weight: str | None) -> tuple[np.ndarray, dict[str, Any]]:
    """The names of the nodes, and the further arguments of ``RegionGraph.from_edges``."""
    if not hasattr(g, "is_multigraph") or g.is_directed() or g.is_multigraph():
        raise TypeError("g must be an undirected networkx.Graph; convert it with nx.Graph(g)")
    index = {name: i for i, name in enumerate(g)}
    links = [link for link in g.edges(data=True) if link[0] != link[1]]
    of_nodes, of_edges = [g.nodes[name] for name in g], [data for *_, data in links]
    if weight not in (None, "weight") and links and not any(weight in data for data in of_edges):
        raise ValueError(f"no edge has the attribute {weight!r}")
    weights = np.array([data.get(weight, 1.0) for data in of_edges], float)
    if not np.isfinite(weights).all():
        link = links[np.argwhere(~np.isfinite(weights))[0, 0]]
        raise ValueError(f"the weight of edge {link[:2]} is NaN or infinite; it must be finite")
    stats = _statistics(of_edges, BoundaryMean) | _statistics(of_nodes, Mean)
    return np.fromiter(index, object, len(index)), {
        "edges": [(index[u], index[v]) for u, v, _ in links],
        "area": [data.get("area", 1.0) for data in of_nodes],
        "length": [data.get("length", 1.0) for data in of_edges],
        "stats": stats | {"weight": BoundaryMean.from_values(weights)},
    }


def _statistics(attributes: list[dict[Any, Any]], kind: type[Summary]) -> dict[str, Summary]:
    """A statistic for each attribute that can be one."""
    stats = {}
    for name in attributes[0] if attributes else ():
        named = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
        if named and name not in ("area", "length"):
            with contextlib.suppress(KeyError, TypeError, ValueError):
                stats[name] = kind.from_values([data[name] for data in attributes])
    return stats


def pack(graph: Any) -> Any:
    """A networkx graph with the sizes and the statistics as attributes."""
    import networkx as nx

    def attributes(of: str, size: str) -> list[dict[str, Any]]:
        stats = {name: s for name, s in graph.stats.items() if s.of == of}
        return [
            {size: value} | {name: s.value_of(i) for name, s in stats.items()}
            for i, value in enumerate(graph[size].tolist())
        ]

    g, names = nx.Graph(), graph.node_labels.tolist()
    g.add_nodes_from(zip(names, attributes("region", "area"), strict=True))
    links = zip(graph.edges.tolist(), attributes("boundary", "length"), strict=True)
    g.add_edges_from((names[u], names[v], data) for (u, v), data in links)
    return g
