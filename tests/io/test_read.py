import struct
import zlib

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL import ImageOps

from rag_hier.io import read_image, read_labels

RNG = np.random.default_rng(0)
GREY = RNG.integers(0, 256, (20, 24), np.uint8)
COLOURS = RNG.integers(0, 256, (256, 3), np.uint8)
RGB = COLOURS[GREY]
DEEP = RNG.integers(0, 2**16, (20, 24, 3), np.uint16)
STACK = RNG.integers(0, 256, (3, 5, 2, 20, 24), np.uint8)
HOLE = GREY > 40
ALPHA = HOLE * np.uint8(255)
RGBA = np.dstack([RGB, ALPHA])
FLOATS = GREY / np.float32(255)


def pillow(array, mode=None, **options):
    return lambda path: PIL.Image.fromarray(array).convert(mode).save(path, **options)


def indexed(palette, **options):
    picture = PIL.Image.fromarray(GREY)
    picture.putpalette(palette.tobytes())
    return lambda path: picture.save(path, **options)


def tiff(array, **options):
    return lambda path: tifffile.imwrite(path, array, **options)


def raw(content):
    return lambda path: path.write_bytes(content)


def npy(array):
    return lambda path: np.save(path, array)


def nodata(array, text):
    tags = [(42113, "s", 0, text)]
    return tiff(array, photometric="minisblack", planarconfig="contig", extratags=tags)


def with_mask_page(path):
    tifffile.imwrite(path, RGB, metadata=None)
    tifffile.imwrite(path, HOLE, subfiletype=4, photometric="mask", append=True, metadata=None)


SAME = {
    "grey.png": (pillow(GREY, dpi=(300, 300)), GREY),
    "bits.png": (pillow(HOLE), HOLE),
    "deep-grey.png": (pillow(DEEP[..., 0]), DEEP[..., 0]),
    "deep.png": (raw(imagecodecs.png_encode(DEEP)), DEEP),
    "opaque.png": (pillow(RGB, "RGBA"), RGB),
    "grey-in-colour.png": (pillow(GREY, "RGBA"), GREY),
    "palette.png": (indexed(COLOURS), RGB),
    "palette.gif": (indexed(COLOURS), RGB),
    "palette.bmp": (indexed(COLOURS), RGB),
    "palette.tif": (indexed(COLOURS), RGB),
    "colour.bmp": (pillow(RGB), RGB),
    "colour.webp": (pillow(RGB, lossless=True), RGB),
    "colour.ppm": (pillow(RGB), RGB),
    "deep.ppm": (raw(b"P6 24 20 65535\n" + DEEP.astype(">u2").tobytes()), DEEP),
    "misnamed.tif": (pillow(RGB, format="PNG"), RGB),
    "tiled.tif": (tiff(DEEP, tile=(16, 16), compression="lzw", byteorder=">"), DEEP),
    "planar.tif": (tiff(DEEP.transpose(2, 0, 1), photometric="rgb", byteorder=">"), DEEP),
    "white.tif": (tiff(255 - GREY, photometric="miniswhite"), GREY),
    "bits.tif": (tiff(HOLE), HOLE),
    "float.tif": (tiff(FLOATS, compression="zstd", resolution=(72, 72)), FLOATS),
    "cmyk.tif": (pillow(RGB, "CMYK"), RGB),
    "four-bands.tif": (tiff(np.dstack([RGB, GREY]), photometric="rgb"), np.dstack([RGB, GREY])),
    "lut.tif": (tiff(GREY, imagej=True, colormap=COLOURS.T * np.uint16(257)), GREY),
    "inches.tif": (tiff(GREY, imagej=True, resolution=(72, 72), metadata={"unit": "inch"}), GREY),
    "colour.npy": (npy(np.asfortranarray(DEEP.astype(">u2"))), DEEP),
    "one-channel.npy": (npy(GREY[None, ..., None]), GREY),
}
MASKED = {
    "alpha.png": pillow(RGBA),
    "grey-alpha.png": pillow(np.dstack([GREY, ALPHA])),
    "deep-alpha.png": raw(imagecodecs.png_encode(np.dstack([DEEP[..., 0], ALPHA]))),
    "palette.png": indexed(COLOURS, transparency=bytes(41)),
    "keyed.png": pillow(GREY * HOLE, transparency=0),
    "alpha.webp": pillow(RGBA, lossless=True),
    "alpha.tif": pillow(RGBA),
    "nan.npy": npy(np.where(HOLE, GREY, np.nan)),
    "one-band-void.tif": nodata(np.dstack([FLOATS, np.where(HOLE, FLOATS, -9999)]), "-9999"),
    "all-bands-zero.tif": nodata(np.dstack([ALPHA, 0 * ALPHA]), "0"),
    "mask-page.tif": with_mask_page,
}


