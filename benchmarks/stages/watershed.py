"""The volume extinction tree, and the stochastic watershed: exact, simulated and leveled."""

from functools import partial

import bioimage_cpp as bic
import diplib as dip
import higra as hg
import numpy as np
import skimage.data
import skimage.morphology
import skimage.segmentation
from scipy import ndimage as ndi

import rag_hier as rh
from benchmarks.harness import SIZES, Race, relief


def higra_volume_tree(heights):
    cross = ndi.generate_binary_structure(heights.ndim, 1)
    grid = hg.get_nd_regular_graph(heights.shape, hg.mask_2_neighbours(cross))
    weights = hg.weight_graph(grid, heights, hg.WeightFunction.max)
    graph = hg.make_region_adjacency_graph_from_labelisation(
        grid, hg.labelisation_watershed(grid, weights)
    )
    saddles = hg.rag_accumulate_on_edges(graph, hg.Accumulators.min, weights)
    return hg.watershed_hierarchy_by_volume(graph, saddles)


def diplib_exact(heights):
    return dip.StochasticWatershed(heights, nSeeds=100, seeds="exact")


def throws(shape, realizations):
    rng = np.random.default_rng(0)
    for _ in range(realizations):
        markers = np.zeros(shape, np.uint32)
        markers.flat[rng.integers(markers.size, size=100)] = range(1, 101)
        yield markers


def flood_100_times(heights):
    """The watersheds alone: their contours are not even added up."""
    for markers in throws(heights.shape, 100):
        bic.segmentation.watershed(heights, markers)


def plain_leveled_density(image, realizations):
    """Levelings by two reconstructions, and the cheapest colour gradient: the channels' sum."""
    cross, total = ndi.generate_binary_structure(2, 1), np.zeros(image.shape[:2])
    rebuild = partial(skimage.morphology.reconstruction, footprint=cross)
    for markers in throws(total.shape, realizations):
        nearest = ndi.distance_transform_edt(markers == 0, None, False, return_indices=True)
        gradient = np.zeros_like(total)
        for channel in np.moveaxis(image, -1, 0):
            marker = channel[tuple(nearest)]
            opened = rebuild(np.minimum(marker, channel), channel)
            leveled = rebuild(np.maximum(marker, opened), opened, "erosion")
            gradient += ndi.morphological_gradient(leveled, footprint=cross)
        labels = skimage.segmentation.watershed(gradient, markers)
        total += skimage.segmentation.find_boundaries(labels)
    return ndi.gaussian_filter(total / realizations, 3)


def races(data):
    for size in SIZES:
        heights = relief(size, data)
        ours = partial(rh.watershed.extinction_tree, heights)
        peers = {"Higra, on basins": partial(higra_volume_tree, heights)}
        yield Race(f"volume extinction tree, {size}", ours, peers, 4)

        ours = partial(rh.watershed.contour_density, heights)
        peers = {"DIPlib": partial(diplib_exact, heights)}
        yield Race(f"stochastic watershed, closed form, {size}", ours, peers, 5)

        peers = {"a loop over bioimage-cpp": partial(flood_100_times, heights)}
        yield Race(f"100 realizations, {size}", partial(ours, realizations=100), peers, 10)

    image = (skimage.data.astronaut()[::2, ::2] / 255).astype(np.float32)
    ours = partial(rh.watershed.leveled_density, image, realizations=200, channel_axis=-1)
    peers = {"scikit-image": partial(plain_leveled_density, image, 200)}
    yield Race("leveling variant, 200 realizations, 256²", ours, peers, 5)
