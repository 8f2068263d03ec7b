"""Phases of a nickel superalloy, taught by 1,000 pixels of each in one micrograph."""

import numpy as np
import skimage.io

import rag_hier as rh
from benchmarks.datasets.scribbles import strokes

PIXELS_PER_CLASS = 1000
SEEDS = range(3)


def scores(data):
    image, truth = read(data / "micrographs/train/0.png")
    models = [rh.Segmenter().fit(image, random_marks(truth, seed)) for seed in SEEDS]
    for split, first in ("train", 1), ("test", 0):
        pairs = list(map(read, sorted(data.glob(f"micrographs/{split}/?.png"))[first:]))
        found = [rh.metrics.mean_iou(model.predict(x), y) for model in models for x, y in pairs]
        yield f"micrographs, mean IoU on {len(pairs)} {split} images", np.mean(found)
    model = rh.Segmenter().fit(image, strokes(truth))
    found = [rh.metrics.mean_iou(model.predict(x), y) for x, y in pairs]
    yield "micrographs, the same from 3 strokes a class", np.mean(found)


def read(path):
    return skimage.io.imread(path), skimage.io.imread(path.with_stem(f"{path.stem}-truth"))


def random_marks(truth, seed):
    rng, marks = np.random.default_rng(seed), np.zeros_like(truth)
    for value in np.unique(truth):
        marks.flat[rng.choice(np.flatnonzero(truth == value), PIXELS_PER_CLASS, False)] = value
    return marks
