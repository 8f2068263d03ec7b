"""Sort parts into classes of texture, each of which may lie in many places."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rag_hier.graph import RegionGraph
from rag_hier.pipelines._texture._criteria import FAINTEST, PRIOR
from rag_hier.pipelines._texture._factors import adjacency

MOVE_PRICE, CHOICE_PRICE = 6.0, 16.0
"""What a boundary between classes costs, in nats per face: to a part that would change class,
and in the choice between whole classifications, which a varied texture misleads more easily."""
SWEEPS = 4


class Mixture(NamedTuple):
    """Parts whose factors are Gaussian within each class, under a Potts prior. Classes are from 0."""

    sizes: np.ndarray
    moments: np.ndarray
    """For each part, the means of the factors and tones, then those of their squares."""
    links: sparse.csr_array

    @classmethod
    def of(cls, graph: RegionGraph, cell: float, face: float) -> Self:
        """Count the sizes of a graph's nodes and edges in superpixels."""
        tone, tone_squares = graph["tone"] / FAINTEST, graph["tone_squares"] / FAINTEST**2
        moments = np.c_[graph["texture"], tone, graph["squares"], tone_squares + 1]
        return cls(graph.area / cell, moments, adjacency(graph, graph.length / face))

    def settle(self, classes: np.ndarray) -> np.ndarray:
        """Let each part take the class that suits it best, unless that would empty a class."""
        for _ in range(SWEEPS):
            moved = self._costs(classes, MOVE_PRICE).argmin(axis=1)
            if len(np.unique(moved)) <= classes.max():
                break
            classes = moved
        return classes

    def energy(self, classes: np.ndarray) -> float:
        """Minus the logarithm of the probability of a classification, up to a constant."""
        costs = self._costs(classes, CHOICE_PRICE / 2)  # a boundary counts from both its sides
        return float(costs[np.arange(len(classes)), classes].sum())

    def _costs(self, classes: np.ndarray, price: float) -> np.ndarray:
        """The (parts, classes) cost of each choice, while the other parts stay as they are."""
        members = (classes[:, None] == np.arange(classes.max() + 1)).astype(float)
        sizes = (self.sizes @ members)[:, None]
        means, squares = np.hsplit((members.T * self.sizes) @ self.moments / sizes, 2)
        variances = (sizes * (squares - means**2).clip(0) + PRIOR) / (sizes + PRIOR)
        misfit = self.moments @ np.c_[-2 * means / variances, 1 / variances].T
        misfit += (means**2 / variances + np.log(variances)).sum(axis=1)
        return self.sizes[:, None] * misfit / 2 - price * (self.links @ members)
