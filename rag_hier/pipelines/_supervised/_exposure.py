"""Bring images to a common brightness and contrast, from a sample of small patches."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from rag_hier.features._sample import places, values_at

N_PATCHES, PATCH_PIXELS, PATCH_RADIUS = 4096, 24, 4
N_KEPT, N_GROUPS, MAX_KNOWN = 512, 3, 8
MARGIN = 0.7
"""An exposure displaces a simpler guess if its misfit is this many times the other's, or less."""
REACH = 1.5
"""How far to search: in octaves of gain, and in standard deviations of offset."""
OUTLIERS = 0.001
LIMIT = 1e4
"""Scaled values are clipped to this, so that their squares and sums stay finite."""


class Exposure(NamedTuple):
    """The offset and the unit of each channel."""

    offset: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, patches: np.ndarray) -> Self:
        """The mean and the standard deviation, with hot and dead pixels tamed."""
        rows = patches.reshape(-1, patches.shape[-1])
        tame = rows.clip(*np.quantile(rows, [OUTLIERS, 1 - OUTLIERS], axis=0))
        rows = np.where(np.ptp(tame, axis=0) > 0, tame, rows)
        return cls(rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The values in these units, in float64."""
        return ((values - self.offset) / self.unit).clip(-LIMIT, LIMIT)


def sample_patches(pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray) -> np.ndarray:
    """Some pixels near each of many random ones: (patches, pixels, channels), in float64."""
    rng, shape = np.random.default_rng(0), np.array(pixels.shape[:-1])
    middles = places(pixels.shape[:-1], mask, lambda count: rng.choice(count, (N_PATCHES, 1)))
    centres = np.stack(np.unravel_index(middles, shape), axis=-1)
    offsets = rng.uniform(-PATCH_RADIUS, PATCH_RADIUS, (PATCH_PIXELS, len(shape))) / steps
    points = (centres + offsets.round().astype(int)).clip(0, shape - 1)
    where = np.ravel_multi_index(tuple(np.moveaxis(points, -1, 0)), shape)
    if mask is not None:
        where = np.where(values_at(mask[..., None], where)[..., 0], where, middles)
    return values_at(pixels, where).astype(np.float64)


class Lighting(NamedTuple):
    """The exposures of the training images, and how their patches looked once scaled."""

    ndim: int
    offsets: np.ndarray
    """(images, channels), like `units`."""
    units: np.ndarray
    looks: np.ndarray
    """A row of means and contrasts for each patch."""

    @classmethod
    def of(
        cls, pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, exposure: Exposure
    ) -> Self:
        """That of one image."""
        looks = _looks(_moments(sample_patches(pixels, mask, steps)), exposure)
        return cls(len(steps), exposure.offset[None], exposure.unit[None], looks)

    def joined(self, other: Self) -> Self:
        """That of the images of both, up to a few, since each is compared with every image."""
        if len(self.units) >= MAX_KNOWN:
            return self
        return type(self)(self.ndim, *map(np.vstack, zip(self[1:], other[1:], strict=True)))

    def check_like(self, shape: tuple[int, ...]) -> None:
        """Refuse an image whose (*shape, channels) is of another kind than those learnt."""
        if (len(shape) - 1, shape[-1]) != (self.ndim, self.units.shape[1]):
            raise ValueError(
                f"the image is {len(shape) - 1}-D with {shape[-1]} channel(s), but the first "
                f"training image was {self.ndim}-D with {self.units.shape[1]}"
            )

    def exposure(self, patches: np.ndarray, normalize: bool) -> Exposure:
        """An image's own exposure, unless another makes it look much more familiar.

        Standardising undoes a change of lighting, but it also shifts an image that merely holds
        the classes in other proportions. Such an image looks familiar under a known exposure,
        or under one with another gain and offset.
        """
        from scipy.spatial import KDTree

        known = list(map(Exposure, self.offsets, self.units))
        if not normalize:
            return known[0]
        moments, familiar, own = _moments(patches), KDTree(self.looks), Exposure.of(patches)

        def misfit(exposure: Exposure) -> float:
            return familiar.query(_looks(moments, exposure))[0].mean()

        nearest = min(known, key=misfit)
        best = nearest if misfit(nearest) <= MARGIN * misfit(own) else own
        usual = familiar.query(self.looks, [2])[0].mean()
        if MARGIN * misfit(best) <= usual:
            return best
        relit, least = _relight(nearest, own, misfit)
        return relit if least < MARGIN * misfit(best) else best


def _relight(
    known: Exposure, own: Exposure, misfit: Callable[[Exposure], float]
) -> tuple[Exposure, float]:
    """The best change of gain and offset to a known exposure, near an image's own; its misfit."""
    from scipy.optimize import brute

    def changed(octaves: float, shift: float) -> Exposure:
        gain = 2**octaves * own.unit.mean() / known.unit.mean()
        offset = (own.offset - gain * (known.offset - shift * known.unit)).mean()
        return Exposure(gain * known.offset + offset, gain * known.unit)

    def cost(point: np.ndarray) -> float:
        octaves, shift = point.clip(-REACH, REACH)
        return misfit(changed(octaves, shift)) * 2**octaves  # shrinking an image earns nothing

    point = brute(cost, [(-REACH, REACH)] * 2, Ns=13).clip(-REACH, REACH)
    return changed(*point), cost(point)


def _moments(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return patches[:N_KEPT].mean(axis=1), patches[:N_KEPT].std(axis=1)


def _looks(moments: tuple[np.ndarray, np.ndarray], exposure: Exposure) -> np.ndarray:
    """The scaled mean and contrast of each patch, in up to three groups of channels."""
    scaled = exposure.apply(moments[0]), exposure._replace(offset=np.zeros(1)).apply(moments[1])
    groups = np.array_split(np.stack(scaled, axis=1), min(N_GROUPS, len(exposure.unit)), axis=2)
    return np.hstack([group.mean(axis=2) for group in groups])
