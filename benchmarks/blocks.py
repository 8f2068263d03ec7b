"""Segment a mosaic from Zarr to Zarr, and compare time, memory and accuracy with work in memory.

python -m benchmarks.blocks 16384 16384 --beside 4096 4096
python -m benchmarks.blocks 640 640 640 --beside 256 256 256
"""

import argparse
import math
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import dask.array as da
import numpy as np
from scipy.optimize import linear_sum_assignment

import rag_hier as rh
from rag_hier.data._textures import texture

N_TEXTURES, N_CELLS = 6, 24
CHUNK, SWATCH = {2: 1024, 3: 80}, {2: 720, 3: 104}


def mosaic(shape):
    """A Dask image of polygons, each filled by mirroring a swatch of texture; and its truth."""
    ndim, rng = len(shape), np.random.default_rng(0)
    side = SWATCH[ndim]
    bands, kinds = [], np.arange(N_CELLS) % N_TEXTURES
    for name in ["sand", "streaks", "fine maze", "broad ripples", "veins", "bright dots"]:
        field = texture(name, (side,) * ndim, rng)
        bands.append(np.clip(128 + 32 * field, 0, 255).astype(np.uint8))
    swatches, centres = np.array(bands), rng.random((N_CELLS, ndim)) * shape

    def positions(info):
        return np.ix_(*(np.arange(*ends) for ends in info[None]["array-location"]))

    def truth_of(block_info):
        axes = positions(block_info)
        squares = [
            sum((x - c).astype(np.float32) ** 2 for x, c in zip(axes, centre, strict=True))
            for centre in centres
        ]
        return kinds[np.argmin(squares, axis=0)].astype(np.uint8)

    def filled(truth, block_info):
        folded = (np.minimum(x % (2 * side), ~x % (2 * side)) for x in positions(block_info))
        return swatches[truth, *folded]

    chunks = da.core.normalize_chunks(CHUNK[ndim], shape)
    truth = da.map_blocks(truth_of, chunks=chunks, dtype=np.uint8)
    return truth.map_blocks(filled, dtype=np.uint8), truth


def write_mosaic(folder, shape):
    image, truth = mosaic(shape)
    rh.io.write_labels(folder / "truth.zarr", truth)
    rh.io.write_labels(folder / "image.zarr", image)


def segment_file(folder, lazy):
    """Seconds, CPU seconds and peak bytes, from reading the image to writing its labels."""
    start = np.array([time.perf_counter(), time.process_time()])
    image = rh.io.read_image(folder / "image.zarr", lazy=lazy)
    result = rh.segment(image.array, n_classes=N_TEXTURES, progress=False)
    rh.io.write_labels(folder / "labels.zarr", result.labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
    return *([time.perf_counter(), time.process_time()] - start), peak


def accuracy(folder):
    """Matched accuracy, from a table that is counted block by block."""
    labels, truth = (da.from_zarr(folder / f"{name}.zarr") for name in ("labels", "truth"))
    pairs = (labels.rechunk(truth.chunks) - 1).astype(int) * N_TEXTURES + truth
    table = da.histogram(pairs, np.arange(N_TEXTURES**2 + 1))[0].compute().reshape(N_TEXTURES, -1)
    return table[linear_sum_assignment(-table)].sum() / truth.size


def in_new_process(function, *args):
    """So that each peak of memory is that of one job."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def measure(shape, lazy):
    with tempfile.TemporaryDirectory() as name:
        in_new_process(write_mosaic, Path(name), shape)
        return *in_new_process(segment_file, Path(name), lazy), in_new_process(accuracy, Path(name))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", type=int, nargs="+", help="of the image that goes by blocks")
    parser.add_argument("--beside", type=int, nargs="+", help="that of the one in memory")
    args = parser.parse_args()
    for lazy in False, True:  # compiles
        measure([{2: 600, 3: 100}[len(args.shape)]] * len(args.shape), lazy)
    print("| image | way | s | ns per pixel | of CPU | peak GB | accuracy |\n" + "|---" * 7 + "|")
    for shape, way in (args.beside or args.shape, "in memory"), (args.shape, "by blocks"):
        seconds, cpu, peak, score = measure(shape, way == "by blocks")
        rates = (f"{1e9 * each / math.prod(shape):.0f}" for each in (seconds, cpu))
        cells = f"{seconds:.1f}", *rates, f"{peak / 1e9:.2f}", f"{100 * score:.2f}"
        print("|", " | ".join(["×".join(map(str, shape)), way, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
