"""Fixes a working tree's hazards in memory, pass after pass, until a further pass would change nothing."""

from collections.abc import Sequence

from msgspec import Struct, field

from hazard_audit.analysis.findings import HAZARD, Finding
from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.rewrite.comparison import pair_key
from hazard_audit.rewrite.files import StoredFile
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.plan import Obstacle, Plan, make_plan
from hazard_audit.rewrite.sources import Sources


class Repair(Struct):
    """Keys are the original findings. `left` gives each as it stands in the edited text, and why it was left."""

    files: list[StoredFile] = field(default_factory=list)
    fixed: dict[Finding, Pad | None] = field(default_factory=dict)  # None: the pad of another hazard cured it
    left: dict[Finding, tuple[Finding, Obstacle]] = field(default_factory=dict)


def repair(
    options: AuditOptions, audit: Audit, findings: Sequence[Finding], done_with: IncrementalAudit | None = None
) -> Repair:
    """Writes nothing. A finding stands for every use of its macro. `done_with` is what made the audit."""
    result = Repair()
    hazards = {(each.rule, pair_key(each)): each for each in findings if each.verdict == HAZARD}
    repeats = {each: original for each in audit.repeats if (original := hazards.get((each.rule, pair_key(each))))}
    originals = {finding: finding for finding in hazards.values()} | repeats
    if not originals:
        return result
    sources = Sources(options, audit.rules, done_with)
    files: dict[str, StoredFile] = {}
    pads: dict[Finding, Pad] = {}
    settled: dict[Finding, Obstacle] = {}  # another attempt would end the same way
    while originals:
        hazards_now = [each for each in originals if each not in settled]
        plan = make_plan(sources, hazards_now, list(filter(sources.may_edit, sources.keys)))
        plan.obstacles |= settled
        if plan.comparison is None:
            result.left |= {originals[now]: (now, why) for now, why in plan.obstacles.items()}
            break
        patch = plan.comparison.patch
        for path, splices in patch.splices.items():
            if path not in files:
                files[path] = sources.stored(path)
            files[path].apply(splices)
        pads = {originals[now]: pad for now, pad in plan.pads.items()} | pads
        followed: dict[Finding, Finding] = {}
        settled = {}
        for now, original in originals.items():
            remaining = plan.comparison.successors(now)
            followed.update(dict.fromkeys(remaining, original))
            if _is_settled(plan, now) and (same := plan.comparison.survivor(now)):
                settled[same] = plan.obstacles[now]
            if now in plan.obstacles and not remaining:  # in a file that was not audited again
                result.left[original] = (now, plan.obstacles[now])
        originals = followed
        sources = sources.patched(patch) if originals else sources
    result.files = [files[path] for path in sorted(files)]
    result.fixed = {finding: pads.get(finding) for finding in hazards.values() if finding not in result.left}
    return result


def _is_settled(plan: Plan, finding: Finding) -> bool:
    """Whether all its pads were declined for code out of sight, and its own file stays as it is."""
    obstacle = plan.obstacles.get(finding)
    if not (obstacle and plan.comparison) or obstacle.kind != "out of sight" or finding in plan.hopeful:
        return False
    return finding.producer.path not in plan.comparison.patch.results
