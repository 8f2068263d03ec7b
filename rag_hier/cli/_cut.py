"""``rag-hier cut``."""

from argparse import Namespace
from pathlib import Path

from rag_hier.cli import _inputs, _paths
from rag_hier.cli._results import Results, where_to_cut
from rag_hier.cli._trees import load_tree


def run(args: Namespace) -> None:
    """Write the labels of one cut of a saved tree."""
    asked = {"labels": args.output} | {r: getattr(args, r) for r in ("overlay", "table", "linkage")}
    [targets] = _paths.name_outputs(asked, [Path(args.source)])
    _paths.prepare([targets], [args.source, args.image], args.overwrite)
    saved = load_tree(args.source)
    like = saved.like(_inputs.load_backdrop(args, saved.graph))
    labels = saved.tree.cut(**where_to_cut(args))
    _inputs.narrator(args)(f"{args.source}: {saved.tree!r}")
    results = Results(args)
    results.add(args.source, targets, like, labels, saved.tree, "region")
    results.close()
