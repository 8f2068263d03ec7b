"""Each picture of a 30,000-region result, drawn and rendered, against scikit-image's graph."""

import matplotlib.pyplot as plt
import numpy as np
import skimage.graph

import rag_hier as rh
from benchmarks.harness import Race, image
from benchmarks.stages.cuts import ward_tree
from rag_hier import criteria as cr


def render(draw):
    draw()
    plt.gcf().canvas.draw()
    plt.close("all")


def races(data):
    plt.switch_backend("agg")
    grey, tree = image("512²", data), ward_tree("512²", data)
    graph, rgb = tree.graph, np.dstack([grey] * 3)
    labels = tree.cut(tree.n_leaves)
    rag = skimage.graph.rag_mean_color(rgb, labels)
    peers = {"skimage show_rag": lambda: render(lambda: skimage.graph.show_rag(labels, rag, rgb))}
    pictures = {
        "regions": lambda: rh.plot.regions(labels, grey),
        "contours": lambda: rh.plot.contours(labels, grey),
        "graph": lambda: rh.plot.graph(graph, grey, values=cr.Ward("tone")),
        "cuts": lambda: rh.plot.cuts(tree, [3, 30, 300, 3000, tree.n_leaves], grey),
        "saliency": lambda: rh.plot.saliency(tree, grey),
        "dendrogram": lambda: rh.plot.dendrogram(tree, 20),
        "whole dendrogram": lambda: rh.plot.dendrogram(tree, 20, max_leaves=tree.n_leaves),
        "overview": lambda: rh.plot.overview(tree, grey, 20),
    }
    for name, draw in pictures.items():
        yield Race(f"plot: {name}, 512²", lambda draw=draw: render(draw), peers, target=1)
    yield Race("plot: explorer, 512²", lambda: rh.plot.explorer(tree, grey), peers, target=1)
