"""The statistics of single regions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rag_hier.graph import RegionGraph
from rag_hier.hierarchy._validate import as_indices
from rag_hier.plot._colors import COLORS, NAMES
from rag_hier.plot._view import LIGHT, Plane, View, add_colorbar, axes


def histogram(
    graph: RegionGraph, stat: str, nodes: int | Sequence[int], *, ax: Axes | None = None
) -> Axes:
    """Draw the histogram of one region, or compare those of several.

    Parameters
    ----------
    graph : RegionGraph
        For the regions of a cut, pass ``graph.contract(tree.cut_nodes(k))``.
    stat : str
        The name of a `Histogram`, drawn as bars in the colours of `regions`; or of `Marginals`,
        drawn for one region as a table of shades. For a `BoundaryHistogram`, `nodes` are edges.
    nodes : int or sequence of int
        Node indices.
    ax : matplotlib.axes.Axes, optional
    """
    summary = graph.statistic(stat)
    chosen = as_indices(nodes, "nodes", len(summary.rows)).ravel()
    n_axes = np.ndim(summary.values) - 1
    if n_axes not in (1, 2):
        raise ValueError(f"{stat!r} is not a histogram: it is {summary!r}")
    if not chosen.size or (n_axes == 2 and chosen.size > 1):
        raise ValueError(f"pass {'one node' if n_axes == 2 else 'some nodes'}, not {chosen.size}")
    ends = graph.edges[chosen] if summary.of == "boundary" else chosen[:, None]
    names = [" | ".join(map(str, row)) for row in graph.node_labels[ends]]
    ax = axes(ax, (6, 3.5))
    if n_axes == 1:
        _draw_bars(ax, summary.values[chosen], names, chosen)
        ax.set_xlabel(stat, parse_math=False)
    else:
        table = ax.imshow(summary.values[chosen[0]].T, aspect="auto", origin="lower", vmin=0)
        add_colorbar(ax, table, "share")
        ax.set(xlabel="descriptor", ylabel="bin")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_title(f"{stat} of region {names[0]}", parse_math=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return ax


def hull(
    graph: RegionGraph,
    stat: str,
    nodes: int | Sequence[int],
    image: ArrayLike | None = None,
    *,
    channel_axis: int | None = None,
    plane: Plane | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw some regions, each inside its convex hull. In a volume, that is the hull's shadow.

    `stat` names a `ConvexHull`, `nodes` are as in `histogram`, and the rest as in `regions`.
    """
    from scipy.spatial import ConvexHull

    view, hulls = View.of(graph, plane), graph.statistic(stat).values
    if not hasattr(hulls, "vertices"):
        raise ValueError(f"{stat!r} is not a ConvexHull: it is {graph.statistic(stat)!r}")
    chosen = as_indices(nodes, "nodes", graph.n_nodes).ravel()
    ax, tints = view.frame(ax, image, channel_axis, LIGHT), np.zeros((graph.n_nodes + 1, 4))
    for node, color in zip(chosen, COLORS[_colors_of(chosen)], strict=True):
        corners = (hulls.vertices[node] / view.spacing - 0.5)[:, view.kept[::-1]]
        ax.fill(*corners[ConvexHull(corners).vertices].T, fill=False, color=color, lw=2, zorder=3)
        tints[node] = *color, 0.45
    view.overlay(ax, tints[view.take(graph.node_map)])
    return ax


def _colors_of(nodes: np.ndarray) -> np.ndarray:
    """Those of `regions` if the nodes are few and low; else just different ones."""
    return nodes if nodes.max(initial=0) < len(NAMES) else np.arange(len(nodes)) % len(NAMES)


def _draw_bars(ax: Axes, rows: np.ndarray, names: list[str], nodes: np.ndarray) -> None:
    width = 0.8 / len(rows)
    bars = [
        ax.bar(np.arange(len(row)) - 0.4 + (i + 0.5) * width, row, width, color=NAMES[color])
        for i, (row, color) in enumerate(zip(rows, _colors_of(nodes), strict=True))
    ]
    legend = ax.legend(bars, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for text in legend.get_texts():
        text.set_parse_math(False)
    ax.set(ylabel="share", xlim=(-0.6, rows.shape[1] - 0.4))
    ax.spines[["top", "right"]].set_visible(False)
