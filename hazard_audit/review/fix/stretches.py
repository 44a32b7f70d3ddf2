"""The instructions around a NOP, and whether they are understood well enough to give advice on it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from hazard_audit.analysis.findings import SAFE, Location
from hazard_audit.audit.results import Audit, Site
from hazard_audit.isa.arch import Arch
from hazard_audit.review.fix.code import Code, Statement
from hazard_audit.review.fix.sources import Sources
from hazard_audit.review.fix.watch import FILLERS

# No rule needs more slots than this, so nothing further from a NOP can depend on it.
REACH = 3
_CALL_OR_LOOP = re.compile(r"\b(?!(?:if|constexpr|static_assert)\b)\w+\s*(?:<[^;]*>\s*)?\(|\bdo\b|\b[A-Z_]{2,}\s*;")
_WITHOUT_FULL_RULES = ("SFPCONFIG", "SFPLOADMACRO")
_COUNTERS = ("INCRWC", "SETRWC")


class Step(Struct, frozen=True):
    site: Site
    statement: Statement

    @property
    def location(self) -> Location:
        site = self.site
        return Location(site.path, site.line, site.instruction, site.function, site.column)


class Stretch(Struct, frozen=True):
    """One function's instructions on one architecture, as written. None stands for one that is no statement."""

    code: Code
    steps: list[Step | None]
    doubtful_lines: frozenset[int]

    def between(self, first: Step, second: Step) -> str:
        return self.code.bare[first.statement.end : second.statement.start]

    def is_calm(self, first: int, last: int) -> bool:
        """Whether these steps, and all in their reach, are SFPU work that the rules cover and have found safe."""
        near = self.steps[max(first - REACH, 0) : last + REACH + 1]
        known = [step for step in near if step and step.site.verdict == SAFE and _is_covered(step.site.instruction)]
        if len(known) < len(near):
            return False
        lines = range(known[0].site.line or 0, (known[-1].site.line or 0) + 1)
        return self.doubtful_lines.isdisjoint(lines)

    def padded_runs(self) -> Iterator[tuple[Step, list[Step]]]:
        """Each run of NOPs that is plainly there for the SFPU instruction before it, with that instruction."""
        for index, producer in enumerate(self.steps):
            if producer is None or not producer.site.instruction.startswith("SFP"):
                continue
            run = [producer]
            for step in self.steps[index + 1 :]:
                if (
                    not step
                    or step.site.instruction not in FILLERS
                    or _CALL_OR_LOOP.search(self.between(run[-1], step))
                ):
                    break
                run.append(step)
            # What must follow an SFPSTORE is not documented, and a longer run is a delay for some other reason.
            is_padding = producer.site.instruction not in ("SFPSTORE", "SFPNOP") and 0 < len(run) - 1 <= REACH
            if is_padding and self.is_calm(index, index + len(run) - 1):
                yield producer, run[1:]


def _is_covered(mnemonic: str) -> bool:
    return mnemonic in (*FILLERS, *_COUNTERS) or (mnemonic.startswith("SFP") and mnemonic not in _WITHOUT_FULL_RULES)


def stretches(sources: Sources, audit: Audit, arch: Arch) -> Iterator[Stretch]:
    """Of the functions that hold a NOP."""
    by_function = defaultdict(list)
    for site in audit.sites:
        if site.arch == arch and site.line and sources.may_edit(site.path):
            by_function[site.path, site.function].append(site)
    doubtful = defaultdict(set)
    for finding in audit.findings:
        if finding.arch == arch and finding.consumer:
            doubtful[finding.consumer.path].add(finding.consumer.line or 0)
    for (path, _), sites in by_function.items():
        if any(site.instruction in FILLERS for site in sites):
            code = sources.code(path)
            yield Stretch(code, [_step(code, site) for site in sites], frozenset(doubtful[path]))


def _step(code: Code, site: Site) -> Step | None:
    statements = code.statements(site.line, site.column) if site.line and site.column else []
    return Step(site, statements[0]) if statements and not statements[0].macro else None
