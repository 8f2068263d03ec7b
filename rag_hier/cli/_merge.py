"""``rag-hier merge``."""

import dataclasses
import functools
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import rag_hier as rh
from rag_hier import stats as st
from rag_hier.cli import _inputs, _paths
from rag_hier.cli._expression import parse_criterion
from rag_hier.cli._report import with_progress
from rag_hier.cli._results import Results, where_to_cut
from rag_hier.cli._workers import block_progress, cluster
from rag_hier.graph._graph import MissingStatisticError
from rag_hier.io import Image
from rag_hier.io._read import ImageFile

_EXTRAS = "labels", "overlay", "table", "linkage", "explorer"
_OF_IMAGE = {
    "tone": lambda scene: st.Mean(scene.pixels),
    "colours": lambda scene: st.Marginals(scene.pixels),
    "texture": lambda scene: st.Marginals(scene.spectrum),
    "pixels": lambda scene: st.Sample(scene.pixels),
    "orientation": lambda scene: st.OrientationTensor(scene.slopes),
    "classes": lambda scene: st.Histogram(scene.classes()),
}
_OF_RELIEF = {
    "weight": lambda scene: st.BoundaryMean(scene.relief),
    "saddle": lambda scene: st.BoundaryMin(scene.relief),
    "peak": lambda scene: st.BoundaryMax(scene.relief),
    "profile": lambda scene: st.BoundaryHistogram(scene.relief),
}


def run(args: Namespace) -> None:
    """Agglomerate the fine regions by the criterion, and write the tree."""
    sources = [path for path in (args.superpixels, args.image, args.boundary) if path is not None]
    if args.boundary is None and args.image is None and None in (args.superpixels, args.criterion):
        raise ValueError("there is nothing to merge by: pass --image or --boundary")
    default = "Ward('tone')" if args.boundary is None else "Boundary('weight')"
    criterion = parse_criterion(args.criterion or default)
    makers = _statistics(repr(criterion), args)
    where = where_to_cut(args)
    for role in "labels", "overlay", "table":
        if getattr(args, role) is not None and not where:
            raise ValueError(f"--{role} needs a cut: pass --regions or --level")
    asked = {"tree": args.output} | {role: getattr(args, role) for role in _EXTRAS}
    [targets] = _paths.name_outputs(asked, [Path(sources[0])])
    _paths.prepare([targets], [*sources, args.mask], args.overwrite)

    results = Results(args)
    with cluster(args.scheduler), block_progress(args.scheduler is not None and not args.quiet):
        for source in with_progress([Path(sources[0])], "merging", args):
            scene = _Scene(args)
            _inputs.narrator(args)(f"  merging by {criterion!r}")
            tree = _agglomerate(scene.graph(makers), criterion, args)
            labels = tree.cut(**where) if where else None
            results.add(source, targets, scene.like, labels, tree, "region")
    results.close()


def _agglomerate(graph: Any, criterion: Any, args: Namespace) -> Any:
    fusion = {n: getattr(args, n) for n in ("neighbors", "all_pairs_at", "arity", "min_area")}
    try:
        return rh.agglomerate(graph, criterion, progress=False if args.quiet else None, **fusion)
    except MissingStatisticError:
        raise ValueError(
            f"--criterion reads a statistic that is not at hand: --image gives "
            f"{', '.join(_OF_IMAGE)}, and --boundary or --image gives {', '.join(_OF_RELIEF)}"
        ) from None


def _statistics(expression: str, args: Namespace) -> dict[str, Any]:
    """How to make the statistics that the criterion names, and the cheap ones in any case."""
    offered = dict(_OF_IMAGE) if args.image is not None else {}
    if args.image is not None or args.boundary is not None:
        offered |= _OF_RELIEF
    named = set(re.findall(r"'(\w+)'", expression))
    for name in sorted(named & {*_OF_IMAGE, *_OF_RELIEF} - set(offered)):
        source = "--image" if name in _OF_IMAGE else "--boundary or --image"
        raise ValueError(f"the statistic {name!r} needs {source}")
    return {name: make for name, make in offered.items() if name in {*named, "tone", "weight"}}


class _Scene:
    """The input images under one mask and one scale, and what is derived from them on demand."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._images = images = _load(args)
        scaled = [image for image in images.values() if image.spacing is not None]
        masks = [image.mask for image in images.values() if image.mask is not None]
        mask = functools.reduce(np.logical_and, masks) if masks else None
        shown = images.get("image") or images.get("boundary")
        first = (scaled or list(images.values()))[0]
        pixels = np.empty((*first.shape, 0)) if shown is None else _inputs.with_channels(shown)
        self.like = dataclasses.replace(first, array=pixels, channel_axis=-1, mask=mask)
        self.pixels = pixels
        self._grid: dict[str, Any] = {"spacing": self.like.spacing, "mask": mask}

    @functools.cached_property
    def relief(self) -> Any:
        if "boundary" in self._images:
            return self._images["boundary"].array
        return rh.features.gradient(self.pixels, channel_axis=-1, **self._grid)

    @functools.cached_property
    def spectrum(self) -> Any:
        return rh.features.granulometry(self.pixels, channel_axis=-1, **self._grid)

    @property
    def slopes(self) -> Any:
        grey = rh.features.tones(self.pixels, 1, channel_axis=-1, mask=self.like.mask)
        return rh.features.derivatives(grey[..., 0], **self._grid)

    def classes(self) -> Any:
        smooth = rh.features.smooth(self.spectrum, 6, **self._grid)
        return rh.features.classify(smooth, mask=self.like.mask, rng=self._args.seed)

    def graph(self, makers: dict[str, Any]) -> Any:
        options = {n: getattr(self._args, n) for n in ("background", "connectivity", "gap")}
        stats = {name: make(self) for name, make in makers.items()}
        return rh.RegionGraph.from_labels(self._fine(), stats=stats, **options, **self._grid)

    def _fine(self) -> Any:
        if "superpixels" in self._images:
            return self._images["superpixels"].array
        if "boundary" in self._images:
            return rh.partition.basins(self.relief, **self._grid)
        return rh.partition.superpixels(self.pixels, channel_axis=-1, **self._grid)


def _load(args: Namespace) -> dict[str, Image]:
    """The options on axes are for the image if there is one, and else for the boundary map."""
    files = {}
    if args.image is not None:
        files["image"] = _inputs.open_image(args.image, args)
    if args.boundary is not None:
        is_main = args.image is None
        files["boundary"] = (
            _inputs.open_image(args.boundary, args) if is_main else ImageFile(args.boundary)
        )
    if args.superpixels is not None:
        files["superpixels"] = ImageFile(args.superpixels, labels=True)
    images = {}
    for role, file in files.items():
        if args.scheduler is None:
            _inputs.check_room(
                file, "pass --scheduler, to work by blocks", describes_pixels=role == "image"
            )
        images[role] = image = _inputs.load(file, args, args.mask, args.scheduler is not None)
        _inputs.check_shape(file.path, image, next(iter(images.values())).shape)
        if role == "boundary" and image.channel_axis is not None:
            raise ValueError(f"{file.path} has several channels, and a boundary map has one")
        _inputs.describe(file.path, image, args)
    return images
