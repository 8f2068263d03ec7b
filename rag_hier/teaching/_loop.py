"""The merge loop as a textbook would give it. Tests hold the compiled engine equal to this."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import networkx as nx
from sortedcontainers import SortedList

from rag_hier.criteria._criterion import Criterion
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging._rules import Rules
from rag_hier.teaching._bookkeeper import Bookkeeper

Group = tuple[int, ...]


class Entry(NamedTuple):
    """A candidate, as the queue orders it: small regions first, then by rank, then by nodes."""

    waits: bool
    rank: float
    nodes: Group


class Loop:
    """Regions in a networkx graph, and their candidates in a sorted list.

    Attributes
    ----------
    regions : networkx.Graph
        The nodes are tree nodes. Each has a ``row`` of statistics and its set of ``leaves``; each
        edge has a ``row`` too.
    queue : SortedList of Entry
    merges : list of Entry
        Those made so far. Pass some to start from the state that they lead to.
    """

    def __init__(self, rules: Rules, criterion: Criterion, merges: Iterable[Entry] = ()) -> None:
        self.rules, self.criterion, self.regions = rules, criterion, nx.Graph()
        self.regions.add_nodes_from(
            (i, {"row": i, "leaves": {i}}) for i in range(rules.graph.n_nodes)
        )
        self.regions.add_edges_from(
            (u, v, {"row": e}) for e, (u, v) in enumerate(rules.pairs.tolist())
        )
        self.books = Bookkeeper(rules.scorer(criterion), self.regions)
        self.merges: list[Entry] = []
        for entry in merges:
            self.contract(entry)
        self._fill_queue()

    def best(self) -> Entry | None:
        """The candidate that goes next, if any."""
        if not self.queue or len(self.regions) <= self.rules.n_regions:
            return None
        return self._with_third(self.queue[0]) if self.rules.mixed else self.queue[0]

    def fuse(self, entry: Entry) -> None:
        """Replace some regions by their union, and their candidates by its."""
        was_everywhere, gone = self.everywhere, set(entry.nodes)
        new = self.contract(entry)
        for stale in [other for other in self.queue if not gone.isdisjoint(other.nodes)]:
            self.queue.remove(stale)
        self.queue.update(self._entries(self._groups_of(new)))
        if not self.queue or self.everywhere != was_everywhere:
            self._fill_queue()

    def contract(self, entry: Entry) -> int:
        """Give a new node the statistics and the neighbours of some regions, and drop them."""
        regions, members = self.regions, entry.nodes
        new = self.rules.graph.n_nodes + len(self.merges)
        regions.add_node(new, row=self.books.merge_regions(members), leaves=self.leaves(members))
        for member in members:
            for other in set(regions[member]) - {new, *members}:
                row = regions.edges[member, other]["row"]
                if regions.has_edge(new, other):
                    self.books.merge_edges(regions.edges[new, other]["row"], row)
                else:
                    regions.add_edge(new, other, row=row)
        regions.remove_nodes_from(members)
        self.merges.append(entry)
        return new

    def tree(self) -> Dendrogram:
        """The merges so far."""
        merges, n = self.merges, self.rules.graph.n_nodes
        parent = {child: n + t for t, merge in enumerate(merges) for child in merge.nodes}
        parents = [parent.get(node, node) for node in range(n + len(merges))]
        ranks, forced = [merge.rank for merge in merges], [not merge.waits for merge in merges]
        return self.rules.tree(self.criterion, parents, ranks, forced)

    def entry(self, group: Iterable[int]) -> Entry:
        """Score some regions."""
        nodes = tuple(sorted(group))
        small = min(map(self.books.area, nodes)) < self.rules.min_area
        return Entry(not small, self.books.rank(nodes), nodes)

    def leaves(self, group: Iterable[int]) -> set[int]:
        """The nodes of the initial graph that make up some regions."""
        return set().union(*(self.regions.nodes[node]["leaves"] for node in group))

    def allows(self, group: Iterable[int]) -> bool:
        """Whether neither seeds nor bans keep these regions apart."""
        leaves = self.leaves(group)
        seeds = set() if self.rules.seeds is None else {self.rules.seeds[i] for i in leaves} - {0}
        return len(seeds) < 2 and not any(map(leaves.issuperset, self.rules.cannot_link.tolist()))

    @property
    def everywhere(self) -> bool:
        """Whether regions may now merge without being neighbours."""
        return len(self.regions) <= self.rules.all_pairs_at

    def _around(self, group: Iterable[int]) -> set[int]:
        """The regions that could join a group."""
        if self.everywhere:
            return set(self.regions) - set(group)
        return nx.node_boundary(self.regions, group)

    def _groups_of(self, node: int) -> set[frozenset[int]]:
        """The groups that hold a region, grown a neighbour at a time while any is left."""
        groups = {frozenset([node])}
        for _ in range(self._arity - 1):
            groups = {
                group | {other} for group in groups for other in self._around(group)
            } or groups
        return groups

    def _entries(self, groups: Iterable[frozenset[int]]) -> Iterator[Entry]:
        return (self.entry(group) for group in groups if len(group) > 1 and self.allows(group))

    def _fill_queue(self) -> None:
        """Queue every candidate, of the largest size at which the constraints leave any."""
        for arity in range(self.rules.arity, 1, -1):
            self._arity = arity
            self.queue = SortedList(self._entries(set().union(*map(self._groups_of, self.regions))))
            if self.queue:
                return

    def _with_third(self, pair: Entry) -> Entry:
        """The mixed rule: the best triple around a pair, if it beats every pair that leaves it."""
        thirds = (frozenset([*pair.nodes, other]) for other in self._around(pair.nodes))
        triple = min(self._entries(thirds), key=lambda entry: entry[1:], default=pair)
        exits = (
            frozenset([member, other])
            for member in triple.nodes
            for other in self._around([member]) - set(triple.nodes)
        )
        stands_apart = all(triple.rank < other.rank for other in self._entries(exits))
        return triple if stands_apart else pair
