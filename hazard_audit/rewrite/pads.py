"""Where the padding for a hazard could go, best place first."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from hazard_audit.analysis.findings import Finding, Location
from hazard_audit.isa.arch import Arch
from hazard_audit.rewrite.code import Statement
from hazard_audit.rewrite.sources import Sources

Side = Literal["before", "after"]


class Pad(Struct, frozen=True):
    """`count` fillers beside the statement that issues `instruction`, on one architecture. A count of -1 deletes it."""

    statement: Statement
    side: Side
    instruction: Location
    arch: Arch
    filler: str
    count: int

    def is_beside(self, location: Location) -> bool:
        same_use = self.statement.macro or location.expanded_at == self.instruction.expanded_at
        return location.site == self.instruction.site and bool(same_use)


def missing_slots(finding: Finding) -> int:
    return max((finding.required or 1) - (finding.present or 0), 1)


def choices(sources: Sources, finding: Finding, siblings: Sequence[Finding]) -> list[Pad]:
    """`siblings` are all the hazards of the finding's producer on its architecture."""
    after = list(_pads(sources, finding, finding.producer, "after"))
    before = list(_pads(sources, finding, finding.consumer, "before"))
    if not (after and before):
        return after + before
    if bool(finding.producer_recording) != bool(finding.consumer_recording):
        prefers_before = bool(finding.producer_recording)
    elif (finding.required or 1) > 1:
        prefers_before = True  # one pad then serves every producer in reach
    else:
        consumers = [next(_pads(sources, each, each.consumer, "before"), None) for each in siblings]
        prefers_before = _run_less_often(sources, consumers, after[0])
    return before + after if prefers_before else after + before


def _run_less_often(sources: Sources, pads: Sequence[Pad | None], other: Pad) -> bool:
    code, function = sources.code(other.statement.path), other.instruction.function
    alike = [pad for pad in pads if pad and (pad.statement.path, pad.instruction.function) == (code.path, function)]
    total = sum(code.frequency(statement) for statement in {pad.statement for pad in alike})
    return len(alike) == len(pads) and total < code.frequency(other.statement)


def _pads(sources: Sources, finding: Finding, at: Location | None, side: Side) -> Iterator[Pad]:
    if at is None or at.line is None or finding.filler is None:
        return
    places = [(at.path, at.line, at.column)]
    if at.expanded_at:
        places.append((at.expanded_at.path, at.expanded_at.line, None))
    for path, line, column in places:
        for statement in sources.code(path).statements(line, column) if sources.may_edit(path) else ():
            is_open = statement.open_after if side == "after" else statement.open_before
            if is_open and not (statement.is_body and column is None and _may_be_several(sources, statement, at)):
                yield Pad(statement, side, at, finding.arch, finding.filler, missing_slots(finding))


def _may_be_several(sources: Sources, use: Statement, at: Location) -> bool:
    """Whether the use of a macro may be several statements, all of which braces would bring under its `if`."""
    if at.expanded_at is None:
        return False
    code = sources.code(at.path)
    macro = code.directive_at(code.offset(at.line or 1, at.column))
    if macro is None or not re.match(rf"{macro.name}\b", sources.code(use.path).bare[use.start : use.end]):
        return True
    body = code.bare[macro.body : macro.end].strip()
    return ";" in body.removesuffix(";") and not re.fullmatch(r"do\s*\{.*\}\s*while\s*\(\w+\)", body, re.DOTALL)
