"""Where a region lies."""

from typing import Any, Self

import numpy as np

from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import MAX, MEAN, MIN, Summary


class Centroid(Summary):
    """The mean position of the pixel centres: index times spacing, axis by axis.

    Examples
    --------
    >>> import rag_hier as rh
    >>> rh.RegionGraph.from_labels([[1, 1, 2]], stats={"centre": Centroid()})["centre"]
    array([[0. , 0.5],
           [0. , 2. ]])
    """

    merge = MEAN

    def __init__(self) -> None:
        pass

    def measure(self, samples: Pixels) -> Self:
        """Average each coordinate."""
        centres = np.hstack([samples.mean(index) for index in samples.positions()])
        return self.filled(centres.shape[1:], centres * samples.spacing)


class BoundingBox(Summary):
    """The box around a region: every axis's start, then every axis's stop, times the spacing.

    As in scikit-image's ``regionprops``, a stop is one past the last index.
    """

    def __init__(self) -> None:
        pass

    def blocks(self) -> list[tuple[Any, int]]:
        """Starts merge by their minimum, stops by their maximum."""
        return [(MIN, self.size // 2), (MAX, self.size - self.size // 2)]

    def measure(self, samples: Pixels) -> Self:
        """Find the extremes of each coordinate."""
        ends = [(samples.reduce(i, MIN), samples.reduce(i, MAX) + 1) for i in samples.positions()]
        starts, stops = (np.hstack(side) * samples.spacing for side in zip(*ends, strict=True))
        return self.filled((2 * len(ends),), np.c_[starts, stops])
