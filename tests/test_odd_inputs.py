"""Every public function that takes pixels, on inputs that are odd but legal.

Each must leave its input alone, and return finite numbers or refuse with a message of its own.
"""

import dataclasses
import functools
import inspect
import traceback

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st

SHAPES = [(1, 1), (1, 9), (9, 1), (2, 2), (7, 10), (1, 1, 1), (2, 1, 5), (5, 6, 7)]
DTYPES = ["?", "u1", "i1", ">u2", "i8", "u8", "f2", "f4", ">f8", "g"]
PIXELS = {"image", "relief", "values", "hue", "descriptors", "gradient", "density", "marker"}
LABELS = {"labels", "truth", "classes", "markers"}


def odd_case(seed):
    rng = np.random.default_rng(seed)
    shape, dtype = SHAPES[seed % len(SHAPES)], np.dtype(rng.choice(DTYPES))
    values = rng.integers(rng.choice([1, 2, 100]), size=(*shape, 3))
    if dtype.kind == "f":
        values = values * (rng.choice([1e-300, 1e-40, 1, 1e30]) if dtype.itemsize > 2 else 1)
    elif dtype.kind != "b" and rng.random() < 0.5:
        values = np.iinfo(dtype).max - values.astype(dtype)
    pixels = np.asfortranarray(values.astype(dtype))[::-1]
    mask = rng.random(shape) < rng.choice([0.05, 0.7]) if rng.random() < 0.5 else None
    if mask is not None:
        mask.flat[rng.integers(mask.size)] = True
    spacing = rng.choice([1e-20, 1, 1e20]) * rng.choice([1, 1, 1e-3, 1e4], len(shape))
    labels = (rng.integers(1, 4, shape) * rng.choice([1, 2**28])).astype(">i8")[::-1]
    for array in pixels, labels:
        array.flags.writeable = False
    return pixels, labels, {"mask": mask, "spacing": spacing}


def call(function, pixels, labels, where):
    """Fill each parameter by its name."""
    parameters, given = inspect.signature(function).parameters, {}
    grey = "channel_axis" not in parameters
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name in PIXELS | LABELS:
            given[name] = labels if name in LABELS else pixels[..., 0] if grey else pixels
    needed = {"sigma": 1.5, "shape": labels.shape}
    given |= {
        k: v
        for k, v in needed.items()
        if k in parameters and parameters[k].default is inspect.Parameter.empty
    }
    options = where | {"channel_axis": -1, "realizations": 3}
    return function(**given, **{key: value for key, value in options.items() if key in parameters})


def merged(statistic, criterion, pixels, labels, where):
    summary = call(statistic, pixels, labels, {})
    graph = rh.RegionGraph.from_labels(labels, stats={"s": summary}, **where)
    tree = rh.agglomerate(graph, criterion)
    return graph["s"], tree, tree.attribute("s") if summary.of == "region" else 0


def on_grey(statistic):
    return lambda values: statistic(values)


MERGES = [
    *(
        (kind, cr.Ward("s"))
        for kind in (st.Mean, st.Sum, st.Min, st.Max, st.Centroid, st.BoundingBox)
    ),
    (st.Mean, cr.SpectralAngle("s")),
    (st.Covariance, cr.PoissonPoints(expected=3).hazard() + cr.Length()),
    (st.Histogram, cr.ClassMismatch("s") | cr.UniformPoints(3)),
    (st.Marginals, cr.ChiSquare("s") * cr.TotalVariation("s")),
    (st.Sample, cr.AverageDistance("s") + cr.ProbabilisticDistance("s", 1.0)),
    (on_grey(st.OrientationTensor), cr.Orientation("s")),
    (st.ConvexHull, cr.PoissonLines(expected=3)),
    (on_grey(st.BoundaryMean), cr.Boundary("s")),
    (on_grey(st.BoundaryMin), cr.ExtinctionCDF("s")),
    (on_grey(st.BoundaryHistogram), cr.BoundaryQuantile("s")),
]
JOBS = {
    f"{i} {criterion!r}": functools.partial(merged, s, criterion)
    for i, (s, criterion) in enumerate(MERGES)
}
for package in rh.features, rh.partition, rh.watershed, rh.metrics:
    for name in set(package.__all__) - {"autocorrelation_factors", "contour_probability"}:
        if inspect.isfunction(function := getattr(package, name)):
            JOBS[name] = functools.partial(call, function)
for method in "texture", "contour", "spectral", "stochastic", "extinction", "grains":
    JOBS[method] = functools.partial(call, functools.partial(rh.segment, method=method))


def is_finite(result):
    if isinstance(result, rh.Dendrogram):
        return is_finite((result.scores, result.cut(len(result.roots)), result.saliency()))
    if isinstance(result, rh.pipelines.Segmentation):
        return is_finite((result.tree, *result.table().values()))
    if dataclasses.is_dataclass(result):
        return is_finite(tuple(vars(result).values()))
    if isinstance(result, tuple | list):
        return all(map(is_finite, result))
    return not isinstance(result, np.ndarray | float) or not np.isnan(result).any()


@pytest.mark.parametrize("name", sorted(JOBS))
def test_finite_or_refused(name, seeds):
    answered = 0
    for seed in seeds(32):
        try:
            result = JOBS[name](*odd_case(seed))
        except (ValueError, MemoryError) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            assert "rag_hier" in origin.filename, (seed, error)
            assert origin.line.startswith("raise"), (seed, error)
        else:
            assert is_finite(result), seed
            answered += 1
    assert answered >= len(seeds(32)) // 4


@pytest.mark.parametrize("name", sorted(JOBS))
def test_an_empty_mask_is_refused(name):
    pixels, labels, _ = odd_case(4)
    with pytest.raises(ValueError, match=r"mask|no pixel"):
        JOBS[name](pixels, labels, {"mask": np.zeros(labels.shape, bool)})
