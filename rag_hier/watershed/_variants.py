"""Contour densities that start from the image, since they need more than one gradient of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage as ndi

from rag_hier import features
from rag_hier._checks import as_image, check_count, check_number
from rag_hier.partition import flood
from rag_hier.watershed._domain import Domain, as_count
from rag_hier.watershed._simulation import mean_of_realizations
from rag_hier.watershed._stochastic import contour_density, parzen


def leveled_density(
    image: ArrayLike,
    n_germs: int | None = None,
    realizations: int = 100,
    sigma: float = 3,
    *,
    expected: float | None = None,
    weights: ArrayLike | None = None,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    rng: int | np.random.Generator | None = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The contour density when each throw of points also simplifies the image.

    In each realization, every pixel takes the colour of its nearest germ, and that mosaic is the
    marker of a leveling. The germs then flood the gradient of the leveled image: LS+H for RGB,
    and the morphological one otherwise. The relief changes at each throw, so there is no closed
    form and no graph to reuse. Arguments are as for `contour_density`.

    Returns
    -------
    density, gradient : arrays of float32
        The density, and the mean of the gradients, ready for `probabilistic_gradient`. The
        gradients are those of the image divided by its highest absolute value.
    """
    pixels, inside = as_image(image, channel_axis, mask)
    count, domain = as_count(n_germs, expected), Domain(pixels.shape[:-1], inside, spacing, weights)
    check_count(realizations, "realizations")
    check_number(sigma, "sigma", 0)
    colours, rgb = _in_unit_range(pixels)

    def realize(rng: np.random.Generator) -> np.ndarray:
        # With no germ there is no contour, just as with one.
        germs = domain.points(max(count.draw(rng), 1), rng)
        markers = np.zeros(domain.shape, np.int32)
        markers.flat[germs] = np.arange(1, len(germs) + 1)
        mosaic = colours.reshape(markers.size, -1).take(_nearest(markers, domain), axis=0)
        leveled = features.leveling(colours, mosaic, channel_axis=-1, mask=inside)
        relief = _gradient(leveled, rgb, domain)
        labels = flood(relief, markers, mask=inside, spacing=spacing)
        return np.stack([_contours(labels), relief])

    frequency, gradient = mean_of_realizations(realize, realizations, rng).astype(np.float32)
    return parzen(frequency, sigma, domain), gradient


def multiscale_density(
    image: ArrayLike,
    scales: Sequence[float] = (1, 2, 4),
    *,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    **options: Any,
) -> np.ndarray:
    """The mean of the contour densities of an image's Gaussian gradients at several scales.

    A contour stands out if it lasts through the scales, which those of fine texture do not.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image, with any number of channels.
    scales : sequence of float
        The standard deviations of the gradients, in pixels of the finest axis.
    channel_axis, mask, spacing
        As for `rag_hier.features.gradient`.
    **options
        Further arguments of `contour_density`.
    """
    if np.ndim(scales) != 1 or not len(scales):
        raise ValueError(f"scales must list one standard deviation or more, not {scales}")
    where: dict[str, Any] = {"mask": mask, "spacing": spacing}
    reliefs = (
        features.gradient(image, sigma=s, channel_axis=channel_axis, **where) for s in scales
    )
    total = sum(contour_density(relief, **where, **options) for relief in reliefs)
    return np.divide(total, len(scales))


def texture_gradient(
    image: ArrayLike,
    scale: float = 6,
    *,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
) -> np.ndarray:
    """A relief that is high where the texture or the colour changes, and low within a texture.

    It is the gradient of the leading principal components of the local mean colour and the local
    granulometry. Any function here that takes a relief then segments textures.

    Parameters
    ----------
    image : array
        A 2-D or 3-D image, with any number of channels.
    scale : float
        The standard deviation of the window, in pixels of the finest axis. It should be about
        the size of the texture's grains, or more.
    channel_axis, mask, spacing
        As for `rag_hier.features.gradient`.
    """
    pixels, inside = as_image(image, channel_axis, mask)
    where: dict[str, Any] = {"channel_axis": -1, "mask": inside, "spacing": spacing}
    colours = features.PCA(3, standardize=False).fit_transform(pixels, mask=inside)
    sizes = features.granulometry(colours[..., :1], (1, 2, 4), **where)
    local = features.smooth(np.concatenate([colours, sizes], axis=-1), scale, **where)
    return features.gradient(features.PCA(4).fit_transform(local, mask=inside), **where)


def _in_unit_range(pixels: np.ndarray) -> tuple[np.ndarray, bool]:
    """The pixels over their highest absolute value, and whether they can be RGB."""
    return pixels / (np.abs(pixels).max() or 1), bool(pixels.shape[-1] == 3 and pixels.min() >= 0)


def _gradient(colours: np.ndarray, rgb: bool, domain: Domain) -> np.ndarray:
    where: dict[str, Any] = {"channel_axis": -1, "mask": domain.mask, "spacing": domain.spacing}
    if rgb:
        return features.lsh_gradient(colours, **where)
    return features.gradient(colours, "morphological", **where)


def _nearest(markers: np.ndarray, domain: Domain) -> np.ndarray:
    """For each pixel, the flat index of the nearest marked one."""
    places = ndi.distance_transform_edt(markers == 0, domain.steps, False, return_indices=True)
    return np.ravel_multi_index(tuple(places), domain.shape)


def _contours(labels: np.ndarray) -> np.ndarray:
    """The pixels at both sides of each boundary between two regions."""
    found = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        rows, sides = np.moveaxis(labels, axis, 0), np.moveaxis(found, axis, 0)
        differ = (rows[1:] != rows[:-1]) & (np.minimum(rows[1:], rows[:-1]) > 0)
        sides[1:] |= differ
        sides[:-1] |= differ
    return found
