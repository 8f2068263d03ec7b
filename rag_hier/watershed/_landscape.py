"""The basins of a relief as a graph, and the order in which a flood joins them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier import stats
from rag_hier._checks import as_spacing
from rag_hier._jit import kernel
from rag_hier.graph import RegionGraph
from rag_hier.graph._kruskal import Forest, kruskal, spanning_forest
from rag_hier.graph._scan import scan_faces
from rag_hier.hierarchy import Dendrogram
from rag_hier.partition import basins
from rag_hier.partition._order import ascending
from rag_hier.stats._samples import Faces


class Landscape(NamedTuple):
    """What every watershed of one relief has in common."""

    graph: RegionGraph
    """The basins, with the statistic "saddle"."""
    faces: Faces
    forest: Forest
    """The merges of a flood. Of passes at one height, that with the lower foot goes first."""

    def tree(self, scores: np.ndarray, kind: str = "cost") -> Dendrogram:
        """The hierarchy that opens the passes of the flood in the order of these scores."""
        passes = self.graph.edges.take(self.forest.edges, axis=0)
        again = spanning_forest(self.graph.n_nodes, passes, scores)
        return Dendrogram(again.parents, scores[again.edges], graph=self.graph, kind=kind)

    def draw(self, edge_values: np.ndarray) -> np.ndarray:
        """An image with, at each pixel, the highest value of the boundaries that it lies on."""
        image, faces = np.zeros(self.graph.shape, np.float32), self.faces
        _draw(faces.owners, faces.pixel, faces.way, faces.jumps, edge_values, image.ravel())
        return image


def landscape(relief: np.ndarray, mask: np.ndarray | None, spacing: ArrayLike | None) -> Landscape:
    """Survey a checked relief."""
    sizes = as_spacing(spacing, relief.ndim)
    nodes = basins(relief, mask=mask, spacing=sizes)
    area = np.bincount(nodes.ravel())[1:] * math.prod(sizes)
    nodes -= 1
    edges, length, faces = scan_faces(nodes, len(area), sizes, 1, 0)
    saddle, foot = np.full((2, len(edges)), np.inf, relief.dtype)
    _find_passes(faces.owners, faces.pixel, faces.way, faces.jumps, relief.ravel(), saddle, foot)
    by_foot = ascending(foot)
    forest = kruskal(len(area), edges, by_foot.take(ascending(saddle.take(by_foot))))
    graph = RegionGraph(np.arange(1, len(area) + 1), edges, area, length, nodes, sizes)
    return Landscape(graph.with_stats(saddle=stats.BoundaryMin.from_values(saddle)), faces, forest)


@kernel
def _find_passes(
    edge_of: np.ndarray,
    pixel: np.ndarray,
    way: np.ndarray,
    jumps: np.ndarray,
    relief: np.ndarray,
    saddle: np.ndarray,
    foot: np.ndarray,
) -> None:
    """For each edge, the heights of the higher and the lower pixel of its lowest face."""
    for face in range(len(pixel)):
        a, b = relief[np.uint32(pixel[face])], relief[np.uint32(pixel[face] + jumps[way[face]])]
        edge, high, low = np.uint32(edge_of[face]), max(a, b), min(a, b)
        lower = (high < saddle[edge]) | ((high == saddle[edge]) & (low < foot[edge]))
        saddle[edge], foot[edge] = min(high, saddle[edge]), low if lower else foot[edge]


@kernel
def _draw(
    edge_of: np.ndarray,
    pixel: np.ndarray,
    way: np.ndarray,
    jumps: np.ndarray,
    values: np.ndarray,
    image: np.ndarray,
) -> None:
    for face in range(len(pixel)):
        a, b = np.uint32(pixel[face]), np.uint32(pixel[face] + jumps[way[face]])
        value = np.float32(values[np.uint32(edge_of[face])])
        image[a], image[b] = max(image[a], value), max(image[b], value)
