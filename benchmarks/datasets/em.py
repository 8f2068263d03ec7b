"""Neurons in electron microscopy: a criterion and its level come from `train`, and cut `test`."""

from collections import defaultdict

import numpy as np
import tifffile
from scipy import ndimage as ndi
from scipy.special import expit, logit

import rag_hier as rh
from rag_hier import stats as st

SEEDS = range(3)
N_BASINS = 500
LEVELS = np.linspace(0, 1, 101)


def scores(data):
    (membrane, fine, truth), (unseen, given, answer) = read(data, "train"), read(data, "test")
    train = describe(membrane, fine), describe(membrane)
    test = describe(unseen, given), describe(unseen)
    found = defaultdict(list)
    for rng in map(np.random.default_rng, SEEDS):
        worse = [describe(degraded(membrane, strength, rng)) for strength in (1, 2, 3)]
        plain = rh.learning.train(train[0], truth, ignore=0, rng=rng)
        hardened = rh.learning.train([*train, *worse], [truth] * 5, ignore=0, rng=rng)
        for name, learned, i in [
            ("train as it is, given superpixels", plain, 0),
            ("with degraded copies, given superpixels", hardened, 0),
            ("with degraded copies, own basins", hardened, 1),
        ]:
            level = best_level(learned, train[i], truth)
            found[name].append(variation(learned, test[i], answer, [level])[0])
    for name, bits in found.items():
        for which, summary in ("mean", np.mean), ("best", min), ("worst", max):
            yield f"EM, bits, {name}: {which} of {len(bits)} seeds", summary(bits)


def read(data, split):
    names = "boundary", "superpixels", "truth"
    return [tifffile.imread(data / f"em/{split}-{name}.tif") for name in names]


def describe(membrane, fine=None):
    if fine is None:
        fine = rh.watershed.extinction_tree(ndi.gaussian_filter(membrane, 0.7)).cut(N_BASINS)
    stats = {
        "mean": st.BoundaryMean(membrane),
        "shares": st.BoundaryHistogram(membrane, 8, (0, 1)),
        "inside": st.Mean(membrane),
        "spread": st.Covariance(membrane),
    }
    return rh.RegionGraph.from_labels(fine, stats=stats)


def degraded(membrane, strength, rng):
    """What a worse detector would give: smooth noise on the log-odds opens gaps and adds walls."""
    noise = ndi.gaussian_filter(rng.standard_normal(membrane.shape, np.float32), 3)
    return expit(logit(membrane.clip(0.01, 0.99)) + strength * noise / noise.std())


def best_level(criterion, graph, truth):
    """The middle of the levels that tie for the best."""
    bits = variation(criterion, graph, truth, LEVELS)
    return np.median(LEVELS[bits <= bits.min() + 1e-9])


def variation(criterion, graph, truth, levels):
    cuts = rh.metrics.TreeScores(rh.agglomerate(graph, criterion), truth, levels=levels, ignore=0)
    return sum(cuts.variation_of_information)
