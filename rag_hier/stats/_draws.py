"""The values of a region's pixels themselves: all of them, or a random sample."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count
from rag_hier._jit import inline, kernel
from rag_hier.stats._parts import Part
from rag_hier.stats._samples import Pixels
from rag_hier.stats._summary import Shape, Summary


@kernel
def _merge_draws(a: Part, b: Part, out: Part) -> int:
    """Interleave two sorted lists, add up the shares of equal lines, and stop at the limit."""
    limit, width = a.row[2], int(a.row[3])
    p, q, i, j, size = a.items, b.items, 0, 0, 0
    while (i < len(p) or j < len(q)) and not 0 < limit * width <= size:
        order = -1 if j == len(q) else 1 if i == len(p) else _compare(p[i:], q[j:], width - 1)
        for c in range(width - 1):
            out.items[size + c] = p[i + c] if order <= 0 else q[j + c]
        i, j, size = i + width * (order <= 0), j + width * (order >= 0), size + width
        weight_p = p[i - 1] * a.weight if order <= 0 else 0.0
        out.items[size - 1] = (weight_p + (q[j - 1] * b.weight if order >= 0 else 0.0)) / out.weight
    for end in range(width, size + 1 if limit else 0, width):
        out.items[end - 1] = width / size
    out.row[0], out.row[1] = size // width, out.items[size - width]
    out.row[2], out.row[3] = limit, width
    return size


@inline
def _compare(u: np.ndarray, v: np.ndarray, count: int) -> int:
    for c in range(count):
        if u[c] != v[c]:
            return -1 if u[c] < v[c] else 1
    return 0


class Sample(Summary):
    """The values at some random pixels of a region, or at all of them.

    Each pixel draws a ticket once, and a region keeps the pixels with the lowest tickets. So the
    sample of a union is again uniform, and equals the one that would be drawn afresh.

    The value has a ``count`` and ``draws``, with that many lines: a ticket, the channels, and the
    share of the region that the line stands for. ``last_ticket`` is the highest of the tickets.

    Parameters
    ----------
    values : array
        An image of the labels' shape, with or without a further axis of channels.
    size : int or None
        The most pixels to keep. None keeps every distinct value, with ticket 0, in sorted order.
    rng : int
        The seed of the tickets.
    channel_axis : int, optional
        Where the channels are, if not last.

    Examples
    --------
    >>> import rag_hier as rh
    >>> stats = {"pixels": Sample([[7, 3, 7, 7]], size=None)}
    >>> rh.RegionGraph.from_labels([[1, 1, 1, 1]], stats=stats)["pixels"].draws[0]
    array([[0.  , 3.  , 0.25],
           [0.  , 7.  , 0.75]])
    """

    merge = staticmethod(_merge_draws)
    ragged = True

    def __init__(
        self,
        values: ArrayLike,
        size: int | None = 64,
        *,
        rng: Any = 0,
        channel_axis: int | None = None,
    ) -> None:
        super().__init__(values, channel_axis=channel_axis)
        self.limit = 0 if size is None else check_count(size, "size")
        self.seed = np.random.default_rng(rng).integers(2**63, dtype=np.uint64)

    @classmethod
    def from_values(cls, values: ArrayLike) -> Self:
        """Take one value or vector per node, which all its pixels have."""
        array = cls._ready(values)
        lines = np.c_[np.zeros(len(array)), array.reshape(len(array), -1), np.ones(len(array))]
        return cls(0, size=None)._holding(lines, np.arange(len(array)), len(array))

    @property
    def fields(self) -> dict[str, Shape]:
        """The number of lines, and the ticket of the last."""
        return {"count": (), "last_ticket": ()}

    @property
    def hidden(self) -> int:
        """The most lines to keep, or 0, and their width."""
        return 2

    @property
    def listed(self) -> tuple[str, int]:
        """A ticket, the channels and a share."""
        return "draws", math.prod(self.shape) + 2

    def measure(self, samples: Pixels) -> Self:
        """Sort the pixels of each region, by ticket or by value."""
        values, inside = samples.take(self.pixels), np.flatnonzero(samples.owners >= 0)
        if not self.limit:
            order = inside[np.lexsort((*values[inside].T[::-1], samples.owners[inside]))]
            owners, values = samples.owners[order], values[order]
            new = np.r_[True, (owners[1:] != owners[:-1]) | (values[1:] != values[:-1]).any(1)]
            shares = np.bincount(np.cumsum(new) - 1) / samples.totals[owners[new]]
            return self._holding(np.c_[0 * shares, values[new], shares], owners[new], len(samples))
        tickets, kept = _tickets(samples, self.seed), np.minimum(samples.totals, self.limit)
        chosen = inside[_lowest(tickets[inside], samples.owners[inside], self.limit)]
        lines = np.c_[tickets[chosen], values[chosen], 1 / kept[samples.owners[chosen]]]
        return self._holding(lines, samples.owners[chosen], len(samples))

    def _holding(self, lines: np.ndarray, owners: np.ndarray, n_owners: int) -> Self:
        counts, width = np.bincount(owners, minlength=n_owners), lines.shape[1]
        rows = np.c_[
            counts, lines[counts.cumsum() - 1, 0], np.tile([self.limit, width], (n_owners, 1))
        ]
        return self.filled((width - 2,), rows, lines.reshape(-1), np.r_[0, counts.cumsum()] * width)

    def check(self) -> None:
        """Require whole lines of the stated width, at least one per region."""
        width = self.listed[1]
        fits = (self.rows[:, 0] * width == np.diff(self.offsets)) & (self.rows[:, 3] == width)
        if not fits.all() or (self.offsets % width).any() or self.rows[:, 0].min() < 1:
            raise ValueError("its samples of pixels are damaged")


def _tickets(samples: Pixels, seed: np.uint64) -> np.ndarray:
    """A number in [0, 1) for each pixel, scrambled from its place in the whole image."""
    state: Any = seed
    places: Any = np.indices(samples.node_map.shape, np.uint64, sparse=True)
    for index, start in zip(places, samples.origin, strict=True):
        state = state + (index + np.uint64(start)) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
            state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)  # SplitMix64's mixer
    return (state.reshape(-1) >> np.uint64(11)) / 2.0**53


def _lowest(tickets: np.ndarray, owners: np.ndarray, limit: int) -> np.ndarray:
    """The places of each owner's lowest tickets, by owner and then by ticket."""
    order = np.argsort(tickets)
    ranked = np.sort(owners[order].astype(np.int64) << 32 | np.arange(len(order)))
    kept = np.ones(len(order), bool)
    kept[limit:] = ranked[limit:] >> 32 != ranked[:-limit] >> 32
    return order[ranked[kept] & 0xFFFFFFFF]
