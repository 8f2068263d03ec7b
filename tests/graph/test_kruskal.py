import networkx as nx
import numpy as np
import pytest

from rag_hier.graph._kruskal import spanning_forest


@pytest.mark.parametrize("n_edges", [0, 15, 60, 300])
def test_merges_are_those_of_a_naive_kruskal(n_edges):
    rng = np.random.default_rng(n_edges)
    edges, weights = rng.integers(30, size=(n_edges, 2)), rng.integers(8, size=n_edges)
    top, merges = np.arange(30), []
    for edge in np.argsort(weights, kind="stable"):
        a, b = top[edges[edge]]
        if a != b:
            top[(top == a) | (top == b)] = 30 + len(merges)
            merges.append([edge, a, b])
    forest = spanning_forest(30, edges, weights)
    assert np.column_stack([forest.edges, forest.children]).tolist() == merges
    assert (30 + np.arange(len(merges)) == forest.parents[forest.children].T).all()
    graph = nx.MultiGraph([(*edge, {"weight": w}) for edge, w in zip(edges, weights, strict=True)])
    assert weights[forest.edges].sum() == nx.minimum_spanning_tree(graph).size("weight")
