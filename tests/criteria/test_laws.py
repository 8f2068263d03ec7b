"""Every criterion, and some composites, through every law."""

import copy
import dataclasses
import functools
import pickle

import numpy as np
import pytest
from scipy import ndimage as ndi
from sklearn.linear_model import LogisticRegression

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.teaching import Stepper


def contrast(a, b, edge):
    return [np.abs(a.tone - b.tone).sum(-1)]


MATRIX = [[0.1, 0.6, 0.9], [0.6, 0, 0.5], [0.9, 0.5, 0.2]]
LEARNED = cr.Learned(LogisticRegression().fit([[0], [1]], [0, 1]), contrast)
PLAIN = [
    cr.Ward("tone"),
    cr.DistanceOfMeans("tone"),
    cr.SpectralAngle("tone"),
    cr.SmallerArea(),
    cr.Length(),
    cr.ClassMismatch("classes"),
    cr.ExcessMismatch("spectrum"),
    cr.TotalVariation("marginals"),
    cr.ChiSquare("marginals"),
    cr.ProbabilisticDistance("some", 0.4),
    cr.ProbabilisticDistance("grey", 0.3),
    cr.ProbabilisticDistance("classes", matrix=MATRIX),
    cr.AverageDistance("every"),
    cr.AverageDistance("grey"),
    cr.AverageDistance("classes"),
    cr.Orientation("grain"),
    cr.Orientation("grain", min_confidence=0.8),
    cr.Orientation("grain", pixelwise=True),
    cr.Disorientation("every", 0.1, weak=0.5),
    cr.Disorientation("some", 0.3, product=True),
    cr.SetDistance(3.1),
    cr.UniformPoints(4),
    cr.PoissonPoints(density=0.02),
    cr.PoissonLines(expected=3),
    cr.PoissonPlanes(density=0.1),
    cr.PoissonPlanes(expected=2, normal=[1, 2, 0]),
    cr.BooleanMarkers(2, expected=5),
    cr.BooleanMarkers([1, 2.5], density=0.01, weights=[3, 1], clip=True),
    cr.ExtinctionCDF("saddle"),
    cr.Boundary("contrast"),
    cr.BoundaryQuantile("bins", 0.3),
    cr.SingleLinkage("saddle"),
    cr.AverageLinkage("contrast"),
    cr.CompleteLinkage("peak"),
]
COMPOSITES = [
    cr.ClassMismatch("classes") | cr.PoissonPoints(expected=2) | cr.PoissonLines(expected=3),
    cr.ExtinctionCDF("saddle") & cr.BooleanMarkers(2, expected=5),
    cr.mixture([cr.SetDistance(3.1), cr.Orientation("grain")], [0.3, 0.7]),
    cr.maximum(cr.TotalVariation("classes"), cr.Ward("tone").as_probability(2)),
    cr.minimum(cr.AverageDistance("grey"), cr.PoissonLines(density=0.01).hazard()),
    cr.Ward("lab").using(lab="tone") / (1 + cr.Length() ** 0.5),
]


def fits(criterion, ndim):
    return ndim == 3 or not isinstance(criterion, cr.PoissonPlanes)


everywhere = pytest.mark.parametrize(
    ("criterion", "ndim"),
    [
        pytest.param(criterion, ndim, marks=[pytest.mark.compiled] * (ndim == 3))
        for criterion in [*PLAIN, LEARNED, *COMPOSITES]
        for ndim in (2, 3)
        if fits(criterion, ndim)
    ],
    ids=lambda value: repr(value)[:60],
)


@functools.cache
def scene(ndim):
    """Ragged regions, some in several pieces, on uneven pixels."""
    rng, shape = np.random.default_rng(ndim), (18, 21) if ndim == 2 else (5, 8, 9)
    noise = ndi.gaussian_filter(rng.random((14, *shape)), (0, *[1.5] * ndim))
    labels = np.unique(
        (noise - noise.mean(tuple(range(1, ndim + 1)), keepdims=True)).argmax(0),
        return_inverse=True,
    )[1]
    image = (rng.random((*shape, 3)) + rng.random((14, 3))[labels]) / 2
    return labels, collector(image)


def collector(image):
    """A function that makes the graph of some labels, with all the statistics."""
    ndim, grey, classes = image.ndim - 1, image[..., 0], image.argmax(-1)
    stats = {
        "tone": st.Mean(image),
        "classes": st.Histogram(classes),
        "spectrum": st.Histogram(image),
        "marginals": st.Marginals(image, 4),
        "some": st.Sample(image, 12),
        "every": st.Sample(image, None),
        "grey": st.Sample(grey.round(2), None),
        "grain": st.OrientationTensor(image[..., :ndim] - 0.5, weak=0.1),
        "saddle": st.BoundaryMin(grey),
        "peak": st.BoundaryMax(grey),
        "contrast": st.BoundaryMean(grey),
        "bins": st.BoundaryHistogram(grey, 8, (0, 1)),
    }
    return functools.partial(rh.RegionGraph.from_labels, stats=stats, spacing=(1.7, 1, 0.8)[-ndim:])


