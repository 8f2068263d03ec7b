"""How many pairs of pixels are closer than a distance, within a region and between two.

A region's state is a sparse vector, keyed by the initial regions and merged by sums. Its line for
initial region j has j; the number of close pairs of a pixel here and one in j; and, if j is part
of this region, the number of close pairs that j has anywhere. Once those two agree, nothing
outside is close to j, and the line is dropped. So the state grows like the border, not the area.
"""

import functools
import math
from typing import Any, Self

import numpy as np

from rag_hier._checks import as_volume, check_memory, check_positive
from rag_hier._jit import inline, kernel, routine
from rag_hier.stats._parts import Part, gather_items, with_room
from rag_hier.stats._runs import Runs, runs_of
from rag_hier.stats._samples import Pixels
from rag_hier.stats._sorted import seek, sort
from rag_hier.stats._summary import Shape, Summary

_ROUNDING = 1e-9


@kernel
def _merge_pairs(a: Part, b: Part, out: Part) -> int:
    p, q, i, j, size, between = a.items, b.items, 0, 0, 0, 0.0
    while i < len(p) or j < len(q):
        key = min(p[i] if i < len(p) else np.inf, q[j] if j < len(q) else np.inf)
        (count_p, total_p, i), (count_q, total_q, j) = _take(p, i, key), _take(q, j, key)
        between += count_p if total_q > 0 else 0.0
        line = out.items[size:]
        line[0], line[1], line[2] = key, count_p + count_q, total_p + total_q
        size += 3 * (line[1] != line[2])
    out.row[1], out.row[2] = a.row[1] + b.row[1], a.row[2] + b.row[2] + 2 * between
    out.row[0] = out.row[2] / out.row[1] ** 2
    return size


@inline
def _take(items: np.ndarray, i: int, key: float) -> tuple[float, float, int]:
    """The two counts of line i and the next place, if it has this key."""
    if i < len(items) and items[i] == key:
        return items[i + 1], items[i + 2], i + 3
    return 0.0, 0.0, i


class ClosePairs(Summary):
    """The probability that two random pixels of a region are closer than a distance.

    This is equation 10 of Jeulin (2016), the value's part ``within``: near 1 for a small, compact
    region. A pixel may pair with itself. The other parts are the number of ``pixels``, and the
    sparse ``counts`` from which `rag_hier.criteria.SetDistance` compares two regions.

    Parameters
    ----------
    distance : float
        Physical, between pixel centres.

    Examples
    --------
    >>> import rag_hier as rh
    >>> graph = rh.RegionGraph.from_labels([[1, 1, 1, 1, 2]], stats={"close": ClosePairs(1.5)})
    >>> graph["close"].within
    array([0.625, 1.   ])
    """

    merge = staticmethod(_merge_pairs)
    ragged = True
    by_blocks = False

    def __init__(self, distance: float) -> None:
        self.distance = check_positive(distance, "distance")
        self.key = "ClosePairs", self.distance

    @property
    def fields(self) -> dict[str, Shape]:
        """The probability, and the number of pixels."""
        return {"within": (), "pixels": ()}

    @property
    def hidden(self) -> int:
        """The number of close pairs within the region."""
        return 1

    @property
    def listed(self) -> tuple[str, int]:
        """The lines of the sparse vector."""
        return "counts", 3

    def measure(self, samples: Pixels) -> Self:
        """Count the close pairs of each run of pixels with the runs around it."""
        volume, n = as_volume(samples.node_map), len(samples)
        ball = _ball(self.distance, np.array((1, *samples.spacing)[-3:]), volume.shape)
        near = min(n, n * (2 * ball[:, 2] + 1).sum() / samples.totals.sum())
        check_memory(72.0 * n * near, "the table of close pairs", "use a shorter distance")
        within, ends = np.empty(n), _run_ends(volume)
        job = functools.partial(_count_pairs, runs_of(samples), volume, ends, ball, within)
        items, offsets = gather_items(job, n)
        rows = np.c_[within / samples.totals**2, samples.totals, within]
        return self.filled((), rows, items, offsets)

    def check(self) -> None:
        """Require whole lines."""
        if self.shape or (self.offsets % 3).any() or self.rows[:, 1].min() < 1:
            raise ValueError("its counts of close pairs are damaged")


