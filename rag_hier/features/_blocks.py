"""Run code that was written for arrays in memory on each block of some Dask arrays.

Dask moves the halos and schedules the work. This module only tells a function where its block
lies, and keeps small results, one per block, in arrays of objects.
"""

import functools
import itertools
import math
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rag_hier._checks import is_lazy
from rag_hier._jit import n_threads, one_thread
from rag_hier.features._grid import Box, clipped, extent, grown, within

Chunks = tuple[tuple[int, ...], ...]

MOST_PIXELS = 5_000_000
"""Larger blocks are split, since the work on one takes many times its size in memory."""


class Block(NamedTuple):
    """Where a block lies in the image: its own pixels, and those with the halo."""

    core: Box
    outer: Box

    @property
    def inner(self) -> Box:
        """The core, counted from the corner of `outer`."""
        return within(self.core, self.outer)


class Blocks(NamedTuple):
    """Some arrays cut into the same blocks, each with a halo that stops at the image's border."""

    chunks: Chunks
    halo: tuple[int, ...] = (0, 0, 0)
    windows: tuple[Any, ...] = ()

    @classmethod
    def of(cls, ndim: int, *arrays: Any, halo: ArrayLike = 0) -> Self:
        """Cut arrays with `ndim` spatial axes as the finest of them is cut. Some may be None."""
        from dask.array.overlap import ensure_minimum_chunksize, overlap

        chunks = finest_chunks(ndim, *arrays)
        widths = zip(np.ceil(np.broadcast_to(halo, ndim)).tolist(), chunks, strict=True)
        halo = tuple(int(min(width, sum(sizes))) for width, sizes in widths)
        chunks = tuple(map(ensure_minimum_chunksize, halo, chunks))
        depth = {axis: halo[axis] * (len(chunks[axis]) > 1) for axis in range(ndim)}
        windows = [cut(array, chunks) for array in arrays]
        if any(depth.values()):
            windows = [None if w is None else overlap(w, depth, "none") for w in windows]
        return cls(chunks, halo, tuple(windows))

    def plus(self, *arrays: Any) -> Self:
        """The same blocks, with further arrays that come with no halo."""
        return self._replace(windows=(*self.windows, *(cut(a, self.chunks) for a in arrays)))

    def map(self, function: Any, *extras: Any, dtype: DTypeLike, tail: Sequence[int] = ()) -> Any:
        """The Dask image whose blocks are ``function(block, *windows, *extras)``.

        Each extra holds one object per block, as `each` gives them. `tail` is the shape of a pixel.
        """
        return self._blockwise(function, extras, self.chunks, tail, np.dtype(dtype))

    def each(self, function: Any, *extras: Any) -> Any:
        """Like `map`, but for any kind of result: a Dask array with one object per block."""
        ones = tuple((1,) * len(sizes) for sizes in self.chunks)
        return self._blockwise(function, extras, ones, (), np.dtype(object))

    def places(self) -> np.ndarray:
        """The `Block` at each place of the grid."""
        shape = list(map(sum, self.chunks))
        ends = (itertools.pairwise([0, *itertools.accumulate(sizes)]) for sizes in self.chunks)
        cores = itertools.product(*([slice(*pair) for pair in axis] for axis in ends))
        blocks = (Block(c, clipped(grown(c, self.halo[: len(c)]), shape)) for c in cores)
        return np.fromiter(blocks, object).reshape(list(map(len, self.chunks)))

    def _blockwise(
        self, function: Any, extras: Any, chunks: Chunks, tail: Sequence[int], dtype: np.dtype
    ) -> Any:
        import dask
        import dask.array as da

        axes, places = "zyx"[-len(chunks) :], self.places()
        job = _Job(function, len(self.windows), dtype.hasobject, places.size >= n_threads())
        inputs: list[Any] = [dask.delayed(job, name=_key("job"), traverse=False), None]
        for i, given in enumerate([cut(places, None), *self.windows, *map(_per_block, extras)]):
            own = range(0 if given is None else given.ndim - len(axes))
            inputs += [given, None if given is None else (*axes, *(f"{i}.{k}" for k in own))]
        new_axes = {f"new.{k}": size for k, size in enumerate(tail)}
        return da.blockwise(
            _Job.run,
            (*axes, *new_axes),
            *inputs,
            name=_key(getattr(function, "func", function).__name__),
            new_axes=new_axes,
            adjust_chunks=dict(zip(axes, chunks, strict=True)),
            align_arrays=False,
            meta=np.empty((0,) * (len(axes) + len(tail)), dtype),
        )


