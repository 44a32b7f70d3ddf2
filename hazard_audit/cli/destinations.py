"""`--format` and `--output`, for commands that write several formats in one run."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from hazard_audit.cli.output import emit
from hazard_audit.common.inputs import require_replaceable

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Destination(NamedTuple):
    format: str
    path: Path | None  # None: stdout


def format_options(names: Sequence[str]) -> Callable[[_Command], _Command]:
    """Adds the parameters `formats` and `outputs`, as `destinations` takes them. The first name is the default."""
    formats = click.option(
        "--format",
        "formats",
        metavar="FORMAT[=FILE]",
        multiple=True,
        help=f"{', '.join(names)}. Repeat it to write several.  [default: by the suffix of --output, else {names[0]}]",
    )
    outputs = click.option(
        "--output", "-o", "outputs", metavar="FILE", multiple=True, help="Write here, not to stdout."
    )
    return lambda command: formats(outputs(command))


def destinations(
    formats: Sequence[str], outputs: Sequence[str], names: Sequence[str], line_formats: Collection[str] = ()
) -> list[Destination]:
    """Each `--output` goes with the next format that names no file. Only `line_formats` can share stdout."""
    if not formats:
        suffixes = [Path(output).suffix.lower().lstrip(".") for output in outputs or ["-"]]
        formats = [suffix if suffix in names else names[0] for suffix in suffixes]
    if outputs and len(outputs) != sum("=" not in given for given in formats):
        raise click.UsageError("it is unclear which format --output is for: write --format FORMAT=FILE instead")
    files = iter(outputs)
    chosen = []
    for given in formats:
        name, equals, file = given.partition("=")
        file = file if equals else next(files, "-")
        if name not in names:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(names)}", param_hint="--format")
        if not file or os.path.isdir(file):
            raise click.UsageError(f"the {name} output needs a file name, not {file!r}")
        chosen.append(Destination(name, None if file == "-" else Path(file)))
    chosen = list(dict.fromkeys(chosen))
    _refuse_collisions(chosen, line_formats)
    _require_replaceable(chosen)  # as far as that is known before the work
    return chosen


def write_all(chosen: Sequence[Destination], render: Callable[[Destination], str]) -> None:
    """Files come first, so that a closed pipe costs none of them. If one would replace an input, none is written."""
    _require_replaceable(chosen)
    for destination in sorted(chosen, key=lambda destination: destination.path is None):
        emit(render(destination), destination.path)


def _refuse_collisions(chosen: Sequence[Destination], line_formats: Collection[str]) -> None:
    on_stdout = [name for name, path in chosen if path is None]
    if len(on_stdout) > 1 and not all(name in line_formats for name in on_stdout):
        raise click.UsageError(f"{' and '.join(on_stdout)} cannot share stdout: write --format {on_stdout[-1]}=FILE")
    files = [os.path.realpath(path) for _, path in chosen if path]
    if len(set(files)) < len(files):
        raise click.UsageError("two formats cannot be written to one file")


def _require_replaceable(chosen: Sequence[Destination]) -> None:
    for _, path in chosen:
        if path:
            require_replaceable(path)
