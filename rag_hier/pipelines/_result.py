"""What `segment` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rag_hier.features._sample import distinct
from rag_hier.pipelines._table import region_table

if TYPE_CHECKING:
    from rag_hier.graph import RegionGraph
    from rag_hier.hierarchy import Dendrogram


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """The regions of an image, and the hierarchy that they were cut from.

    Attributes
    ----------
    labels : array of int
        The region of each pixel, counted from 1; 0 outside the mask. A Dask array if the image was.
    tree : Dendrogram
        Cut it again for finer or coarser regions.
    pixels : (*shape, channels) array of floats
        The image that was segmented.
    """

    labels: np.ndarray
    tree: Dendrogram
    pixels: np.ndarray

    @property
    def graph(self) -> RegionGraph:
        """The fine regions that are the leaves of `tree`, with their statistics."""
        assert self.tree.graph is not None
        return self.tree.graph

    @property
    def n_regions(self) -> int:
        """The number of distinct labels, 0 aside."""
        return int(np.count_nonzero(distinct(self.labels)))

    def table(self) -> dict[str, np.ndarray]:
        """Measure each region, in the units of `spacing`.

        Returns
        -------
        dict of arrays
            One entry per column and one row per label, as ``pandas.DataFrame`` takes them:

            - ``label``
            - ``area``: a volume in 3-D.
            - ``equivalent_diameter``: that of the disc or ball of the same size.
            - ``perimeter``: a surface in 3-D. It is Crofton's estimate of the smooth outline,
              holes and image border included, and not the length of the pixel staircase.
            - ``centroid_0``, ``centroid_1``, ...: along each axis, from the first pixel's centre.
            - ``mean``, or ``mean_0``, ``mean_1``, ... for several channels.
            - ``touches_border``: whether the edge of the image or of the mask cuts the region.
        """
        assert self.graph.spacing is not None
        return region_table(self.labels, self.pixels, self.graph.spacing)

    def __repr__(self) -> str:
        count, size = self.n_regions, "×".join(map(str, self.labels.shape))
        regions = "1 region" if count == 1 else f"{count} regions"
        return f"<Segmentation: {regions} in {size} pixels; tree of {self.graph.n_nodes} leaves>"
