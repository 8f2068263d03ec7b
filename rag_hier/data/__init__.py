"""Sample inputs that need no download: mosaics of textures, and toy graphs."""

from rag_hier.data._graphs import five_regions, meadow, seven_regions
from rag_hier.data._mosaic import mosaic

__all__ = ["five_regions", "meadow", "mosaic", "seven_regions"]
