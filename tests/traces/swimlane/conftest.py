import json

import pytest

from tests.traces.swimlane.builder import Run


@pytest.fixture
def report(run, tmp_path):
    """The JSON report on a `Run` or a path, which must hold one capture."""

    def first_capture(subject, *options, exit_code=0):
        path = subject.write(tmp_path / "capture") if isinstance(subject, Run) else subject
        result = run("swimlane", "report", path, "--format", "json", *options)
        assert result.exit_code == exit_code, result.output
        [capture] = json.loads(result.stdout)["captures"]
        capture["check"] = {check["name"]: (check["status"], " ".join(check["details"])) for check in capture["checks"]}
        return capture

    return first_capture
