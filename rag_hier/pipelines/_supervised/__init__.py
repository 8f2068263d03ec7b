"""Segmentation from examples: `scribbled` on one image, and `Segmenter` across images."""

from rag_hier.pipelines._supervised._scribbles import scribbled
from rag_hier.pipelines._supervised._segmenter import Segmenter

__all__ = ["Segmenter", "scribbled"]
