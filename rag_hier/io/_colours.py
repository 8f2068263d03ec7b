"""From stored samples to values and a mask. Arrays are NumPy or Dask, with channels last."""

import functools
from typing import Any

import numpy as np

from rag_hier._checks import is_lazy
from rag_hier.io._errors import FileError
from rag_hier.io._image import Stored

_TURNS = {  # EXIF orientation: swap Y and X?, then the steps along Y and X
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def is_transposed(orientation: int) -> bool:
    """Whether an EXIF orientation swaps rows and columns."""
    return orientation in _TURNS and _TURNS[orientation][0]


def upright(samples: Any, orientation: int) -> Any:
    """The samples as a viewer shows them."""
    swap, down, right = _TURNS.get(orientation, (False, 1, 1))
    return (samples.swapaxes(-3, -2) if swap else samples)[..., ::down, ::right, :]


def picture(samples: Any, stored: Stored) -> tuple[Any, list[Any]]:
    """Grey, RGB or bands, and the masks that the samples imply."""
    masks = _data_masks(samples, stored.nodata)
    if stored.palette is not None:
        samples = _look_up(samples, stored.palette)
    if _has_alpha(samples, stored):
        masks.append(samples[..., -1] > 0)
        samples = samples[..., :-1]
    values = _to_light(samples, stored)
    is_colour = stored.colours in ("rgb", "cmyk") and values.shape[-1] == 3
    return values[..., :1] if is_colour and _is_grey(values) else values, masks


def label_values(samples: Any, stored: Stored) -> tuple[Any, list[Any]]:
    """The stored numbers, palette indices included, and the masks that the samples imply."""
    masks = _data_masks(samples, stored.nodata)
    if stored.alpha and stored.palette is None and samples.shape[-1] > 1:
        masks.append(samples[..., -1] > 0)
        samples = np.where(masks[-1][..., None], samples[..., :-1], samples.dtype.type(0))
    if samples.shape[-1] > 1 and not _is_grey(samples):
        raise FileError(
            "it holds colours or several channels, where labels are needed; "
            "save it as a grey or a palette image"
        )
    return samples[..., :1], masks


def intersection(masks: list[Any]) -> Any:
    """The pixels that are in every mask; None if that is all of them, which Dask is not asked."""
    mask = functools.reduce(np.logical_and, masks) if masks else None
    return None if mask is None or (not is_lazy(mask) and mask.all()) else mask


def _data_masks(samples: Any, nodata: float | None) -> list[Any]:
    masks = [np.isfinite(samples).all(axis=-1)] if samples.dtype.kind == "f" else []
    if nodata is not None:
        with np.errstate(over="ignore"):
            known = samples != nodata
        # A band may well measure 0, or any byte: then only a pixel with no other value is void.
        is_measurable = nodata == 0 or samples.dtype.itemsize == 1
        masks.append(known.any(axis=-1) if is_measurable else known.all(axis=-1))
    return masks


def _look_up(samples: Any, palette: np.ndarray) -> Any:
    """The colours of the first channel's indices, followed by any further channels."""
    if is_lazy(samples):
        depth = palette.shape[1] + samples.shape[-1] - 1
        whole = samples.rechunk({-1: -1})
        chunks = (*whole.chunks[:-1], (depth,))
        return whole.map_blocks(_look_up, palette, chunks=chunks, dtype=palette.dtype)
    colours = palette.take(samples[..., 0], axis=0, mode="clip")
    return np.concatenate([colours, samples[..., 1:]], axis=-1, dtype=palette.dtype)


def _has_alpha(samples: Any, stored: Stored) -> bool:
    """TIFF writers call any fourth band alpha, but true opacity is mostly all or nothing."""
    if not stored.alpha or samples.shape[-1] < 2:
        return False
    last = samples[..., -1]
    if stored.alpha == "sure":
        return True
    opaque = last == _white(last, stored)
    is_binary = opaque.any() & ((opaque | (last == 0)).mean() > 0.5)
    return bool(is_binary | ((last.min() == last.max()) & last.any()))


def _white(samples: Any, stored: Stored) -> int:
    return stored.white or (np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1)


def _to_light(samples: Any, stored: Stored) -> Any:
    """Undo the encodings in which a larger number is not more light."""
    white = _white(samples, stored)
    if stored.colours == "inverted":
        return white - samples if samples.dtype.kind in "uf" else ~samples
    if stored.colours == "cmyk" and samples.shape[-1] == 4:
        light = (white - samples[..., :3]) * (1 - samples[..., 3:] / np.float32(white))
        return (light if samples.dtype.kind == "f" else light.round()).astype(samples.dtype)
    if stored.colours == "lab" and samples.shape[-1] == 3 and samples.dtype.kind == "u":
        return samples ^ np.array([0, 1, 1], samples.dtype) * (white // 2 + 1)  # a, b are signed
    return samples


def _is_grey(samples: Any) -> bool:
    corner = samples[(slice(64),) * (samples.ndim - 1)]  # most colour images are told at once
    return all(bool((part == part[..., :1]).all()) for part in (corner, samples))
