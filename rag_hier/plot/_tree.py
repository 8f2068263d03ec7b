"""The dendrogram, alone or beside the regions of its cut."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import LogFormatter
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_count
from rag_hier.hierarchy import Dendrogram
from rag_hier.plot._colors import INK, PALETTE, leaf_colors
from rag_hier.plot._regions import counted, regions
from rag_hier.plot._view import Panels, Plane, View, axes, panels

_COLORS = np.vstack([PALETTE, to_rgb(INK)])  # index -1: a branch that spans several regions
_POINTS_PER_LABEL = 7.5


def dendrogram(
    tree: Dendrogram,
    n_regions: int | None = None,
    *,
    max_leaves: int | None = None,
    scale: str | None = None,
    log: bool | None = None,
    ax: Axes | None = None,
    **where: Any,
) -> Axes:
    """Draw a tree or a forest, with each region of a cut in the colour that `regions` gives it.

    Parameters
    ----------
    tree : Dendrogram
    n_regions, **where
        The cut to colour, as in `Dendrogram.cut`. By default there is none.
    max_leaves : int, optional
        Draw only the top of a larger tree: this many tips, and one more per further root. A tip
        that stands for several leaves is a triangle over their count. By default 30, or up to
        300 if the cut needs them.
    scale : {"height", "hazard", "order"}, optional
        By default the heights, or the hazards if the probabilities crowd at 1.
    log : bool, optional
        A logarithmic axis; by default, if a truncated tree spans a factor of over 30.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    levels = tree.heights if tree.hazards is None else tree.hazards
    bare = Dendrogram(tree.parents, levels, kind=tree.kind)  # has no graph to contract
    labels = colors = np.full(tree.n_leaves, -1)
    if n_regions is not None or any(value is not None for value in where.values()):
        labels = tree.cut_nodes(n_regions, **where)
        colors = leaf_colors(tree, labels)
    if max_leaves is None:
        max_leaves = int(np.clip(2 * len(np.unique(labels)), 30, 300))
    n_tips = min(check_count(max_leaves, "max_leaves") + len(tree.roots) - 1, tree.n_leaves)
    top, tips = bare.prune(n_tips), bare.cut_nodes(n_tips) - 1
    scale = choose_scale(top, scale)
    ax = axes(ax, (7, 4))
    y = _set_levels(ax, top, scale, log, n_tips < tree.n_leaves)
    leaf = np.unique(tips, return_index=True)[1]
    is_mixed = np.bincount(tips, labels != labels[leaf][tips]) > 0
    tip_colors = np.where(is_mixed, -1, colors[leaf])
    n_open = _draw_branches(ax, top, y, labels[leaf], tip_colors)
    if (n_regions, where.get("level"), where.get("hazard")) != (None,) * 3:
        _draw_level(ax, y[n_tips:], n_open)
    _draw_tips(
        ax,
        tree,
        leaf[top.leaf_order],
        np.bincount(tips)[top.leaf_order],
        y[0],
        tip_colors[top.leaf_order],
    )
    ax.set_ylabel(scale_name(tree, scale))
    return ax


def overview(
    tree: Dendrogram,
    image: ArrayLike,
    n_regions: int | None = None,
    *,
    channel_axis: int | None = None,
    plane: Plane | None = None,
    ax: Panels | None = None,
    **where: Any,
) -> list[Axes]:
    """Three panels: the image, the `regions` of a cut, and the `dendrogram` in the same colours.

    The cut is chosen as in `Dendrogram.cut`. `ax` is one Axes to divide, or three.
    """
    view, labels = View.of(tree.graph, plane), tree.cut(n_regions, **where)
    left, middle, right = panels(ax, 3, size=4.4)
    view.frame(left, image, channel_axis).set_title("image")
    regions(labels, image, channel_axis=channel_axis, spacing=view.spacing, plane=plane, ax=middle)
    middle.set_title(counted(len(np.unique(tree.cut_nodes(n_regions, **where)))))
    dendrogram(tree, n_regions, ax=right, **where).set_title("dendrogram")
    return [left, middle, right]


def choose_scale(tree: Dendrogram, scale: str | None) -> str:
    """The scale asked for; by default hazards, where several probabilities look like 1."""
    if scale is None:
        crowded = tree.kind == "hazard" and np.count_nonzero(tree.heights > 0.99) > 1
        return "hazard" if crowded else "height"
    check_choice(scale, "scale", ("height", "hazard", "order"))
    return scale


def scale_name(tree: Dendrogram, scale: str) -> str:
    """What the levels on a scale are."""
    height = "cost" if tree.kind == "cost" else "probability of separation"
    return {"height": height, "hazard": "hazard, −ln(1 − P)", "order": "order of merging"}[scale]


