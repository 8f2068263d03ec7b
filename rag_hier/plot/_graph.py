"""A region graph, over its image or on its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, as_real
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy._validate import as_pairs, as_row
from rag_hier.plot._colors import COLORS, INK, NAMES, label_colors
from rag_hier.plot._layout import layout
from rag_hier.plot._regions import outline
from rag_hier.plot._view import LIGHT, Plane, View, add_colorbar, axes, draw_lines

_MAX_NAMED_NODES = 40
_MAX_WRITTEN_EDGES = 25
_MAX_OUTLINED = 3000
_N_SHADES = 64
_PLASMA = ListedColormap(colormaps["plasma"](np.arange(225)))  # its yellow end is lost on white


def graph(
    graph: RegionGraph,
    image: ArrayLike | None = None,
    *,
    values: Any = None,
    groups: ArrayLike | None = None,
    positions: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    highlight: ArrayLike | None = None,
    label: str | None = None,
    limits: tuple[float, float] | None = None,
    cmap: Any = None,
    channel_axis: int | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nodes and edges of a graph. A small one shows its names and values as text.

    Parameters
    ----------
    graph : RegionGraph
    image : array, optional
        Drawn underneath, if the graph comes from a label image.
    values : criterion, str or (n_edges,) array, optional
        Colours the edges: by a criterion's scores, an edge statistic, or these numbers.
        An edge whose value is NaN is grey.
    groups : (n_nodes,) array of int, optional
        Colours the nodes, and the edges within a group; ``tree.cut_nodes(k)``, for example.
    positions : (n_nodes, 2) array or dict by node label, optional
        The (x, y) of each node; by default its `layout`.
    highlight : (k, 2) array of node indices, optional
        Pairs to mark, whether or not they touch.
    label : str, optional
        The title of the colour bar.
    limits : (low, high), optional
        The range of the colour bar, to keep it fixed over several pictures.
    cmap : str or matplotlib.colors.Colormap, optional
    channel_axis, plane, ax
        As in `regions`.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    points = layout(graph, plane=plane) if positions is None else _as_points(graph, positions)
    numbers, title = _edge_values(graph, values)
    colors, inner = _group_colors(graph, groups)
    marked = as_pairs([] if highlight is None else highlight, graph.n_nodes)
    ax = _frame(ax, graph, image, channel_axis, plane)
    shown = np.flatnonzero(np.isfinite(points).all(axis=1))
    drawn = np.isfinite(points[graph.edges]).all(axis=(1, 2))
    lines, width = points[graph.edges], float(np.clip(30 / np.sqrt(drawn.sum() + 1), 0.3, 2.2))
    draw_lines(ax, points[marked], color="#ffe14d", lw=4 * width + 4, solid_capstyle="round")
    bonds = np.where(inner, colors[graph.edges[:, 0]], -1)
    for color in np.unique(bonds[inner]):
        draw_lines(ax, lines[bonds == color], color=COLORS[color], lw=2 * width)
    valued = drawn & ~inner & ~np.isnan(numbers)
    plain = NAMES[0] if image is not None and values is None else "#9aa0aa"
    draw_lines(ax, lines[drawn & ~inner & ~valued], color=plain, lw=width)
    if valued.any():
        scale = _draw_values(ax, lines[valued], numbers[valued], width, cmap, limits)
        add_colorbar(ax, scale, title if label is None else label)
    _draw_nodes(ax, points[shown], graph.node_labels[shown], colors[shown])
    return ax


def _frame(
    ax: Axes | None, graph: RegionGraph, image: Any, channel_axis: int | None, plane: Plane | None
) -> Axes:
    if graph.node_map is None and image is None:
        ax = axes(ax, (6.5, 4.5))
        ax.set_axis_off()
        ax.margins(0.12)
        return ax
    view = View.of(graph, plane)
    ax = view.frame(ax, image, channel_axis, LIGHT)
    if graph.n_nodes <= _MAX_OUTLINED:
        outline(ax, view, view.take(graph.node_map), "#00000055", halo=False)
    return ax


def _as_points(graph: RegionGraph, positions: Any) -> np.ndarray:
    if isinstance(positions, Mapping):
        positions = [positions[name] for name in graph.node_labels.tolist()]
    points = as_real(positions, "positions").astype(float)
    if points.shape != (graph.n_nodes, 2):
        raise ValueError(f"positions must have shape ({graph.n_nodes}, 2), not {points.shape}")
    return points


def _edge_values(graph: RegionGraph, values: Any) -> tuple[np.ndarray, str]:
    """One number per edge, and a title for them."""
    title = ""
    if values is None:
        values = np.full(graph.n_edges, np.nan)
    elif hasattr(values, "scores"):
        values, title = values.scores(graph), repr(values)
    elif isinstance(values, str):
        if values in graph.stats and graph.stats[values].of == "region":
            raise ValueError(f"{values!r} is a statistic of regions; edges need one of boundaries")
        values, title = graph[values], values
    numbers = as_real(values, "values").astype(float)
    if numbers.shape != (graph.n_edges,):
        raise ValueError(f"values must be one per edge, {graph.n_edges}, not {numbers.shape}")
    return numbers, title if len(title) <= 48 else "score"


def _group_colors(graph: RegionGraph, groups: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """The colour of each node, -1 for none, and whether each edge lies within a group."""
    if groups is None:
        return np.full(graph.n_nodes, -1), np.zeros(graph.n_edges, bool)
    labels = as_integers(as_row(groups, "groups", graph.n_nodes, "node"), "groups")
    return label_colors(labels, graph.edges), np.equal(*labels[graph.edges.T])


def _draw_values(
    ax: Axes, lines: np.ndarray, values: np.ndarray, width: float, cmap: Any, limits: Any
) -> ScalarMappable:
    """Colour the edges, the highest on top, and return their colour scale."""
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    tail = 2 * (len(finite) > 500)  # a few outliers would leave the rest in one shade
    low, high = np.percentile(finite, [0, 100 - tail]) if limits is None else limits
    norm = Normalize(low, high if high > low else low + (abs(low) or 1), clip=True)
    palette = colormaps.get_cmap(cmap or _PLASMA).resampled(_N_SHADES)
    shades = np.minimum(np.asarray(norm(values)) * _N_SHADES, _N_SHADES - 1).astype(int)
    for shade in np.unique(shades):
        draw_lines(ax, lines[shades == shade], color=palette(shade), lw=width)
    if len(values) <= _MAX_WRITTEN_EDGES:
        box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.9}
        for (x, y), value in zip(_label_spots(lines), values, strict=True):
            ax.text(x, y, f"{value:.3g}", size=8, color=INK, ha="center", va="center", bbox=box)
    return ScalarMappable(norm, palette)


def _label_spots(lines: np.ndarray) -> np.ndarray:
    """A point on each line: its middle, unless another point along it is less crowded."""
    shares = 0.5 + 0.02 * np.array(sorted(range(-16, 17), key=abs))[:, None]
    spots, roomy = list(lines.reshape(-1, 2)), 0.08 * np.ptp(lines, axis=(0, 1)).max()
    for index, (start, end) in enumerate(lines):
        options = start + shares * (end - start)
        room = np.linalg.norm(options[:, None] - np.array(spots), axis=2).min(axis=1)
        clearance = _distance_to(np.delete(lines, index, axis=0), options)
        spots.append(options[np.minimum(room, 2.5 * clearance).clip(max=roomy).argmax()])
    return np.array(spots[2 * len(lines) :])


def _distance_to(lines: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From each point to the nearest of some segments."""
    along, offsets = lines[:, 1] - lines[:, 0], points[:, None] - lines[:, 0]
    shares = (offsets * along).sum(axis=2) / np.square(along).sum(axis=1).clip(min=1e-300)
    gaps = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2)
    return gaps.min(axis=1, initial=np.inf)


def _draw_nodes(ax: Axes, points: np.ndarray, names: np.ndarray, colors: np.ndarray) -> None:
    if len(points) > _MAX_NAMED_NODES:
        size = min(5.0, 70 / np.sqrt(len(points)))
        for color in np.unique(colors):
            ax.plot(*points[colors == color].T, "o", color=COLORS[color], ms=size, mew=0)
        return
    ax.update_datalim(points)
    ax.autoscale_view()
    for (x, y), name, color in zip(points, map(str, names), colors, strict=True):
        fill = "white" if color < 0 else 0.55 + 0.45 * COLORS[color]
        shape = "circle,pad=0.3" if len(name) < 3 else "round,pad=0.35"
        box = {"boxstyle": shape, "facecolor": fill, "edgecolor": COLORS[color]}
        ax.text(x, y, name, size=9, ha="center", va="center", bbox=box, zorder=4, parse_math=False)
