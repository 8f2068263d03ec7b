"""The pixels of each region as runs along the last axis, from which its geometry is built."""

from typing import NamedTuple

import numpy as np

from rag_hier._checks import as_volume
from rag_hier._jit import kernel
from rag_hier.stats._samples import Pixels


class Runs(NamedTuple):
    """The runs of all regions; those of one region are in raster order.

    Attributes
    ----------
    places : (n_runs, 4) array of int64
        The z, y, first x and last x of each run in the whole image. In 2-D, z is 0.
    offsets : (n_regions + 1,) array of int64
        ``places[offsets[i]:offsets[i + 1]]`` belongs to region i.
    """

    places: np.ndarray
    offsets: np.ndarray


def runs_of(samples: Pixels) -> Runs:
    """Find the runs of each region."""
    volume, counts = as_volume(samples.node_map), np.zeros(len(samples) + 1, np.int64)
    _list_runs(volume, counts[1:], np.empty((0, 4), np.int64))
    offsets = np.cumsum(counts)
    places = np.empty((offsets[-1], 4), np.int64)
    _list_runs(volume, offsets.copy(), places)
    if any(samples.origin):
        places += (0, *samples.origin, samples.origin[-1])[-4:]
    return Runs(places, offsets)


@kernel
def _list_runs(volume: np.ndarray, cursors: np.ndarray, places: np.ndarray) -> None:
    """Advance each region's cursor once per run; note the run there unless `places` is empty."""
    for z in range(volume.shape[0]):
        for y in range(volume.shape[1]):
            line, first = volume[z, y], 0
            for x in range(len(line)):
                if x + 1 == len(line) or line[x + 1] != line[x]:
                    if line[x] >= 0:
                        if len(places):
                            run = places[cursors[line[x]]]
                            run[0], run[1], run[2], run[3] = z, y, first, x
                        cursors[line[x]] += 1
                    first = x + 1
