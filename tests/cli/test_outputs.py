import io
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rag_hier as rh

KILLED_WHILE_WRITING = """
import os, signal, sys, tifffile
from rag_hier.cli import main

def write_half_and_die(path, *args, **options):
    path.write_bytes(b"II*\\0half")
    os.kill(os.getpid(), signal.SIGKILL)

tifffile.imwrite = write_half_and_die
main(sys.argv[1:])
"""


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ("-o truth.png", "pass --overwrite"),
        ("-o new.tif --overlay truth.png", "pass --overwrite"),
        ("-o image.png --overwrite", "overwrite an input"),
        ("-o absent/../image.png --overwrite", "overwrite an input"),
        ("-o soft.png --overwrite", "overwrite an input"),
        ("-o hard.png --overwrite", "overwrite an input"),
        ("-o truth.png --mask truth.png --overwrite", "overwrite an input"),
        ("-o new.png --overlay NEW.png", "named for two outputs"),
        ("-o ''", "is empty"),
        ("-o new.jpg", "would alter the labels"),
        ("-o new.tif --table new.xlsx", "end the name of the table in .csv"),
        ("-o truth.png/new.tif", "truth.png"),
        ("truth.png -o new.tif", "one file, for 2 images"),
    ],
)
def test_outputs_are_checked_before_any_work(run, monkeypatch, outputs, message):
    os.symlink("image.png", "soft.png")
    os.link("image.png", "hard.png")
    before = contents()
    monkeypatch.setattr(rh, "segment", lambda *_, **__: pytest.fail("the work began"))
    assert message in run.refusal(f"segment image.png {outputs}")
    assert contents() == before


@pytest.mark.compiled
def test_overwrite_replaces_an_output(run):
    run("segment image.png -o truth.png --regions 7 --overwrite")
    assert rh.io.read_labels("truth.png").array.max() == 7


@pytest.mark.compiled
def test_inputs_of_one_name_do_not_collide(run):
    names = "a/x.png", "a/x.tif", "b/X.png", "c/a/x.png"
    for width, name in enumerate(names, 20):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        rh.io.write_labels(name, rh.io.read_image("image.png").array[:, :width])
    run("segment a b c/a a/x.png -o out --format png")
    assert sorted(rh.io.read_labels(p).shape[1] for p in Path("out").iterdir()) == [20, 21, 22, 23]


@pytest.mark.compiled
def test_masks_in_a_folder_go_by_name(run):
    Path("masks").mkdir()
    rh.io.write_labels("masks/image.tif", rh.io.read_labels("truth.png").array - 1)
    assert "masked" in run("segment image.png --mask masks -o a.tif")
    assert "one image named truth" in run.refusal("segment truth.png --mask masks -o b.tif")


def test_a_kill_during_a_write_leaves_the_old_output(run):
    run("segment image.png -o out.tif --tree out.tree")
    old = Path("out.tif").read_bytes()
    line = ["cut", "out.tree", "-o", "out.tif", "--regions", "9", "--overwrite"]
    environment = os.environ | {"PYTHONPATH": str(Path(rh.__file__).parents[1])}
    child = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, *line], env=environment)
    assert child.returncode == -signal.SIGKILL
    assert Path("out.tif").read_bytes() == old


def test_an_interruption_leaves_nothing_behind(run, monkeypatch):
    def interrupt(path, *_, **__):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr("tifffile.imwrite", interrupt)
    assert run.attempt("segment image.png -o out.tif").status == 130
    assert contents() == before


@pytest.mark.parametrize(
    ("terminal", "option", "shown"), [(True, "", True), (True, "-q", False), (False, "", False)]
)
def test_progress_and_notices_are_for_terminals(run, monkeypatch, terminal, option, shown):
    def noisy_segment(*args, segment=rh.segment, **options):
        logging.getLogger("rag_hier").warning("compiling")
        return segment(*args, **options)

    stream = io.StringIO()
    stream.isatty = lambda: terminal
    with monkeypatch.context() as patch:
        patch.setattr(rh, "segment", noisy_segment)
        patch.setattr(sys, "stderr", stream)
        patch.setattr(logging.root, "handlers", [logging.StreamHandler(stream)])
        run(f"segment image.png -o out.tif {option}")
    text = stream.getvalue()
    assert ("segmenting image.png" in text and "compiling" in text) if shown else not text


def test_debug_shows_the_traceback(run):
    with pytest.raises(FileNotFoundError):
        run("segment absent.png -o out.tif --debug")
