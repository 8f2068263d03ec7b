import json
import sys

import dask.array as da
import numcodecs
import numpy as np
import pytest
import tifffile
import zarr

from rag_hier.io import Image, read_image, read_labels, write_labels

LABELS = np.random.default_rng(0).integers(1, 200, (5, 300, 270), np.int32)
ENDINGS = ".tif", ".ome.tif", ".png", ".npy", ".zarr", ".ome.zarr"
GEO = {
    33550: (30.0, 20.0, 0.0),
    33922: (0.0, 0.0, 0.0, 288776.25, 9120760.75, 0.0),
    34735: (1, 1, 0, 3, 1024, 0, 1, 1, 1026, 34737, 4, 0, 3076, 0, 1, 9001),
    34737: "UTM|",
}


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("ending", "labels"),
    [(e, LABELS[0]) for e in ENDINGS] + [(e, LABELS[:3]) for e in ENDINGS if e != ".png"],
)
def test_labels_and_scale_come_back(tmp_path, ending, labels, lazy):
    path, spacing = tmp_path / f"é [a]{ending}", (2.5, 0.3, 0.07)[-labels.ndim :]
    blocks = da.from_array(labels, ((2, 1), (100, 170, 30), 200)[-labels.ndim :])
    write_labels(path, blocks if lazy else labels, like=Image(labels, None, spacing, "µm"))
    image = read_labels(path, lazy=lazy)
    np.testing.assert_array_equal(image.array, labels)
    if ending != ".npy":
        assert (image.spacing, image.unit) == (pytest.approx(spacing), "µm")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0, 255], "u1"),
        ([1, 256], "u2"),
        ([1, 65536], "u4"),
        ([1, 2**32], "u8"),
        ([-1, 32768], "i4"),
        ([1.0, 2.0], "u1"),
    ],
)
def test_the_type_is_wide_enough(tmp_path, values, dtype):
    write_labels(tmp_path / "a.tif", [values])
    written = tifffile.imread(tmp_path / "a.tif")
    assert (written.tolist(), written.dtype) == ([values], dtype)
    assert read_image(tmp_path / "a.tif").spacing is None


@pytest.mark.parametrize("shape", [(1, 1), (4, 1), (2, 1, 1), (3, 4, 3), (5, 6, 4)])
def test_a_tiny_image_keeps_its_shape(tmp_path, shape):
    for ending in ".tif", ".npy", ".zarr":
        write_labels(tmp_path / f"a{ending}", np.ones(shape, int))
        assert read_labels(tmp_path / f"a{ending}").array.shape == shape


@pytest.mark.parametrize(
    ("name", "labels", "message"),
    [
        ("a.jpg", [[1]], "alter the labels"),
        ("a.txt", [[1]], "unknown format"),
        ("a.png", [[65536]], "0 to 65,535"),
        ("a.png", [[-1]], "0 to 65,535"),
        ("a.png", LABELS, "volume"),
        ("a.tif", [[0.5]], "whole numbers"),
        ("a.tif", [1, 2], "2-D or 3-D"),
    ],
)
def test_a_lossy_or_narrow_format_is_refused(tmp_path, name, labels, message):
    with pytest.raises(ValueError, match=message):
        write_labels(tmp_path / name, labels)
    assert not list(tmp_path.iterdir())


