import csv
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy.cluster.hierarchy import is_valid_linkage

import rag_hier as rh
from rag_hier.cli._parser import METHODS
from rag_hier.pipelines._segment import RECIPES

GEO = {
    33550: (30.0, 20.0, 0.0),
    33922: (0.0, 0.0, 0.0, 5e5, 9e6, 0.0),
    34735: (1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, 9001),
}


def labels(path):
    return rh.io.read_labels(path).array


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_outputs_are_those_of_the_library(run, sample):
    said = run(
        "segment image.png -o out.tif --regions 3 --seed 4 --spacing 0.5 --unit um --tree out.tree "
        "--table out.csv --linkage out.npy --overlay out.png --explorer out.html"
    )
    result = rh.segment(sample[0], n_regions=3, spacing=0.5, rng=4)
    assert "64 x 80 (YX)" in said and "0.5 x 0.5 µm" in said and "found 3 regions" in said
    written = rh.io.read_labels("out.tif")
    np.testing.assert_array_equal(written.array, result.labels)
    assert (written.spacing, written.unit) == ((0.5, 0.5), "µm")
    np.testing.assert_array_equal(rh.Dendrogram.load("out.tree").parents, result.tree.parents)
    assert is_valid_linkage(np.load("out.npy"))
    areas = np.bincount(result.labels.ravel())[1:] / 4
    assert [float(row["area"]) for row in rows("out.csv")] == areas.tolist()
    assert PIL.Image.open("out.png").size == (256, 205)
    assert "<title>image.png</title>" in Path("out.html").read_text("utf-8")


def test_every_method_is_offered():
    assert set(METHODS) == set(RECIPES)


@pytest.mark.compiled
def test_one_picture_in_any_encoding_gives_the_same_regions(run, sample):
    grey, folder = sample[0], Path("in")
    folder.mkdir()
    PIL.Image.fromarray(grey * np.uint16(257)).save(folder / "deep.png")
    PIL.Image.fromarray(grey).convert("RGBA").save(folder / "opaque.png")
    indexed = PIL.Image.fromarray(255 - grey)
    indexed.putpalette(np.arange(256, dtype=np.uint8)[::-1].repeat(3).tobytes())
    indexed.save(folder / "palette.png")
    tifffile.imwrite(folder / "float.tif", grey / np.float32(255))
    run("segment image.png in -o out --regions 4")
    outputs = list(Path("out").iterdir())
    assert len(outputs) == 5
    for path in outputs:
        np.testing.assert_array_equal(labels(path), labels("out/image-labels.tif"), str(path))


@pytest.mark.parametrize(
    "array",
    [np.zeros((1, 1), "u1"), np.ones((1, 9, 3), "u1"), np.full((20, 20), 7, "u2"), np.eye(8) > 0],
    ids=["one pixel", "one row", "constant", "1-bit"],
)
def test_a_degenerate_picture_has_every_output(run, array):
    PIL.Image.fromarray(array).save("odd.png")
    run("segment odd.png -o o --overlay o --table o --tree o --linkage o --explorer o")
    assert labels("o/odd-labels.tif").min() == 1 and len(list(Path("o").iterdir())) == 6


@pytest.mark.compiled
def test_a_mask_and_transparency_leave_zeros(run, sample):
    opaque, chosen = np.indices(sample[0].shape) > 9
    PIL.Image.fromarray(np.dstack([sample[0], opaque * np.uint8(255)])).save("holed.png")
    PIL.Image.fromarray(chosen).save("mask.png")
    assert "masked" in run("segment holed.png --mask mask.png -o out.npy --classes 2")
    np.testing.assert_array_equal(np.load("out.npy") > 0, opaque & chosen)


@pytest.mark.compiled
def test_a_scene_keeps_its_place_through_segment_and_cut(run, sample):
    tags = [(code, "H" if code == 34735 else "d", len(v), v) for code, v in GEO.items()]
    tifffile.imwrite("scene.tif", sample[0], extratags=tags)
    assert "georeferenced" in run("segment scene.tif -o first.tif --tree scene.tree")
    run("cut scene.tree -o second.tif --regions 5 --table second.csv")
    for path in "first.tif", "second.tif":
        written = rh.io.read_labels(path)
        assert (written.metadata["geotiff"], written.spacing, written.unit) == (GEO, (20, 30), "m")
    assert [row["unit"] for row in rows("second.csv")] == ["m"] * 5
    assert "warning: x.png cannot keep" in run.attempt("segment scene.tif -o x.png").err


