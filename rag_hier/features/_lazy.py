"""Take images that may be Dask arrays, and apply filters of bounded reach to them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rag_hier import _checks
from rag_hier._checks import as_array, as_lazy_mask, is_lazy
from rag_hier.features._blocks import MOST_PIXELS, Block, Blocks, cut, finest_chunks, resized
from rag_hier.features._grid import descriptor_axis, extent, relative_spacing

F = TypeVar("F", bound=Callable[..., Any])

LEAST_SIDE = {2: 256, 3: 64}
"""By dimension: smaller chunks are joined, or halos would take most of the time."""
MOST_VALUES = 2**25
"""Blocks of many channels are split to hold no more than this."""


def lazy_image(
    image: Any, channel_axis: int | None, mask: Any, name: str = "image", width: int = 1
) -> tuple[Any, Any]:
    """The channels-last values and the mask, in blocks that suit `width` results per pixel."""
    array = _checks.channels_last(as_array(image, name), channel_axis, name)
    shape = array.shape[:-1]
    _checks.check_grid(shape, name, by_blocks=True)
    inside = as_lazy_mask(mask, shape)
    pixels = MOST_PIXELS / (array.ndim - 2)  # the work on a voxel takes twice the memory
    most = min(pixels, MOST_VALUES / max(width, array.shape[-1]))
    chunks = resized(finest_chunks(len(shape), array, inside), LEAST_SIDE[len(shape)], most)
    return cut(array, chunks), cut(inside, chunks)


def as_any_image(
    image: Any, channel_axis: int | None = None, mask: Any = None, name: str = "image"
) -> tuple[Any, Any]:
    """`as_image`; but if the image or the mask is a Dask array, both results are.

    The values of a block are then checked when it is computed.
    """
    if not (is_lazy(image) or is_lazy(mask)):
        return _checks.as_image(image, channel_axis, mask, name=name)
    array, inside = lazy_image(image, channel_axis, mask, name)
    blocks, checked = Blocks.of(array.ndim - 1, array, inside), functools.partial(_checked, name)
    return blocks.map(checked, dtype=np.float32, tail=array.shape[-1:]), inside


def _checked(name: str, _: Block, values: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return _checks.as_finite(values, mask, np.float32, name)


def as_any_integers(values: Any, name: str) -> Any:
    """`as_integers`; for a Dask array, as each block is computed."""
    if not is_lazy(values):
        return _checks.as_integers(values, name)
    meta = _checks.as_integers(as_array(values, name)._meta, name)
    return values.map_blocks(_checks.as_integers, name, meta=meta)


def lazy_plane(image: Any, mask: Any, name: str) -> tuple[Any, Any]:
    """`lazy_image` for an image that cannot have channels. It gets an axis of one."""
    return lazy_image(as_array(image, name)[..., None], -1, mask, name)


def locally(
    function: Callable[[Any, Any], np.ndarray],
    pixels: Any,
    mask: Any,
    *,
    halo: ArrayLike = 0,
    dtype: DTypeLike = np.float32,
    tail: Sequence[int] = (),
) -> Any:
    """``function(pixels, mask)``; for Dask pixels, lazily on each block and its halo.

    `dtype` and `tail` describe a pixel of the result, which is 0 in blocks outside the mask.
    """
    if not is_lazy(pixels):
        return function(pixels, mask)

    def on_block(block: Block, window: np.ndarray, inside: np.ndarray | None) -> np.ndarray:
        if inside is not None and not inside[block.inner].any():
            return np.zeros((*extent(block.core), *tail), dtype)
        found = function(np.ascontiguousarray(window), contiguous(inside))
        return np.ascontiguousarray(found[block.inner], dtype)

    blocks = Blocks.of(pixels.ndim - 1, pixels, mask, halo=halo)
    return cut(blocks.map(on_block, dtype=dtype, tail=tail), pixels.chunks[:-1])


def contiguous(block: np.ndarray | None) -> Any:
    """A block, laid out as kernels expect; or None."""
    return None if block is None else np.ascontiguousarray(block)


def local_filter(reach: Any = lambda **_: 1, keeps_channels: Any = False) -> Callable[[F], F]:
    """Let a filter, whose first argument is the image, take and give Dask arrays.

    Parameters
    ----------
    reach : callable
        From the filter's arguments and ``ndim``: how far it reads, in pixels of the finest axis.
    keeps_channels : bool or str
        Whether the result has its channels where the image has; or the argument that says so.
    """

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        name = next(iter(signature.parameters))

        @functools.wraps(function)
        def dispatch(*args: Any, **options: Any) -> Any:
            if not any(map(is_lazy, (*args, *options.values()))):
                return function(*args, **options)
            call = signature.bind(*args, **options)
            call.apply_defaults()
            image, options = call.arguments.pop(name), dict(call.arguments)
            kept = options.get(keeps_channels, keeps_channels)
            return _filter_blocks(dispatch, image, options, reach, kept)

        return dispatch

    return decorate


def _filter_blocks(
    function: Any, image: Any, options: dict[str, Any], reach: Any, keeps_channels: bool
) -> Any:
    mask, axis = options.pop("mask"), descriptor_axis(image, options.get("channel_axis"))
    if "channel_axis" in options:
        options["channel_axis"] = None if axis is None else -1

    def apply(window: np.ndarray, inside: np.ndarray | None) -> Any:
        result = function(window[..., 0] if axis is None else window, mask=inside, **options)
        return np.concatenate([result[0], result[1][..., None]], -1) if is_pair else result

    pixels, _ = lazy_image(image, axis, mask)
    ndim, is_pair = pixels.ndim - 1, False
    # One pixel is enough to check the other arguments, and to learn the shape of the result.
    dot = np.zeros((*[1] * ndim, pixels.shape[-1]), pixels.dtype)
    kind = type(apply(dot, None))
    is_pair = kind is not np.ndarray
    probe = apply(dot, None)
    halo = np.ceil(reach(ndim=ndim, **options) / relative_spacing(options.get("spacing"), ndim)) + 2
    pixels, inside = lazy_image(image, axis, mask, width=probe.size)
    # No window may be so thin as to be taken for colours.
    out = locally(apply, pixels, inside, halo=halo.clip(4), tail=probe.shape[ndim:])
    if is_pair:
        return kind(out[..., :-1], out[..., -1])
    return np.moveaxis(out, -1, axis) if keeps_channels and axis is not None else out
