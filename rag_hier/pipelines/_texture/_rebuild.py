"""Make the leaves agree with boundaries that have moved."""

import dataclasses

import numpy as np

from rag_hier import stats
from rag_hier.graph import RegionGraph
from rag_hier.partition import from_classes


def recut(
    graph: RegionGraph, groups: np.ndarray, labels: np.ndarray
) -> tuple[RegionGraph, np.ndarray]:
    """Bend the nodes of a graph to the labels that their groups became, and give their groups.

    The pixels that changed sides join a node of their new group, and each node keeps its
    statistics.
    """
    inside, n = labels > 0, graph.n_nodes
    codes = np.where(graph.paint(groups) == labels, graph.node_map, n - 1 + labels)
    notes = {"source": stats.Max(codes), "origin": stats.Max(graph.node_map)}
    pieces = RegionGraph.from_labels(
        from_classes(codes, mask=inside), stats=notes, spacing=graph.spacing, background=0
    )
    source, origin = (pieces[name].astype(np.intp) for name in notes)
    moved, sides = source >= n, np.r_[groups, 1 : groups.max() + 1][source]
    bent = pieces.contract(_hosts(pieces, moved, sides))
    rows = origin[bent.node_labels]
    kept = {name: stats.Mean.from_values(graph[name][rows]) for name in graph.stats}
    renamed = dataclasses.replace(bent, node_labels=np.arange(1, bent.n_nodes + 1), _stats={})
    return renamed.with_stats(**kept), sides[bent.node_labels]


def _hosts(graph: RegionGraph, guests: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each guest its longest neighbour on its own side, if it has one; for others, itself."""
    edges = graph.edges[np.argsort(graph.length, kind="stable")]
    guest, host = edges.ravel(), edges[:, ::-1].ravel()
    fits = guests[guest] & ~guests[host] & (sides[guest] == sides[host])
    hosts = np.arange(graph.n_nodes)
    hosts[guest[fits]] = host[fits]
    return hosts
