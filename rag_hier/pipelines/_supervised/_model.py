"""A classifier of pixels that is a local operator: any block with a halo gives its share."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rag_hier._checks import check_memory
from rag_hier._jit import n_threads
from rag_hier.criteria._forest import Forest
from rag_hier.features import PCA
from rag_hier.features._grid import Box, clipped, extent, grown, shifted, tiles, within
from rag_hier.pipelines._supervised._descriptors import SCALES, describe, edge_strength
from rag_hier.pipelines._supervised._exposure import Exposure
from rag_hier.pipelines._supervised._spread import spread

MAX_CLASSES, MAX_COMPONENTS = 100, 10
ROWS_PER_CLASS, MAX_ROWS = 2_000, 50_000
N_UNLABELLED, N_TREES = 4_000, 40
SPREAD = 40
"""How many pixels probabilities travel on flat ground."""
STOPPING = 0.15
"""The resistance of a pixel whose gradient is the mean one. It grows as the square."""
STIFFENING = (1, 3, 10, 30, 1000)
MIN_RECALL = 0.8


class Scene(NamedTuple):
    """An image, or a block of one, with all that the classifier needs to read it."""

    pixels: Any
    """(*shape, channels) float32."""
    mask: np.ndarray | None
    steps: np.ndarray
    """The size of a pixel along each axis, in pixels of the finest."""
    exposure: Exposure
    core: Box | None = None
    """For a block: the part that is not halo."""

    @property
    def halo(self) -> np.ndarray:
        """How far the descriptors read along each axis."""
        return np.ceil(SCALES[len(self.steps)].halo / self.steps).astype(int) + 2

    def blocks(self, axes: np.ndarray) -> Iterator[tuple[Box, np.ndarray, np.ndarray]]:
        """Each tile that meets the mask, with its descriptors and the strength of its edges."""
        shape, scales = self.pixels.shape[:-1], SCALES[len(self.steps)]
        own = self.core or tuple(slice(0, n) for n in shape)
        for box in (shifted(tile, own) for tile in tiles(extent(own), [scales.tile] * len(shape))):
            if self.mask is None or self.mask[box].any():
                outer = clipped(grown(box, self.halo.tolist()), shape)
                components = (self.exposure.apply(self.pixels[outer]) @ axes).astype(np.float32)
                mask, core = None if self.mask is None else self.mask[outer], within(box, outer)
                yield (
                    box,
                    describe(components, core, spacing=self.steps, mask=mask),
                    edge_strength(components, spacing=self.steps, mask=mask)[core],
                )

    def rows(self, axes: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The descriptors and the edge strength of the pixels with these flat indices."""
        points = np.column_stack(np.unravel_index(indices, self.pixels.shape[:-1]))
        found, order = [], []
        for box, descriptors, edges in self.blocks(axes):
            offsets = points - [side.start for side in box]
            (inside,) = ((offsets >= 0) & (offsets < edges.shape)).all(axis=1).nonzero()
            found.append(np.column_stack([a[*offsets[inside].T] for a in (descriptors, edges)]))
            order.append(inside)
        table = np.vstack(found)[np.argsort(np.concatenate(order))]
        return table[:, :-1], table[:, -1]


