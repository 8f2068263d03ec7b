"""Groups of options that several subcommands share, and the types of their values."""

import argparse
import math
from typing import Any

_EXTRAS = {
    "labels": "the label image of the cut",
    "overlay": "the regions drawn on the image: .png, .jpg, .pdf or .svg",
    "table": "one CSV with a row for each region of each image",
    "tree": "the whole hierarchy, for 'cut', 'plot' and 'score'",
    "linkage": "SciPy's linkage matrix: .npy or .csv",
    "explorer": "a page in which to slide through the cuts: .html",
}


def natural(text: str, low: int = 0) -> int:
    """A whole number from `low`."""
    if not text.isdecimal() or int(text) < low:
        raise argparse.ArgumentTypeError(f"needs a whole number from {low}, not {text!r}")
    return int(text)


def positive(text: str) -> int:
    """A whole number from 1."""
    return natural(text, 1)


def add_general(parser: Any, *, writes: bool) -> None:
    """The options of every subcommand."""
    add = parser.add_argument
    if writes:
        add("--overwrite", action="store_true", help="replace existing outputs; never an input")
        add("-q", "--quiet", action="store_true", help="print only problems")
    parser.set_defaults(quiet=False)
    add("--debug", action="store_true", help="show the traceback of an error")


def add_seed(parser: Any) -> None:
    """The seed of every random choice."""
    parser.add_argument("--seed", type=natural, default=0, metavar="N", help="default: 0")


def add_outputs(parser: Any, main: str) -> Any:
    """The group of outputs, with the main one in it."""
    group = parser.add_argument_group("outputs")
    group.add_argument("-o", "--output", required=True, metavar="OUT", help=main)
    return group


def add_extras(group: Any, *roles: str) -> None:
    """Further outputs."""
    for role in roles:
        group.add_argument(f"--{role}", metavar="PATH", help=_EXTRAS[role])


def add_reading(parser: Any, *more: str) -> None:
    """How to read the image, where its file does not say. `more` may hold "mask" and "scale"."""
    add = parser.add_argument_group("reading the image").add_argument
    add("--channel-axis", type=int, metavar="N", help="the stored axis of the channels; -1 is last")
    add("--axes", metavar="TZYXC", help="a letter for each stored axis, such as ZYX")
    add("--frame", type=natural, metavar="N", help="the frame of a time series, from 0")
    add("--series", type=natural, metavar="N", help="the image of a file of several, from 0")
    if "mask" in more:
        add("--mask", metavar="PATH", help="work only where this image is not 0")
    if "scale" in more:
        add(
            "--spacing",
            type=_sizes,
            nargs="+",
            metavar="SIZE",
            help="of a pixel: one number, or [Z] Y X; default: the file's",
        )
        add("--unit", help="of the spacing, such as um")
    parser.set_defaults(mask=None, spacing=None, unit=None, scheduler=None)


def add_cut(parser: Any, title: str, *, required: bool = False, many: bool = False) -> None:
    """Where to cut a tree."""
    group = parser.add_argument_group(title)
    one = group.add_mutually_exclusive_group(required=required).add_argument
    one("--regions", type=positive, nargs="+" if many else 1, metavar="K", help="leave K regions")
    one("--level", type=float, metavar="H", help="make the merges up to this height")
    one("--hazard", type=float, metavar="H", help="the same, where probabilities crowd at 1")


def add_fusion(parser: Any) -> None:
    """The options of the graph and of `agglomerate`."""
    group = parser.add_argument_group("the graph and its merges")
    add = group.add_argument
    add("--background", type=int, metavar="V", help="a label that is no region; default: none")
    add("--gap", type=natural, default=0, metavar="N", help="link across N background pixels")
    add("--connectivity", type=positive, default=1, metavar="N", help="2 or 3 adds diagonals")
    add("--neighbors", type=_or("all"), default=1, metavar="K", help="merge within K steps, or all")
    add("--all-pairs-at", type=positive, metavar="N", help="merge any pair once N regions remain")
    add("--arity", type=_or("mixed"), default=2, metavar="M", help="merge M at a time, or mixed")
    add("--min-area", type=float, metavar="A", help="first absorb the regions smaller than this")
    add_seed(group)


def add_scheduler(parser: Any) -> None:
    """Where to work by blocks."""
    parser.add_argument_group("images larger than memory").add_argument(
        "--scheduler",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="work by blocks on this Dask cluster; with no address, on this machine's cores, "
        "as large Zarr, TIFF and .npy files are anyway",
    )


def _sizes(text: str) -> list[float]:
    try:
        sizes = [float(part) for part in text.split(",")]
    except ValueError:
        sizes = [math.nan]
    if not all(0 < size < math.inf for size in sizes):
        raise argparse.ArgumentTypeError(f"needs positive numbers, not {text!r}")
    return sizes


def _or(word: str) -> Any:
    return lambda text: text if text == word else positive(text)
