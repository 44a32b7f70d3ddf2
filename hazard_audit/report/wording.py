"""What every format says about a finding. All of it is literal text, which the renderer escapes."""

from collections.abc import Collection
from typing import Literal

from hazard_audit.analysis.findings import HAZARD, SAFE, Basis, Finding, Location, Provenance, SourceLine
from hazard_audit.audit.results import Gap, Site
from hazard_audit.common.text import counted
from hazard_audit.isa.arch import ARCH_NAMES, ARCHES
from hazard_audit.isa.catalog import REASONS, catalog
from hazard_audit.report.excerpt import Role
from hazard_audit.report.model import Advice, Hidden, Report, Reported, UnusedSuppression
from hazard_audit.report.twins import Twin, Twins, site_key

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
Placed = Location | Site | SourceLine | Gap | Twin | Advice | UnusedSuppression

_MISTAKES = ("unknown-instruction", "operand-count")  # faults in the code, so always listed
_BASES: dict[Basis, str] = {
    "both": "the compiler pads this pair, and the ISA pages document it",
    "compiler": "the compiler pads this pair",
    "isa": "hardware documentation; the compiler has no rule for this pair",
    "measured": "a published measurement on silicon shows a wrong value; the ISA pages are silent",
    "comment": "source comments alone",
}
_PROVENANCES: dict[Provenance, str] = {
    "raw": "raw (the compiler does not schedule it)",
    "sfpi": "sfpi (scheduled by the compiler)",
    "mixed": "mixed (raw and sfpi code; the compiler cannot see the raw instructions)",
    "assembled": "assembled (the input no longer shows who wrote it)",
}


def level(reported: Reported) -> Level:
    if reported.fails:
        return "error"
    return "warning" if reported.finding.verdict == HAZARD else "note"


def listed_findings(report: Report, show: Collection[str]) -> list[Reported]:
    """Undecided pairs are only counted, unless they fail the run, are new since the base, or are asked for."""
    if "uncertain" in show or report.base:
        return worst_first(report.findings)
    return worst_first(
        [item for item in report.findings if level(item) != "note" or item.finding.reason_code in _MISTAKES]
    )


def listed_hidden(report: Report, show: Collection[str] = ()) -> list[Hidden]:
    """Undecided pairs that failed nothing are only counted, unless they are asked for."""
    return [item for item in report.hidden if item.would_fail or item.finding.verdict == HAZARD or "uncertain" in show]


def hidden_line(item: Hidden) -> str:
    return f"{one_line(item.finding)} [{item.finding.rule}]; {item.reason}"


def is_out_of_sight(finding: Finding) -> bool:
    """No pair was seen to be doubtful: what follows the producer could not be seen at all."""
    return finding.verdict != HAZARD and finding.basis == "none" and finding.reason_code not in _MISTAKES


def worst_first(findings: list[Reported]) -> list[Reported]:
    return sorted(
        findings,
        key=lambda item: (LEVELS.index(level(item)), item.finding.verdict != HAZARD, is_out_of_sight(item.finding)),
    )


def primary(finding: Finding) -> Location:
    return finding.consumer or finding.producer


def position(at: Location | Site) -> str:
    """The line, or for ELF input the function and offset."""
    return str(at.line) if at.line is not None else f"{at.function}+{at.offset or 0:#x}"


def place(at: Placed, *, column: bool = False) -> str:
    if isinstance(at, Location | Site):
        return f"{at.path}:{position(at)}" + (f":{at.column}" if column and at.line and at.column else "")
    return f"{at.path}:{at.line}" if at.line else at.path


def place_near(at: Location | Site | SourceLine, path: str) -> str:
    """The place, for a reader who is looking at `path`."""
    return f"line {at.line}" if at.path == path and at.line else place(at)


def leading_path(path: str) -> str:
    """For the start of a line, where a CI runner takes two colons for a command."""
    return f"./{path}" if path.lstrip().startswith(":") else path


def headline(finding: Finding) -> str:
    """An undecided pair is titled by its reason, since the rule's title would assert the hazard."""
    title = REASONS.get(finding.reason_code or "") or catalog()[finding.rule].title
    return f"{finding.verdict} on {ARCH_NAMES[finding.arch]}: {title}"


