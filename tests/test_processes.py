"""What only a fresh process shows: the cache of compiled code, signals, threads and forks."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rag_hier

pytestmark = pytest.mark.slow
PACKAGE = Path(rag_hier.__file__).parent
COMPILING = "compiling on first use"
JOB = """
import numpy as np, rag_hier as rh
def job(dtype=float):
    image = np.arange(12).reshape(3, 4).astype(dtype) ** 2
    stats = {"tone": rh.stats.Mean(image)}
    graph = rh.RegionGraph.from_labels(np.arange(12).reshape(3, 4), stats=stats)
    return rh.agglomerate(graph, rh.criteria.Ward("tone")).cut(n_regions=2).ravel().tolist()
"""
PRINTED = JOB + "job(np.float32); print(job())"
RESULT = "[1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2]\n"


def start(code, root=PACKAGE.parent, **variables):
    environment = os.environ | {"PYTHONPATH": str(root)} | {k: str(v) for k, v in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", "-c", code], env=environment, **pipes)


def finish(process):
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return out, err


def test_import_loads_nothing_heavy():
    out, _ = finish(start("import sys, rag_hier; print(*sys.modules)"))
    assert not {"numba", "scipy", "matplotlib", "sklearn"} & set(out.split())


def test_the_life_of_a_cache(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "rag_hier", ignore=shutil.ignore_patterns("__pycache__"))
    where = {"root": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    together = [finish(process) for process in [start(PRINTED, **where) for _ in range(2)]]
    assert [out for out, _ in together] == [RESULT] * 2
    assert any(COMPILING in err for _, err in together)

    any_type = JOB + "print(*{str(job(t)) for t in ('u1', '>i4', 'f4', 'f2', float)})"
    assert finish(start(any_type, **where)) == (RESULT, "")

    source = tmp_path / "rag_hier/criteria/_distances.py"  # an upgrade changes a callee
    source.write_text(
        source.read_text("utf-8").replace("total += (p[c]", "total -= (p[c]"), "utf-8"
    )
    out, err = finish(start(PRINTED, **where))
    assert out != RESULT
    assert COMPILING in err


def test_nowhere_to_write(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "rag_hier", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in list(tmp_path.rglob("__init__.py")):
        folder.with_name("__pycache__").touch()  # a file stops even root from making the folder
    blocked = tmp_path / "rag_hier/__pycache__/home"
    homes = dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], blocked)
    assert finish(start(PRINTED, tmp_path, **homes))[0] == RESULT
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_threads_and_then_a_fork():
    code = """
import concurrent.futures as futures, multiprocessing, rag_hier as rh
image = rh.data.mosaic(n_textures=3)[0]
def job(_):
    return rh.segment(image, n_regions=3).labels.tobytes()
with futures.ThreadPoolExecutor(4) as pool:
    results = list(pool.map(job, range(4)))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(len(set(results + pool.map(job, range(2)))))
"""
    assert finish(start(code))[0] == "1\n"


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_compiled_loop():
    code = """
import signal, numpy as np, rag_hier as rh
signal.signal(signal.SIGINT, signal.default_int_handler)
def merge(n, progress):
    stats = {"x": rh.stats.Mean.from_values(np.random.default_rng(0).random((n, 100)))}
    graph = rh.RegionGraph.from_edges(n, [], stats=stats)
    rh.agglomerate(graph, rh.criteria.Ward("x"), neighbors="all", progress=progress)
merge(3, False)
merge(190_000, True)
"""
    with start(code) as process:
        try:
            seen = ""
            while "merging" not in seen and process.poll() is None:
                seen += process.stderr.read(1)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(2)
            process.send_signal(signal.SIGINT)
            err = process.communicate(timeout=60)[1]  # the whole job would take half an hour
        finally:
            process.kill()
    assert "merge_all_pairs" in err
    assert err.rstrip().endswith("KeyboardInterrupt")
