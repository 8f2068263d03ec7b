"""Move parts between classes of texture, to find the small places where a class also lies."""

import numpy as np

from rag_hier.features._autocorrelation import adjacency
from rag_hier.graph import RegionGraph
from rag_hier.pipelines._texture._criteria import FAINTEST, PRIOR

PRICE = 5.0
"""What a boundary between two classes costs, in nats per face."""
SWEEPS = 4
MOST_CHOICES = 10_000_000
"""Parts times classes. With more, the classes are too small to be worth modelling."""


def settle(graph: RegionGraph, classes: np.ndarray, cell: float, face: float) -> np.ndarray:
    """Let each node take its likeliest class, from 1, unless that would leave a class empty.

    Factors and tones are Gaussian within a class, and neighbours prefer one class (a Potts prior).
    """
    names = np.arange(1, classes.max() + 1)
    if graph.n_nodes * len(names) > MOST_CHOICES:
        return classes
    tone, tone_squares = graph["tone"] / FAINTEST, graph["tone_squares"] / FAINTEST**2
    moments = np.c_[graph["texture"], tone, graph["squares"], tone_squares + 1]
    links = adjacency(graph.edges, PRICE * graph.length / face, graph.n_nodes)
    for _ in range(SWEEPS):
        members = (classes[:, None] == names).astype(float)
        moved = names[(_misfit(graph.area / cell, moments, members) - links @ members).argmin(1)]
        if len(np.unique(moved)) < len(names):
            break
        classes = moved
    return classes


def _misfit(sizes: np.ndarray, moments: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Minus the log-likelihood of each node in each class, from its means and mean squares."""
    totals = (sizes @ members)[:, None]
    means, squares = np.hsplit((members.T * sizes) @ moments / totals, 2)
    variances = (totals * (squares - means**2).clip(0) + PRIOR) / (totals + PRIOR)
    constant = (means**2 / variances + np.log(variances)).sum(axis=1)
    return (
        sizes[:, None] * (moments @ np.c_[-2 * means / variances, 1 / variances].T + constant) / 2
    )
