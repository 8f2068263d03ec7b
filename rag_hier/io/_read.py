"""Open a file of any format, weigh it, and only then decode it."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import numpy as np

from rag_hier._checks import check_memory
from rag_hier.io import _colours, _zarr
from rag_hier.io._atomic import PathLike
from rag_hier.io._axes import KEPT, choose_frame, choose_series, name_axes
from rag_hier.io._blocks import as_dask, extra
from rag_hier.io._errors import FileError, decoding
from rag_hier.io._image import Image, Stored
from rag_hier.io._units import spacing_of

_EXPECTED = "a PNG, JPEG, TIFF, BMP, GIF, WebP, PNM, .npy or Zarr image"
_TIFF_MARKS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_COPIES = 3  # the decoder's, the one with its colours settled, and the contiguous result


def read_image(
    path: PathLike,
    *,
    channel_axis: int | None = None,
    axes: str | None = None,
    frame: int | None = None,
    series: int | None = None,
    lazy: bool = False,
) -> Image:
    """Read a picture, a stack or a scene, ready for `segment`.

    The pixels come upright, as grey, RGB or bands, with the channels last. Opacity and no-data
    become a mask, and a grey picture stored in colour comes back grey. The format is told by
    the content: PNG, JPEG, TIFF (also ImageJ, OME, GeoTIFF), BMP, GIF, WebP, PNM, .npy, Zarr
    or OME-Zarr.

    Parameters
    ----------
    path : str or path
    channel_axis : int, optional
        The stored axis that holds the channels, where the file does not say.
    axes : str, optional
        A letter for each stored axis, such as ``"TCYX"``, in place of what the file says.
    frame : int, optional
        The frame to read from a time series, counted from 0.
    series : int, optional
        The image to read from a file that holds several, counted from 0.
    lazy : bool
        Return Dask arrays. TIFF, Zarr and .npy files are then read block by block, on demand.

    Raises
    ------
    ValueError
        If the file is damaged, or leaves a choice open; the message names the option to pass.
    MemoryError
        If the image that the file declares would not fit in memory. Nothing has been decoded.
    """
    file = ImageFile(path, channel_axis=channel_axis, axes=axes, frame=frame, series=series)
    return file.read(lazy)


def read_labels(
    path: PathLike,
    *,
    axes: str | None = None,
    frame: int | None = None,
    series: int | None = None,
    lazy: bool = False,
) -> Image:
    """Read an image of labels, scribbles or a mask, as the integers that it stores.

    A palette image gives its indices, and transparent or no-data pixels give 0. Colour images,
    JPEG files and fractions are refused. The options are those of `read_image`.
    """
    return ImageFile(path, axes=axes, frame=frame, series=series, labels=True).read(lazy)


class ImageFile:
    """A file whose header is read and whose axes are settled: its size is known, at no cost."""

    def __init__(
        self,
        path: PathLike,
        *,
        channel_axis: int | None = None,
        axes: str | None = None,
        frame: int | None = None,
        series: int | None = None,
        labels: bool = False,
    ) -> None:
        self.path, self._labels = path, labels
        with decoding(path, _EXPECTED):
            self._stored = stored = _inspect(Path(path), series)
            _check_content(stored, labels)
            self._axes = name_axes(stored.axes, stored.shape, axes, channel_axis, labels=labels)
            self._index = choose_frame(self._axes, stored.shape, frame)
            kept = zip(self._axes, stored.shape, self._index, strict=True)
            self._sizes = {axis: size for axis, size, part in kept if isinstance(part, slice)}
            self._space = "ZYX" if "Z" in self._sizes else "YX"
            self.n_pixels = math.prod(self._sizes[axis] for axis in self._space)
        self.n_channels = self._sizes.get("C", 1 if stored.palette is None or labels else 3)
        self.format, self.ndim = stored.format, len(self._space)
        self.has_blocks = stored.windows is not None
        is_open = "Q" in stored.axes and len(stored.shape) > 2 and not labels
        self.axes_guessed = is_open and axes is None and channel_axis is None
        if self._axes.find("C") != stored.axes.find("C"):  # not the channels that the file means
            self._stored = dataclasses.replace(stored, alpha="")

    @property
    def n_bytes(self) -> int:
        """The memory that reading it all at once needs."""
        stored = self._stored
        decoded = 0 if stored.mapped else math.prod(stored.shape)
        return (decoded + (_COPIES - 1) * self.n_pixels * self.n_channels) * stored.dtype.itemsize

    def read(self, lazy: bool = False) -> Image:
        """Decode the pixels, or with `lazy`, plan to."""
        by_blocks = lazy and self.has_blocks
        if not by_blocks:
            remedy = "pass lazy=True" if self.has_blocks else "convert it to a tiled TIFF or Zarr"
            job = f"reading {self.path}, of shape {self._stored.shape},"
            check_memory(self.n_bytes, job, f"{remedy}, to work block by block")
        with decoding(self.path, _EXPECTED):
            values, mask = self._values(self._samples(by_blocks))
            if not by_blocks:
                values = np.array(values, order="C")  # a copy: a mapped file may change
            if lazy and not by_blocks:
                values, mask = (a if a is None else _as_blocks(a) for a in (values, mask))
            return self._image(values, mask)

    def _samples(self, by_blocks: bool) -> Any:
        """The stored samples of the chosen frame, upright, as ([Z,] Y, X, C)."""
        stored = self._stored
        whole = as_dask(stored.windows, self._axes) if by_blocks else stored.load()
        if whole.shape != stored.shape:
            raise ValueError(f"it declares the shape {stored.shape}, and holds {whole.shape}")
        samples, axes = whole[self._index], "".join(self._sizes)
        if not samples.dtype.isnative:
            samples = samples.astype(samples.dtype.newbyteorder("="))
        if "C" not in axes:
            samples, axes = samples[..., None], axes + "C"
        samples = samples.transpose([axes.index(axis) for axis in KEPT if axis in axes])
        return _colours.upright(samples, stored.orientation)

    def _values(self, samples: Any) -> tuple[Any, Any]:
        stored = self._stored
        interpret = _colours.label_values if self._labels else _colours.picture
        values, masks = interpret(samples, stored)
        if stored.load_mask is not None:
            inside = _colours.upright(stored.load_mask()[..., None], stored.orientation)[..., 0] > 0
            masks.append(np.zeros_like(values[..., 0], bool) | inside)
        mask = _colours.intersection(masks)
        if self._labels:
            values = _whole_numbers(values, mask)
        return values[..., 0] if values.shape[-1] == 1 else values, mask

    def _image(self, values: Any, mask: Any) -> Image:
        stored, space = self._stored, self._space
        has_channels = values.ndim > len(space)
        swapped = _colours.is_transposed(stored.orientation)
        spacing, unit = spacing_of(stored.scale, space.replace("YX", "XY") if swapped else space)
        assumed = []
        if self.axes_guessed:
            assumed.append(f"the axes of {stored.shape} are {self._axes}; axes= says otherwise")
        if spacing is not None and "Z" in space and "Z" not in stored.scale:
            assumed.append("the step along Z is that along X")
        metadata = {"format": stored.format, "axes": space + "C" * has_channels, "assumed": assumed}
        if stored.geotiff and stored.orientation == 1:
            metadata["geotiff"] = stored.geotiff
        return Image(values, -1 if has_channels else None, spacing, unit, mask, metadata)


def _as_blocks(array: np.ndarray) -> Any:
    """A Dask array over one that is in memory."""
    return extra("dask.array").from_array(array, chunks="16 MiB", name=False)


def _inspect(path: Path, series: int | None) -> Stored:
    if path.is_dir():
        if not _zarr.is_zarr(path):
            raise FileError("it is a folder, and not a Zarr one; name the files inside it")
        return _zarr.inspect(path, series)
    with path.open("rb") as file:
        mark = file.read(6)
    if mark.startswith(_TIFF_MARKS):
        from rag_hier.io import _tiff

        return _tiff.inspect(path, series)
    from rag_hier.io import _npy, _pictures

    stored = (_npy if mark == np.lib.format.MAGIC_PREFIX else _pictures).inspect(path)
    choose_series([stored.shape], series)
    return stored


def _check_content(stored: Stored, labels: bool) -> None:
    if stored.dtype.kind not in "biuf":
        raise FileError(f"it holds {stored.dtype} values, and not real numbers")
    if len(stored.shape) < 2 or 0 in stored.shape:
        raise FileError(f"its shape {stored.shape} is not that of an image")
    if labels and "JPEG" in stored.format:
        raise FileError("JPEG compression alters labels; save them as PNG or lossless TIFF")


def _whole_numbers(values: Any, mask: Any) -> Any:
    if mask is not None:
        values = np.where(mask[..., None], values, values.dtype.type(0))
    if values.dtype.kind == "f" and ((values % 1 != 0) | (abs(values) > np.float64(2**62))).any():
        raise FileError("it holds fractions or huge values, where labels are needed")
    return values.astype({"f": np.int64, "b": np.uint8}.get(values.dtype.kind, values.dtype))