def _ball(distance: float, spacing: np.ndarray, shape: Shape) -> np.ndarray:
    """The z, y and greatest x of each line of offsets shorter than the distance."""
    radius = min(distance, 2 * math.hypot(*spacing * shape)) * (1 - _ROUNDING)
    reach = np.minimum(radius // spacing, np.subtract(shape, 1)).astype(np.int64)
    z, y = np.mgrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1].reshape(2, -1)
    left = radius**2 - (z * spacing[0]) ** 2 - (y * spacing[1]) ** 2
    x = np.minimum(np.sqrt(left.clip(0)) // spacing[2], reach[2]).astype(np.int64)
    return np.c_[z, y, x][left >= 0]


@kernel(allocates=True)
def _run_ends(volume: np.ndarray) -> np.ndarray:
    """For each pixel, the last x of its run."""
    ends = np.empty(volume.shape, np.int32)
    for z in range(volume.shape[0]):
        for y in range(volume.shape[1]):
            line, end = volume[z, y], volume.shape[2] - 1
            for x in range(len(line) - 1, -1, -1):
                end = end if line[x] == line[end] else x
                ends[z, y, x] = end
    return ends


@kernel(allocates=True)
def _count_pairs(
    runs: Runs,
    volume: np.ndarray,
    ends: np.ndarray,
    ball: np.ndarray,
    within: np.ndarray,
    sizes: np.ndarray,
    span: tuple[int, int],
) -> np.ndarray:
    items, used = np.empty(0), 0
    counts, met = np.zeros(len(within), np.int64), np.empty(len(within) + 1, np.int64)
    for node in range(span[0], span[1]):
        n_met = 0
        for run in runs.places[runs.offsets[node] : runs.offsets[node + 1]]:
            for line in ball:
                z, y = run[0] + line[0], run[1] + line[1]
                if 0 <= z < volume.shape[0] and 0 <= y < volume.shape[1]:
                    n_met = _meet(run, line[2], volume[z, y], ends[z, y], counts, met, n_met)
        items, within[node], total = with_room(items, used, 3 * n_met), counts[node], 0
        sort(met[:n_met])
        for other in met[:n_met]:
            total += counts[other]
        for other in met[:n_met]:
            items[used], items[used + 1] = other, counts[other]
            items[used + 2], counts[other], used = total * (other == node), 0, used + 3
        sizes[node] = 3 * n_met
    return items[:used]


@inline
def _meet(run: Any, reach: int, line: Any, ends: Any, counts: Any, met: Any, n_met: int) -> int:
    """Count the pairs of a run with each run of one line that lie within `reach` along it."""
    x, stop = max(run[2] - reach, 0), min(run[3] + reach + 1, len(line))
    while x < stop:
        other, after = line[np.uint64(x)], ends[np.uint64(x)] + 1
        if other >= 0:
            met[n_met], n_met = other, n_met + (counts[other] == 0)
            counts[other] += _pairs_up_to(run, x, after, reach) - _pairs_up_to(
                run, x, after, -reach - 1
            )
        x = after
    return n_met


@inline
def _pairs_up_to(run: Any, start: int, stop: int, lead: int) -> int:
    """The pairs of an x in the run and an x' from start to stop with x' - x ≤ lead."""
    high, low = run[3] + lead + 1, run[2] + lead
    return (
        _triangle(high - start)
        - _triangle(low - start)
        - _triangle(high - stop)
        + _triangle(low - stop)
    )


@inline
def _triangle(side: int) -> int:
    return max(side, 0) * (side + 1) >> 1


@routine
def pairs_between(a: np.ndarray, b: np.ndarray) -> float:
    """The number of close pairs between two regions, from their ``counts``."""
    if len(a) < len(b):
        a, b = b, a
    i, total = 0, 0.0
    for j in range(len(b)):
        if b[j, 2] > 0:
            i = seek(a, i, 0, b[j, 0])
            total += a[i, 1] if i < len(a) and a[i, 0] == b[j, 0] else 0.0
    return total
