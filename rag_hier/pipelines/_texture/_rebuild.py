"""Make the leaves and the tree agree with boundaries that have moved."""

import dataclasses

import numpy as np

from rag_hier import stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._cuts import split_pieces
from rag_hier.merging import agglomerate
from rag_hier.partition import from_classes
from rag_hier.pipelines._texture._merge import ANYWHERE, TOUCHING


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
    order = np.argsort(graph.length, kind="stable").repeat(2)
    guest, host = graph.edges[order[::2]].ravel(), graph.edges[order[::2], ::-1].ravel()
    fits = guests[guest] & ~guests[host] & (sides[guest] == sides[host])
    hosts = np.arange(graph.n_nodes)
    hosts[guest[fits]] = host[fits]
    return hosts


def tree_through(graph: RegionGraph, groups: np.ndarray, *, apart: bool) -> Dendrogram:
    """A tree that completes each connected piece of a group before it joins two.

    With `apart` it then completes each group, and joins the groups, whether or not they touch.
    """
    pieces = split_pieces(groups, graph.edges)
    stages = [agglomerate(graph, TOUCHING, seeds=pieces, progress=False)]
    coarse = graph.contract(pieces)
    if apart:
        classes = np.zeros(coarse.n_nodes, groups.dtype)
        classes[pieces - 1] = groups
        stages.append(agglomerate(coarse, ANYWHERE, neighbors="all", seeds=classes, progress=False))
        stages.append(
            agglomerate(graph.contract(groups), ANYWHERE, neighbors="all", progress=False)
        )
    else:
        stages.append(agglomerate(coarse, TOUCHING, progress=False))
    return _stacked(stages)


def _stacked(stages: list[Dendrogram]) -> Dendrogram:
    """One tree from forests, each of whose leaves are the roots of the one before, by seed."""
    parents, roots = stages[0].parents, np.arange(stages[0].n_leaves)
    parents = roots.copy()
    for stage in stages:
        nodes = np.r_[roots, len(parents) + np.arange(stage.n_merges)]
        parents = np.r_[parents, nodes[stage.n_leaves :]]
        parents[nodes] = nodes[stage.parents]
        if stage.seeds is not None:
            tops = stage.region_nodes(len(stage.roots))
            firsts = np.sort(np.unique(stage.seeds, return_index=True)[1])
            roots = nodes[tops[np.argsort(stage.seeds[firsts])]]
    return Dendrogram(parents, np.concatenate([s.scores for s in stages]), graph=stages[0].graph)
