import numpy as np
import pytest

from rag_hier import Dendrogram, RegionGraph
from rag_hier import stats as st


def random_parents(rng, n_leaves, n_roots):
    """Random merges of two to four nodes."""
    parents, alive = list(range(n_leaves)), list(range(n_leaves))
    while len(alive) > n_roots:
        size = min(rng.choice([2, 2, 3, 4]), len(alive) - n_roots + 1)
        node = len(parents)
        for child in rng.choice(alive, size, replace=False):
            parents[child] = node
            alive.remove(child)
        parents.append(node)
        alive.append(node)
    return parents


@pytest.fixture(params=range(8))
def tree(request):
    """An m-ary tree or forest with ties and inversions, on a masked 2-D or 3-D image."""
    rng = np.random.default_rng(request.param)
    shape = [(5, 6), (2, 3, 5)][request.param % 2]
    labels = rng.integers(11, size=shape)
    stats = {"tone": st.Mean(rng.random(shape))}
    graph = RegionGraph.from_labels(labels, background=0, stats=stats)
    parents = random_parents(rng, graph.n_nodes, 1 + request.param % 3)
    n_merges = len(parents) - graph.n_nodes
    scores = np.arange(n_merges) + rng.integers(1, 4, n_merges)
    return Dendrogram(parents, scores, graph=graph)


@pytest.fixture
def members(tree):
    """The set of leaves under each node of `tree`."""
    sets = [{node} if node < tree.n_leaves else set() for node in range(tree.n_nodes)]
    for node, parent in enumerate(tree.parents):
        sets[parent] |= sets[node]
    return sets
