"""The container of saved graphs, trees and segmenters: a ZIP of one JSON header and arrays.

It holds no pickle. This module vouches for the container; the meaning of the header and the
range of every index are for the caller to check.
"""

import json
import math
import zipfile
from typing import Any

import numpy as np

from rag_hier._checks import check_memory
from rag_hier.io._atomic import PathLike, atomic_path
from rag_hier.io._errors import FileError, decoding

VERSION = 1
_MANIFEST = "rag_hier.json"
_MAX_MANIFEST_BYTES = 2**26
_PLAIN_KINDS = "biufU"


def write_archive(
    path: PathLike, kind: str, header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Save a JSON header and arrays of numbers or text, atomically. Same content, same bytes."""
    manifest = {"version": VERSION, "kind": kind, "arrays": list(arrays), "header": header}
    text = json.dumps(manifest)
    if len(text) > _MAX_MANIFEST_BYTES:
        raise ValueError(f"cannot save {path}: its names take over {_MAX_MANIFEST_BYTES:,} bytes")
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w", compresslevel=1) as archive:
        with archive.open(_MANIFEST, "w") as member:
            member.write(text.encode())
        for name, array in arrays.items():
            _write_array(archive, name, np.asarray(array, order="C"))


def read_archive(path: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays (C-contiguous, in native byte order) of a saved `kind`.

    Raises
    ------
    ValueError
        If the file is damaged, foreign, newer than this release, or of another kind.
    MemoryError
        If it unpacks to more than the memory of the machine.
    """
    with decoding(path, f"a {kind} saved by rag_hier"), zipfile.ZipFile(path) as archive:
        _check_members(archive, path)
        manifest = _read_manifest(archive, path, kind)
        return manifest["header"], {name: _read_array(archive, name) for name in manifest["arrays"]}


def _write_array(archive: zipfile.ZipFile, name: str, array: np.ndarray) -> None:
    if array.dtype.kind not in _PLAIN_KINDS:
        raise TypeError(f"cannot save {name!r}: it holds {array.dtype}, not numbers or text")
    # Maps of labels shrink many times over; floats barely do, and slowly.
    archive.compression = zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def _check_members(archive: zipfile.ZipFile, path: PathLike) -> None:
    members = archive.infolist()
    if _MANIFEST not in archive.namelist():
        raise ValueError(f"it holds no {_MANIFEST}")
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it uses a compression other than Deflate")
    n_bytes = sum(member.file_size for member in members)
    check_memory(n_bytes, f"loading {path}", "load it on a larger machine, if you trust the file")


def _read_manifest(archive: zipfile.ZipFile, path: PathLike, kind: str) -> dict[str, Any]:
    with archive.open(_MANIFEST) as member:
        manifest = json.loads(member.read(_MAX_MANIFEST_BYTES))
    if manifest["version"] > VERSION:
        raise FileError(
            f"{path} is in format version {manifest['version']}, and this release reads up to "
            f"version {VERSION}; upgrade rag_hier"
        )
    if manifest["version"] != VERSION or not isinstance(manifest["header"], dict):
        raise ValueError("its header is malformed")
    if manifest["kind"] != kind:
        raise FileError(f"{path} holds a saved {manifest['kind']!s:.20}, not a {kind}")
    if len(set(manifest["arrays"])) != len(manifest["arrays"]):
        raise ValueError("it lists an array twice")
    return manifest


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """One array, allocated only once its declared shape agrees with the bytes that it has."""
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in _PLAIN_KINDS or dtype.itemsize == 0:
            raise ValueError(f"array {name!r} holds {dtype}, not numbers or text")
        if math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError(f"array {name!r} does not have the size that it declares")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    return np.asarray(array, dtype.newbyteorder("="), order="C")
