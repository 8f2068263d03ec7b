"""Run notebooks again, and store them with small pictures. With no arguments, all of them."""

import base64
import io
import os
import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient
from PIL import Image

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))
SETTINGS = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
}
MAX_WIDTH = 900


def execute(path):
    """The notebook with fresh outputs. It runs in an empty folder, and any error is raised."""
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, record_timing=False, coalesce_streams=True)
        return client.execute(cwd=folder, env=os.environ | SETTINGS)


def shrink(data):
    """Store a drawing as a palette PNG, and a picture of many colours as a JPEG."""
    picture = Image.open(io.BytesIO(base64.b64decode(data.pop("image/png")))).convert("RGB")
    picture.thumbnail((MAX_WIDTH, 10 * MAX_WIDTH), Image.Resampling.LANCZOS)
    file, kind = io.BytesIO(), "jpeg"
    if np.mean(np.min(picture, axis=2) == 255) > 0.6:  # mostly white paper
        picture, kind = picture.quantize(256, Image.Quantize.MAXCOVERAGE), "png"
    picture.save(file, kind, optimize=True, quality=75)
    data[f"image/{kind}"] = base64.b64encode(file.getvalue()).decode()


def refresh(path):
    notebook = execute(path)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [o for o in cell.outputs if "compiling on" not in o.get("text", "")]
            for output in cell.outputs:
                if "image/png" in output.get("data", {}):
                    shrink(output.data)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in sys.argv[1:] or NOTEBOOKS:
        refresh(path)
