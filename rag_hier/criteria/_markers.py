"""Poisson lines, planes and grains as markers: the chance that one of them hits either region."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_real, check_count
from rag_hier.criteria._decorator import criterion
from rag_hier.criteria._directions import (
    even_axes,
    exact_on_boxes,
    lattice_step,
    lines_along,
    unit_vectors,
)
from rag_hier.criteria._grains import check_grain, grain_families
from rag_hier.criteria._inputs import needs_image
from rag_hier.criteria._points import check_intensity
from rag_hier.graph._graph import RegionGraph
from rag_hier.stats._hits import Hits, joint_hits
from rag_hier.stats._shadows import Shadows, joint_shadow


def _never_falls(a: Any, b: Any, edge: Any) -> float:
    return 0.0


_MARKERS: dict[str, Any] = {"reads": [], "group": "union", "trend": "grows", "drift": _never_falls}


def _collect(graph: RegionGraph, density: Any, expected: Any, **wanted: Any) -> dict[str, Any]:
    """The one statistic that is wanted, and how many markers fall on a unit of its measure."""
    (name,) = wanted
    found: Any = graph.with_stats(**wanted).stats[name]
    rate = density * found.unit if expected is None else expected / max(found.of_domain, 1)
    return {"shadows": None, "hits": None, name: found, "rate": float(rate)}


def _as_axes(vectors: ArrayLike, name: str, sizes: tuple[int, ...] = (2, 3)) -> np.ndarray:
    array = np.atleast_2d(as_real(vectors, name)).astype(float)
    fits = array.ndim == 2 and len(array) and array.shape[1] in sizes
    if fits and np.isfinite(array).all() and array.any(1).all():
        return unit_vectors(array)
    count = " or ".join(map(str, sizes))
    raise ValueError(f"{name} must be a non-zero vector of {count} numbers, or a list of them")


def _check_flats(
    density: Any, expected: Any, n_directions: Any, direction: Any = None, normal: Any = None
) -> None:
    check_intensity(density, expected)
    if n_directions is not None:
        check_count(n_directions, "n_directions", 4, 1024)
    if direction is not None:
        _as_axes(direction, "direction")
    if normal is not None:
        _as_axes(normal, "normal", (3,))


def _shadows(graph: RegionGraph, normals: Any, count: int | None) -> Shadows:
    """What tells the planes, or in 2-D the lines, across the given normals or across all."""
    if normals is None:
        normals, weights = exact_on_boxes(even_axes(count or 64, len(graph.shape)))
    else:
        weights = np.full(len(normals), 1 / len(normals))
    return Shadows(normals * weights[:, None] * graph.spacing, graph.shape)


def _test_lines(graph: RegionGraph, axes: Any, count: int) -> Hits:
    """What tells the lines of a volume, along the given axes or along all."""
    spacing = np.array(graph.spacing)
    if axes is None:
        steps = [lattice_step(axis, spacing, 0.5 / count**0.5) for axis in even_axes(count, 3)]
        axes, weights = exact_on_boxes(unit_vectors(np.array(steps) * spacing))
    else:
        weights = np.full(len(axes), 1 / len(axes))
    pairs = zip(axes, weights, strict=True)
    return Hits([lines_along(lattice_step(u, spacing), w, spacing) for u, w in pairs], graph.shape)


def _prepare_lines(
    graph: RegionGraph,
    density: float | None = None,
    expected: float | None = None,
    direction: ArrayLike | None = None,
    n_directions: int | None = None,
) -> dict[str, Any]:
    spacing = needs_image(graph, "PoissonLines")
    axes = None if direction is None else _as_axes(direction, "direction", (len(spacing),))
    if len(spacing) == 3:
        return _collect(graph, density, expected, hits=_test_lines(graph, axes, n_directions or 32))
    normals = None if axes is None else axes[:, ::-1] * [1, -1]
    return _collect(graph, density, expected, shadows=_shadows(graph, normals, n_directions))


@criterion(kind="hazard", prepare=_prepare_lines, check=_check_flats, **_MARKERS)
def PoissonLines(a: Any, b: Any, edge: Any, *, shadows: Any, hits: Any, rate: float) -> float:
    """The probability that a Poisson line hits either region.

    The hazard is the density times the mean size of the shadow that the two regions cast: a
    length in 2-D, an area in 3-D. These are equations 16, 18, 28 and 30 of Jeulin (2016), which
    also hold where the regions are apart or not convex. Unlike points, lines hold back thin,
    long regions.

    Parameters
    ----------
    density : float, optional
        The length of line per unit of area or volume.
    expected : float, optional
        Instead, the mean number of lines that hit the domain.
    direction : vector or list of vectors, optional
        The physical direction of the lines, in the order of the axes. By default, all alike.
    n_directions : int, optional
        How many directions stand for all: by default 64 in 2-D, and 32 in 3-D.

    Examples
    --------
    >>> graph = RegionGraph.from_labels([[1, 2, 2], [1, 2, 2]])
    >>> PoissonLines(density=np.pi).hazard().scores(graph)  # the perimeter of the hull
    array([10.])
    """
    if shadows is not None:
        measure = joint_shadow(a[shadows], b[shadows])
    if hits is not None:
        measure = joint_hits(a[hits], b[hits])
    return rate * measure


def _prepare_planes(
    graph: RegionGraph,
    density: float | None = None,
    expected: float | None = None,
    normal: ArrayLike | None = None,
    n_directions: int | None = None,
) -> dict[str, Any]:
    spacing = needs_image(graph, "PoissonPlanes")
    if len(spacing) != 3:
        raise ValueError("PoissonPlanes needs a 3-D image; in 2-D, use PoissonLines")
    normals = None if normal is None else _as_axes(normal, "normal")
    return _collect(graph, density, expected, shadows=_shadows(graph, normals, n_directions))


@criterion(kind="hazard", prepare=_prepare_planes, check=_check_flats, **_MARKERS)
def PoissonPlanes(a: Any, b: Any, edge: Any, *, shadows: Any, rate: float) -> float:
    """The probability that a Poisson plane hits either region of a volume.

    The hazard is the density times the mean length of the two regions' projection on a line: for
    touching regions, their mean width. These are equations 20 and 32 of Jeulin (2016).

    Parameters
    ----------
    density : float, optional
        The area of plane per unit of volume.
    expected : float, optional
        Instead, the mean number of planes that hit the domain.
    normal : vector or list of vectors, optional
        The physical normal of the planes, in the order of the axes. By default, all alike.
    n_directions : int, optional
        How many normals stand for all: by default 64.
    """
    return rate * joint_shadow(a[shadows], b[shadows])


def _check_grains(grain: Any, weights: Any, density: Any, expected: Any) -> None:
    check_intensity(density, expected)
    check_grain(grain, weights)


def _prepare_grains(
    graph: RegionGraph,
    grain: ArrayLike,
    density: float | None = None,
    expected: float | None = None,
    weights: ArrayLike | None = None,
    clip: bool = False,
) -> dict[str, Any]:
    families = grain_families(grain, weights, needs_image(graph, "BooleanMarkers"))
    return _collect(graph, density, expected, hits=Hits(families, graph.shape, window=bool(clip)))


@criterion(kind="hazard", prepare=_prepare_grains, check=_check_grains, **_MARKERS)
def BooleanMarkers(a: Any, b: Any, edge: Any, *, hits: Any, rate: float) -> float:
    """The probability that a grain, placed on Poisson germs, hits either region.

    The hazard is the density times the size of the two regions dilated by the reflected grain:
    equations 23 and 27 of Jeulin (2016). Germs lie at pixel centres. Regions that are closer
    than a grain's width share germs, and so merge sooner.

    Parameters
    ----------
    grain : float, array of bool, or a list of either
        The physical radius of a ball, or any footprint in pixels, whose germ is at index
        ``shape // 2``. From a list, each germ draws one.
    density : float, optional
        The germs per unit of area or volume.
    expected : float, optional
        Instead, the mean number of grains that hit the domain.
    weights : list of float, optional
        How often each of a list is drawn. By default, all alike.
    clip : bool
        Let germs fall only inside the image, which favours merges along its border.

    Examples
    --------
    >>> graph = RegionGraph.from_labels([[1, 2, 2], [1, 2, 2]])
    >>> BooleanMarkers(2, density=1).hazard().scores(graph)
    array([30.])
    """
    return rate * joint_hits(a[hits], b[hits])
