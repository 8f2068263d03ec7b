"""A scikit-learn forest as plain arrays: they can be saved, and a call has almost no overhead."""

from typing import Any, NamedTuple, Self

import numpy as np

from rag_hier._jit import kernel, spans, thread_map

BLOCK = 512


class Forest(NamedTuple):
    """The nodes of all the trees, end to end."""

    roots: np.ndarray
    """(trees,) uint32."""
    splits: np.ndarray
    """(nodes, 3) uint32: the descriptor to test, and the two children. A leaf has children 0."""
    thresholds: np.ndarray
    """(nodes,) float32. Values above it go to the second child."""
    votes: np.ndarray
    """(nodes, classes) float32: the share of each class."""

    @classmethod
    def of(cls, model: Any) -> Self:
        """The trees of a fitted random forest, or of extra trees, from scikit-learn."""
        trees = [estimator.tree_ for estimator in model.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        splits = [
            np.column_stack([t.feature, t.children_left + root, t.children_right + root])
            * (t.children_left > 0)[:, None]
            for t, root in zip(trees, roots, strict=True)
        ]
        return cls(
            roots.astype(np.uint32),
            np.vstack(splits).astype(np.uint32),
            _rounded_down(np.concatenate([tree.threshold for tree in trees])),
            np.vstack([tree.value[:, 0] for tree in trees], dtype=np.float32),
        )

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The mean vote of the trees on each contiguous float32 row."""
        out = np.zeros((len(rows), self.votes.shape[1]), np.float32)
        parts = [slice(*span) for span in spans(len(rows), BLOCK)]
        thread_map(lambda part: _add_votes(self, rows[part], out[part]), parts)
        return np.divide(out, len(self.roots), out=out)

    def check(self, n_descriptors: int) -> None:
        """Refuse a forest in which a walk could leave the arrays or never end."""
        tested, children = self.splits[:, 0], self.splits[:, 1:]
        onward = (children > np.arange(len(children))[:, None]).all(axis=1)
        if not (onward | (children[:, 0] == 0)).all():
            raise ValueError("a node of its forest comes after its child")
        if max(children.max(), self.roots.max()) >= len(children) or tested.max() >= n_descriptors:
            raise ValueError("its forest names a node or a descriptor that it lacks")
        if self.votes.min() < 0 or not np.allclose(self.votes.sum(axis=1), 1, atol=1e-3):
            raise ValueError("the votes of its forest are not shares")


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """In float32, with every float32 value still on its side."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _add_votes(forest: Forest, rows: np.ndarray, out: np.ndarray) -> None:
    """Walk one tree for a block of rows at a time: neighbouring pixels take the same branches."""
    roots, splits, thresholds, votes = forest
    for start in range(0, len(rows), BLOCK):
        for root in roots:
            for i in range(start, min(start + BLOCK, len(rows))):
                row, node = rows[i], root
                while splits[node, 1]:
                    above = row[splits[node, 0]] > thresholds[node]
                    node = splits[node, 2] if above else splits[node, 1]
                for k in range(out.shape[1]):
                    out[i, k] += votes[node, k]
