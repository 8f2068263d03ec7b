"""How abruptly the image and its texture change across a boundary."""

import math

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.features._autocorrelation import adjacency
from rag_hier.graph import RegionGraph
from rag_hier.stats import BoundaryMean, Mean
from rag_hier.stats._samples import Faces

FLOOR = 0.004
"""Changes of tone well below this, one level of an 8-bit image, count as none."""


def with_seams(graph: RegionGraph, parts: np.ndarray, tones: np.ndarray) -> RegionGraph:
    """Add the statistics by which the boundaries between parts are judged.

    "sharpness" is that of each edge, and "crispness" its mean around each node, within its part.
    "step" is the squared change of each factor across an edge, a little way back from it, where
    the filters see only one side.
    """
    graph = graph.with_stats(sharpness=Sharpness(tones))
    first, second = graph.edges.T
    weights = graph.length / graph.length.max(initial=0) * (parts[first] == parts[second])
    links = adjacency(graph.edges, weights, graph.n_nodes)
    sharp = adjacency(graph.edges, weights * graph["sharpness"], graph.n_nodes)
    totals = links.sum(axis=1) + 1e-9
    around = (links @ graph["texture"] + 1e-9 * graph["texture"]) / totals[:, None]
    return graph.with_stats(
        crispness=Mean.from_values(sharp.sum(axis=1) / totals),
        step=BoundaryMean.from_values((around[first] - around[second]) ** 2),
    )


class Sharpness(BoundaryMean):
    """The mean logarithm of the step across a face, over the steps just before and after it.

    It is near 0 within a texture, however contrasted, and rises where one surface ends and
    another starts. The graph must have the default connectivity, and no gap.
    """

    def measure(self, samples: Faces) -> BoundaryMean:  # type: ignore[override]
        """Average the ratios, into a plain `BoundaryMean`."""
        nodes = samples.node_map
        blocks = [math.prod(nodes.shape[axis:]) for axis in range(nodes.ndim)]
        periods = [min((b for b in blocks if b > jump), default=1) for jump in samples.jumps]
        tones = np.ascontiguousarray(self.pixels, np.float32).reshape(nodes.size, -1)
        ratios = np.empty((len(samples.owners), 1))
        steps = np.array([samples.jumps, periods], np.int64).T.copy()
        _compare_steps(tones, nodes.reshape(-1), samples.pixel, samples.way, steps, ratios)
        return BoundaryMean.from_values(samples.mean(np.log(ratios, out=ratios))[:, 0])


@kernel
def _compare_steps(
    tones: np.ndarray,
    nodes: np.ndarray,
    pixel: np.ndarray,
    way: np.ndarray,
    steps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Each way has a jump, and a period after which the flat index leaves the image."""
    for face in range(len(pixel)):
        at, jump, period = pixel[face], steps[way[face], 0], steps[way[face], 1]
        before = after = across = _step(tones, at, at + jump)
        if at % period >= jump and nodes[at - jump] >= 0:
            before = _step(tones, at, at - jump)
        if at % period + 2 * jump < period and nodes[at + 2 * jump] >= 0:
            after = _step(tones, at + jump, at + 2 * jump)
        out[face, 0] = (across + FLOOR) / ((before + after) / 2 + FLOOR)


@inline
def _step(tones: np.ndarray, first: int, second: int) -> float:
    total = 0.0
    for c in range(tones.shape[1]):
        total += (tones[first, c] - tones[second, c]) ** 2
    return math.sqrt(total)
