"""The state of a loop as a picture, and a whole run as a film."""

import dataclasses
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rag_hier import plot
from rag_hier.graph import RegionGraph
from rag_hier.plot._graph import _as_points
from rag_hier.plot._regions import counted
from rag_hier.plot._view import panels
from rag_hier.teaching._loop import Entry, Loop
from rag_hier.teaching._names import announce, name_of

_SIZE = 11.0, 4.6
_PLACES = (0.02, 0.04, 0.47, 0.87), (0.66, 0.18, 0.32, 0.73)
"""Of the two panels. They are fixed, so that nothing jumps from frame to frame."""


def draw_state(loop: Loop, coming: Entry | None, image: Any, ax: Any, **style: Any) -> list[Axes]:
    """The present graph with the `coming` merge marked, and the tree so far."""
    left, right = _add_panels(plt.figure(figsize=_SIZE)) if ax is None else panels(ax, 2)
    criterion, (graph, nodes) = loop.criterion, _present(loop)
    if graph.node_map is None or "positions" in style:
        style["positions"] = _places(loop, nodes, style.get("positions"), left)
    marked = [nodes.index(node) for node in coming.nodes] if coming else []
    style.setdefault("label", "probability of separation" if criterion.is_probability else "cost")
    plot.graph(
        graph,
        image,
        values=criterion.in_own_unit(_ranks(loop, np.take(nodes, graph.edges))),
        highlight=[(a, b) for a in marked for b in marked if a < b],
        ax=left,
        **style,
    )
    left.set_title(announce(loop, coming), size=11, parse_math=False)
    plot.dendrogram(loop.tree(), ax=right).set_title(counted(len(nodes)), size=11)
    if not loop.merges:
        right.set_yticks([])
    return [left, right]


class Film(FuncAnimation):
    """An animation that a notebook plays as it is."""

    def _repr_html_(self) -> str:
        return self.to_jshtml(default_mode="once")


def film(draw: Callable[[int, list[Axes]], Any], count: int, limit: int, seconds: float) -> Film:
    """Show the states after 0 to `count` merges, or no more than `limit` of them."""
    figure = Figure(_SIZE, dpi=80)

    def frame(step: int) -> Any:
        figure.clear()
        return draw(step, _add_panels(figure))

    to_go = range(count + 1) if count < limit else np.geomspace(1, count + 1, limit).round() - 1
    steps = sorted({count - int(merges) for merges in to_go})
    return Film(figure, frame, steps, init_func=list, interval=1000 * seconds)


def _add_panels(figure: Figure) -> list[Axes]:
    return [figure.add_axes(place) for place in _PLACES]


def _present(loop: Loop) -> tuple[RegionGraph, list[int]]:
    """The graph of the present regions, and the tree node of each.

    An image has no room for whole names, so there a region shows the label of its first node.
    """
    graph, nodes = loop.rules.graph, sorted(loop.regions)
    owners = np.empty(graph.n_nodes, int)
    for node in nodes:
        owners[list(loop.leaves([node]))] = node
    names = graph.node_labels[np.unique(owners, return_index=True)[1]]
    if graph.node_map is None:
        names = np.fromiter((name_of(loop, node) for node in nodes), object)
    return dataclasses.replace(graph.contract(owners), node_labels=names), nodes


def _places(loop: Loop, nodes: list[int], given: Any, ax: Axes) -> np.ndarray:
    """A region stands where its largest node did, in a frame that holds all the nodes."""
    graph = loop.rules.graph
    points = _as_points(graph, plot.layout(graph) if given is None else given)
    ax.update_datalim(points)
    return points[[max(sorted(loop.leaves([node])), key=graph.area.item) for node in nodes]]


def _ranks(loop: Loop, pairs: np.ndarray) -> np.ndarray:
    """NaN for regions that a constraint keeps apart."""
    return np.array([loop.entry(p).rank if loop.allows(p) else np.nan for p in pairs.tolist()])