@pytest.fixture
def saved(tmp_path):
    def save(name, write):
        write(path := tmp_path / f"été [1] {name}")
        return path

    return save


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", SAME)
def test_every_format_gives_the_saved_pixels(saved, name, lazy):
    write, expected = SAME[name]
    image = read_image(saved(name, write), lazy=lazy)
    assert (type(image.array) is np.ndarray) != lazy
    np.testing.assert_array_equal(np.asarray(image.array), expected, strict=True)
    assert image.channel_axis == (-1 if expected.ndim == 3 else None)
    assert image.spacing is image.unit is None
    assert image.mask is None or (lazy and image.mask.all())


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", MASKED)
def test_transparency_and_no_data_become_a_mask(saved, name, lazy):
    image = read_image(saved(name, MASKED[name]), lazy=lazy)
    np.testing.assert_array_equal(image.mask, HOLE)
    assert image.array.shape[2:] != (4,)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright(saved, orientation):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    for name in "turned.jpg", "turned.png", "turned.tif":
        path = saved(name, pillow(RGB, exif=exif))
        with PIL.Image.open(path) as picture:
            np.testing.assert_array_equal(read_image(path).array, ImageOps.exif_transpose(picture))


def test_a_cmyk_jpeg_is_rgb(saved):
    orange = np.full((8, 8, 3), (250, 120, 10), np.uint8)
    image = read_image(saved("ink.jpg", pillow(orange, "CMYK", quality=100)))
    np.testing.assert_allclose(image.array, orange, atol=2)


@pytest.mark.parametrize("unit", ["micron", "um", "\\u00B5m"])
def test_an_imagej_hyperstack(saved, unit):
    fields = {"axes": "TZCYX", "unit": unit, "spacing": 3}
    path = saved("stack.tif", tiff(STACK, imagej=True, resolution=(4, 2), metadata=fields))
    with pytest.raises(ValueError, match=r"time series of 3 frames.*frame=0 \(up to 2\)"):
        read_image(path)
    with pytest.raises(ValueError, match="frame=3 is out of range"):
        read_image(path, frame=3)
    image = read_image(path, frame=2)
    np.testing.assert_array_equal(image.array, STACK[2].transpose(0, 2, 3, 1))
    assert (image.spacing, image.unit) == ((3, 0.5, 0.25), "µm")


