"""Find the inputs, name the outputs, and make sure of them all before any work starts."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rag_hier.io._atomic import check_destination
from rag_hier.io._write import label_format
from rag_hier.io._zarr import is_zarr

FIGURES = ".png", ".jpg", ".jpeg", ".pdf", ".svg"
_ENDINGS = {  # the first is the default; a tree or a model may have any
    "labels": (".tif", ".tiff", ".png", ".npy", ".zarr"),
    "overlay": FIGURES,
    "figure": (*FIGURES, ".html"),
    "table": (".csv",),
    "tree": (".tree",),
    "model": (".model",),
    "linkage": (".npy", ".csv"),
    "explorer": (".html", ".htm"),
}
_IMAGES = {*_ENDINGS["labels"], ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".btf"}
_IMAGES |= {".pbm", ".pgm", ".ppm", ".pnm"}

Targets = dict[str, Path]
"""The outputs for one input, by role."""


def find_images(given: Iterable[str]) -> list[Path]:
    """Each path once, with a folder standing for the images in it."""
    paths = [image for path in map(Path, given) for image in _images_at(path)]
    return list({os.path.abspath(path): path for path in paths}.values())


def companions(given: Sequence[str | None], images: list[Path]) -> list[Path | None]:
    """A mask or scribbles for each image: one each, one for all, or by name from a folder."""
    if len(given) == 1 and given[0] is not None and is_folder(given[0]):
        inside = _images_at(Path(given[0]))
        return [_namesake(image, inside) for image in images]
    if len(given) not in (1, len(images)):
        raise ValueError(f"there are {len(images)} images and {len(given)} files of scribbles")
    paths = [None if path is None else Path(path) for path in given]
    return paths if len(paths) > 1 else paths * len(images)


def is_folder(path: str | Path) -> bool:
    """Whether this is a folder of files, which a Zarr is not."""
    return Path(path).is_dir() and not is_zarr(Path(path))


def name_outputs(
    asked: dict[str, str | None], sources: Sequence[Path], label_ending: str | None = None
) -> list[Targets]:
    """The outputs of each source. In a folder they are named after it; all share one table."""
    targets: list[Targets] = [{} for _ in sources]
    for role, given in asked.items():
        if given is None:
            continue
        if not given:
            raise ValueError(f"the path of the {role} is empty")
        ending = f".{label_ending}" if role == "labels" and label_ending else _ENDINGS[role][0]
        tail = ending if role in ("tree", "model") else f"-{role}{ending}"
        names = ["regions.csv"] if role == "table" else [s + tail for s in _stems(sources)]
        in_folder = _means_folder(given, role, len(names))
        for index, target in enumerate(targets):
            target[role] = Path(given, names[index % len(names)]) if in_folder else Path(given)
    return targets


def prepare(targets: list[Targets], inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    """Refuse outputs that cannot or must not be written, then make their folders."""
    outputs = list(dict.fromkeys(item for target in targets for item in target.items()))
    sources = {Path(path).resolve() for path in inputs if path is not None}
    above_sources = {folder for source in sources for folder in source.parents}
    source_files = set(map(_identity, sources)) - {None}
    uses = Counter(str(path.resolve()).casefold() for _, path in outputs)
    for role, path in outputs:
        real = path.resolve()
        is_source = _identity(real) in source_files or not sources.isdisjoint([real, *real.parents])
        if is_source or real in above_sources:
            raise FileExistsError(f"{path} would overwrite an input; choose another name")
        if uses[str(real).casefold()] > 1:
            raise ValueError(f"{path} is named for two outputs")
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists; pass --overwrite to replace it")
        if role not in ("labels", "tree", "model") and path.suffix.lower() not in _ENDINGS[role]:
            raise ValueError(f"{path}: end the name of the {role} in {', '.join(_ENDINGS[role])}")
    for role, path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
        (label_format if role == "labels" else check_destination)(path)
    for folder in {path.resolve().parent for _, path in outputs}:
        _try_writing(folder)


def _try_writing(folder: Path) -> None:
    """Permissions do not tell all, as on a network share."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot write in {folder}: {error.strerror}") from None


def _identity(path: Path) -> tuple[int, int] | None:
    """What all names of a file share, even on a file system that ignores case."""
    status = path.stat() if path.exists() else None
    return (status.st_dev, status.st_ino) if status and status.st_ino else None


def _images_at(path: Path) -> list[Path]:
    if not is_folder(path):
        return [path]
    images = [p for p in path.iterdir() if p.suffix.lower() in _IMAGES and p.name[0] != "."]
    if not images:
        raise ValueError(f"{path} is a folder with no image in it")
    return sorted(images)


def _namesake(image: Path, candidates: list[Path]) -> Path:
    found = [path for path in candidates if _stem(path) == _stem(image)]
    if len(found) != 1:
        folder = candidates[0].parent
        raise ValueError(f"{folder} must hold one image named {_stem(image)}, not {len(found)}")
    return found[0]


def _means_folder(given: str, role: str, n_files: int) -> bool:
    suffix = Path(given).suffix.lower()
    if suffix != ".zarr" and (not suffix or given.endswith(("/", os.sep)) or is_folder(given)):
        return True
    if n_files > 1 and suffix in {*_ENDINGS[role], *_IMAGES}:
        raise ValueError(f"{given} is one file, for {n_files} images; name a folder for the {role}")
    return n_files > 1


def _stem(path: Path) -> str:
    return Path(os.path.abspath(path)).stem.removesuffix(".ome")


def _stems(paths: Sequence[Path]) -> list[str]:
    """A name for each. Those that clash gain their folder and ending, and at last a number."""
    names = list(map(_stem, paths))
    for index in _clashes(names):
        path = Path(os.path.abspath(paths[index]))
        names[index] = f"{path.parent.name}-{path.name.replace('.', '-')}"
    while clashes := _clashes(names):
        for index in clashes:
            names[index] += f"-{index + 1}"
    return names


def _clashes(names: list[str]) -> list[int]:
    """Case is ignored, as some file systems ignore it."""
    uses = Counter(name.casefold() for name in names)
    return [index for index, name in enumerate(names) if uses[name.casefold()] > 1]
