"""The markers of a lattice that hit a region: grains on its pixels, or test lines through it.

Each marker is one bit, so a union of regions is the union of their bits, whatever their shapes.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rag_hier._checks import check_memory
from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import records
from rag_hier.stats._bricks import BRICK, WORDS, common_bits, unite, weigh, weigh_shared
from rag_hier.stats._parts import Part, gather_items, with_room
from rag_hier.stats._runs import Runs, runs_of
from rag_hier.stats._samples import Pixels
from rag_hier.stats._sorted import sort
from rag_hier.stats._summary import Shape, Summary

_LAYOUT = records(
    moves=(int, (3, 3)),  # as in a Family
    counts=(int, 3),  # how many markers there are along u, v and w
    shifts=(int, 3),  # the base-2 logarithms of the sides of a brick
    jumps=(int, 3),  # the step in keys to the next brick
    first_key=int,
    weight=int,
    start=int,  # its lines of the stencil
    stop=int,
)


class Family(NamedTuple):
    """Markers that differ by a translation, numbered by three integers (u, v, w).

    Attributes
    ----------
    weight : float
        The measure that each of them stands for.
    moves : (3, 3) array of int
        Times (z, y, x), how the numbers change with the pixel. A step along x can only raise w.
    stencil : (k, 4) array of int
        The markers that hit pixel (0, 0, 0): u, v, and the start and stop of a range of w.
    """

    weight: float
    moves: np.ndarray
    stencil: np.ndarray

    def frame(self, extent: np.ndarray, window: bool) -> tuple[np.ndarray, np.ndarray]:
        """The first (u, v, w) that hits an image, or that lies in it; and how many there are."""
        stencil = np.array([[0, 0, 0, 1]]) if window else self.stencil
        first = stencil[:, :3].min(0) + self.moves.clip(max=0) @ (extent - 1)
        last = (stencil[:, [0, 1, 3]] - [0, 0, 1]).max(0) + self.moves.clip(0) @ (extent - 1)
        return first, last + 1 - first


@kernel
def _merge_hits(a: Part, b: Part, out: Part) -> int:
    bricks = out.items.view(np.int64)
    size = unite(a.items.view(np.int64), b.items.view(np.int64), bricks)
    out.row[0] = weigh(bricks[:size])
    return size


class Hits(Summary):
    """The markers of some families that hit a region.

    The value has their ``measure``, in steps of `unit`, and their ``bricks``: integers, kept in
    the bytes of floats. Weights are whole numbers, so every sum is exact.

    Parameters
    ----------
    families : list of Family
    shape : tuple of int
        That of the whole image.
    window : bool
        For grains: keep only those whose germ lies in the image.
    """

    merge = staticmethod(_merge_hits)
    ragged = True

    def __init__(self, families: Sequence[Family], shape: Shape, *, window: bool = False) -> None:
        frames = [family.frame(np.array((1, *shape)[-3:]), window) for family in families]
        firsts, sizes = np.array(frames).swapaxes(0, 1)
        weights, counts = np.array([(f.weight, len(f.stencil)) for f in families]).T
        self.unit = 2.0 ** (math.frexp(weights @ sizes.prod(1, float))[1] - 52)
        shifts = np.where(sizes[:, :1] > 1, [3, 3, 3], [0, 5, 4])
        spans = np.cumprod(((sizes - 1 >> shifts) + 1)[:, ::-1], axis=1)
        self.n_keys, self.most_keys = int(spans[:, 2].sum()), int(spans[:, 2].max())
        self.layouts = layouts = np.zeros(len(families), _LAYOUT)
        layouts["moves"] = [family.moves for family in families]
        layouts["counts"], layouts["shifts"] = sizes, shifts
        layouts["jumps"] = np.c_[spans[:, 1], spans[:, 0], np.ones(len(spans))]
        layouts["first_key"] = spans[:, 2].cumsum() - spans[:, 2]
        layouts["weight"] = np.rint(weights / self.unit)
        layouts["start"], layouts["stop"] = counts.cumsum() - counts, counts.cumsum()
        self.stencil = np.vstack([family.stencil for family in families]).astype(np.int64)
        self.stencil -= firsts[:, [0, 1, 2, 2]].repeat(counts.astype(int), axis=0)
        self.key = "Hits", self.unit, layouts.tobytes(), self.stencil.tobytes()

    @property
    def fields(self) -> dict[str, Shape]:
        """The total weight."""
        return {"measure": ()}

    @property
    def listed(self) -> tuple[str, int]:
        """The numbers of each brick."""
        return "bricks", BRICK

    def measure(self, samples: Pixels) -> Self:
        """Slide the stencils along each run of pixels."""
        least = 2 * len(self.layouts) + np.ptp(self.stencil[:, 2:], axis=1).sum() / 400
        need = 24.0 * BRICK * least * len(samples)
        check_memory(need, "these markers", "use smaller grains, or fewer directions or regions")
        runs, weights = runs_of(samples), np.empty(len(samples))

        def job(sizes: np.ndarray, span: tuple[int, int]) -> np.ndarray:
            canvas = np.zeros((self.most_keys, WORDS + 1), np.int64)
            return _collect(runs, self.layouts, self.stencil, canvas, weights, sizes, span)

        ragged = gather_items(job, len(samples))
        return self.filled((), weights, *ragged)

    @functools.cached_property
    def of_domain(self) -> float:
        """The measure of the markers that hit any region."""
        bricks = self.items.view(np.int64).reshape(-1, BRICK)
        return _weigh_all(bricks, np.zeros((self.n_keys, WORDS), np.int64))


@inline
def joint_hits(a: Any, b: Any) -> float:
    """The measure of the markers that hit either of two regions, from their values of `Hits`."""
    return a.measure + b.measure - weigh_shared(a.bricks.view(np.int64), b.bricks.view(np.int64))


@kernel
def _weigh_all(bricks: np.ndarray, seen: np.ndarray) -> float:
    total = 0
    for brick in bricks:
        words = seen[brick[0]]
        total += brick[1] * (common_bits(brick, 2, brick, 2) - common_bits(brick, 2, words, 0))
        for c in range(WORDS):
            words[c] |= brick[2 + c]
    return float(total)


@kernel(allocates=True)
def _collect(
    runs: Runs,
    layouts: np.ndarray,
    stencil: np.ndarray,
    canvas: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    span: tuple[int, int],
) -> np.ndarray:
    """Paint each region on a canvas of all bricks, and take off those that it touched."""
    items, used, touched = np.empty(0), 0, np.empty(len(canvas) + 1, np.int64)
    for node in range(span[0], span[1]):
        places, first = runs.places[runs.offsets[node] : runs.offsets[node + 1]], used
        for layout in layouts:
            count = _paint(layout, stencil[layout.start : layout.stop], places, canvas, touched)
            items = with_room(items, used, BRICK * count)
            _take_off(layout, canvas, touched[:count], items[used:].view(np.int64))
            used += BRICK * count
        sizes[node], weights[node] = used - first, weigh(items[first:used].view(np.int64))
    return items[:used]


@routine
def _paint(layout: Any, stencil: Any, places: Any, canvas: np.ndarray, touched: np.ndarray) -> int:
    """Set the bits of some runs; list the bricks that they touch, and return how many."""
    moves, jumps, count = layout.moves, layout.jumps, 0
    (shift_u, shift_v, shift_w), (size_u, size_v, size_w) = layout.shifts, layout.counts
    for run in places:
        z, y = run[0], run[1]
        u0, v0 = moves[0, 0] * z + moves[0, 1] * y, moves[1, 0] * z + moves[1, 1] * y
        w0 = moves[2, 0] * z + moves[2, 1] * y
        first, last = w0 + moves[2, 2] * run[2], w0 + moves[2, 2] * run[3]
        for k in range(len(stencil)):
            u, v = u0 + stencil[k, 0], v0 + stencil[k, 1]
            if 0 <= u < size_u and 0 <= v < size_v:
                key = (u >> shift_u) * jumps[0] + (v >> shift_v) * jumps[1]
                bit = (_low_bits(u, shift_u) << shift_v | _low_bits(v, shift_v)) << shift_w
                ends = max(first + stencil[k, 2], 0), min(last + stencil[k, 3], size_w)
                count = _paint_row(canvas, key, bit, ends, shift_w, touched, count)
    return count


@inline
def _low_bits(number: int, count: int) -> int:
    return number & (1 << count) - 1


@inline
def _paint_row(
    canvas: np.ndarray, key: int, bit: int, ends: Any, shift: int, touched: np.ndarray, count: int
) -> int:
    """Set a range of w in the row that starts at this bit of the brick with this key."""
    start, stop = ends
    while start < stop:
        end, at = min(stop, (start >> shift) + 1 << shift), np.uint64(key + (start >> shift))
        mask = (1 << end - start) - 1 << (bit & 63) + _low_bits(start, shift)
        canvas[at, np.uint64(bit >> 6)] |= mask
        if canvas[at, WORDS] == 0:
            touched[count], canvas[at, WORDS], count = at, 1, count + 1
        start = end
    return count


@routine
def _take_off(layout: Any, canvas: np.ndarray, touched: np.ndarray, out: np.ndarray) -> None:
    sort(touched)
    for k in range(len(touched)):
        brick, words = out[BRICK * k :], canvas[touched[k]]
        brick[0], brick[1], words[WORDS] = layout.first_key + touched[k], layout.weight, 0
        for c in range(WORDS):
            brick[2 + c], words[c] = words[c], 0
