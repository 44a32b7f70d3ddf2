import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from hazard_audit.compiler import github as client
from tests.compiler.descriptions import FOLDER, SMALL


class ContentsApi(BaseHTTPRequestHandler):
    """GitHub's contents endpoint. `faults[name]` lists what to do instead, one for each request for that file."""

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        repository, _, path = url.path.removeprefix("/repos/").partition("/contents/")
        ref = parse_qs(url.query).get("ref", ["main"])[0]
        name = path.removeprefix(FOLDER)
        server.seen.append((name, ref, self.headers["Authorization"]))
        if server.faults.get(name):
            server.faults[name].pop(0)(self)
        elif (repository, path) == ("tenstorrent/sfpi", "gcc") and ref in server.refs:
            self.answer(200, json.dumps({"type": "submodule", "sha": server.refs[ref], "size": 0}))
        elif repository == "tenstorrent/sfpi-gcc" and f"{path}/" == FOLDER and ref in server.commits:
            self.answer(200, json.dumps([{"name": each, "type": "file"} for each in server.commits[ref]]))
        elif repository == "tenstorrent/sfpi-gcc" and name in server.commits.get(ref, {}):
            is_raw = self.headers["Accept"] == "application/vnd.github.raw+json"
            self.answer(200, server.commits[ref][name] if is_raw else '{"encoding": "none", "content": ""}')
        else:
            self.answer(404, '{"message": "Not Found"}')

    def answer(self, status, body="{}", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(monkeypatch):
    """A loopback stand-in for GitHub. Its sfpi has the tag 9.0.0, and a tip with other rules."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), ContentsApi)
    server.refs = {"9.0.0": "a" * 40, "main": "b" * 40}
    server.commits = {
        "a" * 40: {"rvtt.md": SMALL, "demo-predicates.md": ";; none\n"},
        "b" * 40: {"rvtt.md": SMALL.replace("SFPABS", "SFPLZ")},
    }
    server.faults, server.seen, server.stopping = {}, [], threading.Event()
    monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.stopping.set()
    server.shutdown()
    server.server_close()
