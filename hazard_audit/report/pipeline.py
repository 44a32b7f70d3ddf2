"""A finding slot by slot: what is issued, how long the producer is busy, and what a macro runs meanwhile."""

from typing import Literal, NamedTuple

from hazard_audit.analysis.findings import Finding


class Cell(NamedTuple):
    text: str
    kind: Literal["producer", "consumer", "other", "filler", "busy", "idle"]


def schedule_rows(finding: Finding) -> dict[str, list[str]]:
    """For a finding around a macro: what is issued in each cycle, and what each sub-unit runs."""
    if not finding.slots:
        return {}
    units = sorted({unit for slot in finding.slots for unit, _ in slot.scheduled})
    rows = {"issued": [slot.issued for slot in finding.slots]}
    for unit in units:
        rows[unit] = [" + ".join(work for on, work in slot.scheduled if on == unit) for slot in finding.slots]
    return rows


def picture(finding: Finding) -> dict[str, list[Cell]]:
    """Labelled rows of equal length, one cell a slot. Empty for a finding that is not about spacing."""
    if schedule := schedule_rows(finding):
        return {name: [Cell(text, "other" if text else "idle") for text in row] for name, row in schedule.items()}
    if finding.present is None:
        return {}
    present, required = finding.present, finding.required
    lead = [Cell(finding.producer.instruction, "producer"), *[Cell("other", "other")] * present]
    consumer = Cell(finding.consumer.instruction if finding.consumer else "?", "consumer")
    busy_slots = 1 + (present + 1 if required is None else required)
    rows = {"issued": [*lead, consumer], finding.resource or "producer": [Cell("busy", "busy")] * busy_slots}
    if finding.filler and required is not None and required > present:
        rows["padded"] = [*lead, *[Cell(finding.filler, "filler")] * (required - present), consumer]
    width = max(map(len, rows.values()))
    return {name: row + [Cell("", "idle")] * (width - len(row)) for name, row in rows.items()}
