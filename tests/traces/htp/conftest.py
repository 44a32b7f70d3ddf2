import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a JSON document under the test's folder."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


@pytest.fixture
def htp(run):
    """Run an `htp` command, check its exit code and return its JSON."""

    def invoke(*arguments, code=0):
        result = run("htp", *arguments, "--format", "json")
        assert result.exit_code == code, result.output
        return json.loads(result.stdout)

    return invoke


@pytest.fixture
def error(run):
    """Run an `htp` command that must reject its input, and return the message."""

    def invoke(*arguments):
        result = run("htp", *arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    return invoke
