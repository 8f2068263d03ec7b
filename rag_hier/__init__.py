"""Hierarchical texture and image segmentation on region adjacency graphs.

An image becomes a fine partition, the partition a `RegionGraph` with statistics, and
`agglomerate` fuses its regions by a criterion into a `Dendrogram`. `segment` does all of it.
The methods are those of Jeulin (2016) and Angulo & Jeulin (2007).

The public names are listed in ``__init__.pyi`` and imported when first used.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
