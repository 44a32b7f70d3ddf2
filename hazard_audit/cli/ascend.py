"""`hazard-audit ascend`: Ascend simulator traces, summary.json, and results from hardware."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hazard_audit.cli.output import emit, warn
from hazard_audit.cli.trace_options import format_and_output, output_option
from hazard_audit.traces.ascend.analyse.feasibility import Sizes
from hazard_audit.traces.ascend.thresholds import Thresholds, load_thresholds, to_toml

if TYPE_CHECKING:
    from hazard_audit.traces.ascend.analyse.diagnosis import Report
    from hazard_audit.traces.ascend.model import Launch

F = TypeVar("F", bound=Callable[..., Any])
_INPUT = click.Path(exists=True, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)
_CLOCK_RANGE = (10, 100_000)


def _options(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _parse_bytes(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"([1-9]\d{0,11}) ?(K(?:i?B)?|B)?", text.strip(), re.IGNORECASE)
    if not found:
        raise click.BadParameter("expected a size such as 196608 or 192KB")
    return int(found[1]) * (1024 if (found[2] or "B").upper() != "B" else 1)


def _check_clock(context: click.Context, option: click.Parameter, mhz: float | None) -> float | None:
    if mhz is not None and (math.isnan(mhz) or not _CLOCK_RANGE[0] <= mhz <= _CLOCK_RANGE[1]):
        raise click.BadParameter("expected megahertz, such as 1650")
    return mhz


_threshold_options = _options(
    click.option("--thresholds", "threshold_file", type=_FILE, help="A TOML file of thresholds to change."),
    click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Change one threshold."),
)
_common_options = _options(
    click.option("--clock-mhz", type=float, callback=_check_clock, help="The core clock, which no trace states."),
    _threshold_options,
)
_report_options = _options(
    format_and_output("text", "json", "html"),
    click.option("--details", is_flag=True, help="In text, show everything after the short form."),
    _common_options,
)
_size_options = _options(
    click.option("--ub-bytes", metavar="SIZE", callback=_parse_bytes, help="Size of UB, such as 192KB."),
    click.option("--tile-elements", type=_COUNT, metavar="N", help="Elements in a tile."),
    click.option("--element-bytes", type=_COUNT, metavar="N", help="Bytes in an element."),
    click.option("--queues", type=_COUNT, metavar="N", help="Tile-sized queues in UB, inputs and outputs together."),
    click.option("--buffers", type=_COUNT, metavar="N", help="Buffers that each queue has now."),
    click.option("--total-elements", type=_COUNT, metavar="N", help="Elements per core, to check the remainder."),
    click.option(
        "--larger-tile", type=_COUNT, metavar="N", help="The larger tile to check.  [default: twice the tile]"
    ),
)


def _diagnose(launch: "Launch", limits: Thresholds, sizes: Sizes) -> "Report":
    from hazard_audit.traces.ascend.analyse.diagnosis import diagnose

    for warning in launch.warnings:
        warn(warning)
    return diagnose(launch, limits, sizes)


@click.group()
def command() -> None:
    """Find what bounds an Ascend kernel, why its main pipe is idle, and what to fix first."""
    # Read when numpy is imported. The analysis uses no BLAS threads, and its arrays live too briefly for huge pages.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")


@command.command()
@click.argument("path", type=_INPUT)
@_report_options
@click.option("--conflicts", type=_FILE, help="ResourceConflictRatio.csv from a hardware run.")
@_size_options
def report(
    path: Path,
    form: str,
    details: bool,
    clock_mhz: float | None,
    threshold_file: Path | None,
    assignments: tuple[str, ...],
    output: Path | None,
    conflicts: Path | None,
    **sizes: int | None,
) -> None:
    """Analyse a trace, a summary.json, a .rep, or a whole output folder of a simulator or of `msprof op`."""
    from hazard_audit.traces.ascend.read.launches import read_launches
    from hazard_audit.traces.ascend.render import json, text

    limits = load_thresholds(threshold_file, assignments)
    reports = [_diagnose(each, limits, Sizes(**sizes)) for each in read_launches(path, clock_mhz, conflicts)]
    if form == "html":
        from hazard_audit.traces.ascend.render.html import report_html

        emit(report_html(reports), output)
    else:
        emit(json.report_json(reports) if form == "json" else text.report_text(reports, details), output)


@command.command()
@click.argument("before", type=_INPUT)
@click.argument("after", type=_INPUT)
@_report_options
def compare(
    before: Path,
    after: Path,
    form: str,
    details: bool,
    clock_mhz: float | None,
    threshold_file: Path | None,
    assignments: tuple[str, ...],
    output: Path | None,
) -> None:
    """Judge a change by total clocks, and show which metrics moved and which findings came and went."""
    from hazard_audit.common.text import to_text
    from hazard_audit.traces.ascend.analyse import comparison
    from hazard_audit.traces.ascend.read.launches import read_launch
    from hazard_audit.traces.ascend.render import json, text

    limits = load_thresholds(threshold_file, assignments)
    sides = (_diagnose(read_launch(path, clock_mhz), limits, Sizes()) for path in (before, after))
    result = comparison.compare(*sides)
    if form == "html":
        from hazard_audit.traces.ascend.render.html import comparison_html

        emit(comparison_html(result), output)
    else:
        emit(
            json.comparison_json(result) if form == "json" else to_text(text.comparison_blocks(result, details)), output
        )


@command.command()
@click.argument("path", type=_INPUT)
@_common_options
@output_option
def export(
    path: Path, clock_mhz: float | None, threshold_file: Path | None, assignments: tuple[str, ...], output: Path | None
) -> None:
    """Write the trace for Perfetto, with the bubbles as an extra track."""
    from hazard_audit.traces.ascend.read.launches import read_launch
    from hazard_audit.traces.ascend.render.perfetto import export_trace

    limits = load_thresholds(threshold_file, assignments)
    emit(export_trace(_diagnose(read_launch(path, clock_mhz), limits, Sizes())), output)


@command.command()
@_threshold_options
def thresholds(threshold_file: Path | None, assignments: tuple[str, ...]) -> None:
    """Print every threshold, as a file for --thresholds."""
    emit(to_toml(load_thresholds(threshold_file, assignments)))
