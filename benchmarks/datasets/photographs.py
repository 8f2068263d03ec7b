"""Covering on the validation photographs of BSDS500, beside gPb-owt-ucm."""

import numpy as np
from scipy import ndimage as ndi
from scipy.io import loadmat

import rag_hier as rh
from benchmarks.bsds import covered, photographs, pooled

LEVELS = np.linspace(0.01, 0.99, 99)
COUNTS = np.arange(1, 61)


def scores(data):
    for name, grey in ("colour", False), ("grey", True):
        rows = [one_photograph(*photograph) for photograph in photographs(data, grey=grey)]
        default, by_level, by_count = map(pooled, zip(*rows, strict=True))
        best = sum(row[1][0].max() for row in rows) / sum(row[1][1, 0] for row in rows)
        yield f"BSDS500 {name}, covering with the defaults", default
        yield f"BSDS500 {name}, at the best level, {LEVELS[by_level.argmax()]:.2f}", by_level.max()
        yield f"BSDS500 {name}, at the best count, {COUNTS[by_count.argmax()]}", by_count.max()
        yield f"BSDS500 {name}, at each image's best level", best
    yield "BSDS500, gPb-owt-ucm as published, at the best level", published(data).max()


def one_photograph(image, truths):
    result = rh.segment(image, method="contour", channel_axis=-1)
    pixels = len(truths) * result.labels.size
    return (
        np.array([rh.metrics.covering(result.labels, truths), 1]) * pixels,
        covered(result.tree, truths, levels=LEVELS),
        covered(result.tree, truths, n_regions=COUNTS),
    )


def published(data):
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
