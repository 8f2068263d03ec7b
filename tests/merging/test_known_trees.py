"""Trees that are known from elsewhere: the paper, SciPy, and cases worked by hand."""

import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st

DISTANCE, WARD, MISMATCH = cr.DistanceOfMeans("tone"), cr.Ward("tone"), cr.ClassMismatch("classes")
POINTS = np.random.default_rng(0).normal(size=(60, 3))


def weighted(n, edges, weights, **sizes):
    stats = {"weight": st.BoundaryMean.from_values(weights)}
    return rh.RegionGraph.from_edges(n, edges, stats=stats, **sizes)


def chain(tones, edges=None):
    edges = np.c_[: len(tones) - 1, 1 : len(tones)] if edges is None else edges
    return rh.RegionGraph.from_edges(len(tones), edges, stats={"tone": st.Mean.from_values(tones)})


def two_classes(shares):
    classes = st.Histogram.from_values([[share, 1 - share] for share in shares])
    return rh.RegionGraph.from_edges(len(shares), [], stats={"classes": classes})


def test_the_papers_seven_regions():
    graph = two_classes([0.1, 0.9, 0.25, 0.75, 0.4, 0.6, 0.5])
    tree = rh.agglomerate(graph, MISMATCH, neighbors="all")
    assert tree.scores == pytest.approx([0.3, 0.3, 0.435, 0.435, 0.5, 19 / 32])
    assert tree.cut_nodes(n_regions=3).tolist() == [1, 2, 1, 2, 1, 2, 3]


@pytest.mark.parametrize(
    ("arity", "scores"), [(2, [0.3, 0.3, 0.5, 769 / 1200]), (3, [0.65, 949 / 1200])]
)
def test_the_papers_five_regions(arity, scores):
    graph = two_classes([0.1, 0.9, 0.25, 0.75, 0.5])
    assert rh.agglomerate(graph, MISMATCH, neighbors="all", arity=arity).scores == pytest.approx(
        scores
    )


def test_the_product_over_pairs_is_not_the_common_class():
    @rh.criterion(kind="probability", compiled=False)
    def Pairwise(a, b, edge):
        return 1 - a.classes @ b.classes

    tree = rh.agglomerate(two_classes([0.1, 0.25, 0.5]), Pairwise(), neighbors="all", arity=3)
    assert tree.scores == pytest.approx([1 - 0.175])


@pytest.mark.parametrize(
    ("criterion", "method"), [(WARD, "ward"), (DISTANCE, "centroid")], ids=["ward", "centroid"]
)
def test_all_pairs_equals_scipy(criterion, method):
    tree, theirs = (
        rh.agglomerate(chain(POINTS), criterion, neighbors="all"),
        hierarchy.linkage(POINTS, method),
    )
    assert np.sort(tree.to_linkage()[:, :2]).tolist() == theirs[:, :2].tolist()
    assert (np.sqrt(2 * tree.scores) if method == "ward" else tree.scores) == pytest.approx(
        theirs[:, 2]
    )


@pytest.mark.parametrize("method", ["Single", "Average", "Complete"])
def test_linkages_equal_scipy(method):
    graph = weighted(
        len(POINTS), list(itertools.combinations(range(len(POINTS)), 2)), pdist(POINTS)
    )
    tree = rh.agglomerate(graph, getattr(cr, f"{method}Linkage")())
    np.testing.assert_allclose(tree.to_linkage(), hierarchy.linkage(POINTS, method.lower()))


@pytest.mark.parametrize(
    ("criterion", "second"),
    [(cr.AverageLinkage(), 4), (cr.CompleteLinkage(), 7), (cr.SingleLinkage(), 3)],
    ids=repr,
)
def test_edges_fuse(criterion, second):
    graph = weighted(3, [(0, 1), (0, 2), (1, 2)], [1, 3, 7], length=[1, 3, 1])
    assert rh.agglomerate(graph, criterion).scores.tolist() == [1, second]


@pytest.mark.parametrize(
    ("image", "distance"),
    [
        ([[0, 1]], 1),
        ([[[0] * 4, [1] * 4]], 2),
        (np.uint8([[0, 255]]), 255),
        (np.int8([[-128, 127]]), 255),
    ],
)
def test_any_channels_and_types(image, distance):
    graph = rh.RegionGraph.from_labels([[1, 2]], stats={"tone": st.Mean(image)})
    assert rh.agglomerate(graph, DISTANCE).scores.tolist() == [distance]


