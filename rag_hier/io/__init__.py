"""Read images with their scale and mask, and write label images that keep them."""

from rag_hier.io._image import Image
from rag_hier.io._read import read_image, read_labels
from rag_hier.io._write import write_labels

__all__ = ["Image", "read_image", "read_labels", "write_labels"]
