import numpy as np
import pytest
from scipy import ndimage as ndi
from skimage.morphology import ball, diamond, disk

from rag_hier.features import granulometry

OPERATIONS = ("opening", "closing", "erosion", "dilation")
TRIANGLE = np.array([[0, 0, 0], [1, 1, 0], [1, 1, 1]], bool)


def extreme(function, image, offsets, mask):
    """The maximum or minimum of image[x + offset], over the pixels of the mask."""
    reach = np.abs(offsets).max()
    padded = np.pad(np.where(mask, image, np.nan), reach, constant_values=np.nan)
    corners = offsets + reach
    return function.reduce([padded[tuple(map(slice, c, c + image.shape))] for c in corners])


def naive(image, footprints, mask=None):
    mask = np.ones(image.shape, bool) if mask is None else mask
    levels = [[image] * 4]
    for footprint in footprints:
        offsets = np.argwhere(footprint) - np.array(footprint.shape) // 2
        eroded = extreme(np.fmin, image, offsets, mask)
        dilated = extreme(np.fmax, image, -offsets, mask)
        opened = extreme(np.fmax, eroded, -offsets, mask)
        levels.append([opened, extreme(np.fmin, dilated, offsets, mask), eroded, dilated])
    steps = np.where(mask, np.abs(np.diff(levels, axis=0)), 0)
    return np.moveaxis(steps, (1, 0), (-2, -1)).reshape(*image.shape, -1)


def line(step, half):
    reach = half * np.abs(step)
    footprint = np.zeros(2 * reach + 1, bool)
    footprint[tuple((reach + np.outer(np.arange(-half, half + 1), step)).T)] = True
    return footprint


def repeated(footprint, times):
    total = np.ones((1,) * footprint.ndim, bool)
    for _ in range(times):
        total = ndi.binary_dilation(np.pad(total, 1), footprint)
    return total


def noise(shape):
    return np.random.default_rng(0).integers(0, 1000, shape).astype(np.float32)


CASES = [
    ("box", lambda r: np.ones((2 * r + 1,) * 2)),
    ("ball", disk),
    ((1, -1), lambda r: line((1, -1), r)),
    ((0, 1), lambda r: line((0, 1), r)),
    ((1, 2), lambda r: line((1, 2), (r + 1) // 2)),
    (diamond(1), diamond),
    (TRIANGLE, lambda r: repeated(TRIANGLE, r)),
    (np.ones((1, 3)), lambda r: np.ones((1, 2 * r + 1))),
    ("box", lambda r: np.ones((2 * r + 1,) * 3)),
    ("ball", ball),
    ((1, 0, -1), lambda r: line((1, 0, -1), r)),
]


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(("element", "footprint"), CASES)
def test_equals_the_definition(element, footprint, masked):
    flat = footprint(1).ndim == 2
    sizes = (1, 2, 5) if flat else (1, 2)
    shapes = [(70, 9), (4, 270), (1, 1), (3, 1)] if flat else [(10, 7, 8), (1, 2, 5)]
    for shape in shapes:
        image = noise(shape)
        mask = (image % 5 > 0) | (image == image.max()) if masked else None
        found = granulometry(image, sizes, elements=[element], operations=OPERATIONS, mask=mask)
        np.testing.assert_array_equal(found, naive(image, map(footprint, sizes), mask))


def test_default_order_is_channels_elements_operations_sizes():
    image = noise((3, 70, 270))
    found = granulometry(image, channel_axis=0).reshape(70, 270, 3, 5, 2, 4)
    for index, step in enumerate([(1, 0), (0, 1), (1, 1), (1, -1)], 1):
        expected = naive(image[2], [line(step, r) for r in (1, 2, 4, 8)])[..., :8]
        np.testing.assert_array_equal(found[:, :, 2, index].reshape(70, 270, 8), expected)


def test_openings_by_a_box_sum_to_scipys_top_hat():
    image = noise((40, 50))
    spectrum = granulometry(image, (1, 3, 12), elements="box", operations="opening")
    np.testing.assert_array_equal(spectrum.sum(-1), ndi.white_tophat(image, 25))


def test_binary_increments_are_set_differences():
    grains = ndi.gaussian_filter(noise((40, 40)), 2) > 500
    grains = np.pad(grains, 3)
    found = granulometry(grains, (1, 2), elements="ball", operations="opening")
    small, large = (ndi.binary_opening(grains, disk(r)) for r in (1, 2))
    np.testing.assert_array_equal(found, np.dstack([grains ^ small, small ^ large]))


def test_sizes_are_in_pixels_of_the_finest_axis():
    image = noise((20, 30))
    y, x = np.ogrid[-2:3, -6:7]
    footprints = {"box": np.ones((5, 13)), "ball": 9 * y**2 + x**2 <= 36, (1, 0): np.ones((5, 1))}
    for element, footprint in footprints.items():
        found = granulometry(
            image, [6], elements=[element], operations=OPERATIONS, spacing=(0.3, 0.1)
        )
        np.testing.assert_array_equal(found, naive(image, [footprint]))


def test_an_element_larger_than_the_image_flattens_it():
    image = noise((6, 7))
    found = granulometry(image, [10**9], elements=["box", "ball"], operations="opening")
    np.testing.assert_array_equal(found, np.dstack([image - image.min()] * 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": (2, 1)}, "rising"),
        ({"sizes": ()}, "rising"),
        ({"sizes": (0, 1)}, "a size"),
        ({"elements": "disc"}, "'ball'"),
        ({"elements": []}, "empty"),
        ({"elements": [(0, 0)]}, "non-zero step"),
        ({"elements": np.ones((2, 2))}, "odd sides"),
        ({"operations": "top-hat"}, "'opening'"),
        ({"operations": ()}, "'opening'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        granulometry(noise((8, 8)), **options)
