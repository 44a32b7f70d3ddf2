"""Chooses a pad for each hazard. All are tried in one audit, and tried apart only if that goes wrong."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from hazard_audit.analysis.findings import HAZARD, Finding
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.report.model import Edit
from hazard_audit.review.fix.comparison import Comparison
from hazard_audit.review.fix.draft import Draft, Drafter
from hazard_audit.review.fix.pads import Pad, choices
from hazard_audit.review.fix.patch import CannotEditError, Splice, as_edit
from hazard_audit.review.fix.sources import Sources


class Plan(Struct):
    """`draft` and `comparison` are those of all the pads together, and None without any."""

    pads: dict[Finding, Pad] = field(default_factory=dict)
    obstacles: dict[Finding, str] = field(default_factory=dict)  # why each of the other hazards has no pad
    draft: Draft | None = None
    comparison: Comparison | None = None


def suggest(options: AuditOptions, audit: Audit, findings: Sequence[Finding]) -> dict[Finding, Edit]:
    """The edit that cures each hazard, where one stretch of one file does. Edits are equal, or share no line."""
    hazards = [finding for finding in findings if finding.verdict == HAZARD and finding.filler]
    if not hazards:
        return {}
    sources = Sources(options, audit.rules)
    plan = make_plan(sources, hazards)
    stretches: list[tuple[Edit, list[Pad], list[Splice]]] = []
    for change in sorted(plan.draft.changes if plan.draft else (), key=lambda change: min(change.splices)):
        pads, splices = change.pads, change.splices
        if len({splice.path for splice in splices}) == 1:
            code = sources.code(splices[0].path)
            last = stretches[-1][0] if stretches else None
            if last and last.path == code.path and last.end_line >= as_edit(code, splices).start_line:
                _, earlier_pads, earlier_splices = stretches.pop()
                pads, splices = earlier_pads + pads, list(dict.fromkeys(earlier_splices + splices))
            stretches.append((as_edit(code, splices), pads, splices))
    edits = {pad: edit for edit, pads, _ in stretches for pad in pads}
    return {finding: edits[pad] for finding, pad in plan.pads.items() if pad in edits}


def make_plan(sources: Sources, hazards: Sequence[Finding]) -> Plan:
    plan = Plan()
    siblings = defaultdict(list)
    for finding in hazards:
        siblings[finding.arch, finding.producer.site].append(finding)
    untried = {}
    for finding in hazards:
        if finding.producer.path not in sources.keys:
            plan.obstacles[finding] = "this is compiled code, so change its source"
        elif finding.filler is None:
            plan.obstacles[finding] = "no number of NOPs is sure to help"
        elif pads := choices(sources, finding, siblings[finding.arch, finding.producer.site]):
            untried[finding] = pads
        else:
            plan.obstacles[finding] = "neither instruction is a statement of its own in the files to fix"
    if not untried:
        return plan
    paths = {path for pads in untried.values() for pad in pads for path in (pad.statement.path, pad.instruction.path)}
    drafter = Drafter(sources, (paths | {finding.producer.path for finding in untried}) & sources.keys.keys())
    while untried:
        _admit(drafter, plan, {finding: pads.pop(0) for finding, pads in untried.items()})
        _credit_side_effects(plan, list(untried))
        untried = {finding: pads for finding, pads in untried.items() if pads and finding not in plan.pads}
    plan.obstacles = {finding: why for finding, why in plan.obstacles.items() if finding not in plan.pads}
    return plan


def _credit_side_effects(plan: Plan, findings: list[Finding]) -> None:
    """A hazard that another's pad has cured needs none of its own."""
    for finding in findings:
        if finding not in plan.pads and plan.comparison and plan.comparison.cures(finding):
            own = (pad for other, pad in plan.pads.items() if other.arch == finding.arch)
            line = finding.producer.line or 0
            near = sorted(own, key=lambda pad: (pad.statement.path != finding.producer.path, _distance(pad, line)))
            plan.pads.update((finding, pad) for pad in near[:1])


def _distance(pad: Pad, line: int) -> int:
    return abs((pad.instruction.line or 0) - line)


def _admit(drafter: Drafter, plan: Plan, batch: dict[Finding, Pad]) -> None:
    """Adds to the plan those pads of the batch that cure their hazards and harm nothing."""
    while batch:
        try:
            draft = drafter.draft([*plan.pads.values(), *batch.values()])
            comparison = drafter.verify(draft)
        except CannotEditError as error:
            _admit_halves(drafter, plan, batch, str(error))
            return
        useless = [finding for finding in batch if not comparison.cures(finding)]
        if not useless:
            plan.pads |= batch
            plan.draft, plan.comparison = draft, comparison
            return
        for finding in useless:
            plan.obstacles.setdefault(finding, "padding beside either instruction does not cure it")
        batch = {finding: pad for finding, pad in batch.items() if finding not in useless}


def _admit_halves(drafter: Drafter, plan: Plan, batch: dict[Finding, Pad], obstacle: str) -> None:
    """Pads for one statement stay together while they can, so that the architectures share their edit."""
    statements = list(dict.fromkeys(pad.statement for pad in batch.values()))
    if len(statements) > 1:
        first = [finding for finding, pad in batch.items() if pad.statement in statements[: len(statements) // 2]]
    elif len(batch) > 1:
        first = list(batch)[: len(batch) // 2]
    else:
        plan.obstacles.setdefault(next(iter(batch)), obstacle)
        return
    _admit(drafter, plan, {finding: batch[finding] for finding in first})
    _admit(drafter, plan, {finding: pad for finding, pad in batch.items() if finding not in first})
