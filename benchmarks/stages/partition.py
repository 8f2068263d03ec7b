"""Basins, the watershed from markers, and superpixels."""

from functools import partial

import bioimage_cpp as bic
import diplib as dip
import numpy as np
import skimage.segmentation

import rag_hier as rh
from benchmarks.harness import SIZES, Race, image, relief


def peer_basins(heights):
    minima = np.asarray(dip.Minima(heights, connectivity=1, output="labels"))
    return bic.segmentation.watershed(heights, minima)


def races(data):
    for size in SIZES:
        heights = relief(size, data)
        peers = {"DIPlib minima + bioimage-cpp": partial(peer_basins, heights)}
        yield Race(f"basins, {size}", partial(rh.partition.basins, heights), peers, 2)

        markers = np.zeros(heights.shape, np.uint32)
        markers.flat[np.random.default_rng(0).integers(markers.size, size=100)] = range(1, 101)
        peers = {"bioimage-cpp": partial(bic.segmentation.watershed, heights, markers)}
        yield Race(f"100 markers, {size}", partial(rh.partition.flood, heights, markers), peers)

        grey = image(size, data)
        count = grey.size // 12**grey.ndim
        slic = partial(skimage.segmentation.slic, grey, count, 0.3, 3, channel_axis=None)
        peers = {"scikit-image SLIC, 3 rounds": slic}
        yield Race(f"superpixels, {size}", partial(rh.partition.superpixels, grey), peers)
