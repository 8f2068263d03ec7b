"""The one scan of the pixels: find the faces between regions, and the edges that they form.

Faces are put in order of their lower node by a counting sort. That leaves each node's few
neighbours to be told apart, so no hash table is needed, and the edges come out sorted. The order
of the faces does not depend on the number of threads.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from rag_hier._checks import MAX_INDEX, as_volume
from rag_hier._jit import inline, kernel, spans, thread_map
from rag_hier.graph._bits import WORD, differing, lowest_bit
from rag_hier.stats._samples import Faces

MOST_GAP = 1000
_GRAIN = 150_000


class _Found(NamedTuple):
    """For each face: its higher node (later, its edge), its first pixel and the way onward."""

    other: np.ndarray
    pixel: np.ndarray
    way: np.ndarray


def scan_faces(
    node_map: np.ndarray,
    n_nodes: int,
    spacing: tuple[float, ...],
    connectivity: int,
    gap: int,
    core: tuple[slice, ...] = (),
) -> tuple[np.ndarray, np.ndarray, Faces]:
    """The (E, 2) edges in sorted order, their lengths, and their faces.

    With a `core`, only the faces whose first pixel lies in that box count.
    """
    volume = as_volume(node_map)
    sides = (*[slice(None)] * (3 - len(core)), *core)
    box = np.array([side.indices(n)[:2] for side, n in zip(sides, volume.shape, strict=True)])
    ways, sizes = _ways(node_map.shape, spacing, connectivity, gap)
    found, ends = _sorted_faces(volume, n_nodes, ways, box)
    even = len(set(sizes)) < 2
    edges, totals = _number_edges(found, ends, np.ones_like(sizes) if even else sizes)
    jumps = ways[:, :3] @ np.array(volume.strides) // volume.itemsize * ways[:, 3]
    per_face = np.empty(0) if even else sizes[found.way]
    faces = Faces(node_map, spacing, found.other, totals, per_face, found.pixel, found.way, jumps)
    return edges, totals * sizes[:1] if even else totals, faces


def _ways(
    shape: tuple[int, ...], spacing: tuple[float, ...], connectivity: int, gap: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each way to a later pixel, as a unit step (z, y, x) and a number of steps; and its size."""
    across = [math.prod(np.delete(spacing, axis)) for axis in range(len(shape))]
    mean = across[0] if len(set(across)) == 1 else sum(across) / len(across)
    ways, sizes = [], []
    for step in itertools.product((-1, 0, 1), repeat=len(shape)):
        axes = np.flatnonzero(step)
        if step > (0,) * len(shape) and len(axes) <= connectivity:
            bridged = int(gap * min(spacing) / max(spacing[axis] for axis in axes) + 1e-9)
            for count in range(1, min(bridged + 2, *(shape[axis] for axis in axes))):
                ways.append((0, *step, count)[-4:])
                sizes.append(across[axes[0]] if len(axes) == count == 1 else mean)
    return np.array(ways, np.int64).reshape(-1, 4), np.array(sizes)


def _sorted_faces(
    volume: np.ndarray, n_nodes: int, ways: np.ndarray, box: np.ndarray
) -> tuple[_Found, np.ndarray]:
    """All faces, by lower node, and where each node's start and end."""
    slabs = spans(volume.size // volume.shape[2], -(-max(_GRAIN, n_nodes) // volume.shape[2]))
    cursors = np.zeros((len(slabs), n_nodes), np.int64)

    def sweep(size: int) -> _Found:
        found = _Found(
            np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.uint16)
        )
        job = functools.partial(_sweep, volume, volume.reshape(-1), ways, box, found)
        thread_map(lambda t: job(slabs[t], cursors[t]), range(len(slabs)))
        return found

    sweep(0)
    ends = np.concatenate([[0], np.cumsum(cursors.sum(0))])
    if ends[-1] > MAX_INDEX:
        raise ValueError(f"the labels have over {MAX_INDEX:,} faces; pass them as a Dask array")
    start = ends[:-1]
    for cursor in cursors:
        cursor[:], start = start, start + cursor
    return sweep(ends[-1]), ends


