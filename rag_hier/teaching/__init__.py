"""Agglomeration one step at a time, in plain Python, for reading and for the classroom."""

from rag_hier.teaching._candidates import Candidate, Candidates
from rag_hier.teaching._stepper import Stepper

__all__ = ["Candidate", "Candidates", "Stepper"]
