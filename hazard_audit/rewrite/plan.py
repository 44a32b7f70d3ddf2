"""Chooses a pad for each hazard. All are tried in one audit, and tried apart only if that goes wrong."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from hazard_audit.analysis.findings import HAZARD, Finding
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.report.model import Edit
from hazard_audit.rewrite.comparison import Comparison
from hazard_audit.rewrite.draft import Draft, Drafter
from hazard_audit.rewrite.pads import Pad, choices
from hazard_audit.rewrite.patch import CannotEditError, Splice, as_edit
from hazard_audit.rewrite.sources import Sources

_Batch = dict[Finding, Pad]


class Plan(Struct):
    """`draft` and `comparison` are those of all the pads together, and None without any."""

    pads: dict[Finding, Pad] = field(default_factory=dict)
    obstacles: dict[Finding, str] = field(default_factory=dict)  # for the hazards that are not cured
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
    _share_pads(untried)
    drafter = Drafter(sources, untried)
    cured: set[Finding] = set()
    while untried:
        _admit(drafter, plan, {finding: pads.pop(0) for finding, pads in untried.items()})
        # Some are cured by another hazard's pad.
        cured.update(finding for finding in untried if plan.comparison and plan.comparison.cures(finding))
        untried = {finding: pads for finding, pads in untried.items() if pads and finding not in cured}
    plan.obstacles = {finding: why for finding, why in plan.obstacles.items() if finding not in cured}
    return plan


def _share_pads(untried: dict[Finding, list[Pad]]) -> None:
    """A pad before a consumer serves all its producers, so if one of them wants it, the others need no more."""
    wanted = {(pads[0].statement, pads[0].arch) for pads in untried.values() if pads[0].side == "before"}
    for pads in untried.values():
        pads.sort(key=lambda pad: not (pad.side == "before" and (pad.statement, pad.arch) in wanted))


def _admit(drafter: Drafter, plan: Plan, batch: _Batch) -> None:
    """Adds to the plan those pads of the batch that cure their hazards and harm nothing."""
    while batch := _writable(drafter, plan, batch, list(plan.pads.values())):
        draft = drafter.draft([*plan.pads.values(), *batch.values()])
        try:
            comparison = drafter.verify(draft)
        except CannotEditError as error:
            for half in _halves(plan, batch, str(error)):
                _admit(drafter, plan, half)
            return
        useless = [finding for finding in batch if not comparison.cures(finding)]
        if not useless:
            plan.pads |= batch
            plan.draft, plan.comparison = draft, comparison
            return
        for finding in useless:
            plan.obstacles.setdefault(finding, "padding beside either instruction does not cure it")
        batch = {finding: pad for finding, pad in batch.items() if finding not in useless}


def _writable(drafter: Drafter, plan: Plan, batch: _Batch, settled: list[Pad]) -> _Batch:
    """The pads that can be written together with the settled ones. Finding that out takes no audit."""
    try:
        drafter.draft([*settled, *batch.values()])
    except CannotEditError as error:
        kept: _Batch = {}
        for half in _halves(plan, batch, str(error)):
            kept |= _writable(drafter, plan, half, [*settled, *kept.values()])
        return kept
    return batch


def _halves(plan: Plan, batch: _Batch, obstacle: str) -> list[_Batch]:
    """A single pad has none, and takes the blame. One statement's pads part last, so that they can share an edit."""
    statements = list(dict.fromkeys(pad.statement for pad in batch.values()))
    if len(statements) > 1:
        first = [finding for finding, pad in batch.items() if pad.statement in statements[: len(statements) // 2]]
    elif len(batch) > 1:
        first = list(batch)[: len(batch) // 2]
    else:
        plan.obstacles.setdefault(next(iter(batch)), obstacle)
        return []
    return [{finding: batch[finding] for finding in batch if (finding in first) == side} for side in (True, False)]
