"""Draw watershed.jpg and photographs.jpg, beside this script."""

from pathlib import Path

import matplotlib.pyplot as plt
import skimage.data
from skimage.segmentation import mark_boundaries

import rag_hier as rh


def save(name, panels):
    """Write pictures side by side, each under its title."""
    widths = [picture.shape[1] / picture.shape[0] for picture in panels.values()]
    size = 2.6 * sum(widths), 2.9
    figure, axes = plt.subplots(1, len(panels), figsize=size, width_ratios=widths, layout="tight")
    for ax, (title, picture) in zip(axes, panels.items(), strict=True):
        ax.imshow(picture, cmap="gray_r")
        ax.set_title(title, fontsize=10)
        ax.set_axis_off()
    figure.savefig(Path(__file__).with_name(name), dpi=80)


def outlined(image, method, **options):
    """The image with the contours of its regions."""
    axis = -1 if image.ndim == 3 else None
    labels = rh.segment(image, method=method, channel_axis=axis, **options).labels
    return mark_boundaries(image, labels, mode="thick")


photograph = skimage.data.astronaut()[::2, ::2]
save(
    "watershed.jpg",
    {
        'method="grains"': outlined(skimage.data.coins(), "grains"),
        "contour_density": rh.watershed.contour_density(rh.features.lsh_gradient(photograph)),
        'method="stochastic"': outlined(photograph, "stochastic"),
    },
)
names = "coffee", "camera", "rocket"
save("photographs.jpg", {n: outlined(getattr(skimage.data, n)(), "contour") for n in names})
