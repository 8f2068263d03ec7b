"""From pixels to one row of descriptors per superpixel."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rag_hier._checks import is_lazy
from rag_hier._jit import thread_map
from rag_hier.features._autocorrelation import autocorrelation_factors
from rag_hier.features._factors import sample_rows
from rag_hier.features._grid import Box, clipped, extent, grown, tiles, within
from rag_hier.features._laws import mirrored, responses, tap_steps
from rag_hier.features._smooth import average
from rag_hier.features._tones import ToneScale
from rag_hier.graph import RegionGraph
from rag_hier.graph._blocks import add_up
from rag_hier.stats import Mean
from rag_hier.stats._histograms import quantile_edges

N_TONES, N_BINS, N_SCALES = 3, 8, 3
N_PLAIN = N_BINS + 1
"""For each tone: itself, its square, and whether it exceeds each quantile."""
COLOUR_SIGMAS = (0.8, 2.0)
FLOOR = 0.002
"""Added to a response before its logarithm: about half a level of an 8-bit image."""
TILE = {2: 192, 3: 32}


class Describer(NamedTuple):
    """All that the descriptors need to know of the whole image. It is fitted on a sample."""

    scale: ToneScale
    edges: np.ndarray
    """(bins - 1, tones): the quantiles of each tone."""
    steps: np.ndarray
    """(scales, axes): the distances between the taps of Laws' filters."""

    @classmethod
    def fit(cls, pixels: np.ndarray, mask: np.ndarray | None, spacing: tuple[float, ...]) -> Self:
        """Fit on (*shape, channels) pixels."""
        rows = sample_rows(pixels, mask, 0)
        scale = ToneScale.fit(rows, N_TONES)
        edges = quantile_edges(scale.apply(rows.astype(np.float32), None), N_BINS)
        return cls(scale, edges, tap_steps(N_SCALES, spacing, len(spacing)))

    @property
    def reach(self) -> list[int]:
        """How far the descriptors read along each axis."""
        return self.steps.sum(axis=0).tolist()

    def tones(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        """What the superpixels, the descriptors and the refinement see."""
        return self.scale.apply(pixels, mask)

    def describe(
        self, graph: RegionGraph, tones: np.ndarray, mask: np.ndarray | None
    ) -> RegionGraph:
        """Give a graph the means of the factors and of the tones, and those of their squares."""
        counts = np.rint(graph.area / math.prod(graph.spacing))
        means = self.sums(tones, mask, graph.node_map) / counts[:, None]
        plain, energies = np.hsplit(means, [N_PLAIN * tones.shape[-1]])
        tone, tone_squares, *above = plain.reshape(len(means), -1, N_PLAIN).transpose(2, 0, 1)
        shares = -np.diff(above, axis=0, prepend=1, append=0)
        rows = np.hstack([tone, *np.sqrt(shares.clip(0)), energies])
        factors = autocorrelation_factors(rows, graph.edges)
        unused = (0, 0), (0, N_TONES - tone.shape[1])  # one layout serves grey and colour
        return graph.with_stats(
            texture=Mean.from_values(factors),
            squares=Mean.from_values(factors**2),
            tone=Mean.from_values(np.pad(tone, unused)),
            tone_squares=Mean.from_values(np.pad(tone_squares, unused)),
        )

    def sums(
        self,
        tones: np.ndarray,
        mask: np.ndarray | None,
        owners: np.ndarray,
        core: Box | None = None,
    ) -> np.ndarray:
        """The (nodes, descriptors) sums over the pixels of `core`, by default all.

        `owners` has the shape of the core, and holds each pixel's node, or -1.
        """
        if is_lazy(owners):
            return add_up(self.sums, owners, tones, mask, halo=self.reach)
        corner = [0] * owners.ndim if core is None else [part.start for part in core]

        def sum_tile(tile: Box) -> tuple[np.ndarray, np.ndarray]:
            box = tuple(slice(s.start + c, s.stop + c) for s, c in zip(tile, corner, strict=True))
            return _sum_by_owner(self.planes(tones, mask, box), owners[tile].ravel())

        parts = thread_map(sum_tile, tiles(owners.shape, [TILE[owners.ndim]] * owners.ndim))
        total = np.zeros((owners.max() + 2, parts[0][1].shape[1]))
        for nodes, sums in parts:
            total[nodes] += sums
        return total[:-1]

    def planes(self, tones: np.ndarray, mask: np.ndarray | None, core: Box) -> np.ndarray:
        """The (descriptors, pixels) values on a box: the plain ones, then the log energies."""
        brightness, *colours = self._surroundings(tones, mask, core)
        own = np.moveaxis(tones[core], -1, 0).reshape(tones.shape[-1], 1, -1)
        n_laws = N_SCALES * (3 ** len(core) - 1)
        ends = np.cumsum([N_PLAIN * len(own), n_laws, *[len(COLOUR_SIGMAS)] * len(colours)])
        out = np.empty((ends[-1], *extent(core)), np.float32)
        first, laws, *bands = np.split(out, ends[:-1])
        plain = first.reshape(len(own), N_PLAIN, -1)
        plain[:, :1], plain[:, 1:2], plain[:, 2:] = own, own**2, own > self.edges.T[..., None]
        responses(brightness, self.steps, laws)
        for colour, target in zip(colours, bands, strict=True):
            self._band_pass(colour, target)
        energies = np.abs(out[len(first) :], out=out[len(first) :])
        energies += FLOOR
        np.log(energies, out=energies)
        return out.reshape(len(out), -1)

    def _surroundings(
        self, tones: np.ndarray, mask: np.ndarray | None, core: Box
    ) -> list[np.ndarray]:
        """Each tone on a box and its margins, mirrored where the image or the mask ends."""
        outer = grown(core, self.reach)
        known = clipped(outer, tones.shape[:-1])
        inside, wanted = (
            None if mask is None else mask[known],
            within(outer, grown(known, self.reach)),
        )
        planes = np.moveaxis(tones[known], -1, 0)
        return [mirrored(plane, inside, np.array(self.reach))[wanted] for plane in planes]

    def _band_pass(self, padded: np.ndarray, out: np.ndarray) -> None:
        """Differences of Gaussians. Colour seldom has directions that brightness lacks."""
        finer = colour = np.ascontiguousarray(padded[..., None])
        for sigma, target in zip(COLOUR_SIGMAS, out, strict=True):
            blurred = average(colour, sigma * self.steps[-1] / self.steps.max(), None)
            target[:] = (finer - blurred)[*(slice(r, -r) for r in self.reach), 0]
            finer = blurred


def _sum_by_owner(planes: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct owners, and the sum of each plane over the pixels of each."""
    starts = np.flatnonzero(np.diff(owners, prepend=-2))
    nodes, runs = np.unique(owners[starts], return_inverse=True)
    members = sparse.csc_array((np.ones(len(runs), np.float32), runs, np.arange(len(runs) + 1)))
    return nodes, members @ np.add.reduceat(planes, starts, axis=1).T
