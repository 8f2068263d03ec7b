"""The BSDS500 photographs, and the covering of a set of trees at one scale (ODS)."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import skimage.io
from scipy.io import loadmat

import rag_hier as rh

LEVELS = np.linspace(0.01, 0.99, 99)
COUNTS = np.arange(1, 101)


def photographs(
    data: Path, split: str = "val", step: int = 1, *, grey: bool = False
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Every `step`-th image of "train" or "val", channels last, with each labeller's regions."""
    for path in sorted((data / "bsds500" / split).glob("*.jpg"))[::step]:
        labellers = loadmat(path.with_suffix(".mat"))["groundTruth"][0]
        image = skimage.io.imread(path, as_gray=grey)
        yield np.atleast_3d(image), [one["Segmentation"][0, 0] for one in labellers]


def covered(tree: rh.Dendrogram, truths: Sequence[np.ndarray], **cuts) -> np.ndarray:
    """The pixels covered, and all pixels: a column for each of ``n_regions=`` or ``levels=``."""
    scores = rh.metrics.TreeScores(tree, truths, **cuts)
    return np.stack([scores.covering, np.ones_like(scores.covering)]) * scores.n_pixels


def pooled(images: Iterable[np.ndarray]) -> np.ndarray:
    """The covering of the whole set at each cut, from `covered`. Its maximum is the ODS."""
    good, total = sum(images)
    return good / total
