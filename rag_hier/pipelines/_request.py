"""What `segment` hands to a recipe."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Request:
    """The arguments of `segment`, checked and in one layout.

    Attributes
    ----------
    pixels : (*shape, channels) array of float32
        Contiguous, finite, and 0 outside the mask. It may be the caller's: never write to it.
    mask : (*shape) array of bool, or None
        True on the pixels to segment.
    spacing : tuple of float
        The size of a pixel along each axis.
    n_regions, n_classes : int or None
        At most one is set. With neither, the recipe estimates a number of regions.
    rng : numpy.random.Generator
    progress : bool or None
        As in `agglomerate`.
    """

    pixels: np.ndarray
    mask: np.ndarray | None
    spacing: tuple[float, ...]
    n_regions: int | None
    n_classes: int | None
    rng: np.random.Generator
    progress: bool | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the image, without its channels."""
        return self.pixels.shape[:-1]
