"""From an image to its regions in one call."""

from rag_hier.pipelines._result import Segmentation
from rag_hier.pipelines._segment import segment
from rag_hier.pipelines._supervised import Segmenter

__all__ = ["Segmentation", "Segmenter", "segment"]
