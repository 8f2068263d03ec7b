"""Bring the pixel sizes of a file's axes to one unit."""

import math

_ALIASES = {
    "µm": ("um", "μm", "micron", "microns", "micrometer", "micrometre"),
    "nm": ("nanometer", "nanometre"),
    "pm": ("picometer", "picometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "km": ("kilometer", "kilometre"),
    "Å": ("angstrom", "å"),
}
_METRES = {
    "km": 1e3,
    "m": 1,
    "cm": 1e-2,
    "mm": 1e-3,
    "µm": 1e-6,
    "nm": 1e-9,
    "Å": 1e-10,
    "pm": 1e-12,
}
_SYMBOLS = {alias: symbol for symbol, aliases in _ALIASES.items() for alias in aliases}


def symbol_of(unit: str | None) -> str | None:
    """The usual symbol of a unit of length; None for pixels; any other unit as it is."""
    return None if unit in (None, "", "pixel", "pixels") else _SYMBOLS.get(str(unit).lower(), unit)


def long_name(unit: str | None) -> str | None:
    """The name that OME-Zarr gives to a unit of length; any other unit as it is."""
    names = _ALIASES.get(symbol_of(unit) or "", ())
    return next((name for name in names if name.endswith(("meter", "angstrom"))), unit)


def spacing_of(
    scale: dict[str, tuple[float, str | None]], axes: str
) -> tuple[tuple[float, ...] | None, str | None]:
    """The sizes along these axes in the unit of X, and that unit. A missing size is that of X."""
    if "X" not in scale:
        return None, None
    unit = symbol_of(scale["X"][1])
    sizes = tuple(_converted(*scale.get(axis, scale["X"]), unit) for axis in axes)
    if not all(0 < size < math.inf for size in sizes) or (unit is None and set(sizes) == {1}):
        return None, None
    return sizes, unit


def _converted(size: float, unit: str | None, to: str | None) -> float:
    unit = symbol_of(unit)
    if unit == to or unit not in _METRES or to not in _METRES:
        return float(size)
    return float(f"{size * _METRES[unit] / _METRES[to]:.15g}")
