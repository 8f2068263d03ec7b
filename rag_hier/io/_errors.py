"""Turn whatever a decoder raises on a damaged file into one error that names the file."""

import contextlib
from collections.abc import Iterator

from rag_hier.io._atomic import PathLike


class FileError(ValueError):
    """A file that cannot be used, with the reason and the remedy."""


@contextlib.contextmanager
def decoding(path: PathLike, expected: str) -> Iterator[None]:
    """Report a failure in the block as `path` not being what was `expected`."""
    try:
        yield
    except (FileError, FileNotFoundError, PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:  # decoders raise every kind of error on bytes they do not expect
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise FileError(f"{path} is damaged, truncated, or not {expected} ({reason})") from error
