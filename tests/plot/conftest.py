import matplotlib.pyplot as plt
import numpy as np
import pytest

from rag_hier import Dendrogram, RegionGraph
from rag_hier import stats as st
from rag_hier.graph._kruskal import spanning_forest


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def tiles():
    """Make a random image and a tree on its square tiles."""

    def make(counts, side=4, **options):
        labels = np.kron(np.arange(np.prod(counts)).reshape(counts), np.ones([side] * len(counts)))
        rng = np.random.default_rng(0)
        image = rng.random(labels.shape)
        stats = {"tone": st.Mean(image), "classes": st.Histogram((6 * image).astype(int))}
        graph = RegionGraph.from_labels(labels, stats=stats, **options)
        weights = 1 + rng.random(graph.n_edges)
        forest = spanning_forest(graph.n_nodes, graph.edges, weights)
        return Dendrogram(forest.parents, weights[forest.edges], graph=graph), image

    return make
