"""Colours for regions, chosen so that neighbours differ."""

import numpy as np

from rag_hier.hierarchy import Dendrogram

NAMES = (
    *("#2f7ed8", "#f28e1c", "#2ca545", "#d9303e", "#9257d1", "#17c3d6"),
    *("#e8cc00", "#f570c4", "#8f5a2b", "#a4d62c", "#27348b", "#0b7a75"),
)
INK = "#3c4048"
COLORS = np.array([list(bytes.fromhex(name[1:])) for name in (*NAMES, INK)]) / 255
"""The palette as RGB. Index -1 is for what belongs to no one region."""


def label_colors(labels: np.ndarray, edges: np.ndarray | None = None) -> np.ndarray:
    """An index into the palette for each element of a label image, or each node of a graph.

    Small labels always have the same colour, so that a class looks alike on every image.
    Once the palette is too short for that, a region avoids the colours of its neighbours,
    and those with the most neighbours choose first.
    """
    if labels.min() >= 0 and labels.max() <= len(NAMES):
        return (labels.astype(np.intp) - 1) % len(NAMES)
    values, ranks = np.unique(labels, return_inverse=True)
    n_low = int(np.count_nonzero(values <= 0))
    pairs = _touching(ranks) if edges is None else ranks[edges]
    around = _neighbors(len(values), pairs)
    colors = [-1] * len(values)
    for region in sorted(range(len(values)), key=lambda region: -len(around[region])):
        colors[region] = _free_color(region - n_low, {colors[other] for other in around[region]})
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
    from all that it touches, if there is one. Regions only shrink after that, so they still
    differ in every finer cut.
    """
    n_leaves = len(pairs) + 1
    head = list(range(n_leaves))
    around = _neighbors(n_leaves, edges)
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


def _neighbors(n_nodes: int, pairs: np.ndarray) -> list[set[int]]:
    around: list[set[int]] = [set() for _ in range(n_nodes)]
    keys = np.sort(pairs @ np.array([n_nodes, 1], np.int64))
    first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_nodes)
    for u, v in zip(first.tolist(), second.tolist(), strict=True):
        around[u].add(v)
        around[v].add(u)
    return around


def _free_color(wish: int, taken: set[int]) -> int:
    choices = ((wish + shift) % len(NAMES) for shift in range(len(NAMES)))
    return next((color for color in choices if color not in taken), wish % len(NAMES))


def _touching(labels: np.ndarray) -> np.ndarray:
    """The two labels of each face between different ones."""
    pairs = []
    for axis in range(labels.ndim):
        rows = np.moveaxis(labels, axis, 0)
        differ = rows[:-1] != rows[1:]
        pairs.append(np.column_stack([rows[:-1][differ], rows[1:][differ]]))
    return np.concatenate(pairs)
