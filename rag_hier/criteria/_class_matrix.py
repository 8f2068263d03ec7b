"""How far apart the pixels of two classes are, and the threshold that best tells classes apart."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import (
    as_integers,
    as_mask,
    as_real,
    check_count,
    check_number,
    check_positive,
)

_MOST_CLASSES = 4096


def class_matrix(
    descriptors: ArrayLike,
    classes: ArrayLike,
    threshold: float | None = None,
    *,
    metric: Any = "euclidean",
    size: int | None = 256,
    mask: ArrayLike | None = None,
    rng: Any = 0,
) -> np.ndarray:
    """The probability that random pixels of each two classes differ by `threshold` or more.

    This is the matrix of Remark 1 of Jeulin (2016), for `ProbabilisticDistance`. Its diagonal is
    near 0 where the classes are homogeneous.

    Parameters
    ----------
    descriptors : array
        An image of the classes' shape, with or without a last axis of channels.
    classes : array of int
        Numbered from 0. The row of a number that does not occur is 0.
    threshold : float, optional
        Without one, the matrix holds the mean distances, for `AverageDistance`.
    metric : str or callable
        A distance that ``scipy.spatial.distance.cdist`` takes.
    size : int or None
        How many pixels of each class to compare; None for all, in quadratic time.
    mask : array of bool, optional
        The pixels to use.
    rng : int or numpy.random.Generator

    Examples
    --------
    >>> class_matrix([[0, 1, 4, 6]], [[0, 0, 1, 1]], threshold=4)
    array([[0.  , 0.75],
           [0.75, 0.  ]])
    """
    limit = None if threshold is None else check_positive(threshold, "threshold")
    members = _members(descriptors, classes, size, mask, rng)
    matrix = np.zeros((max(members) + 1,) * 2)
    for i, j in itertools.combinations_with_replacement(members, 2):
        blocks = _distances(members[i], members[j], metric)
        total = sum((block if limit is None else block >= limit).sum() for block in blocks)
        matrix[i, j] = matrix[j, i] = total / (len(members[i]) * len(members[j]))
    return matrix


def choose_threshold(
    descriptors: ArrayLike,
    classes: ArrayLike,
    *,
    within: float | None = None,
    metric: Any = "euclidean",
    mask: ArrayLike | None = None,
    rng: Any = 0,
) -> float:
    """The threshold at which the `class_matrix` is lowest on its diagonal and highest off it.

    It maximises the mean of the other entries minus that of the diagonal, and lies midway between
    two distances that occur. It is estimated from about 2,000 pixels.

    Parameters
    ----------
    descriptors, classes, metric, mask, rng
        See `class_matrix`.
    within : float, optional
        Instead, take the lowest threshold at which the mean of the diagonal is at most this.

    Examples
    --------
    >>> choose_threshold([[0, 1, 7, 9]], [[0, 0, 1, 1]])
    4.0
    """
    members = list(_members(descriptors, classes, 1024, mask, rng).values())
    if len(members) < 2:
        raise ValueError("a threshold is chosen from at least two classes, but there is one")
    members = [pixels[: max(2, 2048 // len(members))] for pixels in members]
    counts = np.array([len(pixels) for pixels in members])
    points, owners = np.vstack(members), np.repeat(np.arange(len(members)), counts)
    distances = np.vstack(list(_distances(points, points, metric)))
    shares, same = np.outer(*[1 / counts[owners]] * 2), owners[:, None] == owners
    levels, ranks = np.unique(distances, return_inverse=True)
    inner, outer = (
        np.bincount(ranks[pairs], shares[pairs], len(levels)).cumsum() / shares[pairs].sum()
        for pairs in (same, ~same)
    )
    if within is None:
        best = np.argmax(inner - outer)
    else:
        best = np.argmax(1 - inner <= check_number(within, "within", 0, 1) + 1e-9)
    return float((levels[best] + np.r_[levels, 3 * levels[-1] or 2][best + 1]) / 2)


def _members(descriptors: Any, classes: Any, size: Any, mask: Any, rng: Any) -> dict[int, Any]:
    """The descriptors of some random pixels of each class that occurs."""
    values, codes = as_real(descriptors, "descriptors"), as_real(classes, "classes")
    if values.shape[: codes.ndim] != codes.shape or values.ndim > codes.ndim + 1 or not values.size:
        raise ValueError(f"descriptors have shape {values.shape}, but classes have {codes.shape}")
    inside = as_mask(mask, codes.shape)
    places = np.arange(codes.size) if inside is None else np.flatnonzero(inside)
    codes = as_integers(codes.reshape(-1)[places], "classes")
    if codes.min() < 0 or codes.max() >= _MOST_CLASSES:
        raise ValueError(f"classes must be numbered from 0 to {_MOST_CLASSES - 1}; or pass mask=")
    most = len(codes) if size is None else check_count(size, "size")
    values, generator, found = values.reshape(np.size(classes), -1), np.random.default_rng(rng), {}
    if values.dtype.kind == "f" and not np.isfinite(values).all(1)[places].all():
        raise ValueError("descriptors hold NaN or infinity; pass mask= to leave such pixels out")
    for code in np.flatnonzero(np.bincount(codes.astype(np.int64))).tolist():
        own = places[codes == code]
        drawn = generator.choice(own, min(most, len(own)), replace=False)
        found[code] = values[drawn].astype(float)
    return found


def _distances(p: np.ndarray, q: np.ndarray, metric: Any) -> Iterator[np.ndarray]:
    """The distances between two sets of points, a few rows at a time."""
    from scipy.spatial.distance import cdist

    step = max(1, 2**22 // len(q))
    for start in range(0, len(p), step):
        block = cdist(p[start : start + step], q, metric)
        if not np.isfinite(block).all():
            raise ValueError("the metric gave NaN or infinity for some descriptors")
        yield block
