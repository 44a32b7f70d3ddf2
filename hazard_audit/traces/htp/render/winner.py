"""The head of a comparison: which run is faster, and which ops changed."""

from collections.abc import Iterator

from hazard_audit.common.text import Bullets, Cell, Heading, number, times
from hazard_audit.traces.htp.analyse.compare import Comparison
from hazard_audit.traces.htp.analyse.winner import Round, Winner
from hazard_audit.traces.htp.measurement import CYCLES_USED
from hazard_audit.traces.htp.render.common import AnyBlock, Ranking, sparse_table
from hazard_audit.traces.htp.render.ops import OF_STATE


def verdict(winner: Winner) -> str:
    if winner.mismatches:
        names = dict.fromkeys(each.attribute or each.kind for each in winner.mismatches)
        return f"No winner: the elapsed times may not be compared ({', '.join(names)})."
    if not winner.rounds:
        return "No winner: that needs an elapsed time on both sides."
    first, *others = winner.rounds
    basis = f"by {winner.basis}, {winner.state}"
    if winner.faster:
        claim = f"{winner.faster.upper()} is {times(winner.speedup)} as fast as {'B' if winner.faster == 'a' else 'A'}"
        if not others:
            return f"{claim}: {_figures(first, winner.unit)}, {basis}."
        scope = (
            " over one execution of each graph" if first.part else " or more, both before and after the step in time"
        )
        return f"{claim}{scope}, {basis}."
    if not others:
        why = "equal" if first.a == first.b else "within the noise of each other"
        return f"No winner: {_figures(first, winner.unit)} are {why}, {basis}."
    return f"No winner, {basis}: " + "; ".join(map(_outcome, winner.rounds)) + "."


def _figures(each: Round, unit: str) -> str:
    return f"{number(each.a)} {unit} in A and {number(each.b)} in B"


def _outcome(each: Round) -> str:
    where = " ".join(filter(None, [each.part and f"in {each.part}", each.phase and f"{each.phase} the step in time"]))
    return f"{where}, {each.faster.upper() + ' is faster' if each.faster else 'neither is clearly faster'}"


def winner_blocks(winner: Winner) -> Iterator[AnyBlock]:
    yield Bullets([f"Caution: {caution}" for caution in winner.cautions])
    columns = ["graph", "step", f"A {winner.unit}", f"B {winner.unit}", "A executions", "B executions"]
    rows: list[list[Cell]] = [
        [
            *(each.part, each.phase, each.a, each.b, each.a_executions, each.b_executions, each.margin),
            f"{each.faster.upper()}, {times(each.speedup)}" if each.faster else "neither",
        ]
        for each in winner.rounds
    ]
    yield sparse_table([*columns, "noise (95%)", "faster"], rows)


def op_change_blocks(comparison: Comparison, top: int) -> Iterator[AnyBlock]:
    changed = [each for each in comparison.op_changes if each.difference]
    if changed and not comparison.narrowed:
        yield Heading(f"Ops that changed, in {CYCLES_USED} ({OF_STATE[comparison.op_state or '']})")
        rows: list[list[Cell]] = [[each.part, each.name, each.a, each.b, each.difference] for each in changed]
        yield Ranking(sparse_table(["graph", "op", "A", "B", "B - A"], rows), top)
