"""The hierarchies of the plain watershed: by extinction values, and the waterfall."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice
from rag_hier._jit import inline, kernel, thread_map
from rag_hier.graph._kruskal import find, singletons, unite
from rag_hier.hierarchy import Dendrogram
from rag_hier.partition._order import ascending
from rag_hier.partition._terrain import as_relief
from rag_hier.watershed._landscape import landscape

_MEASURES = ("volume", "area", "dynamics")
_VOLUME, _AREA, _DEPTH, _SURFACE = range(4)


def extinction_tree(
    relief: ArrayLike,
    by: str = "volume",
    *,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
) -> Dendrogram:
    """Rank the basins of a relief by the size of their lakes when a flood absorbs them.

    As the water rises, two lakes meet at a pass and the smaller one dies. Its size at that moment
    is the score of the pass. A cut into R regions keeps the R − 1 highest, which is the watershed
    from the R most important minima.

    Parameters
    ----------
    relief : 2-D or 3-D array
        Heights, usually a gradient.
    by : {"volume", "area", "dynamics"}
        The size of a lake: the water in it, the pixels that it covers, or its greatest depth.
        Area favours large regions, dynamics contrasted ones, and volume weighs both.
    mask : array of bool, optional
        The pixels to use. Each of its pieces gives one root.
    spacing : float or sequence of float, optional
        The size of a pixel. Areas and volumes are physical.

    Returns
    -------
    Dendrogram
        Its leaves are the basins, and its graph holds the height of each pass as "saddle".

    Examples
    --------
    >>> tree = extinction_tree([[0, 8, 3, 3, 3, 3, 5, 1, 2, 9, 4]])
    >>> tree.scores
    array([5., 7., 8.])
    >>> tree.cut(n_regions=3)
    array([[1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3]], dtype=int32)
    """
    check_choice(by, "by", _MEASURES)
    heights, inside = as_relief(relief, mask)
    jobs: list[Any] = [partial(landscape, heights, inside, spacing), partial(_by_height, heights)]
    land, (order, levels) = thread_map(lambda job: job(), jobs)
    graph, passes = land.graph, land.forest.edges
    scores, lakes = np.empty(len(passes)), np.zeros((graph.n_nodes, 4))
    pixels = graph.node_map.take(order), levels
    meetings = graph.edges.take(passes, axis=0), graph["saddle"].take(passes)
    _fill(pixels, meetings, singletons(graph.n_nodes), lakes, _MEASURES.index(by), scores)
    with np.errstate(over="ignore"):
        scores *= 1 if by == "dynamics" else math.prod(graph.spacing)
    if not np.isfinite(scores).all():
        raise ValueError(f"the {by} of a lake overflows: scale the relief down")
    return land.tree(scores)


def waterfall(
    relief: ArrayLike, *, mask: ArrayLike | None = None, spacing: ArrayLike | None = None
) -> Dendrogram:
    """Beucher's waterfall: in each round, every region joins the one beyond its lowest pass.

    It has no parameter, and each round at least halves the number of regions. A score is the
    number of the round, so cut it with ``level=1, 2, ...``. Arguments are as for
    `extinction_tree`.

    Examples
    --------
    >>> waterfall([[0, 2, 1, 9, 0, 3, 1]]).cut(level=1)
    array([[1, 1, 1, 2, 2, 2, 2]], dtype=int32)
    """
    land = landscape(*as_relief(relief, mask), spacing)
    rounds = np.empty(len(land.forest.edges))
    _count_rounds(land.forest.children, np.zeros(len(land.forest.parents)), rounds)
    return land.tree(rounds)


def _by_height(relief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = ascending(relief.ravel())
    return order, relief.take(order)


@kernel
def _fill(
    pixels: tuple[np.ndarray, np.ndarray],
    meetings: tuple[np.ndarray, np.ndarray],
    sets: np.ndarray,
    lakes: np.ndarray,
    measure: int,
    scores: np.ndarray,
) -> None:
    """Score each meeting of two lakes, after drowning the sorted pixels up to its level."""
    (basin, height), (ends, levels) = pixels, meetings
    pixel = 0
    for merge in range(len(ends)):
        while pixel < len(height) and height[pixel] <= levels[merge]:
            if basin[pixel] >= 0:
                lake = lakes[np.uint32(find(sets, basin[pixel]))]
                _raise(lake, height[pixel])
                lake[_AREA] += 1
            pixel += 1
        a, b = find(sets, ends[merge, 0]), find(sets, ends[merge, 1])
        _raise(lakes[a], levels[merge])
        _raise(lakes[b], levels[merge])
        scores[merge] = min(lakes[a, measure], lakes[b, measure])
        both = lakes[unite(sets, a, b)]
        both[_VOLUME] = lakes[a, _VOLUME] + lakes[b, _VOLUME]
        both[_AREA] = lakes[a, _AREA] + lakes[b, _AREA]
        both[_DEPTH] = max(lakes[a, _DEPTH], lakes[b, _DEPTH])


@inline
def _raise(lake: np.ndarray, level: float) -> None:
    rise = level - lake[_SURFACE] if lake[_AREA] else 0.0
    lake[_VOLUME] += lake[_AREA] * rise
    lake[_DEPTH] += rise
    lake[_SURFACE] = level


@kernel
def _count_rounds(children: np.ndarray, whole_after: np.ndarray, rounds: np.ndarray) -> None:
    """A pass opens in the round after either of its sides has become one region."""
    for merge in range(len(children)):
        a, b = whole_after[children[merge, 0]], whole_after[children[merge, 1]]
        rounds[merge] = min(a, b) + 1
        whole_after[len(whole_after) - len(children) + merge] = max(a, b, rounds[merge])