@pytest.mark.compiled
def test_a_time_series_asks_for_a_frame(run, sample):
    frames = np.stack([0 * sample[0], sample[0]])
    tifffile.imwrite("film.tif", frames, imagej=True, metadata={"axes": "TYX"})
    assert "--frame 0 (up to 1)" in run.refusal("segment film.tif -o out.tif")
    run("segment film.tif -o out.tif --frame 1 --regions 2")
    np.testing.assert_array_equal(labels("out.tif"), rh.segment(sample[0], n_regions=2).labels)


@pytest.mark.compiled
def test_the_axes_of_a_bare_volume_are_stated(run):
    np.save("cube.npy", np.random.default_rng(0).random((12, 14, 20)))
    assert "assumed: the axes of (12, 14, 20) are ZYX" in run("segment cube.npy -o a.tif")
    assert "PNG cannot hold a volume" in run.refusal("segment cube.npy -o a.png")
    assert "--channel-axis" in run.refusal("segment cube.npy -o b.tif --method spectral")
    assert "20 channels" in run("segment cube.npy -o b.tif --channel-axis -1")
    assert (labels("a.tif").shape, labels("b.tif").shape) == ((12, 14, 20), (12, 14))


@pytest.mark.compiled
def test_a_bad_file_does_not_stop_a_batch(run):
    Path("broken.png").write_bytes(Path("image.png").read_bytes()[:100])
    outcome = run.attempt("segment broken.png absent.png image.png -o out --table all.csv -q")
    assert (outcome.status, outcome.out) == (1, "")
    broken, absent, summary = outcome.err.splitlines()
    assert "broken.png" in broken and "absent.png" in absent and "2 of 3" in summary
    assert [path.name for path in Path("out").iterdir()] == ["image-labels.tif"]
    assert {row["file"] for row in rows("all.csv")} == {"image.png"}


@pytest.mark.compiled
def test_odd_names_stay_text(run):
    for name in "=1+1.png", "été [1] (b).png", "a\x1b[2J.png":
        Path(name).write_bytes(Path("image.png").read_bytes())
    said = run("segment =1+1.png 'été [1] (b).png' 'a\x1b[2J.png' -o 'ré [s]' --table t.csv")
    assert "\x1b" not in said and Path("ré [s]/été [1] (b)-labels.tif").exists()
    assert {"'=1+1.png", "été [1] (b).png"} < {row["file"] for row in rows("t.csv")}


def test_a_small_file_that_declares_a_huge_image_is_refused(run, sample):
    png = bytearray(imagecodecs.png_encode(sample[0]))
    png[16:24] = struct.pack(">II", 10**6, 10**6)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("huge.png").write_bytes(png)
    message = run.refusal("segment huge.png -o out.tif")
    assert "GB of memory" in message and "tiled TIFF or Zarr" in message


@pytest.mark.compiled
def test_scribbles_and_a_trained_model_give_the_marked_classes(run, sample):
    truth = 10 * sample[1]
    rh.io.write_labels("marks.png", truth * (np.indices(truth.shape) % 8 == 0).any(axis=0))
    assert "found 2 classes" in run("segment image.png --scribbles marks.png -o a.png")
    assert "[10, 20]" in run("train image.png --scribbles marks.png -o m.model")
    run("segment image.png --model m.model -o b.png")
    assert min((labels(path) == truth).mean() for path in ("a.png", "b.png")) > 0.9
    assert "no tree" in run.refusal("segment image.png --model m.model -o c.png --tree c.tree")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--regions 0", "--regions: needs a whole number from 1"),
        ("--regions 2 --classes 2", "not allowed with"),
        ("--regions 99999", "--regions must be between 1 and 5120"),
        ("--spacing nan", "positive numbers"),
        ("--spacing 1 2 3", "one number or 2"),
        ("--unit um", "--spacing"),
        ("--channel-axis 0", "leave out --channel-axis"),
        ("--mask absent.png", "absent.png: No such file"),
        ("--format png", "names its own"),
        ("--model truth.png", "truth.png is damaged"),
    ],
)
def test_a_bad_option_gets_one_line(run, options, message):
    assert message in run.refusal(f"segment image.png -o out.tif {options}")
    assert not Path("out.tif").exists()
