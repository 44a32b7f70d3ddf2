import json

import pytest

from tests.review.checkout import GIT_ENVIRONMENT, OLD_HAZARD, PADDED, PIN, WH, Checkout


@pytest.fixture(autouse=True)
def isolated_git(monkeypatch):
    for name, value in GIT_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The current folder, with one commit: a padded kernel, and a kernel with a hazard on line 3."""
    checkout = Checkout.create(tmp_path / "my métal")
    checkout.commit({PIN: "sfpi_version='7.69.0'\n", f"{WH}/kernel.h": PADDED, f"{WH}/legacy.h": OLD_HAZARD})
    monkeypatch.chdir(checkout.root)
    return checkout


@pytest.fixture
def check(run):
    """The JSON report of `check`, which must exit with `code`."""

    def invoke(*arguments, code):
        result = run("check", "--offline", "--jobs=1", "--format=json", *arguments)
        assert result.exit_code == code, result.stderr or json.loads(result.stdout)["findings"]
        return json.loads(result.stdout)

    return invoke


@pytest.fixture
def refused(run):
    """The message of a `check` that must be refused as bad input."""

    def invoke(*arguments):
        result = run("check", "--offline", "--jobs=1", *arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    return invoke
