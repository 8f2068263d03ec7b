import matplotlib.pyplot as plt
import numpy as np
import pytest
from skimage.segmentation import find_boundaries

from rag_hier import Dendrogram, RegionGraph, plot
from rag_hier import stats as st


def tint(ax):
    """The colour of each pixel as one number."""
    return ax.images[-1].get_array()[..., :3].astype(int) @ [65536, 256, 1]


def assert_colors_follow(colors, labels):
    for axis in (0, 1):
        np.testing.assert_array_equal(
            np.diff(colors, axis=axis) != 0, np.diff(labels, axis=axis) != 0
        )


@pytest.mark.parametrize("count", [2, 12, 13, 60, 400])
def test_neighbours_have_different_colours(tiles, count):
    tree, image = tiles((20, 20))
    labels = tree.cut(count)
    assert_colors_follow(tint(plot.regions(labels, image)), labels)


def test_a_hub_differs_from_all_its_specks():
    labels = np.full((3, 61), 10**9)
    labels[1, 1::2] = np.arange(1, 31)
    assert_colors_follow(tint(plot.regions(labels)), labels)


def test_a_class_keeps_its_colour_and_the_background_has_none():
    first, second = plot.regions([[0, 1, 5]]), plot.regions([[5, 2, 3]], background=None)
    assert tint(first)[0, 2] == tint(second)[0, 0]
    assert first.images[-1].get_array()[0, :, 3].tolist() == [0, 255, 255]


def test_contours_lie_between_the_pixels():
    points = plot.contours([[1, 1, 2], [1, 1, 2], [3, 3, 3]]).lines[0].get_xydata()
    segments = points.reshape(-1, 3, 2)[:, :2].tolist()
    assert segments == [[[-0.5, 1.5], [2.5, 1.5]], [[1.5, -0.5], [1.5, 1.5]]]


def test_very_dense_contours_become_pixels():
    ax = plot.contours(np.arange(500 * 500).reshape(500, 500))
    assert not ax.lines and ax.images[0].get_array()[:-1, :-1, 3].all()


def test_a_strip_of_cuts_keeps_colours_from_one_to_the_next(tiles):
    tree, image = tiles((8, 8))
    strip = plot.cuts(tree, [1, 5, 6, 40], image)
    assert [ax.get_title() for ax in strip][:2] == ["1 region", "5 regions"]
    for ax, count in zip(strip, [1, 5, 6, 40], strict=True):
        assert_colors_follow(tint(ax), tree.cut(count))
    assert len(np.unique(tree.cut(6)[tint(strip[1]) != tint(strip[2])])) == 1


def test_slices_show_three_planes_to_scale(tiles):
    tree, volume = tiles((2, 3, 4))
    labels = tree.cut(7)
    strip = plot.slices(labels, volume, at=(1, 5, -1), spacing=(3, 2, 1), ax=plt.subplot())
    for ax, plane in zip(strip, [labels[1], labels[:, 5], labels[..., -1]], strict=True):
        assert_colors_follow(tint(ax), plane)
    assert [ax.get_aspect() for ax in strip] == [2, 3, 1.5]


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">u2", "i8", "f2", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,), (20,)])
def test_any_image_shows_from_dark_to_light(dtype, channels):
    image = np.zeros((2, 2, *channels), dtype)
    image[1] = 1
    ax = plt.Figure().add_subplot()
    shown = plot.contours(np.ones((2, 2), int), image, ax=ax).images[0].get_array()
    assert shown.shape == (2, 2, 3) and (shown[0] == 0).all() and (shown[1] > 0).all()


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([7, 7, 7], [128, 128, 128]),
        ([-1.7e308, 0, 1.7e308], [0, 128, 255]),
        ([1, np.nan, 0], [255, 255, 0]),
        ([np.inf, np.nan, np.nan], [255, 255, 255]),
    ],
)
def test_odd_values(row, expected):
    shown = plot.contours([[1, 1, 2]], [row]).images[0].get_array()
    np.testing.assert_allclose(shown[0, :, 0], expected, atol=1)


