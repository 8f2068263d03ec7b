"""The region adjacency graph."""

import dataclasses
import keyword
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rag_hier import _checks
from rag_hier._jit import thread_map
from rag_hier.graph import _blocks, _edge_list, _networkx, _storage
from rag_hier.graph._nodes import number_nodes, paint
from rag_hier.graph._scan import MOST_GAP, scan_faces
from rag_hier.io._archive import read_archive, write_archive
from rag_hier.io._atomic import PathLike
from rag_hier.io._errors import decoding
from rag_hier.stats._moments import Sum
from rag_hier.stats._samples import Faces, Pixels
from rag_hier.stats._summary import Summary
from rag_hier.stats._table import accumulate, contract

_GRAIN = 500_000  # samples that make a thread worth starting

_GEOMETRIES_KEPT = 8


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RegionGraph:
    """Regions, the boundaries between them, and statistics of both. It never changes.

    Make one with `from_labels`, `from_edges` or `from_networkx`. ``graph[name]`` gives the values
    of a statistic, a row per node or per edge.

    Attributes
    ----------
    node_labels : (n_nodes,) array
        The label value, or the networkx name, of each node.
    edges : (n_edges, 2) array of int32
        Node indices. From labels, the lower comes first and the rows are sorted.
    area : (n_nodes,) array
        The physical size of each region: a volume in 3-D.
    length : (n_edges,) array
        The physical size of each boundary: a surface in 3-D.
    node_map : array of int32, or None with no image
        The node of each pixel, or -1. If the labels are a Dask array, so is this.
    spacing : tuple of float, or None with no image
    connectivity, gap : int
        As given to `from_labels`.

    Examples
    --------
    >>> graph = RegionGraph.from_labels([[1, 1, 7], [3, 3, 7]])
    >>> graph.node_labels, graph.area
    (array([1, 3, 7]), array([2., 2., 2.]))
    >>> graph.edges.tolist(), graph.length
    ([[0, 1], [0, 2], [1, 2]], array([2., 1., 1.]))
    """

    node_labels: np.ndarray
    edges: np.ndarray
    area: np.ndarray
    length: np.ndarray
    node_map: Any = None
    spacing: Any = None
    connectivity: int = 1
    gap: int = 0
    _stats: dict[str, Summary] = dataclasses.field(default_factory=dict)
    _geometry: dict[Any, Summary] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in (self.node_labels, self.edges, self.area, self.length, self.node_map):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    @classmethod
    def from_labels(
        cls,
        labels: ArrayLike,
        *,
        stats: Mapping[str, Summary] | None = None,
        spacing: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        background: int | None = None,
        connectivity: int = 1,
        gap: int = 0,
    ) -> Self:
        """Scan a label image. Time and memory are linear in the pixels.

        Parameters
        ----------
        labels : 2-D or 3-D array of integers
            Every value is a region, 0 too. Nodes are the distinct values in increasing order.
            With a Dask array, here or as the mask or the image of a statistic, the scan goes by
            blocks and gives the same graph.
        stats : dict, optional
            Statistics from `rag_hier.stats`, by name.
        spacing : float or one per axis, optional
            The size of a pixel.
        mask : array of bool, optional
            The pixels to use. Values elsewhere affect nothing.
        background : int, optional
            A label that is no region.
        connectivity : int
            Along how many axes at once two pixels may differ and still touch.
        gap : int
            Also link regions across this many pixels of background or outside the mask, such as
            watershed lines; counted in pixels of the finest axis. Such a contact, like a diagonal
            one, counts as one face of mean size.
        """
        array = _checks.as_array(labels, "labels")
        lazy = _checks.is_lazy(labels) or _checks.is_lazy(mask)
        _checks.check_grid(array.shape, "labels", lazy)
        inside = _checks.as_lazy_mask(mask, array.shape)
        sizes = _checks.as_spacing(spacing, array.ndim)
        connectivity = _checks.check_count(connectivity, "connectivity", 1, array.ndim)
        gap = _checks.check_count(gap, "gap", 0, MOST_GAP)
        if background is not None:
            _checks.check_number(background, "background")
        _check_stats(stats or {}, array.shape)
        if lazy:
            scan = _blocks.Scan(array, inside, background, sizes, connectivity, gap)
            return cls._from_blocks(scan, stats or {})
        node_map, names, counts = number_nodes(array, inside, background)
        if not len(names):
            raise ValueError(f"labels hold no region: every pixel is the background, {background}")
        edges, length, faces = scan_faces(node_map, len(names), sizes, connectivity, gap)
        graph = cls(
            names, edges, counts * np.prod(sizes), length, node_map, sizes, connectivity, gap
        )
        return graph._with(stats or {}, faces)

    @classmethod
    def _from_blocks(cls, scan: _blocks.Scan, stats: Mapping[str, Summary]) -> Self:
        regions, boundaries = scan.run({s: s for s in stats.values() if s.rows is None})
        names, done = regions.keys, regions.stats | boundaries.stats
        edges = np.searchsorted(names, boundaries.keys).astype(np.int32)
        graph = cls(names, edges, regions.sizes, boundaries.sizes, scan.node_map(names), *scan[3:])
        return graph._with({name: done.get(s, s) for name, s in stats.items()})

    @classmethod
    def from_edges(
        cls,
        n_nodes: int,
        edges: ArrayLike,
        *,
        area: ArrayLike | None = None,
        length: ArrayLike | None = None,
        stats: Mapping[str, Summary] | None = None,
    ) -> Self:
        """Make a graph with no image.

        Parameters
        ----------
        n_nodes : int
        edges : (n_edges, 2) array
            Node indices, each pair once. Their order is kept.
        area, length : arrays, optional
            The positive size of each node and edge; 1 by default.
        stats : dict, optional
            Statistics made with ``from_values``, by name.
        """
        n_nodes = _checks.check_count(n_nodes, "n_nodes", 1, _checks.MAX_INDEX // 2)
        pairs = _edge_list.as_edges(edges, n_nodes)
        areas = _edge_list.as_sizes(area, n_nodes, "area")
        lengths = _edge_list.as_sizes(length, len(pairs), "length")
        return cls(np.arange(n_nodes), pairs, areas, lengths).with_stats(**stats or {})

    @classmethod
    def from_networkx(cls, g: Any, weight: str | None = "weight") -> Self:
        """Convert an undirected networkx graph, keeping its node names as `node_labels`.

        The edge attribute `weight`, 1 where missing, becomes the statistic "weight". Attributes
        "area" and "length" give the sizes. Any other whose name is an identifier, and that holds
        finite numbers on every node or every edge, becomes a `Mean` or a `BoundaryMean`.
        """
        names, arguments = _networkx.unpack(g, weight)
        return dataclasses.replace(cls.from_edges(len(names), **arguments), node_labels=names)

    def to_networkx(self) -> Any:
        """A networkx graph on the `node_labels`, with sizes and statistics as attributes."""
        return _networkx.pack(self)

    @property
    def n_nodes(self) -> int:
        """The number of regions."""
        return len(self.area)

    @property
    def n_edges(self) -> int:
        """The number of pairs of regions that touch."""
        return len(self.edges)

    @property
    def shape(self) -> Any:
        """The shape of the image, or None."""
        return None if self.node_map is None else self.node_map.shape

    @property
    def stats(self) -> Mapping[str, Summary]:
        """The collected statistics, by name."""
        return MappingProxyType(self._stats)

    def statistic(self, name: str) -> Summary:
        """The statistic of this name; the error for a missing one lists those that are there."""
        if name not in self._stats:
            present = ", ".join(map(repr, ["area", "length", *self._stats]))
            raise MissingStatisticError(
                f"the graph has no statistic {name!r}, only {present}; "
                "add it with stats= or graph.with_stats(...)"
            )
        return self._stats[name]

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in ("area", "length") else self.statistic(name).values

    def __contains__(self, name: str) -> bool:
        return name in ("area", "length", *self._stats)

    def with_stats(self, /, **more: Summary) -> Self:
        """A graph with further statistics, which replace any of the same name."""
        _check_stats(more, self.shape)
        return self._with(more)

    def _with(self, more: Mapping[str, Summary], faces: Faces | None = None) -> Self:
        more = {name: self._geometry.get(summary.key, summary) for name, summary in more.items()}
        pending = {s: None for s in more.values() if s.rows is None}
        done = self._collect(list(pending), faces) if pending else {}
        self._geometry.update({s.key: done[s] for s in pending if s.key is not None})
        for key in list(self._geometry)[:-_GEOMETRIES_KEPT]:  # a sweep must not fill the memory
            self._geometry.pop(key, None)
        stats = {name: done.get(summary, summary) for name, summary in more.items()}
        for name, summary in stats.items():
            count, what = (
                (self.n_nodes, "nodes") if summary.of == "region" else (self.n_edges, "edges")
            )
            if len(summary.rows) != count:
                raise ValueError(f"{name!r} has {len(summary.rows)} rows, for {count} {what}")
        return dataclasses.replace(self, _stats=self._stats | stats)

    def _collect(self, pending: list[Summary], faces: Faces | None) -> dict[Summary, Summary]:
        if any(map(_checks.is_lazy, [self.node_map, *(s.pixels for s in pending)])):
            scan = _blocks.Scan(self.node_map, None, -1, self.spacing, self.connectivity, self.gap)
            regions, boundaries = scan.run({s: s for s in pending})
            return regions.stats | boundaries.stats
        samples = {of: self._samples(of, faces) for of in {s.of for s in pending}}
        run = thread_map if sum(len(s.owners) for s in samples.values()) > _GRAIN else map
        return dict(zip(pending, run(lambda s: s.collect(samples[s.of]), pending), strict=True))

    def _samples(self, of: str, faces: Faces | None) -> Pixels | Faces:
        if of == "region":
            counts = np.rint(self.area / np.prod(self.spacing))
            owners, origin = self.node_map.reshape(-1), (0,) * len(self.spacing)
            return Pixels(self.node_map, self.spacing, owners, counts, np.empty(0), origin)
        if faces is None:
            faces = scan_faces(
                self.node_map, self.n_nodes, self.spacing, self.connectivity, self.gap
            )[2]
        return faces

    def paint(self, node_values: ArrayLike, fill: Any = 0) -> Any:
        """An image in which each region shows its row of `node_values`, and other pixels `fill`."""
        values = np.asarray(node_values)
        if self.node_map is None:
            raise ValueError("this graph has no image to paint; make it with from_labels")
        if values.shape[:1] != (self.n_nodes,):
            raise ValueError(f"node_values has shape {values.shape}, for {self.n_nodes} nodes")
        painter = _blocks.paint_blocks if _checks.is_lazy(self.node_map) else paint
        return painter(self.node_map, values, fill)

    def contract(self, node_groups: ArrayLike) -> Self:
        """The graph in which the nodes of each group are one, with merged statistics.

        Parameters
        ----------
        node_groups : (n_nodes,) array of integers
            The group of each node, such as ``tree.cut_nodes(...)``. The distinct values, in
            increasing order, are the new `node_labels`.
        """
        groups = _checks.as_integers(node_groups, "node_groups")
        if groups.shape != (self.n_nodes,):
            raise ValueError(f"node_groups has shape {groups.shape}, for {self.n_nodes} nodes")
        names, nodes = np.unique(groups, return_inverse=True)
        edges, fused = _edge_list.distinct(nodes[self.edges], len(names))
        area, regions = contract(self.area, self._stats_of("region"), nodes, len(names))
        length, boundaries = contract(self.length, self._stats_of("boundary"), fused, len(edges))
        node_map = None if self.node_map is None else self.paint(nodes.astype(np.int32), -1)
        scan = node_map, self.spacing, self.connectivity, self.gap
        return type(self)(names, edges, area, length, *scan, regions | boundaries)

    def _stats_of(self, of: str) -> dict[str, Summary]:
        return {name: summary for name, summary in self._stats.items() if summary.of == of}

    def accumulate(self, name: str, parents: ArrayLike) -> Any:
        """A region statistic for each node of a tree whose `parents` follow their children."""
        targets = _checks.as_integers(parents, "parents").astype(np.int64)
        if targets.ndim != 1 or len(targets) < self.n_nodes or targets.max() >= len(targets):
            raise ValueError("parents must give the parent of each leaf and inner node of a tree")
        if name == "length" or (name != "area" and self.statistic(name).of != "region"):
            raise ValueError(f"{name!r} describes boundaries, and tree nodes are regions")
        summary = Sum.from_values(self.area) if name == "area" else self.statistic(name)
        nodes = accumulate(self.area, summary, targets)
        return nodes.values if nodes.ragged else nodes.view(nodes.rows.copy())

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The whole graph as a JSON header and plain arrays."""
        return _storage.encode(self)

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Check what `to_arrays` gave, and rebuild the graph."""
        fields, stats = _storage.decode(header, arrays)
        return cls(**fields).with_stats(**stats)

    def save(self, path: PathLike) -> None:
        """Write the graph to one file, atomically. A `Statistic` keeps only its values."""
        write_archive(path, "graph", *self.to_arrays())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a graph that `save` wrote. No code in the file is ever run."""
        header, arrays = read_archive(path, "graph")
        with decoding(path, "a saved graph"):
            return cls.from_arrays(header, arrays)

    def __repr__(self) -> str:
        image = "" if self.shape is None else f" on {'×'.join(map(str, self.shape))} pixels"
        names = f"; statistics: {', '.join(self._stats)}" if self._stats else ""
        return f"<RegionGraph: {self.n_nodes:,} regions{image}, {self.n_edges:,} edges{names}>"


class MissingStatisticError(KeyError, ValueError):
    """A statistic was asked of a graph that lacks it."""

    def __str__(self) -> str:
        return self.args[0]


def _check_stats(stats: Mapping[str, Summary], shape: tuple[int, ...] | None) -> None:
    for name, summary in stats.items():
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise ValueError(f"a statistic's name must be an identifier, not {name!r}")
        if name in ("area", "length"):
            raise ValueError(f"every graph has {name!r} already; choose another name")
        if not isinstance(summary, Summary):
            raise TypeError(f"{name!r} must be a statistic, such as rag_hier.stats.Mean(image)")
        if summary.rows is None and shape is None:
            raise ValueError(f"{name!r} needs an image, and the graph has none; use from_values")
        if summary.pixels is not None and shape is not None:
            given = summary.pixels.shape
            if given[: len(shape)] != shape or len(given) > len(shape) + 1 or 0 in given:
                raise ValueError(
                    f"the image of {name!r} has shape {given}, but the labels have shape {shape}; "
                    "they must agree, with any channels on one further axis"
                )
