"""A texture as a linear prediction of each pixel from its neighbours.

Each region has three predictors: from the neighbours before the pixel, from those after it, and
from none, which leaves the plain colour. Their errors are taken to follow Student's law.
"""

import itertools
from typing import NamedTuple, Self

import numpy as np

from rag_hier._jit import kernel
from rag_hier.features._algebra import serial_algebra

REACH = 2
"""How far a predictor reads, in pixels."""
WEIGHTS = np.array([0.5, 0.5, 0.15], np.float32)
"""The shares of the three predictors in a pixel's cost."""
FREEDOM = 4
PRIOR_SAMPLES = 10
"""Each region is fitted as if it also held so many samples of the whole image."""
NOISE = 1e-5
"""The variance added to every tone, so that a flat region has a finite likelihood."""


def neighbour_steps(ndim: int) -> np.ndarray:
    """The steps to the 20 nearest pixels or the 32 nearest voxels, in raster order."""
    steps = np.array(list(itertools.product(range(-REACH, REACH + 1), repeat=ndim)))
    squares = (steps**2).sum(axis=1)
    return steps[(squares > 0) & (squares <= (5 if ndim == 2 else 4))]


def patches(tones: np.ndarray, where: np.ndarray) -> np.ndarray:
    """At these flat indices: the brightness of the neighbours, 1, and the pixel's own tones."""
    shape, rows = tones.shape[:-1], tones.reshape(-1, tones.shape[-1])
    steps = neighbour_steps(len(shape))
    around = np.zeros((len(where), len(steps)), np.intp)
    for index, step, size in zip(np.unravel_index(where, shape), steps.T, shape, strict=True):
        around = around * size + (index[:, None] + step).clip(0, size - 1)
    return np.column_stack([rows[:, 0][around], np.ones(len(where)), rows[where]])


class Predictors(NamedTuple):
    """The three predictors of each region."""

    filters: np.ndarray
    """(regions, 3, tones, patch): each turns a patch into an error of unit variance."""
    spreads: np.ndarray
    """(regions,): the weighted sum of the logarithms of the errors' standard deviations."""

    @classmethod
    @serial_algebra()
    def fit(cls, samples: np.ndarray, owners: np.ndarray, n_regions: int, n_tones: int) -> Self:
        """Least squares on `patches`, each of which lies in the region given by `owners`."""
        counts = np.bincount(owners, minlength=n_regions)
        groups = np.split(samples[np.argsort(owners, kind="stable")], counts.cumsum()[:-1])
        moments = np.array([group.T @ group for group in groups])
        moments += moments.sum(axis=0) * PRIOR_SAMPLES / len(samples)
        size = samples.shape[1]
        moments = moments / (counts + PRIOR_SAMPLES)[:, None, None] + NOISE * np.eye(size)
        half = (size - n_tones - 1) // 2
        filters = np.zeros((n_regions, 3, n_tones, size), np.float32)
        spreads = np.zeros(n_regions, np.float32)
        for index, neighbours in enumerate([range(half), range(half, 2 * half), range(0)]):
            used = np.array([*neighbours, *range(2 * half, size)])
            # The last rows of an inverse Cholesky factor are the standardised regression errors.
            lower = np.linalg.cholesky(moments[:, used[:, None], used])
            filters[:, index][..., used] = np.linalg.inv(lower)[:, -n_tones:]
            spreads += WEIGHTS[index] * np.log(lower.diagonal(0, 1, 2)[:, -n_tones:]).sum(axis=1)
        return cls(filters, spreads)

    def costs(self, tones: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Minus the log-likelihood of each pixel in each of these regions: (regions, *shape)."""
        ndim, n_tones = tones.ndim - 1, tones.shape[-1]
        planes = np.pad(np.moveaxis(tones, -1, 0), [(0, 0)] + [(REACH, REACH)] * ndim, "edge")
        planes = np.concatenate([np.ones_like(planes[:1]), planes]).copy()
        size, *strides = np.array(planes.strides) // planes.itemsize
        around = size + neighbour_steps(ndim) @ strides
        offsets = np.r_[around, size * np.arange(n_tones + 1)]
        errors = np.zeros((len(regions), 3, size), np.float32)
        scratch = np.empty(1024, np.float32)
        margin = REACH * sum(strides)
        _square_errors(planes.ravel(), offsets, self.filters[regions], margin, scratch, errors)
        logs = np.log(errors + (FREEDOM - 1.5), out=errors)
        costs = np.einsum("p,rpi->ri", WEIGHTS * ((FREEDOM + n_tones) / 2), logs)
        costs += self.spreads[regions, None]
        return costs.reshape(-1, *planes.shape[1:])[:, *[slice(REACH, -REACH)] * ndim]


@kernel
def _square_errors(
    planes: np.ndarray,
    offsets: np.ndarray,
    filters: np.ndarray,
    margin: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add up the squared outputs of the filters, on stretches that stay in the cache."""
    stop = out.shape[2] - margin
    for start in range(margin, stop, len(scratch)):
        error = scratch[: stop - start]
        for region in range(len(filters)):
            for predictor in range(3):
                total = out[region, predictor, start:]
                for taps in filters[region, predictor]:
                    for i in range(len(error)):
                        error[i] = 0
                    for j in range(len(taps)):
                        tap, values = taps[j], planes[start + offsets[j] :]
                        for i in range(len(error) if tap else 0):
                            error[i] += tap * values[i]
                    for i in range(len(error)):
                        total[i] += error[i] * error[i]
