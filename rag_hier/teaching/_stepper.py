"""An agglomeration that a student drives."""

from typing import Any

from rag_hier.criteria._criterion import Criterion
from rag_hier.graph._graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging._rules import Rules
from rag_hier.teaching._loop import Loop


class Stepper:
    """Agglomerate one merge at a time. It takes the options of `agglomerate`."""

    def __init__(self, graph: RegionGraph, criterion: Criterion, **options: Any) -> None:
        self.graph, self.criterion = graph, criterion
        self._loop = Loop(Rules.of(graph, **options), criterion)

    def run(self) -> Dendrogram:
        """Make all the remaining merges."""
        while (best := self._loop.best()) is not None:
            self._loop.fuse(best)
        return self.tree

    @property
    def tree(self) -> Dendrogram:
        """The merges so far."""
        merges, n = self._loop.merges, self.graph.n_nodes
        parent = {child: n + t for t, merge in enumerate(merges) for child in merge.nodes}
        parents = [parent.get(node, node) for node in range(n + len(merges))]
        ranks, forced = [merge.rank for merge in merges], [not merge.waits for merge in merges]
        return self._loop.rules.tree(self.criterion, parents, ranks, forced)
