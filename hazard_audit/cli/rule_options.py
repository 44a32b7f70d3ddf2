"""The options that choose the compiler rules, shared by every command that needs them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def rule_options(command: _Command) -> _Command:
    """Adds the parameters `sfpi`, `gcc_src` and `offline`, as `resolve_rules` takes them."""
    sfpi = click.option("--sfpi", metavar="VERSION", help="Use this sfpi release's rules instead of the pinned ones.")
    gcc_src = click.option(
        "--gcc-src",
        metavar="DIR",
        type=click.Path(path_type=Path),
        help="Derive the rules from this sfpi-gcc source tree.",
    )
    offline = click.option("--offline", is_flag=True, help="Use only cached and shipped rules; never ask GitHub.")
    return sfpi(gcc_src(offline(command)))
