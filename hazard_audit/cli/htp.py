"""`hazard-audit htp`: report, compare, sweep and path."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hazard_audit.cli.output import emit, warn
from hazard_audit.cli.trace_options import format_and_output
from hazard_audit.common.errors import ExitCode
from hazard_audit.traces.htp.clock import DEFAULT_RANGE
from hazard_audit.traces.htp.conditions import Conditions, parse_conditions
from hazard_audit.traces.htp.measurement import CATEGORIES, FIELDS, term

if TYPE_CHECKING:
    from hazard_audit.traces.htp.model import Declaration

Command = Callable[..., Any]
_PATH = click.Path(path_type=Path)
_SCENARIO_HELP = "Such as 'batch=8, warm, v75'. The files supply what they show."

_build = click.option(
    "--build",
    type=click.Choice(["pure-hmx", "mixed"], case_sensitive=False),
    help="Which build wrote a bare-metal log's raw stats.",
)


def _top(default: int) -> Callable[[Command], Command]:
    return click.option("--top", type=click.IntRange(1), default=default, show_default=True, help="Rows per table.")


def _common_options(function: Command) -> Command:
    for option in (
        format_and_output("text", "md", "json", "html"),
        click.option("--scenario", help=_SCENARIO_HELP),
        click.option("--shape", help="The logical problem and its data types, such as '256x256x256 u8'."),
    ):
        function = option(function)
    return function


def _conditions(shape: str | None, scenario: str | None) -> Conditions:
    return parse_conditions(shape, scenario, "--scenario")


def _declaration(conditions: Conditions, build: str | None = None) -> "Declaration":
    from hazard_audit.traces.htp.model import Declaration

    return Declaration(conditions, build)


def _repeat_warnings(warnings: Iterable[str], form: str, output: Path | None) -> None:
    """Each format holds its warnings, but nobody may be reading it."""
    if output or form in ("json", "html"):
        for warning in warnings:
            warn(warning)


@click.group()
def command() -> None:
    """Report and compare Qualcomm HTP cycle counts.

    Shape and scenario come from the flags, or from an htp.toml beside the run.
    """


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@_common_options
@_build
@_top(10)
@click.option(
    "--clock-range",
    type=click.FloatRange(0, 1e9),
    nargs=2,
    default=DEFAULT_RANGE,
    metavar="LOW HIGH",
    help="Plausible cycles per microsecond.  [default: 300 2500]",
)
def report(
    paths: tuple[Path, ...],
    shape: str | None,
    scenario: str | None,
    form: str,
    output: Path | None,
    build: str | None,
    top: int,
    clock_range: tuple[float, float],
) -> None:
    """Show where one run's cycles went.

    PATH is a folder, or any of a QHAS summary, op trace, run trace, profile or bare-metal log.
    """
    from hazard_audit.traces.htp.analyse.run import analyse
    from hazard_audit.traces.htp.read.run import load_run
    from hazard_audit.traces.htp.render import common
    from hazard_audit.traces.htp.render import report as view

    if not clock_range[0] < clock_range[1]:
        raise click.BadParameter("LOW must be below HIGH", param_hint="--clock-range")
    result = analyse(load_run(paths, _declaration(_conditions(shape, scenario), build)), clock_range)
    _repeat_warnings(result.warnings, form, output)
    if form == "html":
        from hazard_audit.traces.htp.render.pages import report_page

        emit(report_page(result, top), output)
    elif form == "json":
        emit(view.report_json(result), output)
    else:
        emit(common.as_text(view.title(result), view.report_blocks(result, top), form), output)


@command.command()
@click.argument("a", type=_PATH)
@click.argument("b", type=_PATH, required=False)
@_common_options
@click.option("--shape-a", help="The shape of A alone.")
@click.option("--shape-b", help="The shape of B alone.")
@click.option("--scenario-a", help="Scenario words for A alone.")
@click.option("--scenario-b", help="Scenario words for B alone.")
@click.option("--field", help=f"Compare only this field: {', '.join(FIELDS)}.")
@click.option("--category", help=f"Compare only this category: {', '.join(CATEGORIES)}.")
@_build
@_top(10)
def compare(a: Path, b: Path | None, form: str, output: Path | None, top: int, **options: str | None) -> None:
    """Say which of the runs A and B is faster, or check the TOML list of claims A.

    Exits with 1 if a ratio is refused or a claim is flagged.
    """
    shared = _conditions(options.pop("shape"), options.pop("scenario"))
    if b is not None:
        text, failed = _compare_runs(a, b, shared, options, form, top)
    elif a.is_dir() or a.suffix.lower() in (".json", ".gz", ".csv", ".log") or any(options.values()):
        raise click.UsageError("give two runs, or one TOML list of claims without the options for runs")
    else:
        text, failed = _check_claims(a, shared, form)
    emit(text, output)
    click.get_current_context().exit(ExitCode.FOUND if failed else ExitCode.CLEAN)


def _compare_runs(
    a: Path, b: Path, shared: Conditions, options: dict[str, str | None], form: str, top: int
) -> tuple[str, bool]:
    from hazard_audit.traces.htp.analyse.compare import compare as compare_reports
    from hazard_audit.traces.htp.analyse.run import analyse
    from hazard_audit.traces.htp.read.run import load_run
    from hazard_audit.traces.htp.render import common
    from hazard_audit.traces.htp.render import compare as view

    field = options["field"] and term(options["field"], FIELDS, "field", "--field")
    category = options["category"] and term(options["category"], CATEGORIES, "category", "--category")
    reports = []
    for path, side in ((a, "a"), (b, "b")):
        conditions = shared.overlaid(_conditions(options[f"shape_{side}"], options[f"scenario_{side}"]))
        reports.append(analyse(load_run([path], _declaration(conditions, options["build"]))))
    result = compare_reports(reports[0], reports[1], field or None, category or None)
    if form == "html":
        from hazard_audit.traces.htp.render.pages import comparison_page

        return comparison_page(result, top), result.refused
    if form == "json":
        return view.comparison_json(result), result.refused
    return common.as_text(view.TITLE, view.comparison_blocks(result, top), form), result.refused


def _check_claims(path: Path, defaults: Conditions, form: str) -> tuple[str, bool]:
    from hazard_audit.traces.htp.analyse.traps import check_claims
    from hazard_audit.traces.htp.read.claims import read_claims
    from hazard_audit.traces.htp.render import common
    from hazard_audit.traces.htp.render import compare as view

    verdicts = check_claims(*read_claims(path), defaults, path)
    title, flagged = f"HTP claims: {path}", any(verdict.findings for verdict in verdicts)
    if form == "html":
        from hazard_audit.traces.timeline import html_page

        return html_page(title, view.claims_blocks(verdicts)), flagged
    if form == "json":
        return view.claims_json(verdicts), flagged
    return common.as_text(title, list(view.claims_blocks(verdicts)), form), flagged


@command.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_PATH)
@_common_options
@_build
@click.option("--hvx-threads", type=click.IntRange(1), help="How many HVX threads the chip has.")
@click.option("--predict", type=click.IntRange(1), multiple=True, metavar="P", help="Forecast the wall at P producers.")
def sweep(
    files: tuple[Path, ...],
    shape: str | None,
    scenario: str | None,
    form: str,
    output: Path | None,
    build: str | None,
    hvx_threads: int | None,
    predict: tuple[int, ...],
) -> None:
    """Find the serial tail and the roofline floor from runs with P producers.

    FILE is a bare-metal log, or a CSV with the columns P, wall, feed and consumer.
    Exits with 1 if a forecast is refused.
    """
    from hazard_audit.traces.htp.analyse.sweep import build_sweep, forecast, sweep_warnings
    from hazard_audit.traces.htp.read.declaration import read_declaration
    from hazard_audit.traces.htp.read.samples import read_samples
    from hazard_audit.traces.htp.render import common
    from hazard_audit.traces.htp.render import sweep as view

    declared = read_declaration(files, _declaration(_conditions(shape, scenario), build))
    samples = read_samples(files, declared.build)
    result = build_sweep(", ".join(map(str, files)), samples, declared.conditions, hvx_threads)
    forecasts = [forecast(result, producers) for producers in predict]
    _repeat_warnings(sweep_warnings(result), form, output)
    if form == "html":
        from hazard_audit.traces.htp.render.pages import sweep_page

        emit(sweep_page(result, forecasts), output)
    elif form == "json":
        emit(view.sweep_json(result, forecasts), output)
    else:
        blocks = [*view.sweep_summary(result), *view.sweep_details(result, forecasts)]
        emit(common.as_text(view.title(result), blocks, form), output)
    click.get_current_context().exit(ExitCode.FOUND if any(each.refusal for each in forecasts) else ExitCode.CLEAN)


@command.command("path")
@click.argument("file", type=_PATH)
@_common_options
@_top(50)
def path_command(file: Path, shape: str | None, scenario: str | None, form: str, output: Path | None, top: int) -> None:
    """Compose the dependency critical path.

    FILE is a QHAS summary, an op trace, or your own op graph as TOML, JSON or CSV.
    """
    from hazard_audit.traces.htp.analyse.measured_graph import measured_graph
    from hazard_audit.traces.htp.analyse.path import critical_path
    from hazard_audit.traces.htp.analyse.run import analyse
    from hazard_audit.traces.htp.model import Run
    from hazard_audit.traces.htp.read.opgraph import read_op_graph
    from hazard_audit.traces.htp.render import common
    from hazard_audit.traces.htp.render import path as view

    source = read_op_graph(file, _declaration(_conditions(shape, scenario)))
    result = critical_path(measured_graph(analyse(source)) if isinstance(source, Run) else source)
    if form == "html":
        from hazard_audit.traces.htp.render.pages import path_page

        emit(path_page(result, top), output)
    elif form == "json":
        emit(view.path_json(result), output)
    else:
        blocks = [*view.path_summary(result), *view.path_details(result, top)]
        emit(common.as_text(view.title(result), blocks, form), output)
