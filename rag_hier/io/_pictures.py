"""PNG, JPEG, BMP, GIF, WebP and PNM, through Pillow."""

import contextlib
import functools
import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import PIL.Image
from PIL import ExifTags, ImageMode, ImageSequence, PngImagePlugin

from rag_hier.io._errors import complaints
from rag_hier.io._image import Image, Stored

_FORMATS = "PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM"
_SCALE_KEY = "rag_hier scale"
_LIMIT_LOCK = threading.Lock()


def inspect(path: Path) -> Stored:
    """The header of a picture."""
    with _opened(path) as file:
        stored = Stored(
            format="JPEG" if file.format == "MPO" else file.format,
            shape=(file.height, file.width),
            dtype=np.dtype(ImageMode.getmode(file.mode).typestr),
            axes="YX",
            load=functools.partial(_load, path),
            orientation=_orientation(file),
            scale=_scale(file),
        )
        if stored.format != "JPEG" and getattr(file, "n_frames", 1) > 1:
            _as_animation(stored, file, path)
        elif file.mode == "P":
            _as_indexed(stored, file)
        else:
            _as_direct(stored, file, path)
        return stored


def write_png(path: Path, labels: np.ndarray, like: Image) -> None:
    """A grey PNG, with the scale as text: its own field is a printing resolution."""
    import imageio.v3 as iio

    text = PngImagePlugin.PngInfo()
    if like.spacing is not None:
        text.add_text(_SCALE_KEY, json.dumps({"spacing": like.spacing, "unit": like.unit}))
    iio.imwrite(path, labels, plugin="pillow", extension=".png", pnginfo=text)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Pillow's fixed limit on pixels is lifted, since ours follows the machine's memory."""
    with _LIMIT_LOCK:
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            file = PIL.Image.open(path, formats=_FORMATS)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
    with file:
        yield file


def _orientation(file: Any) -> int:
    if "exif" not in file.info:  # getexif() would decode a whole PNG to look for it
        return 1
    return file.getexif().get(ExifTags.Base.Orientation, 1)


def _scale(file: Any) -> dict[str, tuple[float, str | None]]:
    saved = json.loads(file.info.get(_SCALE_KEY, '{"spacing": []}'))
    return {a: (size, saved["unit"]) for a, size in zip("YX", saved["spacing"], strict=False)}


def _as_animation(stored: Stored, file: Any, path: Path) -> None:
    stored.shape, stored.axes = (file.n_frames, *stored.shape, 4), "TYXC"
    stored.dtype, stored.colours, stored.alpha = np.dtype(np.uint8), "rgb", "sure"
    stored.load = functools.partial(_load_frames, path)


def _as_indexed(stored: Stored, file: Any) -> None:
    """The palette is read by drawing each index once, which spares decoding the picture."""
    swatch = PIL.Image.frombytes("P", (256, 1), bytes(range(256)))
    swatch.putpalette(file.palette.palette, file.palette.rawmode or file.palette.mode)
    swatch.info = file.info
    stored.palette = np.asarray(swatch.convert("RGBA"))[0]
    stored.colours, stored.alpha = "rgb", "sure"


def _as_direct(stored: Stored, file: Any, path: Path) -> None:
    """Pillow keeps 8 bits of deep colour, and misses the transparent value of some PNGs."""
    is_colour = file.mode in ("RGB", "RGBA", "CMYK")
    stored.colours = "rgb" if is_colour else ""
    stored.alpha = "sure" if file.has_transparency_data else ""
    layout: Any = file.tile[0].args if file.tile else ""
    if stored.format == "PNG" and (layout.endswith(";16B") or "transparency" in file.info):
        stored.dtype = np.dtype(np.uint16 if layout.endswith(";16B") else np.uint8)
        stored.load = functools.partial(_load_png, path)
        is_colour = layout.startswith("RGB")
    elif stored.format == "PPM" and is_colour and file.tile[0].codec_name == "ppm":
        stored.dtype = np.dtype(">u2" if layout[-1] > 255 else "u1")
        offset, shape = file.tile[0].offset, (*stored.shape, 3)
        stored.load = lambda: np.memmap(path, stored.dtype, "r", offset, shape)
    if (depth := (3 if is_colour else 1) + bool(stored.alpha)) > 1:
        stored.shape, stored.axes = (*stored.shape, depth), "YXC"


def _load(path: Path) -> np.ndarray:
    with _opened(path) as file:
        array = np.array(file.convert("RGB") if file.mode == "CMYK" else file)
    return array.view(np.uint8) > 0 if array.dtype == bool else array  # Pillow's true is 255


def _load_frames(path: Path) -> np.ndarray:
    with _opened(path) as file:
        return np.stack([np.array(one.convert("RGBA")) for one in ImageSequence.Iterator(file)])


def _load_png(path: Path) -> np.ndarray:
    with complaints("imagecodecs"):  # it warns of every interlaced file, and reads it well
        return imagecodecs.png_decode(path.read_bytes())
