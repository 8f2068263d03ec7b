"""Trees as other libraries hold them."""

import numpy as np

from rag_hier.hierarchy._steps import Steps


def linkage(steps: Steps, levels: np.ndarray) -> np.ndarray:
    """SciPy's matrix, from one finite level per step."""
    if steps.n_leaves < 2:
        raise ValueError("a linkage needs two leaves or more, and this tree has one")
    shifted = levels - min(levels[0], 0.0)
    return np.column_stack([np.sort(steps.pairs), shifted, steps.size[steps.n_leaves :]])
