"""Two runs side by side: the faster one, the ops that changed, and a ratio for each like pair of figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hazard_audit.traces.htp.analyse.executions import STATES, by_graph, layer_medians
from hazard_audit.traces.htp.analyse.pairs import Mismatch, Pair, closest, disproof, like_pairs
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.analyse.winner import Winner, find_winner
from hazard_audit.traces.htp.measurement import Measurement

_LEVELS = ("qnn_ops", "htp_op_types")
_OpCycles = dict[tuple[str, str], float]
"""By graph and op."""


@dataclass(frozen=True)
class OpChange:
    name: str
    a: float
    b: float
    difference: float
    """B - A."""
    part: str


@dataclass(frozen=True)
class Comparison:
    a: Report
    b: Report
    winner: Winner
    op_state: str | None
    op_changes: list[OpChange]
    pairs: list[Pair]
    only_a: list[Measurement]
    only_b: list[Measurement]
    narrowed: bool
    """Whether one field or category was asked for."""

    @property
    def refused(self) -> bool:
        if self.pairs:
            return any(pair.mismatches for pair in self.pairs)
        return self.narrowed or not self.winner.rounds

    def mismatches(self) -> list[Mismatch]:
        if not self.pairs and not self.narrowed:
            return self.winner.mismatches
        return list(dict.fromkeys(mismatch for pair in self.pairs for mismatch in pair.mismatches))


def compare(a: Report, b: Report, field: str | None = None, category: str | None = None) -> Comparison:
    """Pair each figure of A with the same figure of B, optionally of one field or category only."""
    left, right = (
        [each for each in report.measurements if field in (None, each.field) and category in (None, each.category)]
        for report in (a, b)
    )
    winner = find_winner(a, b)
    pairs = list(like_pairs(left, right))
    if not pairs and left and right and (field or category or not winner.rounds):
        pairs = [closest(left[:1], right)]
    if ruled_out := disproof(a, b):
        pairs = [replace(pair, mismatches=pair.mismatches + ruled_out) for pair in pairs]
    paired_a, paired_b = {id(pair.a) for pair in pairs}, {id(pair.b) for pair in pairs}
    only_a, only_b = [m for m in left if id(m) not in paired_a], [m for m in right if id(m) not in paired_b]
    comparable = winner.rounds or any(not pair.mismatches for pair in pairs)
    state, changes = _op_changes(a, b, winner.part_in_a) if comparable else (None, [])
    return Comparison(a, b, winner, state, changes, pairs, only_a, only_b, narrowed=bool(field or category))


def _op_changes(a: Report, b: Report, part_in_a: dict[str, str]) -> tuple[str | None, list[OpChange]]:
    """From the warmest executions that both sides have, and by QNN op if both name theirs."""
    left, right = dict(_op_cycles(a)), dict(_op_cycles(b))
    for state, level in ((state, level) for state in STATES for level in _LEVELS):
        if (ours := left.get((state, level))) and (theirs := right.get((state, level))):
            theirs = {(part_in_a.get(part, part), name): cycles for (part, name), cycles in theirs.items()}
            sides = ((key, ours.get(key, 0), theirs.get(key, 0)) for key in ours | theirs)
            changes = [OpChange(name, old, new, new - old, part) for (part, name), old, new in sides]
            return state, sorted(changes, key=lambda each: (-abs(each.difference), each.name))
    return None, []


def _op_cycles(report: Report) -> Iterator[tuple[tuple[str | None, str], _OpCycles]]:
    """By state and level. The profile comes last, so that its medians replace a capture's single execution."""
    if report.cores:
        for level in _LEVELS:
            cycles: _OpCycles = {}
            for row in getattr(report.ops, level):
                cycles["", row.name] = cycles.get(("", row.name), 0) + row.cycles_used
            # An op that a trimmed table leaves out would pass for an absent one.
            if report.instances is not None or sum(cycles.values()) == sum(c.work_volume or 0 for c in report.cores):
                yield (report.conditions.scenario.get("state"), level), cycles
    graphs = by_graph(each.execution for each in report.executions if each.execution.layers)
    for state in STATES:
        medians = ((part, layer_medians(states.get(state, []))) for (_, part), states in graphs.items())
        if profiled := {(part, name): value for part, layers in medians for name, value in layers.items()}:
            yield (state, "qnn_ops"), profiled
