"""Learn a merge criterion from images whose true regions are known."""

from rag_hier.learning._pairs import Pairs, training_pairs
from rag_hier.learning._train import train

__all__ = ["Pairs", "train", "training_pairs"]
