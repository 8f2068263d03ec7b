"""Draw demo.png: the figure of ``rag-hier demo``, in few enough colours to stay small."""

import tempfile
from pathlib import Path

from PIL import Image

from rag_hier.cli import main

with tempfile.TemporaryDirectory() as folder:
    main(["demo", "-o", folder])
    with Image.open(Path(folder, "demo.png")) as figure:
        small = figure.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2000)
small.save(Path(__file__).with_suffix(".png"), optimize=True)