def spacing(finding: Finding) -> str | None:
    if finding.present is None:
        return None
    between = f"{counted(finding.present, 'slot')} between"
    return between if finding.required is None else f"{between}, {finding.required} required"


def one_line(finding: Finding) -> str:
    """The finding as seen from its primary location, in one sentence."""
    details = [spacing(finding), f"with {', '.join(finding.configuration)}" if finding.configuration else None]
    details.append(finding.dispute and f"disputed: {finding.dispute.rstrip('.')}")
    if finding.consumer:
        details.insert(0, f"producer at {place_near(finding.producer, finding.consumer.path)}")
    detail = "; ".join(filter(None, details))
    kind = "conflict" if finding.verdict == SAFE else finding.verdict
    return f"{kind} on {finding.arch}: {finding.message.rstrip('.')}" + (f" ({detail})" if detail else "")


def mark_label(finding: Finding, role: Role) -> str:
    if role == "consumer":
        return ", ".join(filter(None, [f"consumer {primary(finding).instruction}", spacing(finding)]))
    parts = [f"producer {finding.producer.instruction}"]
    if finding.latency > 1 or finding.delay_class != "none":
        parts += [f"latency {counted(finding.latency, 'cycle')}", f"delay class {finding.delay_class}"]
    return ", ".join(parts)


def facts(finding: Finding, twins: Twins) -> list[tuple[str, str]]:
    """Labelled lines that follow the source excerpt, the fix last. An empty label continues the line above."""
    is_register = finding.delay_class != "none" or "LReg" in (finding.resource or "")
    basis = f"{finding.basis} ({_BASES[finding.basis]})" if finding.basis in _BASES else None
    lines = [
        ("why", finding.message + (f" [{finding.reason_code}]" if finding.reason_code else "")),
        ("register" if is_register else "resource", finding.resource),
        ("verdicts", _verdicts(finding, twins)),
        ("provenance", _PROVENANCES[finding.provenance]),
        ("configuration", ", ".join(finding.configuration) or "default"),
        ("when", " and ".join(finding.conditions)),
        *_call_path(finding),
        *_origins(finding),
        ("basis", basis),
        ("rule source", "; ".join(catalog()[finding.rule].sources)),
        ("fix", finding.fix),
    ]
    return [(label, text) for label, text in lines if text]


def _verdicts(finding: Finding, twins: Twins) -> str:
    parts = [f"{finding.arch} {finding.verdict}"]
    others = [arch for arch in ARCHES if arch != finding.arch]
    for site in (twins.members[arch].site for arch in others if arch in twins.members):
        elsewhere = "" if site_key(site) == finding.producer.site else f" (twin at {place(site)})"
        parts.append(f"{site.arch} {site.verdict}{elsewhere}")
    if absent := [arch for arch in others if arch not in twins.members]:
        parts.append(f"no twin audited on {' or '.join(absent)}")
    return "; ".join(parts)


def _call_path(finding: Finding) -> list[tuple[str, str]]:
    if not finding.call_path:
        return [("function", finding.producer.function)]
    here = primary(finding).path
    calls = [("", f"calls {call.instruction} at {place_near(call, here)}") for call in finding.call_path]
    return [("call path", finding.call_path[0].function or "top level"), *calls]


def _origins(finding: Finding) -> list[tuple[str, str]]:
    """How each instruction got to where it is issued, when that is not where it is written."""
    here, lines = primary(finding).path, []
    for role, at, recording in (
        ("producer", finding.producer, finding.producer_recording),
        ("consumer", finding.consumer, finding.consumer_recording),
    ):
        if at and at.expanded_at:
            lines.append((role, f"in a macro used at {place_near(at.expanded_at, here)}"))
        if at and at.source:
            lines.append((role, f"compiled from {place(at.source)}"))
        if recording:
            slots = f"{counted(recording.length, 'instruction')} from slot {recording.start}"
            lines.append((role, f"replayed from the recording at {place_near(recording.location, here)} ({slots})"))
    return lines
