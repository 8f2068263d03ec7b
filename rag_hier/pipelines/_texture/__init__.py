"""The recipe for textures."""

import math

import numpy as np

from rag_hier.graph import RegionGraph
from rag_hier.partition import refine
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._texture._describe import Describer
from rag_hier.pipelines._texture._merge import group, with_textures
from rag_hier.pipelines._texture._rebuild import recut, tree_through


def texture(request: Request) -> Segmentation:
    """Merge superpixels by their texture energies and colours, then refine the boundaries."""
    mask, spacing = request.mask, request.spacing
    describer = Describer.fit(request.pixels, mask, spacing)
    tones = describer.tones(request.pixels, mask)
    fine = enough_superpixels(tones, min(12, math.sqrt(tones[..., 0].size / 400)), request)
    graph = RegionGraph.from_labels(fine, spacing=spacing, mask=mask)
    counts = graph.area[:, None] / np.prod(spacing)
    graph = with_textures(graph, describer, describer.sums(tones, mask, graph.node_map) / counts)
    groups = group(graph, request.n_regions, request.n_classes, request.progress)
    count = int(groups.max())
    if 1 < count <= graph.n_nodes / 4:
        labels = refine(graph.paint(groups), tones, channel_axis=-1, spacing=spacing, mask=mask)
        graph, groups = recut(graph, groups, labels)
    tree = tree_through(graph, groups, apart=request.n_classes is not None)
    return Segmentation(tree.cut(count), tree, request.pixels)
