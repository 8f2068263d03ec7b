"""From an image to its regions in one call."""

from rag_hier.pipelines._result import Segmentation

__all__ = ["Segmentation"]
