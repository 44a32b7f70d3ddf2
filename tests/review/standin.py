"""A loopback stand-in for GitHub, which serves pull request 7 of a real git repository."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.answer(self, json.loads(data) if data else None)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, route):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # "METHOD path", with the Authorization header
        self.faults = {}  # a pattern for "METHOD path" -> its next answers
        self._route = route
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request, posted):
        url = urlsplit(request.path)
        line = f"{request.command} {unquote(url.path)}"
        self.requests.append((line, request.headers.get("Authorization")))
        for pattern, answers in self.faults.items():
            if answers and re.search(pattern, line):
                return answers.pop(0)
        return self._route(unquote(url.path), {key: value[0] for key, value in parse_qs(url.query).items()}, posted)

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line, _ in self.requests)

    def close(self):
        self.shutdown()
        self.server_close()


class GitHubStandIn:
    """The pull request goes from the branch `change` into `main`."""

    def __init__(self, checkout):
        self.repositories = {"acme/metal": checkout}
        self.reviews = []
        self.page_size = 100
        self.listed_files = 3000
        self.listed_entries = 100_000
        self.former_name = None  # OWNER/REPO, which redirects
        self.without_patch = set()
        self.damage = lambda archive: archive
        self.api, self.downloads = Server(self._api), Server(self._download)
        self._git = checkout.git

    def _download(self, path, query, posted):
        repository, _, commit = path[1:].rpartition("/")
        archive = self.repositories[repository].git_bytes("archive", "--format=tar.gz", "--prefix=top/", commit)
        return 200, {}, self.damage(archive)

    def _api(self, path, query, posted):
        _, _, owner, name, rest = path.split("/", 4)
        last = rest.rpartition("/")[2]
        if f"{owner}/{name}" == self.former_name:
            moved = f"{self.api.url}/repos/acme/metal/{rest}" + (f"?{urlencode(query)}" if query else "")
            return 307 if posted else 301, {"Location": moved}, {"message": "Moved Permanently", "url": moved}
        if f"{owner}/{name}" not in self.repositories:
            return 404, {}, {"message": "Not Found"}
        if rest == "pulls/7":
            head, base = ({"sha": self._git("rev-parse", ref), "ref": ref} for ref in ("change", "main"))
            return (
                200,
                {},
                {"url": self.api.url + path, "head": head, "base": base, "changed_files": len(self._files())},
            )
        if rest == "pulls/7/files":
            return self._page(path, query, self._files()[: self.listed_files])
        if rest == "pulls/7/reviews":
            return self._review(posted) if posted else self._page(path, query, self.reviews)
        if rest == "pulls/7/comments":
            return self._page(path, query, [comment for review in self.reviews for comment in review["comments"]])
        if rest.startswith("compare/"):
            return 200, {}, {"merge_base_commit": {"sha": self._git("merge-base", *last.split("..."))}}
        if rest.startswith("tarball/"):
            return 302, {"Location": f"{self.downloads.url}/{owner}/{name}/{last}?token=link-secret"}, b""
        if rest.startswith("git/trees/"):
            return 200, {}, self._tree(self.repositories[f"{owner}/{name}"], last, "recursive" in query)
        if rest.startswith("git/blobs/"):
            data = self.repositories[f"{owner}/{name}"].git_bytes("cat-file", "blob", last)
            return 200, {}, {"content": base64.encodebytes(data).decode(), "encoding": "base64", "size": len(data)}
        if rest.startswith("contents/"):
            commit = self._git("rev-parse", f"{query['ref']}:{rest.removeprefix('contents/')}")
            return (
                200,
                {},
                {"type": "submodule", "sha": commit, "submodule_git_url": "git@example.invalid:acme/llk.git"},
            )
        return 404, {}, {"message": "Not Found"}

    def _tree(self, repository, name, recursive):
        entries = []
        for record in repository.git("ls-tree", "-z", *["-r", "-t"] * recursive, name).split("\0")[:-1]:
            details, _, path = record.partition("\t")
            entries.append(dict(zip(("mode", "type", "sha"), details.split(), strict=True), path=path))
        return {"sha": name, "tree": entries[: self.listed_entries], "truncated": len(entries) > self.listed_entries}

    def _page(self, path, query, items):
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), self.page_size)
        link = f'<{self.api.url}{path}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, {"Link": link} if page * size < len(items) else {}, items[(page - 1) * size : page * size]

    def _files(self):
        fields = iter(self._git("diff", "--raw", "--no-abbrev", "-z", "-M", "main...change").split("\0")[:-1])
        files = []
        for details in fields:
            *_, blob, status = details.split()
            names = [next(fields), next(fields)] if status[0] == "R" else [next(fields)]
            file = {"filename": names[-1], "status": STATUSES[status[0]], "sha": blob}
            if status[0] == "R":
                file["previous_filename"] = names[0]
            _, hunk, rest = self._git("diff", "-M", "main...change", "--", *names).partition("@@ ")
            if hunk and names[-1] not in self.without_patch:
                file["patch"] = hunk + rest
            files.append(file)
        return files

    def _review(self, review):
        """As on GitHub, one misplaced comment fails the whole review."""
        patches = {file["filename"]: file.get("patch", "") for file in self._files()}
        for comment in review["comments"]:
            ends = {comment["line"], comment.get("start_line", comment["line"])}
            is_ordered = comment.get("start_line", 0) < comment["line"]
            if not (is_ordered and any(ends <= hunk for hunk in _shown_lines(patches.get(comment["path"], "")))):
                return 422, {}, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}
        if review.get("event") != "COMMENT" or not 0 < len(review["body"]) <= 65_536:
            return 422, {}, {"message": "Unprocessable Entity"}
        self.reviews.append(review)
        return 200, {}, {"id": len(self.reviews)}


def _shown_lines(patch):
    hunks, number = [], 0
    for line in patch.split("\n"):
        if line.startswith("@@"):
            number = int(re.search(r"\+(\d+)", line)[1])
            hunks.append(set())
        elif line.startswith((" ", "+")):
            hunks[-1].add(number)
            number += 1
    return hunks
