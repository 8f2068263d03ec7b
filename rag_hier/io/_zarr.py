"""Zarr arrays and OME-Zarr images in a local folder."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from rag_hier.io._axes import choose_series
from rag_hier.io._blocks import extra
from rag_hier.io._errors import FileError
from rag_hier.io._image import Image, Stored
from rag_hier.io._units import long_name

_AXES = {"z": "Z", "y": "Y", "x": "X", "c": "C", "channel": "C", "band": "C", "t": "T", "time": "T"}
_TYPES = {"channel": "C", "time": "T"}
_MARKERS = "zarr.json", ".zarray", ".zgroup"
_CHUNK = {2: 1024, 3: 128}


def is_zarr(path: Path) -> bool:
    """Whether this is the folder of a Zarr array or group."""
    return any((path / marker).is_file() for marker in _MARKERS)


def inspect(path: Path, series: int | None) -> Stored:
    """The header of an array, or of the finest level of an OME-Zarr image."""
    root = extra("zarr").open(path.resolve(), mode="r")
    images = _images(root)
    if not images:
        raise FileError("this Zarr group holds no image; give the path of one inside it")
    node = images[choose_series([_array_of(image).shape for image in images], series)]
    array, multiscale = _array_of(node), _multiscale(node)
    axes, scale = _ome_axes(multiscale, array.ndim) if multiscale else _plain_axes(array)
    return Stored(
        format="OME-Zarr" if multiscale else "Zarr",
        shape=array.shape,
        dtype=array.dtype,
        axes=axes,
        load=lambda: array,
        windows=array,
        mapped=True,
        scale=scale,
        geotiff={int(code): value for code, value in array.attrs.get("geotiff", {}).items()},
    )


def write(path: Path, labels: Any, like: Image, *, ome: bool) -> None:
    """Store the labels block by block; with `ome`, as an OME-Zarr 0.5 label image."""
    zarr, dask_array = extra("zarr"), extra("dask.array")
    blocks = dask_array.asarray(labels, chunks=_CHUNK[labels.ndim], name=False)
    blocks = blocks.rechunk(blocks.chunksize)  # equal blocks: no two tasks write to one chunk
    axes = list("zyx"[-labels.ndim :])
    if ome:
        zarr.create_group(path, attributes={"ome": _ome_fields(axes, like)})
    array = zarr.create_array(
        path / "0" if ome else path,
        shape=labels.shape,
        dtype=labels.dtype,
        chunks=blocks.chunksize,
        dimension_names=axes,
        attributes=_attributes(like),
    )
    dask_array.store(blocks, array, lock=False)


def _images(node: Any) -> list[Any]:
    """The node if it is an image, else those of its children that are."""
    if _is_image(node):
        return [node]
    names = sorted(node.keys(), key=lambda name: (len(name), name))
    return [node[name] for name in names if _is_image(node[name])]


def _is_image(node: Any) -> bool:
    return bool(_multiscale(node)) or len(getattr(node, "shape", ())) >= 2


def _multiscale(node: Any) -> dict[str, Any]:
    return node.attrs.get("ome", node.attrs).get("multiscales", [{}])[0]


def _array_of(node: Any) -> Any:
    return node[_multiscale(node)["datasets"][0]["path"]] if _multiscale(node) else node


def _plain_axes(array: Any) -> tuple[str, dict[str, Any]]:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS")
    axes = "".join(_AXES.get(str(name).lower(), "Q") for name in names or [""] * array.ndim)
    sizes = zip("XYZ", reversed(array.attrs.get("spacing", [])), strict=False)
    return axes, {axis: (size, array.attrs.get("unit")) for axis, size in sizes}


def _ome_axes(multiscale: dict[str, Any], ndim: int) -> tuple[str, dict[str, Any]]:
    """Before version 0.4 an axis is a bare name, and before 0.3 there are always five."""
    fields = [a if isinstance(a, dict) else {"name": a} for a in multiscale.get("axes", "tczyx")]
    axes = "".join(
        _TYPES.get(a.get("type", "")) or _AXES.get(a["name"].lower(), "Q") for a in fields
    )
    sizes = np.ones(ndim)
    for owner in multiscale, multiscale["datasets"][0]:
        for step in owner.get("coordinateTransformations", []):
            sizes = sizes * step.get("scale", 1)
    units = [axis.get("unit") for axis in fields]
    return axes, dict(zip(axes, zip(sizes.tolist(), units, strict=True), strict=True))


def _attributes(like: Image) -> dict[str, Any]:
    fields = {"spacing": like.spacing, "unit": like.unit, "geotiff": like.metadata.get("geotiff")}
    return json.loads(json.dumps({name: value for name, value in fields.items() if value}))


def _ome_fields(axes: list[str], like: Image) -> dict[str, Any]:
    unit = {"unit": long_name(like.unit)} if like.unit else {}
    scale = {"type": "scale", "scale": list(like.spacing or [1.0] * len(axes))}
    multiscale = {
        "name": "labels",
        "axes": [{"name": axis, "type": "space", **unit} for axis in axes],
        "datasets": [{"path": "0", "coordinateTransformations": [scale]}],
    }
    return {"version": "0.5", "multiscales": [multiscale], "image-label": {}}
