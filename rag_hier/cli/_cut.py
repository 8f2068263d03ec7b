"""``rag-hier cut``."""

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from rag_hier.cli import _inputs, _paths
from rag_hier.cli._results import Results, where_to_cut
from rag_hier.hierarchy import Dendrogram
from rag_hier.io import Image


def run(args: Namespace) -> None:
    """Write the labels of one cut of a saved tree."""
    asked = {"labels": args.output} | {r: getattr(args, r) for r in ("overlay", "table", "linkage")}
    [targets] = _paths.name_outputs(asked, [Path(args.source)])
    _paths.prepare([targets], [args.source, args.image], args.overwrite)
    tree = Dendrogram.load(args.source)
    image = _inputs.load_backdrop(args, tree.graph)
    labels = tree.cut(**where_to_cut(args))
    _inputs.narrator(args)(f"{args.source}: {tree!r}")
    results = Results(args)
    results.add(args.source, targets, _like(tree.graph, image), labels, tree, "region")
    results.close()


def _like(graph: Any, image: Image | None) -> Image:
    """The image under the tree's spacing, which may have come from an option and not a file."""
    spacing = None if set(graph.spacing) == {1} else graph.spacing
    if image is None:
        return Image(np.empty((*graph.shape, 0)), -1, spacing)
    if spacing in (None, image.spacing):
        return image
    return dataclasses.replace(image, spacing=spacing, unit=None)
