"""Compare a partition, or every cut of a tree, with one or several true partitions.

In every function, `truth` is a label image, or a list of them from several labellers. Every
value is a region, 0 too. `ignore` names the values of the truth that mean "unlabelled", and
`mask` is true on the pixels to score.
"""

from rag_hier.metrics._boundaries import BoundaryScores, boundary_precision_recall
from rag_hier.metrics._regions import (
    Variation,
    adjusted_rand,
    covering,
    matched_accuracy,
    mean_iou,
    probabilistic_rand,
    variation_of_information,
)
from rag_hier.metrics._tree import TreeScores

__all__ = [
    "BoundaryScores",
    "TreeScores",
    "Variation",
    "adjusted_rand",
    "boundary_precision_recall",
    "covering",
    "matched_accuracy",
    "mean_iou",
    "probabilistic_rand",
    "variation_of_information",
]
