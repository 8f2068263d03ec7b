"""Every measure at every cut of a tree, from one look at the pixels."""

import functools
import math
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rag_hier._checks import as_integers, as_mask, as_real, loaded
from rag_hier.metrics._boundaries import BoundaryScores, boundaries_by_step
from rag_hier.metrics._joins import joins_of
from rag_hier.metrics._regions import Variation, matched_share
from rag_hier.metrics._sweep import Sums, nats, pairs, sweep
from rag_hier.metrics._truths import as_truths, overlaps, ranks

_MAX_MATCHING_WORK = 10**9  # cuts × cells of the tables


class Tree(Protocol):
    """What the measures read of a `Dendrogram`."""

    @property
    def parents(self) -> np.ndarray: ...
    @property
    def heights(self) -> np.ndarray: ...
    @property
    def graph(self) -> Any: ...


class TreeScores:
    """The measures of many cuts of a tree, each an array with one value per cut.

    The pixels are counted once, into a table of leaves against true regions, and the table then
    follows the merges. Each measure is computed when it is first read, and equals the function
    of the same name on the cut.

    Parameters
    ----------
    tree : Dendrogram
        Pixels outside its graph are not scored. If it has no image, `truth` has a value per leaf.
    truth, ignore, mask
        As in the other measures.
    n_regions, levels : sequence, optional
        The cuts, by count or by height. By default all, from the fewest regions to the most. A
        count that the tree cannot give becomes the nearest that it can, so that one list serves
        a whole data set.
    tolerance : float, optional
        As in `boundary_precision_recall`.

    Attributes
    ----------
    n_regions : array of int
        The number of regions of each cut.
    heights : array of float
        The height of the last merge of each cut; minus infinity for the leaves.
    n_pixels : int
        The scored pixels, summed over the truths: this image's weight in a pooled covering.
    """

    def __init__(
        self,
        tree: Tree,
        truth: ArrayLike,
        *,
        n_regions: ArrayLike | None = None,
        levels: ArrayLike | None = None,
        tolerance: float | None = None,
        ignore: ArrayLike | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        self._n_leaves = n_leaves = len(tree.parents) - len(tree.heights)
        self._joins = joins_of(np.asarray(tree.parents), n_leaves)
        heights = np.asarray(tree.heights, float)[self._joins.node - n_leaves]
        self._steps = _steps_of(heights, n_leaves, n_regions, levels)
        self._leaves = _leaf_image(tree, n_leaves)
        inside = self._leaves >= 0
        if (chosen := as_mask(mask, inside.shape)) is not None:
            inside &= chosen
        self._truths = as_truths(truth, inside.shape, ignore, inside)
        self._tolerance = tolerance
        self.n_regions = n_leaves - self._steps
        self.heights = np.concatenate([[-np.inf], heights])[self._steps]
        self.n_pixels = sum(int(truth.valid.sum()) for truth in self._truths)

    def __repr__(self) -> str:
        return f"<TreeScores of {len(self._steps):,} cuts against {len(self._truths)} truth(s)>"

    @functools.cached_property
    def covering(self) -> np.ndarray:
        """See `covering`."""
        return np.minimum(sum(sums.covered for sums in self._sums) / self.n_pixels, 1.0)

    @functools.cached_property
    def variation_of_information(self) -> Variation:
        """See `variation_of_information`."""
        return Variation(*np.mean(list(map(_variation, self._tables, self._sums)), axis=0))

    @functools.cached_property
    def adjusted_rand(self) -> np.ndarray:
        """See `adjusted_rand`."""
        return np.mean(list(map(_adjusted_rand, self._tables, self._sums)), axis=0)

    @functools.cached_property
    def probabilistic_rand(self) -> np.ndarray:
        """See `probabilistic_rand`."""
        return np.mean(list(map(_rand, self._tables, self._sums)), axis=0)

    @functools.cached_property
    def boundary_precision_recall(self) -> BoundaryScores:
        """See `boundary_precision_recall`."""
        lifetime = self._joins.lifetime
        return boundaries_by_step(
            self._leaves, lifetime, self._truths, self._steps, self._tolerance
        )

    @functools.cached_property
    def matched_accuracy(self) -> np.ndarray:
        """See `matched_accuracy`. Unlike the others, it solves one assignment for each cut."""
        steps, inverse = np.unique(self._steps, return_inverse=True)
        if len(steps) * sum(table.nnz for table in self._tables) > _MAX_MATCHING_WORK:
            raise ValueError(
                f"matching {len(steps):,} cuts of {self._n_leaves:,} leaves would take too long; "
                "choose fewer with n_regions= or levels="
            )
        return np.mean([self._matched(table, steps) for table in self._tables], axis=0)[inverse]

    def _matched(self, table: sparse.csr_array, steps: np.ndarray) -> list[float]:
        shares, cells = [], table.tocoo()
        for step in steps:
            place = cells.col, self._joins.leaders(cells.row, step)
            merged = sparse.csr_array((cells.data, place), table.shape[::-1])
            shares.append(matched_share(merged))
            cells = merged.T.tocoo()
        return shares

    @functools.cached_property
    def _tables(self) -> list[sparse.csr_array]:
        return [
            overlaps(self._leaves[valid], ranks(true[valid]), self._n_leaves)
            for true, valid in self._truths
        ]

    @functools.cached_property
    def _sums(self) -> list[Sums]:
        sweeps = (sweep(table, self._joins) for table in self._tables)
        return [Sums(*(curve[self._steps] for curve in sums)) for sums in sweeps]


def _leaf_image(tree: Tree, n_leaves: int) -> np.ndarray:
    if tree.graph is None or tree.graph.node_map is None:
        return np.arange(n_leaves)
    leaves = loaded(tree.graph.node_map, "the map of the tree's leaves")
    if leaves.max() >= n_leaves:
        raise ValueError(f"the tree has {n_leaves} leaves, but its graph has more nodes")
    return leaves


def _steps_of(
    heights: np.ndarray, n_leaves: int, n_regions: ArrayLike | None, levels: ArrayLike | None
) -> np.ndarray:
    """The number of joins that each requested cut has made."""
    if n_regions is not None and levels is not None:
        raise ValueError("pass n_regions or levels, not both")
    if levels is not None:
        values = as_real(levels, "levels").ravel()
        if np.isnan(values).any():
            raise ValueError("levels holds NaN")
        return np.searchsorted(heights, values, side="right")
    if n_regions is None:
        return np.arange(len(heights), -1, -1)
    counts = as_integers(n_regions, "n_regions").ravel().astype(np.int64)
    if (counts < 1).any():
        raise ValueError(f"n_regions must be at least 1, not {counts.min()}")
    return np.clip(n_leaves - counts, 0, len(heights))


def _variation(table: sparse.csr_array, sums: Sums) -> np.ndarray:
    parts = np.stack([nats(table.sum(axis=0)) - sums.cell_nats, sums.row_nats - sums.cell_nats])
    return np.maximum(parts, 0) / (table.sum() * math.log(2))


def _pair_counts(table: sparse.csr_array, sums: Sums) -> np.ndarray:
    """The pairs of pixels that lie together in both partitions, ours, the truth, and neither."""
    both = sums.cell_pairs
    ours, theirs = sums.row_pairs - both, pairs(table.sum(axis=0)) - both
    return np.array([both, ours, theirs, pairs(table.sum()) - both - ours - theirs], float)


def _rand(table: sparse.csr_array, sums: Sums) -> np.ndarray:
    _, ours, theirs, _ = _pair_counts(table, sums)
    return 1 - (ours + theirs) / max(pairs(table.sum()), 1)


def _adjusted_rand(table: sparse.csr_array, sums: Sums) -> np.ndarray:
    both, ours, theirs, neither = _pair_counts(table, sums)
    scale = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
    return np.where(scale > 0, 2 * (both * neither - ours * theirs) / np.maximum(scale, 1), 1.0)
