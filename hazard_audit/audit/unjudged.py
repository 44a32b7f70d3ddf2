"""The sites that a run could not judge: past a limit, or in code that does not parse or is not followed."""

from collections.abc import Container, Iterator

from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.pairs import Pairs
from hazard_audit.analysis.stream import Opaque
from hazard_audit.audit.runs import Entry, Run, Runner
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.evaluate.words import misfit, site_location
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.text_search import AnyOf
from hazard_audit.source.syntax.declarations import Function

_PLAYS = AnyOf(rb"replay\w*\s*[(<]", rb"REPLAY\$", rb"MOP\$", rb"\brun\s*\(")
_RECORDS = AnyOf(rb"\brecord\b", rb"load_replay_buf", rb"REPLAY\$")


def function_problems(runner: Runner, function: Function, run: Run) -> Iterator[Opaque]:
    cut_short = run.cut_short and f"the function takes {run.cut_short}"
    yield from site_problems(runner.program, runner.analysis.machine.pairs, function, cut_short, run.lost_sites)
    if not function.sites and (doubts := _doubts(function, cut_short)) and doubts[0][0] == "limit":
        yield Opaque(*doubts[0], Location(*function.key[:2], "INSN", function.name, 0))


def _doubts(function: Function, cut_short: str | None) -> list[tuple[str, str]]:
    faults: list[tuple[str, str]] = [(fault.reason_code, fault.detail) for fault in function.faults]
    return [("limit", cut_short), *faults] if cut_short else faults


def site_problems(
    program: Program, pairs: Pairs, function: Function, cut_short: str | None, lost: Container[SiteMark]
) -> Iterator[Opaque]:
    """`cut_short` says which limit the run has met, if any."""

    def may_open(mnemonic: str) -> bool:
        """A run that is cut short has followed no rule at all."""
        return pairs.may_open(mnemonic) or bool(cut_short and pairs.rows_opened_by(mnemonic))

    doubts, lowered = _doubts(function, cut_short), set(function.lowered)
    for mark in dict.fromkeys((*function.sites, *function.lowered)):
        location = site_location(mark, function, function.lines[0])
        if mark in lowered and (problem := misfit(program, location, mark.operands or 0)):
            yield problem
        elif mark in lost and may_open(mark.mnemonic):
            yield Opaque("unsupported", "it may be reached by a call that is not followed", location)
        elif mark.kind == "TT_OP" and not (doubts and may_open(mark.mnemonic)):
            continue
        elif (doubts or mark not in lowered) and may_open(mark.mnemonic):
            yield Opaque(*(doubts or [("unsupported", "it lies in a construct that is not followed")])[0], location)


def file_problems(program: Program, pairs: Pairs, path: str) -> Iterator[Opaque]:
    """With unbalanced braces or directives, no function of the file is sure to be whole."""
    parsed = program.names.parsed(path)
    inside = {mark: function for function in parsed.functions for mark in function.sites}
    live = program.tree.lexer.marks_in(parsed.preprocessed.text)
    stray = [mark for mark in live if mark not in inside and mark.kind != "TT_OP"]
    if not stray:
        return
    fault = parsed.fault or (
        "parse-error",
        f"the instruction on line {stray[0].line} is in no function that parses",
    )
    for mark in live:
        if mark in stray or (mark.kind != "TT_OP" and pairs.may_open(mark.mnemonic)):
            name = inside[mark].name if mark in inside else ""
            yield Opaque(*fault, Location(mark.path, mark.line, mark.mnemonic, name, mark.column))


def stored_problems(runner: Runner, function: Function, run: Run) -> Iterator[Opaque]:
    """What others have stored for a function that is cut short: it may be played in part, or before anything."""
    if not run.cut_short:
        return
    callees = runner.graph.named_by(function)
    runs = [runner.run(Entry(each)) for each in (*callees, *(partner for _, partner in partners_of(function)))]
    if _PLAYS.search(function.body_text) or any(each.is_missing_setup for each in runs):
        detail = f"{function.name} may play it, and takes {run.cut_short}"
        recorded = {location for each in runs for location in each.issued if location.site in each.recorded}
        if _RECORDS.search(function.body_text):  # then it may store what its callees issue
            may_open = runner.analysis.machine.pairs.may_open
            recorded.update(location for each in runs for location in each.issued if may_open(location.instruction))
        yield from (Opaque("limit", detail, location) for location in sorted(recorded, key=lambda each: each.order))
