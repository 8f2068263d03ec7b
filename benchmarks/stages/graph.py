"""From labels to a graph with the mean of each region and of each boundary."""

from functools import partial

import bioimage_cpp as bic
import numpy as np

import rag_hier as rh
from benchmarks.harness import SIZES, Race, image, relief
from rag_hier import stats as st


def ours(labels, grey, heights):
    stats = {"tone": st.Mean(grey), "edge": st.BoundaryMean(heights)}
    return rh.RegionGraph.from_labels(labels, stats=stats)


def by_sorting(labels, grey, heights):
    keys, samples, count = [], [], labels.max() + 1
    for axis in range(labels.ndim):
        before, after = ((slice(None),) * axis + (s,) for s in (slice(-1), slice(1, None)))
        cut = labels[before] != labels[after]
        u, v = labels[before][cut], labels[after][cut]
        keys.append(np.minimum(u, v).astype(np.int64) * count + np.maximum(u, v))
        samples.append((heights[before][cut] + heights[after][cut]) / 2)
    edges, owners, length = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    area = np.bincount(labels.ravel())
    tone = np.bincount(labels.ravel(), grey.ravel()) / area.clip(1)
    return edges, tone, np.bincount(owners, np.concatenate(samples)) / length


def by_bic(labels, heights):
    """The peer is spared the means of the regions."""
    graph = bic.graph.region_adjacency_graph(labels)
    return bic.graph.features.edge_map_features(graph, labels, heights)


def races(data):
    for size in SIZES:
        grey, heights = image(size, data), relief(size, data)
        fine = rh.partition.basins(heights), grey, heights
        peers = {"NumPy sort": partial(by_sorting, *fine)}
        yield Race(f"graph of basins, {size}", partial(ours, *fine), peers, 3)

        labels = rh.partition.superpixels(grey, size=500 ** (1 / grey.ndim))
        peers = {"bioimage-cpp": partial(by_bic, labels.astype(np.uint32), heights)}
        job = partial(ours, labels, grey, heights)
        yield Race(f"graph of 500-pixel regions, {size}", job, peers, 2)
