import numpy as np
import pytest
import skimage.measure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rag_hier.watershed import extinction_tree, waterfall

SIZES = {
    "volume": lambda lake, level: (level - lake).sum(),
    "area": lambda lake, level: len(lake),
    "dynamics": lambda lake, level: level - lake.min(),
}


def pixel_tree(relief, mask, size):
    """Kruskal on the pixels: the tree's edges, and the smaller lake at each."""
    index, values, pairs = np.arange(relief.size).reshape(relief.shape), relief.ravel(), []
    for axis in range(relief.ndim):
        rows = np.moveaxis(index, axis, 0)
        pairs += [p for p in zip(rows[:-1].flat, rows[1:].flat, strict=True) if mask.take(p).all()]
    lake, edges, scores = index.flatten(), [], []
    for p, q in sorted(pairs, key=lambda pair: sorted(values.take(pair), reverse=True)):
        if lake[p] != lake[q]:
            sides, level = [values[lake == lake[x]] for x in (p, q)], max(values[p], values[q])
            meeting = max(side.min() for side in sides) < level
            scores.append(min(size(side, level) for side in sides) * meeting)
            edges.append((p, q))
            lake[lake == lake[p]] = lake[q]
    return np.array(edges), np.array(scores)


def components(n, edges):
    links = sparse.coo_array((np.ones(len(edges)), edges.T), (n, n))
    return sparse.csgraph.connected_components(links, directed=False)[1]


def same_partition(a, b):
    return len(set(zip(a.flat, b.flat, strict=True))) == len(set(a.flat)) == len(set(b.flat))


def test_golden_profile():
    tree = extinction_tree([[0, 8, 3, 3, 3, 3, 5, 1, 2, 9, 4]])
    assert tree.scores.tolist() == [5, 7, 8]
    for starts in [0, 2], [0, 2, 6], [0, 2, 6, 10]:
        labels = tree.cut(n_regions=len(starts))[0]
        assert np.flatnonzero(np.diff(labels, prepend=0)).tolist() == starts


@pytest.mark.parametrize("by", SIZES)
@pytest.mark.parametrize(("shape", "kept"), [((17, 19), 1), ((17, 19), 0.7), ((6, 7, 8), 0.9)])
def test_extinction_equals_kruskal_on_the_pixels(by, shape, kept):
    relief, chance = np.random.default_rng(0).normal(size=(2, *shape))
    mask = chance <= np.quantile(chance, kept)
    edges, scores = pixel_tree(relief, mask, SIZES[by])
    tree = extinction_tree(relief, by, mask=mask)
    assert_allclose(tree.scores, np.sort(scores[scores > 0]))
    for level in np.quantile(tree.scores, [0.3, 0.9]) * (1 + 1e-9):
        expected = components(relief.size, edges[scores <= level]).reshape(shape)
        assert same_partition(tree.cut(level=level)[mask], expected[mask])


def test_measures_are_physical():
    relief = np.random.default_rng(1).random((9, 11))
    for by, factor in ("volume", 6), ("area", 6), ("dynamics", 1):
        scaled = extinction_tree(relief, by, spacing=(2, 3)).scores
        assert_allclose(scaled, factor * extinction_tree(relief, by).scores)


def test_plateaus_give_any_count_of_connected_regions():
    tree = extinction_tree(np.random.default_rng(2).integers(3, size=(20, 20), dtype="u1"))
    assert tree.scores.min() > 0
    for count in range(1, tree.n_leaves + 1):
        assert skimage.measure.label(tree.cut(n_regions=count), connectivity=1).max() == count


def test_waterfall_joins_each_region_across_its_lowest_pass():
    relief = np.random.default_rng(3).random((30, 30))
    tree = waterfall(relief)
    edges = pixel_tree(relief, np.ones(relief.shape, bool), SIZES["area"])[0]
    labels = tree.cut(level=0).ravel()
    for level in range(1, int(tree.heights[-1]) + 1):
        passes = [pair for pair in labels[edges].tolist() if pair[0] != pair[1]]
        lowest = [next(pair for pair in passes if region in pair) for region in set(labels)]
        labels = components(labels.max() + 1, np.array(lowest))[labels]
        assert same_partition(tree.cut(level=level), labels)
    assert level > 2


@pytest.mark.parametrize("build", [extinction_tree, waterfall])
def test_odd_input(build):
    for shape in (1, 1), (1, 4), (1, 1, 1), (3, 2, 2):
        assert_array_equal(build(np.zeros(shape, bool)).cut(n_regions=1), np.ones(shape))
    relief = np.random.default_rng(4).integers(-128, 128, (9, 9))
    for dtype in "i1", ">f4", "f2":
        assert_array_equal(build(relief.astype(dtype)).scores, build(relief).scores)
    assert_array_equal(build(relief * 2.0**900).parents, build(relief).parents)
    with pytest.raises(ValueError, match="mask="):
        build([[0, np.nan]])


def test_an_overflow_is_an_error():
    with pytest.raises(ValueError, match="overflows"):
        extinction_tree([[-1e308, 1e308, -1e308]])
