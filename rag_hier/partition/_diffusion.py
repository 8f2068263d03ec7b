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
    layout = -1, *shape[-2:]
    _along_rows(planes.reshape(len(planes), *layout), strengths[-1].reshape(layout))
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
    """A few rows advance together, since each alone would wait for its own last result."""
    for plane in range(len(planes)):
        for sheet in range(len(strengths)):
            for y in range(0, strengths.shape[1], 16):
                values, link = planes[plane, sheet, y : y + 16], strengths[sheet, y : y + 16]
                for x in range(1, values.shape[1]):
                    _pull(values[:, x], values[:, x - 1], link[:, x])
                for x in range(values.shape[1] - 1, 0, -1):
                    _pull(values[:, x - 1], values[:, x], link[:, x])


@inline
def _pull(values: np.ndarray, towards: np.ndarray, link: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] += link[i] * (towards[i] - values[i])
