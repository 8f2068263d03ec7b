"""A hundred cuts of a fresh tree, each painted on the pixels."""

import higra as hg
import numpy as np

import rag_hier as rh
from benchmarks.harness import SIZES, Race, image, relief
from rag_hier import criteria as cr
from rag_hier import stats as st


def ward_tree(size, data):
    basins = rh.partition.basins(relief(size, data))
    graph = rh.RegionGraph.from_labels(basins, stats={"tone": st.Mean(image(size, data))})
    return rh.agglomerate(graph, cr.Ward("tone"))


def race(size, tree):
    counts = np.geomspace(2, tree.n_leaves // 2, 100).astype(int).tolist()
    parents, altitudes = tree.to_higra("order")
    leaf_graph = hg.UndirectedGraph(tree.n_leaves)
    node_map = tree.graph.node_map.astype(np.intp)  # the type that `take` is fastest with

    def ours():
        fresh = rh.Dendrogram(tree.parents, tree.scores, graph=tree.graph)
        for count in counts:
            fresh.cut(n_regions=count)

    def higra():
        fresh = hg.Tree(parents)
        explorer = hg.HorizontalCutExplorer(fresh, altitudes)
        for count in counts:
            cut = explorer.horizontal_cut_from_num_regions(count)
            np.take(cut.labelisation_leaves(fresh, leaf_graph), node_map)

    return Race(f"100 cuts, on pixels, {size}", ours, {"Higra": higra}, target=2)


def races(data):
    for size in SIZES:
        yield race(size, ward_tree(size, data))
