import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from rag_hier.io._archive import read_archive, write_archive
from rag_hier.io._atomic import atomic_path

HEADER = {"names": ["é", 3], "nested": {"x": None}}
ARRAYS = {
    "edges": np.arange(12, dtype=">i4").reshape(2, 6).T,
    "stats/tone": np.array([0.5, np.inf, np.nan]),
    "empty": np.zeros((0, 2), bool),
    "scalar": np.array(3),
    "text": np.array(["a", "bc"]),
}


@pytest.fixture
def saved(tmp_path):
    write_archive(tmp_path / "saved", "tree", HEADER, ARRAYS)
    return tmp_path / "saved"


def assert_intact(header, arrays):
    assert header == HEADER
    np.testing.assert_equal(arrays, ARRAYS)


def forge(path, member=b"", **changes):
    manifest = {"version": 1, "kind": "tree", "arrays": ["a"], "header": {}} | changes
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("rag_hier.json", json.dumps(manifest))
        archive.writestr("a.npy", member)
    return path


def test_round_trip_gives_arrays_fit_for_kernels(saved):
    header, arrays = read_archive(saved, "tree")
    assert_intact(header, arrays)
    assert all(a.dtype.isnative and a.flags.c_contiguous for a in arrays.values())
    np.testing.assert_equal(np.load(saved)["edges"], ARRAYS["edges"])


def test_every_truncation_is_refused(saved):
    for size in reversed(range(saved.stat().st_size)):
        os.truncate(saved, size)
        with pytest.raises(ValueError, match="saved is damaged, truncated"):
            read_archive(saved, "tree")


def test_a_changed_byte_is_refused_or_harmless(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= int(rng.integers(1, 256))
        with saved.open("r+b") as file:
            file.write(changed)
        try:
            content = read_archive(saved, "tree")
        except (ValueError, MemoryError) as error:
            assert str(saved) in str(error)
        else:
            assert_intact(*content)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2.*upgrade"),
        ({"version": "1"}, "damaged"),
        ({"kind": "graph"}, "saved graph, not a tree"),
        ({"header": []}, "malformed"),
        ({"arrays": ["a", "a"]}, "twice"),
        ({"arrays": ["b"]}, "b.npy"),
    ],
)
def test_a_wrong_manifest_is_named(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        read_archive(forge(tmp_path / "x", **changes), "tree")


@pytest.mark.parametrize(
    ("descr", "message"), [("<f8", "size that it declares"), ("|O", "object"), ("<U0", "U0")]
)
def test_a_lying_or_pickled_array_is_never_allocated(tmp_path, descr, message):
    member = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ValueError, match=message):
        read_archive(forge(tmp_path / "x", member.getvalue()), "tree")


def test_a_file_that_unpacks_beyond_memory_is_refused(saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("huge.npy", b"")
        archive.getinfo("huge.npy").file_size = 10**15
    with pytest.raises(MemoryError, match=r"1,000,000\.0 GB"):
        read_archive(saved, "tree")


def test_a_foreign_zip_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", a=[1])
    with pytest.raises(ValueError, match="not a tree saved by rag_hier"):
        read_archive(tmp_path / "other.npz", "tree")


def test_a_failed_write_leaves_only_the_old_file(saved):
    with pytest.raises(TypeError, match="object"):
        write_archive(saved, "tree", {}, {"a": np.array([None])})
    assert_intact(*read_archive(saved, "tree"))
    assert list(saved.parent.iterdir()) == [saved]


def test_a_kill_during_a_write_leaves_the_old_file(saved):
    script = (
        "import os, sys; from rag_hier.io._atomic import atomic_path\n"
        "with atomic_path(sys.argv[1]) as draft: draft.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert_intact(*read_archive(saved, "tree"))


def test_a_rewrite_keeps_links_and_permissions(saved):
    saved.chmod(0o640)
    link = saved.with_name("link")
    link.symlink_to(saved)
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and saved.read_text() == "new"
    assert saved.stat().st_mode & 0o777 == 0o640


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in tmp_path / "pipe", tmp_path:
        with pytest.raises(FileExistsError, match="not a regular file"):
            write_archive(path, "tree", {}, {})
    with pytest.raises(FileNotFoundError, match="no folder"):
        write_archive(tmp_path / "missing" / "x", "tree", {}, {})
