"""Spare a region with very many neighbours from scoring them all after each merge.

Such a hub puts its worse neighbours to sleep in a tier, and notes their lowest rank and its own
statistics. The criterion's `drift` from those statistics gives a floor under the whole tier, which
wakes only when the floor no longer clears the best neighbour that is awake. Each tier is a few
times the size of the one above it, so k neighbours cost about k log k scores, not k²/2.

A tier lives in a row that the hub has absorbed: it uses that row's list and statistics. A sleeper
that merges with another region tells the hub, which has it awake from then on. Hubs never sleep,
since they could not tell their own sleepers.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import by_reference, kernel_address, records, wide
from rag_hier.criteria._hazards import CERTAIN, hazard_of, probability_of
from rag_hier.criteria._program import BATCH, Scoring, put_pair, rank_of, score_pairs
from rag_hier.merging._adjacency import Adjacency, add_link, degree, join_lists, split_list
from rag_hier.merging._forest import Forest, may_merge, node_of
from rag_hier.merging._partners import Partner, best_partner, is_older_candidate
from rag_hier.merging._queue import precedes
from rag_hier.merging._stage import Stage
from rag_hier.stats._table import release

HUB_DEGREE = 256
"""A region becomes a hub with more neighbours than this, and then keeps a quarter as many awake."""

_ORDINARY, _NONE = -2, -1
_SHARE = 8  # about one in this many stays awake
_REST = 16
_ROUNDING = 1e-11
_addresses: dict[object, int] = {}

TIER = records(
    level=float,  # the lowest rank when they fell asleep, twins aside
    first=int,  # their lowest tree node
    steepest=float,  # for squared distances: their highest ratio of weight to score
    witness=np.int32,  # a neighbour that outranks the sleepers with its statistics: its twins
    witness_node=np.int32,  # -1 if it has none
    paid=bool,  # whether the tier has saved any work yet
)
STATE = records(
    look=int,  # the address of `look`, or 0 if the criterion has no drift
    hub_degree=int,
    n_tiers=int,
    squared=bool,  # the drift is that of a root or of a distance
    weighted=bool,  # of a distance
    as_probability=bool,
    first_column=int,  # twins agree from this column on
    rank=float,  # a result of `look`
)


@by_reference
class Hubs(NamedTuple):
    """What `look` works on.

    Attributes
    ----------
    drifting : Scoring
        Scores a tier and its hub by the drift.
    known : array
        See `best_partner`.
    below : (n,) array of int32
        For a hub its top tier, and for a tier the next; -1 if there is none. -2 for other regions.
    tiers : (n,) array of `TIER`
    rests : (n,) array of int8
        The looks that a hub takes before it tries sleep again, when that has been of no use.
    ranks : (n,) array
        Scratch space.
    """

    forest: Forest
    scoring: Scoring
    drifting: Scoring
    lists: Adjacency
    known: np.ndarray
    below: np.ndarray
    tiers: np.ndarray
    rests: np.ndarray
    ranks: np.ndarray
    state: np.ndarray


def make_hubs(stage: Stage, known: np.ndarray) -> Hubs:
    """No hubs yet; and none ever, unless the scorer has a drift."""
    scorer, state = stage.scorer, np.zeros(1, STATE)
    n = len(stage.forest.sets) * (scorer.drifting is not None)
    scorings = scorer.scoring, scorer.drifting or scorer.scoring
    arrays = np.full(n, _ORDINARY, np.int32), np.empty(n, TIER), np.zeros(n, np.int8), np.empty(n)
    hubs = Hubs(stage.forest, *scorings, stage.adjacency(roomy=n > 0), known, *arrays, state)
    state["hub_degree"] = HUB_DEGREE if n else 2**31
    if n:
        if look not in _addresses:  # finding the type of `hubs` takes a millisecond
            _addresses[look] = kernel_address(look, numba.typeof(hubs), numba.int64, numba.int64)
        state["look"] = _addresses[look]
        state["squared"] = scorer.criterion.drift_of != "score"
        state["weighted"] = scorer.criterion.drift_of == "distance"
        state["as_probability"] = scorer.criterion.drifts_as_probability
        state["first_column"] = not scorer.reads_areas
    return hubs


@inline
def concerns_hubs(hubs: Hubs, row: int, gone: int) -> bool:
    """Whether a region needs `look`: it has many neighbours or has sleepers, or may be one."""
    lists, below, state = hubs.lists, hubs.below, hubs.state[0]
    if state.n_tiers:
        if below[row] >= 0 or (gone >= 0 and below[gone] >= 0):
            return True
        for k in range(lists.spans[row].start, lists.spans[row].stop * (gone >= 0)):
            if below[np.uint32(lists.links[np.uint32(k)].other)] >= 0:
                return True
    return degree(lists, row) > state.hub_degree


@kernel
def look(hubs: Hubs, row: int, gone: int) -> int:
    """The row of the `best_partner` among all neighbours. `gone` was just absorbed, or is -1."""
    if gone >= 0 and hubs.below[gone] != _ORDINARY:
        _inherit(hubs, row, gone)
    spare = gone
    while True:
        best = best_partner(hubs.forest, hubs.scoring, hubs.lists, hubs.known, row)
        woken = _wake_doubtful(hubs, row, best)
        if woken < 0:
            break
        spare = woken
    limit = hubs.state[0].hub_degree // (1 if hubs.below[row] == _ORDINARY else 4)
    if hubs.rests[row]:
        hubs.rests[row] -= 1
    elif spare >= 0 and degree(hubs.lists, row) > limit:
        _add_tier(hubs, row, spare)
    if gone >= 0:
        _tell_hubs(hubs, row)
    hubs.state[0].rank = best[0]
    return best[2]


@routine
def _wake(hubs: Hubs, row: int, above: int) -> None:
    """Give a hub the sleepers of the tier under `above`."""
    tier = wide(hubs.below[above])
    hubs.below[above] = hubs.below[tier]
    hubs.state[0].n_tiers -= 1
    join_lists(hubs.lists, hubs.forest.sets, hubs.scoring.boundaries, row, tier)


@inline
def _inherit(hubs: Hubs, row: int, gone: int) -> None:
    """Keep the tiers of the part that has more sleepers, and wake the other's."""
    below = hubs.below
    if below[row] == _ORDINARY or _sleepers(hubs, gone) > _sleepers(hubs, row):
        below[row], below[gone] = below[gone], below[row]
    while below[gone] >= 0:
        _wake(hubs, row, gone)


