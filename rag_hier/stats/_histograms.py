"""Distributions of the classes or descriptors in a region."""

import functools
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, check_count
from rag_hier._jit import kernel, spans, thread_map
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import MEAN, SHARES, Summary

_MOST_CLASSES = 2**16
_QUANTILE_SAMPLE = 2**14


def normalised(weights: np.ndarray, what: str) -> np.ndarray:
    """Shares along the last axis; even ones where there is no weight."""
    if (weights < 0).any():
        raise ValueError(f"{what} must not be negative, but holds {weights.min()}")
    totals = weights.sum(-1, keepdims=True)
    even = np.full(weights.shape, 1 / weights.shape[-1])
    return np.divide(weights, totals, out=even, where=totals > 0)


class Histogram(Summary):
    """The share of each class in a region.

    Parameters
    ----------
    values : array
        Class numbers from 0, in an image of the labels' shape; column c is then class c. Or
        weights on a further axis, such as class probabilities or a granulometric spectrum, which
        are summed over the region and normalised. A region with no weight has even shares.
    n_classes : int, optional
        The number of columns for class numbers. By default, the highest plus one.
    channel_axis : int, optional
        Where the weights are, if not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> classes = Histogram([[0, 1, 1]])
    >>> rh.RegionGraph.from_labels([[1, 1, 2]], stats={"classes": classes})["classes"]
    array([[0.5, 0.5],
           [0. , 1. ]])
    """

    merge = SHARES

    def __init__(
        self, values: ArrayLike, n_classes: int | None = None, *, channel_axis: int | None = None
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        if n_classes is not None:
            check_count(n_classes, "n_classes", 1, _MOST_CLASSES)
        self.n_classes = n_classes

    @classmethod
    def from_values(cls, values: ArrayLike) -> Self:
        """Take a row of shares or counts per node. A union weights the rows' shares by area."""
        array = cls._ready(values)
        if array.ndim != 2:
            raise ValueError(f"values must have shape (nodes, classes), not {array.shape}")
        rows = np.c_[normalised(array, "a histogram"), np.ones(len(array))]
        return cls.__new__(cls).filled(array.shape[1:], rows)

    @property
    def hidden(self) -> int:
        """The mean weight of a pixel."""
        return 1

    def measure(self, samples: Pixels) -> Self:
        """Count the classes, or add up the weights."""
        if not self.channels(samples):
            codes, n_classes = _as_codes(self.pixels, samples, self.n_classes or _MOST_CLASSES)
            shares, weight = samples.shares(codes, self.n_classes or n_classes), 1.0
        else:
            values = samples.take(self.pixels)
            if not values.min() >= 0 and values[samples.owners >= 0].min() < 0:
                raise ValueError("a Histogram's weights must not be negative; try Marginals")
            means = samples.mean(values)
            shares, weight = normalised(means, "a histogram"), means.sum(1)
        return self.filled(shares.shape[1:], np.c_[shares, np.broadcast_to(weight, len(shares))])


class Marginals(Summary):
    """One histogram per descriptor, on bins that hold equal shares of the whole image.

    Quantile bins make descriptors of any scale comparable. The value has shape (descriptors,
    bins). The quantiles come from a fixed sample of 16,384 pixels, and a value so common that it
    spans several gets a bin to itself.

    Parameters
    ----------
    values : array
        An image of the labels' shape, with or without a further axis of descriptors.
    bins : int
        From 2 to 256.
    channel_axis : int, optional
        Where the descriptors are, if not last.
    """

    merge = MEAN
    coded = False
    sample: np.ndarray | None = None
    """For a block: the sample of the whole image."""

    def __init__(
        self, values: ArrayLike, bins: int = 8, *, channel_axis: int | None = None
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        self.bins = check_count(bins, "bins", 2, 256)

    @classmethod
    def from_codes(cls, codes: ArrayLike, bins: int) -> Self:
        """Take an image that already holds each descriptor's bin, from 0 to ``bins - 1``."""
        marginals = cls(codes, bins)
        marginals.coded = True
        return marginals

    @classmethod
    def from_values(cls, values: ArrayLike) -> Self:
        """Take ready shares or counts of shape (nodes, descriptors, bins)."""
        array = cls._ready(values)
        if array.ndim != 3:
            raise ValueError(f"values must be (nodes, descriptors, bins), not {array.shape}")
        return super().from_values(normalised(array, "a histogram"))

    def measure(self, samples: Pixels) -> Self:
        """Bin the descriptors and count them."""
        if self.coded:
            codes, _ = _as_codes(self.pixels, samples, self.bins)
        else:
            values = samples.take(self.pixels)
            sample = values[sample_of(samples.owners)] if self.sample is None else self.sample
            codes = bin_codes(values, quantile_edges(np.asarray(sample, values.dtype), self.bins))
        collected = self.filled((codes.shape[1], self.bins), samples.shares(codes, self.bins))
        collected.sample = None
        return collected


def sample_of(owners: np.ndarray) -> np.ndarray:
    """The positions of a fixed, well spread sample of the pixels that have an owner."""
    if owners.min() >= 0:
        return spread_ranks(len(owners))
    inside = np.flatnonzero(owners >= 0)
    return inside[spread_ranks(len(inside))]


def spread_ranks(count: int) -> np.ndarray:
    """Which of so many pixels `sample_of` takes."""
    ranks = np.arange(min(count, _QUANTILE_SAMPLE))
    if count > _QUANTILE_SAMPLE:  # golden-ratio steps fall in with no row length
        ranks = np.sort(ranks * 0.6180339887498949 % 1 * count).astype(np.int64)
    return ranks


def quantile_edges(sample: np.ndarray, bins: int) -> np.ndarray:
    """The (bins - 1, descriptors) values above which each further bin starts."""
    ranks = (np.arange(1, bins) * len(sample) - 1) // bins
    edges = np.ascontiguousarray(np.sort(np.ascontiguousarray(sample.T))[:, ranks].T)
    repeated = np.diff(edges, axis=0, append=sample.max(0, keepdims=True)) == 0
    first = np.diff(edges, axis=0, prepend=-np.inf) > 0
    return np.where(repeated & first, np.nextafter(edges, -np.inf), edges)


def bin_codes(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many of its column's edges each value exceeds."""
    codes = np.zeros(values.shape, np.uint8)
    tiled = np.tile(edges.astype(values.dtype), -(-1024 // values.shape[1]))
    job = functools.partial(_count_edges, values.reshape(-1), tiled, codes.reshape(-1))
    width = values.shape[1]
    thread_map(job, [(a * width, b * width) for a, b in spans(len(values), 50_000)])
    return codes


@kernel
def _count_edges(
    values: np.ndarray, edges: np.ndarray, codes: np.ndarray, span: tuple[int, int]
) -> None:
    for start in range(span[0], span[1], edges.shape[1]):
        stop = min(start + edges.shape[1], span[1])
        run, out = values[start:stop], codes[start:stop]
        for k in range(len(edges)):
            for i in range(len(run)):
                out[i] += run[i] > edges[k, i]


def _as_codes(pixels: np.ndarray, samples: Pixels, limit: int) -> tuple[np.ndarray, int]:
    """Class numbers as a narrow (n_samples, columns) array, and the highest plus one."""
    codes = pixels.reshape(len(samples.owners), -1)
    if samples.owners.min() < 0:
        codes = np.where(samples.owners[:, None] < 0, codes.dtype.type(0), codes)
    if codes.dtype.kind == "f":
        codes = as_integers(samples.take(codes), "an image of classes")
    low, high = int(codes.min()), int(codes.max())
    if low < 0 or high >= limit:
        raise ValueError(
            f"classes must be numbered from 0 to {limit - 1}, but run from {low} to {high}; "
            "renumber them, or pass mask= to leave out unclassified pixels"
        )
    return np.ascontiguousarray(codes, np.uint8 if high < 256 else np.uint16), high + 1
