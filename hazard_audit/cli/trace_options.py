"""Options that the trace commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

# Eager, so that it is known by the time --format is settled.
output_option = click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    is_eager=True,
    metavar="FILE",
    help="Write here, not to stdout.",
)


def format_and_output(*names: str) -> Callable[[_Command], _Command]:
    """Adds the parameters `output` and `form`, which is always one of `names`. The first is the default."""

    def settle(context: click.Context, option: click.Parameter, chosen: str | None) -> str:
        output = context.params.get("output")
        suffix = output.suffix.lower().lstrip(".") if isinstance(output, Path) else ""
        return chosen or (suffix if suffix in names else names[0])

    format_option = click.option(
        "--format",
        "form",
        type=click.Choice(names),
        callback=settle,
        help=f"[default: by the suffix of --output, else {names[0]}]",
    )
    return lambda command: format_option(output_option(command))
