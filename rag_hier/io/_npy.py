"""NumPy's .npy files, mapped rather than read. They have no place for a scale."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from rag_hier._checks import is_lazy
from rag_hier.io._blocks import Windows, slabs
from rag_hier.io._image import Stored


def inspect(path: Path) -> Stored:
    """The header of an array. Mapping refuses pickles, and a size that the file does not have."""
    array = np.load(path, mmap_mode="r")
    read = functools.partial(_read_window, path.resolve())
    windows = Windows(read, array.shape, array.dtype, (1,) * array.ndim)
    return Stored(".npy", array.shape, array.dtype, "Q" * array.ndim, lambda: array, windows, True)


def write(path: Path, labels: Any) -> None:
    """Save an array; a Dask array slab by slab."""
    header = {"descr": labels.dtype.str, "fortran_order": False, "shape": labels.shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for slab in slabs(labels) if is_lazy(labels) else [labels]:
            np.ascontiguousarray(slab).tofile(file)


def _read_window(path: Path, window: Any) -> np.ndarray:
    return np.array(np.load(path, mmap_mode="r")[window])
