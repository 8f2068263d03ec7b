"""The recipe for textures."""

import math
from typing import Any

from rag_hier.features._grid import relative_spacing
from rag_hier.features._sample import count_inside
from rag_hier.graph import RegionGraph
from rag_hier.partition import refine
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._texture._describe import Describer
from rag_hier.pipelines._texture._merge import Merger
from rag_hier.pipelines._texture._rebuild import recut
from rag_hier.pipelines._texture._seams import with_seams

WIDEST = {2: 10, 3: 8}
"""By dimension, the width of the superpixels of a large image."""
FEWEST = 400
"""A small image gets narrower superpixels, so as to have about this many."""


def texture(request: Request) -> Segmentation:
    """Merge superpixels into parts of one texture, refine their boundaries, and merge the parts."""
    mask, spacing, counts = request.mask, request.spacing, (request.n_regions, request.n_classes)
    describer = Describer.fit(request.pixels, mask, spacing)
    tones = describer.tones(request.pixels, mask)
    width = _width(request)
    fine = enough_superpixels(tones, width, request, compactness=width / 10)
    graph = RegionGraph.from_labels(fine, spacing=spacing, mask=mask)
    graph = describer.describe(graph, tones, mask)
    merger = Merger.of(graph)
    parts = merger.parts(graph, *counts, request.progress)
    if 4 * parts.max() <= graph.n_nodes:
        options: dict[str, Any] = {"channel_axis": -1, "spacing": spacing, "mask": mask}
        labels = refine(graph.paint(parts), tones, smoothness=0.7 * width, rounds=6, **options)
        graph, parts = recut(graph, parts, labels)
    graph = with_seams(graph, parts, tones)
    tree, count = merger.finish(graph, parts, *counts)
    return Segmentation(tree.cut(count), tree, request.pixels)


def _width(request: Request) -> float:
    """The width of the superpixels, in pixels of the finest axis."""
    ndim = len(request.shape)
    pixel = math.prod(relative_spacing(request.spacing, ndim))
    size = count_inside(request.shape, request.mask) * pixel
    return min(max((size / FEWEST) ** (1 / ndim), 4), WIDEST[ndim])
