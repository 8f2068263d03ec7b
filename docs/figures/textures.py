"""Draw textures.png: a mosaic's regions, a finer cut, classes, and a failure."""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import rag_hier as rh

cells, _ = rh.data.mosaic((384, 384), 7, layout="wavy")
patches, _ = rh.data.mosaic((384, 384), 3, layout="patches")
rings, _ = rh.data.mosaic((384, 384), 10, layout="rings")
result = rh.segment(cells)
panels = {
    f"no count: {result.n_regions} regions": (cells, result.labels),
    "the same tree, cut at 25": (cells, result.tree.cut(25)),
    "n_classes=3": (patches, rh.segment(patches, n_classes=3).labels),
    "n_regions=10: rings too thin": (rings, rh.segment(rings, n_regions=10).labels),
}
figure, axes = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
for ax, (title, (image, labels)) in zip(axes, panels.items(), strict=True):
    ax.imshow(image, cmap="gray")
    ax.imshow(labels % 10, cmap="tab10", vmin=0, vmax=9, alpha=0.35, interpolation="nearest")
    ax.set_title(title)
    ax.set_axis_off()
path = Path(__file__).with_suffix(".png")
figure.savefig(path, dpi=80)
Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)
