"""Build one tree in stages, each of which merges the regions that the last one left."""

import dataclasses

import numpy as np

from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._cuts import label_leaves


def roots_of(forest: Dendrogram) -> np.ndarray:
    """The root of each leaf, counted in order of the roots' lowest leaves, whatever the seeds."""
    return label_leaves(forest, n_regions=len(forest.roots))


def regions_of(forest: Dendrogram) -> RegionGraph:
    """The graph of a forest's roots, with no image."""
    assert forest.graph is not None
    return dataclasses.replace(forest.graph, node_map=None).contract(roots_of(forest))


def stacked(stages: list[Dendrogram]) -> Dendrogram:
    """One tree from several, each of which was built on the `regions_of` the one before."""
    parents = roots = np.arange(stages[0].n_leaves)
    for stage in stages:
        nodes = np.r_[roots, len(parents) + np.arange(stage.n_merges)]
        parents = np.r_[parents, nodes[stage.n_leaves :]]
        parents[nodes] = nodes[stage.parents]
        roots = nodes[stage.region_nodes(len(stage.roots))]
    return Dendrogram(parents, np.concatenate([s.scores for s in stages]), graph=stages[0].graph)
