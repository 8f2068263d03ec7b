"""Pictures of regions, graphs and trees, on matplotlib, and an explorer for the browser.

Every picture takes ``ax=`` and returns the axes that it drew on; ``ax.figure.savefig(path)``
saves it. Those that show an image take ``plane=(axis, index)`` for a volume.
"""

from rag_hier.plot._details import histogram, hull
from rag_hier.plot._explorer import Explorer, explorer
from rag_hier.plot._graph import graph
from rag_hier.plot._layout import layout
from rag_hier.plot._maps import density, saliency
from rag_hier.plot._markers import markers
from rag_hier.plot._regions import contours, cuts, regions, slices
from rag_hier.plot._tree import dendrogram, overview

__all__ = [
    "Explorer",
    "contours",
    "cuts",
    "dendrogram",
    "density",
    "explorer",
    "graph",
    "histogram",
    "hull",
    "layout",
    "markers",
    "overview",
    "regions",
    "saliency",
    "slices",
]
