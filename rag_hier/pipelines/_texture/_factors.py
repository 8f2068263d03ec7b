"""The few combinations of the descriptors that vary between textures and little within them."""

import numpy as np
from scipy import linalg, sparse

from rag_hier.graph import RegionGraph

N_FACTORS = 16
SHRINKAGE = 0.05
MOST_PAIRS = 20_000


def steady_factors(graph: RegionGraph, descriptors: np.ndarray) -> np.ndarray:
    """The maximum autocorrelation factors (Switzer & Green 1984) of a row per node.

    Nodes two steps apart mostly lie in one texture, and share no pixel through the filters. So
    their differences give the covariance within textures, with no labels. The factors are the
    directions in which the whole image varies most compared with that, in units of it.
    """
    values = descriptors - descriptors.mean(axis=0)
    values /= values.std(axis=0) + 1e-3
    first, second = _two_steps_apart(graph)
    changes = values[first] - values[second]
    within = changes.T @ changes / (2 * max(len(changes), 1))
    within += SHRINKAGE * np.diag(within.diagonal() + 1e-3)
    axes = linalg.eigh(values.T @ values, within)[1]
    return values @ axes[:, : -N_FACTORS - 1 : -1]


def adjacency(graph: RegionGraph, weights: np.ndarray) -> sparse.csr_array:
    """The symmetric matrix of one weight per edge."""
    upper = sparse.csr_array((weights, graph.edges.T), (graph.n_nodes, graph.n_nodes))
    return upper + upper.T


def _two_steps_apart(graph: RegionGraph) -> tuple[np.ndarray, np.ndarray]:
    near = adjacency(graph, np.ones(graph.n_edges, bool))
    near += sparse.eye_array(graph.n_nodes, dtype=bool, format="csr")
    stride = 1 + 4 * graph.n_edges // MOST_PAIRS
    first, second = (near[::stride] @ near > near[::stride]).nonzero()
    return (first * stride, second) if len(first) else tuple(graph.edges.T)
