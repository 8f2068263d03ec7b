"""An image as a file stores it, and as we hand it to the user."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """Pixels, with what `segment` needs to know about them.

    Attributes
    ----------
    array : (Y, X) or (Z, Y, X) array, with a last axis of channels if there are several
        In the file's own type and range of values.
    channel_axis : -1 or None
    spacing : tuple of float, or None
        The size of a pixel along each spatial axis, if the file has a physical scale.
    unit : str or None
        The unit of `spacing`.
    mask : array of bool, or None
        False on pixels that are transparent, no-data or not finite; None if there are none.
        A lazy image has a lazy mask whenever its file could hold such pixels.
    metadata : dict
        ``"format"``; ``"axes"``, the letters of the axes of `array`; ``"assumed"``, a list of
        what the file left open and how it was settled; and ``"geotiff"``, the georeferencing
        tags by number, if there are any.
    """

    array: Any
    channel_axis: int | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    mask: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the channels: that of a label image."""
        shape = list(self.array.shape)
        if self.channel_axis is not None:
            del shape[self.channel_axis]
        return tuple(shape)

    def __repr__(self) -> str:
        return f"<Image: {self}>"

    def __str__(self) -> str:
        axes = "ZYX"[-len(self.shape) :]
        parts = [f"{' x '.join(map(str, self.shape))} ({axes})", str(self.array.dtype)]
        if self.channel_axis is not None:
            parts.append(f"{self.array.shape[self.channel_axis]} channels")
        if self.spacing is None:
            parts.append("no physical scale")
        else:
            sizes = " x ".join(f"{size:g}" for size in self.spacing)
            parts.append(f"spacing {sizes} {self.unit or '(no unit)'}")
        if self.mask is not None:
            parts.append("masked")
        if "geotiff" in self.metadata:
            parts.append("georeferenced")
        return ", ".join(parts)


@dataclass
class Stored:
    """What a file's header says. Each format fills this in, and decodes nothing to do so."""

    format: str
    shape: tuple[int, ...]
    dtype: np.dtype
    axes: str
    """A letter per axis: Z, Y, X, C; T for time, R for others with frames; Q where unknown."""
    load: Callable[[], np.ndarray]
    windows: Any = None
    """An array-like whose slices are read on demand, with `.chunks`; None if there is none."""
    mapped: bool = False
    """Whether a part of what `load` returns costs only the memory of that part."""
    colours: str = ""
    """The meaning of the samples: "rgb", "cmyk", "lab", "inverted", or "" for plain numbers."""
    white: int | None = None
    """The largest sample, where it is not that of the type."""
    palette: np.ndarray | None = None
    alpha: str = ""
    """Whether the last channel is opacity: "sure", "claimed" (it may be a band), or ""."""
    nodata: float | None = None
    load_mask: Callable[[], Any] | None = None
    orientation: int = 1
    scale: dict[str, tuple[float, str | None]] = field(default_factory=dict)
    """The size of a pixel and its unit, by axis."""
    geotiff: dict[int, Any] = field(default_factory=dict)