def test_georeferencing_is_kept(tmp_path):
    types = {float: "d", int: "H", str: "s"}
    tags = [(code, types[type(value[0])], len(value), value) for code, value in GEO.items()]
    tifffile.imwrite(tmp_path / "in.tif", LABELS[0], extratags=[*tags, (42113, "s", 0, "7")])
    scene = read_image(tmp_path / "in.tif")
    assert (scene.spacing, scene.unit) == ((20, 30), "m")
    write_labels(tmp_path / "between.zarr", LABELS[1], like=scene)
    for like, void in (scene, "0"), (read_image(tmp_path / "between.zarr"), None):
        write_labels(tmp_path / "out.tif", LABELS[1], like=like)
        with tifffile.TiffFile(tmp_path / "out.tif") as file:
            assert {code: file.pages[0].tags.valueof(code) for code in GEO} == GEO
            assert file.pages[0].tags.valueof(42113) == void
    with pytest.warns(UserWarning, match="cannot keep the georeferencing"):
        write_labels(tmp_path / "out.png", LABELS[1], like=scene)
    with pytest.raises(ValueError, match="like has shape"):
        write_labels(tmp_path / "out.tif", LABELS, like=scene)


@pytest.mark.parametrize("ending", [".tif", ".npy", ".ome.zarr"])
def test_an_interrupted_write_leaves_the_old_labels(tmp_path, ending):
    def interrupt_at_the_end(block, block_id=None):
        if block_id[0] == 4:
            raise KeyboardInterrupt
        return block

    write_labels(path := tmp_path / f"a{ending}", LABELS[0])
    blocks = da.from_array(LABELS, (1, -1, -1)).map_blocks(interrupt_at_the_end, meta=LABELS)
    with pytest.raises(KeyboardInterrupt):
        write_labels(path, blocks)
    np.testing.assert_array_equal(read_labels(path).array, LABELS[0])
    write_labels(path, LABELS[1])
    np.testing.assert_array_equal(read_labels(path).array, LABELS[1])


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr" / "thesis.tex").touch()
    with pytest.raises(FileExistsError, match="other files"):
        write_labels(tmp_path / "a.zarr", LABELS)


def test_ome_zarr_is_written_to_the_specification(tmp_path):
    write_labels(tmp_path / "a.ome.zarr", LABELS[0], like=Image(LABELS[0], None, (2, 3), "um"))
    ome = json.loads((tmp_path / "a.ome.zarr" / "zarr.json").read_text())["attributes"]["ome"]
    assert ome["multiscales"][0]["axes"][0] == {"name": "y", "type": "space", "unit": "micrometer"}
    assert ome["multiscales"][0]["datasets"] == [
        {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2, 3]}]}
    ]
    assert zarr.open(tmp_path / "a.ome.zarr" / "0").metadata.dimension_names == ("y", "x")


def test_ome_zarr_from_bioformats_is_read(tmp_path):
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    level = {"path": "s0", "coordinateTransformations": [{"scale": [9, 1, 4, 3, 2]}]}
    image = zarr.create_group(tmp_path / "a", zarr_format=2).create_group("0")
    image.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]
    image.create_array("s0", data=LABELS[None, :, None])
    for lazy in False, True:
        read = read_image(tmp_path / "a", lazy=lazy)
        np.testing.assert_array_equal(read.array, np.moveaxis(LABELS, 0, -1))
        assert (read.channel_axis, read.spacing, read.unit) == (-1, (3, 2), "nm")


def test_a_pickled_zarr_is_never_decoded(tmp_path):
    options = {"zarr_format": 2, "compressors": numcodecs.Pickle()}
    zarr.create_array(tmp_path / "a", shape=(2, 2), dtype="u1", **options)
    with pytest.raises(ValueError, match="pickle"):
        read_image(tmp_path / "a")


def test_a_huge_image_opens_lazily_or_is_refused(tmp_path):
    array = zarr.create_array(tmp_path / "a", shape=(250_000,) * 2, chunks=(500, 500), dtype="f8")
    array[5, 7] = 9
    with pytest.raises(MemoryError, match="lazy=True"):
        read_image(tmp_path / "a")
    image = read_image(tmp_path / "a", lazy=True)
    assert image.array.chunksize == (2000, 2000)
    assert image.array[:10, :10].sum().compute() == 9


def test_a_missing_extra_gives_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(ImportError, match=r"pip install 'rag_hier\[dask\]'"):
        write_labels(tmp_path / "a.zarr", LABELS)
