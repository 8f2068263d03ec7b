"""Decide which axes of a file are space, channels and frames, and which part to read."""

import math
import numbers
from typing import Any

import numpy as np

from rag_hier.io._errors import FileError

KEPT = "ZYXC"
_MAX_COLOURS = 4
_MAX_LIKELY_BANDS = 16


def name_axes(
    stored: str,
    shape: tuple[int, ...],
    axes: str | None,
    channel_axis: int | None,
    *,
    labels: bool = False,
) -> str:
    """A letter for each axis: from the user if given, else from the file, else by shape."""
    if axes is not None and channel_axis is not None:
        raise FileError("pass axes= or channel_axis=, not both")
    if axes is not None:
        return _checked(str(axes).upper(), shape)
    if channel_axis is not None:
        return _with_channels_at(channel_axis, stored, shape)
    if "Q" not in stored:
        return stored
    if set(stored) == {"Q"} and not labels and (colours := _colour_axis(shape)) is not None:
        return _with_channels_at(colours, stored, shape)
    return _fill_in(stored, shape)


def choose_series(shapes: list[tuple[int, ...]], series: int | None) -> int:
    """The position of the image to read, in a file that may hold several."""
    if series is None and len(shapes) > 1:
        listed = ", ".join(map(str, shapes[:6])) + (", ..." if len(shapes) > 6 else "")
        raise FileError(
            f"it holds {len(shapes)} separate images, of shapes {listed}: "
            f"choose one with series=0 (up to {len(shapes) - 1})"
        )
    return _position(series, "series", len(shapes))


def choose_frame(axes: str, shape: tuple[int, ...], frame: int | None) -> tuple[Any, ...]:
    """The index that keeps space and channels. Depths and channels of size 1 are dropped."""
    sizes = [size for axis, size in zip(axes, shape, strict=True) if axis not in KEPT]
    count = math.prod(sizes)
    if frame is None and count > 1:
        raise FileError(_ask_for_frame(axes, shape, count))
    position = iter(np.unravel_index(_position(frame, "frame", count), sizes))
    return tuple(
        int(next(position)) if axis not in KEPT else 0 if axis in "ZC" and n == 1 else slice(None)
        for axis, n in zip(axes, shape, strict=True)
    )


def _position(value: int | None, name: str, count: int, low: int = 0) -> int:
    if not (value is None or (isinstance(value, numbers.Integral) and low <= value < count)):
        raise FileError(f"{name}={value!r} is out of range: choose from {low} to {count - 1}")
    return int(value or 0) % count


def _ask_for_frame(axes: str, shape: tuple[int, ...], count: int) -> str:
    kind = "is a time series of" if "T" in axes else "holds"
    ask = f"it {kind} {count} frames (axes {axes}, shape {shape}): choose one with frame=0 "
    ask += f"(up to {count - 1})"
    if "Z" in axes:
        return ask
    longest = max((n, at) for at, n in enumerate(shape) if axes[at] not in KEPT)[1]
    return f"{ask}, or read them as a volume with axes={axes[:longest]}Z{axes[longest + 1 :]}"


def _checked(axes: str, shape: tuple[int, ...]) -> str:
    repeated = any(axes.count(axis) > 1 for axis in KEPT)
    if len(axes) != len(shape) or repeated or not {"Y", "X"} <= set(axes) <= set(KEPT + "TR"):
        raise FileError(
            f"axes={axes} must give each axis of the shape {shape} one letter: Y, X, and any of "
            "Z (depth), C (channels), T (time) and R (other frames)"
        )
    return axes


def _with_channels_at(channel_axis: int, stored: str, shape: tuple[int, ...]) -> str:
    """The file's axes if they agree on the channels; else the others are space."""
    if len(shape) < 3:
        raise FileError(f"its shape {shape} has no axis of channels: leave out channel_axis=")
    at = _position(channel_axis, "channel_axis", len(shape), -len(shape))
    if stored[at] == "C" or ("C" in stored and at == len(shape) - 1):  # last, as we return them
        return _fill_in(stored, shape)
    return _fill_in("Q" * at + "C" + "Q" * (len(shape) - at - 1), shape)


def _colour_axis(shape: tuple[int, ...]) -> int | None:
    """For a bare array: the last axis if it can only be channels, None if all can be space."""
    if len(shape) < 3:
        return None
    if shape[-1] <= _MAX_COLOURS and (shape[-1] < min(shape[-3:-1]) or shape[-1] == 3):
        return -1
    few_last = shape[-1] <= _MAX_LIKELY_BANDS and 4 * shape[-1] <= min(shape[:2])
    few_first = 1 < shape[0] <= _MAX_COLOURS < min(shape[1:])
    if len(shape) == 3 and (few_last or few_first):
        raise FileError(
            f"its shape {shape} may be that of bands or of a thin volume: "
            f"pass channel_axis={-1 if few_last else 0} or axes=ZYX"
        )
    return None


def _fill_in(axes: str, shape: tuple[int, ...]) -> str:
    """Give unknown axes the spatial letters that are free, from the last; size 1 needs none."""
    letters = list(axes)
    free = [axis for axis in "ZYX" if axis not in axes]
    for at in reversed(range(len(axes))):
        if axes[at] == "Q" and shape[at] == 1 and free in ([], ["Z"]):
            letters[at] = "R"
        elif axes[at] == "Q" and free:
            letters[at] = free.pop()
    if "Q" in letters:
        raise FileError(
            f"it does not say what the axes of its shape {shape} are: name them with axes=, "
            "a letter each from TZYXC, or pass channel_axis="
        )
    return "".join(letters)
