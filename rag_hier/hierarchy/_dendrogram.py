"""The `Dendrogram` class: checked arrays, and one short method for each thing to do with them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_choice, check_count
from rag_hier.hierarchy import _cuts, _exchange
from rag_hier.hierarchy._steps import Steps
from rag_hier.hierarchy._validate import as_parents, as_row, as_scores, as_seeds, frozen

if TYPE_CHECKING:
    from rag_hier.graph import RegionGraph


class Dendrogram:
    """A record of merges."""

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
        self.n_merges = len(self._keys)
        self.parents = as_parents(parents, self.n_merges)
        self.n_nodes = len(self.parents)
        self.n_leaves = self.n_nodes - self.n_merges
        self.seeds = None if seeds is None else as_seeds(seeds, self.n_leaves)
        forced = np.zeros(self.n_merges, bool) if forced is None else forced
        self.forced = frozen(as_row(forced, "forced", self.n_merges, "merge"), bool)

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self.parents, self.n_leaves)

    @cached_property
    def _peaks(self) -> np.ndarray:
        floor = min([0.0, *self._keys[~self.forced][:1]])
        return frozen(np.maximum.accumulate(np.where(self.forced, floor, self._keys)))

    @cached_property
    def scores(self) -> np.ndarray:
        """The score of each merge."""
        return self._keys if self.kind == "cost" else frozen(-np.expm1(-self._keys))

    @cached_property
    def heights(self) -> np.ndarray:
        """The running maximum of the scores."""
        return self._peaks if self.kind == "cost" else frozen(-np.expm1(-self._peaks))

    @property
    def hazards(self) -> np.ndarray:
        """The heights as hazards."""
        return self._peaks

    @cached_property
    def roots(self) -> np.ndarray:
        """The nodes that are their own parents."""
        return frozen(np.flatnonzero(self.parents == np.arange(self.n_nodes)))

    def cut_nodes(
        self, n_regions: int | None = None, *, level: Any = None, hazard: Any = None
    ) -> np.ndarray:
        """One label per leaf."""
        if n_regions is not None:
            n = self.n_leaves - check_count(n_regions, "n_regions", len(self.roots), self.n_leaves)
        else:
            levels, value = (self.heights, level) if hazard is None else (self.hazards, hazard)
            n = int(self._steps.before[np.searchsorted(levels, value, "right")])
        labels = _cuts.label_prefix(self._steps, n)
        return labels if self.seeds is None else _cuts.keep_seeds(labels, self.seeds)

    def cut(self, n_regions: int | None = None, **where: Any) -> np.ndarray:
        """A label image."""
        labels = self.cut_nodes(n_regions, **where)
        if self.graph is None or self.graph.node_map is None:
            return labels
        return self.graph.paint(labels)

    def to_linkage(self, scale: str = "height") -> np.ndarray:
        """SciPy's linkage matrix."""
        if scale == "order":
            return _exchange.linkage(self._steps, np.arange(1.0, self.n_leaves))
        levels = self.heights if scale == "height" else self.hazards
        top = 1.1 * np.abs(levels[np.isfinite(levels)]).max(initial=0) or 1.0
        return _exchange.linkage(self._steps, np.r_[levels, top].clip(max=top)[self._steps.merge])
