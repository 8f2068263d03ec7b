"""Extremely randomised trees: grown by scikit-learn, kept as plain arrays that can be saved."""

from typing import NamedTuple, Self

import numpy as np

from rag_hier._jit import kernel, n_threads, spans, thread_map

N_TREES = 40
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
    def fit(cls, rows: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Self:
        """Grow the trees. Each class weighs the same, however many rows it has."""
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(
            N_TREES, class_weight="balanced", n_jobs=n_threads(), random_state=rng.integers(2**31)
        )
        trees = [estimator.tree_ for estimator in model.fit(rows, classes).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        splits = [
            np.column_stack([t.feature, t.children_left + root, t.children_right + root])
            * (t.children_left > 0)[:, None]
            for t, root in zip(trees, roots, strict=True)
        ]
        return cls(
            roots.astype(np.uint32),
            np.vstack(splits).astype(np.uint32),
            np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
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
