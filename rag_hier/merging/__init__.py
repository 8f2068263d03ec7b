"""The agglomerator: from a graph and a criterion to a dendrogram."""

from rag_hier.merging._agglomerate import agglomerate
from rag_hier.merging._diagnosis import check_criterion

__all__ = ["agglomerate", "check_criterion"]
