"""The pairs of nodes that the closed form visits, each found once however many edges need it."""

from typing import NamedTuple

import numpy as np

from rag_hier._jit import inline, kernel
from rag_hier.graph._kruskal import Forest
from rag_hier.hierarchy._steps import Steps
from rag_hier.partition._order import ascending

_BATCH = 2**16


class Splits(NamedTuple):
    """Pairs (u, v), in the order of the merges that connect them, by edges (x, y)."""

    merge: np.ndarray
    halves: np.ndarray
    """(pairs, 2): (u, x) and (y, v), as rows of the inner pairs counted from 1; 0 for (u, u)."""


class Recursion(NamedTuple):
    """The forest is renumbered depth first, so that what is used together lies together."""

    place: np.ndarray
    """The new number of each leaf."""
    children: np.ndarray
    inner: Splits
    """The pairs that are halves of others."""
    outer: Splits
    """The edges of the graph, in the order `edge_order`."""
    edge_order: np.ndarray


def unfold(edges: np.ndarray, forest: Forest) -> Recursion:
    """Split the edges into halves, and those in turn, until no new pair turns up."""
    n_leaves = len(forest.parents) - len(forest.edges)
    steps = Steps(forest.parents, n_leaves)
    merge, halves = _split_all(edges, edges.take(forest.edges, axis=0), steps)
    depth_first = ascending((steps.start + steps.size)[n_leaves : len(forest.parents)])
    place, rank = steps.start[:n_leaves].copy(), _inverse(depth_first)
    children = np.r_[place, rank + np.int32(n_leaves)].take(steps.pairs.take(depth_first, axis=0))
    del steps
    merge = rank[merge]
    outer, inner = ascending(merge[: len(edges)]), ascending(merge[len(edges) :])
    row = np.r_[np.int32(0), _inverse(inner) + 1]

    def in_order(order: np.ndarray) -> Splits:
        return Splits(merge[order], row[halves.take(order, axis=0)])

    return Recursion(place, children, in_order(inner + len(edges)), in_order(outer), outer)


def _inverse(order: np.ndarray) -> np.ndarray:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order), dtype=order.dtype)
    return rank


def _split_all(edges: np.ndarray, links: np.ndarray, steps: Steps) -> Splits:
    """The edges, then the inner pairs as they were found."""
    known, merges, halves, done = _Pairs(), [], [], 0
    while done < len(edges) + known.count:
        waiting = (
            edges[done:] if done < len(edges) else known.pairs[done - len(edges) : known.count]
        )
        pairs = waiting[:_BATCH]
        merges.append(steps.joining(pairs))
        parts = np.empty((2 * len(pairs), 2), np.int32)
        _halve(pairs, links.take(merges[-1], axis=0), steps.start, parts)
        halves.append(known.number(parts).reshape(-1, 2))
        done += len(pairs)
    del known, waiting, pairs
    return Splits(np.concatenate(merges), np.concatenate(halves))


@kernel
def _halve(pairs: np.ndarray, links: np.ndarray, place: np.ndarray, parts: np.ndarray) -> None:
    """From (u, v) and the tree edge (x, y) that links them, write (u, x) and (y, v)."""
    for i in range(len(pairs)):
        u, v = _left_first(pairs[i, 0], pairs[i, 1], place)
        x, y = _left_first(links[i, 0], links[i, 1], place)
        parts[2 * i, 0], parts[2 * i, 1] = min(u, x), max(u, x)
        parts[2 * i + 1, 0], parts[2 * i + 1, 1] = min(y, v), max(y, v)


@inline
def _left_first(a: int, b: int, place: np.ndarray) -> tuple[int, int]:
    """Two leaves, the first of which lies in the first child of their common ancestor."""
    return (a, b) if place[np.uint32(a)] < place[np.uint32(b)] else (b, a)


class _Pairs:
    """Numbers the distinct pairs of nodes from 1. A node with itself is pair 0."""

    def __init__(self) -> None:
        self.count = 0
        self.pairs, self.slots = np.empty((0, 2), np.int32), np.zeros(0, np.int32)

    def number(self, pairs: np.ndarray) -> np.ndarray:
        """The number of each pair, new or known."""
        start = self.count
        if start + len(pairs) > len(self.pairs):
            old, room = self.pairs[:start], 1 << (start + len(pairs)).bit_length()
            self.pairs, self.slots = np.empty((room, 2), np.int32), np.zeros(2 * room, np.int32)
            _enter(old, self.pairs, self.slots, 0, np.empty(start, np.int32))
        numbers = np.empty(len(pairs), np.int32)
        self.count = _enter(pairs, self.pairs, self.slots, start, numbers)
        return numbers


@kernel
def _enter(
    pairs: np.ndarray, known: np.ndarray, slots: np.ndarray, count: int, numbers: np.ndarray
) -> int:
    """Look pairs up in a hash table of `count` known ones, add the new, and return the count."""
    for i in range(len(pairs)):
        u, v = int(pairs[i, 0]), int(pairs[i, 1])
        numbers[i] = 0
        slot = (u * 0x9E3779B1 + (v * 0x6C8E9CF5 >> 7)) & (len(slots) - 1)
        while u != v and numbers[i] == 0:
            if slots[slot] == 0:
                known[count, 0], known[count, 1] = u, v
                slots[slot] = count = count + 1
            if known[slots[slot] - 1, 0] == u and known[slots[slot] - 1, 1] == v:
                numbers[i] = slots[slot]
            slot = (slot + 1) & (len(slots) - 1)
    return count
