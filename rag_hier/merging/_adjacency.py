"""The neighbours of each region, in lists that a merge rewrites only for the new region.

The lists of its neighbours go stale: they name rows that have been absorbed, perhaps several
that are now one. They are put right when they are next walked.
"""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel, routine
from rag_hier._pointers import by_reference, records
from rag_hier.graph._kruskal import find
from rag_hier.stats._table import Table, absorb

LINK = records(other=np.int32, edge=np.int32)
SPAN = records(start=np.int32, stop=np.int32)


@by_reference
class Adjacency(NamedTuple):
    """Lists of neighbours, all in one array.

    Attributes
    ----------
    links : array of `LINK`
        Each list follows a header, which holds its owner and the room that it takes.
    spans : (n + 1,) array of `SPAN`
        Where each region's list lies. The last one is the free end of `links`, up to the point
        at which the lists are packed.
    seen : (n,) array of int32
        Where each region was last written into a list.
    alive : (n_edges,) array of bool
        False once an edge has been fused into another. Empty if the criterion reads no edges.
    """

    links: np.ndarray
    spans: np.ndarray
    seen: np.ndarray
    alive: np.ndarray


def make_adjacency(
    n: int, ends: np.ndarray, edges: np.ndarray, alive: np.ndarray, roomy: bool
) -> Adjacency:
    """The lists of `n` rows, in which ``edges[k]`` joins the two ``ends[k]``.

    If `roomy`, there is space for `add_link` to double every list, and for tiers that hold twice
    as much again. It is touched only when it is needed.
    """
    usual = 3 * (len(edges) + n) + 1
    links = np.empty(8 * (len(edges) + n + 1) if roomy else usual, LINK)
    lists = Adjacency(links, np.zeros(n + 1, SPAN), np.zeros(n, np.int32), alive)
    lists.spans["stop"][-1] = usual
    _fill(lists, ends, edges)
    return lists


@kernel
def _fill(lists: Adjacency, ends: np.ndarray, edges: np.ndarray) -> None:
    links, spans, top = lists.links, lists.spans, 0
    for k in range(len(ends)):
        spans[ends[k, 0]].stop += 1
        spans[ends[k, 1]].stop += 1
    for row in range(len(spans) - 1):
        links[top].other, links[top].edge = row, spans[row].stop
        spans[row].start = spans[row].stop = top + 1
        top += 1 + links[top].edge
    spans[-1].start = top
    for k in range(len(ends)):
        for side in range(2):
            span = spans[ends[k, side]]
            links[span.stop].other, links[span.stop].edge = ends[k, 1 - side], edges[k]
            span.stop += 1


@inline
def degree(lists: Adjacency, row: int) -> int:
    """The length of a list: at least the number of neighbours."""
    return lists.spans[row].stop - lists.spans[row].start


@inline
def join_lists(lists: Adjacency, sets: np.ndarray, boundaries: Table, keep: int, gone: int) -> None:
    """Give a region that was just fused the neighbours of both parts, and fuse parallel edges."""
    links, spans, free = lists.links, lists.spans, lists.spans[-1]
    if free.start + min(degree(lists, keep) + degree(lists, gone), len(sets)) >= free.stop:
        _pack(links, spans)
        most = len(links) - len(sets) - 4
        free.stop = max(free.stop, min(most, free.start * 3 // 2 + len(sets) + 1))
    start = stop = free.start + 1
    for row in (keep, gone):
        stop = _copy_links(lists, sets, boundaries, row, (keep, start, stop))
    links[start - 1].other, links[start - 1].edge = keep, stop - start
    spans[gone].start = spans[gone].stop = 0
    spans[keep].start, spans[keep].stop, free.start = start, stop, stop


@inline
def split_list(lists: Adjacency, row: int, size: int, spare: int) -> None:
    """Cut the list that was written last to a size, and give the rest to a row that has none."""
    links, span, rest = lists.links, lists.spans[row], lists.spans[spare]
    header = span.start + size
    links[span.stop] = links[header]
    rest.start, rest.stop, lists.spans[-1].start = header + 1, span.stop + 1, span.stop + 1
    links[header].other, links[header].edge = spare, span.stop - header
    span.stop, links[span.start - 1].edge = header, size


@inline
def add_link(
    lists: Adjacency, sets: np.ndarray, boundaries: Table, row: int, link: tuple[int, int]
) -> None:
    """Add a neighbour and its edge. A list that is full moves, and doubles its room."""
    span = lists.spans[row]
    if degree(lists, row) == lists.links[span.start - 1].edge:
        join_lists(lists, sets, boundaries, row, row)
        lists.links[span.start - 1].edge += degree(lists, row) + 1
        lists.spans[-1].start += degree(lists, row) + 1
    lists.links[span.stop].other, lists.links[span.stop].edge = link
    span.stop += 1


@inline
def tidy(lists: Adjacency, sets: np.ndarray, boundaries: Table, row: int) -> None:
    """Make a list name each neighbour once, by its present row; `edge_to` then works on it."""
    span = lists.spans[row]
    span.stop = _copy_links(lists, sets, boundaries, row, (row, span.start + 0, span.start + 0))


@inline
def edge_to(lists: Adjacency, row: int, other: int, otherwise: int) -> int:
    """The edge to a region from the one whose list was written last."""
    place, span = lists.seen[other], lists.spans[row]
    listed = span.start <= place < span.stop and lists.links[place].other == other
    return lists.links[place].edge if listed else otherwise


@inline
def _copy_links(
    lists: Adjacency, sets: np.ndarray, boundaries: Table, row: int, target: tuple[int, int, int]
) -> int:
    """Add the links of `row` to the list (owner, start, stop), and return its new stop."""
    (owner, start, stop), links, tracks_edges = target, lists.links, len(lists.alive) > 0
    for k in range(np.uint64(lists.spans[row].start), np.uint64(lists.spans[row].stop)):
        other, edge = find(sets, links[k].other), links[k].edge
        if other == owner or (tracks_edges and not lists.alive[edge]):
            continue
        place = lists.seen[np.uint32(other)]
        if not (start <= place < stop and links[np.uint32(place)].other == other):
            links[np.uint32(stop)].other, links[np.uint32(stop)].edge = other, edge
            lists.seen[np.uint32(other)] = stop
            stop += 1
        elif tracks_edges:
            absorb(boundaries, links[place].edge, edge)
            lists.alive[edge] = False
    return stop


@routine
def _pack(links: np.ndarray, spans: np.ndarray) -> None:
    """Slide the lists that are still in use to the front."""
    header = top = 0
    while header < spans[-1].start:
        row, room = links[header].other, links[header].edge
        if spans[row].start == header + 1:
            size = spans[row].stop - spans[row].start
            links[top].other, links[top].edge = row, size
            for k in range(1, size + 1):
                links[top + k] = links[header + k]
            spans[row].start, spans[row].stop = top + 1, top + 1 + size
            top += 1 + size
        header += 1 + room
    spans[-1].start = top
