"""Fetches the compiler's sources over GitHub's REST API."""

import time
from collections.abc import Iterator
from urllib.parse import quote

import msgspec
import requests

from hazard_audit import __version__
from hazard_audit.common.github import GitHubError, rate_limit_message, sources_server
from hazard_audit.compiler.sources import DESCRIPTION, MAX_FILE_BYTES, TENSIX_FOLDER
from hazard_audit.compiler.store import COMMIT

SFPI_REPOSITORY = "tenstorrent/sfpi"
GCC_REPOSITORY = "tenstorrent/sfpi-gcc"

SILENCE_SECONDS = 15.0
TRANSFER_SECONDS = 120.0
RETRY_PAUSES = (0.5, 2.0)


class _PassingError(GitHubError):
    """The same request may work a moment later."""


class _Submodule(msgspec.Struct):
    type: str
    sha: str


class _Listed(msgspec.Struct):
    name: str


class GitHub:
    def __init__(self) -> None:
        self._server = sources_server()

    def gcc_commit(self, tag: str | None) -> str:
        """The commit of sfpi's `gcc` submodule at a tag, or with None on its default branch."""
        body = self._contents(SFPI_REPOSITORY, "gcc", tag, "application/vnd.github+json")
        if body is None:
            raise GitHubError(f"{SFPI_REPOSITORY} has no {f'tag {tag}' if tag else 'gcc submodule'} (HTTP 404)")
        try:
            entry = msgspec.json.decode(body, type=_Submodule)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            entry = None
        if not entry or entry.type != "submodule" or not COMMIT.fullmatch(entry.sha):
            raise GitHubError(f"GitHub's answer for `gcc` in {SFPI_REPOSITORY} does not describe a submodule")
        return entry.sha

    def gcc_file(self, commit: str, path: str) -> bytes | None:
        """None if the commit has no such file."""
        return self._contents(GCC_REPOSITORY, path, commit, "application/vnd.github.raw+json")

    def gcc_folder(self, commit: str, path: str) -> list[str]:
        body = self._contents(GCC_REPOSITORY, path, commit, "application/vnd.github+json")
        try:
            return [entry.name for entry in msgspec.json.decode(body or b"[]", type=list[_Listed])]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise GitHubError(f"GitHub's answer for {path} does not describe a folder") from None

    def _contents(self, repository: str, path: str, ref: str | None, media_type: str) -> bytes | None:
        query = f"?ref={quote(ref, safe='')}" if ref else ""
        url = f"{self._server.url}/repos/{repository}/contents/{quote(path)}{query}"
        what = f"{path} of {repository}"
        for pause in RETRY_PAUSES:
            try:
                return self._get(url, media_type, what)
            except _PassingError:
                time.sleep(pause)
        return self._get(url, media_type, what)

    def _get(self, url: str, media_type: str, what: str) -> bytes | None:
        headers = {"Accept": media_type, "User-Agent": f"hazard-audit/{__version__}"}
        try:
            with requests.get(url, headers=headers, auth=self._sign, timeout=SILENCE_SECONDS, stream=True) as response:
                if response.status_code == 404:
                    return None
                body = _read_body(response, what)
        except requests.Timeout as error:
            raise GitHubError(f"GitHub did not answer within {SILENCE_SECONDS:g} s") from error
        except (requests.RequestException, ValueError) as error:
            raise GitHubError(f"GitHub cannot be reached ({type(error).__name__})") from error
        if response.status_code != 200:
            raise self._refusal(response, body, what)
        if not body.strip():
            raise _PassingError(f"GitHub sent an empty {what}")
        if body.lstrip()[:1] == b"<":
            raise GitHubError(f"a web page came instead of {what}; is a proxy in the way?")
        return body

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, so that a `.netrc` entry does not replace the token."""
        if token := self._server.token:
            request.headers["Authorization"] = f"Bearer {token}"
        return request

    def _refusal(self, response: requests.Response, body: bytes, what: str) -> GitHubError:
        status = response.status_code
        if message := rate_limit_message(status, response.headers, body.decode(errors="replace"), self._server):
            return GitHubError(message)
        if status == 401 and self._server.token:
            return GitHubError(f"GitHub rejected {self._server.token_variable} (HTTP 401)")
        if status in (401, 403):
            return GitHubError(f"GitHub denied permission to read {what} (HTTP {status})")
        return (_PassingError if status >= 500 else GitHubError)(f"GitHub answered HTTP {status} for {what}")


def _read_body(response: requests.Response, what: str) -> bytes:
    deadline = time.monotonic() + TRANSFER_SECONDS
    body = bytearray()
    try:
        for chunk in response.iter_content(4096):
            body += chunk
            if len(body) > MAX_FILE_BYTES:
                raise GitHubError(f"{what} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise GitHubError(f"{what} did not arrive within {TRANSFER_SECONDS:g} s")
        is_whole = not response.raw.length_remaining  # urllib3 1.x does not check this itself
    except requests.RequestException:
        is_whole = False
    if not is_whole and response.status_code == 200:
        raise _PassingError(f"{what} was cut off in transfer")
    return bytes(body)


class CommitFiles:
    """Reads one commit. After a failure on anything but `rvtt.md`, the remaining files count as missing."""

    def __init__(self, github: GitHub, commit: str) -> None:
        self._github = github
        self._commit = commit
        self.failure: GitHubError | None = None

    def read(self, path: str) -> bytes | None:
        try:
            return None if self.failure else self._github.gcc_file(self._commit, path)
        except GitHubError as error:
            if path == DESCRIPTION:
                raise
            self.failure = error
            return None

    def neighbours(self) -> Iterator[str]:
        """Asked for only once `rvtt.md` has arrived."""
        try:
            yield from () if self.failure else self._github.gcc_folder(self._commit, TENSIX_FOLDER)
        except GitHubError as error:
            self.failure = error
