"""Turn whatever a decoder raises on a damaged file into one error that names the file."""

import contextlib
import logging
from collections.abc import Iterator

from rag_hier.io._atomic import PathLike


class FileError(ValueError):
    """A file that cannot be used, with the reason and the remedy."""


@contextlib.contextmanager
def decoding(path: PathLike, expected: str) -> Iterator[None]:
    """Name `path` in a `FileError`, and report other failures as it not being as `expected`."""
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError, ImportError):
        raise
    except FileError as error:
        if str(error).startswith(str(path)):
            raise
        raise FileError(f"{path}: {error}") from None
    except Exception as error:  # decoders raise every kind of error on bytes they do not expect
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise FileError(f"{path} is damaged, truncated, or not {expected} ({reason})") from error


@contextlib.contextmanager
def complaints(library: str) -> Iterator[list[logging.LogRecord]]:
    """Collect what a library logs during the block, which is then not printed."""
    records: list[logging.LogRecord] = []
    logger = logging.getLogger(library)

    def divert(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    logger.addFilter(divert)
    try:
        yield records
    finally:
        logger.removeFilter(divert)
