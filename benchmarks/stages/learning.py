"""Merging under a forest of 100 trees, against calls to scikit-learn for each region."""

from types import SimpleNamespace

import rag_hier as rh
from benchmarks.harness import Race


def races(data):
    (taught, truth), graph = example(0), example(1)[0]
    learned = rh.learning.train(taught, truth, rounds=1)
    opaque = SimpleNamespace(predict_proba=learned.classifier.set_params(n_jobs=1).predict_proba)
    by_calls = rh.criteria.Learned(opaque, learned.features)
    yield Race(
        f"learned criterion, {graph.n_nodes} regions",
        lambda: rh.agglomerate(graph, learned),
        {"predict_proba, batched by region": lambda: rh.agglomerate(graph, by_calls)},
    )


def example(seed):
    image, truth = rh.data.mosaic((192, 192), rng=seed)
    stats = {
        "tones": rh.stats.Marginals(image),
        "edge": rh.stats.BoundaryMean(image, face="difference"),
    }
    return rh.RegionGraph.from_labels(rh.partition.superpixels(image), stats=stats), truth
