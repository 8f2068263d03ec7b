"""Smoothing that stops at edges: a recursive filter whose memory fades where the image changes."""

import math

import numpy as np

from rag_hier._jit import inline, kernel

FAINTEST = 0.005
"""Changes of tone well below this are no edges, however flat the surroundings."""
LONGEST = 1e6
"""No value survives a step of this many pixels; the limit keeps lengths within float32."""
SURROUNDINGS = 6.0
"""The distance, in pixels, over which the usual change is measured."""


def edge_lengths(tones: np.ndarray, inside: np.ndarray, spacing: np.ndarray) -> list[np.ndarray]:
    """For each axis, the length of the step from the pixel before to each pixel.

    A step is longer the more the tones change, compared with the steps around it. It is
    infinite at the border of the image or of the mask.
    """
    planes = np.ascontiguousarray(np.moveaxis(tones, -1, 0))
    plain, changes = [], np.zeros((inside.ndim, *inside.shape), np.float32)
    for axis, size in enumerate(spacing):
        after, before = ((slice(None),) * axis + (part,) for part in (np.s_[1:], np.s_[:-1]))
        linked = inside[after] & inside[before]
        plain.append(np.full(inside.shape, np.inf, np.float32))
        plain[axis][after][linked] = min(size, LONGEST)
        changes[axis][after] = np.square(planes[:, *after] - planes[:, *before]).sum(0) * linked
    np.sqrt(changes, out=changes)
    ratios = changes / (diffuse(changes.copy(), links(plain, SURROUNDINGS)) + FAINTEST)
    return [length * (1 + ratio**2) / 2 for length, ratio in zip(plain, ratios, strict=True)]


def links(lengths: list[np.ndarray], sigma: float) -> list[np.ndarray]:
    """How much of a value survives each step, for a standard deviation of about `sigma`."""
    return [np.exp(np.maximum(length * (-math.sqrt(2) / sigma), -20)) for length in lengths]


def diffuse(planes: np.ndarray, strengths: list[np.ndarray]) -> np.ndarray:
    """Smooth contiguous (planes, *shape) float32 values in place, along one axis after another."""
    shape = planes.shape[1:]
    for axis, strength in enumerate(strengths[:-1]):
        layout = math.prod(shape[:axis]), shape[axis], -1
        _down_columns(planes.reshape(len(planes), *layout), strength.reshape(layout))
    sheets = -1, *shape[-2:]
    _along_rows(planes.reshape(len(planes), *sheets), strengths[-1].reshape(sheets))
    return planes


@kernel
def _down_columns(planes: np.ndarray, strengths: np.ndarray) -> None:
    for plane in range(len(planes)):
        for sheet in range(len(strengths)):
            values, link = planes[plane, sheet], strengths[sheet]
            for y in range(1, len(values)):
                _pull(values[y], values[y - 1], link[y])
            for y in range(len(values) - 1, 0, -1):
                _pull(values[y - 1], values[y], link[y])


@kernel
def _along_rows(planes: np.ndarray, strengths: np.ndarray) -> None:
    height, width = strengths.shape[1:]
    for plane in range(len(planes)):
        for sheet in range(len(strengths)):
            for y in range(0, height, 4):
                values, link = planes[plane, sheet, y:], strengths[sheet, y:]
                _sweep_four(values, link, 0, 1, width)
                _sweep_four(values, link, width - 1, -1, width)


@inline
def _sweep_four(values: np.ndarray, link: np.ndarray, start: int, step: int, width: int) -> None:
    """Four rows advance together, since each alone would wait for its own last result."""
    last = len(values) - 1
    j, k, m = min(1, last), min(2, last), min(3, last)  # a row that repeats gets the same result
    a, b, c, d = values[0, start], values[j, start], values[k, start], values[m, start]
    for count in range(1, width):
        x, at = np.uint64(start + step * count), np.uint64(start + step * count + (step < 0))
        a, b = _mix(values[0, x], a, link[0, at]), _mix(values[j, x], b, link[j, at])
        c, d = _mix(values[k, x], c, link[k, at]), _mix(values[m, x], d, link[m, at])
        values[0, x], values[j, x], values[k, x], values[m, x] = a, b, c, d


@inline
def _mix(value: float, towards: float, link: float) -> float:
    return value - link * value + link * towards


@inline
def _pull(values: np.ndarray, towards: np.ndarray, link: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = _mix(values[i], towards[i], link[i])
