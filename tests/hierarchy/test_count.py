import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from rag_hier import Dendrogram, RegionGraph
from rag_hier import stats as st
from rag_hier.hierarchy import count_from_gaps, count_from_spectrum


def chain(scores, **options):
    n = len(scores) + 1
    parents = np.r_[n, n + np.arange(n - 1), n + 1 + np.arange(n - 2), 2 * n - 2]
    return Dendrogram(parents, scores, **options)


@pytest.mark.parametrize("k", [2, 3, 7])
@pytest.mark.parametrize("by", ["ratio", "difference"])
def test_gaps_count_blobs(k, by):
    points = np.eye(k).repeat(30, axis=0) + np.random.default_rng(k).normal(0, 0.05, (30 * k, k))
    assert count_from_gaps(Dendrogram.from_linkage(linkage(points, "ward")), by=by) == k


def test_gaps_of_odd_trees():
    assert count_from_gaps(Dendrogram([0], [])) == count_from_gaps(chain([2, 2, 2])) == 1
    assert count_from_gaps(chain([0, 0, 3, 4])) == 3
    assert count_from_gaps(chain([1, 9, 10, 30]), max_count=3) == 2
    assert count_from_gaps(chain([40, 41, 900, 1000], kind="hazard")) == 3
    assert count_from_gaps(chain([1, 2, np.inf, np.inf], kind="hazard")) == 3
    assert count_from_gaps(chain([7, 1, 1.1, 5], forced=[1, 0, 0, 0])) == 2
    assert count_from_gaps(chain([-9, -1, 0]), by="difference") == 3
    with pytest.raises(ValueError, match="negative"):
        count_from_gaps(chain([-9, -1, 0]))


def with_classes(shares, area=None):
    stats = {"classes": st.Histogram.from_values(shares)}
    graph = RegionGraph.from_edges(len(shares), [], area=area, stats=stats)
    return chain(np.arange(len(shares) - 1), graph=graph)


@pytest.mark.parametrize(
    ("first", "count"), [([0.1, 0.9, 0.25, 0.75, 0.4, 0.6, 0.5], 1), ([0.1, 0.9] * 3, 2)]
)
def test_spectrum_of_two_classes(first, count):
    assert (
        count_from_spectrum(with_classes(np.c_[first, np.subtract(1, first)]), "classes") == count
    )


@pytest.mark.parametrize("seed", range(10))
def test_spectrum_matches_the_laplacian_of_the_pixels(seed):
    rng = np.random.default_rng(seed)
    shares, area = rng.dirichlet(np.full(6, 0.1), 20), rng.integers(1, 4, 20)
    alike = np.eye(6) + 0.1 * np.kron(np.eye(3), np.ones((2, 2)))
    pixels = shares.repeat(area, axis=0)
    links = pixels @ alike @ pixels.T
    laplacian = np.eye(len(links)) - links / np.sqrt(np.outer(links.sum(0), links.sum(0)))
    count = 1 + np.diff(np.linalg.eigvalsh(laplacian)).argmax()
    tree = with_classes(shares, area)
    assert count_from_spectrum(tree, "classes", similarity=alike) == count
    assert count_from_spectrum(tree, similarity=shares @ alike @ shares.T) == count


def test_spectrum_counts_textures_not_the_classes_in_them():
    rng = np.random.default_rng(0)
    texture = np.arange(3).repeat(200)
    classes = st.Histogram.from_values(np.eye(12)[4 * texture + rng.integers(4, size=600)])
    graph = RegionGraph.from_edges(600, [], stats={"classes": classes})
    places = rng.random((600, 1)) + 2 * texture[:, None]
    tree = Dendrogram.from_linkage(linkage(places, "ward"), graph=graph)
    assert count_from_spectrum(tree, "classes") == 3
    assert count_from_spectrum(tree, "classes", max_count=1) == 1


@pytest.mark.parametrize(
    "similarity", [[1, 2], np.eye(3), np.zeros((2, 2)), [[1, np.nan]] * 2, [[1, 0.5], [0, 1]]]
)
def test_bad_similarity(similarity):
    with pytest.raises(ValueError, match="similarity must"):
        count_from_spectrum(chain([1]), similarity=similarity)
