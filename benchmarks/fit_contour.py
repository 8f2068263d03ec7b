"""Fit the weights of ``segment(method="contour")`` on the training photographs of BSDS500.

The examples are the pairs of neighbours at several levels of each tree. The trees depend on the
weights, so the fit is repeated, and the examples add up (Nunez-Iglesias et al., 2013).
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import rag_hier as rh
from benchmarks.bsds import photographs
from rag_hier.metrics._truths import overlaps, ranks
from rag_hier.pipelines._contour._separation import READS, Separation, cues, measure_whole
from rag_hier.pipelines._contour._survey import survey
from rag_hier.pipelines._request import Request

COUNTS = (300, 110, 45, 20, 10, 5, 3)
ROUNDS = 2
START = (1, 1, 0, 0, 0, 3, 0, 0, 0, 2, 0, 4)
"""A guess for the first trees: size, palette, contrast and change."""
SIZE_POWER = 0.75
"""An example weighs its smaller region's area to this power, since covering counts pixels."""


def with_thumbnails(originals):
    """Each photograph, and a thumbnail of every fifth."""
    rng = np.random.default_rng(0)
    for index, (image, truths) in enumerate(originals):
        yield image, truths
        if index % 5 == 1:
            step = rng.integers(3, 10)
            yield image[::step, ::step], [truth[::step, ::step] for truth in truths]


def describe(image, truths):
    """The graph of a photograph, and for each labeller the pixels of each leaf in each object."""
    colours = rh.features.lab(image, channel_axis=-1)
    request = Request(colours, None, (1.0, 1.0), None, None, np.random.default_rng(0), False)
    graph = survey(colours, request)
    tables = [overlaps(graph.node_map.ravel(), ranks(t.ravel())).toarray() for t in truths]
    return dataclasses.replace(graph, node_map=None), tables


def examples(graph, tables, weights):
    """For each level: the cues, the chance of being apart, and the weight of each pair."""
    tree = rh.agglomerate(graph, Separation(weights))
    for count in COUNTS:
        groups = tree.cut_nodes(min(count, tree.n_leaves))
        coarse = graph.contract(groups)
        apart = np.mean([_dissimilarity(table, groups - 1, coarse.edges) for table in tables], 0)
        a, b = coarse.area[coarse.edges.T] / coarse.area.sum()
        yield _cues(coarse), apart, (a * b / (a + b)) ** SIZE_POWER


def _dissimilarity(table, groups, edges):
    """One minus the cosine between two regions' shares of the true objects."""
    shares = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(shares, groups, table)
    shares /= np.linalg.norm(shares, axis=1, keepdims=True)
    return (1 - (shares[edges[:, 0]] * shares[edges[:, 1]]).sum(axis=1)).clip(0, 1)


@rh.criterion(kind="cost", reads=READS, prepare=measure_whole)
def Cue(a, b, edge, index, *, whole):
    return cues(a, b, edge, whole)[int(index)]


def _cues(graph):
    return np.column_stack([Cue(index).scores(graph) for index in range(len(START))])


def fit(images):
    weights, found = START, []
    for _ in range(ROUNDS):
        found += [level for image in images for level in examples(*image, weights)]
        rows, apart, sizes = map(np.concatenate, zip(*found, strict=True))
        model = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky")
        shares = np.r_[sizes * (1 - apart), sizes * apart] / sizes.mean()
        model.fit(np.r_[rows, rows], np.repeat([0, 1], len(rows)), shares)
        weights = tuple(model.coef_[0].round(2).tolist())
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    for name, grey in ("COLOUR", False), ("GREY", True):
        images = with_thumbnails(photographs(data, "train", grey=grey))
        print(name, "=", fit([describe(*image) for image in images]), flush=True)


if __name__ == "__main__":
    main()
