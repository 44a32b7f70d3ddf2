"""`hazard-audit swimlane report|export|compare`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from hazard_audit.cli.output import emit, print_error, warn
from hazard_audit.cli.trace_options import format_and_output, output_option
from hazard_audit.common.errors import ExitCode, UserError
from hazard_audit.common.text import to_text
from hazard_audit.traces.jsonfile import dump_json
from hazard_audit.traces.swimlane.analyse.analysis import analyse
from hazard_audit.traces.swimlane.analyse.ranks import settle_ranks
from hazard_audit.traces.swimlane.analyse.summary import REMINDER, SCHEMA, summarise
from hazard_audit.traces.swimlane.read.load import Loader
from hazard_audit.traces.swimlane.render import text

Command = TypeVar("Command", bound=Callable[..., Any])
_PATH = click.Path(path_type=Path, readable=False)
_FILE = click.Path(path_type=Path, exists=True, dir_okay=False)

_upstream = click.option("--upstream", is_flag=True, help="Use the upstream tools' definitions, faults included.")
_format_option = format_and_output("text", "json", "html")
_top = click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="Rows in each long table.")


def _capture_options(function: Command) -> Command:
    options = (
        click.argument("path", type=_PATH),
        click.option("--deps", type=_FILE, help="Use this deps.json instead of the one beside the records."),
        click.option("--names", type=_FILE, help="Use this name map instead of the one beside the records."),
        click.option("--epoch", type=int, help="Only this run epoch."),
        click.option(
            "--tolerance",
            type=click.IntRange(0, 10**12),
            metavar="TICKS",
            help="How far a consumer may overlap its producer.  [default: 2; 40 for a file in microseconds]",
        ),
        _upstream,
    )
    for option in reversed(options):
        function = option(function)
    return function


def _json(upstream: bool, loader: Loader, **results: object) -> str:
    return dump_json({"schema": SCHEMA, "upstream": upstream, "note": REMINDER, "errors": loader.messages(), **results})


def _finish(errors: list[UserError], found: bool = False) -> NoReturn:
    for error in errors:
        print_error(str(error))
    sys.exit(ExitCode.BAD_INPUT if errors else ExitCode.FOUND if found else ExitCode.CLEAN)


def _need_some(results: list[Any], errors: list[UserError]) -> None:
    """With nothing read, the errors are the whole answer."""
    if not results:
        for error in errors:
            print_error(str(error))
        sys.exit(min(error.exit_code for error in errors))


@click.group("swimlane")
def command() -> None:
    """Find where a PyPTO run's time went, from its chip swimlane captures."""


@command.command()
@_capture_options
@_format_option
@_top
def report(
    path: Path,
    deps: Path | None,
    names: Path | None,
    epoch: int | None,
    tolerance: int | None,
    upstream: bool,
    output: Path | None,
    form: str,
    top: int,
) -> None:
    """Say what limits each capture under PATH, a run tree or one file.

    Exits with 1 when a validity check fails, such as a consumer that started before its producer ended.
    """
    loader = Loader(deps, names, epoch)
    analyses, summaries = [], []
    for capture in loader.captures(path):
        analysis = analyse(capture, upstream, tolerance)
        summaries.append(summarise(analysis))
        if form == "html":
            analyses.append(analysis)
    _need_some(summaries, loader.errors)
    ranks = settle_ranks(summaries)
    if form == "json":
        result = _json(upstream, loader, across_ranks=ranks, captures=summaries)
    elif form == "html":
        from hazard_audit.traces.swimlane.render.html import report_page

        result = report_page(list(zip(analyses, summaries, strict=True)), ranks, loader.messages(), top, upstream)
    else:
        result = to_text(text.report_blocks(summaries, ranks, top, upstream))
    emit(result, output)
    _finish(loader.errors, any(check.status == "failed" for summary in summaries for check in summary.checks))


@command.command()
@_capture_options
@output_option
def export(
    path: Path,
    deps: Path | None,
    names: Path | None,
    epoch: int | None,
    tolerance: int | None,
    upstream: bool,
    output: Path | None,
) -> None:
    """Write the captures under PATH as a trace for ui.perfetto.dev."""
    from hazard_audit.traces.swimlane.render.perfetto import perfetto_trace

    loader = Loader(deps, names, epoch)
    analyses = [analyse(capture, upstream, tolerance) for capture in loader.captures(path)]
    _need_some(analyses, loader.errors)
    emit(perfetto_trace(analyses), output)
    for analysis in analyses:
        if analysis.failed_checks:
            warn(f"{analysis.capture.label} fails {', '.join(analysis.failed_checks)}; see `swimlane report`")
    _finish(loader.errors)


@command.command()
@click.argument("a", type=_PATH)
@click.argument("b", type=_PATH)
@_upstream
@_format_option
@_top
def compare(a: Path, b: Path, upstream: bool, output: Path | None, form: str, top: int) -> None:
    """Compare A with B, each a folder of repeated captures.

    Exits with 1 when it refuses to name a winner, as it does from one capture a side.
    """
    from hazard_audit.traces.swimlane.analyse import compare as comparing
    from hazard_audit.traces.swimlane.render.comparison import comparison_blocks

    loader, sides = Loader(), []
    for path in (a, b):
        sides.append([comparing.sample_of(analyse(capture, upstream)) for capture in loader.captures(path)])
        _need_some(sides[-1], loader.errors)
    comparisons = comparing.compare(*sides)
    blocks = [block for each in comparisons for block in comparison_blocks(each, top)]
    blocks += text.closing(upstream)
    if form == "json":
        result = _json(upstream, loader, comparisons=comparisons)
    elif form == "html":
        from hazard_audit.traces.timeline import html_page

        result = html_page(f"Swimlane comparison of {a} (A) and {b} (B)", blocks)
    else:
        result = to_text(blocks)
    emit(result, output)
    _finish(loader.errors, any(each.outcome == comparing.REFUSED for each in comparisons))
