"""Follow a contingency table through the joins of a tree, keeping the sums that measures need.

Each row of the table is a linked list of its cells, sorted by true region. A join costs the
number of true regions that the new region meets, whatever its area.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rag_hier._jit import inline, kernel
from rag_hier.metrics._joins import Joins


class Sums(NamedTuple):
    """After 0, 1, 2, ... joins: sums over the cells and over the rows of the table."""

    cell_pairs: np.ndarray  # Σ n (n - 1) / 2
    row_pairs: np.ndarray
    cell_nats: np.ndarray  # Σ n ln n
    row_nats: np.ndarray
    covered: np.ndarray  # Σ over true regions of area × best intersection over union


class _Table(NamedTuple):
    head: np.ndarray  # (rows) first cell, or -1
    area: np.ndarray  # (rows)
    after: np.ndarray  # (cells) next cell of the row, or -1
    column: np.ndarray  # (cells)
    shared: np.ndarray  # (cells) pixels
    seat: np.ndarray  # (cells) position in the column's tournament
    true_area: np.ndarray  # (columns)
    base: np.ndarray  # (columns) where each tournament starts in `best`
    best: np.ndarray  # (2 cells) binary heaps in which a parent is the larger of its children


def pairs(counts: np.ndarray) -> int:
    """The number of pairs within groups of these sizes."""
    return (counts * (counts - 1) // 2).sum()


def nats(counts: np.ndarray) -> float:
    """Σ n ln n, of which an entropy is an affine function."""
    return xlogy(counts, counts).sum()


def sweep(table: sparse.csr_array, joins: Joins) -> Sums:
    """The sums of a (leaves, true regions) table after each number of joins."""
    linked = _linked(table)
    first = pairs(linked.shared), pairs(linked.area), nats(linked.shared), nats(linked.area), 0.0
    changes = Sums(*(np.pad([value], (0, len(joins.node))) for value in first))
    _follow(linked, joins, changes)
    return Sums(*map(np.cumsum, changes))


def _linked(table: sparse.csr_array) -> _Table:
    start, stop, column = table.indptr[:-1], table.indptr[1:], table.indices
    after = np.arange(1, table.nnz + 1)
    after[stop[start < stop] - 1] = -1
    width = np.bincount(column)
    offset = np.cumsum(width) - width
    seat = np.argsort(np.argsort(column)) - offset[column] + width[column]
    head = np.where(start < stop, start, -1)
    parts = head, table.sum(axis=1), after, column, table.data, seat, table.sum(axis=0), 2 * offset
    return _Table._make([*(part.astype(np.int64) for part in parts), np.zeros(2 * table.nnz)])


@kernel
def _follow(table: _Table, joins: Joins, changes: Sums) -> None:
    for row in range(len(table.head)):
        changes.covered[0] += _rescore(table, row)
    for step in range(1, len(joins.dropped) + 1):
        dropped = joins.dropped[step - 1]
        kept = joins.into[dropped]
        changes.row_pairs[step] = table.area[kept] * table.area[dropped]
        changes.row_nats[step] = _gain(table.area[kept], table.area[dropped])
        table.area[kept] += table.area[dropped]
        _add_rows(table, kept, dropped, changes, step)
        changes.covered[step] += _rescore(table, kept)


@inline
def _add_rows(table: _Table, kept: int, dropped: int, changes: Sums, step: int) -> None:
    """Merge two sorted lists of cells, adding up those of one column."""
    a, b, last = table.head[kept], table.head[dropped], -1
    while b >= 0:
        if a < 0 or table.column[b] < table.column[a]:
            a, b = b, a
        elif table.column[a] == table.column[b]:
            changes.cell_pairs[step] += table.shared[a] * table.shared[b]
            changes.cell_nats[step] += _gain(table.shared[a], table.shared[b])
            changes.covered[step] += _enter(table, b, 0.0)
            table.shared[a] += table.shared[b]
            b = table.after[b]
        if last < 0:
            table.head[kept] = a
        else:
            table.after[last] = a
        last, a = a, table.after[a]


@inline
def _gain(a: int, b: int) -> float:
    """The rise of Σ n ln n when two counts become one."""
    return a * math.log1p(b / a) + b * math.log1p(a / b) if a > 0 and b > 0 else 0.0


@inline
def _rescore(table: _Table, row: int) -> float:
    """Enter the row's intersections over union, and return the change of the covered area."""
    change, cell = 0.0, table.head[row]
    while cell >= 0:
        union = table.area[row] + table.true_area[table.column[cell]] - table.shared[cell]
        change += _enter(table, cell, table.shared[cell] / union)
        cell = table.after[cell]
    return change


@inline
def _enter(table: _Table, cell: int, score: float) -> float:
    """Replay a cell's matches in its column, and return the change of the covered area."""
    base, seat = table.base[table.column[cell]], table.seat[cell]
    winner = table.best[base + 1]
    table.best[base + seat] = score
    while seat > 1:
        score = max(score, table.best[base + (seat ^ 1)])
        seat //= 2
        table.best[base + seat] = score
    return (score - winner) * table.true_area[table.column[cell]]