@functools.cache
def graph_of(ndim):
    labels, collect = scene(ndim)
    return collect(labels)


def leaves(criterion):
    return [leaf for operand in criterion.operands for leaf in leaves(operand)] or [criterion]


def test_the_list_has_every_criterion():
    public = {getattr(cr, name) for name in cr.__all__ if name[0].isupper()}
    assert public - {cr.Criterion} == {type(criterion) for criterion in [*PLAIN, LEARNED]}


@everywhere
def test_scores_are_symmetric_in_range_and_not_all_equal(criterion, ndim):
    labels, collect = scene(ndim)
    graph, reverse = graph_of(ndim), collect(labels.max() - labels)
    scores, order = criterion.scores(graph), np.lexsort(-reverse.edges.T)
    np.testing.assert_allclose(criterion.scores(reverse)[order], scores, atol=1e-12)
    assert 0 <= scores.min() < scores.max() <= (1 if criterion.is_probability else 1e6)


@everywhere
def test_merged_regions_score_as_if_collected_afresh(criterion, ndim):
    graph, collect = graph_of(ndim), scene(ndim)[1]
    tree = rh.agglomerate(graph, criterion)
    keeps_first_passes = any(isinstance(leaf, cr.ExtinctionCDF) for leaf in leaves(criterion))
    for count in (7, 3):
        afresh = criterion.scores(collect(tree.cut(n_regions=count)))
        merged = criterion.scores(graph.contract(tree.cut_nodes(n_regions=count)))
        np.testing.assert_allclose(merged, afresh, atol=1e-10)
        assert keeps_first_passes or tree.scores[1 - count] == pytest.approx(
            afresh.min(), abs=1e-10
        )


@pytest.mark.compiled
@everywhere
def test_the_engine_equals_the_stepper_and_keeps_the_promised_trend(criterion, ndim):
    graph = graph_of(ndim)
    on_edges = any(name in repr(criterion) for name in ("Linkage", "Boundary"))
    for options in [{}, *[{"neighbors": "all"}, {"arity": 3, "n_regions": 8}] * (not on_edges)]:
        fast = rh.agglomerate(graph, criterion, **options)
        plain = Stepper(graph, criterion, **options).run()
        assert fast.parents.tolist() == plain.parents.tolist()
        assert fast.scores.tolist() == plain.scores.tolist()
        if "arity" not in options and not criterion.can_invert(all_pairs=bool(options)):
            assert np.diff(fast.scores).min() >= -1e-12


@pytest.mark.compiled
@pytest.mark.parametrize(
    "criterion", [c for c in [*PLAIN, *COMPOSITES] if c.drift and fits(c, 2)], ids=repr
)
def test_its_drift_changes_no_merge_around_a_hub(criterion, monkeypatch):
    rng, labels = np.random.default_rng(0), np.zeros((36, 36), int)
    labels[1::3, 1::3] = np.arange(1, 145).reshape(12, 12)
    labels[2::3, 1::3] = labels[1::3, 1::3] + 200 * rng.integers(2, size=(12, 12))
    graph = collector(rng.random((36, 36, 3)))(labels)
    awake = rh.agglomerate(graph, criterion)
    monkeypatch.setattr("rag_hier.merging._hubs.HUB_DEGREE", 8)
    assert rh.agglomerate(graph, criterion).parents.tolist() == awake.parents.tolist()


@pytest.mark.parametrize("criterion", PLAIN, ids=repr)
def test_the_function_gives_the_same_as_plain_python(criterion):
    plain, graph = copy.copy(criterion), graph_of(2 if fits(criterion, 2) else 3)
    plain.rule = dataclasses.replace(criterion.rule, compiled=False)
    np.testing.assert_allclose(plain.scores(graph), criterion.scores(graph), atol=1e-12)


@pytest.mark.parametrize("criterion", [*PLAIN, LEARNED, *COMPOSITES], ids=lambda c: repr(c)[:60])
def test_pickling_and_repr_rebuild_it(criterion):
    twins = [pickle.loads(pickle.dumps(criterion))]
    twins += [] if criterion is LEARNED else [eval(repr(criterion), vars(cr))]
    graph = graph_of(2 if fits(criterion, 2) else 3)
    for twin in twins:
        assert twin.scores(graph).tolist() == criterion.scores(graph).tolist()
