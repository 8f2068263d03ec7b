"""Print the time and the peak memory of whole jobs, each in a fresh process.

Name some text to run only the jobs that contain it.
"""

import os
import subprocess
import sys
import tempfile
import time

SET_UP = """
import numpy as np, rag_hier as rh
from rag_hier import criteria as cr, features as ft
rng = np.random.default_rng(0)
def tiled(*shape):
    tile = rh.data.mosaic(tuple(n // 4 for n in shape))[0]
    return np.pad(tile, [(0, 3 * n) for n in tile.shape], mode="symmetric")
def million():
    labels, noise = np.arange(10**6, dtype="i4").reshape(1000, -1), rng.random((2000, 2000), "f4")
    stats = {"tone": rh.stats.Mean(noise), "edge": rh.stats.BoundaryMean(noise)}
    return rh.RegionGraph.from_labels(labels.repeat(2, 0).repeat(2, 1), stats=stats)
def cloud(n):
    stats = {"x": rh.stats.Mean.from_values(rng.random((n, 3)))}
    return rh.RegionGraph.from_edges(n, [], stats=stats)
"""
DEMO = "from rag_hier.cli import main; main(['demo'])"
JOBS = {
    "import numpy": "import numpy",
    "import rag_hier": "import rag_hier",
    "demo, empty cache": f"import os; os.environ['NUMBA_CACHE_DIR'] = 'cache'; {DEMO}",
    "demo, warm": f"import os; os.environ['NUMBA_CACHE_DIR'] = 'cache'; {DEMO}",
}
JOBS |= {
    name: SET_UP + code
    for name, code in {
        "a million regions, Ward": "rh.agglomerate(million(), cr.Ward('tone'))",
        "a million regions, mean boundary": "rh.agglomerate(million(), cr.Boundary('edge'))",
        "all pairs, 10 points": "rh.agglomerate(cloud(10), cr.Ward('x'), neighbors='all')",
        "all pairs, 10,000 points": "rh.agglomerate(cloud(10_000), cr.Ward('x'), neighbors='all')",
        "contour density, 2048²": "rh.watershed.contour_density(ft.gradient(tiled(2048, 2048)))",
        "texture, 4096²": "rh.segment(tiled(4096, 4096))",
        "texture, 256³": "rh.segment(tiled(256, 256, 256))",
        "contour, 4096²": "rh.segment(tiled(4096, 4096), method='contour')",
        "contour, 256³": "rh.segment(tiled(256, 256, 256), method='contour')",
    }.items()
}


def run(code: str, folder: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of some Python code."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code], cwd=folder, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    print("| job | s | peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, code in JOBS.items():
            if any(text in name for text in sys.argv[1:] or [""]):
                seconds, megabytes = run(code, folder)
                print(f"| {name} | {seconds:.3g} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
