"""Random markers for a watershed: the kinds of germ, and one throw of them as an image."""

import abc
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_mask, as_real, check_count, check_grid, check_number
from rag_hier.partition import from_classes
from rag_hier.watershed._domain import Domain, as_count

Throw = tuple[np.ndarray, np.ndarray]
"""The flat indices of the marked pixels, and the number of the germ on each, from 0."""
Thrower = Callable[[int, np.random.Generator], Throw]

_TRIES = 200  # to hit the mask with a line or plane, before it is drawn through one of its pixels


class Germs(abc.ABC):
    """A kind of random marker."""

    def _on(self, domain: Domain) -> Thrower:
        """Do once what all the throws on this domain share."""
        return functools.partial(self._throw, domain)

    @abc.abstractmethod
    def _throw(self, domain: Domain, count: int, rng: np.random.Generator) -> Throw: ...


def throw_germs(
    shape: Sequence[int],
    n_germs: int | None = None,
    *,
    expected: float | None = None,
    germs: Germs | None = None,
    weights: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    rng: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """Draw one realization of random markers, ready for `rag_hier.partition.flood`.

    Parameters
    ----------
    shape : tuple of int
        That of the image, 2-D or 3-D.
    n_germs : int, optional
        A fixed number of germs; 100 unless `expected` is given.
    expected : float, optional
        The mean of a Poisson number of germs.
    germs : Points, Grid, Lines, Planes or Balls, optional
        Their kind; by default, independent points.
    weights : array, optional
        An image, such as a gradient or a luminance, to which the intensity of the germs is
        proportional. If it is 0 everywhere, they are uniform.
    mask : array of bool, optional
        The pixels on which germs may fall.
    spacing : float or sequence of float, optional
        The size of a pixel. Directions and distances are physical.
    rng : int or numpy.random.Generator

    Returns
    -------
    array of int32
        Each germ's own label, and 0 elsewhere. Where germs overlap, the later one shows.

    Examples
    --------
    >>> throw_germs((2, 4), 1, germs=Lines(direction=(0, 1))).sum(axis=0).tolist()
    [1, 1, 1, 1]
    """
    sizes = tuple(check_count(size, "each size in shape", 0) for size in shape)
    check_grid(sizes, "shape")
    domain = Domain(sizes, as_mask(mask, sizes), spacing, weights)
    rng = np.random.default_rng(rng)
    pixels, numbers = as_germs(germs)._on(domain)(as_count(n_germs, expected).draw(rng), rng)
    markers = np.zeros(sizes, np.int32)
    np.maximum.at(markers.ravel(), pixels, numbers + 1)
    return markers


def as_germs(germs: Germs | None) -> Germs:
    """Check a kind of germ. The default is independent points."""
    if not isinstance(germs, Germs | None):
        raise TypeError(f"germs must be Points(), Grid(), Lines(), Planes() or Balls(r): {germs!r}")
    return germs or Points()


@dataclass(frozen=True)
class Points(Germs):
    """Single pixels, independent unless they must keep a distance.

    Parameters
    ----------
    apart : float
        A point within this many pixels of the finest axis of an earlier one is dropped. That
        makes Matérn's hard-core process, in which fewer points remain than were thrown.
    """

    apart: float = 0.0

    def __post_init__(self) -> None:
        check_number(self.apart, "apart", 0)

    def _throw(self, domain: Domain, count: int, rng: np.random.Generator) -> Throw:
        pixels = domain.points(count, rng)
        if self.apart and count:
            from scipy.spatial import KDTree

            close = KDTree(domain.positions(pixels) * domain.steps).query_pairs(
                self.apart, output_type="ndarray"
            )
            pixels = np.delete(pixels, close[:, 1])
        return pixels, np.arange(len(pixels))


@dataclass(frozen=True)
class Grid(Germs):
    """One point in each cell of a square grid, which is shifted at random as a whole.

    The cells are sized to give the number of germs on average. With `weights`, the grid is
    finer, and each point is kept with a chance in proportion to them.

    Parameters
    ----------
    jitter : float
        From 0, for the centre of the cell, to 1, for anywhere in it.
    """

    jitter: float = 1.0

    def __post_init__(self) -> None:
        check_number(self.jitter, "jitter", 0, 1)

    def _throw(self, domain: Domain, count: int, rng: np.random.Generator) -> Throw:
        first, size = domain.box
        kept = domain.mask if domain.weights is None else domain.weights
        cells = _cells(
            size, domain.steps, count * (1 if kept is None else size.prod() / kept.sum())
        )
        counts = np.ceil(cells).astype(int) + 2
        corners = np.indices(counts).reshape(len(size), -1).T - 1.0
        places = corners + rng.random(len(size)) + self.jitter * (rng.random(corners.shape) - 0.5)
        pixels = domain.pixels_at(first - 0.5 + places * size / cells) if count else first[:0]
        if domain.weights is not None:
            pixels = pixels[rng.random(len(pixels)) < domain.weights.ravel()[pixels]]
        return pixels, np.arange(len(pixels))


def _cells(size: np.ndarray, steps: np.ndarray, count: float) -> np.ndarray:
    """How many square cells fit along each axis, for `count` in all; from one to one a pixel."""
    from scipy.optimize import brentq

    def cells(log_width: float) -> np.ndarray:
        return (size * steps / math.exp(log_width)).clip(1, size)

    wanted = np.clip(count, 1, size.prod())
    return cells(brentq(lambda w: cells(w).prod() - wanted, -1, math.log(max(size * steps)) + 1))


class _Flats(Germs):
    """Lines or planes, uniform among those that hit the domain.

    With `weights`, each passes through a point that is drawn from them.
    """

    @abc.abstractmethod
    def _basis(self, ndim: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal rows: those along one flat, and those across it."""

    def _throw(self, domain: Domain, count: int, rng: np.random.Generator) -> Throw:
        return _numbered([self._one(domain, rng) for _ in range(count)])

    def _one(self, domain: Domain, rng: np.random.Generator) -> np.ndarray:
        first, size = domain.box
        radius = np.linalg.norm(size * domain.steps) / 2
        for _ in range(_TRIES if domain.weights is None else 0):
            along, across = self._basis(len(size), rng)
            shift = _any_direction(len(across), rng) * rng.random() ** (1 / len(across))
            anchor = first + (size - 1) / 2 + radius * shift @ across / domain.steps
            if len(pixels := _trace(domain, anchor, along)):
                return pixels
        anchor = domain.positions(domain.points(1, rng))[0]
        return _trace(domain, anchor, self._basis(len(size), rng)[0])


@dataclass(frozen=True)
class Lines(_Flats):
    """Straight lines across the image, each one marker. They favour long regions.

    Parameters
    ----------
    direction : sequence of float, optional
        A vector along the lines, in the order of the axes. By default they are isotropic.
    """

    direction: Sequence[float] | None = None

    def _basis(self, ndim: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        frame = _frame(self.direction, "direction", ndim, rng)
        return frame[:1], frame[1:]


@dataclass(frozen=True)
class Planes(_Flats):
    """Planes across a volume, each one marker. In a 2-D image they are lines.

    Parameters
    ----------
    normal : sequence of float, optional
        A vector across the planes, in the order of the axes. By default they are isotropic.
    """

    normal: Sequence[float] | None = None

    def _basis(self, ndim: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        frame = _frame(self.normal, "normal", ndim, rng)
        return frame[1:], frame[:1]


def _any_direction(ndim: int, rng: np.random.Generator) -> np.ndarray:
    vector = rng.normal(size=ndim)
    return vector / np.linalg.norm(vector)


def _frame(first: ArrayLike | None, name: str, ndim: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal rows, of which the first is parallel to a given vector or a random one."""
    vector = _any_direction(ndim, rng) if first is None else as_real(first, name).astype(float)
    if vector.shape != (ndim,) or not (vector.any() and np.isfinite(vector).all()):
        raise ValueError(f"{name} must be {ndim} finite numbers, not all 0, but is {first!r}")
    return np.linalg.svd(vector[None])[2]


def _trace(domain: Domain, anchor: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The pixels of a flat: one for each place on the axes that it runs most nearly along."""
    first, size = domain.box
    if len(along) == 1:
        vector = along[0] / domain.steps
        free = np.arange(len(size)) == np.abs(vector).argmax()
        slopes = (vector / vector[free])[None]
    else:
        normal = np.cross(*along) * domain.steps
        free = np.arange(3) != np.abs(normal).argmax()
        slopes = np.eye(3)[free] - np.outer(normal[free] / normal[~free], ~free)
    places = np.indices(size[free]).reshape(len(along), -1).T + first[free]
    return domain.pixels_at(anchor + (places - anchor[free]) @ slopes)


class Balls(Germs):
    """Discs or balls around independent points. They wipe out contours smaller than themselves.

    Parameters
    ----------
    radius : float or (float, float)
        In pixels of the finest axis; or the ends of a range, in which each radius is uniform.
    classes : array of int, optional
        A classification of the pixels. A ball then keeps to the connected piece of a class on
        which its centre fell, and all the balls of a piece are one marker, so that no contour
        separates them (after Noyel, Angulo & Jeulin, 2007).
    """

    def __init__(
        self, radius: float | tuple[float, float], classes: ArrayLike | None = None
    ) -> None:
        low, high = radius if isinstance(radius, tuple | list) else (radius, radius)
        self.radius = check_number(low, "radius", 0), check_number(high, "radius", low)
        self.classes = None if classes is None else as_real(classes, "classes")

    def __repr__(self) -> str:
        return f"Balls({self.radius}{'' if self.classes is None else ', classes=...'})"

    def _on(self, domain: Domain) -> Thrower:
        if self.classes is None:
            return super()._on(domain)
        if self.classes.shape != domain.shape:
            raise ValueError(f"classes must have shape {domain.shape}, not {self.classes.shape}")
        pieces = from_classes(self.classes, mask=domain.mask).ravel()
        return functools.partial(self._throw, domain, pieces=pieces)

    def _throw(
        self, domain: Domain, count: int, rng: np.random.Generator, pieces: np.ndarray | None = None
    ) -> Throw:
        centres, radii = domain.points(count, rng), rng.uniform(*self.radius, count)
        balls = zip(domain.positions(centres), radii, strict=True)
        pixels, numbers = _numbered([_ball(domain, *ball) for ball in balls])
        if pieces is None:
            return pixels, numbers
        pixels = pixels[pieces[pixels] == pieces[centres][numbers]]
        return pixels, pieces[pixels] - 1


def _ball(domain: Domain, centre: np.ndarray, radius: float) -> np.ndarray:
    reach = np.minimum(radius / domain.steps + 1e-9, domain.shape).astype(int)
    low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach + 1, domain.shape)
    places = np.indices(high - low).reshape(len(low), -1).T + low
    distances = np.linalg.norm((places - centre) * domain.steps, axis=1)
    return domain.pixels_at(places[distances <= radius + 1e-9])


def _numbered(germs: list[np.ndarray]) -> Throw:
    numbers = np.repeat(np.arange(len(germs)), list(map(len, germs)))
    return np.concatenate([np.empty(0, np.intp), *germs]), numbers
