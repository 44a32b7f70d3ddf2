"""Two runs of a kernel. Only total clocks judge a change; the other figures explain it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hazard_audit.common.errors import ExitCode, UserError
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.summary.kernel import VECTOR_SUBCORES
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.timing.launch_checks import busy_imbalance, peers
from hazard_audit.traces.findings import Finding


class ComparisonRefusedError(UserError):
    exit_code = ExitCode.FOUND


@dataclass(frozen=True)
class Moved:
    name: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Comparison:
    before: Report
    after: Report
    basis: str
    clocks: tuple[int, int]
    moved: Sequence[Moved]
    came: Sequence[Finding]
    went: Sequence[Finding]
    stayed: Sequence[Finding]
    cautions: Sequence[str]

    @property
    def verdict(self) -> str:
        before, after = self.clocks
        return "faster" if after < before else "slower" if after > before else "unchanged"

    @property
    def kept(self) -> Report:
        return self.after if self.verdict == "faster" else self.before


def compare(before: Report, after: Report) -> Comparison:
    basis, clocks = _total_clocks(before, after)
    cautions = list(_cautions(before, after, basis))
    old, new = ({finding.id: finding for finding in report.findings} for report in (before, after))
    if "A8" in new and "A8" not in old and _scalar_accesses_did_not_grow(before, after):
        del new["A8"]
        cautions.append("A8 is disregarded: the share of scalar loads and stores rose, but their number did not.")

    def changed(findings: dict[str, Finding], others: dict[str, Finding], other: Report, when: str) -> list[Finding]:
        alone = [finding for name, finding in findings.items() if name not in others]
        if unknown := [finding.id for finding in alone if not _was_checked(finding, other)]:
            cautions.append(f"{', '.join(unknown)} could not be checked {when} the change.")
        return [finding for finding in alone if finding.id not in unknown]

    came, went = changed(new, old, before, "before"), changed(old, new, after, "after")
    stayed = [finding for name, finding in new.items() if name in old]
    return Comparison(before, after, basis, clocks, _moved(before, after), came, went, stayed, cautions)


def _total_clocks(before: Report, after: Report) -> tuple[str, tuple[int, int]]:
    first, second = before.launch, after.launch
    if first.summary and second.summary and first.summary.total_clocks and second.summary.total_clocks:
        return "kernel_total_clocks", (first.summary.total_clocks, second.summary.total_clocks)
    if first.traces and second.traces:
        return "trace extent", (first.traces.extent, second.traces.extent)
    if first.board and second.board:
        if first.board.task_ticks and second.board.task_ticks:
            return "task duration", (first.board.task_ticks, second.board.task_ticks)
        if first.board.longest_block and second.board.longest_block:
            return "longest block", (first.board.longest_block, second.board.longest_block)
    raise ComparisonRefusedError(
        f"cannot compare {first.path} with {second.path}: both need kernel_total_clocks in summary.json, "
        "or both need traces, or both need results from hardware"
    )


def _cautions(before: Report, after: Report, basis: str) -> Iterator[str]:
    first, second = before.launch, after.launch
    if first.clock.mhz != second.clock.mhz:
        yield f"The clocks differ, {first.clock.mhz:g} and {second.clock.mhz:g} MHz: is it the same chip?"
    if first.board:
        yield "These are single runs on hardware: repeat them before you trust a small difference."
    if first.traces and second.traces:
        if first.traces.dialect is not second.traces.dialect:
            yield f"The traces come from {first.traces.dialect.value} and {second.traces.dialect.value}."
        elif [each.name for each in first.traces.subcores] != [each.name for each in second.traces.subcores]:
            untraced = "; a core that was not traced may end later" if basis == "trace extent" else ""
            yield f"The runs trace different subcores{untraced}."


def _was_checked(finding: Finding, report: Report) -> bool:
    """A finding that could not have shown in a run has not come or gone."""
    if any(finding.id in gap.what.replace(",", " ").split() for gap in report.not_checked):
        return False
    if finding.step is None:
        counted = report.launch.board and report.launch.board.subcores
        return bool(report.profiles or counted) or finding.id == Subtype.R_UB_PRESSURE.name
    stop = report.assessment.stopped_by if report.assessment else None
    return report.assessment is not None and (stop is None or finding.step <= (stop.step or 0))


def _scalar_accesses_did_not_grow(before: Report, after: Report) -> bool:
    totals = []
    for report in (before, after):
        values = report.launch.summary.values if report.launch.summary else {}
        keys = [f"scalar_instructions.{aiv}.{kind}_count" for aiv in VECTOR_SUBCORES for kind in ("load", "store")]
        counts = [values[key] for key in keys if key in values]
        if not counts or None in counts:
            return False
        totals.append(sum(filter(None, counts)))
    return totals[1] <= totals[0]


def _moved(before: Report, after: Report) -> list[Moved]:
    """The largest relative change first. Figures from a kind of file that only one run has are left out."""
    old: dict[str, float | None] = {}
    new: dict[str, float | None] = {}
    if before.assessment and after.assessment:
        pipes = [*before.assessment.kernel.pipes, *after.assessment.kernel.pipes]
        for figures, assessment in ((old, before.assessment), (new, after.assessment)):
            values = assessment.kernel.summary.values
            figures |= {key: value for key, value in values.items() if not key.endswith((".min", ".max"))}
            figures |= {f"pipe_utilization.{pipe}.mean": assessment.kernel.utilisation(pipe).value for pipe in pipes}
            figures |= {each.name: each.value for each in assessment.metrics if each.name.startswith("busy_ticks")}
    if before.overview and after.overview:
        old |= _trace_figures(before)
        new |= _trace_figures(after)
    if before.launch.board and after.launch.board and before.usage.subcores and after.usage.subcores:
        old, new = _counted_figures(before), _counted_figures(after)

    def size(moved: Moved) -> float:
        if moved.before is None or moved.after is None:
            return 0
        return abs(moved.after - moved.before) / max(moved.after, moved.before)

    pairs = (Moved(name, old.get(name), new.get(name)) for name in old | new)
    return sorted((pair for pair in pairs if pair.before != pair.after), key=size, reverse=True)


def _trace_figures(report: Report) -> dict[str, float | None]:
    assert report.overview is not None
    idle = report.overview.ticks_by_subtype
    figures: dict[str, float | None] = {f"idle_ticks.{subtype.name}": idle.get(subtype, 0) for subtype in Subtype}
    figures["bubble_density"] = round(report.overview.density, 4)
    for pipe, group in peers(report.profiles).items():
        ratio, overlaps = busy_imbalance(group), [each.overlap.ratio for each in group if each.overlap]
        figures[f"busy_ticks.{pipe.name}"] = sum(profile.busy_ticks for profile in group)
        figures[f"busy_imbalance.{pipe.name}"] = round(ratio, 4) if ratio else None
        figures[f"load_overlap.{pipe.name}"] = round(sum(overlaps) / len(overlaps), 4) if overlaps else None
    return figures


def _counted_figures(report: Report) -> dict[str, float | None]:
    """Each pipe's ticks on the subcore where it is busiest."""
    figures: dict[str, float | None] = {"longest_block": report.usage.length}
    for load in report.usage.loads():
        side = load.subcore.side
        figures.setdefault(f"busy_ticks.{side.name.lower() if side else 'other'}.{load.pipe.name}", load.ticks)
    return figures
