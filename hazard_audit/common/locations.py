"""Where shipped data and the user's cache live."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped_data(folder: str) -> Path:
    """`cache` or `grammars`: beside the package in a checkout, inside it in a wheel."""
    in_wheel = _PACKAGE / "_data" / folder
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / folder


def user_cache() -> Path:
    if override := os.environ.get("HAZARD_AUDIT_CACHE"):
        return Path(override)
    import platformdirs

    return platformdirs.user_cache_path("hazard-audit")
