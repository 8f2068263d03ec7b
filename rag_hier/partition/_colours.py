"""The few smoothed channels on which superpixels are fitted."""

import numpy as np
from scipy import ndimage as ndi

from rag_hier._checks import as_volume

_CHANNELS = 3
_SAMPLE = 8191  # pixels from which the contrast and the principal components are estimated
_SIGMA = 1.0
_GAIN = 1.0


def smooth_colours(
    pixels: np.ndarray, mask: np.ndarray | None, spacing: np.ndarray, contrast: float
) -> np.ndarray:
    """At most 3 channels, as (channels, z, y, x) float32, whose spread is about `contrast`."""
    flat = pixels.reshape(-1, pixels.shape[-1])
    count = len(flat) if mask is None else np.count_nonzero(mask)
    chosen = np.random.default_rng(0).integers(count, size=_SAMPLE)
    sample = flat[chosen if mask is None else np.flatnonzero(mask)[chosen]].astype(float)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))
    spread = np.sqrt(max(variances[-_CHANNELS:].sum(), 0)) or np.ptp(sample) or 1.0
    colours = (axes[:, -_CHANNELS:].T * (_GAIN * contrast / spread)).astype(np.float32) @ flat.T
    colours = colours.reshape(-1, *as_volume(pixels[..., 0]).shape)
    return ndi.gaussian_filter(colours, (0, _SIGMA, _SIGMA, _SIGMA))
