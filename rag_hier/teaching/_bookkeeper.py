"""Give the plain loop the same statistics and scores as the compiled engine has."""

import itertools
from collections.abc import Sequence
from typing import Any

from rag_hier.criteria._program import pair_index, score_group
from rag_hier.criteria._scorer import Scorer
from rag_hier.stats._table import absorb_row


class Bookkeeper:
    """A `Scorer`, addressed by the nodes of a networkx graph whose nodes and edges have a row."""

    def __init__(self, scorer: Scorer, regions: Any) -> None:
        self.scorer, self._scoring, self._regions = scorer, scorer.scoring, regions

    def _row(self, node: int) -> int:
        return self._regions.nodes[node]["row"]

    def area(self, node: int) -> float:
        """The area of a region."""
        return self._scoring.regions.rows[self._row(node), 0]

    def rank(self, nodes: Sequence[int]) -> float:
        """The cost or hazard of some regions, in increasing order of node."""
        scoring, rows = self._scoring, [self._row(node) for node in nodes]
        scoring.members[: len(rows), 0] = rows
        for i, j in itertools.combinations(range(len(nodes) * self.scorer.reads_edges), 2):
            edge = self._regions.get_edge_data(nodes[i], nodes[j], {"row": self.scorer.no_edge})
            scoring.edges[pair_index(scoring, i, j), 0] = edge["row"]
        with self.scorer.naming_faults(dict(zip(rows, nodes, strict=True)).get):
            return score_group(scoring, len(nodes))

    def merge_regions(self, nodes: Sequence[int]) -> int:
        """Merge the statistics of some regions, and return the row that holds them."""
        keep, *others = map(self._row, nodes)
        for row in others:
            absorb_row(self._scoring.regions, keep, row)
        return keep

    def merge_edges(self, keep: int, gone: int) -> None:
        """Merge the statistics of one boundary into another's."""
        if self.scorer.reads_edges:
            absorb_row(self._scoring.boundaries, keep, gone)
