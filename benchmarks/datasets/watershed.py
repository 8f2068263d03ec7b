"""The claim of Angulo & Jeulin (2007) on BSDS500: do their variants beat the volume watershed?

Each relief is cut by the volume watershed. The paper's settings apply: the LS+H gradient, 100
germs, a window of 3 pixels and an even mix. The controls take the method apart.
"""

import collections

import numpy as np

import rag_hier as rh
from benchmarks.bsds import COUNTS, covered, photographs, pooled
from rag_hier import watershed as ws

REALIZATIONS = 50
"""For the leveling variant. The others are exact."""


def reliefs(image, gradient):
    uniform = ws.contour_density(gradient)
    regionalised = ws.contour_density(gradient, weights=gradient)
    leveled, mean = ws.leveled_density(image, realizations=REALIZATIONS, channel_axis=-1)
    yield "plain", gradient
    yield "uniform germs", uniform
    yield "uniform germs, probabilistic gradient", ws.probabilistic_gradient(gradient, uniform)
    yield "regionalised germs", regionalised
    yield (
        "regionalised germs, probabilistic gradient",
        ws.probabilistic_gradient(gradient, regionalised),
    )
    yield "leveling", leveled
    yield "leveling, probabilistic gradient", ws.probabilistic_gradient(mean, leveled)
    yield "control: the mean leveled gradient alone", mean
    yield "control: the gradient under the same window", rh.features.smooth(gradient, 3)
    yield "control: the squared gradient", gradient**2
    yield "control: the ranks of the gradient", np.searchsorted(np.sort(gradient, None), gradient)
    yield "control: 10 uniform germs", ws.contour_density(gradient, 10)


def trees(image):
    gradient = rh.features.lsh_gradient(image, stable=False)
    for name, relief in reliefs(image, gradient):
        yield name, ws.extinction_tree(relief)
    yield "control: the area watershed", ws.extinction_tree(gradient, "area")
    for method in "extinction", "stochastic":
        yield f"segment, {method}", rh.segment(image, method=method, channel_axis=-1).tree


def scores(data):
    found, errors = collections.defaultdict(list), collections.defaultdict(list)
    for image, truths in photographs(data):
        for name, tree in trees(image):
            found[name].append(covered(tree, truths, n_regions=COUNTS))
            cut = rh.metrics.TreeScores(tree, truths, n_regions=[20])
            errors[name].append(np.ravel(cut.variation_of_information))
    for name, rows in found.items():
        curve = pooled(rows)
        for count in 10, 20, 50:
            yield f"{name}, {count} regions", curve[count - 1]
        yield f"{name}, the best count, {COUNTS[curve.argmax()]}", curve.max()
        for kind, bits in zip(("split", "merge"), np.mean(errors[name], axis=0), strict=True):
            yield f"{name}, 20 regions, {kind} error in bits", bits
