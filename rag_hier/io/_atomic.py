"""Write under a temporary name and rename, so that no reader ever sees half an output."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_path(path: PathLike, *, folder: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which takes its place if the block ends without error.

    The hidden path has the same suffix, for writers that choose their format by it. With
    `folder`, the block makes a folder there and not a file.
    """
    target = Path(os.path.realpath(path))  # write through a link, as open() does
    check_destination(path, folder=folder)
    draft = _hidden_beside(target, "partial", Path(path).suffix)
    try:
        yield draft
        (_replace_folder if folder else _replace_file)(draft, target)
    finally:
        _remove(draft)


def check_destination(path: PathLike, *, folder: bool = False) -> None:
    """Refuse a path where a file, or a folder, cannot be put."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write {path}: its folder is read-only")
    if target.exists() and not (target.is_dir() if folder else target.is_file()):
        kind = "folder" if folder else "regular file"
        raise FileExistsError(f"cannot write {path}: it exists, and is not a {kind}")


def _hidden_beside(target: Path, role: str, suffix: str = "") -> Path:
    return target.with_name(f".{role}-{uuid.uuid4().hex[:12]}{suffix}")


def _replace_file(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _replace_folder(draft: Path, target: Path) -> None:
    """A folder cannot be renamed over another, so the old one first steps aside, whole."""
    old = _hidden_beside(target, "replaced")
    if target.exists():
        target.rename(old)
    draft.rename(target)
    _remove(old)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