@kernel
def _sweep(
    volume: np.ndarray,
    nodes: np.ndarray,
    ways: np.ndarray,
    box: np.ndarray,
    found: _Found,
    slab: tuple[int, int],
    cursor: np.ndarray,
) -> None:
    """Advance the cursor of each face's lower node, and store the face there if there is room."""
    nz, ny, nx = volume.shape
    for row in range(slab[0], slab[1]):
        z, y = divmod(row, ny)
        owned = box[0, 0] <= z < box[0, 1] and box[1, 0] <= y < box[1, 1]
        for w in range(len(ways) if owned else 0):
            dz, dy, dx, count = ways[w, 0], ways[w, 1], ways[w, 2], ways[w, 3]
            if z + dz * count >= nz or not 0 <= y + dy * count < ny:
                continue
            step, first = (dz * ny + dy) * nx + dx, row * nx + max(box[2, 0], -dx * count)
            stop = row * nx + min(box[2, 1], nx - dx * count)
            for start in range(first, stop, WORD):
                here, there = nodes[start:], nodes[start + step * count :]
                bits = differing(here, there, min(WORD, stop - start))
                while bits:
                    x, bits = lowest_bit(bits), bits & (bits - np.uint64(1))
                    u, v = here[np.uint64(x)], there[np.uint64(x)]
                    if (u | v) >= 0 and (count == 1 or _is_gap(nodes, start + x, step, count)):
                        _note(found, cursor, u, v, start + x, w)


@inline
def _note(found: _Found, cursor: np.ndarray, u: int, v: int, pixel: int, way: int) -> None:
    lower = np.uint32(min(u, v))
    f = np.uint64(cursor[lower])
    cursor[lower] += 1
    if len(found.way):
        found.other[f], found.pixel[f], found.way[f] = max(u, v), pixel, way


@inline
def _is_gap(nodes: np.ndarray, pixel: int, step: int, count: int) -> bool:
    between = 1
    while between < count and nodes[pixel + between * step] < 0:
        between += 1
    return between == count


def _number_edges(
    found: _Found, ends: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each face's higher node by its edge. Return the edges and their summed sizes."""
    n_nodes = len(ends) - 1
    splits = np.searchsorted(ends, [start for start, _ in spans(ends[-1], _GRAIN)]).tolist()
    groups = list(itertools.pairwise([*splits, n_nodes]))

    def number(group: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        most = ends[group[1]] - ends[group[0]] + 1
        edges, totals = np.empty((most, 2), np.int32), np.empty(most)
        count = _edges_of(group, ends, found, sizes, np.full(n_nodes, -1, np.int32), edges, totals)
        return edges[:count], totals[:count]

    edges, totals = zip(*thread_map(number, groups), strict=True)
    for (first, last), earlier in zip(
        groups[1:], itertools.accumulate(map(len, edges)), strict=False
    ):
        found.other[ends[first] : ends[last]] += earlier
    return np.concatenate(edges), np.concatenate(totals)


@kernel
def _edges_of(
    group: tuple[int, int],
    ends: np.ndarray,
    found: _Found,
    sizes: np.ndarray,
    edge_to: np.ndarray,
    edges: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Number the edges of a run of lower nodes from 0, and return how many there are."""
    count = 0
    for node in range(group[0], group[1]):
        first, faces = count, found.other[ends[node] : ends[node + 1]]
        for f in range(len(faces)):
            other = np.uint32(faces[f])
            edges[np.uint64(count), 1] = other
            count += edge_to[other] < first
            edge_to[other] = first
        _sort(edges[first:count, 1])
        for edge in range(first, count):
            edges[edge, 0], totals[edge], edge_to[edges[edge, 1]] = node, 0.0, edge
        ways = found.way[ends[node] :]
        for f in range(len(faces)):
            faces[f] = edge_to[np.uint32(faces[f])]
            totals[np.uint32(faces[f])] += sizes[ways[f]]
    return count


@inline
def _sort(values: np.ndarray) -> None:
    """Shell's sort: plain insertion for the usual few neighbours, and no trouble on a hub."""
    stride = 1
    while stride < len(values) // 12:
        stride = 3 * stride + 1
    while stride:
        for i in range(stride, len(values)):
            value, j = values[i], i
            while j >= stride and values[j - stride] > value:
                values[j] = values[j - stride]
                j -= stride
            values[j] = value
        stride //= 3
