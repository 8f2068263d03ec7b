"""A graph as a JSON header and plain arrays, and the checks on the way back."""

import functools
import math
from typing import Any

import numpy as np

from rag_hier import _checks, stats
from rag_hier.features._blocks import MOST_PIXELS, Block, Blocks, pack, unpack
from rag_hier.graph._edge_list import as_edges, as_sizes
from rag_hier.graph._scan import MOST_GAP
from rag_hier.io._blocks import extra
from rag_hier.stats._custom import SavedStatistic, Statistic
from rag_hier.stats._summary import Summary


def encode(graph: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a graph."""
    header: dict[str, Any] = {"stats": {}}
    arrays = {"edges": graph.edges, "area": graph.area, "length": graph.length}
    if graph.node_labels.dtype == object:
        header["node_names"] = [_plain(name) for name in graph.node_labels]
    else:
        arrays["node_labels"] = graph.node_labels
    if graph.node_map is not None:
        header |= {
            "spacing": list(graph.spacing),
            "connectivity": graph.connectivity,
            "gap": graph.gap,
        }
        if _checks.is_lazy(graph.node_map):
            header["chunks"], packed = _packed(graph.node_map)
            arrays["node_blocks"] = np.frombuffer(b"".join(packed), np.uint8)
            arrays["node_block_ends"] = np.cumsum(list(map(len, packed)))
        else:
            arrays["node_map"] = graph.node_map
    for name, summary in graph.stats.items():
        own = isinstance(summary, Statistic | SavedStatistic)
        kind = "Statistic" if own else type(summary).__name__
        header["stats"][name] = {"kind": kind, "of": summary.of, "shape": list(summary.shape)}
        arrays[f"stats/{name}/rows"] = summary.rows[:, : summary.size] if own else summary.rows
        if summary.ragged:
            arrays[f"stats/{name}/items"] = summary.items
            arrays[f"stats/{name}/offsets"] = summary.offsets
    return header, arrays


def _packed(node_map: Any) -> tuple[list[list[int]], list[bytes]]:
    """The chunks of a Dask map of pixels, and each block compressed."""
    blocks = Blocks.of(node_map.ndim, node_map)
    packed = blocks.each(lambda _, nodes: pack(nodes)).compute()
    return [list(map(int, sizes)) for sizes in blocks.chunks], list(packed.flat)


def _plain(name: Any) -> Any:
    """A node's name as JSON, in which a tuple is a list."""
    if isinstance(name, tuple):
        return [_plain(part) for part in name]
    if isinstance(name, np.generic):
        return name.item()
    if not isinstance(name, str | int | float):
        raise TypeError(f"cannot save the node name {name!r}: use text, numbers or tuples of them")
    return name


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def decode(
    header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, Summary]]:
    """The fields of a graph and its statistics, safe to hand to compiled code."""
    if "node_names" in header:
        names = np.fromiter(map(_hashable, header["node_names"]), object)
    else:
        names = arrays["node_labels"]
    if names.ndim != 1 or not len(names):
        raise ValueError("its node labels are not a list")
    edges = as_edges(arrays["edges"], len(names))
    area = as_sizes(arrays["area"], len(names), "area")
    length = as_sizes(arrays["length"], len(edges), "length")
    fields: dict[str, Any] = {"node_labels": names, "edges": edges, "area": area, "length": length}
    if "node_map" in arrays:
        fields |= _image_fields(header, np.ascontiguousarray(arrays["node_map"]))
        _check_areas(fields["node_map"], fields["spacing"], area)
    elif "node_blocks" in arrays:
        fields |= _image_fields(header, _unpacked(header["chunks"], arrays, len(area)))
    saved = dict(header["stats"])
    return fields, {name: _statistic(f"stats/{name}/", saved[name], arrays) for name in saved}


def _unpacked(chunks: Any, arrays: dict[str, np.ndarray], n_nodes: int) -> Any:
    """The Dask map of pixels that `_packed` saved. A block is checked when it is computed."""
    extra("dask.array")
    chunks = tuple(tuple(_checks.check_count(n, "a chunk") for n in sizes) for sizes in chunks)
    grid, ends = list(map(len, chunks)), arrays["node_block_ends"]
    if ends.shape != (math.prod(grid),) or math.prod(map(max, chunks)) > MOST_PIXELS:
        raise ValueError("its blocks do not fit its chunks")
    packed = np.fromiter(map(bytes, np.split(arrays["node_blocks"], ends[:-1])), object)
    nodes = functools.partial(_saved_nodes, n_nodes)
    return Blocks(chunks).map(nodes, packed.reshape(grid), dtype=np.int32)


def _saved_nodes(n_nodes: int, block: Block, data: bytes) -> np.ndarray:
    return _within(unpack(data, block.core), n_nodes)


def _within(node_map: np.ndarray, n_nodes: int) -> np.ndarray:
    if node_map.dtype != np.int32 or node_map.min() < -1 or node_map.max() >= n_nodes:
        raise ValueError("its map of pixels names nodes that do not exist")
    return node_map


def _check_areas(node_map: np.ndarray, spacing: tuple[float, ...], area: np.ndarray) -> None:
    _within(node_map, len(area))
    counts = np.bincount(node_map.reshape(-1) + 1, minlength=len(area) + 1)[1:]
    if not np.allclose(counts * math.prod(spacing), area, rtol=1e-6, atol=0):
        raise ValueError("its areas disagree with its map of pixels")


def _image_fields(header: dict[str, Any], node_map: Any) -> dict[str, Any]:
    _checks.check_grid(node_map.shape, "node_map", _checks.is_lazy(node_map))
    return {
        "node_map": node_map,
        "spacing": _checks.as_spacing(header["spacing"], node_map.ndim),
        "connectivity": _checks.check_count(
            header["connectivity"], "connectivity", 1, node_map.ndim
        ),
        "gap": _checks.check_count(header["gap"], "gap", 0, MOST_GAP),
    }


def _statistic(prefix: str, entry: dict[str, Any], arrays: dict[str, np.ndarray]) -> Summary:
    _checks.check_choice(entry["kind"], "a statistic's kind", stats.__all__)
    kind = SavedStatistic if entry["kind"] == "Statistic" else getattr(stats, entry["kind"])
    blank = kind.__new__(kind)
    _checks.check_choice(
        entry["of"], "of", ("region", "boundary") if kind is SavedStatistic else [blank.of]
    )
    blank.of, blank.shape = (
        entry["of"],
        tuple(_checks.check_count(n, "shape") for n in entry["shape"]),
    )
    rows = arrays[prefix + "rows"]
    if len(blank.shape) > 3 or rows.shape[1:] != (blank.width,) or not np.isfinite(rows).all():
        raise ValueError(f"{prefix}rows does not fit its statistic")
    ragged = (
        _ragged(arrays[prefix + "items"], arrays[prefix + "offsets"], len(rows))
        if blank.ragged
        else ()
    )
    summary = blank.filled(blank.shape, rows, *ragged)
    summary.check()
    return summary


def _ragged(items: np.ndarray, offsets: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = _checks.as_integers(offsets, "offsets").astype(np.int64)
    spans_items = (
        offsets.shape == (n_rows + 1,) and offsets[0] == 0 and (offsets[-1],) == items.shape
    )
    if not (spans_items and (offsets[:-1] <= offsets[1:]).all() and np.isfinite(items).all()):
        raise ValueError("a statistic's offsets do not fit its items")
    return items.astype(float), offsets
