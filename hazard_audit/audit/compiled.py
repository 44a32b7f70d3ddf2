"""Audits assembly, disassembly and ELF files."""

from collections.abc import Sequence

from hazard_audit.analysis import limits
from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import Clearance
from hazard_audit.analysis.reporter import Fact, Played, Stored
from hazard_audit.analysis.stream import Opaque
from hazard_audit.assembly.reader import CompiledUnit, read_compiled
from hazard_audit.audit.units import CompiledResult, Settings, UnitResult
from hazard_audit.isa.arch import Arch


def audit_compiled(data: bytes, path: str, arches: Sequence[Arch], settings: Settings, name: str) -> CompiledResult:
    """Raises UserError."""
    whole = CompiledResult(name)
    for unit in read_compiled(data, path, arches):
        result = UnitResult(is_assumed=unit.assumed, problems=list(unit.problems))
        result.issued = [instruction.location for instruction in unit.instructions]
        analysis = Analysis(unit.arch, settings.rules[unit.arch], settings.authority)
        try:
            _judge(unit, analysis, result)
        except (limits.LimitExceededError, RecursionError) as error:
            detail = (
                f"the file takes {'more nesting than can be followed' if isinstance(error, RecursionError) else error}"
            )
            producers = (each for each in result.issued if analysis.machine.pairs.may_open(each.instruction))
            result.problems += [Opaque("limit", detail, location) for location in producers]
        whole.by_arch[unit.arch], whole.text = result, unit.text
        whole.warnings += unit.warnings
        whole.inactive = list(dict.fromkeys((*whole.inactive, *unit.inactive)))
    return whole


def _judge(unit: CompiledUnit, analysis: Analysis, result: UnitResult) -> None:
    facts: set[Fact] = set()
    for entry in unit.entries:
        outcome = analysis.run(entry)
        result.findings += outcome.findings
        facts |= outcome.facts
    played = {fact.location.site for fact in facts if isinstance(fact, Played)}
    for stored in [fact for fact in facts if isinstance(fact, Stored)]:
        if unplayed := {word.location.site for word in stored.words} - played:
            outcome = analysis.run_stored(stored)
            result.findings += [finding for finding in outcome.findings if finding.producer.site in unplayed]
            facts |= outcome.facts
    result.clearances = [fact for fact in facts if isinstance(fact, Clearance)]
