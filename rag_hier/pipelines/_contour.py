"""The recipe for photographs."""

from rag_hier import criteria as cr
from rag_hier import features, stats
from rag_hier.graph import RegionGraph
from rag_hier.merging import agglomerate
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation


def contour(request: Request) -> Segmentation:
    """Merge superpixels by their colours and the strength of the contours between them."""
    mask, spacing = request.mask, request.spacing
    colours = features.tones(request.pixels, channel_axis=-1, mask=mask)
    relief = features.gradient(colours, channel_axis=-1, spacing=spacing, mask=mask)
    fine = enough_superpixels(colours, 8, request)
    summaries = {"colour": stats.Marginals(colours, 16), "edge": stats.BoundaryMean(relief)}
    graph = RegionGraph.from_labels(fine, stats=summaries, spacing=spacing, mask=mask)
    cost = cr.ChiSquare("colour") * cr.SmallerArea() ** 0.5
    if request.n_classes:
        tree = agglomerate(graph, cost, all_pairs_at=4 * request.n_classes)
    else:
        tree = agglomerate(graph, cost * cr.Boundary("edge"), progress=request.progress)
    count = request.n_regions or request.n_classes or max(len(tree.roots), min(12, tree.n_leaves))
    return Segmentation(tree.cut(count), tree, request.pixels)