@dataclasses.dataclass(frozen=True)
class PixelModel:
    """A forest on descriptors, whose votes are weighed by class and then spread in space."""

    axes: np.ndarray
    """(channels, components): the principal axes of the scaled channels."""
    forest: Forest
    weights: np.ndarray
    """One per class."""
    resistance: np.ndarray
    """To the spreading, per pixel: a constant, and a factor of the squared edge strength."""

    def probabilities(self, scene: Scene) -> np.ndarray:
        """The (*shape, classes) probabilities; 0 outside the mask."""
        return self.spread(scene, *self.votes(scene))

    def votes(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities of each pixel on its own, and the strength of the edges."""
        shape, n_classes = scene.pixels.shape[:-1], len(self.weights)
        check_memory(4 * math.prod(shape) * (n_classes + 3), "classifying this image", "cut it up")
        out, strength = np.zeros((*shape, n_classes), np.float32), np.zeros(shape, np.float32)
        for box, descriptors, edges in scene.blocks(self.axes):
            votes = self.forest.predict(descriptors.reshape(edges.size, -1)) * self.weights
            out[box] = (votes / votes.sum(axis=1, keepdims=True)).reshape(*edges.shape, -1)
            strength[box] = edges
        if scene.mask is not None:
            out[~scene.mask] = 0
        return out, strength

    def spread(self, scene: Scene, votes: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Spread the votes in place, and return them."""
        spread(votes, self.resistance[0] + self.resistance[1] * edges**2, scene.steps, scene.mask)
        return votes


def teach(
    scenes: list[Scene], marks: list[np.ndarray], rng: np.random.Generator
) -> tuple[PixelModel, list[np.ndarray]]:
    """A model of these marks (class indices from 1), and its probabilities on their images.

    It spreads as far as it can without wiping out the marks of a class of thin objects.
    """
    _check_class_count(max(mark.max() for mark in marks))
    first = _fit(scenes, marks, rng)
    votes = [first.votes(scene) for scene in scenes]
    truth = np.concatenate([mark[mark > 0] for mark in marks]) - 1
    for factor in STIFFENING:
        model = dataclasses.replace(first, resistance=first.resistance * factor)
        found = [model.spread(s, v.copy(), e) for s, (v, e) in zip(scenes, votes, strict=True)]
        kept = np.concatenate([p[m > 0].argmax(axis=1) for p, m in zip(found, marks, strict=True)])
        if (np.bincount(truth, kept == truth) >= MIN_RECALL * np.bincount(truth)).all():
            break
    return model, found


def _fit(scenes: list[Scene], marks: list[np.ndarray], rng: np.random.Generator) -> PixelModel:
    anywhere = [_any_pixels(scene, rng) for scene in scenes]
    axes = _principal_axes(scenes, anywhere)
    examples, classes, others, edges = [], [], [], []
    for scene, mark, taught, free in zip(scenes, marks, _pick(marks, rng), anywhere, strict=True):
        rows, strength = scene.rows(axes, np.r_[taught, free])
        examples.append(rows[: len(taught)])
        classes.append(mark.ravel()[taught])
        others.append(rows[len(taught) :])
        edges.append(strength[len(taught) :])
    forest = _grow_forest(np.vstack(examples), np.concatenate(classes), rng)
    # A rare class is marked as much as a common one; the votes on any pixels tell them apart.
    # Their full shares would overcorrect, since the votes of a forest are less sure than it is.
    weights = np.sqrt(forest.predict(np.vstack(others)).mean(axis=0).clip(1e-3))
    resistance = 1 / SPREAD, STOPPING / max(float(np.mean(edges)), 1e-3) ** 2
    return PixelModel(axes, forest, weights.astype(np.float32), np.array(resistance, np.float32))


def _grow_forest(rows: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Forest:
    """Extremely randomised trees. Each class weighs the same, however many rows it has."""
    from sklearn.ensemble import ExtraTreesClassifier

    model = ExtraTreesClassifier(
        N_TREES, class_weight="balanced", n_jobs=n_threads(), random_state=rng.integers(2**31)
    )
    return Forest.of(model.fit(rows, classes))


def _check_class_count(count: int) -> None:
    if count < 2:
        raise ValueError("scribbles must mark 2 classes or more within the mask; 0 means unmarked")
    if count > MAX_CLASSES:
        raise ValueError(
            f"scribbles mark {count} classes, over the limit of {MAX_CLASSES}; to grow each "
            "scribble into an object of its own, use segment with method='extinction'"
        )


def _any_pixels(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    pool = scene.pixels[..., 0].size if scene.mask is None else np.flatnonzero(scene.mask)
    return rng.choice(pool, N_UNLABELLED)


def _principal_axes(scenes: list[Scene], samples: list[np.ndarray]) -> np.ndarray:
    rows = [
        scene.exposure.apply(scene.pixels.reshape(-1, scene.pixels.shape[-1])[indices])
        for scene, indices in zip(scenes, samples, strict=True)
    ]
    return PCA(MAX_COMPONENTS, standardize=False).fit(np.vstack(rows)[None]).axes_


def _pick(marks: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """The flat indices to learn from in each image: all the marks, or a sample of each class."""
    marked = [np.flatnonzero(mark) for mark in marks]
    classes = np.concatenate([mark.ravel()[at] for mark, at in zip(marks, marked, strict=True)])
    counts = np.bincount(classes)
    quota = min(ROWS_PER_CLASS, MAX_ROWS // len(counts))
    kept = rng.random(len(classes)) * counts[classes] < quota
    parts = np.split(kept, np.cumsum([len(at) for at in marked[:-1]]))
    return [at[part] for at, part in zip(marked, parts, strict=True)]
