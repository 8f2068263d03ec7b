"""The tree of merges: its cuts, attributes and exports, and ways to choose where to cut it."""

from rag_hier.hierarchy._attributes import mumford_shah
from rag_hier.hierarchy._count import count_from_gaps, count_from_spectrum
from rag_hier.hierarchy._dendrogram import Dendrogram
from rag_hier.hierarchy._distances import cophenetic, cophenetic_correlation

__all__ = [
    "Dendrogram",
    "cophenetic",
    "cophenetic_correlation",
    "count_from_gaps",
    "count_from_spectrum",
    "mumford_shah",
]
