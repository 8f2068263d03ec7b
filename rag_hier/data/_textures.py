"""Textures of any shape: three photographs, and random fields in 2-D or 3-D."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import fft
from scipy import ndimage as ndi

Shape = tuple[int, ...]
Rng = np.random.Generator

PHOTOGRAPHS = ("brick", "grass", "gravel")


def texture(name: str, shape: Shape, rng: Rng) -> np.ndarray:
    """A sample of a texture, with mean 0 and variance 1."""
    if name in PHOTOGRAPHS:
        return _standard(_photograph(name, shape, rng))
    field = _standard(SYNTHETIC[name](shape, rng))
    return _standard(field + 0.15 * rng.standard_normal(shape, np.float32))


def _standard(field: np.ndarray) -> np.ndarray:
    centred = field.astype(np.float32) - np.float32(field.mean())
    return centred / (centred.std() or 1)


def _photograph(name: str, shape: Shape, rng: Rng) -> np.ndarray:
    """A random crop, mirrored as often as the shape needs."""
    import skimage.data

    photo = np.rot90(getattr(skimage.data, name)(), int(rng.integers(4)))
    top, left = rng.integers(np.maximum(np.subtract(photo.shape, shape), 0) + 1)
    crop = photo[top : top + shape[0], left : left + shape[1]]
    return np.pad(crop, [(0, n) for n in np.subtract(shape, crop.shape)], mode="symmetric")


def _noise(shape: Shape, rng: Rng, gain: Callable[..., np.ndarray]) -> np.ndarray:
    """White noise filtered by ``gain(along, across)``, of angular frequencies about an axis."""
    steps = [*map(fft.fftfreq, shape[:-1]), fft.rfftfreq(shape[-1])]
    waves = np.meshgrid(*(np.float32(2 * np.pi * f) for f in steps), indexing="ij", sparse=True)
    axis = rng.standard_normal(len(shape), np.float32)
    along = np.abs(sum(w * a for w, a in zip(waves, axis / np.linalg.norm(axis), strict=True)))
    across = np.sqrt(np.abs(sum(w**2 for w in waves) - along**2))
    white = fft.rfftn(rng.standard_normal(shape, np.float32))
    return _standard(fft.irfftn(white * gain(along, across), shape))


def _clouds(shape: Shape, rng: Rng, length: float, width: float) -> np.ndarray:
    return _noise(shape, rng, lambda u, v: np.exp(-((u * length) ** 2 + (v * width) ** 2) / 2))


def _ripples(shape: Shape, rng: Rng, period: float) -> np.ndarray:
    return _noise(shape, rng, lambda u, v: np.exp(-50 * ((u - 2 * np.pi / period) ** 2 + v**2)))


def _maze(shape: Shape, rng: Rng, period: float) -> np.ndarray:
    ring = _noise(shape, rng, lambda u, v: np.exp(-50 * (np.hypot(u, v) - 2 * np.pi / period) ** 2))
    return np.tanh(2 * ring)


def _weave(shape: Shape, rng: Rng, period: float) -> np.ndarray:
    threads = np.indices(shape, np.float32, sparse=True)
    slack = 0.5 * _clouds(shape, rng, 6, 6)
    return np.asarray(sum(np.sin(2 * np.pi / period * x + slack) for x in threads))


def _dots(shape: Shape, rng: Rng, radius: float, sign: int) -> np.ndarray:
    """A Boolean model of discs."""
    germs = rng.random(shape, np.float32) < 0.08 / radius ** len(shape)
    offsets = np.indices((2 * int(radius) + 1,) * len(shape)) - int(radius)
    discs = ndi.binary_dilation(germs, np.linalg.norm(offsets, axis=0) <= radius)
    return sign * ndi.gaussian_filter(discs.astype(np.float32), 0.6)


def _veins(shape: Shape, rng: Rng, size: float) -> np.ndarray:
    return -np.exp(-8 * _clouds(shape, rng, size, size) ** 2)


def _fibres(shape: Shape, rng: Rng) -> np.ndarray:
    return np.maximum(_clouds(shape, rng, 9, 1.2), 0.3)


SYNTHETIC: dict[str, Callable[[Shape, Rng], np.ndarray]] = {
    "sand": partial(_clouds, length=0.6, width=0.6),
    "clouds": partial(_clouds, length=2.2, width=2.2),
    "streaks": partial(_clouds, length=5, width=0.6),
    "fine ripples": partial(_ripples, period=5),
    "broad ripples": partial(_ripples, period=12),
    "fine maze": partial(_maze, period=6),
    "broad maze": partial(_maze, period=13),
    "weave": partial(_weave, period=8),
    "bright dots": partial(_dots, radius=1.8, sign=1),
    "dark dots": partial(_dots, radius=3.2, sign=-1),
    "veins": partial(_veins, size=3),
    "fibres": _fibres,
}
