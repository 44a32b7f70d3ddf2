"""What both clients of GitHub's API need: where it is, the token, and how a rate limit shows."""

import os
import time
from collections.abc import Mapping

from hazard_audit.common.errors import UserError


class GitHubError(UserError):
    """GitHub gave no usable answer. The message never holds the token."""


def api_url() -> str:
    return (os.environ.get("GITHUB_API_URL") or "https://api.github.com").strip().rstrip("/")


def api_token() -> str:
    """Empty if there is none. One that no header can hold is refused here, before a library quotes it in an error."""
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise GitHubError("GITHUB_TOKEN holds characters that no token has")
    return token


def rate_limit_message(status: int, headers: Mapping[str, object], body: str) -> str | None:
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
    hint = "" if api_token() else "; a GITHUB_TOKEN raises the limit"
    return f"GitHub's rate limit is used up (HTTP {status}); try again {when}{hint}"
