"""Random points as markers, and the intensity that all Poisson markers share."""

import math
from typing import Any

from rag_hier._checks import check_count, check_number
from rag_hier.criteria._decorator import criterion
from rag_hier.graph._graph import RegionGraph


def check_intensity(density: float | None, expected: float | None) -> None:
    """Require exactly one of the two ways to say how many markers there are."""
    if (density is None) == (expected is None):
        raise ValueError("give either density= or expected=, the mean count in the whole domain")
    check_number(*((expected, "expected") if density is None else (density, "density")), 0)


def _point_density(
    graph: RegionGraph, density: float | None = None, expected: float | None = None
) -> dict[str, Any]:
    return {"density": density if expected is None else expected / graph.area.sum()}


def _fewer_points(a: Any, b: Any, edge: Any, density: float) -> float:
    return density * (b.area - a.area)


@criterion(
    kind="hazard",
    prepare=_point_density,
    check=check_intensity,
    group="union",
    trend="grows",
    drift=_fewer_points,
)
def PoissonPoints(a: Any, b: Any, edge: Any, density: float) -> float:
    """The probability that a Poisson point falls in either region: 1 - exp(-θ (area₁ + area₂)).

    These are equations 15 and 26 of Jeulin (2016). Alone it ignores the image. Joined to a
    texture criterion by ``|``, it makes small regions merge before large ones.

    Parameters
    ----------
    density : float, optional
        θ, the points per unit of area or volume.
    expected : float, optional
        Instead, the mean number of points in the whole domain.
    """
    return density * (a.area + b.area)


def _fewer_germs(a: Any, b: Any, edge: Any, n_germs: float, *, domain: float) -> float:
    """The hazard rises least for the smallest neighbour, and near the root loses its digits."""
    rest = domain - a.area
    return -n_germs * math.log1p((a.area - b.area) / rest) if rest > 1e-4 * domain else 0.0


@criterion(
    kind="hazard",
    prepare=lambda graph: {"domain": graph.area.sum()},
    check=lambda n_germs: check_count(n_germs, "n_germs"),
    group="union",
    trend="grows",
    drift=_fewer_germs,
)
def UniformPoints(a: Any, b: Any, edge: Any, n_germs: float, *, domain: float) -> float:
    """The probability that one of N uniform points falls in either region: 1 - (1 - share)ᴺ.

    These are equations 14 and 25 of Jeulin (2016); the share is that of the whole domain.

    Parameters
    ----------
    n_germs : int
        N.
    """
    share = (a.area + b.area) / domain
    return -n_germs * math.log1p(-share) if share < 1 - 1e-14 else math.inf