def test_geometry_after_a_merge():
    graph = rh.RegionGraph.from_labels([[1, 1, 2], [1, 1, 2]], stats={"centre": st.Centroid()})
    tree = rh.agglomerate(graph, cr.Length())
    assert tree.attribute("area").tolist() == [4, 2, 6]
    assert tree.attribute("centre")[-1].tolist() == [0.5, 1]


def test_inverted_heights():
    tree = rh.agglomerate(chain([0, 10, 1]), WARD)
    assert tree.scores == pytest.approx([40.5, 121 / 6])
    assert tree.heights.tolist() == [40.5, 40.5]
    assert tree.cut_nodes(n_regions=2).tolist() == [1, 2, 2]


def test_one_region():
    tree = rh.agglomerate(rh.RegionGraph.from_labels(np.ones((2, 2), int)), cr.Length())
    assert tree.scores.size == 0
    assert tree.cut(n_regions=1).tolist() == [[1, 1], [1, 1]]


def test_the_background_stays_apart():
    tree = rh.agglomerate(
        rh.RegionGraph.from_labels([[1, 1, 0, 0, 2, 2]], background=0), cr.Length()
    )
    assert tree.cut(level=np.inf).tolist() == [[1, 1, 0, 0, 2, 2]]


def test_components_stay_apart():
    tree = rh.agglomerate(chain([0, 5, 5.1, 20], [(0, 1), (2, 3)]), DISTANCE)
    assert tree.cut_nodes(n_regions=2).tolist() == [1, 1, 2, 2]
    with pytest.raises(ValueError, match="between 2 and 4"):
        tree.cut_nodes(n_regions=1)


def test_the_linkage_counts_leaves():
    graph = rh.RegionGraph.from_labels(
        [[1, 1, 1, 2, 2, 3]], stats={"weight": st.BoundaryMean.from_values([1, 2])}
    )
    assert rh.agglomerate(graph, cr.SingleLinkage()).to_linkage().tolist() == [
        [0, 1, 1, 2],
        [2, 3, 2, 3],
    ]


def test_ties_keep_the_count():
    tree = rh.agglomerate(weighted(9, np.c_[:8, 1:9], np.ones(8)), cr.AverageLinkage())
    assert [len(set(tree.cut_nodes(n_regions=k))) for k in range(1, 10)] == list(range(1, 10))


def test_specks_go_first_and_raise_no_height():
    tree = rh.agglomerate(chain([0, 1, 10, 11, 50]), WARD, min_area=2)
    assert tree.cut_nodes(n_regions=2).tolist() == [1, 1, 2, 2, 2]
    assert tree.heights[-1] == tree.scores[-1] < tree.scores[-2]


def test_seeds_and_bans():
    graph = chain([0, 1, 2, 9])
    assert rh.agglomerate(graph, WARD, seeds=[7, 0, 3, 0]).cut_nodes(n_regions=2).tolist() == [
        7,
        7,
        3,
        3,
    ]
    assert rh.agglomerate(graph, WARD, cannot_link=[(0, 2)]).cut_nodes(n_regions=2).tolist() == [
        1,
        1,
        2,
        2,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": 0}, "neighbors"),
        ({"neighbors": "any"}, "neighbors"),
        ({"arity": 1}, "arity"),
        ({"seeds": [1, 2]}, "each of 2000 nodes"),
        ({"cannot_link": [(0, 2000)]}, "cannot_link"),
        ({"min_area": np.nan}, "min_area"),
        ({"n_regions": 2001}, "between 1 and 2000"),
        ({"arity": 4, "neighbors": "all"}, "664,668,499,500 candidate groups.*lower arity"),
        ({"arity": 12, "neighbors": 9}, "connected groups of 12.*lower arity"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rh.agglomerate(chain(np.arange(2000)), WARD, **options)


def test_nan_names_its_edge():
    with pytest.raises(ValueError, match=r"NaN.*(edge|row) 1|(edge|row) 1.*NaN"):
        weighted(4, np.c_[:3, 1:4], [1, np.nan, 2])


def test_the_progress_bar(capsys):
    rh.agglomerate(chain(POINTS), WARD)
    assert "merging" not in capsys.readouterr().err
    rh.agglomerate(chain(POINTS), WARD, progress=True)
    assert "59/59" in capsys.readouterr().err
