import numpy as np
import pytest

import rag_hier as rh
from rag_hier import stats as st

RNG = np.random.default_rng(0)
LABELS = RNG.integers(0, 12, (6, 7, 5))
IMAGE = RNG.random((*LABELS.shape, 3))
CLASSES = RNG.integers(0, 4, LABELS.shape)
SPACING = np.array([2.0, 1.0, 0.5])


def spread():
    return st.Statistic(
        IMAGE,
        collect=lambda x: [x.min(0), x.max(0)],
        merge=lambda a, b: [np.minimum(a[0], b[0]), np.maximum(a[1], b[1])],
        value=lambda state: state[1] - state[0],
    )


def box(inside):
    places = np.argwhere(inside)
    return np.r_[places.min(0) * SPACING, (places.max(0) + 1) * SPACING]


def quartile_shares(inside):
    edges = np.quantile(IMAGE, [0.25, 0.5, 0.75], axis=(0, 1, 2), method="inverted_cdf")
    codes = (IMAGE[inside][:, None] > edges).sum(1)
    return [np.bincount(column, minlength=4) / len(codes) for column in codes.T]


REGIONS = {
    "mean": (st.Mean(IMAGE), lambda m: IMAGE[m].mean(0)),
    "first": (st.Mean(np.moveaxis(IMAGE, -1, 0), channel_axis=0), lambda m: IMAGE[m].mean(0)),
    "sum": (st.Sum(CLASSES), lambda m: CLASSES[m].sum()),
    "min": (st.Min(IMAGE), lambda m: IMAGE[m].min(0)),
    "max": (st.Max(IMAGE[..., :1]), lambda m: IMAGE[m, 0].max()),
    "covariance": (st.Covariance(IMAGE + 1e6), lambda m: np.cov(IMAGE[m].T, ddof=0)),
    "variance": (st.Covariance(CLASSES), lambda m: CLASSES[m].var()),
    "centroid": (st.Centroid(), lambda m: np.argwhere(m).mean(0) * SPACING),
    "box": (st.BoundingBox(), box),
    "classes": (st.Histogram(CLASSES, 5), lambda m: np.bincount(CLASSES[m], minlength=5) / m.sum()),
    "spectrum": (st.Histogram(IMAGE), lambda m: IMAGE[m].sum(0) / IMAGE[m].sum()),
    "marginals": (st.Marginals(IMAGE, 4), quartile_shares),
    "spread": (spread(), lambda m: np.ptp(IMAGE[m], axis=0)),
    "squares": (
        st.Statistic(CLASSES, collect=lambda x: x @ x, merge=np.add),
        lambda m: CLASSES[m] @ CLASSES[m],
    ),
}
BOUNDARIES = {
    "mean": st.BoundaryMean(IMAGE),
    "min": st.BoundaryMin(IMAGE),
    "max": st.BoundaryMax(IMAGE),
    "bins": st.BoundaryHistogram(IMAGE[..., 0], 5, (0, 1)),
    "own": st.Statistic(CLASSES, collect=len, merge=lambda a, b: a + b, face="max"),
}


@pytest.mark.parametrize("name", REGIONS)
def test_collected_contracted_and_accumulated_values_match_numpy(name):
    statistic, reference = REGIONS[name]
    graph = rh.RegionGraph.from_labels(LABELS, stats={name: statistic}, spacing=SPACING)
    thirds = np.arange(12) % 3
    in_tree = graph.accumulate(name, [*(12 + thirds), 15, 15, 15, 15])
    leaves = np.array([reference(node == LABELS) for node in range(12)])
    groups = np.array([reference(group == LABELS % 3) for group in range(3)])
    assert graph[name].shape == leaves.shape
    np.testing.assert_allclose(graph[name], leaves, atol=1e-9)
    np.testing.assert_allclose(graph.contract(thirds)[name], groups, atol=1e-9)
    np.testing.assert_allclose(in_tree, [*leaves, *groups, reference(LABELS >= 0)], atol=1e-9)


def test_fused_boundaries_equal_those_collected_afresh():
    merged = rh.RegionGraph.from_labels(LABELS, stats=BOUNDARIES, spacing=SPACING).contract(
        np.arange(12) % 4
    )
    fresh = rh.RegionGraph.from_labels(LABELS % 4, stats=BOUNDARIES, spacing=SPACING)
    again = merged.with_stats(**BOUNDARIES)
    assert (merged.edges == fresh.edges).all()
    for name in ("length", *BOUNDARIES):
        np.testing.assert_allclose(merged[name], fresh[name])
        np.testing.assert_allclose(again[name], fresh[name])


def test_ready_values_merge_by_area():
    stats = {
        "classes": st.Histogram.from_values([[2, 0], [0, 50]]),
        "variance": st.Covariance.from_values([0, 0], means=[0, 4]),
        "product": st.Statistic.from_values([2, 5], merge=lambda a, b: a * b),
    }
    whole = rh.RegionGraph.from_edges(2, [], area=[1, 3], stats=stats).contract([0, 0])
    assert [whole[name][0].tolist() for name in stats] == [[0.25, 0.75], 3, 10]


def test_a_flat_region_has_even_shares_and_no_say_in_a_union():
    spectrum = st.Histogram([[[0, 0], [0, 0], [3, 1]]])
    graph = rh.RegionGraph.from_labels([[0, 1, 2]], stats={"s": spectrum})
    assert graph.contract([0, 0, 1])["s"].tolist() == [[0.5, 0.5], [0.75, 0.25]]
    assert graph.contract([0, 0, 0])["s"].tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize("common", [0, 1])
def test_marginals_tell_a_rare_value_from_a_common_one(common):
    image = np.full((10, 10), common)
    image[0, 0] = 1 - common
    shares = rh.RegionGraph.from_labels(image, stats={"m": st.Marginals(image)})["m"]
    assert (shares[0] * shares[1]).sum() == 0


def test_marginals_of_a_large_image_have_even_bins():
    image = np.random.default_rng(1).exponential(size=(512, 256, 2)).astype(np.float32)
    graph = rh.RegionGraph.from_labels(np.ones((512, 256), int), stats={"m": st.Marginals(image)})
    np.testing.assert_allclose(graph["m"], 1 / 8, atol=0.012)


def test_an_error_in_a_merge_function_reaches_the_user():
    stats = {"own": st.Statistic.from_values([1, 2], merge=lambda a, b: {}["oops"])}
    with pytest.raises(KeyError, match="oops"):
        rh.RegionGraph.from_edges(2, [], stats=stats).contract([0, 0])


def test_marginals_from_codes():
    marginals = st.Marginals.from_codes([[[0, 1], [2, 1], [2, 0]]], 3)
    graph = rh.RegionGraph.from_labels([[1, 1, 2]], stats={"bins": marginals})
    assert graph["bins"].tolist() == [[[0.5, 0, 0.5], [0, 1, 0]], [[0, 0, 1], [1, 0, 0]]]
