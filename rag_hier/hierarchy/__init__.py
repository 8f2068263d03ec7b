"""The tree of merges: its cuts, attributes and exports."""

from rag_hier.hierarchy._dendrogram import Dendrogram

__all__ = ["Dendrogram"]
