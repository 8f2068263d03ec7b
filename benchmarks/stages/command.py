"""The command in a new process, against the call in a running one. It may take 2 s longer."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import rag_hier as rh
from benchmarks.harness import Race

OUTPUTS = {
    "labels": ["-o", "out"],
    "all six outputs": [
        word
        for option in ("output", "overlay", "table", "tree", "linkage", "explorer")
        for word in (f"--{option}", "out")
    ],
}


def races(data):
    image, _ = rh.data.mosaic()
    peers = {"rh.segment": partial(rh.segment, image, n_regions=5)}
    with tempfile.TemporaryDirectory() as folder:
        rh.io.write_labels(Path(folder, "in.png"), image)
        for name, outputs in OUTPUTS.items():
            line = ["segment", "in.png", "--regions", "5", "--overwrite", "-q", *outputs]
            command = [sys.executable, "-m", "rag_hier", *line]
            ours = partial(subprocess.run, command, cwd=folder, check=True)
            yield Race(f"the command, {name}, 512²", ours, peers)
