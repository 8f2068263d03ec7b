"""Files of format version 1 stay readable, and no change to one makes it unsafe to use.

``version-1.graph`` and ``version-1.tree`` were saved once from `make_graph` and `make_tree`.
Never save them again: they stand for the files that users have.
"""

import contextlib
import copy
from pathlib import Path

import numpy as np
import pytest

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.io._archive import read_archive, write_archive
from rag_hier.stats._custom import SavedStatistic

FILES = {kind: Path(__file__).with_name(f"version-1.{kind}") for kind in ("graph", "tree")}
LOADERS = {"graph": rh.RegionGraph.load, "tree": rh.Dendrogram.load}
LABELS = np.array([[3, 3, 7, 7, 0], [3, 9, 9, 7, 20], [11, 11, 9, 20, 20]])
TONES = np.arange(15).reshape(3, 5) ** 2 % 13
JUNK = None, True, -1, 0, 2, 3, 2**40, 0.5, float("nan"), "", "boundary", [], [0], [2, 2], [[]], {}
CRITERIA = cr.Ward("tone"), cr.BoundaryQuantile("profile"), cr.AverageDistance("pixels")
NUMBERS = -(2**40), -2, -1, 0, 1, 4, 5, 64, 2**31 - 1, 2**31


def make_graph():
    stats = {
        "tone": st.Mean(TONES),
        "spread": st.Covariance(np.dstack([TONES, LABELS])),
        "classes": st.Histogram(TONES % 3),
        "bins": st.Marginals(TONES, 2),
        "total": st.Sum(TONES),
        "low": st.Min(TONES),
        "high": st.Max(TONES),
        "centre": st.Centroid(),
        "box": st.BoundingBox(),
        "hull": st.ConvexHull(),
        "grain": st.OrientationTensor(TONES),
        "pixels": st.Sample(TONES, 3),
        "close": st.ClosePairs(2.5),
        "weight": st.BoundaryMean(TONES),
        "saddle": st.BoundaryMin(TONES),
        "peak": st.BoundaryMax(TONES),
        "profile": st.BoundaryHistogram(TONES, 4),
    }
    return rh.RegionGraph.from_labels(LABELS, stats=stats, background=0, spacing=(2, 0.5))


def make_tree():
    options = {"kind": "hazard", "seeds": [4, 0, 0, 0, 8], "forced": [True, False]}
    return rh.Dendrogram([6, 5, 6, 6, 5, 5, 6], [2.5, np.inf], graph=make_graph(), **options)


def test_a_version_1_graph_is_read_and_can_be_merged():
    loaded, fresh = rh.RegionGraph.load(FILES["graph"]), make_graph()
    assert loaded.node_labels.tolist() == [3, 7, 9, 11, 20] and loaded.spacing == (2, 0.5)
    assert loaded["total"].tolist() == [13, 25, 21, 13, 4]
    for groups in [0, 1, 2, 3, 4], [0, 1, 0, 0, 1]:
        old, new = (graph.contract(groups).to_arrays() for graph in (loaded, fresh))
        assert old[0] == new[0] and old[1].keys() == new[1].keys()
        for name, array in old[1].items():
            np.testing.assert_allclose(array, new[1][name], atol=1e-12, err_msg=name)


def test_a_version_1_tree_is_read():
    tree = rh.Dendrogram.load(FILES["tree"])
    assert tree.cut(2).tolist() == [[4, 4, 8, 8, 0], [4, 4, 4, 8, 8], [4, 4, 4, 8, 8]]
    assert tree.hazards.tolist() == [0, np.inf] and tree.forced.tolist() == [True, False]
    assert tree.attribute("total")[-2:].tolist() == [29, 47]


def places(node, path=()):
    """The path to every value of a JSON document."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def with_changed_header(header, arrays, rng):
    header, paths = copy.deepcopy(header), list(places(header))
    *above, key = paths[rng.integers(len(paths))]
    node = header
    for step in above:
        node = node[step]
    choices = st.__all__ if key == "kind" else JUNK
    node[key] = choices[rng.integers(len(choices))]
    if rng.random() < 0.1:
        del node[key]
    return header, arrays


def with_changed_array(header, arrays, rng):
    name = rng.choice(list(arrays))
    array, rest = arrays[name], {n: a for n, a in arrays.items() if n != name}
    if rng.random() < 0.6:
        is_float = array.dtype.kind == "f"
        number = rng.choice([*NUMBERS, np.nan, np.inf, 1e308] if is_float else NUMBERS)
        array = array.copy()
        array.flat[rng.integers(array.size)] = number.astype(array.dtype)
        return header, rest | {name: array}
    forms = [array[:-1], array[:0], array[::-1], array[..., 1:], array[None], array.T, array.max()]
    forms += [np.isfinite(array) * np.ones(1, dtype) for dtype in ("u1", ">i8", "u8", "f2", bool)]
    forms += [array.astype(str), None]
    form = forms[rng.integers(len(forms))]
    return header, rest | ({} if form is None else {name: form})


def use(loaded):
    """Send every array through the kernels that trust it."""
    graph = getattr(loaded, "graph", loaded)
    if graph is not None and not any(isinstance(s, SavedStatistic) for s in graph.stats.values()):
        assert graph.contract(np.arange(graph.n_nodes) // 2).area.sum() > 0
        for name in graph.stats if loaded is not graph else ():
            loaded.attribute(name)
        for criterion in CRITERIA:
            with contextlib.suppress(ValueError, TypeError):
                assert rh.agglomerate(graph, criterion).n_leaves == graph.n_nodes
    if loaded is not graph:
        assert loaded.cut(loaded.n_leaves).any()
        assert len(loaded.to_linkage()) == loaded.n_leaves - 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("n_trials", [60, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("change", [with_changed_header, with_changed_array])
@pytest.mark.parametrize("kind", FILES)
def test_a_changed_file_is_refused_or_safe_to_use(tmp_path, kind, change, n_trials):
    content, rng = read_archive(FILES[kind], kind), np.random.default_rng(n_trials)
    path, n_refused = tmp_path / "changed", 0
    for _ in range(n_trials):
        write_archive(path, kind, *change(*content, rng))
        try:
            loaded = LOADERS[kind](path)
        except ValueError as error:
            assert str(path) in str(error)
            n_refused += 1
        else:
            use(loaded)
    assert 0.3 * n_trials < n_refused < n_trials
