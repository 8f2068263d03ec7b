"""The few smoothed channels on which superpixels are fitted."""

import numpy as np

from rag_hier._checks import as_volume
from rag_hier._jit import kernel
from rag_hier.features._sample import places, values_at

_CHANNELS = 3
_SAMPLE = 4000  # pixels from which the contrast and the principal components are estimated
_OUTLIERS = 10  # of those, at each end of each channel
_LIMIT = 1e6  # keeps squared distances finite


def smooth_colours(
    pixels: np.ndarray,
    mask: np.ndarray | None,
    spacing: np.ndarray,
    centre: np.ndarray,
    axes: np.ndarray,
) -> np.ndarray:
    """At most 3 channels, as (channels, z, y, x) float32, along the `principal_axes`."""
    flat = pixels.reshape(-1, pixels.shape[-1])
    colours = np.empty((len(axes), *as_volume(pixels[..., 0]).shape), np.float32)
    sides = np.zeros(3, np.float32)
    sides[-len(spacing) :] = (spacing.min() / spacing) ** 2 / 4
    draft, row = np.empty_like(colours[0]), np.empty(colours.shape[-1] + 2, np.float32)
    for colour, axis in zip(colours, axes, strict=True):
        _project(flat, centre, axis, draft.ravel())
        if mask is not None:
            draft *= mask
        _blur(draft, sides, row, colour)
    if mask is not None:
        _blur(as_volume(mask).astype(np.float32), sides, row, draft)
        np.divide(colours, draft, out=colours, where=mask)
    return colours


def principal_axes(pixels: np.ndarray, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour, and the leading directions divided by the spread along them all."""
    rng = np.random.default_rng(0)
    chosen = places(pixels.shape[:-1], mask, lambda count: rng.integers(count, size=_SAMPLE))
    sample = values_at(pixels, chosen).T.astype(float, "C")
    ranked = np.sort(sample)
    sample = sample.clip(ranked[:, _OUTLIERS, None], ranked[:, -1 - _OUTLIERS, None])
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(sample)))
    spread = np.sqrt(max(variances[-_CHANNELS:].sum(), 0)) or 1e-100  # flat: follow every speck
    return sample.mean(axis=1), np.ascontiguousarray(axes.T[-_CHANNELS:]) / spread


@kernel
def _project(flat: np.ndarray, centre: np.ndarray, axis: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(flat)):
        total = 0.0
        for c in range(len(axis)):
            total += (flat[i, c] - centre[c]) * axis[c]
        out[i] = min(max(total, -_LIMIT), _LIMIT)


@kernel
def _blur(values: np.ndarray, sides: np.ndarray, row: np.ndarray, out: np.ndarray) -> None:
    """Mix each pixel with its two neighbours along each axis, which weigh `sides` each."""
    depth, height, width = values.shape
    inner = row[1:]
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                inner[x] = 0
            for i in range(-1, 2):
                for j in range(-1, 2):
                    across = sides[0] if i else 1 - 2 * sides[0]
                    weight = np.float32(across * (sides[1] if j else 1 - 2 * sides[1]))
                    line = values[min(max(z + i, 0), depth - 1), min(max(y + j, 0), height - 1)]
                    for x in range(width if weight else 0):
                        inner[x] += weight * line[x]
            row[0], inner[width] = inner[0], inner[width - 1]
            result, side = out[z, y], sides[2]
            for x in range(width):
                result[x] = inner[x] + side * (row[x] + row[x + 2] - inner[x] - inner[x])
