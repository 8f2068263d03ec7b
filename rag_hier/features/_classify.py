"""Classes of pixels, from their descriptors alone."""

import copy
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import MAX_INDEX, as_integers, check_choice, check_count, is_lazy, loaded
from rag_hier.features._factors import (
    PCA,
    Factors,
    as_descriptors,
    check_fitted,
    map_rows,
    sample_rows,
)
from rag_hier.features._lazy import locally
from rag_hier.features._sample import values_at

MAX_CLASSES = 2_000
"""Also how many pixels Ward's clustering looks at, since its cost is quadratic."""


def classify(
    descriptors: ArrayLike,
    n_classes: int = 16,
    *,
    labels: ArrayLike | None = None,
    method: Any = None,
    reduction: Factors | str | None = "pca",
    channel_axis: int | None = -1,
    mask: ArrayLike | None = None,
    rng: Any = 0,
) -> np.ndarray:
    """Give each pixel the class of its descriptors (Jeulin 2016, section 4).

    This fits a `Codebook` and applies it to the same image.

    Parameters
    ----------
    descriptors : array
        Descriptors of a 2-D or 3-D image, or a plain image.
    n_classes, method, reduction, rng
        See `Codebook`.
    labels : array of int, optional
        Examples to learn from: the class of some pixels, and 0 elsewhere.
    channel_axis : int or None
        The axis of the descriptors: by default the last, unless the array is 2-D. For a grey
        volume, pass None.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of int32
        Classes from 1, or the values of `labels`; 0 outside the mask.

    Examples
    --------
    >>> classify([[0, 1, 9, 10, 0]], n_classes=2)
    array([[1, 1, 2, 2, 1]], dtype=int32)
    """
    pixels, inside = as_descriptors(descriptors, channel_axis, mask)
    codebook = Codebook(n_classes, method=method, reduction=reduction, rng=rng)
    return codebook._fit(pixels, labels, inside)._predict(pixels, inside)


