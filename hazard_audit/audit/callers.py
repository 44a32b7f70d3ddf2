"""Judges a function at its call sites.

What is safe for unknown arguments and any follower is safe for every caller. So the callers are run only for the
findings that are left, and theirs in turn only for those that they do not settle.
"""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN, Clearance, Finding, SiteKey
from hazard_audit.audit.runs import Aim, Entry, FunctionKey, Run, Runner
from hazard_audit.common.errors import UserError
from hazard_audit.source.names.partners import stand_ins
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.preprocess.tree import DEFINITION

_WHATEVER_THE_CALLER = ("undocumented", "unknown-instruction", "operand-count", "parse-error", "unknown-rule")
_WORSE_FOR_SOME_CALLERS = ("no-caller", "unresolved-operand", "unresolved-replay", "unresolved-call")
_MOST_FILES_FOR_BACKEND = 12


class Standing(Struct):
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)


def _holds_for_any_caller(finding: Finding) -> bool:
    settled = finding.verdict == HAZARD or finding.reason_code in _WHATEVER_THE_CALLER
    judged_alone = finding.reason_code == "never-replayed" and not _is_sfpu(finding)
    return finding.verdict == SAFE or judged_alone or (settled and not finding.conditions)


def _is_sfpu(finding: Finding) -> bool:
    return finding.producer.instruction.startswith("SFP")


def _is_final(finding: Finding) -> bool:
    """Whether, once it stands for one caller, the others have nothing to add."""
    may_get_worse = finding.delay_class != "none" and finding.reason_code in _WORSE_FOR_SOME_CALLERS
    return finding.verdict != SAFE and not may_get_worse


def _open_findings(unsettled: list[Finding], standing: list[Finding]) -> list[Finding]:
    """Each hazardous pair is followed to a caller that has it, and a doubt until the site has one or worse."""
    pairs = {_pair(each) for each in standing if each.verdict == HAZARD}
    sites = {each.producer.site for each in standing if _is_final(each)}
    return [
        each
        for each in unsettled
        if (_pair(each) not in pairs if each.verdict == HAZARD else each.producer.site not in sites)
    ]


def _pair(finding: Finding) -> tuple[SiteKey, SiteKey | None]:
    return finding.producer.site, finding.consumer.site if finding.consumer else None


def _aim(findings: list[Finding], run: Run, chain: frozenset[FunctionKey]) -> Aim:
    sites = {each.producer.site for each in findings} | {
        each.consumer.site for each in findings if each.slots and each.consumer
    }
    # A switch that has one setting wherever there is a finding need not be tried in any other.
    configurations = [dict(configuration) for configuration in {run.origins[each] for each in findings}]
    settings = {switch: {each.get(switch) for each in configurations} for switch in sorted(run.switches)}
    pinned = tuple((switch, values.pop()) for switch, values in settings.items() if len(values) == 1)
    return Aim(frozenset(sites), chain, pinned, thorough=any(location.site in sites for location in run.played))


class Climber:
    """In a library, a hazard in an arm that no call site reaches stands: the next caller would meet it."""

    def __init__(self, runner: Runner, is_library: bool) -> None:
        self._runner, self._program, self._is_library = runner, runner.program, is_library

    def standing(self, entry: Entry, run: Run, below: frozenset[FunctionKey] = frozenset()) -> Standing:
        """The run's findings as they turn out where the function is called."""
        result = Standing([each for each in run.findings if _holds_for_any_caller(each)], set(run.clearances))
        unsettled = [each for each in run.findings if not _holds_for_any_caller(each)]
        if not unsettled:
            return result
        own_path, name, chain = entry.key[0], entry.key[2].lstrip("~"), below | {entry.key}
        has_others = layout.is_public_api(own_path) or len(below) >= limits.CALLER_DEPTH or not name.isidentifier()
        paths = (
            [] if has_others else self._program.memo.get(("callers", name), partial(self._files_that_may_call, name))
        )
        if len(paths) > _MOST_FILES_FOR_BACKEND or any(
            layout.wraps_the_library(path) for path in paths if path != own_path
        ):
            # A wrapper adds too little to end the shadow of a Dst, GPR or configuration write.
            result.findings += [each for each in unsettled if each.verdict == UNCERTAIN and not _is_sfpu(each)]
        is_called = False
        reached: set[SiteKey] = set()
        for caller in self._candidates(name, paths, lambda: bool(_open_findings(unsettled, result.findings))):
            left = _open_findings(unsettled, result.findings)
            if caller is None:
                has_others = True
            elif left and caller.key not in chain:
                above = self._runner.run(caller, _aim(left, run, chain))
                if entry.key in above.called:
                    is_called = True
                    standing = self._program.memo.get(("standing", above), partial(self._above, caller, above, chain))
                    result.findings += standing.findings
                    result.clearances |= standing.clearances
                    reached.update(each.producer.site for each in above.findings)
                    reached.update(each.producer.site for each in above.clearances)
                    reached.update(each.site for each in above.recorded)
                else:
                    has_others |= name in above.escaped or any(each.faults for each in above.versions)
                has_others |= bool(above.cut_short)
        if has_others or not is_called:
            result.findings += _open_findings(unsettled, result.findings)
        elif self._is_library:
            result.findings += [
                each for each in unsettled if each.verdict == HAZARD and each.producer.site not in reached
            ]
        result.findings = list(dict.fromkeys(result.findings))
        return result

    def _above(self, caller: Entry, run: Run, chain: frozenset[FunctionKey]) -> Standing:
        result = Standing()
        for entry, each in self._runner.with_replays(caller.key[0], [(caller, run)]):
            standing = self.standing(entry, each, chain)
            result.findings += standing.findings
            result.clearances |= standing.clearances
        return result

    def _candidates(
        self, name: str, paths: list[str], is_wanted: Callable[[], bool], tried: tuple[str, ...] = ()
    ) -> Iterator[Entry | None]:
        """The functions that have the name in them, the simplest first. None stands for a file that cannot be read."""
        word, files = name.encode(), self._program.tree.files
        for path in sorted(paths, key=lambda each: (not layout.wraps_the_library(each), len(files[each]), each)):
            if not is_wanted():
                return
            try:
                entries = self._runner.entries(path)
            except UserError:
                yield None
                continue
            users = [
                entry for entry, versions in entries.items() if any(has_word(each.body_text, word) for each in versions)
            ]
            yield from sorted(users, key=lambda entry: len(entry.key[2]))
            for other in stand_ins(self._program.names.parsed(path), name):
                if other not in tried and other.isidentifier():
                    yield from self._candidates(other, self._files_that_may_call(other), is_wanted, (*tried, name))

    def _files_that_may_call(self, name: str) -> list[str]:
        """Those that have the name in them, or a macro that has."""
        tree, memo = self._program.tree, self._program.memo
        names = [name]
        paths: dict[str, None] = {}
        for each in names:
            memo.use("name", each)
            for path in tree.mentions(each):
                if layout.is_visible_on(path, self._program.arch):
                    memo.use("file", path)
                    paths[path] = None
                    macros = [
                        found[0].decode()
                        for found in DEFINITION.findall(tree.files[path])
                        if has_word(found[1], each.encode())
                    ]
                    names += [macro for macro in dict.fromkeys(macros) if macro not in names]
        return list(paths)
