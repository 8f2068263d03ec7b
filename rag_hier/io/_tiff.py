"""TIFF and its dialects, through tifffile."""

import functools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from rag_hier._checks import is_lazy
from rag_hier.io import _tiff_scale
from rag_hier.io._axes import choose_series
from rag_hier.io._blocks import Windows, slabs
from rag_hier.io._errors import complaints, decoding
from rag_hier.io._image import Image, Stored

_AXES = dict(zip("ZYXTCSEIQ", "ZYXTCCCQQ", strict=True))  # any other of tifffile's holds frames
_COLOURS = {
    PHOTOMETRIC.MINISWHITE: "inverted",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
}
_LOST_DATA = re.compile("page offset|corrupted|failed to (reshape|read)|missing|does not match")
_JPEG = {6, 7, 34892}
_TILE = 256


def inspect(path: Path, series: int | None) -> Stored:
    """The header of one series of a TIFF."""
    with complaints("tifffile") as logged, tifffile.TiffFile(path) as file:
        index = _choose_series(file.series, series)
        chosen, page = file.series[index], file.series[index].keyframe
        _check_whole(page, logged)
        mapped = chosen.dataoffset is not None and page.is_memmappable
        stored = Stored(
            format="TIFF",
            shape=chosen.shape,
            dtype=chosen.dtype,
            axes=_axes_of(chosen),
            load=functools.partial(_load, path, index, mapped),
            windows=_windows(path, index, chosen),
            mapped=mapped,
            nodata=_nodata(page),
            load_mask=_mask_loader(path, file.series, page),
            orientation=int(page.tags.valueof("Orientation", 1)),
            scale=_tiff_scale.read_scale(file, index),
            geotiff=_tiff_scale.read_geotiff(page),
        )
        _read_colours(stored, file, page)
        return stored


def write(path: Path, labels: Any, like: Image, *, ome: bool) -> None:
    """A compressed grey TIFF with the scale of `like`. A Dask array is written slab by slab."""
    tiled = is_lazy(labels) and labels.ndim == 2
    tifffile.imwrite(
        path,
        _pieces(labels) if is_lazy(labels) else labels,
        shape=labels.shape,
        dtype=labels.dtype,
        bigtiff=labels.nbytes > 2**32 - 2**28,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        tile=(_TILE, _TILE) if tiled else None,
        **_tiff_scale.tags_for(labels.shape, like, ome=ome),
    )


def _pieces(labels: Any) -> Iterator[np.ndarray]:
    """The planes of a volume, or the tiles of an image, in the order of the file."""
    if labels.ndim == 3:
        for slab in slabs(labels):
            yield from slab
        return
    for slab in slabs(labels, multiple=_TILE):
        for y in range(0, slab.shape[0], _TILE):
            yield from (slab[y : y + _TILE, x : x + _TILE] for x in range(0, slab.shape[1], _TILE))


def _choose_series(every: list[Any], series: int | None) -> int:
    """Thumbnails and masks are not counted."""
    if not every:
        raise ValueError("it has no page")
    kept = [i for i, s in enumerate(every) if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
    kept = kept or [0]
    return kept[choose_series([every[i].shape for i in kept], series)]


def _check_whole(page: Any, logged: list[Any]) -> None:
    """Where data is missing, tifffile logs it and goes on with zeros or fewer pages."""
    for message in (record.getMessage() for record in logged):
        if _LOST_DATA.search(message) and "TiffTag" not in message:
            raise ValueError(message.rpartition("> ")[2])
    if len(page.dataoffsets) < math.prod(page.chunked) and not page.is_contiguous:
        raise ValueError("it has too few strips or tiles for its size")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("it ends before its pixels do")


def _axes_of(series: Any) -> str:
    axes = "".join(_AXES.get(axis, "R") for axis in series.axes)
    if series.kind == "shaped" and axes == "QYX" and series.shape[0] > 4:
        return "QQQ"  # a bare array, whose last axis may hold bands
    return axes.replace("C", "R", axes.count("C") - 1) if "C" in axes else axes


def _read_colours(stored: Stored, file: Any, page: Any) -> None:
    stored.colours = _COLOURS.get(page.photometric, "")
    if page.compression in _JPEG:
        stored.format = "JPEG in TIFF"
        stored.colours = "rgb" if page.photometric == PHOTOMETRIC.YCBCR else stored.colours
    if stored.dtype == bool and file.is_shaped:  # tifffile marks every boolean array inverted
        stored.colours = ""
    if stored.dtype.kind == "u" and isinstance(page.bitspersample, int):
        stored.white = 2**page.bitspersample - 1
    if page.extrasamples and page.extrasamples[-1] != tifffile.EXTRASAMPLE.UNSPECIFIED:
        stored.alpha = "claimed"
    # In ImageJ and OME files, a palette only says how to display measured values.
    if page.photometric == PHOTOMETRIC.PALETTE and not (file.is_imagej or file.is_ome):
        stored.colours, stored.palette = "rgb", _palette(page.colormap.T)


def _palette(colours: np.ndarray) -> np.ndarray:
    """Bytes, if that is all that the 16-bit entries hold."""
    high, low = np.divmod(colours, 256)
    if not high.any() or not low.any() or (high == low).all():
        return (high | low).astype(np.uint8)
    return colours


def _nodata(page: Any) -> float | None:
    text = page.tags.valueof("GDAL_NODATA")
    return None if text is None else float(text)


def _mask_loader(path: Path, every: list[Any], page: Any) -> Any:
    """GDAL may keep the mask in a page of its own."""
    for index, series in enumerate(every):
        if series.keyframe.is_mask and series.shape == (page.imagelength, page.imagewidth):
            return functools.partial(_load, path, index, False)
    return None


def _load(path: Path, series: int, mapped: bool) -> np.ndarray:
    with complaints("tifffile"):
        if mapped:
            return tifffile.memmap(path, series=series, mode="r")
        return tifffile.imread(path, series=series)


def _windows(path: Path, index: int, series: Any) -> Windows:
    page = series.keyframe
    steps = {"Y": page.tilelength or page.rowsperstrip, "X": page.tilewidth or page.imagewidth}
    chunks = tuple(steps.get(axis, 1) for axis in series.axes)
    read = functools.partial(_read_window, path.resolve(), index)
    return Windows(read, series.shape, series.dtype, chunks)


def _read_window(path: Path, series: int, window: Any) -> np.ndarray:
    with decoding(path, "a TIFF"):
        return tifffile.imread(path, series=series, level=0, selection=window)
