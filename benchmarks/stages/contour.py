"""The whole recipe for photographs, against SLIC, multiscale features and Ward's criterion."""

from functools import partial

import skimage.data

import rag_hier as rh
from benchmarks.harness import Race
from benchmarks.stages.texture import slic_and_ward


def races(data):
    for kind, image, axis in [
        ("grey", skimage.data.camera(), None),
        ("colour", skimage.data.astronaut(), -1),
    ]:
        yield Race(
            f"segment, contour, {kind}, 512²",
            partial(rh.segment, image, n_regions=10, method="contour", channel_axis=axis),
            {"SLIC + features + Higra": partial(slic_and_ward, image, 10, axis)},
            target=1,
        )
