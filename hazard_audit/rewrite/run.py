"""Fixes a working tree's hazards in memory, pass after pass, until a further pass would change nothing."""

from collections.abc import Sequence

from msgspec import Struct, field

from hazard_audit.analysis.findings import HAZARD, Finding
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.rewrite.comparison import pair_key
from hazard_audit.rewrite.files import StoredFile
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.plan import make_plan
from hazard_audit.rewrite.sources import Sources


class Repair(Struct):
    """Keys are the original findings. `left` gives each as it stands in the edited text, and why it was left."""

    files: list[StoredFile] = field(default_factory=list)
    fixed: dict[Finding, Pad | None] = field(default_factory=dict)  # None: the pad of another hazard cured it
    left: dict[Finding, tuple[Finding, str]] = field(default_factory=dict)


def repair(options: AuditOptions, audit: Audit, findings: Sequence[Finding]) -> Repair:
    """Writes nothing. A finding stands for every use of its macro, and one pass pads one of them."""
    result = Repair()
    hazards = [finding for finding in findings if finding.verdict == HAZARD]
    originals = {finding: finding for finding in hazards}
    if not originals:
        return result
    sources = Sources(options, audit.rules)
    files: dict[str, StoredFile] = {}
    pads: dict[Finding, Pad] = {}
    while originals:
        plan = make_plan(sources, list(originals))
        if plan.comparison is None:
            result.left |= {originals[now]: (now, why) for now, why in plan.obstacles.items()}
            break
        patch = plan.comparison.patch
        for path, splices in patch.splices.items():
            if path not in files:
                location = sources.workspace.location_of(sources.keys[path])
                files[path] = StoredFile(path, location, sources.code(path).text)
            files[path].apply(splices)
        pads = {originals[now]: pad for now, pad in plan.pads.items()} | pads
        remaining = {pair_key(each): each for each in plan.comparison.after.findings if each.verdict == HAZARD}
        followed: dict[Finding, Finding] = {}
        for now, original in originals.items():
            followed.update(dict.fromkeys(plan.comparison.uncovered(now), original))
            if later := remaining.get(pair_key(now, patch.moved)):
                followed[later] = original
            elif now in plan.obstacles:  # in a file that was not audited again
                result.left[original] = (now, plan.obstacles[now])
        originals = followed
        sources = sources.patched(patch) if originals else sources
    result.files = [files[path] for path in sorted(files)]
    result.fixed = {finding: pads.get(finding) for finding in hazards if finding not in result.left}
    return result
