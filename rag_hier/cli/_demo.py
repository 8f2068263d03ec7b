"""``rag-hier demo``."""

from argparse import Namespace
from pathlib import Path

import rag_hier as rh
from rag_hier.cli import _figures, _inputs, _paths
from rag_hier.cli._report import with_progress
from rag_hier.cli._trees import save_tree

_N_TEXTURES = 5
_FILES = {"figure": "demo.png", "explorer": "explorer.html", "labels": "labels.png"}
_FILES |= {"tree": "mosaic.tree"}
_STAMP = ".rag-hier-demo"  # the files beside it are a former demo's, and may be replaced


def run(args: Namespace) -> None:
    """Make a mosaic, segment it, and write the inputs, the results and a figure."""
    folder = Path(args.output)
    targets = {role: folder / name for role, name in _FILES.items()}
    samples = [{"labels": folder / name} for name in ("mosaic.png", "truth.png")]
    _paths.prepare([targets, *samples], [], args.overwrite or (folder / _STAMP).exists())
    (folder / _STAMP).touch()

    for _ in with_progress([Path("mosaic.png")], "segmenting", args):
        image, truth = rh.data.mosaic(n_textures=_N_TEXTURES)
        result = rh.segment(image, n_regions=_N_TEXTURES)
        for sample, array in zip(samples, (image, truth), strict=True):
            rh.io.write_labels(sample["labels"], array)
        rh.io.write_labels(targets["labels"], result.labels)
        save_tree(targets["tree"], result.tree, rh.io.Image(image), _N_TEXTURES)
        _figures.save(targets["figure"], rh.plot.overview(result.tree, image, _N_TEXTURES))
        _figures.write_explorer(targets["explorer"], result.tree, image, _N_TEXTURES, "mosaic.png")

    tell, accuracy = _inputs.narrator(args), rh.metrics.matched_accuracy(result.labels, truth)
    tell(f"Segmented a mosaic of {_N_TEXTURES} textures: {accuracy:.1%} of its pixels are right.")
    tell(f"  {targets['figure']}: the image, its regions and the dendrogram")
    tell(f"  {targets['explorer']}: open it in a browser, and slide through the cuts")
    tell("On an image of your own: rag-hier segment IMAGE -o labels.tif --overlay look.png")
