"""The recipe for textures."""

import numpy as np

from rag_hier import criteria as cr
from rag_hier import features, stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import count_from_gaps
from rag_hier.merging import agglomerate
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation


def texture(request: Request) -> Segmentation:
    """Merge superpixels by the histograms of their granulometries and colours."""
    where = {"mask": request.mask, "spacing": request.spacing}
    colours = features.tones(request.pixels, channel_axis=-1, mask=request.mask)
    spectrum = features.granulometry(colours[..., :1], channel_axis=-1, **where)
    summaries = {"texture": stats.Marginals(np.concatenate([spectrum, colours], axis=-1), 8)}
    fine = enough_superpixels(colours, 12, request)
    graph = RegionGraph.from_labels(fine, stats=summaries, **where)
    cost = cr.ChiSquare("texture") * cr.SmallerArea()
    if request.n_classes:
        tree = agglomerate(graph, cost, all_pairs_at=4 * request.n_classes)
    else:
        tree = agglomerate(graph, cost / cr.Length() ** 0.5, progress=request.progress)
    count = request.n_regions or request.n_classes or count_from_gaps(tree)
    return Segmentation(tree.cut(count), tree, request.pixels)
