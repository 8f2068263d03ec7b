"""Move the boundaries between textured regions to the pixel."""

import numpy as np
from numpy.typing import ArrayLike

from rag_hier._checks import as_image, as_integers, check_count, check_positive
from rag_hier._jit import kernel, thread_map
from rag_hier.features._grid import Box, clipped, grown, relative_spacing, tiles, within
from rag_hier.features._tones import tones
from rag_hier.partition._diffusion import diffuse, edge_lengths, links
from rag_hier.partition._predictors import Predictors, patches

TILE = {2: 128, 3: 48}
HALO = {2: 12, 3: 6}
"""By dimension: the side of the tiles that are refined one by one, and the margin they see."""
EVIDENCE = 4.0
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
    sharper than the descriptors that found the regions.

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
    >>> image = np.tile(np.arange(24) >= 10, (24, 1))
    >>> rough = np.tile(np.arange(24) >= 12, (24, 1))
    >>> bool((refine(rough, image) == image).all())
    True
    """
    pixels, inside = as_image(image, channel_axis, mask)
    given, shape = as_integers(labels, "labels"), pixels.shape[:-1]
    if given.shape != shape:
        raise ValueError(f"labels have shape {given.shape}, but the image has shape {shape}")
    sizes = relative_spacing(spacing, len(shape))
    smoothness, rounds = check_positive(smoothness, "smoothness"), check_count(rounds, "rounds")
    colours = tones(pixels, channel_axis=-1, mask=inside)
    inside = np.ones(shape, bool) if inside is None else inside
    names = np.unique(given[inside])
    where = sample_places(inside)
    owners = np.searchsorted(names, given.flat[where])
    models = Predictors.fit(patches(colours, where), owners, len(names), colours.shape[-1])
    out = given * inside

    def refine_tile(core: Box) -> None:
        box = clipped(grown(core, [HALO[len(shape)]] * len(shape)), shape)
        present = np.unique(given[box][inside[box]])
        if len(present) > 1:
            costs = models.costs(colours[box], np.searchsorted(names, present))
            lengths = edge_lengths(colours[box], inside[box], sizes)
            start = np.searchsorted(present, given[box]).astype(np.int32)
            chosen = settle(start, costs, lengths, smoothness, rounds)
            out[core] = present[chosen[within(core, box)]] * inside[core]

    thread_map(refine_tile, tiles(shape, [TILE[len(shape)]] * len(shape)))
    return out


def sample_places(inside: np.ndarray) -> np.ndarray:
    """The flat indices of some pixels of the mask: all of a few, and a share of many."""
    count = np.count_nonzero(inside)
    wanted = min(max(count // 16, 10_000), MOST_SAMPLES, count)
    picks = np.sort(np.random.default_rng(0).choice(count, wanted, replace=False))
    return picks if count == inside.size else np.flatnonzero(inside)[picks]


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
