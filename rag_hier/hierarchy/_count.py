"""Estimate how many regions or textures there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_choice, check_count, check_memory
from rag_hier.hierarchy._cuts import label_leaves

if TYPE_CHECKING:
    from rag_hier.hierarchy._dendrogram import Dendrogram


def count_from_gaps(tree: Dendrogram, *, max_count: int = 20, by: str = "ratio") -> int:
    """The number of regions in the widest gap between successive heights.

    Merges within a texture are cheap and merges across textures are dear, so the heights jump
    once only the textures are left. A tree of probabilities is read in hazards. The top merge
    has nothing above it to compare with, so the answer exceeds the number of roots, unless the
    heights have no gap at all.

    Parameters
    ----------
    tree : Dendrogram
    max_count : int
        The largest answer to consider.
    by : {"ratio", "difference"}
        How to compare two heights. A ratio needs them not to be negative.

    Examples
    --------
    >>> from rag_hier import Dendrogram
    >>> count_from_gaps(Dendrogram([5, 5, 6, 6, 8, 7, 7, 8, 8], [1.0, 1.2, 9.0, 11.0]))
    3
    """
    check_choice(by, "by", ("ratio", "difference"))
    n_roots, steps = len(tree.roots), tree._steps
    n_gaps = check_count(max_count, "max_count", n_roots) - n_roots
    merges = steps.merge[: steps.n_real]
    levels = tree._peaks[merges[~tree.forced[merges]]][::-1][: n_gaps + 1]
    if by == "ratio" and levels.min(initial=0) < 0:
        raise ValueError('some heights are negative, so they have no ratio; pass by="difference"')
    rises = np.flatnonzero(levels[:-1] > levels[1:])
    if not rises.size:
        return n_roots
    above, below = levels[rises], levels[rises + 1]
    with np.errstate(divide="ignore", over="ignore"):
        gaps = above / np.abs(below) if by == "ratio" else above - below
    return n_roots + 1 + int(rises[gaps.argmax()])


def count_from_spectrum(
    tree: Dendrogram,
    stat: str | None = None,
    *,
    similarity: ArrayLike | None = None,
    max_count: int = 20,
) -> int:
    """The number of textures, from the spectrum of a graph Laplacian (Jeulin 2016, Remark 2).

    Regions are linked by the chance that they are alike, ``W = shares @ similarity @ shares.T``,
    and weighted by area. If they fall into k groups with no link between them, the normalised
    Laplacian of W has k zero eigenvalues. The estimate is the number of eigenvalues below the
    widest gap. The regions are those of the cut into `max_count`, because finer ones each lie
    within one class, and would count the classes instead.

    Parameters
    ----------
    tree : Dendrogram
    stat : str, optional
        The name of a `rag_hier.stats.Histogram` of classes, which gives the shares.
    similarity : square symmetric array, optional
        How alike two classes are, from 0 up; by default a class resembles only itself.
        Without `stat`, how alike two leaves are, such as 1 − P.
    max_count : int
        The largest answer to consider.

    Examples
    --------
    >>> from rag_hier import Dendrogram
    >>> alike = [[1.0, 0.9, 0.1], [0.9, 1.0, 0.0], [0.1, 0.0, 1.0]]
    >>> count_from_spectrum(Dendrogram([3, 3, 4, 4, 4], [0.1, 0.95]), similarity=alike)
    2
    """
    if stat is None and similarity is None:
        raise TypeError("pass the name of a histogram of classes, a similarity, or both")
    n_regions = min(check_count(max_count, "max_count", len(tree.roots)), tree.n_leaves)
    check_memory(24 * n_regions * tree.n_leaves, "this estimate", "lower max_count")
    members = label_leaves(tree, n_regions=n_regions) == np.arange(1, n_regions + 1)[:, None]
    mass = members * (1.0 if tree.graph is None else tree.graph.area / tree.graph.area.max())
    if stat is not None:
        mass = mass @ _as_table(tree._require_graph("stat=")[stat], repr(stat))
    links = mass @ _as_similarity(similarity, mass.shape[1]) @ mass.T
    return 1 + int(np.diff(_laplacian_spectrum(links)).argmax())


def _as_similarity(similarity: ArrayLike | None, size: int) -> np.ndarray:
    table = _as_table(np.eye(size) if similarity is None else similarity, "similarity")
    if table.shape != (size, size) or not np.allclose(table, table.T):
        raise ValueError(f"similarity must be a symmetric {size} × {size} matrix")
    return table


def _as_table(values: ArrayLike, name: str) -> np.ndarray:
    """A matrix of weights, scaled to a maximum of 1: the spectrum is the same at any scale."""
    table = as_real(values, name).astype(float)
    if table.ndim != 2:
        raise ValueError(f"{name} must have two axes, not shape {table.shape}")
    if not (np.isfinite(table).all() and table.any() and table.min() >= 0):
        raise ValueError(f"{name} must be finite, at least 0, and not all 0")
    return table / table.max()


def _laplacian_spectrum(links: np.ndarray) -> np.ndarray:
    """The sorted eigenvalues up to 1, and one more 1: that of any contrast within a region."""
    scale = np.sqrt(links.sum(axis=1))
    scale[scale == 0] = 1
    return np.r_[1 - np.linalg.eigvalsh(links / scale / scale[:, None])[::-1], 1].clip(max=1)
