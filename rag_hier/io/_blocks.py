"""Dask arrays over files, and Dask arrays as a stream of slabs."""

import importlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rag_hier._checks import check_memory
from rag_hier.io._errors import FileError

_BLOCK_PIXELS = 2**22
_MAX_BLOCKS = 10**6


@dataclass(frozen=True)
class Windows:
    """Slices of a file, read on demand. It holds no open file, so any worker can use it."""

    read: Callable[[Any], np.ndarray]
    shape: tuple[int, ...]
    dtype: np.dtype
    chunks: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, window: Any) -> np.ndarray:
        return self.read(window)


def extra(module: str) -> Any:
    """Import Dask or Zarr, or say how to get them."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            "Zarr files and work by blocks need Dask and Zarr: pip install 'rag_hier[dask]'"
        ) from error


def as_dask(windows: Any, axes: str) -> Any:
    """A Dask array of about 4 million pixels a block, each with all its channels."""
    dask_array, _ = extra("dask.array"), extra("zarr")  # tifffile reads windows through Zarr
    layout = list(zip(axes, windows.shape, windows.chunks, strict=True))
    side = _BLOCK_PIXELS ** (1 / max(2, sum(axis in "ZYX" and n > 1 for axis, n, _ in layout)))
    chunks = [
        n if axis == "C" else _whole_chunks(side, chunk) if axis in "ZYX" else 1
        for axis, n, chunk in layout
    ]
    counts = [-(-size // chunk) for size, chunk in zip(windows.shape, chunks, strict=True)]
    if math.prod(counts) > _MAX_BLOCKS:
        raise FileError(f"its shape {windows.shape} takes over {_MAX_BLOCKS:,} blocks; crop it")
    n_bytes = math.prod(windows.chunks) * windows.dtype.itemsize
    check_memory(n_bytes, "one chunk of the file", "save it in smaller chunks or tiles")
    meta = np.empty((0,) * len(axes), windows.dtype)
    return dask_array.from_array(windows, chunks, name=False, fancy=False, meta=meta)


def slabs(array: Any, multiple: int = 1) -> Iterator[np.ndarray]:
    """Compute a Dask array one row of blocks at a time, each a `multiple` of rows high."""
    height = -(-array.chunksize[0] // multiple) * multiple
    n_bytes = 2 * array.nbytes * min(1, height / len(array))
    check_memory(n_bytes, "writing a row of blocks", "write to .zarr, which goes block by block")
    for start in range(0, len(array), height):
        yield np.asarray(array[start : start + height])


def _whole_chunks(side: float, chunk: int) -> int:
    """A size near `side` that splits no chunk of the file, unless that is far larger."""
    return round(side / chunk) * chunk if chunk < 2 * side else round(side)
