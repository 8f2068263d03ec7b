"""The whole recipe for textures, against SLIC, multiscale features and Ward's criterion."""

from functools import partial

import higra as hg
import numpy as np
import skimage.feature
import skimage.io
import skimage.segmentation

import rag_hier as rh
from benchmarks.harness import Race


def slic_and_ward(image, n_regions, channel_axis=None):
    """What scikit-image and Higra give with little effort: about 1,800 superpixels, merged."""
    image = skimage.util.img_as_float32(image)
    compactness = 0.3 if channel_axis is None else 20
    fine = skimage.segmentation.slic(image, 1800, compactness, channel_axis=channel_axis)
    values = skimage.feature.multiscale_basic_features(
        image, sigma_min=1, sigma_max=8, channel_axis=channel_axis
    )
    graph = hg.make_region_adjacency_graph_from_labelisation(
        hg.get_4_adjacency_graph(fine.shape), fine
    )
    means = hg.rag_accumulate_on_vertices(graph, hg.Accumulators.mean, values).astype(float)
    means = (means - means.mean(axis=0)) / means.std(axis=0)
    areas = np.bincount(graph.vertex_map).astype(float)
    tree, heights = hg.binary_partition_tree_ward_linkage(graph, means, areas)
    return hg.labelisation_horizontal_cut_from_num_regions(tree, heights, n_regions)


def races(data):
    for kind, name, count, axis in [
        ("Outex", min(data.glob("outex/images/*.png")), 5, None),
        ("Prague grey", data / "prague/grey/4.png", 6, None),
        ("Prague colour", data / "prague/colour/4.png", 6, -1),
    ]:
        image = skimage.io.imread(name)
        yield Race(
            f"segment, texture, {kind}, 512²",
            partial(rh.segment, image, n_regions=count, channel_axis=axis),
            {"SLIC + features + Higra": partial(slic_and_ward, image, count, axis)},
            target=1,
        )
