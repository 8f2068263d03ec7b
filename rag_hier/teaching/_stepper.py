"""An agglomeration that a student drives."""

from __future__ import annotations

import copy
import itertools
from functools import cached_property
from typing import TYPE_CHECKING, Any

import networkx as nx

from rag_hier._checks import check_count, check_positive
from rag_hier.criteria._criterion import Criterion
from rag_hier.graph._graph import RegionGraph
from rag_hier.hierarchy import Dendrogram
from rag_hier.merging._rules import Rules
from rag_hier.teaching._candidates import Candidate, Candidates
from rag_hier.teaching._loop import Entry, Loop
from rag_hier.teaching._names import announce, find_region, name_of
from rag_hier.teaching._operands import Operands

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.axes import Axes


class Stepper:
    """Agglomerate one merge at a time: see the candidates, take the best or another, go back.

    Left to itself, it builds the same tree as `agglomerate`. It is plain Python, meant for graphs
    of up to a few thousand regions. Regions go by name: a node's label at first, such as "pond",
    and "marsh+pond" once merged.

    Parameters
    ----------
    graph : RegionGraph or networkx.Graph
    criterion : Criterion
    **options
        Those of `agglomerate`, but for ``progress``.

    Examples
    --------
    >>> import rag_hier as rh
    >>> stepper = Stepper(rh.data.meadow(), rh.criteria.DistanceOfMeans("tone"))
    >>> stepper.candidates(2)
    regions        score
    lawn, pasture  0.06
    copse, forest  0.08
    >>> stepper.step()
    <Candidate lawn, pasture: 0.06>
    >>> stepper.merge("pond", "lawn")
    <Candidate pond, lawn+pasture: 0.6385>
    >>> stepper.undo().regions
    ('pond', 'lawn+pasture')
    """

    def __init__(self, graph: RegionGraph | nx.Graph, criterion: Criterion, **options: Any) -> None:
        self.graph = RegionGraph.from_networkx(graph) if isinstance(graph, nx.Graph) else graph
        self.criterion = criterion
        self._loop = Loop(Rules.of(self.graph, **options), criterion)

    @property
    def regions(self) -> dict[Any, list[Any]]:
        """The name of each present region, with the labels of the nodes that it holds."""
        loop, labels = self._loop, self.graph.node_labels
        return {name_of(loop, n): labels[sorted(loop.leaves([n]))].tolist() for n in loop.regions}

    @property
    def done(self) -> bool:
        """Whether `step` has no merge left to make."""
        return self._loop.best() is None

    @property
    def tree(self) -> Dendrogram:
        """The merges so far: a forest, with one root for each present region."""
        return self._loop.tree()

    def candidates(self, limit: int | None = None) -> Candidates:
        """The merges that could come next, the best first: all of them, or the first `limit`."""
        stop = None if limit is None else check_count(limit, "limit", 0)
        if (best := self._loop.best()) is None:
            return Candidates()
        ranked = itertools.chain([best], (entry for entry in self._loop.queue if entry != best))
        return Candidates(map(self._describe, itertools.islice(ranked, stop)))

    def step(self) -> Candidate | None:
        """Make the best merge and return it; None if there is none left."""
        best = self._loop.best()
        return None if best is None else self._fuse(best)

    def merge(self, a: Any, b: Any, *more: Any) -> Candidate:
        """Merge the regions of your choice, whatever their score, and return the merge.

        Call a region by its name, or by the label of any node in it. The rules still hold: the
        regions must be neighbours, no more than ``arity``, and kept apart by no constraint.
        """
        loop, rules, names = self._loop, self._loop.rules, ", ".join(map(repr, (a, b, *more)))
        nodes = {find_region(loop, name) for name in (a, b, *more)}
        if len(nodes) < 2 + len(more):
            raise ValueError(f"{names} must be different regions, and two are in the same one")
        if len(nodes) > rules.arity + rules.mixed:
            raise ValueError(f"merging {len(nodes)} regions at once needs arity={len(nodes)}")
        if not (loop.everywhere or nx.is_connected(loop.regions.subgraph(nodes))):
            raise ValueError(f'{names} are not neighbours; neighbors="all" lets any regions merge')
        if not loop.allows(nodes):
            raise ValueError(f"{names} are kept apart by seeds or cannot_link")
        return self._fuse(loop.entry(nodes))

    def undo(self) -> Candidate:
        """Take back the last merge, and return it."""
        if not self._loop.merges:
            raise ValueError("there is nothing to undo: no merge has been made")
        *kept, last = self._loop.merges
        self._restart(kept)
        return self._describe(last)

    def run(self) -> Dendrogram:
        """Make all the remaining merges, and return the tree."""
        vars(self).pop("_operands", None)
        while (best := self._loop.best()) is not None:
            self._loop.fuse(best)
        return self.tree

    def plot(self, image: Any = None, *, ax: Any = None, **style: Any) -> list[Axes]:
        """Two panels: the present graph with its scores and its next merge, and the tree so far.

        Parameters
        ----------
        image : array, optional
            Drawn under a graph that comes from a label image.
        ax : matplotlib.axes.Axes, optional
            One to divide, or two.
        **style
            Passed to `rag_hier.plot.graph`: ``positions`` of the initial nodes, ``limits``,
            ``cmap``, ``channel_axis``, ``plane``.
        """
        from rag_hier.teaching._pictures import draw_state

        return draw_state(self._loop, self._loop.best(), image, ax, **style)

    def animate(
        self, image: Any = None, *, seconds: float = 1.0, max_frames: int = 30, **style: Any
    ) -> Animation:
        """A film of the whole run: the merges made so far, then the best ones to the end.

        The stepper stays as it is. The film plays in a notebook, and
        ``.save("run.gif", writer="pillow")`` writes it.

        Parameters
        ----------
        image, **style
            As in `plot`.
        seconds : float
            How long each frame stays.
        max_frames : int
            A longer run skips merges, mostly early ones.
        """
        from rag_hier.teaching._pictures import draw_state, film

        whole = copy.copy(self)
        whole.run()
        rules, merges = whole._loop.rules, whole._loop.merges

        def draw(step: int, ax: Any) -> list[Axes]:
            loop = Loop(rules, self.criterion, merges[:step])
            return draw_state(loop, merges[step] if merges[step:] else None, image, ax, **style)

        limit = check_count(max_frames, "max_frames", 2)
        return film(draw, len(merges), limit, check_positive(seconds, "seconds"))

    def __copy__(self) -> Stepper:
        """A stepper in the same state, which goes on apart from this one."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._restart(self._loop.merges)
        return twin

    def __repr__(self) -> str:
        left, best = len(self._loop.regions), self._loop.best()
        state = f"{left:,} of {self.graph.n_nodes:,} regions left under {self.criterion!r}"
        return f"<Stepper: {state}; {announce(self._loop, best)}>"

    @cached_property
    def _operands(self) -> Operands:
        return Operands(self._loop)

    def _describe(self, entry: Entry) -> Candidate:
        names = tuple(name_of(self._loop, node) for node in entry.nodes)
        score = float(self.criterion.in_own_unit(entry.rank))
        return Candidate(names, score, *self._operands.explain(entry.nodes))

    def _fuse(self, entry: Entry) -> Candidate:
        candidate = self._describe(entry)
        self._operands.follow(entry)
        self._loop.fuse(entry)
        return candidate

    def _restart(self, merges: list[Entry]) -> None:
        """Go to the state after these merges. Statistics cannot be unmerged, so start afresh."""
        self._loop = Loop(self._loop.rules, self.criterion, merges)
        vars(self).pop("_operands", None)
