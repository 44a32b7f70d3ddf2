"""Names a pull request."""

import re
from urllib.parse import urlsplit

from msgspec import Struct

from hazard_audit.common.errors import UserError

_REPOSITORY = r"([\w-]+/(?!\.+(?:[/#]|$))[\w.-]+)"
_SHORT = re.compile(rf"{_REPOSITORY}#([1-9]\d{{0,9}})", re.ASCII)
_URL = re.compile(
    rf"(?:https?://)?(?:www\.)?([\w.-]+)(?::\d+)?/{_REPOSITORY}/pull/([1-9]\d{{0,9}})(?:[/?#].*)?", re.ASCII
)
_REMOTE = re.compile(rf"[:/]{_REPOSITORY}$", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class PullReference(Struct, frozen=True):
    repository: str  # OWNER/REPO
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def parse_reference(text: str, api_url: str) -> PullReference:
    """A URL never chooses the server, because the token would go to it."""
    if short := _SHORT.fullmatch(text.strip()):
        return PullReference(short[1], int(short[2]))
    url = _URL.fullmatch(text.strip())
    if not url:
        raise UserError("name the pull request as OWNER/REPO#NUMBER, or by its URL")
    host, api_host = url[1].lower(), urlsplit(api_url).hostname
    is_local_proxy = host == "github.com" and api_host in _LOOPBACK
    if api_host not in (host, f"api.{host}") and not is_local_proxy:
        raise UserError(f"the pull request is on {host}, but the API is on {api_host}; set GITHUB_API_URL to match")
    return PullReference(url[2], int(url[3]))


def repository_of(remote_url: str) -> str | None:
    """OWNER/REPO, from any form of a git remote's address."""
    found = _REMOTE.search(remote_url.rstrip("/").removesuffix(".git"))
    return found[1] if found else None
