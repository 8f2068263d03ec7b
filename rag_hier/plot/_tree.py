"""The dendrogram, alone or beside the regions of its cut."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_count
from rag_hier.hierarchy import Dendrogram
from rag_hier.hierarchy._walks import nearest_marked
from rag_hier.plot._colors import COLORS, INK, leaf_colors
from rag_hier.plot._regions import counted, regions
from rag_hier.plot._view import Panels, Plane, View, axes, draw_lines, panels


class _Tips(NamedTuple):
    """For each tip drawn: its lowest leaf, its count of leaves, its region's label and colour."""

    leaf: np.ndarray
    size: np.ndarray
    label: np.ndarray
    color: np.ndarray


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
    where = {name: v for name, v in (where | {"n_regions": n_regions}).items() if v is not None}
    labels = tree.cut_nodes(**where) if where else np.zeros(tree.n_leaves, int)
    colors = leaf_colors(tree, labels) if where else labels - 1
    if max_leaves is None:
        max_leaves = int(np.clip(2 * len(np.unique(labels)), 30, 300))
    is_level = len(where) == 1 and where.keys() < {"n_regions", "level", "hazard"}
    nodes = tree.region_nodes(**where) if is_level else tree.roots
    kept = _top_merges(tree, check_count(max_leaves, "max_leaves"), nodes)
    top, tips = _truncate(tree, kept, labels, colors)
    scale = choose_scale(top, scale)
    ax = axes(ax, (7, 4))
    y = _set_levels(ax, top, scale, log, top.n_leaves < tree.n_leaves)
    _draw_branches(ax, top, y, tips)
    _draw_tips(ax, tree, _Tips(*(field[top.leaf_order] for field in tips)), y[0])
    if is_level:
        asked = where.get("level" if scale == "height" else scale, np.nan)
        _draw_level(ax, per_step(top, y[top.n_leaves :]), top.n_leaves - len(nodes), asked)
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


def per_step(tree: Dendrogram, values: np.ndarray) -> np.ndarray:
    """Repeat the value of each merge once for each region that it removes."""
    n_children = np.bincount(np.delete(tree.parents, tree.roots), minlength=tree.n_nodes)
    return values.repeat(n_children[tree.n_leaves :] - 1)


def _top_merges(tree: Dendrogram, max_leaves: int, nodes: np.ndarray) -> dict[str, Any]:
    """The cut at which to truncate. In a binary tree, the regions at `nodes` share the tips."""
    n_shown = min(max_leaves - 1, tree.n_leaves - len(tree.roots))
    if tree.n_merges < tree.n_leaves - len(tree.roots) or len(nodes) == len(tree.roots):
        return {"n_regions": len(tree.roots) + n_shown}
    last_first = np.arange(tree.n_leaves, tree.n_nodes)[::-1]
    region = nearest_marked(tree.parents, np.isin(np.arange(tree.n_nodes), nodes))[last_first]
    order = np.argsort(region, stable=True)
    turn = np.empty_like(order)
    turn[order] = np.arange(len(order)) - np.searchsorted(region[order], region[order])
    turn[region < 0] = -1
    return {"nodes": last_first[np.argsort(turn, stable=True)[n_shown:]]}


def _truncate(
    tree: Dendrogram, where: dict[str, Any], labels: np.ndarray, colors: np.ndarray
) -> tuple[Dendrogram, _Tips]:
    levels = tree.heights if tree.hazards is None else tree.hazards
    bare = Dendrogram(tree.parents, levels, kind=tree.kind)  # has no graph to contract
    _, leaf, tip, size = np.unique_all(bare.cut_nodes(**where))
    is_mixed = np.bincount(tip, labels != labels[leaf][tip]) > 0
    return bare.prune(**where), _Tips(
        leaf, size, labels[leaf], np.where(is_mixed, -1, colors[leaf])
    )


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
    else:
        span = (high - low) or abs(high) or 1.0
        floor = low - 0.15 * span if truncated or low < 0 else 0.0
        floor = max(floor, 0.0) if low >= 0 else floor
        ceiling = high + 0.05 * max(span, high - floor)
    ax.set(xlim=(-0.7, top.n_leaves - 0.3), ylim=(floor, ceiling))
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    return np.r_[np.full(top.n_leaves, floor), levels.clip(min=floor)]


def _draw_branches(ax: Axes, top: Dendrogram, y: np.ndarray, tips: _Tips) -> None:
    """Draw each merge as stems under a bar, in the colour of the region that holds them."""
    children: list[list[int]] = [[] for _ in range(top.n_nodes)]
    for node, parent in enumerate(top.parents.tolist()):
        children[parent] += [node] * (parent != node)
    x, level = np.argsort(top.leaf_order).tolist(), y.tolist()
    region = list(zip(tips.color.tolist(), tips.label.tolist(), strict=True))
    lines, colors = [], []
    for node, family in enumerate(children[top.n_leaves :], top.n_leaves):
        bar = [region[a] if region[a] == region[b] else (-1, 0) for a, b in pairwise(family)]
        region.append(min(bar))
        x.append((x[family[0]] + x[family[-1]]) / 2)
        lines += [(x[child], level[child], x[child], level[node]) for child in family]
        lines += [(x[a], level[node], x[b], level[node]) for a, b in pairwise(family)]
        colors += [region[child][0] for child in family] + [color for color, _ in bar]
    segments, width = np.reshape(lines, (-1, 2, 2)), np.clip(90 / top.n_leaves, 0.4, 1.8)
    for color in sorted(set(colors), reverse=True):
        draw_lines(
            ax, segments[np.equal(colors, color)], color=COLORS[color], lw=width, clip_on=False
        )


def _draw_level(ax: Axes, levels: np.ndarray, n_taken: int, asked: float) -> None:
    """A dashed line between the last step taken and the first refused: as `asked`, or midway."""
    if 0 < n_taken < len(levels):
        below, above = levels[n_taken - 1 : n_taken + 1]
        is_log = ax.get_yscale() == "log"
        level = np.sqrt(below) * np.sqrt(above) if is_log else (below + above) / 2
        ax.axhline(
            asked if below <= asked <= above else level, color=INK, linestyle="--", linewidth=0.8
        )


def _draw_tips(ax: Axes, tree: Dendrogram, tips: _Tips, y: float) -> None:
    """Mark each tip, from left to right, and name it if there is room."""
    room = ax.bbox.width * 72 / ax.figure.dpi / len(tips.leaf)  # in points
    style = {"s": np.clip(room, 1, 7) ** 2, "linewidths": 0, "clip_on": False, "zorder": 3}
    for marker, chosen in (("o", tips.size == 1), ("^", tips.size > 1)):
        x = np.flatnonzero(chosen)
        ax.scatter(x, np.full(len(x), y), color=COLORS[tips.color[x]], marker=marker, **style)
    if len(tips.leaf) < tree.n_leaves:
        ax.set_xlabel(f"top {len(tips.leaf):,} branches of {tree.n_leaves:,} leaves")
    if room < 6:
        ax.set_xticks([])
        return
    names = tips.leaf if tree.graph is None else tree.graph.node_labels[tips.leaf]
    texts = [f"({n:,})" if n > 1 else str(name) for name, n in zip(names, tips.size, strict=True)]
    size = np.clip(room, 7.5, 10)
    rotation = 90 * (0.62 * size * max(map(len, texts)) > room)
    ax.set_xticks(range(len(texts)), texts, fontsize=size, rotation=rotation, parse_math=False)
    ax.tick_params(axis="x", length=0, pad=6)
