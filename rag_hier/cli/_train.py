"""``rag-hier train``."""

from argparse import Namespace

import numpy as np

import rag_hier as rh
from rag_hier.cli import _inputs, _paths
from rag_hier.cli._report import counted, with_progress


def run(args: Namespace) -> None:
    """Fit a `Segmenter` to the images, and save it."""
    paths = _paths.find_images(args.images)
    masks = _paths.companions([args.mask], paths)
    marked = _paths.companions(args.scribbles, paths)
    if len(set(marked)) < len(paths):
        raise ValueError(f"there are {len(paths)} images: give --scribbles for each, or a folder")
    [targets] = _paths.name_outputs({"model": args.output}, paths[:1])
    _paths.prepare([targets], [*paths, *masks, *marked], args.overwrite)

    images, scribbles = [], []
    for path, mask, marks in zip(paths, masks, marked, strict=True):
        file = _inputs.open_image(path, args)
        _inputs.check_room(file, "train on a crop of it", describes_pixels=True)
        images.append(_inputs.load(file, args, mask))
        scribbles.append(_inputs.load_labels(str(marks), images[-1].shape))
        _inputs.describe(path, images[-1], args)
    _check_alike(images)

    options = {"normalize": not args.calibrated, "spacing": images[0].spacing, "rng": args.seed}
    model = rh.Segmenter(channel_axis=-1, **options)
    for target in with_progress([targets["model"]], "training", args):
        pixels = [_inputs.with_channels(image) for image in images]
        model.fit(pixels, scribbles, mask=[image.mask for image in images])
        model.set_params(channel_axis=images[0].channel_axis).save(target)
    tell, n_marked = _inputs.narrator(args), sum(map(np.count_nonzero, scribbles))
    tell(f"learned classes {model.classes_.tolist()} from {counted(int(n_marked), 'marked pixel')}")
    tell(f"wrote {targets['model']}")


def _check_alike(images: list[rh.io.Image]) -> None:
    shapes = {
        np.round(np.divide(im.spacing or 1, min(im.spacing or [1])), 2).max() for im in images
    }
    if len(shapes) > 1:
        raise ValueError("the pixels of these images differ in shape; give one --spacing for all")
