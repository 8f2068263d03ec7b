"""Read an image as the options say, in memory or by blocks, and the images that go with it."""

import dataclasses
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from rag_hier._checks import MAX_INDEX, as_spacing, check_memory, is_lazy
from rag_hier.cli._report import in_options, say
from rag_hier.io import Image, read_labels
from rag_hier.io._atomic import PathLike
from rag_hier.io._read import ImageFile
from rag_hier.io._units import symbol_of

_PEAK_BYTES = 120, 12  # for each pixel, and for each of its channels
_PEAK_BYTES_WITH_DESCRIPTORS = 350, 24
_LARGE_ZARR = 2**24  # pixels


def open_image(path: PathLike, args: Namespace) -> ImageFile:
    """The header of an image."""
    choices = {name: getattr(args, name) for name in ("channel_axis", "axes", "frame", "series")}
    return ImageFile(path, **choices)


def by_blocks(file: ImageFile, args: Namespace) -> bool:
    """Whether to segment a file by blocks. One that is too large and has none is refused."""
    from rag_hier.pipelines._segment import BY_BLOCKS

    possible = args.method in (None, *BY_BLOCKS) and not args.scribbles
    large_zarr = "Zarr" in file.format and file.n_pixels > _LARGE_ZARR
    if args.scheduler is not None or (large_zarr and possible):
        return True
    try:
        remedy = "convert it to a tiled TIFF or Zarr, which is segmented by blocks"
        check_room(file, remedy, describes_pixels=bool(args.scribbles or args.model))
    except MemoryError:
        if file.has_blocks:
            return True
        raise
    return False


def check_room(file: ImageFile, remedy: str, *, describes_pixels: bool) -> None:
    """Refuse a file that could not be segmented in memory, before it is decoded."""
    fixed, per_channel = _PEAK_BYTES_WITH_DESCRIPTORS if describes_pixels else _PEAK_BYTES
    per_pixel = fixed + per_channel * file.n_channels
    job = f"{file.path}, with {file.n_pixels:,} pixels,"
    check_memory(max(file.n_bytes, per_pixel * file.n_pixels), job, remedy)
    if file.n_pixels > MAX_INDEX:
        raise MemoryError(f"{job} is over the limit of {MAX_INDEX:,} in memory; {remedy}")


def load(file: ImageFile, args: Namespace, mask: PathLike | None, lazy: bool = False) -> Image:
    """The image, with the scale of the options, and within the mask."""
    image = _rescaled(file.read(lazy), args)
    inside = image.mask
    if mask is not None:
        chosen = load_labels(mask, image.shape, lazy) != 0
        inside = chosen if inside is None else inside & chosen
    if inside is not None and not inside.any():
        raise ValueError(f"{file.path}: every pixel is transparent, no-data or outside the mask")
    return dataclasses.replace(image, mask=None if inside is None or inside.all() else inside)


def load_labels(path: PathLike, shape: tuple[int, ...], lazy: bool = False) -> Any:
    """The array of a mask, of scribbles or of a truth, which must have this shape."""
    labels = read_labels(path, lazy=lazy)
    check_shape(path, labels, shape)
    return labels.array


def load_backdrop(args: Namespace, graph: Any) -> Image | None:
    """The image that a saved tree was made from, if it is given."""
    if args.image is None:
        return None
    image = open_image(args.image, args).read(is_lazy(graph.node_map))
    check_shape(args.image, image, graph.shape)
    return image


def check_shape(path: PathLike, image: Image, shape: tuple[int, ...]) -> None:
    """Refuse an image that does not go with the others."""
    if image.shape != shape:
        raise ValueError(f"{path} has shape {image.shape}, where {shape} is needed")


def narrator(args: Namespace) -> Callable[[str], None]:
    """The function that prints a line of the report, unless it is to be quiet."""
    return (lambda _: None) if args.quiet else say


def describe(path: PathLike, image: Image, args: Namespace) -> None:
    """Say how a file was understood."""
    tell = narrator(args)
    tell(f"{path}: {image}{', by blocks' if is_lazy(image.array) else ''}")
    for assumption in image.metadata["assumed"]:
        tell(f"  assumed: {in_options(assumption)}")


def with_channels(image: Image) -> Any:
    """The pixels with a last axis of channels, so that no volume is mistaken for colours."""
    return image.array[..., None] if image.channel_axis is None else image.array


def _rescaled(image: Image, args: Namespace) -> Image:
    if args.spacing is None:
        if args.unit is None or symbol_of(args.unit) == image.unit:
            return image
        if image.spacing is None or image.unit is not None:
            raise ValueError("--unit names the unit of --spacing, so pass that too")
        return dataclasses.replace(image, unit=symbol_of(args.unit))
    sizes = np.concatenate(args.spacing).squeeze().tolist()
    assumed = [line for line in image.metadata["assumed"] if "step along" not in line]
    return dataclasses.replace(
        image,
        spacing=as_spacing(sizes, len(image.shape)),
        unit=symbol_of(args.unit),
        metadata=image.metadata | {"assumed": assumed},
    )
