"""Colours for regions, chosen so that neighbours differ."""

import numpy as np

from rag_hier.hierarchy import Dendrogram

NAMES = (
    *("#2f7ed8", "#f28e1c", "#2ca545", "#d9303e", "#9257d1", "#17c3d6"),
    *("#e8cc00", "#f570c4", "#8f5a2b", "#a4d62c", "#27348b", "#0b7a75"),
)
PALETTE = np.array([list(bytes.fromhex(name[1:])) for name in NAMES]) / 255
INK = "#3c4048"


def label_colors(labels: np.ndarray, edges: np.ndarray | None = None) -> np.ndarray:
    """An index into the palette for each element of a label image, or each node of a graph.

    Small labels always have the same colour, so that a class looks alike on every image.
    Once the palette is too short for that, a region avoids the colours of its neighbours.
    """
    if labels.min() >= 0 and labels.max() <= len(PALETTE):
        return (labels.astype(np.intp) - 1) % len(PALETTE)
    values, ranks = np.unique(labels, return_inverse=True)
    wishes = np.arange(len(values)) - np.count_nonzero(values <= 0)
    pairs = _touching(ranks) if edges is None else ranks[edges]
    earlier: list[list[int]] = [[] for _ in values]
    for key in np.unique(pairs.max(axis=1) * len(values) + pairs.min(axis=1)).tolist():
        earlier[key // len(values)].append(key % len(values))
    colors = [-1] * len(values)
    for region, wish in enumerate(wishes.tolist()):
        colors[region] = _free_color(wish, {colors[other] for other in earlier[region]})
    return np.array(colors)[ranks]


def leaf_colors(tree: Dendrogram, labels: np.ndarray) -> np.ndarray:
    """The colour of each leaf of a cut: the one that its pixels have in the label image."""
    graph = tree.graph
    if graph is None:
        return label_colors(labels, np.empty((0, 2), int))
    if not isinstance(graph.node_map, np.ndarray):
        return label_colors(labels, graph.edges)
    colors = np.zeros(tree.n_leaves + 1, int)
    colors[graph.node_map] = label_colors(graph.paint(labels))
    return colors[:-1]


def nested_colors(pairs: np.ndarray, area: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A colour for each node of a binary tree, which changes little from one cut to the next.

    When a region splits, its larger part keeps the colour, and the other takes one that differs
    from all that it touches. Regions only shrink after that, so neighbours differ in every cut.
    """
    n_leaves = len(pairs) + 1
    head = list(range(n_leaves))
    around: list[set[int]] = [set() for _ in head]
    for u, v in edges.tolist():
        around[u].add(v)
        around[v].add(u)
    absorbed = []
    for a, b in pairs.tolist():
        winner, loser = (head[a], head[b]) if area[a] >= area[b] else (head[b], head[a])
        for other in around[loser] - {winner}:
            around[other].remove(loser)
            around[other].add(winner)
            around[winner].add(other)
        around[winner].discard(loser)
        around[loser].add(winner)
        absorbed.append(loser)
        head.append(winner)
    colors = [0] * n_leaves
    for wish, leaf in enumerate(reversed(absorbed), 1):
        colors[leaf] = _free_color(wish, {colors[other] for other in around[leaf]})
    return np.array(colors)[head]


def _free_color(wish: int, taken: set[int]) -> int:
    choices = ((wish + shift) % len(PALETTE) for shift in range(len(PALETTE)))
    return next((color for color in choices if color not in taken), wish % len(PALETTE))


def _touching(labels: np.ndarray) -> np.ndarray:
    """The two labels of each face between different ones."""
    pairs = []
    for axis in range(labels.ndim):
        rows = np.moveaxis(labels, axis, 0)
        differ = rows[:-1] != rows[1:]
        pairs.append(np.column_stack([rows[:-1][differ], rows[1:][differ]]))
    return np.concatenate(pairs)
