"""What the command says: results on standard output, and the rest on standard error."""

import contextlib
import logging
import os
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

_RENAMED = {"n_regions": "regions", "n_classes": "classes", "lazy=True": "scheduler"}
_ARGUMENT = re.compile(
    r"(?<![^\s(])(lazy=True|n_regions|n_classes|channel_axis|all_pairs_at|min_area"
    r"|(?:axes|frame|series|mask|spacing|method|neighbors|arity|gap|background|level|plane)(?==))"
    r"(?:=(-?\w*))?(?![^\s,;:)])"  # a whole word, and so not a part of a path
)
_EXPECTED = ValueError, TypeError, OSError, MemoryError, ImportError, KeyError


def say(text: str) -> None:
    """Print a result. If the reader has gone, as ``head`` does, the work goes on."""
    try:
        _print(text, sys.stdout)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(problem: BaseException | str, about: object = None) -> None:
    """Print a problem on one line, naming the file that it is `about` unless it does so itself."""
    text = in_options(" ".join(_describe(problem).split("\n")))
    subject = "" if about is None or str(about) in text else f"{about}: "
    _print(f"rag-hier: {subject}{text}", sys.stderr)


def in_options(text: str) -> str:
    """A message of the library, with options in place of arguments."""
    return _ARGUMENT.sub(_as_option, text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number and its noun, such as "1 leaf" or "1,200 regions"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shows_progress(args: Namespace) -> bool:
    """Whether someone is watching: on a terminal, unless told to be quiet."""
    return sys.stderr.isatty() and not args.quiet


@contextlib.contextmanager
def own_voice(args: Namespace) -> Iterator[None]:
    """Print warnings on one line each, and the library's notices only along with progress."""

    def relay(record: logging.LogRecord) -> bool:
        if shows_progress(args):
            _print(record.getMessage(), sys.stderr)
        return False

    logger = logging.getLogger("rag_hier")
    with warnings.catch_warnings(), contextlib.ExitStack() as undo:
        warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
        warnings.simplefilter("ignore", DeprecationWarning)  # between libraries; no user can act
        logger.addFilter(relay)
        undo.callback(logger.removeFilter, relay)
        yield


def with_progress(paths: Sequence[Any], verb: str, args: Namespace) -> Iterator[Any]:
    """Yield each path, and show on a terminal which one is at work."""
    if not shows_progress(args):
        yield from paths
        return
    from tqdm import tqdm

    layout = None if len(paths) > 1 else "{desc} ..."
    with tqdm(total=len(paths), unit="file", leave=False, bar_format=layout) as bar:
        for path in paths:
            bar.set_description_str(_printable(f"{verb} {path.name}", sys.stderr))
            yield path
            bar.update()


def _as_option(found: re.Match[str]) -> str:
    name, value = found.groups()
    return f"--{_RENAMED.get(name, name).replace('_', '-')} {value or ''}".rstrip()


def _describe(problem: BaseException | str) -> str:
    if isinstance(problem, OSError) and problem.filename is not None:
        return f"{problem.filename}: {problem.strerror}"
    if isinstance(problem, (str, *_EXPECTED)):
        return str(problem) or type(problem).__name__
    return f"unexpected {type(problem).__name__}: {problem} (--debug shows where)"


def _print(text: str, stream: TextIO) -> None:
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(_printable(text, stream), stream)  # above the progress bars
    else:
        print(_printable(text, stream), file=stream)
    stream.flush()


def _printable(text: str, stream: TextIO) -> str:
    """Escape what would steer a terminal, or what its encoding lacks."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
