"""``rag-hier segment``."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import rag_hier as rh
from rag_hier.cli import _inputs, _paths
from rag_hier.cli._report import complain, with_progress
from rag_hier.cli._results import Results
from rag_hier.cli._workers import block_progress, cluster
from rag_hier.io import Image
from rag_hier.io._write import label_format

_EXTRAS = "overlay", "table", "tree", "linkage", "explorer"


def run(args: Namespace) -> int:
    """Segment each image. One that fails is reported, and the rest go on."""
    images = _paths.find_images(args.images)
    masks = _paths.companions([args.mask], images)
    scribbles = _paths.companions([args.scribbles], images)
    asked = {"labels": args.output} | {role: getattr(args, role) for role in _EXTRAS}
    targets = _paths.name_outputs(asked, images, args.format)
    _check_options(args, targets[0]["labels"])
    _paths.prepare(targets, [*images, *masks, *scribbles, args.model], args.overwrite)
    model = None if args.model is None else rh.Segmenter.load(args.model)

    jobs = dict(zip(images, zip(masks, scribbles, targets, strict=True), strict=True))
    results, n_failed = Results(args), 0
    with cluster(args.scheduler):
        for path in with_progress(images, "segmenting", args):
            try:
                _segment_file(path, *jobs[path], model, results, args)
            except Exception as error:
                if args.debug:
                    raise
                complain(error, about=path)
                n_failed += 1
    results.close()
    if n_failed and len(images) > 1:
        complain(f"{n_failed} of {len(images)} images failed")
    return 1 if n_failed else 0


def _check_options(args: Namespace, labels: Path) -> None:
    if args.format and not labels.name.lower().endswith(args.format):
        raise ValueError(f"--format {args.format} is for a folder, and {labels} names its own")
    for option in "method", "tree", "linkage", "explorer":
        if args.model is not None and getattr(args, option) is not None:
            raise ValueError(f"--model classifies pixels and builds no tree: leave out --{option}")


def _segment_file(
    path: Path,
    mask: Path | None,
    scribbles: Path | None,
    targets: _paths.Targets,
    model: Any,
    results: Results,
    args: Namespace,
) -> None:
    file = _inputs.open_image(path, args)
    if args.method == "spectral" and file.axes_guessed and file.n_channels == 1:
        raise ValueError("--method spectral needs bands: say which axis with --channel-axis")
    label_format(targets["labels"], file.ndim)
    lazy = _inputs.by_blocks(file, args)
    with block_progress(lazy and not args.quiet):
        image = _inputs.load(file, args, mask, lazy)
        marks = None if scribbles is None else _inputs.load_labels(scribbles, image.shape, lazy)
        _inputs.describe(path, image, args)
        labels, tree = _segment(image, marks, args) if model is None else _predict(model, image)
        has_classes = model is not None or marks is not None or args.classes is not None
        results.add(path, targets, image, labels, tree, "class" if has_classes else "region")


def _segment(image: Image, scribbles: Any, args: Namespace) -> tuple[Any, Any]:
    result = rh.segment(
        _inputs.with_channels(image),
        n_regions=args.regions,
        n_classes=args.classes,
        method=args.method or "texture",
        scribbles=scribbles,
        channel_axis=-1,
        spacing=image.spacing,
        mask=image.mask,
        rng=args.seed,
        progress=False if args.quiet else None,
    )
    return result.labels, result.tree


def _predict(model: Any, image: Image) -> tuple[Any, None]:
    model.set_params(channel_axis=-1, spacing=image.spacing)
    return model.predict(_inputs.with_channels(image), mask=image.mask), None
