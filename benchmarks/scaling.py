"""Print the seconds that each feature takes on small, large and unusual images.

The 2048² image has ten times the pixels of the 648² one. Name some text to run only the rows that
contain it.
"""

import functools
import sys
import tempfile
import time

import numpy as np
import skimage.data

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st


class Case:
    """An image with its channels last, and what the later stages start from."""

    def __init__(self, image):
        self.image, self.grey = image, image.mean(axis=-1, dtype=np.float32)
        self.relief = rh.features.gradient(self.grey)
        self.basins = rh.partition.basins(self.relief)
        self.graph = self.scan()
        self.tree = rh.agglomerate(self.graph, cr.Ward("tone"))
        self.truth = self.tree.cut(n_regions=20)

    def scan(self):
        classes = st.Histogram(np.uint8(self.grey) // 32)
        stats = {
            "tone": st.Mean(self.image),
            "edge": st.BoundaryMean(self.relief),
            "classes": classes,
        }
        return rh.RegionGraph.from_labels(self.basins, stats=stats)

    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.tree.save(f"{folder}/tree")
            rh.Dendrogram.load(f"{folder}/tree")


def images():
    tile = skimage.data.immunohistochemistry()[..., :1]
    for side in 64, 648, 2048:
        yield f"{side}²", np.pad(tile, [(0, 1536), (0, 1536), (0, 0)], "symmetric")[:side, :side]
    yield "160³", rh.data.mosaic((160,) * 3)[0][..., None]
    yield "Hubble, 872×1000×3", skimage.data.hubble_deep_field()
    rng, cells = np.random.default_rng(0), rh.data.mosaic((256, 256), n_textures=9)[1]
    yield (
        "256²×200",
        rng.integers(200, size=(10, 200))[cells] + rng.integers(55, size=(256, 256, 200)),
    )


def merging(criterion, **options):
    return lambda case: rh.agglomerate(case.graph, criterion, **options)


def segmenting(method):
    return lambda case: rh.segment(case.image, method=method, channel_axis=-1)


JOBS = {
    "granulometry": lambda case: rh.features.granulometry(case.grey),
    "smooth": lambda case: rh.features.smooth(case.image, 6),
    "classify": lambda case: rh.features.classify(case.image, 8),
    "superpixels": lambda case: rh.partition.superpixels(case.image, channel_axis=-1),
    "basins": lambda case: rh.partition.basins(case.relief),
    "refine": lambda case: rh.partition.refine(case.truth, case.image, channel_axis=-1),
    "graph of basins": Case.scan,
    "Ward": merging(cr.Ward("tone")),
    "mean boundary": merging(cr.Boundary("edge")),
    "class mismatch": merging(cr.ClassMismatch("classes")),
    "class mismatch or points": merging(
        cr.ClassMismatch("classes") | cr.PoissonPoints(expected=20)
    ),
    "Ward, neighbors=2": merging(cr.Ward("tone"), neighbors=2),
    "Ward, min_area=50": merging(cr.Ward("tone"), min_area=50),
    "cut": lambda case: case.tree.cut(n_regions=50),
    "saliency image": lambda case: case.tree.saliency_image(),
    "linkage": lambda case: case.tree.to_linkage(),
    "save and load": Case.save_and_load,
    "metrics along the tree": lambda case: rh.metrics.TreeScores(case.tree, case.truth).covering,
    "extinction tree": lambda case: rh.watershed.extinction_tree(case.relief),
    "contour density": lambda case: rh.watershed.contour_density(case.relief),
    **{
        f"segment, {name}": segmenting(name)
        for name in ("texture", "contour", "spectral", "stochastic", "extinction", "grains")
    },
}


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    cases = {name: Case(image) for name, image in images()}
    print("| job |", " | ".join(cases), "|\n" + "|---" * (len(cases) + 1) + "|")
    print("| (basins) |", " | ".join(f"{case.graph.n_nodes:,}" for case in cases.values()), "|")
    for name, job in JOBS.items():
        if any(text in name for text in sys.argv[1:] or [""]):
            jobs = [functools.partial(job, case) for case in cases.values()]
            first = map(seconds, jobs)  # may load compiled code
            best = (
                min(t, seconds(again)) if t < 1 else t for t, again in zip(first, jobs, strict=True)
            )
            print(f"| {name} |", " | ".join(f"{t:.2g}" for t in best), "|", flush=True)


if __name__ == "__main__":
    main()
