"""The stochastic watershed: how likely each contour is when the markers fall at random."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier import features
from rag_hier._checks import check_count, check_number
from rag_hier.graph import RegionGraph
from rag_hier.graph._kruskal import spanning_forest
from rag_hier.hierarchy import Dendrogram
from rag_hier.partition._terrain import as_relief
from rag_hier.watershed._domain import Domain, as_count, as_intensity
from rag_hier.watershed._exact import edge_probabilities, merge_hazards
from rag_hier.watershed._germs import Germs, Points, as_germs
from rag_hier.watershed._landscape import landscape
from rag_hier.watershed._simulation import mean_of_realizations, random_contours


def contour_probability(
    graph: RegionGraph,
    stat: str = "saddle",
    n_germs: int | None = None,
    *,
    expected: float | None = None,
    weights: ArrayLike | None = None,
) -> np.ndarray:
    """The exact chance that each edge is a contour of the watershed from random points.

    Germs fall on the regions in proportion to their areas, each region that is hit becomes a
    marker, and the markers flood the graph along its lowest edges. An edge of the spanning tree
    is a contour when both of the components that it joins hold a germ: for shares a and b of the
    area and N germs, ``P = 1 − (1 − a)^N − (1 − b)^N + (1 − a − b)^N``. Any other edge is one
    when some edge on the tree's path between its ends is, and that too is computed exactly.

    Parameters
    ----------
    graph : RegionGraph
    stat : str
        The edge statistic to flood, such as a `rag_hier.stats.BoundaryMin`. Of equal edges, the
        earlier counts as lower.
    n_germs : int, optional
        A fixed number of germs; 100 unless `expected` is given.
    expected : float, optional
        The mean of a Poisson number of germs.
    weights : array, optional
        The intensity of the germs, per unit of area: one value per node, or an image.

    Returns
    -------
    (n_edges,) array

    Examples
    --------
    >>> from rag_hier import RegionGraph, stats
    >>> saddle = stats.BoundaryMin.from_values([1, 2])
    >>> graph = RegionGraph.from_edges(3, [(0, 1), (1, 2)], area=[1, 1, 2], stats={"s": saddle})
    >>> contour_probability(graph, "s", n_germs=2).round(6)
    array([0.125, 0.5  ])
    """
    count = as_count(n_germs, expected)
    if not isinstance(graph, RegionGraph):
        raise TypeError("graph must be a RegionGraph; for an image, use contour_density")
    on_edges = stat == "length" or (stat != "area" and graph.statistic(stat).of == "boundary")
    if not on_edges or graph[stat].ndim != 1:
        raise ValueError(f"{stat!r} must be a statistic with one value per edge, like BoundaryMin")
    forest = spanning_forest(graph.n_nodes, graph.edges, graph[stat])
    return edge_probabilities(graph.edges, forest, _masses(graph, weights), count)


def contour_density(
    relief: ArrayLike,
    n_germs: int | None = None,
    realizations: int | None = None,
    sigma: float = 3,
    *,
    expected: float | None = None,
    weights: ArrayLike | None = None,
    germs: Germs | None = None,
    noise: float = 0,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    rng: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """How often each pixel lies on a contour of the watershed from random germs.

    This is the probability density of contours of Angulo & Jeulin (2007). Contours between large,
    well separated regions appear wherever the germs fall, and those of texture and noise seldom
    do. The relief is reduced to its basins once. Each pixel then takes the highest probability
    of the boundaries that it touches, and a Gaussian (Parzen) window adds up nearby contours.

    Parameters
    ----------
    relief : 2-D or 3-D array
        Heights, usually a gradient.
    n_germs, expected, weights, germs
        The number of germs (100 by default), their intensity and their kind: see `throw_germs`.
    realizations : int, optional
        Simulate this many throws. By default the result is exact, as if of infinitely many; that
        needs independent points and no `noise`.
    sigma : float
        The standard deviation of the window, in pixels of the finest axis; 0 for none.
    noise : float
        The standard deviation of a Gaussian error, drawn anew in each realization, on the height
        of each pass. It makes the flood itself random, so that near ties share their contour.
    mask : array of bool, optional
        The pixels to use.
    spacing : float or sequence of float, optional
        The size of a pixel.
    rng : int or numpy.random.Generator

    Returns
    -------
    array of float32
        From 0 to 1, and 0 outside the mask.

    Examples
    --------
    >>> contour_density([[0, 1, 5, 2]], n_germs=2, sigma=0)
    array([[0.   , 0.   , 0.375, 0.375]], dtype=float32)
    """
    heights, inside = as_relief(relief, mask)
    count, kind = as_count(n_germs, expected), as_germs(germs)
    domain = Domain(heights.shape, inside, spacing, weights)
    check_number(sigma, "sigma", 0)
    if realizations is not None:
        check_count(realizations, "realizations")
    elif kind != Points() or noise:
        raise ValueError("only independent points without noise are exact: pass realizations=100")
    check_number(noise, "noise", 0)
    land = landscape(heights, inside, spacing)
    if realizations is None:
        mass = _masses(land.graph, domain.weights)
        chances = edge_probabilities(land.graph.edges, land.forest, mass, count)
    else:
        realize = random_contours(land, kind._on(domain), count, noise)
        chances = mean_of_realizations(realize, realizations, rng)
    return parzen(land.draw(chances), sigma, domain)


def stochastic_tree(
    relief: ArrayLike,
    n_germs: int | None = None,
    *,
    expected: float | None = None,
    weights: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
) -> Dendrogram:
    """The hierarchy of basins whose heights are the exact probabilities of contours.

    ``cut(level=0.9)`` keeps the passes that separate two regions in over 90 % of all throws:
    the contours that hardly depend on the markers. Unlike a threshold on `contour_density`, it
    gives closed regions. The arguments are the same.

    Examples
    --------
    >>> stochastic_tree([[0, 1, 5, 2]], n_germs=2).scores.round(6)
    array([0.375])
    """
    heights, inside = as_relief(relief, mask)
    count, intensity = as_count(n_germs, expected), as_intensity(weights, heights.shape, inside)
    land = landscape(heights, inside, spacing)
    return land.tree(merge_hazards(land.forest, _masses(land.graph, intensity), count), "hazard")


def probabilistic_gradient(
    gradient: ArrayLike, density: ArrayLike, mix: float = 0.5, *, mask: ArrayLike | None = None
) -> np.ndarray:
    """Reinforce the likely contours of a gradient: ``(1 − mix) · gradient + mix · density``.

    Both are first rescaled to run from 0 to 1, so that `mix` means the same on any image. The
    density picks the contours, and the gradient, which is not blurred, keeps them in place.

    Examples
    --------
    >>> probabilistic_gradient([[0, 10, 20]], [[0, 0.2, 0]])
    array([[0.  , 0.75, 0.5 ]], dtype=float32)
    """
    mix = check_number(mix, "mix", 0, 1)
    if np.shape(density) != np.shape(gradient):
        raise ValueError(f"density has shape {np.shape(density)}, not {np.shape(gradient)}")
    first = _rescaled(*as_relief(gradient, mask, "gradient"))
    return (1 - mix) * first + mix * _rescaled(*as_relief(density, mask, "density"))


def parzen(frequency: np.ndarray, sigma: float, domain: Domain) -> np.ndarray:
    """Smooth the frequency of contours."""
    spacing, mask = domain.spacing, domain.mask
    return features.smooth(frequency, sigma, channel_axis=None, spacing=spacing, mask=mask).clip(
        0, 1
    )


def _rescaled(values: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    halves = values / 2  # whose differences cannot overflow
    used = halves if mask is None else halves[mask]
    scaled = ((halves - used.min()) / (np.ptp(used) or 1)).astype(np.float32)
    return scaled if mask is None else np.where(mask, scaled, np.float32(0))


def _masses(graph: RegionGraph, weights: ArrayLike | None) -> np.ndarray:
    """The chance that a germ falls on each node."""
    mass = graph.area / graph.area.max()
    if weights is not None and np.ndim(weights) > 1 and graph.shape is not None:
        nodes = np.asarray(graph.node_map)
        if (intensity := as_intensity(weights, graph.shape, nodes >= 0)) is not None:
            mass = np.bincount(nodes.ravel() + 1, intensity.ravel())[1:]
    elif (intensity := as_intensity(weights, (graph.n_nodes,), None)) is not None:
        mass = mass * intensity
    return mass / mass.sum()
