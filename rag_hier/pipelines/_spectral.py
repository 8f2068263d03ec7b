"""The recipe for scenes of many bands."""

from rag_hier import criteria as cr
from rag_hier import features, stats
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import count_from_gaps
from rag_hier.merging import agglomerate
from rag_hier.pipelines._counts import enough_superpixels
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation


def spectral(request: Request) -> Segmentation:
    """Merge superpixels by their mean spectra."""
    mask, spacing = request.mask, request.spacing
    spectra = features.tones(request.pixels, 10, channel_axis=-1, mask=mask)
    fine = enough_superpixels(spectra, 3, request)
    summaries = {"spectrum": stats.Mean(spectra)}
    graph = RegionGraph.from_labels(fine, stats=summaries, spacing=spacing, mask=mask)
    anywhere = 4 * request.n_classes if request.n_classes else None
    tree = agglomerate(graph, cr.Ward("spectrum"), all_pairs_at=anywhere, progress=request.progress)
    count = request.n_regions or request.n_classes
    count = count or count_from_gaps(tree, max_count=len(tree.roots) + 30)
    return Segmentation(tree.cut(count), tree, request.pixels)
