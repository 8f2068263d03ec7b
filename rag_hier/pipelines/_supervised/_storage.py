"""A fitted `Segmenter` as named arrays, and the checks that they pass on the way back."""

import numpy as np

from rag_hier._checks import check_count
from rag_hier.criteria._forest import Forest
from rag_hier.pipelines._supervised._descriptors import describe
from rag_hier.pipelines._supervised._exposure import N_GROUPS, Lighting
from rag_hier.pipelines._supervised._model import MAX_COMPONENTS, PixelModel

# The type of each array, and its axes: axes of the same name have the same length.
LAYOUT = {
    "classes": (np.integer, "classes"),
    "offsets": (np.float64, "images channels"),
    "units": (np.float64, "images channels"),
    "looks": (np.float64, "patches moments"),
    "axes": (np.float64, "channels components"),
    "roots": (np.uint32, "trees"),
    "splits": (np.uint32, "nodes three"),
    "thresholds": (np.float32, "nodes"),
    "votes": (np.float32, "nodes classes"),
    "weights": (np.float32, "classes"),
    "resistance": (np.float32, "two"),
}


def to_arrays(classes: np.ndarray, lighting: Lighting, model: PixelModel) -> dict[str, np.ndarray]:
    """The arrays of `LAYOUT`."""
    parts = {"classes": classes} | lighting._asdict() | vars(model) | model.forest._asdict()
    return {name: parts[name] for name in LAYOUT}


def from_arrays(
    arrays: dict[str, np.ndarray], ndim: int
) -> tuple[np.ndarray, Lighting, PixelModel]:
    """The inverse of `to_arrays`, which trusts nothing."""
    check_count(ndim, "its number of axes", 2, 3)
    lengths = _checked_lengths(arrays)
    n_moments = 2 * min(N_GROUPS, lengths["channels"])
    if lengths["moments"] != n_moments or lengths["components"] > MAX_COMPONENTS:
        raise ValueError("its arrays disagree on the channels")
    if min(arrays["units"].min(), arrays["weights"].min()) <= 0 or arrays["resistance"].min() < 0:
        raise ValueError("a unit, a weight or a resistance is not positive")
    forest = Forest(*(arrays[name] for name in Forest._fields))
    pixel = np.zeros((1,) * ndim + (lengths["components"],), np.float32)
    forest.check(describe(pixel, ()).size)
    lighting = Lighting(ndim, arrays["offsets"], arrays["units"], arrays["looks"])
    model = PixelModel(arrays["axes"], forest, arrays["weights"], arrays["resistance"])
    return arrays["classes"], lighting, model


def _checked_lengths(arrays: dict[str, np.ndarray]) -> dict[str, int]:
    lengths = {"two": 2, "three": 3}
    for name, (dtype, axes) in LAYOUT.items():
        array = arrays[name]
        expected = tuple(map(lengths.setdefault, axes.split(), (*array.shape, 0, 0)))
        if not np.issubdtype(array.dtype, dtype) or array.shape != expected or not array.size:
            raise ValueError(f"its array {name!r} has the wrong type or shape")
        if not np.isfinite(array).all():
            raise ValueError(f"its array {name!r} holds NaN or infinity")
    return lengths
