"""The options that choose the compiler rules, shared by every command that needs them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def rule_options(command: _Command) -> _Command:
    """Adds the parameters `sfpi`, `rules`, `gcc_src` and `offline`."""
    sfpi = click.option(
        "--sfpi",
        metavar="VERSION|nearest",
        help="Use this sfpi release's rules instead of the pinned ones; `nearest` only if those cannot be had.",
    )
    rules = click.option(
        "--rules", metavar="FILE", type=click.Path(path_type=Path), help="Use the table that `rules --save` wrote."
    )
    gcc_src = click.option(
        "--gcc-src",
        metavar="DIR",
        type=click.Path(path_type=Path),
        help="Derive the rules from this sfpi-gcc source tree.",
    )
    offline = click.option("--offline", is_flag=True, help="Use only cached and shipped rules; never ask GitHub.")
    return sfpi(rules(gcc_src(offline(command))))
