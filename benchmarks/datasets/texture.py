"""Mosaics of textures: Outex, Prague and our own, with the count given and with it estimated."""

import itertools

import numpy as np
import skimage.data
import skimage.io
import tifffile
from skimage.measure import label

import rag_hier as rh
from benchmarks.stages.texture import slic_and_ward

SIDES_AND_COUNTS = ((128, 2), (192, 4), (256, 3), (384, 9), (512, 12), (1024, 6))
FIRST_SEED = 2000
"""The defaults were tuned on mosaics of lower seeds."""


def scores(data):
    for name, pairs in public_sets(data):
        yield from with_and_without_count(name, pairs)
        yield f"{name}, count given, SLIC + features + Higra", baseline_accuracy(pairs)
    for layout in "cells", "wavy", "bands", "rings":
        yield from with_and_without_count(layout, mosaics(layout, SIDES_AND_COUNTS))
    for layout in "patches", "spots":
        pairs = mosaics(layout, [(256, 2), (256, 3), (384, 4), (512, 3), (512, 6), (1024, 5)])
        yield f"{layout}, classes given", mean_accuracy(pairs, "n_classes")
        pieces = [(image, label(truth, connectivity=1)) for image, truth in pairs]
        yield from with_and_without_count(layout, pieces)
    yield from with_and_without_count("cells, 2048²", mosaics("cells", [(2048, 2), (2048, 12)]))
    volumes = mosaics("cells", [(64, 2), (80, 4), (96, 6), (128, 3)], ndim=3)
    yield from with_and_without_count("cells, 3-D", volumes)
    yield "a ball of snow in carbon fibres, count given", mean_accuracy([fibres(data)], "n_regions")
    counts = [rh.segment(image).n_regions for image in single_textures(data)]
    yield f"one texture, % of {len(counts)} counted as 1", 100 * np.mean(np.equal(counts, 1))


def with_and_without_count(name, pairs):
    yield f"{name}, count given", mean_accuracy(pairs, "n_regions")
    yield f"{name}, count estimated", mean_accuracy(pairs)


def mean_accuracy(pairs, count=None):
    """The percentage of pixels that are right, with the true count as the argument `count`."""
    found = []
    for image, truth in pairs:
        options = {count: len(np.unique(truth))} if count else {}
        result = rh.segment(image, channel_axis=-1 if image.ndim > truth.ndim else None, **options)
        found.append(rh.metrics.matched_accuracy(result.labels, truth))
    return 100 * np.mean(found)


def baseline_accuracy(pairs):
    found = []
    for image, truth in pairs:
        labels = slic_and_ward(image, len(np.unique(truth)), -1 if image.ndim == 3 else None)
        found.append(rh.metrics.matched_accuracy(labels.reshape(truth.shape), truth))
    return 100 * np.mean(found)


def public_sets(data):
    yield "Outex", outex(data)
    for kind in "colour", "grey":
        yield f"Prague {kind}", prague(data / "prague" / kind)


def outex(data):
    truth = skimage.io.imread(data / "outex/truth.png")
    return [(skimage.io.imread(path), truth) for path in sorted(data.glob("outex/images/*.png"))]


def prague(folder):
    truths = sorted(folder.glob("*-truth.png"))
    images = [path.with_stem(path.stem.removesuffix("-truth")) for path in truths]
    return list(zip(map(skimage.io.imread, images), map(skimage.io.imread, truths), strict=True))


def mosaics(layout, sides_and_counts, ndim=2):
    return [
        rh.data.mosaic((side,) * ndim, count, layout=layout, rng=seed)
        for seed, (side, count) in enumerate(sides_and_counts, FIRST_SEED + 10 * len(layout))
    ]


def fibres(data):
    """A tomography of fibres, with a ball cut from one of snow at the same mean and contrast."""
    volumes = (tifffile.imread(data / f"tomography/{n}.tif") for n in ("100_fiberform", "snow"))
    outer, inner = ((volume - volume.mean()) / volume.std() for volume in volumes)
    ball = np.linalg.norm(np.indices(outer.shape) - 50, axis=0) < 36
    return np.where(ball, inner, outer), ball


def single_textures(data):
    """Three photographs and their quarters, and the middle of each Outex mosaic's central disc."""
    for photograph in skimage.data.brick(), skimage.data.grass(), skimage.data.gravel():
        yield photograph
        yield from itertools.chain(*(np.hsplit(half, 2) for half in np.vsplit(photograph, 2)))
    yield from (image[176:336, 176:336] for image, _ in outex(data))
