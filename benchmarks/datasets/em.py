"""Neurons in electron microscopy: a criterion and its level come from `train`, and cut `test`."""

import numpy as np
import tifffile

import rag_hier as rh
from rag_hier import stats as st

SEEDS = range(5)
LEVELS = np.linspace(0, 1, 201)


def scores(data):
    train, test = (read(data / "em", split) for split in ("train", "test"))
    yield "EM, mean boundary", at_best_levels(rh.criteria.Boundary("mean"), train, test)[0]
    criteria = [rh.learning.train(*train, ignore=0, rng=seed) for seed in SEEDS]
    found = np.array([at_best_levels(criterion, train, test) for criterion in criteria])
    for name, bits in zip(("middle", "lowest", "highest"), found.T, strict=True):
        yield f"EM, learned, {name} of the best levels on train: mean of seeds", bits.mean()
        yield f"EM, learned, {name} of the best levels on train: worst seed", bits.max()


def read(folder, split):
    membrane, fine, truth = (
        tifffile.imread(folder / f"{split}-{name}.tif")
        for name in ("boundary", "superpixels", "truth")
    )
    stats = {
        "mean": st.BoundaryMean(membrane),
        "shares": st.BoundaryHistogram(membrane, 8, (0, 1)),
        "saddle": st.BoundaryMin(membrane),
        "inside": st.Mean(membrane),
        "spread": st.Covariance(membrane),
    }
    return rh.RegionGraph.from_labels(fine, stats=stats), truth


def at_best_levels(criterion, train, test):
    """The bits on `test` at the middle and at both ends of the levels that are best on `train`."""
    known = variation(criterion, *train, LEVELS)
    low, high = LEVELS[known <= known.min() + 1e-9][[0, -1]]
    return variation(criterion, *test, [(low + high) / 2, low, high])


def variation(criterion, graph, truth, levels):
    cuts = rh.metrics.TreeScores(rh.agglomerate(graph, criterion), truth, levels=levels, ignore=0)
    return sum(cuts.variation_of_information)
