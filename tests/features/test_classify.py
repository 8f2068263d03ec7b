import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn import decomposition
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import scale

from rag_hier.features import PCA, Codebook, CorrespondenceAnalysis, classify

TRUTH = np.arange(1200).reshape(30, 40) // 400


def clouds(seed=0):
    """Three well separated clouds, on descriptors of very different scales."""
    centres = np.array([[0, 0, 0, 0], [10, 10, 0, 10], [20, 0, 10, 20]])
    return (centres[TRUTH] + np.random.default_rng(seed).random((30, 40, 4))) * [1, 1e3, 1e-3, 1]


@pytest.mark.parametrize("standardize", [False, True])
def test_pca_equals_scikit_learns(standardize):
    rng = np.random.default_rng(0)
    rows = (rng.random((200, 5)) @ rng.random((5, 5))).astype(np.float32).astype(float)
    expected = decomposition.PCA(3).fit_transform(scale(rows, with_std=standardize))
    found = PCA(3, standardize=standardize).fit_transform(rows.reshape(10, 20, 5))
    np.testing.assert_allclose(found.reshape(200, 3), expected, atol=1e-5)


def test_correspondence_analysis_keeps_chi_squared_distances_and_inertia():
    counts = np.random.default_rng(0).integers(1, 20, (30, 4))
    profiles, mean = counts / counts.sum(1, keepdims=True), counts.sum(0) / counts.sum()
    table = np.pad(counts, (0, 1))[None]  # with an empty pixel and an empty descriptor
    analysis = CorrespondenceAnalysis().fit(table)
    points = analysis.transform(table)[0]
    np.testing.assert_allclose(pdist(points[:-1]), pdist(profiles / np.sqrt(mean)), rtol=1e-5)
    expected = np.outer(counts.sum(1), mean)
    inertia = ((counts - expected) ** 2 / expected).sum() / counts.sum()
    assert analysis.variances_.sum() == pytest.approx(inertia)
    assert not points[-1].any()


@pytest.mark.parametrize("method", ["kmeans", "hierarchical"])
def test_clusters_are_found_and_keep_their_numbers_on_another_image(method):
    codebook = Codebook(3, method=method).fit(clouds())
    np.testing.assert_array_equal(codebook.predict(clouds()), TRUTH + 1)
    np.testing.assert_array_equal(codebook.predict(clouds(1)[20:]), 3)


def test_correspondence_analysis_ignores_brightness():
    spectra = np.array([[1, 2, 3], [3, 2, 1], [1, 4, 1]])[TRUTH]
    image = spectra * np.random.default_rng(0).uniform(1, 100, (30, 40, 1))
    classes = classify(image, 3, reduction=CorrespondenceAnalysis(2))
    assert len(np.unique(classes)) == len(np.unique(classes + 10 * TRUTH)) == 3


@pytest.mark.parametrize("method", [None, "lda", ExtraTreesClassifier(5)])
@pytest.mark.parametrize("reduction", ["pca", None])
def test_labels_come_back_as_classes(method, reduction):
    truth = np.array([7, 2, 900])[TRUTH]
    labels = np.where(np.arange(40) < 3, truth, 0)
    found = classify(clouds(), labels=labels, method=method, reduction=reduction)
    np.testing.assert_array_equal(found, truth)
    assert not hasattr(method, "classes_")


def test_lda_parts_classes_that_do_not_vary():
    found = classify([[0, 0, 5, 5, 0]], labels=[[1, 0, 2, 0, 0]])
    assert found.tolist() == [[1, 1, 2, 2, 1]]


@pytest.mark.parametrize("method", ["kmeans", "hierarchical"])
def test_there_are_no_more_classes_than_values(method):
    assert classify([[4, 9, 4, 4]], method=method).tolist() == [[1, 2, 1, 1]]
    assert classify([[4]], method=method).tolist() == [[1]]
    rounded = np.float32(0.7) + np.spacing(np.float32(0.7)) * TRUTH
    assert classify(rounded, method=method).max() == 1


def test_one_seed_gives_one_result():
    image = np.random.default_rng(0).random((120, 120, 2))
    first, again, other = (classify(image, rng=seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Codebook().predict(clouds()), "not fitted"),
        (lambda: PCA().fit(clouds()).transform(clouds()[..., :2]), "on 4 descriptors, not 2"),
        (lambda: CorrespondenceAnalysis().fit(-clouds()), "0 or more"),
        (lambda: classify(clouds(), 0), "n_classes"),
        (lambda: classify(clouds(), method="lda"), "needs labels"),
        (lambda: classify(clouds(), method="kmeans", labels=TRUTH), "takes no labels"),
        (lambda: classify(clouds(), labels=TRUTH > 0), "two classes"),
        (lambda: classify(clouds(), labels=TRUTH - 1), "a label"),
        (lambda: classify(clouds(), labels=TRUTH.T), "shape"),
        (lambda: classify(clouds(), reduction="ica"), "reduction"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
