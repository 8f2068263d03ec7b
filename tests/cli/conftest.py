import shlex
from typing import NamedTuple

import pytest

import rag_hier as rh
from rag_hier.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs a line of arguments in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def attempt(self, line):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *self._capsys.readouterr())

    def __call__(self, line):
        """What a run prints, which must succeed and leave standard error silent."""
        outcome = self.attempt(line)
        assert (outcome.status, outcome.err) == (0, "")
        return outcome.out

    def refusal(self, line):
        """The one line with which a run fails."""
        outcome = self.attempt(line)
        assert outcome.status in (1, 2)
        [message] = outcome.err.splitlines()
        assert message.startswith("rag-hier: ") and "unexpected" not in message
        return message


@pytest.fixture(scope="session")
def sample():
    return rh.data.mosaic((64, 80), 2, layout="bands")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, sample):
    """The command, in a folder that holds image.png and truth.png."""
    monkeypatch.chdir(tmp_path)
    for name, array in zip(("image.png", "truth.png"), sample, strict=True):
        rh.io.write_labels(name, array)
    return Command(capsys)
