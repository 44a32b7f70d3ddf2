"""Judges a function at its call sites.

What is safe for unknown arguments and any follower is safe for every caller. So the callers are run only for the
findings that are left, and theirs in turn only for those that they do not settle.
"""

from functools import partial

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN, Clearance, Finding
from hazard_audit.audit.runs import Aim, Entry, FunctionKey, Run, Runner
from hazard_audit.common.errors import UserError
from hazard_audit.source import layout
from hazard_audit.source.tree import DEFINITION, words_of

_WHATEVER_THE_CALLER = ("undocumented", "unknown-instruction", "operand-count", "parse-error", "unknown-rule")
_WORSE_FOR_SOME_CALLERS = ("no-caller", "unresolved-operand", "unresolved-replay", "unresolved-call")


class Standing(Struct):
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)


def _holds_for_any_caller(finding: Finding) -> bool:
    settled = finding.verdict in (HAZARD, SAFE) or finding.reason_code in _WHATEVER_THE_CALLER
    judged_alone = finding.reason_code == "never-replayed" and not _is_sfpu(finding)
    return judged_alone or (settled and not finding.conditions)


def _is_sfpu(finding: Finding) -> bool:
    return finding.producer.instruction.startswith("SFP")


def _is_final(finding: Finding) -> bool:
    """Whether, once it stands for one caller, the others have nothing to add."""
    may_get_worse = finding.delay_class != "none" and finding.reason_code in _WORSE_FOR_SOME_CALLERS
    return finding.verdict != SAFE and not may_get_worse


class Climber:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._program = runner, runner.program

    def standing(self, entry: Entry, run: Run, below: frozenset[FunctionKey] = frozenset()) -> Standing:
        """The run's findings as they turn out where the function is called."""
        result = Standing([each for each in run.findings if _holds_for_any_caller(each)], set(run.clearances))
        unsettled = [each for each in run.findings if not _holds_for_any_caller(each)]
        if not unsettled:
            return result
        chain = below | {entry.key}
        candidates, has_others = self._candidates(entry.key) if len(below) < limits.CALLER_DEPTH else ([], True)
        if any(layout.wraps_the_library(each.key[0]) and each.key[0] != entry.key[0] for each in candidates):
            # A wrapper adds too little to end the shadow of a Dst, GPR or configuration write.
            result.findings += [each for each in unsettled if each.verdict == UNCERTAIN and not _is_sfpu(each)]
            unsettled = [each for each in unsettled if each not in result.findings]
        is_called = False
        for caller in (each for each in candidates if each.key not in chain):
            reached = {(each.producer.site, each.verdict) for each in result.findings if _is_final(each)}
            left = [
                each
                for each in unsettled
                if reached.isdisjoint({(each.producer.site, HAZARD), (each.producer.site, each.verdict)})
            ]
            if not left:
                return result
            sites = {each.producer.site for each in left} | {
                each.consumer.site for each in left if each.slots and each.consumer
            }
            above = self._runner.run(caller, Aim(frozenset(sites), chain))
            if entry.key in above.called:
                is_called = True
                standing = self._program.memo.get(
                    ("standing", above), partial(self._standing_above, caller, above, chain)
                )
                result.findings += standing.findings
                result.clearances |= standing.clearances
            if above.cut_short or entry.key not in above.called:
                faulty = any(each.faults for each in above.versions)
                has_others |= bool(above.cut_short or entry.key[2] in above.escaped or faulty)
        if has_others or not is_called:
            result.findings += unsettled
        result.findings = list(dict.fromkeys(result.findings))
        return result

    def _standing_above(self, caller: Entry, run: Run, chain: frozenset[FunctionKey]) -> Standing:
        result = Standing()
        for entry, each in self._runner.with_replays(caller.key[0], [(caller, run)]):
            standing = self.standing(entry, each, chain)
            result.findings += standing.findings
            result.clearances |= standing.clearances
        return result

    def _candidates(self, key: FunctionKey) -> tuple[list[Entry], bool]:
        """The functions that have its name in them, the simplest first, and whether there may be other callers."""
        if layout.is_public_api(key[0]):
            return [], True
        return self._program.memo.get(("callers", key[2]), lambda: self._find_candidates(key[2].lstrip("~")))

    def _find_candidates(self, name: str) -> tuple[list[Entry], bool]:
        word = name.encode()
        lengths, has_others = {}, not name.isidentifier()
        for path in self._files_that_may_call(name) if name.isidentifier() else ():
            try:
                entries = self._runner.entries(path)
            except UserError:
                has_others = True
                continue
            for entry, versions in entries.items():
                if any(word in each.body_text and word in words_of(each.body_text) for each in versions):
                    lengths[entry] = len(versions[0].text)
        return sorted(
            lengths, key=lambda entry: (not layout.wraps_the_library(entry.key[0]), lengths[entry], entry.key)
        ), has_others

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