@inline
def _sleepers(hubs: Hubs, row: int) -> int:
    count, tier = 0, wide(hubs.below[row])
    while tier >= 0:
        count, tier = count + degree(hubs.lists, tier), wide(hubs.below[tier])
    return count


@inline
def _tell_hubs(hubs: Hubs, row: int) -> None:
    lists = hubs.lists
    for k in range(degree(lists, row)):
        link = lists.links[lists.spans[row].start + k]
        other, edge = wide(link.other), link.edge
        if hubs.below[other] >= 0:
            add_link(lists, hubs.forest.sets, hubs.scoring.boundaries, other, (row, edge))


@inline
def _wake_doubtful(hubs: Hubs, row: int, best: Partner) -> int:
    """Wake the first tier that may hold a better partner, and return its row; or -1."""
    count, tier = 0, wide(hubs.below[row])
    while tier >= 0:
        put_pair(hubs.drifting, count, tier, row, wide(0))
        count, tier = count + 1, wide(hubs.below[tier])
    if count:
        score_pairs(hubs.drifting, count)
    above = row
    for k in range(count):
        tier = wide(hubs.below[above])
        if not _is_outranked(hubs, row, tier, rank_of(hubs.drifting, k), best):
            hubs.rests[row] = 0 if hubs.tiers[tier].paid else _REST
            _wake(hubs, row, above)
            return tier
        above = tier
    for k in range(count):
        hubs.tiers[hubs.drifting.members[0, k]].paid = True
    return -1


@inline
def _is_outranked(hubs: Hubs, row: int, place: int, drift: float, best: Partner) -> bool:
    tier, forest = hubs.tiers[place], hubs.forest
    if tier.witness_node >= 0 and not (
        node_of(forest, wide(tier.witness)) == tier.witness_node
        and may_merge(forest, hubs.scoring.regions, wide(tier.witness), row)
    ):
        return False
    floor = _floor(hubs, min(tier.level, CERTAIN), tier.steepest, drift)
    return tier.level == np.inf or precedes(best[0], best[1], floor, tier.first)


@inline
def _floor(hubs: Hubs, level: float, steepest: float, drift: float) -> float:
    """The lowest rank to which a tier can have fallen."""
    state = hubs.state[0]
    if state.squared:
        floor = _score(hubs, level) * max(0.0, 1 - drift * math.sqrt(steepest)) ** 2
    else:
        floor = _score(hubs, level) - drift - _ROUNDING * abs(drift)
    floor = max(0.0, floor - _ROUNDING * _score(hubs, level))
    return min(hazard_of(floor), CERTAIN) if state.as_probability else floor


