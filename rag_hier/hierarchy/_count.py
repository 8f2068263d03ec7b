"""Estimate how many regions or textures there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_choice, check_count
from rag_hier.hierarchy._validate import as_row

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
    shares: ArrayLike | None = None,
    *,
    similarity: ArrayLike | None = None,
    area: ArrayLike | None = None,
    max_count: int = 20,
) -> int:
    """The number of textures, from the spectrum of a graph Laplacian (Jeulin 2016, Remark 2).

    Regions are linked by the chance that they are alike, ``W = shares @ similarity @ shares.T``.
    If they fall into k groups with no link between them, the normalised Laplacian of W has k
    zero eigenvalues. The estimate is the number of eigenvalues below the widest gap. W is never
    formed from `shares`, so the time is linear in the number of regions.

    Parameters
    ----------
    shares : (n_regions, n_classes) array, optional
        The class histogram of each region, such as ``graph["classes"]``.
    similarity : square symmetric array, optional
        How alike two classes are, from 0 up; by default a class resembles only itself.
        Without `shares`, how alike two regions are, such as 1 − P.
    area : (n_regions,) array, optional
        A weight for each region, so that many specks do not count as a texture.
    max_count : int
        The largest answer to consider.

    Examples
    --------
    >>> count_from_spectrum([[0.9, 0.1, 0], [0.8, 0.2, 0], [0, 0.1, 0.9], [0, 0, 1]])
    2
    """
    check_count(max_count, "max_count")
    if shares is None:
        if similarity is None:
            raise TypeError("pass the shares of the classes in each region, a similarity, or both")
        shares = np.eye(len(_as_table(similarity, "similarity")))
    table = _as_table(shares, "shares")
    n_regions, n_classes = table.shape
    links = _as_table(np.eye(n_classes) if similarity is None else similarity, "similarity")
    if links.shape != (n_classes, n_classes) or not np.allclose(links, links.T):
        raise ValueError(f"similarity must be a symmetric {n_classes} × {n_classes} matrix")
    area = np.ones(n_regions) if area is None else as_row(area, "area", n_regions, "region")
    spectrum = _laplacian_spectrum(table, links, _as_table(area[None], "area")[0])
    return 1 + int(np.diff(spectrum)[:max_count].argmax())


def _as_table(values: ArrayLike, name: str) -> np.ndarray:
    """A matrix of weights, scaled to a maximum of 1: the spectrum is the same at any scale."""
    table = as_real(values, name).astype(float)
    if table.ndim != 2:
        raise ValueError(f"{name} must have two axes, not shape {table.shape}")
    if not (np.isfinite(table).all() and table.any() and table.min() >= 0):
        raise ValueError(f"{name} must be finite, at least 0, and not all 0")
    return table / table.max()


def _laplacian_spectrum(shares: np.ndarray, links: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The lowest eigenvalues: those that the classes span, and the 1 that all others equal."""
    degree = shares @ (links @ (area @ shares))
    weight = np.divide(area, degree, out=np.zeros_like(degree), where=degree > 0)
    factor = np.asarray(np.linalg.qr(np.sqrt(weight)[:, None] * shares, mode="r"))
    return np.sort(np.r_[1 - np.linalg.eigvalsh(factor @ links @ factor.T), 1.0]).clip(max=1)
