"""The region adjacency graph: regions, their boundaries, and statistics of both."""

from rag_hier.graph._graph import RegionGraph

__all__ = ["RegionGraph"]
