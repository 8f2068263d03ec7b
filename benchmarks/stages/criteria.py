"""A whole tree by each criterion, against Ward on the same graph.

The first run collects the geometry, which the graph then keeps; "first use" rows include that.
"""

import functools
from functools import partial

import numpy as np

import rag_hier as rh
from benchmarks.harness import Race, image, relief
from rag_hier import criteria as cr
from rag_hier import stats as st


@rh.criterion(kind="cost")
def Solidity(a, b, edge):
    return 1 - (a.area + b.area) / rh.union(a, b).hull.area


@rh.criterion(kind="cost")
def HullSizes(a, b, edge):
    return a.hull.perimeter + b.hull.perimeter


def geometric(ndim):
    return [
        cr.PoissonLines(expected=3),
        cr.PoissonLines(expected=3, direction=[1] * ndim),
        *[cr.PoissonPlanes(expected=3)] * (ndim == 3),
        cr.BooleanMarkers(2, expected=20),
        cr.BooleanMarkers([1, 2, 3], expected=20),
        cr.ClassMismatch("classes") | cr.PoissonLines(expected=3),
    ]


def others(graph):
    matrix = 1 - np.eye(graph["classes"].shape[1])
    return [
        *[kind("classes") for kind in (cr.ClassMismatch, cr.ExcessMismatch, cr.TotalVariation)],
        *[kind("classes") for kind in (cr.ChiSquare, cr.SpectralAngle)],
        cr.DistanceOfMeans("tone"),
        cr.ProbabilisticDistance("pixels", 0.05),
        cr.ProbabilisticDistance("classes", matrix=matrix),
        cr.AverageDistance("pixels"),
        cr.AverageDistance("classes", matrix=matrix),
        cr.Orientation("grain"),
        cr.Orientation("grain", pixelwise=True),
        cr.Disorientation("slopes", 0.25),
        cr.SetDistance(5),
        *[kind("edge") for kind in (cr.SingleLinkage, cr.AverageLinkage, cr.CompleteLinkage)],
        *[kind("edge") for kind in (cr.Boundary, cr.ExtinctionCDF)],
        cr.BoundaryQuantile("bins"),
        cr.SmallerArea(),
        cr.Length(),
    ]


@functools.cache
def graph_of(size, count, data):
    grey, heights = image(size, data), relief(size, data)
    labels = rh.partition.superpixels(grey, size=(grey.size / count) ** (1 / grey.ndim))
    slopes = rh.features.derivatives(grey)
    stats = {
        "tone": st.Mean(grey),
        "classes": st.Histogram((grey * 15.99).astype(np.uint8)),
        "pixels": st.Sample(grey),
        "slopes": st.Sample(slopes),
        "grain": st.OrientationTensor(slopes),
        "hull": st.ConvexHull(),
        "edge": st.BoundaryMean(heights),
        "bins": st.BoundaryHistogram(heights),
    }
    return rh.RegionGraph.from_labels(labels, stats=stats)


def from_labels(labels, grey, criterion):
    graph = rh.RegionGraph.from_labels(labels, stats={"tone": st.Mean(grey)})
    return rh.agglomerate(graph, criterion)


def races(data):
    for size, count in [(size, count) for size in ("512²", "160³") for count in (3000, 30_000)]:
        graph, where = graph_of(size, count, data), f"{count:,} regions on {size}"
        ward = {"our Ward": partial(rh.agglomerate, graph, cr.Ward("tone"))}
        markers = [
            cr.PoissonPoints(expected=20),
            cr.UniformPoints(20),
            *geometric(len(graph.shape)),
        ]
        hulls = [HullSizes()] + [Solidity()] * (size == "512²" or count == 3000)  # else minutes
        for criteria, target in [([*markers, *hulls], 0.1), (others(graph), None)]:
            for criterion in criteria:
                name = repr(criterion).partition("[[")[0]
                yield Race(
                    f"{name}, {where}", partial(rh.agglomerate, graph, criterion), ward, target
                )
        afresh = partial(from_labels, graph.node_map, image(size, data))
        for criterion in geometric(len(graph.shape))[:-1]:
            ward = {"our Ward": partial(afresh, cr.Ward("tone"))}
            yield Race(f"first use of {criterion!r}, {where}", partial(afresh, criterion), ward)
