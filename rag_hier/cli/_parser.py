"""The arguments of every subcommand. Nothing heavy is imported here."""

import argparse
import textwrap
from typing import Any, NoReturn

from rag_hier import __version__
from rag_hier.cli import _options as options
from rag_hier.cli._report import complain

METHODS = "texture", "contour", "spectral", "stochastic", "extinction", "grains"
PLOTS = "overview", "dendrogram", "regions", "contours", "cuts", "saliency", "graph"
LABEL_FORMATS = "tif", "ome.tif", "png", "npy", "zarr", "ome.zarr"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see '{self.prog} --help')")
        self.exit(2)


def make_parser() -> argparse.ArgumentParser:
    """The parser of the whole command."""
    parser = _Parser(
        prog="rag-hier",
        description="Hierarchical texture and image segmentation.",
        **_with_examples("""
            rag-hier demo
            rag-hier segment rock.tif -o labels.tif --regions 5 --tree rock.tree
            rag-hier cut rock.tree -o finer.tif --regions 20
            rag-hier segment --help
        """),
    )
    parser.add_argument("--version", action="version", version=f"rag-hier {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for define in _demo, _segment, _merge, _cut, _train, _score, _plot:
        summary, _, examples = str(define.__doc__).partition("\n")
        command = commands.add_parser(
            define.__name__[1:], help=summary, description=summary, **_with_examples(examples)
        )
        define(command)
        options.add_general(command, writes=define is not _score)
    return parser


def _with_examples(examples: str) -> dict[str, Any]:
    lines = textwrap.indent(textwrap.dedent(examples).strip(), "  ")
    return {
        "epilog": f"examples:\n{lines}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def _demo(parser: argparse.ArgumentParser) -> None:
    """Segment a mosaic of textures, and draw the result.

    rag-hier demo
    rag-hier demo -o first-try
    """
    parser.add_argument(
        "-o", "--output", default="rag-hier-demo", metavar="FOLDER", help="default: %(default)s"
    )


def _segment(parser: argparse.ArgumentParser) -> None:
    """Find the regions of one image or many.

    rag-hier segment rock.tif -o labels.tif --regions 5 --overlay look.png
    rag-hier segment photos/ -o out/ --method contour --table out/regions.csv
    rag-hier segment stack.tif -o grains.tif --method grains --spacing 2 0.5 0.5 --unit um
    rag-hier segment alloy.png -o phases.png --scribbles marks.png
    rag-hier segment scan.ome.zarr -o labels.ome.zarr --classes 3
    """
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="files, or folders of them")
    add = parser.add_argument_group("what to find (default: an estimated number of regions)")
    one = add.add_mutually_exclusive_group().add_argument
    one("--regions", type=options.positive, metavar="K", help="K connected regions")
    one("--classes", type=options.positive, metavar="K", help="K textures, each in many places")
    one("--scribbles", metavar="PATH", help="the classes marked in this image (0: unmarked)")
    one("--model", metavar="FILE", help="the classes that 'rag-hier train' learned")
    add.add_argument(
        "--method",
        choices=METHODS,
        metavar="M",
        help="texture (default); contour, for photographs; spectral, for many bands; "
        "stochastic or extinction, watersheds of the gradient; grains, for touching particles",
    )
    options.add_seed(add)
    outputs = options.add_outputs(parser, "the labels: .tif, .ome.tif, .png, .npy, .zarr")
    outputs.description = "Each is a file, or a folder in which files are named after the inputs."
    outputs.add_argument(
        "--format", choices=LABEL_FORMATS, metavar="EXT", help="of labels in a folder; default: tif"
    )
    options.add_extras(outputs, "overlay", "table", "tree", "linkage", "explorer")
    options.add_reading(parser, "mask", "scale")
    options.add_scheduler(parser)


def _merge(parser: argparse.ArgumentParser) -> None:
    r"""Build a tree from your own superpixels or boundary map.

    rag-hier merge superpixels.tif --boundary membranes.tif -o cells.tree
    rag-hier merge --boundary edges.npy --criterion "Boundary('saddle')" -o basins.tree
    rag-hier merge slic.png --image photo.jpg -o photo.tree --regions 12 --labels out.png \
        --criterion "ClassMismatch('classes') | PoissonPoints(expected=20)"
    """
    add = parser.add_argument
    add("superpixels", nargs="?", metavar="LABELS", help="default: basins, or superpixels")
    add(
        "--image",
        metavar="FILE",
        help="gives 'tone', 'colours', 'pixels', 'texture', 'orientation' and 'classes'",
    )
    add(
        "--boundary",
        metavar="FILE",
        help="gives 'weight', 'saddle', 'peak' and 'profile'; default: the image's gradient",
    )
    add(
        "--criterion",
        metavar="EXPR",
        help="over the names in rag_hier.criteria and the statistics above; "
        "default: Boundary('weight') with --boundary, else Ward('tone')",
    )
    options.add_fusion(parser)
    options.add_cut(parser, "the cut, for --labels, --overlay and --table")
    outputs = options.add_outputs(parser, "the tree")
    options.add_extras(outputs, "labels", "overlay", "table", "linkage", "explorer")
    options.add_reading(parser, "mask", "scale")
    options.add_scheduler(parser)


def _cut(parser: argparse.ArgumentParser) -> None:
    """Cut a saved tree again.

    rag-hier cut rock.tree -o labels.tif --regions 20
    rag-hier cut scene.tree -o labels.tif --level 0.5 --image scene.tif --table regions.csv
    """
    parser.add_argument("source", metavar="TREE")
    parser.add_argument("--image", metavar="FILE", help="to draw and measure the regions on")
    options.add_cut(parser, "the cut", required=True)
    options.add_extras(options.add_outputs(parser, "the labels"), "overlay", "table", "linkage")
    options.add_reading(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    """Learn classes from scribbles, for 'segment --model'.

    rag-hier train a.png b.png --scribbles a-marks.png b-marks.png -o alloy.model
    rag-hier train images/ --scribbles marks/ -o alloy.model
    rag-hier segment new/ --model alloy.model -o phases/
    """
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="files, or folders of them")
    parser.add_argument(
        "--scribbles",
        nargs="+",
        required=True,
        metavar="PATH",
        help="a label image for each (0: unmarked), or a folder of them under the same names",
    )
    parser.add_argument(
        "--calibrated", action="store_true", help="a value means the same in every image"
    )
    options.add_seed(parser)
    options.add_outputs(parser, "the model")
    options.add_reading(parser, "mask", "scale")


def _score(parser: argparse.ArgumentParser) -> None:
    """Compare labels, or the cuts of a tree, with the truth.

    rag-hier score labels.tif truth.png --ignore 0
    rag-hier score photo.tree first-truth.png second-truth.png --json
    """
    add = parser.add_argument
    add("source", metavar="LABELS", help="a label image, or a tree")
    add("truths", nargs="+", metavar="TRUTH", help="one label image per labeller")
    add("--ignore", type=int, nargs="+", metavar="V", help="values of the truth not to score")
    add("--mask", metavar="FILE", help="score only where this image is not 0")
    add(
        "--tolerance",
        type=float,
        metavar="PIXELS",
        help="of boundaries; default: 0.75%% of diagonal",
    )
    add("--same-classes", action="store_true", help="labels use the truth's numbers: add mean IoU")
    add("--json", action="store_true", help="print one JSON object")


def _plot(parser: argparse.ArgumentParser) -> None:
    """Draw a saved tree, or make a page to explore it.

    rag-hier plot rock.tree --image rock.tif --regions 5 -o figure.pdf
    rag-hier plot rock.tree --image rock.tif --kind cuts --regions 2 5 20 -o cuts.png
    rag-hier plot rock.tree --image rock.tif -o explore.html
    """
    add = parser.add_argument
    add("source", metavar="TREE")
    add("--image", metavar="FILE", help="to draw under the regions")
    add("--kind", choices=PLOTS, metavar="KIND", help=f"{', '.join(PLOTS)}; default: the first")
    add("--plane", type=int, nargs=2, metavar=("AXIS", "INDEX"), help="the slice of a volume")
    options.add_cut(parser, "the cut (default: the one made when the tree was saved)", many=True)
    options.add_outputs(parser, "a figure (.png, .pdf, .svg, .jpg), or the explorer (.html)")
    options.add_reading(parser)
