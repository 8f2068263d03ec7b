"""The `Dendrogram` class: checked arrays, and one short method for each thing to do with them."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_count
from rag_hier.graph import RegionGraph
from rag_hier.hierarchy import _attributes, _cuts, _distances, _exchange, _reshape, _storage
from rag_hier.hierarchy._steps import Steps
from rag_hier.hierarchy._validate import as_pairs, as_parents, as_row, as_scores, as_seeds, frozen
from rag_hier.io._atomic import PathLike

if TYPE_CHECKING:
    import networkx as nx


class Dendrogram:
    """The record of an agglomeration: every partition from the leaves to the roots.

    The leaves are the nodes of a graph, and merge t makes node ``n_leaves + t``. A merge may
    join more than two nodes, and there may be several roots. A tree never changes.

    Parameters
    ----------
    parents : (n_nodes,) array of int
        Leaves first, then the merges in order. A root is its own parent.
    scores : (n_merges,) array
        Finite costs, or with ``kind="hazard"``, hazards H = −ln(1 − P), which may be infinite.
    graph : RegionGraph, optional
        Gives the tree its pixels, edges and statistics.
    kind : {"cost", "hazard"}
    seeds : (n_leaves,) array of int, optional
        The labels that cuts must keep, and 0 for none.
    forced : (n_merges,) array of bool, optional
        Merges made to remove a small region. They raise no height.

    Attributes
    ----------
    parents, graph, kind, seeds, forced
        As given.
    n_leaves, n_merges, n_nodes : int

    Examples
    --------
    >>> tree = Dendrogram([3, 3, 4, 4, 4], [1.0, 2.5])
    >>> tree
    Dendrogram(3 leaves, 2 merges, 1 root, costs from 1 to 2.5)
    >>> tree.cut(n_regions=2)
    array([1, 1, 2], dtype=int32)
    """

    def __init__(
        self,
        parents: ArrayLike,
        scores: ArrayLike,
        *,
        graph: RegionGraph | None = None,
        kind: str = "cost",
        seeds: ArrayLike | None = None,
        forced: ArrayLike | None = None,
    ) -> None:
        check_choice(kind, "kind", ("cost", "hazard"))
        self.kind, self.graph = kind, graph
        self._keys = as_scores(scores, kind)
        self.parents = as_parents(parents, len(self._keys))
        self.n_nodes, self.n_merges = len(self.parents), len(self._keys)
        self.n_leaves = self.n_nodes - self.n_merges
        if graph is not None and graph.n_nodes != self.n_leaves:
            raise ValueError(f"the graph has {graph.n_nodes} nodes, for {self.n_leaves} leaves")
        forced = np.zeros(self.n_merges, bool) if forced is None else forced
        self.forced = frozen(as_row(forced, "forced", self.n_merges, "merge"), bool)
        self.seeds = None if seeds is None else as_seeds(seeds, self.n_leaves)
        if self.seeds is not None:
            _cuts.check_seeds_apart(self, self.seeds)

    @cached_property
    def scores(self) -> np.ndarray:
        """The score of each merge, as a cost or a probability. It may fall from one to the next."""
        return self._keys if self.kind == "cost" else frozen(-np.expm1(-self._keys))

    @cached_property
    def heights(self) -> np.ndarray:
        """The running maximum of the scores."""
        return self._peaks if self.kind == "cost" else frozen(-np.expm1(-self._peaks))

    @property
    def hazards(self) -> np.ndarray | None:
        """The heights as hazards, which still differ where P has rounded to 1. None for costs."""
        return None if self.kind == "cost" else self._peaks

    @cached_property
    def roots(self) -> np.ndarray:
        """The nodes that are their own parents."""
        return frozen(np.flatnonzero(self.parents == np.arange(self.n_nodes)))

    @cached_property
    def leaf_order(self) -> np.ndarray:
        """The leaves from left to right, in an order that keeps every region of every cut whole."""
        return frozen(np.argsort(self._steps.start[: self.n_leaves]))

    def children(self, node: int) -> np.ndarray:
        """The nodes that were merged to make this one."""
        check_count(node, "node", 0, self.n_nodes - 1)
        return np.flatnonzero(self.parents[:node] == node)

    def leaves(self, node: int) -> np.ndarray:
        """The graph nodes that make up a tree node."""
        cluster = self._steps.cluster[check_count(node, "node", 0, self.n_nodes - 1)]
        return np.sort(self.leaf_order[self._steps.start[cluster] :][: self._steps.size[cluster]])

    def common_ancestor(self, pairs: ArrayLike) -> np.ndarray:
        """The lowest node above each of (k, 2) pairs of leaves, or -1 if their roots differ."""
        leaves = as_pairs(pairs, self.n_leaves)
        steps = self._steps.joining(leaves)
        nodes = np.r_[self.n_leaves + self._steps.merge, 0][steps]
        return np.select([steps < 0, nodes == self.n_nodes], [leaves[:, 0], -1], nodes)

    def cut(
        self,
        n_regions: int | None = None,
        *,
        level: float | None = None,
        hazard: float | None = None,
        energy: ArrayLike | None = None,
        nodes: ArrayLike | None = None,
        connected: bool = False,
    ) -> np.ndarray:
        """A partition, chosen by exactly one of the first five arguments. It takes linear time.

        Parameters
        ----------
        n_regions : int
            Take the first merges, until exactly this many regions are left.
        level, hazard : float
            Take the merges whose height, or hazard, is at most this.
        energy : (n_nodes,) array
            Take the nodes whose energies have the lowest sum, such as those of `mumford_shah`.
            Ties go to the larger region, and forced merges are always taken.
        nodes : array of int, or one bool per node
            Take these merges and all below them.
        connected : bool
            Then split each region into the pieces that the graph's edges connect.

        Returns
        -------
        labels : array of int
            An image, with 0 outside the mask; one label per leaf if the graph has no image.
            Regions count from 1, in order of their lowest leaves. With seeds, a seeded region
            has its seed for a label, and the others count on from the largest seed.
        """
        labels = self.cut_nodes(
            n_regions, level=level, hazard=hazard, energy=energy, nodes=nodes, connected=connected
        )
        if self.graph is None or self.graph.node_map is None:
            return labels
        return self.graph.paint(labels)

    def cut_nodes(
        self, n_regions: int | None = None, *, connected: bool = False, **where: Any
    ) -> np.ndarray:
        """Like `cut`, with the same arguments, but one label per node of the graph."""
        labels = _cuts.label_leaves(self, n_regions=n_regions, **where)
        if connected:
            labels = _cuts.split_pieces(labels, self._require_graph("connected=True").edges)
        return labels if self.seeds is None else _cuts.keep_seeds(labels, self.seeds)

    def region_nodes(self, n_regions: int | None = None, **where: Any) -> np.ndarray:
        """The tree node of each region of a `cut`, in order of their lowest leaves.

        A count may stop part-way through a merge of more than two. The node of that merge then
        stands for those of its children that have joined.
        """
        return _cuts.region_nodes(self, _cuts.label_leaves(self, n_regions=n_regions, **where))

    def attribute(self, what: str | ArrayLike) -> np.ndarray:
        """One value, or row of values, for every node of the tree.

        Parameters
        ----------
        what : str or array
            ``"area"`` or the name of a region statistic; ``"perimeter"``, the length of boundary
            shared with other regions; ``"length"`` or a boundary statistic, for the boundary
            that a merge erased (0 if none); or an array with one row per leaf, to be summed.
        """
        return _attributes.attribute(self, what)

    def saliency(self, scale: str = "height") -> np.ndarray:
        """For each edge of the graph, the height at which its boundary vanishes.

        The edges above a level are the contours of the cut at that level. `scale` is as in
        `to_linkage`, and so is the height of a boundary between two roots.
        """
        return _distances.cophenetic(self, self._require_graph("saliency").edges, scale=scale)

    def saliency_image(self, scale: str = "height", *, subpixel: bool = False) -> np.ndarray:
        """The `saliency` drawn on the pixels at both sides of each contour, and 0 elsewhere.

        With `subpixel`, contours run between the pixels, on a grid of 2n − 1 cells a side.
        If some heights are negative, the lowest of them takes the place of 0.
        """
        return _distances.saliency_image(self, scale, subpixel)

    def prune(self, n_regions: int | None = None, **where: Any) -> Dendrogram:
        """The top of the tree. Its leaves are the regions of a `cut`, on the contracted graph."""
        return _reshape.prune(self, n_regions=n_regions, **where)

    def simplify(self, keep: ArrayLike | None = None) -> Dendrogram:
        """Drop inner nodes, and hand their children to the nearest ancestor that stays.

        Parameters
        ----------
        keep : (n_nodes,) array of bool, optional
            Leaves and roots stay in any case. By default a node goes if it is as high as its
            parent, which changes no cut by level.
        """
        return _reshape.simplify(self, keep)

    def filter(self, keep: ArrayLike) -> Dendrogram:
        """Remove regions from every level, as in ``tree.filter(tree.attribute("area") >= 100)``.

        A region that holds no kept node is absorbed first, by a forced merge, across the longest
        edge of the boundary at which it used to join. The new tree is binary.
        """
        return _reshape.filter_regions(self, keep)

    def to_linkage(self, scale: str = "height") -> np.ndarray:
        """SciPy's linkage matrix: valid and monotonic for any tree of two leaves or more.

        The children of a merge join in id order. Negative heights are shifted up to start at 0.
        Roots and infinite hazards join a tenth above the highest finite merge.

        Parameters
        ----------
        scale : {"height", "hazard", "order"}
            ``"order"`` numbers the rows from 1, so that ``fcluster`` agrees with `cut` on ties.
        """
        return _exchange.to_linkage(self, scale)

    @classmethod
    def from_linkage(cls, linkage: ArrayLike, *, graph: RegionGraph | None = None) -> Dendrogram:
        """The tree of a SciPy linkage matrix. With the `graph` of its leaves, it cuts to pixels."""
        return cls(*_exchange.from_linkage(linkage), graph=graph)

    def to_higra(self, scale: str = "height") -> tuple[np.ndarray, np.ndarray]:
        """The parents that ``higra.Tree`` takes, and one altitude per node, 0 at the leaves.

        A forest gains one root above its own. Altitudes follow the rules of `to_linkage`.
        """
        return _exchange.to_higra(self, scale)

    def to_networkx(self) -> nx.DiGraph:
        """A directed graph from parents to children.

        Nodes have an ``area``; leaves have the ``label`` of their region, and merges a ``score``
        and a ``height``.
        """
        return _exchange.to_networkx(self)

    def save(self, path: PathLike) -> None:
        """Write the tree and its graph to one file, atomically and with no pickle."""
        _storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Dendrogram:
        """Read a saved tree. A damaged, foreign or newer file raises a `ValueError`."""
        return _storage.load(cls, path)[0]

    def __repr__(self) -> str:
        counts = {"leaves": self.n_leaves, "merges": self.n_merges, "roots": len(self.roots)}
        one = {"leaves": "leaf", "merges": "merge", "roots": "root"}
        parts = [f"{n:,} {one[word] if n == 1 else word}" for word, n in counts.items()]
        if self.n_merges:
            unit = "costs" if self.kind == "cost" else "probabilities"
            parts.append(f"{unit} from {self.scores.min():.4g} to {self.scores.max():.4g}")
        if self.graph is not None and self.graph.shape is not None:
            parts.append(f"image {' × '.join(map(str, self.graph.shape))}")
        return f"Dendrogram({', '.join(parts)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._options()), (self.parents, self._keys)

    def _options(self) -> dict[str, Any]:
        return {"graph": self.graph, "kind": self.kind, "seeds": self.seeds, "forced": self.forced}

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self.parents, self.n_leaves)

    @cached_property
    def _peaks(self) -> np.ndarray:
        """The running maximum of the costs or hazards, which forced merges do not raise."""
        floor = self._keys[~self.forced][:1].min(initial=0)
        return frozen(np.maximum.accumulate(np.where(self.forced, floor, self._keys)))

    def _levels(self, scale: str) -> np.ndarray:
        """One sorted level per merge."""
        check_choice(scale, "scale", ("height", "hazard", "order"))
        if scale == "hazard" and self.kind == "cost":
            raise ValueError("a tree of costs has no hazards; use its heights, or cut at a level")
        if scale == "order":
            return self._steps.before[1:].astype(float)
        return self.heights if scale == "height" else self._peaks

    def _step_levels(self, scale: str) -> np.ndarray:
        """One sorted, finite level per step."""
        if scale == "order":
            return np.arange(1.0, self.n_leaves)
        return _exchange.finite_levels(self._levels(scale))[self._steps.merge]

    def _require_graph(self, job: str) -> RegionGraph:
        if self.graph is None:
            raise ValueError(f"{job} needs the graph of the leaves; build the tree with graph=")
        return self.graph
