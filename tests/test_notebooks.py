"""The notebooks run, can be read without running them, and stay small."""

import json

import pytest

from notebooks.refresh import NOTEBOOKS, execute

every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", ())]


def n_pictures(notebook):
    return sum(kind.startswith("image/") for o in outputs(notebook) for kind in o.get("data", ()))


@every_notebook
def test_it_is_stored_small_and_with_its_pictures(path):
    stored = json.loads(path.read_text("utf-8"))
    assert n_pictures(stored) >= 2 and path.stat().st_size < 600_000
    assert not [o for o in outputs(stored) if o.get("name") == "stderr" or "traceback" in o]


@pytest.mark.slow
@every_notebook
def test_it_runs_and_draws_as_many_pictures(path):
    assert n_pictures(execute(path)) == n_pictures(json.loads(path.read_text("utf-8")))
