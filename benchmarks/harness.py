"""Interleaved timing, the standard inputs, and the command line that the benchmarks share."""

import argparse
import functools
import importlib
import pkgutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import skimage.color
import skimage.data
import skimage.io
import tifffile
from scipy import ndimage as ndi

SIZES = ("512²", "2048²", "160³")


@dataclass
class Race:
    """One job, as we do it and as each peer does. `target` is the ratio that we aim for."""

    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]
    target: float | None = None

    def run(self, seconds: float = 4.0, rounds: int = 7) -> tuple[float, str, float]:
        """Our best time, the fastest peer and its best time, taking turns for about `seconds`."""
        self.ours()  # loads the compiled code
        entrants = {"": self.ours, **self.peers}
        best = dict.fromkeys(entrants, np.inf)
        deadline = time.perf_counter() + seconds
        for turn in range(rounds):
            for name, job in entrants.items():
                start = time.perf_counter()
                job()
                best[name] = min(best[name], time.perf_counter() - start)
            if time.perf_counter() > deadline + (5 if turn == 0 else 0):  # a peer may load too
                break
        peer = min(self.peers, key=best.__getitem__)
        return best[""], peer, best[peer]


@functools.cache
def image(size: str, data: Path) -> np.ndarray:
    """A grey float32 image in [0, 1]: a photograph, a mosaic of textures, or a tomography."""
    if size == "512²":
        grey = skimage.color.rgb2gray(skimage.data.astronaut())
    elif size == "2048²":
        tiles = [skimage.io.imread(p) for p in sorted(data.glob("outex/images/*.png"))[:16]]
        grey = np.block([tiles[row : row + 4] for row in range(0, 16, 4)])
    else:
        grey = np.pad(tifffile.imread(data / "tomography/snow.tif"), (0, 60), mode="symmetric")
    return ((grey - grey.min()) / np.ptp(grey)).astype(np.float32)


@functools.cache
def relief(size: str, data: Path) -> np.ndarray:
    """The gradient of `image`, whose basins are the fine regions of the benchmarks."""
    return ndi.gaussian_gradient_magnitude(image(size, data), 0.6)


def chosen(package: ModuleType, about: str) -> Iterator[tuple[ModuleType, argparse.Namespace]]:
    """The modules of a package that the command line names; all of them by default."""
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}")
    parser.add_argument("--only", default="", help="time only the rows that contain this text")
    args = parser.parse_args()
    for name in args.names or names:
        yield importlib.import_module(f"{package.__name__}.{name}"), args
