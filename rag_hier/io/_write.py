"""Write label images, in the format that the name asks for."""

import dataclasses
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from rag_hier._checks import as_integers, as_spacing, check_memory, is_lazy
from rag_hier.io import _npy, _zarr
from rag_hier.io._atomic import PathLike, atomic_path, check_destination
from rag_hier.io._blocks import extra
from rag_hier.io._image import Image

_FORMATS = {".tif": "TIFF", ".tiff": "TIFF", ".png": "PNG", ".npy": ".npy", ".zarr": "Zarr"}
_LOSSY = ".jpg", ".jpeg", ".webp", ".gif"


def write_labels(path: PathLike, labels: Any, *, like: Image | None = None) -> None:
    """Save a label image, atomically, in the narrowest integer type that holds its values.

    Parameters
    ----------
    path : str or path
        Its ending chooses the format: .tif, .ome.tif, .png, .npy, .zarr or .ome.zarr. Whatever
        is there is replaced once the new image is complete.
    labels : 2-D or 3-D array of integers
        A Dask array keeps its type, and is computed as it is written.
    like : Image, optional
        The image that was segmented. Its spacing and unit are kept by every format but .npy,
        and its georeferencing by TIFF and Zarr.

    Raises
    ------
    ValueError
        If the format is lossy, or cannot hold these labels.
    """
    labels = _narrowed(labels)
    form = label_format(path, labels.ndim)
    like = _checked_like(like, labels)
    if "geotiff" in like.metadata and form not in ("TIFF", "Zarr"):
        warnings.warn(f"{path} cannot keep the georeferencing; a .tif can", stacklevel=2)
    ome = Path(path).stem.lower().endswith(".ome")
    with atomic_path(path, folder=form == "Zarr") as draft:
        if form == "Zarr":
            _zarr.write(draft, labels, like, ome=ome)
        elif form == "TIFF":
            from rag_hier.io import _tiff

            _tiff.write(draft, labels, like, ome=ome)
        elif form == "PNG":
            from rag_hier.io import _pictures

            _pictures.write_png(draft, _for_png(labels, path), like)
        else:
            _npy.write(draft, labels)


def label_format(path: PathLike, ndim: int = 2) -> str:
    """The format that a name asks for, once sure that labels can be written there."""
    target = Path(path)
    suffix = target.suffix.lower()
    if suffix not in _FORMATS:
        fault = f"{suffix} would alter the labels" if suffix in _LOSSY else "unknown format"
        raise ValueError(f"cannot write {path}: {fault}; end it in .tif, .png, .npy or .zarr")
    if suffix == ".png" and ndim != 2:
        raise ValueError(f"cannot write {path}: a PNG cannot hold a volume; end it in .tif")
    check_destination(path, folder=suffix == ".zarr")
    if suffix == ".zarr":
        extra("zarr"), extra("dask.array")
        if target.exists() and any(target.iterdir()) and not _zarr.is_zarr(target):
            raise FileExistsError(f"cannot write {path}: it is a folder of other files")
    return _FORMATS[suffix]


def _narrowed(labels: Any) -> Any:
    if not is_lazy(labels):
        labels = as_integers(labels, "labels")
    if labels.ndim not in (2, 3) or not labels.size or labels.dtype.kind not in "iu":
        raise ValueError(
            f"labels must be a 2-D or 3-D image of integers, not {labels.shape} {labels.dtype}"
        )
    if is_lazy(labels):
        return labels
    low, high = int(labels.min()), int(labels.max())
    return labels.astype(np.min_scalar_type(high if low >= 0 else min(low, -high - 1, -129)))


def _checked_like(like: Image | None, labels: Any) -> Image:
    if like is None:
        return Image(labels)
    if not isinstance(like, Image):
        raise TypeError(f"like must be what read_image returned, not a {type(like).__name__}")
    if like.shape != labels.shape:
        raise ValueError(f"labels has shape {labels.shape}, but like has shape {like.shape}")
    spacing = None if like.spacing is None else as_spacing(like.spacing, labels.ndim)
    return dataclasses.replace(like, spacing=spacing)


def _for_png(labels: Any, path: PathLike) -> np.ndarray:
    check_memory(2 * labels.nbytes, f"writing {path}", "end it in .tif or .zarr")
    array = _narrowed(np.asarray(labels))
    if array.dtype not in (np.uint8, np.uint16):
        raise ValueError(
            f"cannot write {path}: a PNG holds 0 to 65,535, and the labels run from "
            f"{array.min():,} to {array.max():,}; end it in .tif"
        )
    return array
