from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage as ndi
from sklearn.base import clone

import rag_hier as rh
from rag_hier.io._archive import read_archive, write_archive
from rag_hier.pipelines._supervised import _descriptors
from rag_hier.pipelines._supervised._spread import spread

VALUES = np.array([4, 9, 300])


def phases(seed, shares=(1 / 3, 2 / 3), shape=(72, 72)):
    """Three noisy tones, in blobs that fill the image up to these shares."""
    rng = np.random.default_rng(seed)
    field = ndi.gaussian_filter(rng.random(shape), 7)
    index = np.digitize(field, np.quantile(field, shares), right=True)
    return 40.0 * index + rng.normal(0, 8, shape), VALUES[index]


def some(truth, share=0.1):
    return np.where(np.random.default_rng(0).random(truth.shape) < share, truth, 0)


@pytest.fixture(scope="module")
def model():
    image, truth = phases(0)
    return rh.Segmenter().fit(image, some(truth))


@pytest.mark.parametrize(
    ("shares", "gain", "offset"),
    [((0.3, 0.7), 1e-30, 0), ((0.3, 0.7), 1e30, 1e32), ((0.75, 0.9), 1, 0), ((0.75, 0.9), 3, 500)],
)
def test_classes_survive_other_lighting_and_other_proportions(model, shares, gain, offset):
    image, truth = phases(1, shares, (60, 90))
    assert np.mean(model.predict(gain * image + offset) == truth) > 0.93


def test_an_image_of_one_class_is_not_stretched_into_three(model):
    image, truth = phases(1, (1, 1))
    np.testing.assert_array_equal(model.predict(image), truth)


def test_without_normalising_values_keep_their_meaning():
    rng = np.random.default_rng(0)
    dark, bright, other = rng.normal(0, 1, (3, 20, 20)) + np.reshape([0, 10, 10], (3, 1, 1))
    marks = np.ones((20, 20), np.uint8)
    found = rh.Segmenter(normalize=False).fit([dark, bright], [marks, 2 * marks]).predict(other)
    assert found.dtype == np.uint8
    assert (found == 2).all()


def test_one_class_may_hold_several_textures():
    def stripes(kinds):
        y, x = np.mgrid[:64, :192]
        waves = [np.sin(1.3 * y), np.sin(1.3 * x), np.sin(0.9 * (x + y))]
        index = np.take(kinds, x // 64)
        noise = np.random.default_rng(kinds).normal(0, 0.3, index.shape)
        return np.choose(index, waves) + noise, np.take([1, 1, 2], index)

    (image, truth), (other, expected) = stripes([0, 2, 1]), stripes([2, 1, 0])
    assert np.mean(rh.Segmenter().fit(image, some(truth, 0.02)).predict(other) == expected) > 0.93


def test_thin_lines_are_not_smoothed_away():
    truth = 1 + (np.arange(64) % 7 == 0) * np.ones((64, 1), int)
    image, other = truth + np.random.default_rng(0).normal(0, 0.1, (2, 64, 64))
    assert np.mean(rh.Segmenter().fit(image, some(truth)).predict(other) == truth) > 0.98


def test_a_volume_with_channels_spacing_and_a_mask():
    grey, truth = phases(0, shape=(10, 24, 24))
    image = np.stack([grey, -grey, np.ones_like(grey)])
    mask = np.broadcast_to(np.arange(24) > 3, truth.shape)
    segmenter = rh.Segmenter(channel_axis=0, spacing=(2, 1, 1))
    filled = [np.where(mask, image, fill) for fill in (np.nan, 1e9)]
    first, second = (segmenter.fit(x, some(truth), mask=mask).predict(x, mask=mask) for x in filled)
    np.testing.assert_array_equal(first, second)
    assert np.mean(first[mask] == truth[mask]) > 0.9
    assert not first[~mask].any()


def test_probabilities_are_shares_whose_largest_is_the_label(model):
    image, _ = phases(2)
    shares = model.predict_proba(image)
    np.testing.assert_allclose(shares.sum(axis=-1), 1, atol=1e-4)
    np.testing.assert_array_equal(VALUES[shares.argmax(axis=-1)], model.predict(image))


def test_tiles_change_nothing(model, monkeypatch):
    image, _ = phases(2, shape=(12, 330))
    whole = model.predict_proba(image)
    monkeypatch.setitem(_descriptors.SCALES, 2, _descriptors.SCALES[2]._replace(tile=110))
    np.testing.assert_allclose(model.predict_proba(image), whole, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 9)])
