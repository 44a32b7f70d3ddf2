"""`htp compare`, of two runs or of a list of claims, as blocks and as JSON."""

from collections.abc import Iterator, Sequence

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, counted, number, times
from hazard_audit.traces.findings import Finding
from hazard_audit.traces.htp.analyse.compare import Comparison
from hazard_audit.traces.htp.analyse.pairs import Pair
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.analyse.traps import ARITHMETIC, Verdict
from hazard_audit.traces.htp.conditions import UNDECLARED
from hazard_audit.traces.htp.measurement import CYCLES_USED, NO_COUNTERPART, Measurement
from hazard_audit.traces.htp.render import common, winner

TITLE = "HTP comparison"


def comparison_blocks(comparison: Comparison, top: int) -> Iterator[common.AnyBlock]:
    yield winner.verdict(comparison.winner)
    yield from winner.winner_blocks(comparison.winner)
    sides = (("A", comparison.a), ("B", comparison.b))
    yield Bullets([f"{letter}: {_describe(report)}" for letter, report in sides])
    yield common.warning_list([f"{letter}: {warning}" for letter, report in sides for warning in report.warnings])
    yield from winner.op_change_blocks(comparison, top)
    if comparison.pairs or comparison.refused:
        yield from (Heading("Figures"), _ratio_line(comparison))
    if mismatches := comparison.mismatches():
        yield Bullets([str(mismatch) for mismatch in mismatches])
        if any(UNDECLARED in (each.a, each.b) and each.kind != "field" for each in mismatches):
            yield "Declare with --shape and --scenario, or in an htp.toml beside the run. Unknown is not equal."
    if any(pair.ratio and pair.a.is_thread_sum for pair in comparison.pairs):
        yield f"{CYCLES_USED} summed over threads is work, not time: the faster build may well use more."
    yield common.sparse_table(
        ["figure", "state", "A", "B", "A / B", "A packets (cycles each)", "B packets (cycles each)"],
        [_row(p) for p in comparison.pairs],
    )
    unpaired = [
        (letter, each) for letter, only in (("A", comparison.only_a), ("B", comparison.only_b)) for each in only
    ]
    yield Bullets(
        [
            f"Flagged: {letter} has {number(each.value)} cycles with no native counterpart, in no category above."
            for letter, each in unpaired
            if each.category == NO_COUNTERPART and each.field == CYCLES_USED
        ]
    )
    if unpaired:
        yield Heading("On one side only")
        rows: list[list[Cell]] = [[each.label(), _state(each), letter, each.value] for letter, each in unpaired]
        yield Table(["figure", "state", "side", "cycles"], rows)


def _describe(report: Report) -> str:
    distinct = dict.fromkeys(common.conditions_line(each.conditions) for each in report.run.measurements)
    line = " Also: ".join(distinct) or common.conditions_line(report.conditions, () if report.cores else ("state",))
    return f"{report.run.name}. {line}"


def _ratio_line(comparison: Comparison) -> str:
    refused = sum(bool(pair.mismatches) for pair in comparison.pairs)
    if not comparison.pairs and comparison.mismatches():
        return "Refused."
    if not comparison.pairs:
        lacking = [letter for letter, only in (("A", comparison.only_a), ("B", comparison.only_b)) if not only]
        return (
            f"Refused: there is no such figure in {' or '.join(lacking)}. Categories need a full QHAS summary, an op "
            "trace or a bare-metal breakdown; the graph wall needs one of those or a run trace."
        )
    if refused:
        return f"Refused: no ratio for {refused} of {counted(len(comparison.pairs), 'figure')}."
    return "Field, shape, scenario and category match. A ratio below 1 means that A takes fewer cycles."


def _state(measurement: Measurement) -> str:
    return measurement.conditions.scenario.get("state", UNDECLARED)


def _row(pair: Pair) -> list[Cell]:
    def both(ours: str, theirs: str) -> str:
        return ours if ours == theirs else f"{ours} / {theirs}"

    refusal = ", ".join(dict.fromkeys(mismatch.attribute or mismatch.kind for mismatch in pair.mismatches))
    return [
        *(both(pair.a.label(), pair.b.label()), both(_state(pair.a), _state(pair.b)), pair.a.value, pair.b.value),
        f"refused: {refusal}" if refusal else times(pair.ratio),
        *(f"{number(m.packets)} ({number(m.value / m.packets)})" if m.packets else "" for m in (pair.a, pair.b)),
    ]


def comparison_json(comparison: Comparison) -> str:
    def side(report: Report, unpaired: Sequence[Measurement]) -> dict[str, object]:
        return {
            "files": report.run.files,
            **common.conditions_json(report.conditions),
            "warnings": report.warnings,
            "unpaired": [common.measurement_json(each) for each in unpaired],
        }

    return common.as_json(
        verdict=winner.verdict(comparison.winner),
        faster=comparison.winner.faster,
        speedup=comparison.winner.speedup,
        basis=comparison.winner.basis,
        state=comparison.winner.state,
        rounds=comparison.winner.rounds,
        cautions=comparison.winner.cautions,
        op_changes=comparison.op_changes,
        refused=comparison.refused,
        mismatches=comparison.mismatches(),
        pairs=[
            {
                "figure": pair.a.label(),
                "a": common.measurement_json(pair.a),
                "b": common.measurement_json(pair.b),
                "ratio": pair.ratio,
                "mismatches": pair.mismatches,
            }
            for pair in comparison.pairs
        ],
        a=side(comparison.a, comparison.only_a),
        b=side(comparison.b, comparison.only_b),
    )


def claims_blocks(verdicts: Sequence[Verdict]) -> Iterator[Block]:
    flagged = [verdict for verdict in verdicts if verdict.findings]
    yield f"{len(flagged)} of {counted(len(verdicts), 'claim')} flagged."
    for verdict in flagged:
        yield Heading(f"Claim {verdict.number}: {verdict.text}", 3)
        yield Bullets([f"{finding.title}: {finding.evidence}" for finding in verdict.findings])
    yield Table(["claim", "passed"], [[each.number, each.text] for each in verdicts if not each.findings])


def claims_json(verdicts: Sequence[Verdict]) -> str:
    def finding_json(finding: Finding) -> dict[str, object]:
        return {"trap": None if finding.id == ARITHMETIC else int(finding.id), "message": finding.evidence}

    return common.as_json(
        flagged=sum(bool(verdict.findings) for verdict in verdicts),
        claims=[vars(each) | {"findings": list(map(finding_json, each.findings))} for each in verdicts],
    )