def merge_levels(tree: Dendrogram, scale: str) -> np.ndarray:
    """A finite level for each merge."""
    levels = tree.heights if scale == "height" else tree.to_higra(scale)[1][tree.n_leaves :]
    return levels[: tree.n_merges].clip(-1e300, 1e300)


def _set_levels(
    ax: Axes, top: Dendrogram, scale: str, log: bool | None, truncated: bool
) -> np.ndarray:
    """Set up the vertical axis, and return the y of each node."""
    levels = merge_levels(top, scale)
    low, high = levels[[0, -1]] if top.n_merges else (0.0, 0.0)
    if log is None:
        log = truncated and scale != "order" and 0 < low < high / 30
    if log:
        if high <= 0:
            raise ValueError("log=True needs a height above 0")
        floor, ceiling = levels[levels > 0][0] / 2, high * 1.3
        ax.set_yscale("log")
        ax.yaxis.set_minor_formatter(LogFormatter())
    else:
        span = (high - low) or abs(high) or 1.0
        floor = low - 0.15 * span if truncated or low < 0 else 0.0
        floor = max(floor, 0.0) if low >= 0 else floor
        ceiling = high + 0.05 * max(span, high - floor)
    ax.set(xlim=(-0.7, top.n_leaves - 0.3), ylim=(floor, ceiling))
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    return np.r_[np.full(top.n_leaves, floor), levels.clip(min=floor)]


def _draw_branches(
    ax: Axes, top: Dendrogram, y: np.ndarray, tip_labels: np.ndarray, tip_colors: np.ndarray
) -> int:
    """Draw each merge as stems under a bar, and count the merges that join different regions."""
    children: list[list[int]] = [[] for _ in range(top.n_nodes)]
    for node, parent in enumerate(top.parents.tolist()):
        children[parent] += [node] * (parent != node)
    x, level = np.argsort(top.leaf_order).tolist(), y.tolist()
    label, color = tip_labels.tolist(), tip_colors.tolist()
    lines, shades = [], []
    for node in range(top.n_leaves, top.n_nodes):
        first, *others = family = children[node]
        x.append((x[first] + x[others[-1]]) / 2)
        bar = [
            color[a] if (label[a], color[a]) == (label[b], color[b]) else -1
            for a, b in zip(family, others, strict=False)
        ]
        label.append(label[first])
        color.append(min(bar))
        lines += [((x[c], level[c]), (x[c], level[node])) for c in family]
        lines += [
            ((x[a], level[node]), (x[b], level[node])) for a, b in zip(family, others, strict=False)
        ]
        shades += [color[c] for c in family] + bar
    width = float(np.clip(90 / top.n_leaves, 0.4, 1.8))
    style = {"colors": _COLORS[shades], "linewidths": width, "capstyle": "projecting"}
    ax.add_collection(LineCollection(lines, clip_on=False, **style), autolim=False)
    return color[top.n_leaves :].count(-1)


def _draw_level(ax: Axes, levels: np.ndarray, n_open: int) -> None:
    """A dashed line between the last merge taken and the first refused."""
    if 0 < n_open < len(levels):
        below, above = levels[-n_open - 1 :][:2]
        is_log = ax.get_yscale() == "log"
        level = np.sqrt(below) * np.sqrt(above) if is_log else (below + above) / 2
        ax.axhline(level, color=INK, linestyle="--", linewidth=0.8)


def _draw_tips(
    ax: Axes, tree: Dendrogram, leaves: np.ndarray, sizes: np.ndarray, y: float, colors: np.ndarray
) -> None:
    """Mark each tip, and name it if there is room."""
    room = ax.get_position().width * ax.figure.bbox.width * 72 / ax.figure.dpi / len(leaves)
    for marker, chosen in (("o", sizes == 1), ("^", sizes > 1)):
        x = np.flatnonzero(chosen)
        style = {"s": np.clip(room, 1, 7) ** 2, "linewidths": 0, "clip_on": False, "zorder": 3}
        ax.scatter(x, np.full(len(x), y), color=_COLORS[colors[x]], marker=marker, **style)
    if sizes.max() > 1:
        ax.set_xlabel(f"top {len(leaves):,} branches of {tree.n_leaves:,} leaves")
    if room < 0.8 * _POINTS_PER_LABEL:
        ax.set_xticks([])
        return
    names = leaves if tree.graph is None else tree.graph.node_labels[leaves]
    texts = [f"({n:,})" if n > 1 else str(name) for name, n in zip(names, sizes, strict=True)]
    size = float(np.clip(room, _POINTS_PER_LABEL, 10))
    rotation = 90 * (0.62 * size * max(map(len, texts)) > room)
    ax.set_xticks(range(len(texts)), texts, fontsize=size, rotation=rotation, parse_math=False)
    ax.tick_params(axis="x", length=0, pad=6)
