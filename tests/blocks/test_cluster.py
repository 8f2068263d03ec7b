"""On real worker processes, which listen on the loopback interface only."""

import os
import signal

import dask.array as da
import numpy as np
import pytest

import rag_hier as rh
from rag_hier import stats as st
from rag_hier.cli import main

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

IMAGE, TRUTH = rh.data.mosaic((600, 600), n_textures=3)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@rh.criterion(kind="hazard")
def Roughness(a, b, edge, scale=10.0):
    return abs(a.span - b.span) / scale + abs(a.tone - b.tone) / scale


def fatal_once(image, marker):
    """A Dask image whose middle block kills the worker that first reads it."""
    parent = os.getpid()

    def read(block, block_id=None):
        if block_id == (1, 1) and os.getpid() != parent and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    return da.from_array(image, 256).map_blocks(read, dtype=image.dtype)


def own_tree(image):
    span = st.Statistic(
        image,
        collect=lambda x: [x.min(), x.max()],
        merge=lambda a, b: [min(a[0], b[0]), max(a[1], b[1])],
        value=lambda state: state[1] - state[0],
    )
    fine = rh.partition.superpixels(da.from_array(IMAGE, 256), size=20)
    graph = rh.RegionGraph.from_labels(fine, stats={"span": span, "tone": st.Mean(image)})
    return rh.agglomerate(graph, Roughness(scale=5))


def test_a_users_code_runs_on_workers_and_survives_the_death_of_one(cluster, tmp_path):
    expected = own_tree(da.from_array(IMAGE, 256))
    labels = expected.cut(7).compute()
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        tree = own_tree(fatal_once(IMAGE, tmp_path / "killed"))
        rh.io.write_labels(tmp_path / "labels.zarr", tree.cut(7))
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(tree.parents, expected.parents)
    np.testing.assert_array_equal(tree.scores, expected.scores)
    np.testing.assert_array_equal(rh.io.read_labels(tmp_path / "labels.zarr").array, labels)


def test_the_command_gives_the_same_labels_here_and_on_a_cluster(cluster, tmp_path):
    rh.io.write_labels(tmp_path / "in.zarr", da.from_array(IMAGE, 256))
    found = []
    for name, address in ("here.zarr", []), ("there.ome.zarr", [cluster.scheduler_address]):
        paths = [str(tmp_path / "in.zarr"), "-o", str(tmp_path / name)]
        assert main(["segment", *paths, "--regions", "3", "--scheduler", *address]) == 0
        found.append(rh.io.read_labels(tmp_path / name).array)
    np.testing.assert_array_equal(*found)
    assert rh.metrics.matched_accuracy(found[0], TRUTH) > 0.95


def test_segment_survives_the_death_of_a_worker(cluster, tmp_path):
    expected = rh.segment(da.from_array(IMAGE, 256), n_regions=3).labels.compute()
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        result = rh.segment(fatal_once(IMAGE, tmp_path / "killed"), n_regions=3)
        client.restart_workers(list(client.nthreads())[:1])  # with the labels that it kept
        np.testing.assert_array_equal(result.labels, expected)
    assert (tmp_path / "killed").exists()
