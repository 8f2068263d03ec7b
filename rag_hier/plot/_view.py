"""What every picture needs: axes to draw on, the plane of a volume, and an image made visible."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rag_hier._checks import (
    as_real,
    as_spacing,
    channels_last,
    check_count,
    check_memory,
    is_lazy,
)
from rag_hier.graph import RegionGraph

Plane = tuple[int, int]
Panels = Axes | Sequence[Axes] | np.ndarray
Greys = tuple[int, int]
DARK, FULL, LIGHT = (0, 130), (0, 255), (120, 255)
_LUMA = np.array([0.3, 0.59, 0.11])
_MAX_ASPECT = 50.0


def axes(ax: Axes | None, size: tuple[float, float] = (6, 5)) -> Axes:
    """These axes, or those of a new figure."""
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def panels(ax: Panels | None, count: int, size: float = 3.4) -> list[Axes]:
    """Several axes: those given, the parts of a single one, or those of a new figure."""
    if ax is None:
        rows = -(-count // 5)
        columns = -(-count // rows)
        figure = plt.figure(figsize=(size * columns, (size + 0.3) * rows), layout="constrained")
        return [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    if isinstance(ax, Axes):
        ax.set_axis_off()
        return [ax.inset_axes(((i + 0.14) / count, 0, 0.84 / count, 1)) for i in range(count)]
    given = list(np.asarray(ax, object).ravel())
    if len(given) != count:
        raise ValueError(f"ax must be one Axes or {count}, one per panel, not {len(given)}")
    return given


def add_colorbar(ax: Axes, artist: Any, label: str) -> None:
    """Put a colour scale beside the axes, as tall as they are."""
    bar = ax.figure.colorbar(artist, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    bar.set_label(label, parse_math=False)


def draw_lines(ax: Axes, lines: np.ndarray, **style: Any) -> None:
    """Draw (k, 2, 2) segments as one broken line, which is far faster than a collection."""
    ax.plot(*np.hstack([lines, np.full((len(lines), 1, 2), np.nan)]).reshape(-1, 2).T, **style)


def as_array(values: ArrayLike, name: str) -> Any:
    """An array of numbers; a Dask array stays lazy, so that only one plane of it is computed."""
    return values if is_lazy(values) else as_real(values, name)


def image_graph(graph: RegionGraph | None) -> RegionGraph:
    """A graph that has pixels."""
    if graph is None or graph.node_map is None:
        raise ValueError("this picture needs a graph built by RegionGraph.from_labels")
    return graph


class View:
    """A 2-D image or one plane of a volume, drawn with x as the column and y as the row."""

    def __init__(
        self, shape: tuple[int, ...], spacing: ArrayLike | None = None, plane: Plane | None = None
    ) -> None:
        if len(shape) not in (2, 3) or 0 in shape:
            raise ValueError(f"a picture needs a 2-D or 3-D image with pixels, not shape {shape}")
        self.shape = tuple(shape)
        self.index: tuple[Any, ...] = ()
        self.kept = [0, 1]
        if len(shape) == 3:
            axis, at = (0, shape[0] // 2) if plane is None else plane
            axis = check_count(axis, "the axis of plane", -3, 2) % 3
            at = check_count(at, "the index of plane", -shape[axis], shape[axis] - 1)
            self.index = (slice(None),) * axis + (at % shape[axis],)
            self.kept = [other for other in range(3) if other != axis]
        elif plane is not None:
            raise ValueError("plane= chooses a slice of a volume, and this image is 2-D")
        self.spacing = np.array(as_spacing(spacing, len(shape)))
        self.height, self.width = (shape[axis] for axis in self.kept)
        self.aspect = np.clip(np.divide(*self.spacing[self.kept]), 1 / _MAX_ASPECT, _MAX_ASPECT)
        check_memory(100.0 * self.height * self.width, "this picture", "draw a part of the image")

    @classmethod
    def of(cls, graph: RegionGraph | None, plane: Plane | None = None) -> View:
        """The view of a graph's image."""
        graph = image_graph(graph)
        return cls(graph.node_map.shape, graph.spacing, plane)

    def take(self, array: Any) -> np.ndarray:
        """The part of an array that is in view."""
        return np.asarray(array[self.index])

    def channels(self, image: ArrayLike, channel_axis: int | None) -> Any:
        """The whole image with its channels last, where they are by default if it has any."""
        array = as_array(image, "image")
        if channel_axis is not None:
            array = channels_last(array, channel_axis)
        elif array.shape == self.shape:
            array = array[..., None]
        if array.shape[:-1] != self.shape or not array.shape[-1]:
            raise ValueError(
                f"image has shape {np.shape(image)}, which does not fit the shape {self.shape}; "
                "if its channels are not last, pass channel_axis="
            )
        return array

    def frame(
        self, ax: Axes | None, image: Any, channel_axis: int | None, greys: Greys | None = None
    ) -> Axes:
        """Axes that span the view, showing the image if there is one.

        Under a coloured drawing, pass the range of `greys` to show it in, so that hues stay true.
        """
        pixels = None if image is None else self.take(self.channels(image, channel_axis))
        ax = axes(ax, (6, float(np.clip(6 * self.aspect * self.height / self.width, 2, 6))))
        if pixels is not None:
            rgb = to_rgb(pixels)
            if greys is not None:
                grey = np.interp(rgb @ _LUMA, (0, 255), greys).astype(np.uint8)
                rgb = np.dstack([grey] * 3)
            self.overlay(ax, rgb)
        ax.set(xlim=(-0.5, self.width - 0.5), ylim=(self.height - 0.5, -0.5))
        ax.set(xticks=[], yticks=[], aspect=self.aspect)
        return ax

    def overlay(self, ax: Axes, array: np.ndarray, **style: Any) -> Any:
        """Draw an array of the view's shape."""
        return ax.imshow(array, aspect=self.aspect, origin="upper", **style)


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Any (rows, columns, channels) array as 8-bit RGB, white where it is not finite.

    Colour in bytes shows as it is. Other values are stretched over their range, less a few
    outliers. Over four bands are averaged in thirds, the last as red.
    """
    if pixels.dtype == np.uint8 and pixels.shape[-1] in (3, 4):
        return pixels[..., :3]
    bands = _bands(pixels)
    is_finite = np.isfinite(bands).all(axis=-1)
    known = bands[is_finite]
    known = known[:: 1 + len(known) // 100_000] if known.size else np.zeros((1, 1))
    axis = 0 if pixels.shape[-1] > 4 else None
    low, high = np.percentile(known, [0.2, 99.8], axis=axis)
    if np.any(low == high):
        low, high = known.min(axis=axis), known.max(axis=axis)
    with np.errstate(all="ignore"):
        levels = np.where(high > low, (bands - low) / (high - low), 0.5).clip(0, 1)
    levels[~is_finite] = 1
    return np.broadcast_to((255 * levels).round().astype(np.uint8), (*bands.shape[:2], 3))


def _bands(pixels: np.ndarray) -> np.ndarray:
    """One band or three, as floats small enough to subtract."""
    count = pixels.shape[-1]
    if count in (3, 4):
        return pixels[..., :3].astype(float) / 4
    parts = np.array_split(pixels.astype(float) / (4 * count), 3 if count > 4 else 1, axis=-1)
    with np.errstate(invalid="ignore"):
        return np.stack([part.mean(axis=-1) for part in parts[::-1]], axis=-1)