def test_channels_first():
    image = np.arange(18, dtype=np.uint8).reshape(3, 2, 3)
    shown = plot.contours(np.ones((2, 3)), image, channel_axis=0).images[0].get_array()
    np.testing.assert_array_equal(shown, np.moveaxis(image, 0, -1))


def test_saliency_and_density_show_their_values(tiles):
    tree, volume = tiles((2, 3, 3))
    values = tree.saliency_image()
    ax = plot.saliency(tree, volume, plane=(1, 3))
    for level in tree.heights:
        contours = find_boundaries(tree.cut(level=level)[:, 3])
        np.testing.assert_array_equal(ax.images[-1].get_array() > level, contours)
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(plot.density(values).images[0].get_array(), values[4])
    assert plot.density(np.full((2, 2), np.nan)).images[0].get_array().mask.all()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.regions([1, 2]), "2-D or 3-D"),
        (lambda: plot.regions([[0.5]]), "whole numbers"),
        (lambda: plot.regions([[1]], np.ones((2, 2))), "does not fit"),
        (lambda: plot.regions([[1]], plane=(0, 0)), "2-D"),
        (lambda: plot.regions([[[1]]], plane=(0, 1)), "index of plane"),
        (lambda: plot.slices([[1]]), "a volume"),
        (lambda: plot.slices([[[1]]], ax=plt.subplots(2)[1]), "one Axes or 3"),
        (lambda: plot.cuts(Dendrogram([0], []), [1]), "from_labels"),
        (lambda: plot.cuts(Dendrogram([0], [], graph=RegionGraph.from_labels([[1]])), []), "empty"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_markers_are_dots_and_strokes_in_the_colours_of_their_regions():
    germs = np.zeros((4, 5), np.uint8)
    germs[0], germs[2, 3] = 2, 1
    ax = plot.markers(germs, np.ones((4, 5)))
    strokes, tints = ax.images[-1].get_array(), plot.regions(germs).images[-1].get_array() / 255
    np.testing.assert_array_equal(strokes[..., 3] > 0, germs == 2)
    np.testing.assert_allclose(strokes[0, :, :3], tints[0, :, :3])
    assert ax.collections[0].get_offsets().tolist() == [[3, 2]]
    np.testing.assert_allclose(ax.collections[0].get_facecolors(), [tints[2, 3]])
    assert not len(plot.markers(0 * germs).collections[0].get_offsets())


def test_a_loaded_tree_is_drawn_although_its_own_statistic_cannot_merge(tiles, tmp_path):
    tree, image = tiles((3, 3))
    graph = tree.graph.with_stats(own=st.Statistic(image, collect=np.max, merge=np.maximum))
    Dendrogram(tree.parents, tree.scores, graph=graph).save(tmp_path / "tree")
    loaded = Dendrogram.load(tmp_path / "tree")
    assert [ax.get_title() for ax in plot.cuts(loaded, np.array([1, 4]))] == [
        "1 region",
        "4 regions",
    ]
    assert '"name":"tone"' in plot.explorer(loaded).html


@pytest.mark.parametrize("depth", [(), (3,)])
def test_a_hull_runs_round_the_corners_of_its_pixels(depth):
    labels = np.broadcast_to([[1, 1, 1], [1, 2, 2]], (*depth, 2, 3))
    stats = {"hull": st.ConvexHull(), "tone": st.Mean(labels)}
    graph = RegionGraph.from_labels(labels, stats=stats, spacing=(*depth, 2, 0.5))
    ax = plot.hull(graph, "hull", 0)
    corners = {(0, 0), (3, 0), (3, 1), (1, 2), (0, 2)}
    assert set(map(tuple, ax.patches[0].get_xy() + 0.5)) == corners
    assert (ax.images[-1].get_array()[..., 3] > 0).tolist() == [[1, 1, 1], [1, 0, 0]]
    assert '"name":"hull.area"' in plot.explorer(Dendrogram([2, 2, 2], [1], graph=graph)).html
    with pytest.raises(ValueError, match="not a ConvexHull"):
        plot.hull(graph, "tone", 0)