def test_ome_sizes_come_in_one_unit(saved):
    fields = {"axes": "TYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
    path = saved("time.ome.tif", tiff(STACK[0, :, 0], metadata=fields))
    image = read_image(path, axes="ZYX")
    assert (image.shape, image.spacing, image.unit) == ((5, 20, 24), (0.5, 0.25, 0.5), "µm")
    assert image.metadata["assumed"] == ["the step along Z is that along X"]


def test_mixed_pages_and_animations_ask_which(saved):
    pages = [PIL.Image.fromarray(array) for array in (RGB, GREY[:17])]
    mixed = saved("mixed.tif", pillow(RGB, save_all=True, append_images=pages[1:]))
    with pytest.raises(ValueError, match=r"2 separate images.*series=0"):
        read_image(mixed)
    np.testing.assert_array_equal(read_image(mixed, series=1).array, GREY[:17])
    film = saved("film.png", pillow(~RGB, save_all=True, append_images=pages[:1]))
    with pytest.raises(ValueError, match="frame=0"):
        read_image(film)
    np.testing.assert_array_equal(read_image(film, frame=1).array, RGB)


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((30, 40, 50), {}, (30, 40, 50)),
        ((30, 40, 50), {"channel_axis": 0}, (40, 50)),
        ((30, 40, 50), {"axes": "xyz"}, (50, 40, 30)),
        ((6, 30, 40, 2), {}, (6, 30, 40)),
        ((1, 1), {}, (1, 1)),
        ((30, 40, 6), {}, "channel_axis=-1 or axes=ZYX"),
        ((3, 30, 40), {}, "channel_axis=0 or axes=ZYX"),
        ((5, 6, 7, 8), {}, "name them with axes="),
        ((30, 40), {"axes": "YY"}, "one letter"),
        ((30, 40), {"channel_axis": 0}, "no axis of channels"),
        ((30,), {}, "not that of an image"),
        ((0, 5), {}, "not that of an image"),
    ],
)
def test_the_axes_of_a_bare_array(saved, shape, options, expected):
    path = saved("bare.npy", npy(np.zeros(shape, np.uint8)))
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read_image(path, **options)
    else:
        assert read_image(path, **options).shape == expected


@pytest.mark.parametrize("name", ["palette.png", "palette.tif", "grey-in-colour.png", "grey.png"])
def test_labels_are_the_stored_numbers(saved, name):
    np.testing.assert_array_equal(read_labels(saved(name, SAME[name][0])).array, GREY)


def test_transparent_labels_are_zero(saved):
    for name in "grey-alpha.png", "nan.npy":
        np.testing.assert_array_equal(read_labels(saved(name, MASKED[name])).array, GREY * HOLE)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.png", pillow(RGB), "colours"),
        ("a.jpg", pillow(GREY), "JPEG"),
        ("a.tif", tiff(FLOATS), "fractions"),
        ("a.npy", npy(FLOATS * 1j), "complex"),
        ("a.npy", npy(GREY.astype(object)), "objects"),
    ],
)
def test_what_cannot_be_labels_is_refused(saved, name, write, message):
    with pytest.raises(ValueError, match=message):
        read_labels(saved(name, write))


def test_a_small_file_that_declares_a_huge_image(saved):
    png = bytearray(imagecodecs.png_encode(GREY))
    png[16:24] = struct.pack(">II", 10**6, 10**6)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    huge = saved("huge.tif", tiff(GREY, compression="zlib", metadata=None))
    with tifffile.TiffFile(huge, mode="r+") as file:
        for tag in "ImageWidth", "ImageLength", "RowsPerStrip":
            file.pages[0].tags[tag].overwrite(10**6)
    for path in saved("huge.png", raw(png)), huge:
        with pytest.raises(MemoryError, match=r"needs about 3,000\.0 GB.*block by block"):
            read_image(path)
    assert PIL.Image.MAX_IMAGE_PIXELS is not None


TRUNCATED = {name: SAME[name][0] for name in ("deep.png", "palette.gif", "tiled.tif", "colour.npy")}
TRUNCATED["pages.tif"] = tiff(STACK[0, :, 0], compression="zlib", metadata=None)
TRUNCATED["imagej.tif"] = tiff(STACK[0], imagej=True)


@pytest.mark.parametrize("name", TRUNCATED)
def test_a_truncated_file_never_reads_as_another_image(saved, name):
    path = saved(name, TRUNCATED[name])
    content, whole = path.read_bytes(), read_image(path).array
    for size in range(0, len(content), len(content) // 40):
        path.write_bytes(content[:size])
        try:
            array = read_image(path).array
        except ValueError as error:
            assert f"{path} is damaged" in str(error)
        else:
            np.testing.assert_array_equal(array, whole)