class Codebook:
    """A rule from descriptors to classes: fitted once, it means the same on every image.

    Parameters
    ----------
    n_classes : int
        How many classes to find without labels, at most 2,000. There are fewer if the pixels
        take fewer distinct values. They are numbered along the first axis of the reduction.
    method : str or classifier, optional
        Without labels, ``"kmeans"`` (the default) or ``"hierarchical"`` (Ward's clustering of a
        sample); each pixel then takes the nearest class centre. With labels, ``"lda"`` (the
        default: linear discriminant analysis) or any scikit-learn classifier, which is cloned.
    reduction : "pca", PCA, CorrespondenceAnalysis or None
        The space in which to classify, fitted along with the classes. ``"pca"`` is ``PCA(8)``,
        which standardises the descriptors; None takes them as they are.
    rng : int or numpy.random.Generator
        The seed of the sample, of k-means, and of a classifier that has none.

    Attributes
    ----------
    classes_ : array of int
        The classes that `predict` may return.
    reduction_ : PCA, CorrespondenceAnalysis or None
        The fitted reduction.
    centers_ : (classes, components) array
        The class centres in the reduced space, if fitted without labels.
    classifier_ : classifier
        The fitted classifier, if fitted with labels.

    Examples
    --------
    >>> codebook = Codebook(2).fit([[0, 1, 9, 10]])
    >>> codebook.predict([[8, 8, 2]])
    array([[2, 2, 1]], dtype=int32)
    """

    def __init__(
        self,
        n_classes: int = 16,
        *,
        method: Any = None,
        reduction: Factors | str | None = "pca",
        rng: Any = 0,
    ) -> None:
        if not hasattr(method, "fit"):
            check_choice(method, "method, if no classifier,", (None, *CLUSTERINGS, "lda"))
        if not isinstance(reduction, Factors):
            check_choice(reduction, "reduction, if no factor analysis,", ("pca", None))
        self.n_classes = check_count(n_classes, "n_classes", 1, MAX_CLASSES)
        self.method = method
        self.reduction = PCA() if isinstance(reduction, str) else reduction
        self.rng = rng

    def fit(
        self,
        descriptors: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        channel_axis: int | None = -1,
        mask: ArrayLike | None = None,
    ) -> Self:
        """Learn the classes from 10,000 random pixels, or from all those that have labels.

        The arguments are those of `classify`. A table of pixels gathered from several images
        is an image of one row: ``fit(table[None])``.
        """
        pixels, inside = as_descriptors(descriptors, channel_axis, mask)
        return self._fit(pixels, labels, inside)

    def predict(
        self,
        descriptors: ArrayLike,
        *,
        channel_axis: int | None = -1,
        mask: ArrayLike | None = None,
    ) -> np.ndarray:
        """The class of each pixel, as int32; 0 outside the mask."""
        return self._predict(*as_descriptors(descriptors, channel_axis, mask))

    def _fit(self, pixels: np.ndarray, labels: ArrayLike | None, mask: np.ndarray | None) -> Self:
        clusters = isinstance(self.method, str) and self.method in CLUSTERINGS
        if self.method is not None and clusters != (labels is None):
            raise ValueError(f"method={self.method!r} {'takes no' if clusters else 'needs'} labels")
        rng = np.random.default_rng(self.rng)
        rows = sample_rows(pixels, mask, rng)
        self.reduction_ = self.reduction and copy.copy(self.reduction)._fit_rows(rows)
        self.classifier_: Any = None
        if labels is None:
            self.centers_ = _centres(self._reduce(rows), self.n_classes, self.method, rng)
            self.classes_ = np.arange(1, len(self.centers_) + 1)
        else:
            rows, targets = _examples(pixels, labels, mask)
            self.classifier_ = _trained(self.method, self._reduce(rows), targets, rng)
            self.classes_ = np.unique(targets)
        self.n_descriptors_ = pixels.shape[-1]
        return self

    def _predict(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        check_fitted(self, pixels.shape[-1])
        if is_lazy(pixels):
            return locally(copy.copy(self)._predict, pixels, mask, dtype=np.int32)
        return map_rows(self._classes, pixels, mask, np.zeros(pixels.shape[:-1], np.int32))

    def _reduce(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.reduction_ is None else self.reduction_._project(rows)

    def _classes(self, rows: np.ndarray) -> np.ndarray:
        points = self._reduce(rows)
        if self.classifier_ is not None:
            return self.classifier_.predict(points)
        closeness = points @ self.centers_.T
        closeness -= 0.5 * (self.centers_**2).sum(axis=1)
        return closeness.argmax(axis=1) + 1


def _centres(points: np.ndarray, count: int, method: Any, rng: np.random.Generator) -> np.ndarray:
    """The means of at most `count` clusters, sorted."""
    groups = CLUSTERINGS[method or "kmeans"](points := rng.permutation(points), count, rng)
    means = [points[: len(groups)][groups == group].mean(axis=0) for group in np.unique(groups)]
    return np.unique(means, axis=0)


def _kmeans(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    model = KMeans(min(count, len(points)), tol=1e-3, random_state=rng.integers(2**31))
    # Its sums are rounded differently on each number of threads.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than classes
        return model.fit_predict(points)


def _ward(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist

    if len(points) == 1:
        return np.zeros(1, int)
    return fcluster(ward(pdist(points[:MAX_CLASSES])), count, "maxclust")


# Each gives the cluster of the first points, or of all.
CLUSTERINGS = {"kmeans": _kmeans, "hierarchical": _ward}


def _examples(
    pixels: np.ndarray, labels: ArrayLike, mask: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The descriptors and the classes of the labelled pixels."""
    classes = as_integers(labels, "labels")
    if classes.shape != pixels.shape[:-1]:
        raise ValueError(f"labels has shape {classes.shape}, but the image {pixels.shape[:-1]}")
    marked = classes != 0 if mask is None else (classes != 0) & loaded(mask, "mask")
    targets = classes[marked]
    if len(np.unique(targets)) < 2:
        raise ValueError("labels must mark pixels of two classes or more, within the mask")
    for extreme in targets.min(), targets.max():
        check_count(extreme, "a label", 1, MAX_INDEX)
    return values_at(pixels, np.flatnonzero(marked)).astype(np.float64), targets


def _trained(method: Any, points: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> Any:
    from sklearn.base import clone
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    if hasattr(method, "fit"):
        model = clone(method)
        unset = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        return model.set_params(**dict.fromkeys(unset, rng.integers(2**31))).fit(points, targets)
    # LDA ignores a direction in which no class varies, though it may be the one that parts
    # them. Two slightly shaken copies of each example leave it no such direction.
    shake = 1e-3 * (points.std(axis=0).max() or 1) * rng.standard_normal(points.shape)
    count = len(np.unique(targets))
    model = LinearDiscriminantAnalysis(priors=np.full(count, 1 / count))
    with np.errstate(invalid="ignore"):  # classes with equal means explain 0 / 0 of the variance
        return model.fit(np.vstack([points + shake, points - shake]), np.tile(targets, 2))
