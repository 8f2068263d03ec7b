from types import SimpleNamespace

import numpy as np
import pytest

from rag_hier import metrics

MEASURES = "matched_accuracy covering adjusted_rand probabilistic_rand variation_of_information"


def tree_of(parents, heights, node_map=None):
    graph = SimpleNamespace(node_map=node_map)
    return SimpleNamespace(parents=np.array(parents), heights=np.array(heights), graph=graph)


def random_forest(rng, n_leaves, n_roots):
    """Parents with nodes of 2 or 3 children, and the label of each leaf at each count."""
    parents, labels = list(range(n_leaves)), np.arange(n_leaves)
    cuts = {n_leaves: labels}
    while len(roots := np.unique(labels)) > n_roots:
        first, *others = np.sort(rng.permutation(roots)[: rng.integers(2, 4)])
        node = parents[first] = len(parents)
        parents.append(node)
        for other in others:
            parents[other] = node
            labels = np.where(np.isin(labels, [first, other]), node, labels)
            cuts[len(set(labels))] = labels
    return parents, cuts


@pytest.mark.parametrize("seed", range(8))
def test_every_cut_scores_as_its_painted_image(seed):
    rng = np.random.default_rng(seed)
    shape = (3, 4, 5) if seed % 2 else (8, 9)
    parents, cuts = random_forest(rng, 12, 1 + seed % 3)
    node_map, truths = rng.integers(-1, 12, shape), rng.integers(0, 2 + seed, (2, *shape))
    tree = tree_of(parents, np.arange(len(parents) - 12), node_map)
    scores = metrics.TreeScores(tree, truths, ignore=0, tolerance=1)
    assert scores.n_regions.tolist() == sorted(cuts)
    assert scores.n_pixels == ((truths > 0) & (node_map >= 0)).sum()
    options = {"ignore": 0, "mask": node_map >= 0}
    images = [cuts[count][node_map] for count in scores.n_regions]
    for name in MEASURES.split():
        expected = [getattr(metrics, name)(image, truths, **options) for image in images]
        np.testing.assert_allclose(np.transpose(getattr(scores, name)), expected, atol=1e-12)
    expected = [
        metrics.boundary_precision_recall(image, truths, tolerance=1, **options)[:3]
        for image in images
    ]
    np.testing.assert_allclose(np.transpose(scores.boundary_precision_recall[:3]), expected)


def test_cuts_are_chosen_by_count_or_level():
    tree, truth = tree_of([4, 4, 5, 5, 4, 5], [1.0, 3.0]), [1, 1, 2, 2]
    by_level = metrics.TreeScores(tree, truth, levels=[3, 0, 1, 2.9])
    assert by_level.n_regions.tolist() == [2, 4, 3, 3]
    assert by_level.heights.tolist() == [3, -np.inf, 1, 1]
    assert by_level.matched_accuracy.tolist() == [1, 0.5, 0.75, 0.75]
    assert metrics.TreeScores(tree, truth, n_regions=[1, 3, 9]).n_regions.tolist() == [2, 3, 4]
    with pytest.raises(ValueError, match="not both"):
        metrics.TreeScores(tree, truth, n_regions=2, levels=1)


def test_one_pixel():
    scores = metrics.TreeScores(tree_of([0], [], np.zeros((1, 1), int)), [[7]])
    assert scores.covering == scores.adjusted_rand == scores.probabilistic_rand == [1]
    assert scores.matched_accuracy == scores.boundary_precision_recall.f_measure == [1]


def test_a_deep_chain_has_a_closed_form():
    n = 100_000
    parents = np.concatenate(
        [[n], np.arange(n, 2 * n - 1), np.arange(n + 1, 2 * n - 1), [2 * n - 2]]
    )
    scores = metrics.TreeScores(tree_of(parents, np.arange(n - 1)), np.zeros(n))
    np.testing.assert_allclose(scores.covering, np.arange(n, 0, -1) / n)
    with pytest.raises(ValueError, match="choose fewer"):
        _ = scores.matched_accuracy


@pytest.mark.parametrize("parents", [[2, 2, 0], [2, 9, 2], [1, 2, 2], [0, 1, 2]])
def test_a_malformed_tree_never_reaches_a_kernel(parents):
    with pytest.raises(ValueError, match="parents"):
        metrics.TreeScores(tree_of(parents, [1.0]), [1, 2])
