import numpy as np
import pytest

from rag_hier import Dendrogram
from rag_hier.io._archive import read_archive, write_archive


def test_a_loaded_tree_cuts_to_the_same_pixels(tree, tmp_path):
    tree.save(tmp_path / "tree.zip")
    loaded = Dendrogram.load(tmp_path / "tree.zip")
    np.testing.assert_array_equal(loaded.cut(4), tree.cut(4))
    np.testing.assert_array_equal(loaded.scores, tree.scores)
    np.testing.assert_array_equal(loaded.attribute("tone"), tree.attribute("tone"))


def test_hazards_seeds_and_forced_merges_survive(tmp_path):
    options = {"kind": "hazard", "seeds": [0, 2**40, 0], "forced": [True, False]}
    Dendrogram([3, 3, 4, 4, 4], [50, np.inf], **options).save(tmp_path / "tree")
    loaded = Dendrogram.load(tmp_path / "tree")
    assert loaded.graph is None and loaded.hazards.tolist() == [0, np.inf]
    assert loaded.cut(2).tolist() == [2**40, 2**40, 2**40 + 1]


def damaged(array, rng):
    """The array with one wrong value, or of the wrong shape or type."""
    if array.size and array.dtype.kind in "if" and rng.random() < 0.6:
        copy = array.astype(np.int64 if array.dtype.kind == "i" else float)
        copy.flat[rng.integers(copy.size)] = rng.choice([-2, -1, 0, 3, 12, 2**31, -(2**40)])
        return copy
    flat = array.ravel()
    return [flat[:-1], flat[:0], array[None], array.astype(str), array + 0.5][rng.integers(5)]


def test_a_tampered_file_is_refused_or_gives_a_sound_tree(tree, tmp_path):
    path, rng, refused = tmp_path / "tree", np.random.default_rng(tree.n_nodes), 0
    tree.save(path)
    header, arrays = read_archive(path, "tree")
    for name in list(arrays) * 3:
        write_archive(path, "tree", header, arrays | {name: damaged(arrays[name], rng)})
        try:
            loaded = Dendrogram.load(path)
        except ValueError as error:
            assert str(path) in str(error)
            refused += 1
        else:
            assert loaded.cut_nodes(4).max() == 4 and loaded.cut(4).max() <= 4
            assert len(loaded.saliency()) == loaded.graph.n_edges
            assert len(loaded.attribute("tone")) == loaded.n_nodes
    assert refused >= len(arrays)


def test_truncated_foreign_and_incomplete_files(tmp_path):
    path = tmp_path / "tree"
    Dendrogram([2, 2, 2], [1]).save(path)
    header, arrays = read_archive(path, "tree")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="truncated"):
        Dendrogram.load(path)
    for content in [("graph", header, arrays), ("tree", {}, arrays), ("tree", header, {})]:
        write_archive(path, *content)
        with pytest.raises(ValueError, match="not a tree"):
            Dendrogram.load(path)
