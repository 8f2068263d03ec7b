"""Covering on the validation photographs of BSDS500, in colour and in grey."""

import numpy as np

import rag_hier as rh
from benchmarks.bsds import COUNTS, LEVELS, covered, photographs, pooled


def scores(data):
    for name, grey in ("colour", False), ("grey", True):
        rows = [one_photograph(*photograph) for photograph in photographs(data, grey=grey)]
        default, by_level, by_count = map(pooled, zip(*rows, strict=True))
        best = sum(row[1][0].max() for row in rows) / sum(row[1][1, 0] for row in rows)
        yield f"BSDS500 {name}, covering with the defaults", default
        yield f"BSDS500 {name}, at the best level, {LEVELS[by_level.argmax()]:.2f}", by_level.max()
        yield f"BSDS500 {name}, at the best count, {COUNTS[by_count.argmax()]}", by_count.max()
        yield f"BSDS500 {name}, at each image's best level", best


def one_photograph(image, truths):
    result = rh.segment(image, method="contour", channel_axis=-1)
    pixels = len(truths) * result.labels.size
    return (
        np.array([rh.metrics.covering(result.labels, truths), 1]) * pixels,
        covered(result.tree, truths, levels=LEVELS),
        covered(result.tree, truths, n_regions=COUNTS),
    )
