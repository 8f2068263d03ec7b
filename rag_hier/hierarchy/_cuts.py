"""Turn a choice of merges into one label per leaf."""

import numpy as np

from rag_hier._jit import kernel
from rag_hier.hierarchy._steps import Steps


def label_prefix(steps: Steps, n_taken: int) -> np.ndarray:
    """Number the regions left by the first steps from 1, in order of their lowest leaves."""
    labels = np.empty(steps.n_leaves, np.int32)
    _label(*steps.by_age, n_taken, labels)
    return labels


def keep_seeds(labels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Give each seeded region its seed, and number the others on from the largest seed."""
    names = np.zeros(labels.max(), seeds.dtype)
    names[labels[seeds != 0] - 1] = seeds[seeds != 0]
    unseeded = np.flatnonzero(names == 0)
    names[unseeded] = max(int(seeds.max()), 0) + 1 + np.arange(len(unseeded))
    return names[labels - 1]


@kernel
def _label(owner: np.ndarray, when: np.ndarray, n_taken: int, labels: np.ndarray) -> None:
    """A leaf already absorbed has the label of its owner, a lower leaf; any other, a new one."""
    count = 0
    for leaf in range(len(labels)):
        if when[leaf] < n_taken:
            labels[leaf] = labels[np.uint32(owner[leaf])]
        else:
            count += 1
            labels[leaf] = count
