"""Granulometry against OpenCV, window averages and gradients against SciPy, and levelings."""

import cv2
import numpy as np
import skimage.data
from scipy import ndimage as ndi
from skimage.morphology import reconstruction

from benchmarks.harness import SIZES, Race, image
from rag_hier import features

HALF_SIZES = (1, 2, 4, 8, 16)
STEPS = ((1, 0), (0, 1), (1, 1), (1, -1))


def races(data):
    for size in SIZES:
        grey = image(size, data)
        yield Race(
            f"granulometry, 50 filters, {size}",
            lambda grey=grey: planar_granulometry(grey),
            {"OpenCV": lambda grey=grey: opencv_filters(grey)},
            target=1,
        )
        yield Race(
            f"Gaussian gradient, {size}",
            lambda grey=grey: features.gradient(grey),
            {"SciPy": lambda grey=grey: ndi.gaussian_gradient_magnitude(grey, 1, truncate=3)},
        )
    spectrum = features.granulometry(image("512²", data))
    yield Race(
        "Gaussian average of 40 descriptors, 512²",
        lambda: features.smooth(spectrum, 6),
        {"OpenCV": lambda: cv2.GaussianBlur(spectrum, (37, 37), 6)},
    )
    colour = skimage.data.astronaut()[::2, ::2] / np.float32(255)
    marker = features.smooth(colour, 8)
    yield Race(
        "colour leveling, 256²",
        lambda: features.leveling(colour, marker, channel_axis=-1),
        {
            "scikit-image": lambda: [
                skimage_leveling(colour[..., c], marker[..., c]) for c in range(3)
            ]
        },
        target=5,
    )


def planar_granulometry(grey):
    """A square and four lines. OpenCV has no 3-D element, so in a volume they lie in the slices."""
    depth = grey.ndim - 2
    elements = [np.ones((1,) * depth + (3, 3)), *((0,) * depth + step for step in STEPS)]
    return features.granulometry(grey, HALF_SIZES, elements=elements)


def opencv_filters(grey):
    """The same openings and closings, without taking their differences or interleaving them."""
    slices = grey.reshape(-1, *grey.shape[-2:])
    out = np.empty((len(HALF_SIZES) * 10, *slices.shape), np.float32)
    results = iter(out)
    for half in HALF_SIZES:
        square = np.ones((2 * half + 1,) * 2, np.uint8)
        diagonal = np.eye(len(square), dtype=np.uint8)
        for element in square, square[:1], square[:, :1].copy(), diagonal, diagonal[::-1].copy():
            for operation in cv2.MORPH_OPEN, cv2.MORPH_CLOSE:
                for plane, result in zip(slices, next(results), strict=True):
                    cv2.morphologyEx(plane, operation, element, dst=result)
    return out


def skimage_leveling(grey, marker):
    cross = ndi.generate_binary_structure(2, 1)
    rising = np.minimum(grey, ndi.grey_dilation(marker, footprint=cross))
    falling = np.maximum(grey, ndi.grey_erosion(marker, footprint=cross))
    return np.where(
        marker < grey,
        reconstruction(rising, grey, "dilation", cross),
        reconstruction(falling, grey, "erosion", cross),
    )
