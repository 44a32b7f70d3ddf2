import json
from itertools import count

import pytest

from corpora.ascend.synthetic import WRITERS


@pytest.fixture
def report(run):
    """The JSON report on a path, which must succeed."""

    def on_path(path, *options):
        result = run("ascend", "report", path, "--format", "json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return on_path


@pytest.fixture
def write(tmp_path):
    """Write schedules, a summary or both into a new folder."""
    numbers = count()

    def in_new_folder(*schedules, dialect="msprof merged", summary=None, **clock):
        folder = tmp_path / f"run{next(numbers)}"
        folder.mkdir()
        if schedules:
            WRITERS[dialect](folder, schedules, **clock)
        if summary is not None:
            (folder / "summary.json").write_text(json.dumps(summary))
        return folder

    return in_new_folder


@pytest.fixture
def analyse(report, write):
    return lambda *schedules, options=(), **how: report(write(*schedules, **how), *options)


@pytest.fixture
def refusal(run):
    """The message with which a path is refused."""

    def on_path(path, *options):
        result = run("ascend", "report", path, *options)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    return on_path
