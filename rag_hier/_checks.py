"""Check arguments, and bring arrays to the few layouts that kernels are compiled for."""

import contextlib
import functools
import math
import numbers
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

MAX_INDEX = 2**31 - 1
"""Pixels of one array in memory, nodes and edges are all indexed by 32-bit integers."""


def as_real(values: ArrayLike, name: str) -> np.ndarray:
    """An array of booleans, integers or floats, not copied."""
    if is_lazy(values):
        raise TypeError(
            f"{name} is a Dask array, and this needs the whole of it at once: "
            "call its .compute() first, if it fits in memory"
        )
    if np.ma.is_masked(values):
        raise ValueError(f"{name} is a masked array; pass its .data, and mask=~its .mask")
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} is complex; pass its modulus, or its two parts as channels")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of numbers, not of {array.dtype}")
    return array


def check_grid(shape: tuple[int, ...], name: str, by_blocks: bool = False) -> None:
    """Refuse a shape that is not that of a 2-D or 3-D image with at least one pixel."""
    if len(shape) not in (2, 3):
        raise ValueError(f"{name} must have 2 or 3 spatial axes, but their shape is {shape}")
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")
    if math.prod(shape) > MAX_INDEX and not by_blocks:
        raise ValueError(f"{name} has over {MAX_INDEX:,} pixels; pass it as a Dask array")


def channels_last(image: Any, channel_axis: int | None, name: str = "image") -> Any:
    """A view of a NumPy or Dask image with its channels, if only one, on the last axis."""
    if channel_axis is None:
        if image.ndim == 3 and image.shape[-1] in (3, 4) and min(image.shape[:2]) > 4:
            raise ValueError(
                f"{name} has shape {image.shape}, like a colour image: pass channel_axis=-1. "
                "If it is a thin volume, pass image[..., None] with channel_axis=-1"
            )
        return image[..., None]
    check_count(channel_axis, "channel_axis", -image.ndim, image.ndim - 1)
    if image.shape[channel_axis] == 0:
        raise ValueError(f"{name} is empty: its shape is {image.shape}")
    return np.moveaxis(image, channel_axis, -1)


def as_image(
    image: ArrayLike,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
    *,
    dtype: DTypeLike = np.float32,
    name: str = "image",
) -> tuple[np.ndarray, np.ndarray | None]:
    """Check an image and its mask.

    Returns
    -------
    pixels : (*shape, channels) array of `dtype`
        Contiguous, finite, and 0 outside the mask. It may be the input: never write to it.
    mask : (*shape) array of bool, or None
    """
    array = channels_last(as_real(image, name), channel_axis, name)
    check_grid(array.shape[:-1], name)
    inside = as_mask(mask, array.shape[:-1])
    return as_finite(array, inside, dtype, name), inside


def as_finite(
    array: np.ndarray, mask: np.ndarray | None, dtype: DTypeLike, name: str
) -> np.ndarray:
    """A contiguous (*shape, channels) array of `dtype`: finite in the mask, 0 outside it."""
    if mask is not None:
        array = np.where(mask[..., None], array, array.dtype.type(0))
    with np.errstate(over="ignore"):
        pixels = np.ascontiguousarray(array, dtype)
    if array.dtype.kind == "f" and not np.isfinite(pixels).all():
        where = tuple(np.argwhere(~np.isfinite(pixels))[0].tolist())
        if np.isfinite(array[where]):
            raise ValueError(f"{name} holds {array[where]}, too large for {pixels.dtype}: scale it")
        raise ValueError(
            f"{name} holds NaN or infinity, first at {where[:-1]}; "
            "pass mask= to leave such pixels out"
        )
    return pixels


def as_mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray | None:
    """A contiguous boolean mask of this shape, true on the pixels to use; or None."""
    if mask is None:
        return None
    array = as_real(mask, "mask")
    check_mask_shape(array, shape)
    if not array.any():
        raise ValueError("mask is empty: it must be true on the pixels to use")
    return np.ascontiguousarray(array, bool)


def check_mask_shape(mask: Any, shape: tuple[int, ...]) -> None:
    """Refuse a mask that does not go with its image."""
    if mask.shape != tuple(shape):
        raise ValueError(f"mask has shape {mask.shape}, but the image has shape {tuple(shape)}")


def as_integers(values: ArrayLike, name: str) -> np.ndarray:
    """An array of native integers; booleans and whole floats are converted."""
    array = as_real(values, name)
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    if (whole != array).any():
        raise ValueError(f"{name} must hold whole numbers, but holds {array[whole != array][0]}")
    return whole


def as_spacing(spacing: ArrayLike | None, ndim: int) -> tuple[float, ...]:
    """The size of a pixel along each axis; one number serves for all."""
    sizes = as_real(1.0 if spacing is None else spacing, "spacing").astype(float)
    if sizes.shape not in ((), (ndim,)):
        raise ValueError(f"spacing must be one number or {ndim}, one per axis, not {sizes}")
    if not ((sizes >= 1e-30) & (sizes <= 1e30)).all():
        raise ValueError(f"spacing must be positive, from 1e-30 to 1e30, not {sizes}")
    return tuple(np.broadcast_to(sizes, ndim).tolist())


def as_volume(array: np.ndarray, ndim: int | None = None) -> np.ndarray:
    """View an array with `ndim` spatial axes as one with three, so one kernel serves both."""
    return array[(None,) * (3 - (array.ndim if ndim is None else ndim))]


def check_count(value: Any, name: str, low: int = 1, high: int | None = None) -> int:
    """A whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    count = int(value)
    if count < low or (high is not None and count > high):
        allowed = f"at least {low}" if high is None else f"between {low} and {high}"
        raise ValueError(f"{name} must be {allowed}, not {count}")
    return count


def check_number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (low <= number <= high and math.isfinite(number)):
        raise ValueError(f"{name} must be finite and between {low:g} and {high:g}, not {value}")
    return number


def check_positive(value: Any, name: str) -> float:
    """A finite number above 0."""
    if check_number(value, name) <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return float(value)


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more memory than the machine has."""
    if n_bytes > (total := _memory()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB; {remedy}"
        )


@functools.cache
def _memory() -> float:
    """The bytes that this machine has, or that its container may use."""
    total = math.inf
    if hasattr(os, "sysconf"):
        total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with contextlib.suppress(OSError, ValueError):  # no container, or "max"
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text("ascii")))
    return total


def is_lazy(array: Any) -> bool:
    """Whether this is a Dask array. Dask is not imported."""
    return hasattr(array, "__dask_graph__") and hasattr(array, "chunksize")


def as_array(values: Any, name: str) -> Any:
    """`as_real`, but a Dask array stays one."""
    if not is_lazy(values):
        return as_real(values, name)
    as_real(np.empty(0, values.dtype), name)
    if np.isnan(values.shape).any():
        raise ValueError(f"the shape of {name} is unknown; call its compute_chunk_sizes() first")
    if np.ma.isMaskedArray(values._meta):
        raise ValueError(f"{name} is a masked array; pass its data, and mask= for the rest")
    return values


def as_lazy_mask(mask: Any, shape: tuple[int, ...]) -> Any:
    """`as_mask`, but a Dask array stays one, and is not read."""
    if not is_lazy(mask):
        return as_mask(mask, shape)
    check_mask_shape(as_array(mask, "mask"), shape)
    return mask.astype(bool)


def loaded(array: Any, name: str) -> Any:
    """Compute a Dask array, if memory allows, for a job that is documented to do so."""
    if not is_lazy(array):
        return array
    check_memory(8 * array.nbytes, f"loading {name}", "work on a crop of it")
    return array.compute()
