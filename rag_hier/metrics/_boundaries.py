"""Precision and recall of boundaries, with their pixels matched one to one.

Boundary pixels enter the matching from the coarsest cut to the finest. An augmenting path never
unmatches a pixel, so one pass gives a maximum matching at every cut.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rag_hier._checks import as_integers, check_grid, check_memory, check_number, loaded
from rag_hier._jit import inline, kernel
from rag_hier.metrics._truths import Truth, as_truths

_TOLERANCE = 0.0075  # of the diagonal, as in BSDS500
_BYTES_PER_PAIR = 72
_DEAD = np.iinfo(np.int64).max


class BoundaryScores(NamedTuple):
    """Precision and recall, and the counts that weight them when images are pooled."""

    precision: Any
    """The share of our boundary pixels that have a partner in some truth; 1 if we have none."""
    recall: Any
    """The share of the true boundary pixels that have a partner; 1 if there are none."""
    n_found: Any
    """The number of our boundary pixels."""
    n_true: int
    """The number of true boundary pixels, summed over the truths."""

    @property
    def f_measure(self) -> Any:
        """The harmonic mean of precision and recall."""
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / (total + (total == 0))


def boundary_precision_recall(
    labels: ArrayLike,
    truth: ArrayLike,
    *,
    tolerance: float | None = None,
    ignore: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> BoundaryScores:
    """Match our boundary pixels with the true ones, each at most once, and count the pairs.

    A pixel is on a boundary when the next one along some axis has another label, and no truth
    ignores either. Recall matches each truth in turn; precision matches all truths at once.

    Parameters
    ----------
    labels, truth, ignore, mask
        As in the other measures; the images are 2-D or 3-D.
    tolerance : float, optional
        The greatest distance between partners, in pixels. By default 0.75 % of the diagonal.

    Examples
    --------
    >>> boundary_precision_recall([[1, 2, 3, 3]], [[1, 1, 2, 2]], tolerance=1)
    BoundaryScores(precision=0.5, recall=1.0, n_found=2, n_true=1)
    """
    found = as_integers(loaded(labels, "labels"), "labels")
    truths = as_truths(truth, found.shape, ignore, mask)
    scores = boundaries_by_step(found, np.not_equal, truths, np.zeros(1, int), tolerance)
    return BoundaryScores(*(np.asarray(part).item() for part in scores))


def boundaries_by_step(
    regions: np.ndarray,
    lifetime: Callable[[np.ndarray, np.ndarray], np.ndarray],
    truths: list[Truth],
    steps: np.ndarray,
    tolerance: float | None,
) -> BoundaryScores:
    """The scores after each number of merges in `steps`.

    ``lifetime(u, v)`` is the number of merges after which regions u and v are one.
    """
    check_grid(regions.shape, "an image whose boundaries are scored")
    if tolerance is None:
        tolerance = _TOLERANCE * float(np.linalg.norm(regions.shape))
    tolerance = check_number(tolerance, "tolerance", 0)
    valid = np.logical_and.reduce([truth.valid for truth in truths])
    lives = _boundary_image(regions, valid, lifetime)
    points = np.argwhere(lives)
    points = points[np.argsort(-lives[*points.T], kind="stable")]
    n_found = np.searchsorted(-lives[*points.T], -steps)

    true = [np.argwhere(_boundary_image(truth.labels, valid, np.not_equal)) for truth in truths]
    near = [_partners(points, targets, tolerance) for targets in true]
    recalled = [_matched_so_far(pairs)[n_found] for pairs in near]
    pooled = sparse.hstack(near, format="csr")
    precise = recalled[0] if len(near) == 1 else _matched_so_far(pooled)[n_found]
    n_true = pooled.shape[1]
    return BoundaryScores(_share(precise, n_found), _share(sum(recalled), n_true), n_found, n_true)


def _share(part: Any, whole: Any) -> np.ndarray:
    return np.where(whole > 0, part / np.maximum(whole, 1), 1.0)


def _boundary_image(regions: np.ndarray, valid: np.ndarray, lifetime: Callable) -> np.ndarray:
    """At each pixel, the longest lifetime of its faces with the next pixels."""
    lives = np.zeros(regions.shape, np.int32)
    for axis in range(regions.ndim):
        label, scored, life = (np.moveaxis(a, axis, 0) for a in (regions, valid, lives))
        face = (label[:-1] != label[1:]) & scored[:-1] & scored[1:]
        life[:-1][face] = np.maximum(life[:-1][face], lifetime(label[:-1][face], label[1:][face]))
    return lives


def _partners(points: np.ndarray, targets: np.ndarray, tolerance: float) -> sparse.csr_array:
    """A row per point, with an entry for each target within reach."""
    from scipy.spatial import KDTree

    ours, theirs = KDTree(points), KDTree(targets)
    n_bytes = _BYTES_PER_PAIR * ours.count_neighbors(theirs, tolerance)
    check_memory(n_bytes, "matching the boundaries", "lower the tolerance")
    pairs = ours.sparse_distance_matrix(theirs, tolerance, output_type="ndarray")
    entries = np.ones(len(pairs), bool), (pairs["i"], pairs["j"])
    return sparse.csr_array(entries, (len(points), len(targets)))


class _Matching(NamedTuple):
    start: np.ndarray  # (points + 1) into `target`
    target: np.ndarray
    owner: np.ndarray  # (targets) the point matched to each, or -1
    held: np.ndarray  # (points) the target matched to each, or -1
    seen: np.ndarray  # (targets) the last search to reach each, or _DEAD
    reached_from: np.ndarray  # (targets)
    queue: np.ndarray  # (points)


def _matched_so_far(near: sparse.csr_array) -> np.ndarray:
    """For each k, the size of a maximum matching of the first k rows."""
    n_points, n_targets = near.shape
    sizes = n_targets, n_points, n_targets, n_targets, n_points
    matching = _Matching(
        near.indptr.astype(np.int64),
        near.indices.astype(np.int32),
        *(np.full(size, -1, np.int64) for size in sizes),
    )
    _match(matching)
    return np.concatenate([[0], np.cumsum(matching.held >= 0)])


@kernel
def _match(m: _Matching) -> None:
    for point in range(len(m.held)):
        target = _nearest_free_target(m, point)
        while target >= 0:
            taker = m.reached_from[target]
            m.owner[target] = taker
            m.held[taker], target = target, m.held[taker]


@inline
def _nearest_free_target(m: _Matching, root: int) -> int:
    """Search alternating paths breadth first. What a failed search reaches is full for ever."""
    m.queue[0] = root
    head, tail = 0, 1
    while head < tail:
        point = m.queue[head]
        head += 1
        for k in range(m.start[point], m.start[point + 1]):
            target = m.target[k]
            if m.seen[target] < root:
                m.seen[target], m.reached_from[target] = root, point
                if m.owner[target] < 0:
                    return target
                m.queue[tail] = m.owner[target]
                tail += 1
    for k in range(1, tail):
        m.seen[m.held[m.queue[k]]] = _DEAD
    return -1
