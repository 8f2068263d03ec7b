"""Save pictures. No window is ever opened."""

from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
import numpy as np

from rag_hier import plot
from rag_hier._checks import as_spacing, is_lazy
from rag_hier.hierarchy import Dendrogram
from rag_hier.io._atomic import atomic_path

matplotlib.use("agg")

_DPI = 128
_OVERLAY_SIDES = 256, 4096  # the longer side, in pixels


def save(path: Path, drawn: Any) -> None:
    """Save and close the figure of some axes."""
    figure = np.ravel(drawn)[0].figure
    try:
        with atomic_path(path) as draft:
            figure.savefig(draft, dpi=_DPI)
    finally:
        plt.close(figure)


def write_overlay(path: Path, labels: Any, pixels: Any, spacing: Any) -> None:
    """The regions on the image, pixel for pixel if it is of ordinary size; a volume in slices."""
    if labels.ndim == 3:
        save(path, plot.slices(labels, pixels, spacing=spacing))
        return
    extent = np.multiply(labels.shape, as_spacing(spacing, 2))[::-1]
    size = np.round(extent / extent.max() * np.clip(max(labels.shape), *_OVERLAY_SIDES))
    if is_lazy(labels):  # read no more than the picture can show
        thinned = (slice(None, None, -(-max(labels.shape) // _OVERLAY_SIDES[1])),) * 2
        labels, pixels = labels[thinned], None if pixels is None else pixels[thinned]
    ax = plt.figure(figsize=tuple(size.clip(1) / _DPI), dpi=_DPI).add_axes((0, 0, 1, 1))
    plot.regions(labels, pixels, spacing=spacing, ax=ax).set_axis_off()
    save(path, ax)


def write_explorer(
    path: Path, tree: Dendrogram, pixels: Any, n_regions: int | None, title: str, plane: Any = None
) -> None:
    """The explorer, opening at the cut nearest to this count."""
    if n_regions is not None:
        n_regions = min(max(n_regions, len(tree.roots)), tree.n_leaves)
    plot.explorer(tree, pixels, n_regions=n_regions, title=title, plane=plane).save(path)
