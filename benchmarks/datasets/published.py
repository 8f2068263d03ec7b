"""Other authors' own results under our metrics: the baselines, and a check of the metrics."""

import numpy as np
import skimage.io
from scipy import ndimage as ndi
from scipy.io import loadmat

import rag_hier as rh
from benchmarks.bsds import LEVELS, covered, photographs, pooled


def scores(data):
    yield "gPb-owt-ucm on BSDS500, covering at the best level", gpb(data).max()
    truth = skimage.io.imread(data / "outex/truth.png")
    results = map(skimage.io.imread, data.glob("outex/published/PCA-MS/*.png"))
    accuracies = [rh.metrics.matched_accuracy(labels, truth) for labels in results]
    yield "PCA-MS on Outex, accuracy", 100 * np.mean(accuracies)


def gpb(data):
    paths = sorted(data.glob("bsds500/gpb-val/*.mat"))
    return pooled(
        covered(ultrametric_tree(loadmat(path)["ucm2"]), truths, levels=LEVELS)
        for path, (_, truths) in zip(paths, photographs(data), strict=True)
    )


def ultrametric_tree(contours):
    """The tree of a contour map that runs between the pixels, on the doubled grid."""
    graph = rh.RegionGraph.from_labels(ndi.label(contours == 0)[0][1::2, 1::2])
    nodes, heights = graph.node_map, np.zeros((graph.n_nodes, graph.n_nodes))
    heights[nodes[:-1], nodes[1:]] = contours[2:-1:2, 1::2]
    heights[nodes[:, :-1], nodes[:, 1:]] = contours[1::2, 2:-1:2]
    weight = rh.stats.BoundaryMin.from_values(np.maximum(heights, heights.T)[*graph.edges.T])
    return rh.agglomerate(graph.with_stats(weight=weight), rh.criteria.SingleLinkage())
