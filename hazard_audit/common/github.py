"""What both clients of GitHub's API need: where it is, the token, and how a rate limit shows."""

import os
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from hazard_audit.common.errors import UserError

_PUBLIC_API = "https://api.github.com"
_SOURCES_TOKEN = "HAZARD_AUDIT_SOURCES_TOKEN"


class GitHubError(UserError):
    """GitHub gave no usable answer. The message never holds the token."""


class Server(NamedTuple):
    url: str
    token: str  # empty if there is none
    token_variable: str


def repository_server() -> Server:
    """Where the audited repository is."""
    return _server(_address("GITHUB_API_URL") or _PUBLIC_API, "GITHUB_TOKEN")


def sources_server() -> Server:
    """Where the compiler's sources are. GitHub Enterprise has none, and its token must not travel to github.com."""
    own = _address("GITHUB_API_URL") or _PUBLIC_API
    is_enterprise = own.endswith("/api/v3") or _origin(own)[1].endswith(".ghe.com")
    url = _address("HAZARD_AUDIT_SOURCES_URL") or (_PUBLIC_API if is_enterprise else own)
    shares_token = _origin(url) == _origin(own) and not os.environ.get(_SOURCES_TOKEN)
    return _server(url, "GITHUB_TOKEN" if shares_token else _SOURCES_TOKEN)


def _address(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return "", url
    return parts.scheme, parts.netloc


def _server(url: str, token_variable: str) -> Server:
    """A token that no header can hold is refused here, before a library quotes it in an error."""
    token = os.environ.get(token_variable, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise GitHubError(f"{token_variable} holds characters that no token has")
    return Server(url, token, token_variable)


def rate_limit_message(status: int, headers: Mapping[str, object], body: str, server: Server) -> str | None:
    """None for any other refusal."""
    pause, reset = (str(headers.get(name, "")) for name in ("retry-after", "x-ratelimit-reset"))
    is_spent = headers.get("x-ratelimit-remaining") == "0"
    if status != 429 and not (status == 403 and (pause or is_spent or "rate limit" in body.lower())):
        return None
    if pause.isdecimal():
        when = f"in {pause} s"
    elif is_spent and reset.isdecimal() and len(reset) <= 10:
        when = time.strftime("after %Y-%m-%d %H:%M:%S UTC", time.gmtime(int(reset)))
    else:
        when = "in a minute or more"
    hint = "" if server.token else f"; a {server.token_variable} raises the limit"
    return f"GitHub's rate limit is used up (HTTP {status}); try again {when}{hint}"
