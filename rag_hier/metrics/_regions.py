"""Measures of how well the regions of a partition overlap the true ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from rag_hier._checks import as_integers, loaded
from rag_hier.metrics._truths import as_truths, overlaps, ranks


class Variation(NamedTuple):
    """The two parts of the variation of information, in bits: numbers, or an array of each."""

    split: Any
    """H(labels | truth): true regions that were cut in pieces."""
    merge: Any
    """H(truth | labels): true regions that were joined."""

    @property
    def total(self) -> Any:
        """The variation of information: 0 for equal partitions."""
        return self.split + self.merge


def matched_accuracy(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> float:
    """The share of pixels that are right under the best one-to-one matching of regions.

    Regions left without a partner count as wrong. Times 100, this is the figure of the Outex
    benchmark, and the Prague benchmark's CO. Several truths are averaged.

    Examples
    --------
    >>> matched_accuracy([[7, 7, 7, 9]], [[1, 1, 2, 2]])
    0.75
    """
    pairs = _ranked_pairs(labels, truth, ignore, mask)
    return float(np.mean([matched_share(overlaps(*pair)) for pair in pairs]))


def covering(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> float:
    """How well each true region is covered by one of ours, as BSDS500 measures it.

    A true region T scores the largest ``|T ∩ R| / |T ∪ R|`` over our regions R. The scores of
    all regions of all truths are averaged, weighted by area. To pool images, weight each by its
    number of scored pixels, summed over its truths.

    Examples
    --------
    >>> covering([[1, 1, 1, 1]], [[1, 1, 1, 2]])  # 3/4 × 3/4 + 1/4 × 1/4
    0.625
    """
    tables = [overlaps(*pair) for pair in _ranked_pairs(labels, truth, ignore, mask)]
    return float(sum(map(_covered_area, tables)) / sum(table.sum() for table in tables))


def variation_of_information(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> Variation:
    """The bits per pixel that each partition leaves unknown of the other, averaged over truths.

    Examples
    --------
    >>> variation_of_information([[1, 2, 3, 4]], [[1, 1, 2, 2]])
    Variation(split=1.0, merge=0.0)
    """
    from skimage import metrics

    pairs = _ranked_pairs(labels, truth, ignore, mask)
    parts = [metrics.variation_of_information(true, found) for found, true in pairs]
    return Variation(*(np.mean(parts, axis=0) + 0.0).tolist())


def adjusted_rand(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> float:
    """The Rand index rescaled so that chance gives 0 and equality 1, averaged over truths.

    Examples
    --------
    >>> adjusted_rand([[5, 5, 6, 6]], [[1, 1, 0, 0]])
    1.0
    """
    from sklearn.metrics import adjusted_rand_score

    pairs = _ranked_pairs(labels, truth, ignore, mask)
    return float(np.mean([adjusted_rand_score(*pair) for pair in pairs]))


def probabilistic_rand(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> float:
    """The chance that a random truth agrees with us on whether two random pixels lie together.

    With one truth, this is the plain Rand index.

    Examples
    --------
    >>> probabilistic_rand([[1, 1]], [[[1, 1]], [[1, 2]]])
    0.5
    """
    from sklearn.metrics import rand_score

    pairs = _ranked_pairs(labels, truth, ignore, mask)
    return float(np.mean([rand_score(*pair) for pair in pairs]))


def mean_iou(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> float:
    """Intersection over union of each true class with our class of the same number, averaged.

    Nothing is matched: this is for supervised results, whose numbers carry a meaning.

    Examples
    --------
    >>> mean_iou([[1, 1, 1, 1]], [[1, 1, 2, 2]])
    0.25
    """
    from sklearn.metrics import jaccard_score

    means = [
        jaccard_score(true, found, labels=np.unique(true), average="macro")
        for found, true in _scored_pairs(labels, truth, ignore, mask)
    ]
    return float(np.mean(means))


def matched_share(table: sparse.sparray) -> float:
    """The largest share of a contingency table that a one-to-one matching collects."""
    table = sparse.csr_array(table if table.shape[0] <= table.shape[1] else table.T, copy=True)
    total, n_rows = table.sum(), table.shape[0]
    table.data += 1  # so that a spare column of weight 1 lets any row go unmatched
    weights = sparse.hstack([table, sparse.eye_array(n_rows, dtype=np.int64)], format="csr")
    matching = csgraph.min_weight_full_bipartite_matching(weights, maximize=True)
    return float((weights[matching].sum() - n_rows) / total)


def _covered_area(table: sparse.csr_array) -> float:
    cells, true_area = table.tocoo(), table.sum(axis=0)
    union = table.sum(axis=1)[cells.row] + true_area[cells.col] - cells.data
    best = np.zeros(len(true_area))
    np.maximum.at(best, cells.col, cells.data / union)
    return best @ true_area


def _scored_pairs(
    labels: ArrayLike, truth: ArrayLike, ignore: ArrayLike | None, mask: ArrayLike | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each truth, our labels and its labels on the pixels that count."""
    found = as_integers(loaded(labels, "labels"), "labels")
    truths = as_truths(truth, found.shape, ignore, mask)
    return [(found[valid], true[valid]) for true, valid in truths]


def _ranked_pairs(
    labels: ArrayLike, truth: ArrayLike, ignore: ArrayLike | None, mask: ArrayLike | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    pairs = _scored_pairs(labels, truth, ignore, mask)
    return [(ranks(found), ranks(true)) for found, true in pairs]
