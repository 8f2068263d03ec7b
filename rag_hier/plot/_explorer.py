"""One HTML page on which to walk through a tree. Its markup, style and script lie beside this."""

import base64
import html
import io
import json
import string
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from rag_hier._checks import check_count
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.io._atomic import PathLike, atomic_path
from rag_hier.plot._colors import NAMES, nested_colors
from rag_hier.plot._regions import as_binary, top_of
from rag_hier.plot._tree import choose_scale, merge_levels, per_step, scale_name
from rag_hier.plot._view import Plane, View, image_graph, to_rgb
from rag_hier.stats._custom import SavedStatistic

_MAX_SIDE = 1024
_MAX_PLANES = 24
_MAX_PIXELS = 2_000_000
_MAX_ROW = 32


class Explorer:
    """A page made by `explorer`. As the last value of a notebook cell, it shows inline.

    Attributes
    ----------
    html : str
        The whole page.
    """

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: PathLike) -> None:
        """Write the page, to open in any browser."""
        with atomic_path(path) as draft:
            draft.write_text(self.html, "utf-8")

    def __repr__(self) -> str:
        return f"<Explorer page of {len(self.html) / 1e6:.1f} MB; save(path) writes it>"

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" title="Explorer" width="100%" height="760" '
            f'style="border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def explorer(
    tree: Dendrogram,
    image: ArrayLike | None = None,
    *,
    n_regions: int | None = None,
    title: str = "Hierarchy of regions",
    max_regions: int = 10_000,
    channel_axis: int | None = None,
    plane: Plane | None = None,
) -> Explorer:
    """An interactive page that needs no server and no network.

    A slider sets the cut, and the image and the dendrogram show it in the same colours. A click
    on a region, in either of them, shows its statistics; a second click splits it.

    Parameters
    ----------
    tree : Dendrogram
        Its graph must come from a label image.
    image : array, optional
        Drawn under the regions. Sides of over 1,024 pixels are subsampled.
    n_regions : int, optional
        The cut to start at; by default 8 regions, or the nearest count that the tree has.
    title : str
    max_regions : int
        The finest cut that the page holds, unless the tree has more roots than this.
    channel_axis : int, optional
        Needed only if the image's channels are not last.
    plane : (axis, index), optional
        The one slice of a volume to hold. By default a second slider steps through up to 24.

    Returns
    -------
    page : Explorer
        Call ``page.save("tree.html")``, or leave it as the last value of a notebook cell.
    """
    view, n_roots = View.of(tree.graph, plane), len(tree.roots)
    start = min(max(8, n_roots), tree.n_leaves) if n_regions is None else n_regions
    tree.cut_nodes(start)  # refuses a count that the tree does not have
    n_leaves = min(max(check_count(max_regions, "max_regions"), start), tree.n_leaves)
    top = top_of(tree, n_leaves, _readable(image_graph(tree.graph)))
    binary, pairs = as_binary(top)
    graph = image_graph(binary.graph)
    pixels = None if image is None else view.channels(image, channel_axis)
    data = {
        "nRoots": n_roots,
        "nRegions": int(start),
        "pairs": pairs.ravel().tolist(),
        "palette": NAMES,
        "colors": nested_colors(pairs, binary.attribute("area"), graph.edges).tolist(),
        "scales": _scales(top),
        "statistics": _statistics(binary, graph, pixels),
        "aspect": view.aspect * view.height / view.width,
        "planes": _planes(graph, [view] if plane else _stack(view), pixels),
    }
    return Explorer(_fill_page(str(title), data))


def _fill_page(title: str, data: dict[str, Any]) -> str:
    page, style, script = (
        (resources.files("rag_hier.plot") / f"explorer.{suffix}").read_text("utf-8")
        for suffix in ("html", "css", "js")
    )
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    title = html.escape(title.encode(errors="replace").decode())
    return string.Template(page).substitute(title=title, style=style, script=script, data=text)


