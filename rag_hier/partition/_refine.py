"""Move the boundaries between textured regions to the pixel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import check_count, check_positive, is_lazy
from rag_hier._jit import kernel, thread_map
from rag_hier.features._blocks import Block, Blocks, cut, stored
from rag_hier.features._grid import (
    Box,
    clipped,
    extent,
    grown,
    relative_spacing,
    shifted,
    tiles,
    within,
)
from rag_hier.features._lazy import as_any_image, as_any_integers
from rag_hier.features._sample import distinct, places, read_at, values_at
from rag_hier.features._tones import tones
from rag_hier.partition._diffusion import diffuse, edge_lengths, links
from rag_hier.partition._predictors import REACH, Predictors, patches

TILE = {2: 128, 3: 48}
HALO = {2: 12, 3: 6}
"""By dimension: the side of the tiles that are refined one by one, and the margin they see."""
EVIDENCE = 2.0
"""The most that one pixel can count against a region, in nats."""
MOST_SAMPLES = 300_000


def refine(
    labels: ArrayLike,
    image: ArrayLike,
    *,
    smoothness: float = 7.0,
    rounds: int = 4,
    channel_axis: int | None = None,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Move each boundary to where the textures on its two sides meet.

    Each region learns to predict a pixel from its neighbours (an autoregressive model). A pixel
    then goes to the region that best predicts the pixels around it and already holds most of
    them, where "around" stops at the edges of the image. This needs no wide filter, so it is
    sharper than the descriptors that found the regions. It mends an outline that strays to both
    sides; one that is off by the same few pixels all along may stay two pixels off.

    Parameters
    ----------
    labels : 2-D or 3-D array of int
        Every value is a region, 0 too. A region may be in several pieces.
    image : array
        Of the same shape, with any number of channels.
    smoothness : float
        The distance over which pixels vote, in pixels of the finest axis. Less keeps finer detail.
    rounds : int
        Each moves a boundary by a few pixels at most.
    channel_axis : int, optional
        The axis of the image's channels, if there is one.
    spacing : float or sequence of float, optional
        The size of a pixel.
    mask : array of bool, optional
        The pixels to use.

    Returns
    -------
    array of int
        The same label values, and 0 outside the mask. A region that its neighbours explain as
        well as it does itself may shrink, split or vanish.

    Examples
    --------
    >>> y, x = np.indices((48, 48))
    >>> noise = np.random.default_rng(0).normal(size=x.shape) * np.where(x < 20, 1, 8)
    >>> jagged = x >= 17 + y % 7
    >>> float(np.median(refine(jagged, noise).argmax(axis=1)))
    20.0
    """
    if is_lazy(labels) and not is_lazy(image):
        raise TypeError("labels is a Dask array, so image must be one too")
    pixels, inside = as_any_image(image, channel_axis, mask)
    given, shape = as_any_integers(labels, "labels"), pixels.shape[:-1]
    if given.shape != shape:
        raise ValueError(f"labels have shape {given.shape}, but the image has shape {shape}")
    sizes = relative_spacing(spacing, len(shape))
    smoothness, rounds = check_positive(smoothness, "smoothness"), check_count(rounds, "rounds")
    colours: Any = tones(pixels, channel_axis=-1, mask=inside)
    if is_lazy(colours):
        given = cut(given, colours.chunks[:-1])
    names, where = distinct(given, inside), places(shape, inside, _sample_ranks)
    owners = np.searchsorted(names, values_at(given[..., None], where)[:, 0])
    samples = read_at(patches, colours, where, REACH)
    models = Predictors.fit(samples, owners, len(names), colours.shape[-1])
    job = _Refinement(names, models, sizes, smoothness, rounds)
    if not is_lazy(colours):
        whole = tuple(slice(0, n) for n in shape)
        return job.run(Block(whole, whole), given, colours, inside)
    blocks = Blocks.of(len(shape), given, colours, inside, halo=HALO[len(shape)])
    return cut(stored(blocks.map(job.run, dtype=given.dtype)), given.chunks)


class _Refinement(NamedTuple):
    """What is learnt from the whole image, and then applied tile by tile."""

    names: np.ndarray
    models: Predictors
    sizes: np.ndarray
    smoothness: float
    rounds: int

    def run(self, block: Block, given: np.ndarray, colours: np.ndarray, mask: Any) -> np.ndarray:
        """The new labels of a block, from arrays that also hold its halo."""
        shape, inside = given.shape, np.ones(given.shape, bool) if mask is None else mask
        out = given * inside

        def refine_tile(tile: Box) -> None:
            core = shifted(tile, block.inner)
            box = clipped(grown(core, [HALO[len(shape)]] * len(shape)), shape)
            present = distinct(given[box], inside[box])
            if len(present) > 1:
                costs = self.models.costs(colours[box], np.searchsorted(self.names, present))
                lengths = edge_lengths(colours[box], inside[box], self.sizes)
                start = np.searchsorted(present, given[box]).astype(np.int32)
                chosen = settle(start, costs, lengths, self.smoothness, self.rounds)
                out[core] = present[chosen[within(core, box)]] * inside[core]

        thread_map(refine_tile, tiles(extent(block.core), [TILE[len(shape)]] * len(shape)))
        return out[block.inner]


def _sample_ranks(count: int) -> np.ndarray:
    """Which of the pixels of the mask to learn from: all of a few, and a share of many."""
    wanted = min(max(count // 16, 10_000), MOST_SAMPLES, count)
    return np.sort(np.random.default_rng(0).choice(count, wanted, replace=False))


def settle(
    chosen: np.ndarray, costs: np.ndarray, lengths: list[np.ndarray], smoothness: float, rounds: int
) -> np.ndarray:
    """Let pixels choose again and again among regions, given (regions, *shape) costs."""
    doubt = np.minimum((costs - costs.min(axis=0)) / EVIDENCE, 1, order="C")
    diffuse(doubt, links(lengths, 0.3 * smoothness))
    strengths = links(lengths, smoothness)
    regions = np.arange(len(costs), dtype=np.int32).reshape(-1, *[1] * chosen.ndim)
    for _ in range(rounds):
        votes = diffuse((chosen == regions).astype(np.float32), strengths)
        votes -= doubt
        _elect(votes.reshape(len(votes), -1), chosen.reshape(-1))
    return chosen


@kernel
def _elect(votes: np.ndarray, chosen: np.ndarray) -> None:
    """An argmax down the columns, many times faster than NumPy's. It overwrites the first row."""
    best = votes[0]
    for region in range(len(votes)):
        rival = votes[region]
        for i in range(len(chosen)):
            chosen[i] = region if rival[i] >= best[i] else chosen[i]
            best[i] = max(rival[i], best[i])
