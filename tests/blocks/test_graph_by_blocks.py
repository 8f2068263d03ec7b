import dask.array as da
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as hs

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier._checks import is_lazy

from_labels = rh.RegionGraph.from_labels


def statistics(image, classes):
    grey = image[..., 0]
    span = {
        "collect": lambda x: [x.min(), x.max()],
        "merge": lambda a, b: [min(a[0], b[0]), max(a[1], b[1])],
        "value": lambda state: state[1] - state[0],
    }
    plain = st.Mean, st.Sum, st.Min, st.Max, st.Covariance, st.Histogram, st.Marginals
    return {kind.__name__: kind(image) for kind in (*plain, st.BoundaryMean, st.BoundaryMin)} | {
        "classes": st.Histogram(classes),
        "centre": st.Centroid(),
        "box": st.BoundingBox(),
        "step": st.BoundaryMax(grey, face="difference"),
        "bins": st.BoundaryHistogram(grey, 3),
        "span": st.Statistic(grey, **span),
        "edge_span": st.Statistic(grey, face="mean", **span),
    }


def assert_same(graph, expected):
    for name in "node_labels", "edges", "area", "node_map":
        np.testing.assert_array_equal(getattr(graph, name), getattr(expected, name), strict=True)
    np.testing.assert_allclose(graph.length, expected.length, rtol=1e-12)
    assert list(graph.stats) == list(expected.stats)
    for name, summary in expected.stats.items():
        np.testing.assert_allclose(graph.stats[name].rows, summary.rows, atol=1e-11, err_msg=name)


def random_chunks(shape, rng):
    cuts = [np.unique([0, n, *rng.integers(n, size=2)]) for n in shape]
    return tuple(tuple(np.diff(c).tolist()) for c in cuts)


@settings(max_examples=12, deadline=None, derandomize=True, phases=[Phase.generate])
@given(hs.integers(0, 2**32), hs.sampled_from([2, 2, 3]), hs.integers(0, 2), hs.booleans())
def test_any_chunking_gives_the_graph_in_memory(seed, ndim, gap, masked):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 12 if ndim == 2 else 6, ndim))
    labels, mask = rng.integers(-1, 6, shape) * 10**12, rng.random(shape) < (0.7 if masked else 2)
    labels.flat[0], mask.flat[0] = 5, True
    image = np.where(mask[..., None], rng.random((*shape, 2)), np.nan)
    arrays = labels, mask if masked else None, image, rng.integers(0, 4, shape)
    options = {
        "background": [None, 0][rng.integers(2)],
        "connectivity": int(rng.integers(1, ndim + 1)),
        "spacing": rng.choice([0.3, 0.7], ndim),
        "gap": gap,
    }

    def scan(labels, mask, image, classes):
        return from_labels(labels, mask=mask, stats=statistics(image, classes), **options)

    lazy = [a if a is None else da.from_array(a, random_chunks(a.shape, rng)) for a in arrays]
    assert_same(scan(*lazy), scan(*arrays))


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(0)
    labels = rng.permutation(400).reshape(20, 20).repeat(9, 0).repeat(9, 1)
    mask = rng.random(labels.shape) < 0.8
    mask[:70, :70] = False
    return labels, rng.random(labels.shape), mask


@pytest.mark.parametrize("lazy", range(3), ids=["labels", "image", "mask"])
def test_one_dask_argument_is_enough_and_quantiles_come_from_the_same_sample(scene, lazy):
    def scan(labels, image, mask):
        return from_labels(labels, mask=mask, stats={"a": st.Marginals(image)})

    arrays = [da.from_array(a, 64) if i == lazy else a for i, a in enumerate(scene)]
    assert_same(scan(*arrays), scan(*scene))


def test_the_graph_stays_lazy_through_merging_contracting_and_saving(scene, tmp_path):
    labels, image, mask = scene
    graphs = [from_labels(x, mask=mask) for x in (da.from_array(labels, 64), labels)]
    graphs = [graph.with_stats(tone=st.Mean(image)) for graph in graphs]
    tree, expected = (rh.agglomerate(graph, cr.Ward("tone")) for graph in graphs)
    tree.save(tmp_path / "tree")
    for cut in tree.cut(9), rh.Dendrogram.load(tmp_path / "tree").cut(9):
        assert is_lazy(cut)
        np.testing.assert_array_equal(cut, expected.cut(9), strict=True)
    assert_same(*(graph.contract(tree.cut_nodes(9)) for graph in graphs))
    rows = np.arange(2.0 * tree.n_leaves).reshape(-1, 2)
    np.testing.assert_array_equal(*(graph.paint(rows, -1) for graph in graphs))
    rh.io.write_labels(tmp_path / "cut.zarr", tree.cut(9))
    assert (rh.io.read_labels(tmp_path / "cut.zarr").array == expected.cut(9)).all()


@pytest.mark.parametrize("shape", [(24, 21), pytest.param((9, 8, 10), marks=pytest.mark.slow)])
def test_geometry_and_state_of_variable_size_merge_across_blocks(shape):
    image = np.random.default_rng(0).random(shape)
    labels, markers = rh.partition.superpixels(image, size=5), cr.PoissonLines(expected=2)
    stats = {
        "hull": st.ConvexHull(),
        "few": st.Sample(image, 4),
        "axis": st.OrientationTensor(image),
    }
    graphs = [from_labels(x, stats=stats, background=1) for x in (da.from_array(labels, 7), labels)]
    assert_same(*graphs)
    for name in "hull", "few":
        np.testing.assert_allclose(*(graph.stats[name].items for graph in graphs))
    for criterion in markers, cr.BooleanMarkers(2.0, expected=2):
        np.testing.assert_allclose(*(rh.agglomerate(g, criterion).scores for g in graphs))
    with pytest.raises(ValueError, match="ClosePairs needs whole regions"):
        rh.agglomerate(graphs[0], cr.SetDistance(3))


def test_an_interrupted_write_leaves_the_old_labels(tmp_path):
    def fail_late(block, block_id=None):
        if block_id == (3, 3):
            raise KeyboardInterrupt
        return block

    rh.io.write_labels(tmp_path / "old.zarr", np.full((4, 4), 7))
    labels = da.ones((32, 32), chunks=8, dtype=int).map_blocks(fail_late, dtype=int)
    for name in "old.zarr", "new.zarr":
        with pytest.raises(KeyboardInterrupt):
            rh.io.write_labels(tmp_path / name, labels)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["old.zarr"]
    assert (rh.io.read_labels(tmp_path / "old.zarr").array == 7).all()


def test_a_bad_value_names_its_block():
    image = np.zeros((8, 8))
    image[5, 6] = np.nan
    with pytest.raises(ValueError, match=r"within \[2:8, 2:8\], .*NaN.*mask="):
        from_labels(da.ones((8, 8), chunks=4, dtype=int), stats={"a": st.Mean(image)})
    with pytest.raises(ValueError, match="no region"):
        from_labels(da.zeros((8, 8), chunks=4, dtype=int), background=0)


def test_a_statistic_of_whole_regions_is_refused_at_once(unreadable):
    with pytest.raises(ValueError, match="ClosePairs needs whole regions"):
        from_labels(unreadable((32, 32)), stats={"a": st.ClosePairs(2)})
