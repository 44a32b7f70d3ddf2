import os
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hazard_audit.cli.main import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the user's cache or token, and none can reach GitHub."""
    monkeypatch.setenv("HAZARD_AUDIT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("GITHUB_API_URL", "offline://tests")
    monkeypatch.setenv("HAZARD_AUDIT_TRACEBACK", "1")  # or a crash in a subprocess would pass for a clean refusal
    for name in (
        "GITHUB_TOKEN",
        "GITHUB_STEP_SUMMARY",
        "GITHUB_WORKSPACE",
        "HAZARD_AUDIT_SOURCES_URL",
        "HAZARD_AUDIT_SOURCES_TOKEN",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run():
    """Run the command in this process. An uncaught exception fails the test."""

    def invoke(*arguments):
        return CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def browser():
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=executable, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A browser page. A script error, or a request for anything but the file itself, fails the test."""
    tab = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    problems = []
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield tab
    tab.close()
    assert not problems
