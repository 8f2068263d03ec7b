"""`segment` with one short stroke in each true class, on mosaics and on two real scenes."""

import numpy as np
import skimage.io
from scipy import ndimage as ndi

import rag_hier as rh


def scores(data):
    for name, (examples, options) in sets(data).items():
        found = []
        for image, truth in examples:
            axis = -1 if image.ndim == 3 else None
            result = rh.segment(image, scribbles=strokes(truth), channel_axis=axis, **options)
            found.append(100 * np.mean((result.labels == truth)[truth > 0]))
        yield f"scribbles, % of pixels right: {name}", np.mean(found)


def sets(data):
    read = skimage.io.imread
    outex, pines = sorted(data.glob("outex/images/*.png"))[::10], data / "indian_pines/Indian_pines"
    prague, alloy = sorted(data.glob("prague/**/*-truth.png")), data / "micrographs/train"
    layouts = [rh.data.mosaic((256, 256), 4, layout=x) for x in ("patches", "spots")]
    scene = np.load(f"{pines}_corrected.npy"), np.load(f"{pines}_gt.npy")
    return {
        "5 Outex": ([(read(p), read(data / "outex/truth.png") + 1) for p in outex], {}),
        "5 Prague": ([(read(str(p).replace("-truth", "")), read(p) + 1) for p in prague[::3]], {}),
        "2 mosaics of scattered textures": (layouts, {}),
        "2 micrographs": ([(read(alloy / f"{n}.png"), read(alloy / f"{n}-truth.png")) for n in "01"], {}),
        "Indian Pines": ([scene], {"method": "spectral"}),
    }


def strokes(truth, reach=30):
    """For each class, a cross 3 pixels thick at its deepest point, kept off its boundary."""
    marks = np.zeros(truth.shape, int)
    for value in np.unique(truth[truth > 0]):
        depth = ndi.distance_transform_edt(np.pad(truth == value, 1))[1:-1, 1:-1]
        centre = np.unravel_index(depth.argmax(), depth.shape)
        away = np.abs(np.indices(truth.shape) - np.reshape(centre, (2, 1, 1)))
        cross = (away.min(axis=0) <= 1) & (away.max(axis=0) <= reach)
        marks[cross & (depth >= min(4, depth.max() / 2))] = value
    return marks
