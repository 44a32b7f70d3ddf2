import pytest

from tests.rewrite.kernels import RULES, before_and_after, spelled


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="k.h"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(spelled(text), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def fixes(run, write):
    """Asserts that `fix` makes exactly the marked changes, that they cure the file, and that it then rests."""

    def check(marked, arches="wh"):
        before, after = before_and_after(marked)
        path, options = write(before), (*RULES, *(f"--arch={arch}" for arch in arches.split()))
        result = run("fix", "k.h", *options)
        assert (path.read_text(encoding="utf-8"), result.exit_code) == (after, 0), result.output
        assert run("check", "k.h", *options).exit_code == 0
        assert run("fix", "k.h", *options).stdout.startswith("no hazard to fix")

    return check


@pytest.fixture
def refuses(run, write):
    """Asserts that `fix` leaves the file alone, and returns what it says."""

    def check(text, arches="wh"):
        path = write(text)
        result = run("fix", "k.h", *RULES, *(f"--arch={arch}" for arch in arches.split()))
        assert (path.read_text(encoding="utf-8"), result.exit_code) == (spelled(text), 1), result.output
        return result.stdout

    return check
