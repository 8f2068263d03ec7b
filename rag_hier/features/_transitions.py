"""Where the mixture of classes changes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_integers, as_mask, as_real, check_grid, check_memory, check_positive
from rag_hier.features._gradient import gradient
from rag_hier.features._grid import relative_spacing
from rag_hier.features._smooth import smooth

_RARE = 0.01  # added to each share, so that a stray pixel makes no slope
_FAR = 1e12  # pixels this far apart have no effect on each other


def class_gradient(
    classes: ArrayLike,
    sigma: float = 8,
    *,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """How fast the local shares of the classes change: a relief that ignores an even texture.

    It is the gradient of the square roots of the shares, which measures the Hellinger distance
    between the histograms on either side of a pixel, much as the half-discs of Martin, Fowlkes &
    Malik (2004) do. It is computed on blocks of half of `sigma` a side, and is constant on each.

    Parameters
    ----------
    classes : 2-D or 3-D array of int
        Class numbers from 0 or 1, such as those of `classify`.
    sigma : float
        The standard deviation of the window, in pixels of the finest axis.
    spacing, mask
        See `gradient`.

    Returns
    -------
    array of float32
        The change over a distance of `sigma`: about 0.4 between two pure classes, and 0 outside
        the mask.

    Examples
    --------
    >>> class_gradient([[1, 2] * 8 + [3] * 16], 4)[0, [4, 15, 28]].round(1)
    array([0. , 0.4, 0. ], dtype=float32)
    """
    array = as_real(classes, "classes")
    check_grid(array.shape, "classes")
    inside = as_mask(mask, array.shape)
    sizes = relative_spacing(spacing, array.ndim).clip(max=_FAR)
    sides = np.ceil(check_positive(sigma, "sigma") / 2 / sizes).clip(1, array.shape).astype(int)
    blocks = np.ix_(*(np.arange(n) // side for n, side in zip(array.shape, sides, strict=True)))
    counts = _count(array, blocks, inside)
    totals, width = counts.sum(axis=-1, keepdims=True), sigma / (sides * sizes).min()
    where = {"channel_axis": -1, "spacing": sides * sizes, "mask": totals[..., 0] > 0}
    shares = smooth(counts / np.maximum(totals, 1), width, **where)
    slopes = (np.float32(width) * gradient(np.sqrt(shares + _RARE), sigma=0, **where))[blocks]
    return slopes if inside is None else slopes * inside


def _count(
    classes: np.ndarray, blocks: tuple[np.ndarray, ...], mask: np.ndarray | None
) -> np.ndarray:
    """The (*blocks, classes) numbers of pixels."""
    codes = as_integers(classes if mask is None else np.where(mask, classes, 0), "classes")
    if codes.min() < 0:
        raise ValueError(f"classes must not be negative, but holds {codes.min()}")
    if codes.max() > 255:  # perhaps a few sparse values
        codes = np.searchsorted(np.unique(codes), codes)
    shape = *(int(index.max()) + 1 for index in blocks), int(codes.max()) + 1
    check_memory(24 * math.prod(shape), "counting these classes", "use fewer classes")
    cells = np.ravel_multi_index((*blocks, codes.astype(np.int32, copy=False)), shape)
    counts = np.bincount(cells.ravel() if mask is None else cells[mask], minlength=math.prod(shape))
    return counts.reshape(shape).astype(np.float32)
