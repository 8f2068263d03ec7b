"""``rag-hier score``."""

import json
import zipfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import rag_hier as rh
from rag_hier.cli._inputs import load_labels
from rag_hier.cli._report import counted, say
from rag_hier.cli._trees import load_tree

_LOWER_IS_BETTER = "variation_of_information"
_PARTS = {"split": "variation_of_information", "merge": "variation_of_information"}
_PARTS |= {"boundary_precision": "boundary_f_measure", "boundary_recall": "boundary_f_measure"}
_MATCHED_CUTS = np.unique(np.geomspace(1, 10**6, 400).round())  # every count up to 30, then fewer


def run(args: Namespace) -> None:
    """Print every measure; for a tree, each at the cut where it is best."""
    is_tree = Path(args.source).is_file() and zipfile.is_zipfile(args.source)
    scores, counts = _score_tree(args) if is_tree else (_score_labels(args), {})
    if args.json:
        say(json.dumps(scores | ({"n_regions": counts} if counts else {})))
        return
    for name, value in scores.items():
        where = f"  at {counted(counts[name], 'region')}" if counts else ""
        say(f"{'  ' * (name in _PARTS) + name:<26}{value:.4f}{where}")


def _score_labels(args: Namespace) -> dict[str, float]:
    labels = rh.io.read_labels(args.source).array
    truths, options = _truths(args, labels.shape)

    def measure(name: str) -> Any:
        extra = {"tolerance": args.tolerance} if name.startswith("boundary") else {}
        return getattr(rh.metrics, name)(labels, truths, **options, **extra)

    scores = {"matched_accuracy": measure("matched_accuracy"), **_other_measures(measure)}
    return scores | ({"mean_iou": measure("mean_iou")} if args.same_classes else {})


def _score_tree(args: Namespace) -> tuple[dict[str, float], dict[str, int]]:
    if args.same_classes:
        raise ValueError("the regions of a tree have no class numbers: leave out --same-classes")
    saved = load_tree(args.source)
    tree, (truths, options) = saved.tree, _truths(args, saved.graph.shape)
    some = rh.metrics.TreeScores(tree, truths, n_regions=_MATCHED_CUTS, **options)
    every = rh.metrics.TreeScores(tree, truths, tolerance=args.tolerance, **options)
    curves = {"matched_accuracy": some.matched_accuracy}
    curves |= _other_measures(lambda name: getattr(every, name))
    scores, counts = {}, {}
    for name, curve in curves.items():
        judge = _PARTS.get(name, name)
        best = np.argmin(curves[judge] * (1 if judge == _LOWER_IS_BETTER else -1))
        scores[name] = float(curve[best])
        counts[name] = int((some if name == "matched_accuracy" else every).n_regions[best])
    return scores, counts


def _truths(args: Namespace, shape: tuple[int, ...]) -> tuple[list[Any], dict[str, Any]]:
    mask = None if args.mask is None else load_labels(args.mask, shape) != 0
    return [load_labels(path, shape) for path in args.truths], {"ignore": args.ignore, "mask": mask}


def _other_measures(measure: Callable[[str], Any]) -> dict[str, Any]:
    variation = measure("variation_of_information")
    scores = {name: measure(name) for name in ("covering", "adjusted_rand", "probabilistic_rand")}
    scores |= {"variation_of_information": variation.total} | variation._asdict()
    boundaries = measure("boundary_precision_recall")
    if not np.any(boundaries.n_true):  # as when the truth's regions are parted by ignored pixels
        return scores
    return scores | {
        "boundary_f_measure": boundaries.f_measure,
        "boundary_precision": boundaries.precision,
        "boundary_recall": boundaries.recall,
    }