class _Job:
    """A function with all that it holds, which travels to each worker once."""

    def __init__(self, function: Any, n_windows: int, opaque: bool, crowded: bool) -> None:
        self.function, self.n_windows = function, n_windows
        self.opaque, self.crowded = opaque, crowded

    def run(self, place: np.ndarray, *inputs: Any) -> np.ndarray:
        block = place.item()
        windows = [_unwrapped(window) for window in inputs[: self.n_windows]]
        extras = [extra.item() for extra in inputs[self.n_windows :]]
        try:
            with one_thread(self.crowded):
                result = self.function(block, *windows, *extras)
        except ValueError as error:
            box = ", ".join(f"{side.start}:{side.stop}" for side in block.outer)
            cause = re.sub(r", first at \(.*?\)", "", str(error))  # no place in the whole image
            raise ValueError(f"within [{box}], {cause}") from error
        return boxed(result, place.ndim) if self.opaque else result


def _unwrapped(window: Any) -> Any:
    """Dask lists the blocks along each axis of channels, and there is only one."""
    return _unwrapped(window[0]) if isinstance(window, list) else window


def _per_block(objects: Any) -> Any:
    return objects if is_lazy(objects) else cut(objects, None)


def _key(name: str) -> str:
    """A fresh name, which spares Dask from hashing tables and functions."""
    return f"{name.strip('_<>')}-{uuid.uuid4().hex}"


def boxed(value: Any, ndim: int) -> np.ndarray:
    """An array of one object."""
    return np.fromiter([value], object).reshape((1,) * ndim)


def cut(array: Any, chunks: Chunks | None) -> Any:
    """A Dask array in these blocks, each with all its channels; by default, of one element."""
    import dask.array as da

    if array is None:
        return None
    whole = 1 if chunks is None else (*chunks, *[-1] * (array.ndim - len(chunks)))
    if is_lazy(array):
        return array.rechunk(whole, method="tasks")
    return da.from_array(array, whole, name=False)


def finest_chunks(ndim: int, *arrays: Any) -> Chunks:
    """The spatial chunks of the Dask array that has the most, split further if they are large."""
    chunks = max((a.chunks[:ndim] for a in arrays if is_lazy(a)), key=_count)
    if math.prod(map(max, chunks)) > MOST_PIXELS:
        return resized(chunks, 1, MOST_PIXELS)
    return tuple(tuple(filter(None, sizes)) for sizes in chunks)


def _count(chunks: Chunks) -> int:
    return math.prod(map(len, chunks))


def resized(chunks: Chunks, least_side: int, most_pixels: float) -> Chunks:
    """Even chunks within these bounds: multiples of the given ones, or their halves."""
    from dask.array.core import normalize_chunks

    shape = tuple(map(sum, chunks))
    sides = np.minimum([-(-least_side // max(sizes)) * max(sizes) for sizes in chunks], shape)
    while math.prod(sides.tolist()) > max(most_pixels, 1):
        sides[sides.argmax()] -= sides.max() // 2
    return normalize_chunks(tuple(sides.tolist()), shape)


def reduce_blocks(objects: Any, merge: Callable[[list[Any]], Any]) -> Any:
    """Compute one object from those of all blocks, by merging neighbours as a tree."""
    import dask.array as da

    def step(group: np.ndarray, **_: Any) -> np.ndarray:
        return group if group.size == 1 else boxed(merge(list(group.flat)), group.ndim)

    halves = dict.fromkeys(range(objects.ndim), 2)
    options = {"keepdims": True, "dtype": object, "meta": objects._meta, "name": _key("merge")}
    return da.reduction(objects, step, step, split_every=halves, **options).compute().item()


def pack(labels: np.ndarray) -> bytes:
    """Labels, compressed. They shrink some tens of times."""
    from imagecodecs import zstd_encode

    data: Any = np.ascontiguousarray(labels, labels.dtype.newbyteorder("<"))
    return bytes(zstd_encode(data, level=1))


def unpack(data: bytes, box: Box, dtype: DTypeLike = np.int32) -> np.ndarray:
    """The labels of a box, from what `pack` gave."""
    from imagecodecs import zstd_decode

    labels = np.empty(extent(box), np.dtype(dtype).newbyteorder("<"))
    if len(zstd_decode(data, out=labels.reshape(-1).view(np.uint8).data)) != labels.nbytes:
        raise ValueError("a block of labels is cut short")
    return labels.astype(dtype, copy=False)


def stored(labels: Any) -> Any:
    """Compute Dask labels now, and keep them compressed where they were made."""
    blocks, dtype = Blocks.of(labels.ndim, labels), labels.dtype
    packed = blocks.each(lambda _, window: pack(window)).persist()
    return Blocks(blocks.chunks).map(functools.partial(_restored, dtype), packed, dtype=dtype)


def _restored(dtype: DTypeLike, block: Block, data: bytes) -> np.ndarray:
    return unpack(data, block.core, dtype)
