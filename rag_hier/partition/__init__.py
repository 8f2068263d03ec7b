"""Fine partitions: the small regions from which a hierarchy starts."""

from rag_hier.partition._basins import basins
from rag_hier.partition._flood import flood, from_classes
from rag_hier.partition._refine import refine
from rag_hier.partition._superpixels import superpixels

__all__ = ["basins", "flood", "from_classes", "refine", "superpixels"]
