"""The recipe for photographs."""

from rag_hier import features
from rag_hier.merging import agglomerate
from rag_hier.pipelines._contour._separation import COLOUR, GREY, Separation
from rag_hier.pipelines._contour._survey import survey
from rag_hier.pipelines._cutting import finish
from rag_hier.pipelines._request import Request
from rag_hier.pipelines._result import Segmentation

LEVEL = 0.45
"""With no count, regions stay apart above this chance: the best on the training photographs."""


def contour(request: Request) -> Segmentation:
    """Merge watershed regions, first those that a person is least likely to tell apart."""
    colours = features.lab(request.pixels, channel_axis=-1, mask=request.mask)
    criterion = Separation(GREY if colours.shape[-1] == 1 else COLOUR)
    tree = agglomerate(survey(colours, request), criterion, progress=request.progress)
    return finish(request, tree, len(tree.roots) + int((tree.heights > LEVEL).sum()))
