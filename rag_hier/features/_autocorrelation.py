"""The few combinations of the descriptors that vary between textures and little within them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rag_hier._checks import as_integers, as_real, check_count
from rag_hier.features._algebra import serial_algebra

SHRINKAGE = 0.05
"""The share of each descriptor's own variance within textures that no combination can cancel."""
FAINTEST = 1e-3
"""Descriptors are taken to vary by this much at least, so that rounding errors stay small."""
MOST_PAIRS = 20_000


@serial_algebra()
def autocorrelation_factors(
    descriptors: ArrayLike, edges: ArrayLike, n_factors: int = 16
) -> np.ndarray:
    """Weigh the descriptors of small regions by how well they tell textures apart, with no labels.

    Regions two steps apart mostly lie in one texture, and no filter sees both. So their
    differences give the covariance within textures. The factors are the directions in which the
    whole image varies most compared with that: the maximum autocorrelation factors of Switzer &
    Green (1984). They are scaled to a variance of about 1 within a texture.

    Parameters
    ----------
    descriptors : (regions, descriptors) array
        Such as ``graph[name]`` for the `Mean` of texture energies on superpixels. Logarithms
        suit best. Scale them so that a change of 0.001 is negligible.
    edges : (n_edges, 2) array of int
        The pairs of regions that touch, such as ``graph.edges``.
    n_factors : int
        How many to keep, if there are that many descriptors.

    Returns
    -------
    (regions, factors) array
        Centred, and the most telling first.

    Examples
    --------
    Along a chain, a faint step under noise that two descriptors share:

    >>> step, noise = np.arange(400) // 200, np.random.default_rng(0).normal(size=400)
    >>> chain = np.c_[np.arange(399), np.arange(1, 400)]
    >>> factors = autocorrelation_factors(np.c_[noise + step, noise - step], chain, 1)
    >>> bool(abs(np.corrcoef(factors[:, 0], step)[0, 1]) > 0.99)
    True
    """
    values, pairs = _checked(descriptors, edges)
    check_count(n_factors, "n_factors")
    values -= values.mean(axis=0)
    values /= values.std(axis=0) + FAINTEST
    first, second = _two_steps_apart(pairs, len(values))
    changes = values[first] - values[second]
    within = changes.T @ changes / (2 * max(len(changes), 1))
    within += SHRINKAGE * np.diag(within.diagonal() + FAINTEST)
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    axes = whiten.T @ np.linalg.eigh(whiten @ (values.T @ values) @ whiten.T)[1]
    return values @ axes[:, ::-1][:, :n_factors].copy()


def adjacency(edges: np.ndarray, weights: np.ndarray, n_nodes: int) -> sparse.csr_array:
    """The symmetric matrix of one weight per edge."""
    upper = sparse.csr_array((weights, edges.T), (n_nodes, n_nodes))
    return upper + upper.T


def _checked(descriptors: ArrayLike, edges: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    values, pairs = as_real(descriptors, "descriptors").astype(float), as_integers(edges, "edges")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"descriptors must have one row per region, not shape {values.shape}")
    if not (np.abs(values) < 1e100).all():
        raise ValueError("descriptors must be finite, and within ±1e100")
    if pairs.size and (pairs.shape[1:] != (2,) or pairs.min() < 0 or pairs.max() >= len(values)):
        raise ValueError(f"edges must be pairs of row indices, from 0 to {len(values) - 1}")
    return values, pairs.reshape(-1, 2)


def _two_steps_apart(edges: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs of nodes that have a common neighbour and do not touch; or else the edges."""
    near = adjacency(edges, np.ones(len(edges), bool), n_nodes)
    near += sparse.eye_array(n_nodes, dtype=bool, format="csr")
    stride = 1 + 4 * len(edges) // MOST_PAIRS
    first, second = (near[::stride] @ near > near[::stride]).nonzero()
    return (first * stride, second) if len(first) else (edges[:, 0], edges[:, 1])