def _scales(top: Dendrogram) -> list[dict[str, Any]]:
    """The level of each real step on each scale, with the default scale first."""
    scales = [choose_scale(top, None), "height", *["hazard"] * (top.kind == "hazard"), "order"]
    return [
        {"name": scale_name(top, scale), "levels": per_step(top, merge_levels(top, scale)).tolist()}
        for scale in dict.fromkeys(scales)
    ]


def _readable(graph: RegionGraph) -> list[str]:
    """The statistics of regions that can be merged, and are short enough to read."""
    return [
        name
        for name, s in graph.stats.items()
        if s.of == "region" and 0 < s.size <= _MAX_ROW and not isinstance(s, SavedStatistic)
    ]


def _statistics(tree: Dendrogram, graph: RegionGraph, pixels: Any) -> list[dict[str, Any]]:
    """The attributes of every node."""
    columns = {}
    for name in ["area", "perimeter", *graph.stats]:
        values = tree.attribute(name)
        if isinstance(values, np.ndarray):
            columns[name] = values
        else:
            columns |= {f"{name}.{field}": part for field, part in vars(values).items()}
    if isinstance(pixels, np.ndarray) and pixels.shape[-1] <= 4:
        columns |= _image_mean(tree, np.asarray(graph.node_map), pixels)
    with np.errstate(over="ignore"):
        return [
            {"name": name, "values": _encoded(values.astype("<f4").tobytes())}
            for name, values in columns.items()
            if isinstance(values, np.ndarray)  # not the lists of a hull's vertices
        ]


def _image_mean(tree: Dendrogram, nodes: np.ndarray, pixels: np.ndarray) -> dict[str, np.ndarray]:
    """The mean of the image in every node, unless some region holds NaN or infinity."""
    bins = nodes.ravel() + 1
    weights = [*(band.ravel().astype(float) for band in np.moveaxis(pixels, -1, 0)), None]
    sums = np.column_stack([np.bincount(bins, w, tree.n_leaves + 1)[1:] for w in weights])
    if not np.isfinite(sums).all():
        return {}
    totals = tree.attribute(sums)
    return {"mean of the image": totals[:, :-1] / totals[:, -1:]}


def _stack(view: View) -> list[View]:
    """Evenly spaced planes of a volume, or the one view of a 2-D image."""
    if len(view.shape) == 2:
        return [view]
    size = min(view.height, _MAX_SIDE) * min(view.width, _MAX_SIDE)
    count = min(view.shape[0], _MAX_PLANES, _MAX_PIXELS // size)
    middles = (2 * np.arange(count) + 1) * view.shape[0] // (2 * count)
    return [View(view.shape, view.spacing, (0, index)) for index in middles.tolist()]


def _planes(graph: RegionGraph, views: list[View], pixels: Any) -> list[dict[str, Any]]:
    """The leaves of each view as runs of equal values, and its image, all in one contrast."""
    first = views[0]
    steps = tuple(slice(None, None, -(-n // _MAX_SIDE)) for n in (first.height, first.width))
    images: list[str | None] = [None] * len(views)
    if pixels is not None:
        stacked = to_rgb(np.concatenate([view.take(pixels)[steps] for view in views]))
        images = [_png(part) for part in np.split(stacked, len(views))]
    return [
        {"index": view.index[-1] if view.index else None, "image": image}
        | _runs(view.take(graph.node_map)[steps])
        for view, image in zip(views, images, strict=True)
    ]


def _runs(nodes: np.ndarray) -> dict[str, Any]:
    flat = nodes.ravel()
    ends = np.flatnonzero(np.r_[flat[:-1] != flat[1:], True])
    runs = np.column_stack([flat[ends], np.diff(ends, prepend=-1)])
    return {"shape": nodes.shape, "runs": runs.ravel().tolist()}


def _png(rgb: np.ndarray) -> str:
    file = io.BytesIO()
    is_grey = (rgb == rgb[..., :1]).all()
    Image.fromarray(rgb[..., 0] if is_grey else rgb).save(file, "png", compress_level=3)
    return f"data:image/png;base64,{_encoded(file.getvalue())}"


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
