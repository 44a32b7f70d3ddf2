"""Judges a function at its call sites.

What is safe for unknown arguments and any follower is safe for every caller. So the callers are run only for the
findings that are left, and theirs in turn only for those that they do not settle.
"""

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import HAZARD, SAFE, Clearance, Finding
from hazard_audit.audit.runs import Entry, FunctionKey, Runner
from hazard_audit.common.errors import UserError
from hazard_audit.source import layout
from hazard_audit.source.tree import DEFINITION, words_of

_SiteKey = tuple[str, int, int, str, int]
_WHATEVER_THE_CALLER = ("undocumented", "unknown-instruction", "operand-count", "parse-error", "unknown-rule")


class Standing(Struct):
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)


def _holds_for_any_caller(finding: Finding) -> bool:
    settled = finding.verdict in (HAZARD, SAFE) or finding.reason_code in _WHATEVER_THE_CALLER
    return settled and not finding.conditions and not (finding.producer_recording or finding.consumer_recording)


class Climber:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._program = runner, runner.program

    def standing(
        self, entry: Entry, sites: frozenset[_SiteKey] | None = None, below: tuple[FunctionKey, ...] = ()
    ) -> Standing:
        """The findings on these sites, or on all, that hold where the function is called."""
        findings = [each for each in self._runner.findings(entry) if sites is None or each.producer.site in sites]
        clearances = self._runner.run(entry).clearances
        result = Standing(clearances={each for each in clearances if sites is None or each.producer.site in sites})
        result.findings = [each for each in findings if _holds_for_any_caller(each)]
        unsettled = [each for each in findings if not _holds_for_any_caller(each)]
        if not unsettled:
            return result
        callers, has_others = self._callers(entry.key) if len(below) < limits.CALLER_DEPTH else ([], True)
        callers = [caller for caller in callers if caller.key != entry.key and caller.key not in below]
        if has_others or not callers:
            result.findings += unsettled
        open_sites = frozenset(each.producer.site for each in unsettled)
        for caller in callers:
            above = self._program.memo.get(
                ("standing", caller, open_sites, len(below)),
                lambda: self.standing(caller, open_sites, (*below, entry.key)),  # noqa: B023
            )
            result.findings += above.findings
            result.clearances |= above.clearances
        result.findings = list(dict.fromkeys(result.findings))
        return result

    def _callers(self, key: FunctionKey) -> tuple[list[Entry], bool]:
        """Those in sight, and whether there may be more."""
        if layout.is_public_api(key[0]):
            return [], True
        return self._program.memo.get(("callers", key), lambda: self._find_callers(key))

    def _find_callers(self, key: FunctionKey) -> tuple[list[Entry], bool]:
        name = key[2].lstrip("~")
        word = name.encode()
        callers, has_others = [], not name.isidentifier()
        for path in self._files_that_may_call(name) if name.isidentifier() else ():
            try:
                entries = self._runner.entries(path)
            except UserError:
                has_others = True
                continue
            for entry, versions in entries.items():
                if any(word in each.body_text and word in words_of(each.body_text) for each in versions):
                    run = self._runner.run(entry)
                    if key in run.called:
                        callers.append(entry)
                    is_unclear = run.cut_short or name in run.escaped or any(each.faults for each in run.versions)
                    has_others |= bool(is_unclear) and key not in run.called and entry.key != key
        return callers, has_others

    def _files_that_may_call(self, name: str) -> list[str]:
        """Those that have the name in them, or a macro that has."""
        tree, memo = self._program.tree, self._program.memo
        names, paths = [name], {}
        for each in names:
            memo.use("name", each)
            for path in tree.mentions(each):
                if layout.is_visible_on(path, self._program.arch):
                    memo.use("file", path)
                    paths[path] = None
                    macros = [
                        found[0].decode()
                        for found in DEFINITION.findall(tree.files[path])
                        if each.encode() in words_of(found[1])
                    ]
                    names += [macro for macro in dict.fromkeys(macros) if macro not in names]
        return list(paths)
