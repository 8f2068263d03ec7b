import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from skimage.measure import label

import rag_hier as rh
from rag_hier._checks import is_lazy
from rag_hier.metrics import matched_accuracy
from rag_hier.partition._superpixels import AFFORDABLE_HALO
from rag_hier.pipelines._table import region_table

pytestmark = pytest.mark.compiled

IMAGE, TRUTH = rh.data.mosaic((256, 256), n_textures=3)


def share_of_boundary(labels, lines):
    """On the seams before these rows and columns."""
    return np.mean([(x[lines - 1] != x[lines]).mean() for x in (labels, labels.T)])


def test_segment_agrees_with_memory_and_shows_no_seams():
    result = rh.segment(da.from_array(IMAGE, 90), n_regions=3)
    assert is_lazy(result.labels)
    labels, expected = result.labels.compute(), rh.segment(IMAGE, n_regions=3).labels
    assert matched_accuracy(labels, TRUTH) > matched_accuracy(expected, TRUTH) - 0.01
    assert label(labels).max() == result.n_regions == 3
    assert (pickle.loads(pickle.dumps(result)).tree.cut(3) == labels).all()
    table = result.table()
    for name, column in region_table(labels, IMAGE[..., None], (1.0, 1.0)).items():
        np.testing.assert_allclose(table[name], column)
    leaves, seams = result.graph.node_map.compute(), np.array([90, 180])
    assert share_of_boundary(leaves, seams) < 2 * share_of_boundary(leaves, np.arange(1, 256))


def test_a_mask_hides_whole_blocks_and_a_limit_widens_the_leaves(monkeypatch):
    monkeypatch.setitem(AFFORDABLE_HALO, 2, 16)  # so that they are drawn on a coarser grid
    mask = np.indices(IMAGE.shape).max(axis=0) >= 140
    image = da.from_array(np.where(mask, IMAGE, np.nan), 128)
    with dask.config.set({"rag_hier.max-leaves": 150}):
        result = rh.segment(image, n_classes=3, mask=da.from_array(mask, 100))
    assert ((result.labels > 0) == mask).all()
    assert matched_accuracy(result.labels, TRUTH, mask=mask) > 0.9
    assert result.graph.n_nodes < 250


def test_spectra_agree_with_memory(monkeypatch):
    monkeypatch.setattr("rag_hier.pipelines._spectral.MOST_PIXELS", 0)  # as in a large scene
    monkeypatch.setattr("rag_hier.pipelines._spectral.N_SUPERPIXELS", 300)
    rng, truth = np.random.default_rng(0), TRUTH[::2, ::2]
    scene = rng.random((4, 12))[truth] + rng.normal(0, 0.3, (*truth.shape, 12))
    options = {"method": "spectral", "n_classes": 3, "channel_axis": -1}
    labels, expected = (rh.segment(x, **options).labels for x in (da.from_array(scene, 70), scene))
    assert is_lazy(labels)
    assert matched_accuracy(labels, expected) > 0.999
    assert matched_accuracy(labels, truth) > 0.95


def test_an_image_too_large_for_memory_is_sent_to_dask():
    with pytest.raises(MemoryError, match="Dask array"):
        rh.segment(np.broadcast_to(np.uint8(0), (10**6, 10**6)))


def test_an_empty_mask_is_an_error():
    with pytest.raises(ValueError, match="mask is empty"):
        rh.segment(IMAGE, mask=da.zeros(IMAGE.shape))


def test_predictions_agree_with_memory():
    scribbles = np.where(np.random.default_rng(0).random(TRUTH.shape) < 0.01, 10 * TRUTH, 0)
    model = rh.Segmenter().fit(IMAGE, scribbles)
    mask = np.indices(IMAGE.shape).sum(axis=0) > 60
    labels = model.predict(da.from_array(IMAGE, 128), mask=mask)
    assert is_lazy(labels)
    assert (labels.compute() == model.predict(IMAGE, mask=mask)).mean() > 0.999
