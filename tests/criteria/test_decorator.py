"""A researcher's own criterion, compiled and not."""

import math
import pickle

import numpy as np
import pytest
from numba.core import event
from scipy.stats import wasserstein_distance

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st

RNG = np.random.default_rng(0)
GREY, COLOUR = RNG.random((12, 12)), RNG.random((12, 12, 3))
LABELS = np.arange(36).reshape(6, 6).repeat(2, 0).repeat(2, 1)
STATS = {"tone": st.Mean(GREY), "lab": st.Mean(COLOUR), "spread": st.Covariance(GREY)}
GRAPH = rh.RegionGraph.from_labels(LABELS, stats=STATS | {"relief": st.BoundaryMean(GREY)})
U, V = GRAPH.edges.T
EITHER_WAY = pytest.mark.parametrize("compiled", [True, False])


@rh.criterion(kind="hazard")
def Contrast(a, b, edge, scale=10.0):
    """The difference of tone."""
    return abs(a.tone - b.tone) / scale


def assert_same(tree, other):
    assert tree.parents.tolist() == other.parents.tolist()
    np.testing.assert_allclose(tree.scores, other.scores, rtol=1e-9)


def test_a_one_liner_equals_the_built_in():
    tree = rh.agglomerate(GRAPH, Contrast(scale=1).hazard())
    assert_same(tree, rh.agglomerate(GRAPH, cr.DistanceOfMeans("tone")))


def test_it_is_an_ordinary_object():
    criterion = Contrast(scale=5) | cr.PoissonPoints(expected=2)
    assert repr(criterion) == "Contrast(scale=5) | PoissonPoints(expected=2)"
    assert Contrast(5).scale == 5
    assert Contrast.__doc__ == "The difference of tone."
    assert pickle.loads(pickle.dumps(criterion)) == criterion
    with pytest.raises(TypeError, match=r"Contrast.*scael"):
        Contrast(scael=5)
    with pytest.raises(TypeError, match="must be an instance"):
        rh.agglomerate(GRAPH, Contrast)


@pytest.mark.compiled
def test_a_sweep_and_a_combination_compile_nothing():
    rh.agglomerate(GRAPH, Contrast() | cr.PoissonPoints(expected=2))
    with event.install_recorder("numba:compile") as compilations:
        for scale in [1, 2.5, np.float32(3), np.int64(4)]:
            tree = rh.agglomerate(GRAPH, Contrast(scale) & cr.PoissonPoints(expected=scale))
            assert tree.n_merges == 35
    assert compilations.buffer == []


@EITHER_WAY
def test_views_show_numbers_arrays_and_sizes(compiled):
    @rh.criterion(kind="cost", compiled=compiled)
    def Everything(a, b, edge, weights=(1.0, 1.0, 1.0), power=2):
        colour = (np.abs(a.lab - b.lab) * np.asarray(weights)).sum()
        return colour + (a.tone + b.tone) ** power + a.area * b.area + edge.relief / edge.length

    lab, tone, weights = GRAPH["lab"], GRAPH["tone"], np.array([1.0, 2, 3])
    expected = np.abs(lab[U] - lab[V]) @ weights + (tone[U] + tone[V]) ** 3 + 16
    scores = Everything(weights, power=3).scores(GRAPH)
    np.testing.assert_allclose(scores, expected + GRAPH["relief"] / 2)


@EITHER_WAY
def test_union_and_prepare(compiled):
    @rh.criterion(kind="cost", compiled=compiled, prepare=lambda graph: {"unit": graph.area.sum()})
    def AddedError(a, b, edge, *, unit):
        whole = rh.union(a, b)
        return (whole.area * whole.spread - a.area * a.spread - b.area * b.spread) / unit

    assert_same(rh.agglomerate(GRAPH, AddedError()), rh.agglomerate(GRAPH, cr.Ward("tone") / 144))


def test_using_renames():
    graph = rh.RegionGraph.from_labels(LABELS, stats={"grey": st.Mean(GREY)})
    assert Contrast().using(tone="grey").scores(graph).tolist() == Contrast().scores(GRAPH).tolist()


@EITHER_WAY
def test_a_missing_statistic_is_named_with_those_present(compiled):
    @rh.criterion(kind="cost", compiled=compiled)
    def Hue(a, b, edge):
        return abs(a.hue - b.hue)

    with pytest.raises(ValueError, match=r"'hue'.*tone"):
        rh.agglomerate(GRAPH, Hue())


