"""Statistics of the faces between two regions."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_count, check_number
from rag_hier.stats._histograms import normalised
from rag_hier.stats._moments import Reduction
from rag_hier.stats._samples import FACES, Faces
from rag_hier.stats._summary import MAX, MEAN, MIN, Summary


class OnFaces(Summary):
    """A statistic of boundaries, whose samples are faces."""

    of = "boundary"
    face = "mean"

    def __init__(
        self, values: ArrayLike, *, face: str | None = None, channel_axis: int | None = None
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        self.face = face or self.face
        check_choice(self.face, "face", FACES)


class BoundaryMean(OnFaces, Reduction):
    """The mean along a boundary, each face weighted by its size.

    Parameters
    ----------
    values : array
        An image of the labels' shape, usually a gradient or a boundary probability.
    face : {"mean", "max", "min", "difference"}, optional
        How the two pixels of a face make one sample; "mean" by default. "difference" is their
        absolute difference, which needs no gradient image.
    channel_axis : int, optional
        Where the channels are, if there are any and they are not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> edge = BoundaryMean([[0, 2], [4, 6]])
    >>> rh.RegionGraph.from_labels([[1, 2], [1, 2]], stats={"edge": edge})["edge"]
    array([3.])
    """

    merge = MEAN


class BoundaryMin(OnFaces, Reduction):
    """The lowest sample along a boundary.

    Parameters are those of `BoundaryMean`, but `face` defaults to "max". That gives the saddle:
    the level at which a flood passes from one region to the other.
    """

    merge = MIN
    face = "max"


class BoundaryMax(OnFaces, Reduction):
    """The highest sample along a boundary. Parameters are those of `BoundaryMean`."""

    merge = MAX


class BoundaryHistogram(OnFaces):
    """The share of a boundary in each of some equal bins; what `BoundaryQuantile` reads.

    Parameters
    ----------
    values : array
        An image of one channel.
    bins : int
    range : (float, float), optional
        The ends of the bins; by default, those of the samples. Samples beyond go to the end bins.
    face : {"mean", "max", "min", "difference"}, optional
        As for `BoundaryMean`.
    """

    merge = MEAN

    def __init__(
        self,
        values: ArrayLike,
        bins: int = 64,
        range: tuple[float, float] | None = None,
        *,
        face: str | None = None,
    ) -> None:
        super().__init__(values, face=face)
        self.bins = check_count(bins, "bins", 1, 2**16)
        self.range = None if range is None else _as_range(range)

    @classmethod
    def from_values(cls, values: ArrayLike, range: tuple[float, float] = (0.0, 1.0)) -> Self:
        """Take a row of shares or counts per edge, on equal bins over `range`."""
        array = cls._ready(values)
        if array.ndim != 2:
            raise ValueError(f"values must have shape (edges, bins), not {array.shape}")
        return cls(0, array.shape[1], range)._binned(normalised(array, "a histogram"), range)

    @property
    def hidden(self) -> int:
        """The two ends of the range."""
        return 2

    def measure(self, samples: Faces) -> Self:
        """Bin the faces."""
        if self.channels(samples):
            raise ValueError("BoundaryHistogram takes one channel; make one statistic for each")
        values = samples.take(self.pixels, self.face)
        low, high = self.range or ((values.min(), values.max()) if len(values) else (0.0, 1.0))
        places = (values - low) / (high - low or 1.0) * self.bins
        codes = places.clip(0, self.bins - 1).astype(np.uint16)
        return self._binned(samples.shares(codes, self.bins), (low, high))

    def _binned(self, shares: np.ndarray, ends: tuple[float, float]) -> Self:
        return self.filled((self.bins,), np.c_[shares, np.tile(ends, (len(shares), 1))])


def _as_range(ends: tuple[float, float]) -> tuple[float, float]:
    low = check_number(ends[0], "the start of range")
    return low, check_number(ends[1], "the end of range", low)
