"""Sums, means, extremes and covariances of the values in a region."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._jit import kernel
from rag_hier.stats._parts import Part
from rag_hier.stats._samples import Pixels, Samples
from rag_hier.stats._summary import MAX, MEAN, MIN, SUM, Shape, Summary


class Reduction(Summary):
    """A statistic that merges samples as it merges regions, channel by channel."""

    face = "mean"

    def measure(self, samples: Samples) -> Self:
        """Reduce each owner's samples."""
        values = samples.take(self.pixels, self.face)
        rows = samples.mean(values) if self.merge == MEAN else samples.reduce(values, self.merge)
        return self.filled(self.channels(samples), rows)


class Mean(Reduction):
    """The mean of each channel.

    Parameters
    ----------
    values : array
        An image of the labels' shape, with or without a further axis of channels.
    channel_axis : int, optional
        Where the channels are, if not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> graph = rh.RegionGraph.from_labels([[1, 1, 2]], stats={"tone": Mean([[0, 1, 5]])})
    >>> graph["tone"]
    array([0.5, 5. ])
    """

    merge = MEAN


class Sum(Reduction):
    """The sum of each channel over the pixels. Parameters are those of `Mean`."""

    merge = SUM


class Min(Reduction):
    """The lowest value of each channel. Parameters are those of `Mean`."""

    merge = MIN


class Max(Reduction):
    """The highest value of each channel. Parameters are those of `Mean`."""

    merge = MAX


@kernel
def _merge_covariances(a: Part, b: Part, out: Part) -> int:
    n = int(math.sqrt(len(a.row)))
    wa, wb = a.weight / out.weight, b.weight / out.weight
    mean_a, mean_b = a.row[n * n :], b.row[n * n :]
    for i in range(n):
        out.row[n * n + i] = mean_a[i] + wb * (mean_b[i] - mean_a[i])
        for j in range(n):
            between = (mean_a[i] - mean_b[i]) * (mean_a[j] - mean_b[j]) * (wa * wb)
            out.row[i * n + j] = wa * a.row[i * n + j] + wb * b.row[i * n + j] + between
    return 0


class Covariance(Summary):
    """The covariance matrix of the channels, or the variance of a single one.

    It divides by the number of pixels, like ``np.cov(..., ddof=0)``. Products are taken around
    each region's own mean, so a large offset costs no digits. Parameters are those of `Mean`.
    """

    merge = staticmethod(_merge_covariances)

    @classmethod
    def from_values(cls, values: ArrayLike, means: ArrayLike = 0.0) -> Self:
        """Take a ready matrix or variance per node, and the means around which they were taken."""
        array = cls._ready(values)
        blank = cls.__new__(cls).filled(array.shape[1:2], None)
        if array.shape[1:] != blank.fields:
            raise ValueError(f"values must be variances or square matrices, not {array.shape}")
        centres = cls._ready(np.broadcast_to(means, array.shape[:2]))
        return blank.filled(blank.shape, np.c_[array.reshape(len(array), -1), centres])

    @property
    def fields(self) -> Shape:
        """A square matrix, or a number."""
        return self.shape * 2

    @property
    def hidden(self) -> int:
        """The means."""
        return math.prod(self.shape)

    def measure(self, samples: Pixels) -> Self:
        """Find the means, then the mean products of the deviations from them."""
        values = samples.take(self.pixels)
        means, n = samples.mean(values), values.shape[1]
        products = samples.blank(n * n, 0.0)
        _add_products(samples.owners, values, means, products.reshape(-1, n, n))
        return self.filled((n,) * (n > 1), np.c_[products / samples.totals[:, None], means])


@kernel
def _add_products(
    owners: np.ndarray, values: np.ndarray, means: np.ndarray, out: np.ndarray
) -> None:
    for p in range(len(owners)):
        if owners[p] >= 0:
            value, mean, matrix = values[p], means[owners[p]], out[owners[p]]
            for i in range(len(value)):
                for j in range(len(value)):
                    matrix[i, j] += (value[i] - mean[i]) * (value[j] - mean[j])