def test_reads_is_checked_before_any_call():
    @rh.criterion(kind="cost", reads=["hue"], compiled=False)
    def Hue(a, b, edge):
        pytest.fail("called")

    with pytest.raises(ValueError, match="'hue'"):
        rh.agglomerate(GRAPH, Hue())


@EITHER_WAY
def test_exceptions_reach_the_user(compiled):
    @rh.criterion(kind="cost", compiled=compiled)
    def Choosy(a, b, edge):
        if a.area + b.area > 40:
            raise LookupError("too large")
        return a.lab[int(a.area) // 9]

    with pytest.raises(LookupError):
        rh.agglomerate(GRAPH, Choosy())


@pytest.mark.parametrize(
    ("kind", "value"),
    [("cost", math.nan), ("cost", math.inf), ("probability", 1.5), ("hazard", -1.0)],
)
def test_a_bad_score_names_its_pair(kind, value):
    @rh.criterion(kind=kind, compiled=False)
    def Broken(a, b, edge):
        return value if a.area + b.area == 3 else 0.5

    chain = rh.RegionGraph.from_edges(3, [(0, 1), (1, 2)])
    with pytest.raises(ValueError, match=r"Broken\(\) gave .* nodes \(2, 3\)"):
        rh.agglomerate(chain, Broken())


@pytest.mark.compiled
def test_scipy_needs_compiled_false():
    def Earth(a, b, edge):
        return wasserstein_distance(a.lab, b.lab)

    with pytest.raises(TypeError, match="compiled=False") as error:
        rh.agglomerate(GRAPH, rh.criterion(kind="cost")(Earth)())
    assert len(str(error.value)) < 400
    ordered = np.sort(GRAPH["lab"])
    scores = rh.criterion(kind="cost", compiled=False)(Earth)().scores(GRAPH)
    np.testing.assert_allclose(scores, np.abs(ordered[U] - ordered[V]).mean(axis=1))


@pytest.mark.parametrize("options", [{}, {"neighbors": "all"}, {"arity": 3}], ids=str)
def test_batches(options):
    @rh.criterion(kind="cost", batch=True)
    def Distance(a, b, edge):
        assert a.lab.shape == (3,)
        return np.linalg.norm(b.lab - a.lab, axis=1)

    built_in = rh.agglomerate(GRAPH, cr.DistanceOfMeans("lab"), **options)
    assert_same(rh.agglomerate(GRAPH, Distance(), **options), built_in)


def test_regions_that_do_not_touch_need_apart():
    def Relief(a, b, edge):
        return edge.relief

    with pytest.raises(ValueError, match="apart="):
        rh.agglomerate(GRAPH, rh.criterion(kind="cost")(Relief)(), neighbors="all")
    tree = rh.agglomerate(GRAPH, rh.criterion(kind="cost", apart=9)(Relief)(), neighbors="all")
    assert_same(tree, rh.agglomerate(GRAPH, cr.Boundary("relief")))


@EITHER_WAY
def test_a_function_of_the_members(compiled):
    def total(members):
        area = 0.0
        for member in members:
            area += member.area
        return area

    def Size(a, b, edge):
        return a.area + b.area

    own = rh.criterion(kind="hazard", group=total, compiled=compiled)(Size)()
    built_in = rh.agglomerate(GRAPH, cr.PoissonPoints(density=1), arity=3)
    assert rh.agglomerate(GRAPH, own, arity=3).hazards.tolist() == built_in.hazards.tolist()


def test_typed_in_a_shell_with_a_helper_and_a_changing_global():
    shell = {"rh": rh, "gain": 1.0}
    exec("def gap(x, y): return gain * abs(x - y)", shell)
    exec("Gap = rh.criterion(kind='cost')(lambda a, b, edge: gap(a.tone, b.tone))", shell)
    before = shell["Gap"]().scores(GRAPH)
    shell["gain"] = 2.0
    assert shell["Gap"]().scores(GRAPH).tolist() == (2 * before).tolist()


def test_check_criterion_finds_each_fault():
    def diagnose(function, **options):
        return rh.check_criterion(GRAPH, rh.criterion(compiled=False, **options)(function)())

    assert rh.check_criterion(GRAPH, cr.Ward("tone"))
    assert "not symmetric" in repr(diagnose(lambda a, b, edge: a.tone, kind="cost"))
    assert "saturates" in repr(diagnose(lambda a, b, edge: 1.0, kind="probability"))
    falling = diagnose(lambda a, b, edge: -a.area - b.area, kind="cost", trend="grows")
    assert not falling
    assert falling.inversions == 34
