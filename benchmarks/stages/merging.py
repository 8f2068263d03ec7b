"""From a graph with its statistics to a tree."""

import functools
from functools import partial

import bioimage_cpp as bic
import fastcluster
import higra as hg
import numpy as np
import skimage.graph

import rag_hier as rh
from benchmarks.harness import SIZES, Race, image, relief
from rag_hier import criteria as cr
from rag_hier import stats as st


def contrast(a, b, edge):
    return abs(a.tone - b.tone)


Compiled = rh.criterion(kind="cost")(contrast)
Uncompiled = rh.criterion(kind="cost", compiled=False)(contrast)


@functools.cache
def basin_graph(size, data):
    stats = {"tone": st.Mean(image(size, data)), "edge": st.BoundaryMean(relief(size, data))}
    return rh.RegionGraph.from_labels(rh.partition.basins(relief(size, data)), stats=stats)


def against_compiled_peers(size, graph):
    theirs = hg.UndirectedGraph(graph.n_nodes)
    theirs.add_edges(*graph.edges.T)
    tone, weights = graph["tone"][:, None].copy(), graph["edge"].copy()
    area, length = graph.area.copy(), graph.length.copy()
    plain = bic.graph.UndirectedGraph.from_edges(graph.n_nodes, graph.edges.astype(np.uint64))
    policy = bic.graph.agglomeration.GaspClusterPolicy(linkage="mean", num_clusters_stop=1)
    affinities, ours = 1 + weights.max() - weights, partial(partial, rh.agglomerate, graph)

    ward = partial(hg.binary_partition_tree_ward_linkage, theirs, tone, area)
    yield Race(f"Ward, {size}", ours(cr.Ward("tone")), {"Higra": ward}, 10)
    gasp = partial(policy.optimize, plain, affinities, edge_sizes=length)
    yield Race(f"mean boundary, {size}", ours(cr.Boundary("edge")), {"bioimage-cpp": gasp}, 2)
    single = partial(hg.bpt_canonical, theirs, weights)
    yield Race(f"single linkage, {size}", ours(cr.SingleLinkage("edge")), {"Higra": single}, 1)


def scikit_image_job(labels, grey):
    """`merge_hierarchical` with the same criterion, on a copy of a ready graph."""
    rag = skimage.graph.rag_mean_color(np.dstack([grey] * 3), labels, connectivity=1)
    for node in rag.nodes.values():
        node["tone"], node["area"] = float(node["mean color"][0]), node["pixel count"]

    def merge(graph, source, target):
        a, b = graph.nodes[source], graph.nodes[target]
        b["tone"] = (a["tone"] * a["area"] + b["tone"] * b["area"]) / (a["area"] + b["area"])
        b["area"] += a["area"]

    def weigh(graph, source, target, other):
        return {"weight": abs(graph.nodes[target]["tone"] - graph.nodes[other]["tone"])}

    return partial(skimage.graph.merge_hierarchical, labels, rag, np.inf, True, True, merge, weigh)


def star(n_spokes, kind):
    """A background that touches every blob."""
    rng, n = np.random.default_rng(0), n_spokes + 1
    varied = kind == "random"
    area = np.r_[n, rng.integers(1, 50, n_spokes) if kind != "identical" else np.ones(n_spokes)]
    stats = {
        "tone": st.Mean.from_values(
            rng.random(n) if varied else np.arange(n) >= (kind == "identical")
        ),
        "classes": st.Histogram.from_values(rng.random((n, 4)) if varied else np.ones((n, 4))),
        "edge": st.BoundaryMean.from_values(rng.random(n_spokes) * varied),
    }
    edges = np.c_[np.zeros(n_spokes, int), 1:n]
    return rh.RegionGraph.from_edges(n, edges, area=area, stats=stats)


def hubs():
    points, mismatch = cr.PoissonPoints(expected=20), cr.ClassMismatch("classes")
    limits = {cr.Boundary("edge"): 25, cr.Ward("tone"): 40, mismatch: 40, points: 40}
    for kind in "random", "identical", "tied":
        small, large = star(10_000, kind), star(100_000, kind)
        for criterion, limit in (limits | {mismatch | points: 40}).items():
            name = f"star of 100,000 {kind} blobs, {criterion!r}".replace("|", r"\|")
            tenth = {"a tenth of the blobs": partial(rh.agglomerate, small, criterion)}
            yield Race(name, partial(rh.agglomerate, large, criterion), tenth, 1 / limit)


def races(data):
    for size in SIZES:
        yield from against_compiled_peers(size, basin_graph(size, data))

    grey, fine = image("512²", data), basin_graph("512²", data)
    labels = rh.partition.superpixels(grey, size=11.5)
    graph = rh.RegionGraph.from_labels(labels, stats={"tone": st.Mean(grey)})
    peer = {"scikit-image": scikit_image_job(labels, grey)}
    for name, criterion, target in ("compiled", Compiled(), 100), ("uncompiled", Uncompiled(), 1):
        ours = partial(rh.agglomerate, graph, criterion)
        yield Race(f"own criterion, {name}, {graph.n_nodes:,} regions", ours, peer, target)
    built_in = {"DistanceOfMeans": partial(rh.agglomerate, fine, cr.DistanceOfMeans("tone"))}
    yield Race("own criterion, 512²", partial(rh.agglomerate, fine, Compiled()), built_in, 1 / 1.5)

    points = np.random.default_rng(0).random((10_000, 3))
    cloud = rh.RegionGraph.from_edges(len(points), [], stats={"x": st.Mean.from_values(points)})
    ours = partial(rh.agglomerate, cloud, cr.Ward("x"), neighbors="all")
    peer = {"fastcluster.linkage": partial(fastcluster.linkage, points, "ward")}
    yield Race("all pairs, Ward, 10,000 points", ours, peer, 2)

    ward = partial(rh.agglomerate, fine, cr.Ward("tone"))
    for arity in 3, "mixed":
        yield Race(f"arity {arity}, Ward, 512²", partial(ward, arity=arity), {"binary": ward}, 0.05)
    yield from hubs()