def test_flat_and_tiny_images(model, shape):
    assert np.isin(model.predict(np.zeros(shape)), VALUES).all()


def test_marks_that_no_descriptor_tells_apart():
    assert rh.Segmenter().fit([[5, 5]], [[1, 2]]).predict_proba([[5]]).tolist() == [[[0.5, 0.5]]]


def test_a_clone_is_unfitted_and_learns_the_same(model):
    image, truth = phases(0)
    twin = clone(model)
    assert not hasattr(twin, "classes_")
    found = twin.fit(image, some(truth)).predict_proba(image)
    np.testing.assert_array_equal(found, model.predict_proba(image))
    assert twin.set_params(rng=5).get_params()["rng"] == 5


@pytest.mark.parametrize("masked", [False, True])
def test_nothing_spreads_across_an_edge_or_a_gap_in_the_mask(masked):
    values, wall = np.float32([[[1], [0], [0], [0], [0]]]), np.arange(5)[None] == 2
    resistance = np.float32(0.5 + 1000 * wall * (not masked))
    spread(values, resistance, np.ones(2), ~wall if masked else None)
    assert values[0, 1, 0] > 0.3
    assert not values[0, 2:].any()


def test_a_loaded_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, (image, _) = rh.Segmenter.load(tmp_path / "model"), phases(3)
    np.testing.assert_array_equal(loaded.predict_proba(image), model.predict_proba(image))
    np.testing.assert_array_equal(loaded.classes_, VALUES)


def test_a_model_saved_in_the_first_format_still_works():
    """Its forest reads descriptors by position, so changing those needs a new format."""
    old = rh.Segmenter.load(Path(__file__).with_name("segmenter-v1.npz"))
    image, truth = phases(1)
    shares = old.predict_proba(image)
    assert np.mean(VALUES[shares.argmax(axis=-1)] == truth) > 0.85
    np.testing.assert_allclose(shares.mean(axis=(0, 1)), [0.2834, 0.4294, 0.2872], atol=2e-3)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("splits", lambda a: a + np.uint32([1000, 0, 0])),
        ("splits", lambda a: a * np.uint32([1, 1, 1000])),
        ("splits", np.ones_like),
        ("splits", lambda a: a.astype(np.int64)),
        ("splits", lambda a: a[:, :2]),
        ("roots", lambda a: a + np.uint32(10**6)),
        ("roots", lambda a: a[:0]),
        ("thresholds", lambda a: a[:-1]),
        ("thresholds", lambda a: a[0]),
        ("votes", np.zeros_like),
        ("weights", np.negative),
        ("units", np.zeros_like),
        ("axes", lambda a: a * np.nan),
        ("looks", lambda a: a[:, :1]),
        ("classes", lambda a: a[:2]),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, name, damage):
    model.save(tmp_path / "model")
    header, arrays = read_archive(tmp_path / "model", "segmenter")
    write_archive(tmp_path / "model", "segmenter", header, arrays | {name: damage(arrays[name])})
    with pytest.raises(ValueError, match="not a saved segmenter"):
        rh.Segmenter.load(tmp_path / "model")


def test_misuse_is_named(model, tmp_path):
    image, truth = phases(0)
    fresh = rh.Segmenter()
    for call, message in [
        (lambda: fresh.predict(image), "not fitted"),
        (lambda: fresh.save(tmp_path / "model"), "not fitted"),
        (lambda: fresh.fit(image, truth > 5), "2 classes or more"),
        (lambda: fresh.fit(image, np.arange(image.size).reshape(image.shape)), "limit of 100"),
        (lambda: fresh.fit(image, truth[1:]), "scribbles have shape"),
        (lambda: fresh.fit(image, truth / 7), "whole numbers"),
        (lambda: fresh.fit([image, image], [truth]), "2 images, 1 scribbles"),
        (lambda: fresh.fit([], []), "0 images"),
        (lambda: fresh.fit(np.dstack([image] * 3), truth), "channel_axis"),
        (lambda: model.predict(image[None]), "3-D with 1 channel"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
