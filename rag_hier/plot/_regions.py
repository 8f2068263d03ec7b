"""Label images: tinted regions, their contours, several cuts, and the planes of a volume."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, check_number, is_lazy
from rag_hier.hierarchy import Dendrogram
from rag_hier.plot._colors import COLORS, label_colors, nested_colors
from rag_hier.plot._view import FULL, Panels, Plane, View, image_graph, panels

_MAX_VECTOR_FACES = 400_000
_TINT = 0.4


def regions(
    labels: ArrayLike,
    image: ArrayLike | None = None,
    *,
    alpha: float = _TINT,
    background: int | None = 0,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Tint and outline each region, in the colours that `dendrogram` gives to the same cut.

    Parameters
    ----------
    labels : 2-D or 3-D array of int
    image : array, optional
        Grey, colour or many bands, of any dtype. It is drawn underneath in greys, so that the
        tints stay true; `contours` keeps its colours.
    alpha : float
        The opacity of the tint over an image.
    background : int or None
        The label to leave untinted.
    channel_axis : int, optional
        Needed only if the image's channels are not last.
    spacing : float or sequence, optional
        The size of a pixel, which sets the aspect.
    plane : (axis, index), optional
        The slice of a volume to show; by default the middle of its first axis.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    check_number(alpha, "alpha", 0, 1)
    array = _as_labels(labels)
    view = View(array.shape, spacing, plane)
    shown = view.take(array)
    colors = label_colors(shown) if is_lazy(array) else view.take(label_colors(array))
    ax = view.frame(ax, image, channel_axis, FULL if alpha else None)
    _tint(ax, view, shown, colors, (1.0 if image is None else alpha) * (shown != background))
    return ax


def contours(
    labels: ArrayLike,
    image: ArrayLike | None = None,
    *,
    color: Any = "#ffd60a",
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw only the lines between regions, in one `color`. The rest is as in `regions`."""
    array = _as_labels(labels)
    view = View(array.shape, spacing, plane)
    ax = view.frame(ax, image, channel_axis)
    outline(ax, view, view.take(array), color)
    return ax


def cuts(
    tree: Dendrogram,
    counts: Sequence[int],
    image: ArrayLike | None = None,
    *,
    channel_axis: int | None = None,
    plane: Plane | None = None,
    ax: Panels | None = None,
) -> list[Axes]:
    """A strip of cuts, one per number of regions in `counts`.

    The largest part of a region keeps its colour from one cut to the next. `ax` is one Axes to
    divide, or one per cut; the other arguments are as in `regions`.
    """
    view = View.of(tree.graph, plane)
    if not len(counts):
        raise ValueError("counts is empty; pass the numbers of regions to show, such as [2, 5, 20]")
    tree.cut_nodes(min(counts))  # refuses a count below the number of roots
    binary, pairs = as_binary(top_of(tree, max(counts)))
    graph = image_graph(binary.graph)
    colors = nested_colors(pairs, binary.attribute("area"), graph.edges)
    nodes, strip = view.take(graph.node_map), panels(ax, len(counts))
    opacity = (1.0 if image is None else _TINT) * (nodes >= 0)
    for panel, count in zip(strip, counts, strict=True):
        labels = np.r_[binary.cut_nodes(count), 0][nodes]
        view.frame(panel, image, channel_axis, FULL).set_title(counted(count))
        _tint(panel, view, labels, colors[binary.region_nodes(count)][labels - 1], opacity)
    return strip


def slices(
    labels: ArrayLike,
    image: ArrayLike | None = None,
    *,
    at: Sequence[int] | None = None,
    ax: Panels | None = None,
    **style: Any,
) -> list[Axes]:
    """The `regions` of a volume on the three planes through the voxel `at`, by default its centre.

    `ax` is one Axes to divide, or three. Further arguments go to `regions`.
    """
    array = _as_labels(labels)
    at = [size // 2 for size in array.shape] if at is None else at
    if array.ndim != 3 or len(at) != 3:
        raise ValueError(f"slices needs a volume and 3 indices, not shape {array.shape} and {at}")
    strip = panels(ax, 3)
    for axis, (panel, index) in enumerate(zip(strip, at, strict=True)):
        regions(array, image, plane=(axis, index), ax=panel, **style)
        rows, columns = ("yx", "zx", "zy")[axis]
        panel.set(title=f"{'zyx'[axis]} = {index}", xlabel=columns, ylabel=rows)
    return strip


def counted(n_regions: int) -> str:
    """A number of regions, as a title."""
    return f"{n_regions:,} {'region' if n_regions == 1 else 'regions'}"


def top_of(tree: Dendrogram, n_regions: int, stats: Sequence[str] = ()) -> Dendrogram:
    """The tree above a cut, with only these statistics: others may be slow or unable to merge."""
    graph = image_graph(tree.graph)
    light = dataclasses.replace(graph, _stats={n: graph.stats[n] for n in stats}, _geometry={})
    options: dict[str, Any] = tree._options() | {"graph": light}
    return Dendrogram(tree.parents, tree._keys, **options).prune(n_regions)


def as_binary(tree: Dendrogram) -> tuple[Dendrogram, np.ndarray]:
    """The same tree with two children to every node and one root, and those children."""
    linkage = tree.to_linkage("order") if tree.n_leaves > 1 else np.empty((0, 4))
    return Dendrogram.from_linkage(linkage, graph=tree.graph), linkage[:, :2].astype(int)


def outline(ax: Axes, view: View, labels: np.ndarray, color: Any, halo: bool = True) -> None:
    """Draw the faces between different labels; the denser they are, the thinner."""
    across, down = labels[:-1] != labels[1:], labels[:, :-1] != labels[:, 1:]
    n_faces = np.count_nonzero(across) + np.count_nonzero(down)
    if n_faces > _MAX_VECTOR_FACES:
        marked = np.pad(across, ((0, 1), (0, 0))) | np.pad(down, ((0, 0), (0, 1)))
        view.overlay(ax, marked[..., None] * np.uint8(255 * np.array(to_rgba(color, 0.6))))
        return
    (x, y), (y2, x2) = _runs(across), _runs(down.T)
    width = float(np.clip(25 * np.sqrt(labels.size) / max(n_faces, 1), 0.15, 1.0))
    shade = [withStroke(linewidth=width + 0.9, foreground="#00000070")] * (halo and width > 0.8)
    ax.plot(np.r_[x, x2], np.r_[y, y2], color=color, lw=width, path_effects=shade, snap=False)


def _runs(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of the horizontal runs of faces, as one line broken by NaN."""
    rows, ends = np.nonzero(np.diff(faces, axis=1, prepend=False, append=False))
    breaks = np.full((len(rows) // 2, 1), np.nan)
    x, y = (np.hstack([values.reshape(-1, 2), breaks]) for values in (ends - 0.5, rows + 0.5))
    return x.ravel(), y.ravel()


def _tint(ax: Axes, view: View, labels: np.ndarray, colors: np.ndarray, alpha: np.ndarray) -> None:
    rgb = (255 * COLORS).round().astype(np.uint8)[colors]
    view.overlay(ax, np.dstack([rgb, (255 * alpha).astype(np.uint8)]))
    outline(ax, view, labels, "white")


def _as_labels(labels: ArrayLike) -> Any:
    return labels if is_lazy(labels) else as_integers(labels, "labels")
