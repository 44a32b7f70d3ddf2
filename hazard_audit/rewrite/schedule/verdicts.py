"""The verdicts on the files that are being reordered, and on the code that counts on their spacing."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator

from hazard_audit.analysis.findings import SAFE
from hazard_audit.audit.results import Audit
from hazard_audit.common.errors import NoVerdictError
from hazard_audit.isa.arch import Arch
from hazard_audit.rewrite.schedule.survey import USES_REPLAY
from hazard_audit.rewrite.sources import Sources

Complaint = tuple[Arch, str, str, tuple[object, ...]]  # the architecture, path and function, and what is wrong
Scope = list[tuple[tuple[str, ...], tuple[Arch, ...]]]
# An audit of a file has every pair with an end in it. These can also be upset by code that lies between their ends.
_COUNTS_SLOTS = re.compile(rb"SFPLOADMACRO|PRNG_SEED|prng_seed|" + USES_REPLAY)
_FILES_AT_ONCE = 8  # for more, the whole checkout would be audited


def scope_of(sources: Sources, paths: Collection[str]) -> Scope:
    if not sources.workspace.root:
        return [(tuple(paths), sources.arches)] if paths else []
    scope: Scope = []
    for arch in sources.arches:
        own = [path for path in paths if sources.functions(path, arch)]
        around = (
            each for each in sources.related(own, arch) if _COUNTS_SLOTS.search(sources.tree.stored[sources.keys[each]])
        )
        files = sorted({*own, *around})
        scope += [(tuple(files[at : at + _FILES_AT_ONCE]), (arch,)) for at in range(0, len(files), _FILES_AT_ONCE)]
    return scope


class Verdicts:
    def __init__(self, sources: Sources, scope: Scope) -> None:
        self._audits = list(_audits(sources, scope))
        self.sites = [site for audit in self._audits for site in audit.sites]
        self.findings = [finding for audit in self._audits for finding in audit.findings]

    def covers(self, path: str, arch: Arch) -> bool:
        return any((site.path, site.arch) == (path, arch) for site in self.sites)

    def complaints(self) -> Counter[Complaint]:
        """All that is not SAFE, in terms that do not change when lines move."""
        found: Counter[Complaint] = Counter()
        for site in self.sites:
            found[site.arch, site.path, site.function, (site.instruction, site.verdict)] += site.verdict != SAFE
        for each in self.findings:
            other = each.consumer and (each.consumer.path, each.consumer.function, each.consumer.instruction)
            what = each.producer.instruction, each.rule, each.verdict, other
            found[each.arch, each.producer.path, each.producer.function, what] += 1
        for audit in self._audits:
            found.update((audit.arches[0], gap.path, "", ("skipped",)) for gap in audit.coverage.skipped_files)
        return found


def _audits(sources: Sources, scope: Scope) -> Iterator[Audit]:
    for paths, arches in scope:
        with contextlib.suppress(NoVerdictError):
            yield sources.audit(paths, arches)
