"""The physical scale and the place on Earth, as OME, ImageJ and GeoTIFF files record them.

The resolution tags alone say how large to print, and are never taken for a scale.
"""

import json
import math
from typing import Any
from xml.etree import ElementTree

import tifffile

from rag_hier.io._image import Image
from rag_hier.io._units import symbol_of

Scale = dict[str, tuple[float, str | None]]

_GEO_TYPES = {33550: "d", 33922: "d", 34264: "d", 34735: "H", 34736: "d", 34737: "s", 50844: "d"}
_PIXEL_SCALE, _TRANSFORMATION, _NODATA = 33550, 34264, 42113
_GEO_UNITS = {9001: "m", 9002: "ft", 9003: "US ft", 9036: "km"}
_GEOGRAPHIC = 2


def read_scale(file: Any, series: int) -> Scale:
    """The size of a pixel along each axis for which the file gives one."""
    page = file.series[series].keyframe
    return (
        (file.is_ome and _ome_scale(file.ome_metadata, series))
        or (file.is_imagej and _imagej_scale(file.imagej_metadata, page))
        or _geo_scale(page)
    )


def read_geotiff(page: Any) -> dict[int, Any]:
    """The georeferencing tags, by number."""
    return {code: page.tags.valueof(code) for code in _GEO_TYPES if code in page.tags}


def tags_for(shape: tuple[int, ...], like: Image, *, ome: bool) -> dict[str, Any]:
    """The arguments of ``tifffile.imwrite`` that record the scale and place of `like`."""
    geotiff = like.metadata.get("geotiff", {})
    tags = [_geo_tag(code, value) for code, value in geotiff.items()]
    if geotiff and like.mask is not None:
        tags.append((_NODATA, "s", 0, "0", True))
    axes = "ZYX"[-len(shape) :]
    sizes = dict(zip(axes, like.spacing or (), strict=False))
    if ome:
        return {"extratags": tags, "ome": True, "metadata": _ome_fields(axes, sizes, like.unit)}
    return {"extratags": tags, "ome": False, **_imagej_fields(shape, axes, sizes, like.unit)}


def _ome_scale(xml: str, series: int) -> Scale:
    images = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")
    fields = images[min(series, len(images) - 1)].attrib if images else {}
    return {
        axis: (float(fields[f"PhysicalSize{axis}"]), fields.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "ZYX"
        if f"PhysicalSize{axis}" in fields
    }


def _ome_fields(axes: str, sizes: dict[str, float], unit: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"axes": axes}
    for axis, size in sizes.items():
        fields[f"PhysicalSize{axis}"] = size
        fields[f"PhysicalSize{axis}Unit"] = symbol_of(unit) or "pixel"
    return fields


def _imagej_scale(fields: dict[str, Any], page: Any) -> Scale:
    """ImageJ turns the dots per inch of a picture into a scale in inches, which is not one."""
    unit = (
        str(fields.get("unit", "inch")).encode("ascii", "backslashreplace").decode("unicode_escape")
    )
    if unit in ("inch", "inches"):
        return {}
    scale: Scale = {"Z": (abs(float(fields.get("spacing", 1))), fields.get("zunit", unit))}
    for axis in "YX":
        pixels, length = page.tags.valueof(f"{axis}Resolution", (1, 1))
        scale[axis] = length / pixels if pixels else 0, fields.get(f"{axis.lower()}unit", unit)
    return scale


def _imagej_fields(
    shape: tuple[int, ...], axes: str, sizes: dict[str, float], unit: str | None
) -> dict[str, Any]:
    """The description is made here because tifffile's ImageJ mode refuses 32-bit integers."""
    fields: dict[str, Any] = {}
    options: dict[str, Any] = {"metadata": None, "resolutionunit": "none"}
    if sizes:
        if not all(1e-9 <= sizes[axis] <= 1e9 for axis in "XY"):
            raise ValueError(f"a TIFF cannot hold the spacing {sizes['X']:g}; use another unit")
        fields["unit"] = json.dumps(unit or "pixel")[1:-1].replace("\\u00b5m", "micron")
        options["resolution"] = 1 / sizes["X"], 1 / sizes["Y"]
    if "Z" in sizes:
        fields["spacing"] = sizes["Z"]
    return {"description": tifffile.imagej_description(shape, axes, rgb=False, **fields), **options}


def _geo_scale(page: Any) -> Scale:
    if (matrix := page.tags.valueof(_TRANSFORMATION)) is not None:
        x, y = math.hypot(matrix[0], matrix[4]), math.hypot(matrix[1], matrix[5])
    else:
        x, y, *_ = page.tags.valueof(_PIXEL_SCALE, (0, 0))
    keys = page.geotiff_tags or {}
    in_degrees = keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC
    unit = "degree" if in_degrees else _GEO_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 0))
    return {"Y": (abs(y), unit), "X": (abs(x), unit)} if x else {}


def _geo_tag(code: int, value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        value = value.encode()
    return code, _GEO_TYPES[code], len(value), value, True
