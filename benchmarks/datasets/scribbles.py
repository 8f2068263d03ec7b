"""`segment` with three short strokes in each true class, on mosaics and on two real scenes."""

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
        "5 Outex": ([(read(p), read(data / "outex/truth.png") + 1.0) for p in outex], {}),
        "5 Prague": ([(read(str(p).replace("-truth", "")), read(p) + 1) for p in prague[::3]], {}),
        "2 mosaics of scattered textures": (layouts, {}),
        "2 micrographs": (
            [(read(alloy / f"{n}.png"), read(alloy / f"{n}-truth.png")) for n in "01"],
            {},
        ),
        "Indian Pines": ([scene], {"method": "spectral"}),
    }


def strokes(truth, count=3, reach=30):
    """Random straight strokes in each class, 3 pixels thick, that stop short of its boundary."""
    rng, marks, (y, x) = (
        np.random.default_rng(0),
        np.zeros(truth.shape, int),
        np.indices(truth.shape),
    )
    for value in np.unique(truth[truth > 0]):
        depth = ndi.distance_transform_cdt(truth == value, "taxicab")
        core = depth >= min(3, depth.max())
        for row, column in rng.choice(np.argwhere(core), count):
            turned = ((y - row) + 1j * (x - column)) * np.exp(1j * rng.uniform(0, np.pi))
            pieces = ndi.label(core & (abs(turned.real) < reach) & (abs(turned.imag) < 1.5))[0]
            marks[pieces == pieces[row, column]] = value
    return marks
