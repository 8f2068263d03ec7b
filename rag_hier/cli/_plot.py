"""``rag-hier plot``."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rag_hier import plot
from rag_hier.cli import _figures, _inputs, _paths
from rag_hier.cli._results import where_to_cut
from rag_hier.cli._trees import load_tree
from rag_hier.hierarchy import count_from_gaps


def run(args: Namespace) -> None:
    """Draw one picture of a saved tree, or write its explorer."""
    [targets] = _paths.name_outputs({"figure": args.output}, [Path(args.source)])
    path = targets["figure"]
    is_page = path.suffix.lower() == ".html"
    if is_page and args.kind is not None:
        raise ValueError(f"{path} would be the explorer; --kind needs a figure, such as a .png")
    if len(args.regions or ()) > 1 and args.kind != "cuts":
        raise ValueError("several numbers of --regions need --kind cuts")
    _paths.prepare([targets], [args.source, args.image], args.overwrite)
    saved = load_tree(args.source)
    tree = saved.tree
    kind = args.kind or ("dendrogram" if args.image is None and not is_page else "overview")
    image = None if kind == "dendrogram" else _inputs.load_backdrop(args, saved.graph)
    pixels = None if image is None else _inputs.with_channels(image)
    where = where_to_cut(args)
    count = len(tree.region_nodes(**where)) if where else saved.n_regions or count_from_gaps(tree)
    plane = args.plane and tuple(args.plane)
    if is_page:
        _figures.write_explorer(path, tree, pixels, count, Path(args.source).name, plane)
    elif kind == "cuts":
        counts = args.regions or sorted({min(k * count, tree.n_leaves) for k in (1, 4, 16)})
        _figures.save(path, plot.cuts(tree, counts, pixels, plane=plane))
    else:
        _figures.save(path, _draw(kind, tree, pixels, count, plane))
    _inputs.narrator(args)(f"wrote {path}")


def _draw(kind: str, tree: Any, pixels: Any, count: int, plane: Any) -> Any:
    if kind == "dendrogram":
        return plot.dendrogram(tree, count)
    if kind == "saliency":
        return plot.saliency(tree, pixels, plane=plane)
    if kind == "graph":
        return plot.graph(tree.graph, pixels, groups=tree.cut_nodes(count), plane=plane)
    if kind != "overview":
        return getattr(plot, kind)(tree.cut(count), pixels, spacing=tree.graph.spacing, plane=plane)
    if pixels is None:
        raise ValueError("an overview shows the image: pass --image")
    return plot.overview(tree, pixels, count, plane=plane)