@inline
def _score(hubs: Hubs, rank: float) -> float:
    """A rank in the unit of the drift."""
    return probability_of(rank) if hubs.state[0].as_probability else rank


@inline
def _add_tier(hubs: Hubs, row: int, spare: int) -> None:
    """Put most of a hub's neighbours to sleep, in a spare row. Its list was the last written."""
    lists, below, rows = hubs.lists, hubs.below, hubs.scoring.regions.rows
    below[row] = max(below[row], _NONE)
    hubs.state[0].n_tiers += 1
    while below[row] >= 0 and degree(lists, wide(below[row])) <= 2 * degree(lists, row):
        _wake(hubs, row, row)
    _rank_links(hubs, row)
    n_awake = _partition(hubs, row, spare)
    hubs.rests[row] = _REST * (2 * n_awake > degree(lists, row))
    split_list(lists, row, n_awake, spare)
    below[row], below[spare] = spare, below[row]
    for c in range(rows.shape[1]):
        rows[spare, c] = rows[row, c]
    release(hubs.scoring.regions, spare)


@inline
def _rank_links(hubs: Hubs, row: int) -> None:
    """Rank each link: -inf if it must stay awake, and inf if it can never be a candidate."""
    forest, scoring, span = hubs.forest, hubs.scoring, hubs.lists.spans[row]
    links, count = hubs.lists.links[span.start : span.stop], 0
    for k in range(len(links)):
        other = wide(links[k].other)
        stays = hubs.below[other] != _ORDINARY or node_of(forest, other) > node_of(forest, row)
        hubs.ranks[k] = -np.inf if stays else np.inf
        if not stays and is_older_candidate(forest, scoring, other, row):
            put_pair(scoring, count, other, row, wide(0))
            scoring.members[-1, count], count = k, count + 1
        if count == BATCH or (count and k == len(links) - 1):
            score_pairs(scoring, count)
            for i in range(count):
                hubs.ranks[scoring.members[-1, i]] = rank_of(scoring, i)
            count = 0


@inline
def _partition(hubs: Hubs, row: int, spare: int) -> int:
    """Move the links up to a witness to the front and count them; describe the rest in a tier."""
    span, rows, tier = hubs.lists.spans[row], hubs.scoring.regions.rows, hubs.tiers[spare]
    links, n_awake = hubs.lists.links[span.start : span.stop], 0
    pivot, pivot_node, witness = _draw_witness(hubs, row, links)
    tier.level, tier.first, tier.steepest, tier.paid = np.inf, 2**31, 0.0, False
    tier.witness, tier.witness_node = witness, -1
    for k in range(len(links)):
        other, rank = wide(links[k].other), hubs.ranks[k]
        node = node_of(hubs.forest, other)
        if rank == np.inf:
            continue
        if rank == -np.inf or not precedes(pivot, pivot_node, rank, node):
            links[k].other, links[n_awake].other = links[n_awake].other, other
            links[k].edge, links[n_awake].edge = links[n_awake].edge, links[k].edge
            n_awake += 1
        elif rank == pivot and _are_twins(rows, other, witness, hubs.state[0].first_column):
            tier.witness_node = pivot_node
        else:
            tier.level, tier.first = min(tier.level, rank), min(tier.first, node)
            weight = min(rows[other, 0], rows[row, 0]) if hubs.state[0].weighted else 1.0
            slope = weight / _score(hubs, rank) if rank > 1e-200 else 1e300
            tier.steepest = max(tier.steepest, slope)
    return n_awake


@inline
def _draw_witness(hubs: Hubs, row: int, links: np.ndarray) -> Partner:
    """The best of a few links, drawn at random."""
    best, draw = (np.inf, wide(0), row), node_of(hubs.forest, row)
    for _ in range(_SHARE - 1):
        draw = (draw * 48271 + 11) % 2147483647
        k = draw * 40692 % 2147483399 % len(links)
        rank, other = hubs.ranks[k], wide(links[k].other)
        if rank > -np.inf and precedes(rank, node_of(hubs.forest, other), best[0], best[1]):
            best = rank, node_of(hubs.forest, other), other
    return best


@inline
def _are_twins(rows: np.ndarray, a: int, b: int, column: int) -> bool:
    while column < rows.shape[1] and rows[a, column] == rows[b, column]:
        column += 1
    return column == rows.shape[1]
