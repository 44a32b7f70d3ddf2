"""Runs a routine after each of the routines that may have prepared for it, and keeps what they agree on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, forget
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Finding
from hazard_audit.analysis.reporter import Resolved
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Preparation, Routine
from hazard_audit.analysis.summary import States, Summary, join, pair_of

Run = Callable[[Routine, State, Condition], Summary]
Prepare = Callable[[Routine], States]


class _Pairing(NamedTuple):
    preparation: Preparation
    applies: Condition
    summary: Summary


def with_preparations(
    run: Run, prepare: Prepare, routine: Routine, state: State, alone: Summary, ready: Sequence[Preparation]
) -> Summary:
    """`alone` is the routine's summary with no preparation, which stands wherever none fits."""
    pairings: list[_Pairing] = []
    covered: Condition = FALSE
    for rank in sorted({preparation.rank for preparation in ready}):
        if any_of(alone.missing.values()) & ~covered is FALSE:
            break
        for preparation in (each for each in ready if each.rank == rank):
            pairings += _pairings(run, prepare, routine, state, alone, preparation, ~covered)
        covered = any_of(pairing.applies for pairing in pairings)
    if not pairings:
        return alone
    pairings = _long_enough(pairings)
    result = Summary(facts={Resolved(pairing.preparation) for pairing in pairings}, setup=state.setup)
    _take(result, alone, ~covered)
    for pairing in pairings:
        _take(result, _agreed(pairing, pairings), pairing.applies)
    result.missing.clear()  # its own file has had its say, so no caller's file is asked
    return result


def _pairings(
    run: Run,
    prepare: Prepare,
    routine: Routine,
    state: State,
    alone: Summary,
    preparation: Preparation,
    open_for: Condition,
) -> list[_Pairing]:
    setups: dict[Setup, Condition] = {}
    for left, condition in prepare(preparation.routine).items():
        setups[left.setup] = setups.get(left.setup, FALSE) | condition
    pairings = []
    for setup, condition in setups.items():
        entry = replace(state, setup=state.setup.over(setup))
        left_by = forget(condition, preparation.own_symbols) & open_for
        if entry != state and left_by & any_of(alone.missing.values()) is not FALSE:
            summary = run(routine, entry, left_by)
            helps = any_of(where & ~summary.missing.get(kind, FALSE) for kind, where in alone.missing.items())
            applies = left_by & helps
            if applies is not FALSE:
                pairings.append(_Pairing(preparation, applies, summary))
    return pairings


def _long_enough(pairings: list[_Pairing]) -> list[_Pairing]:
    """A recording that ends before the replay does was made for another routine, if there is one that fits."""
    short = [
        any_of(
            where
            for ways in pairing.summary.findings.values()
            for finding, where in ways.items()
            if finding.rule == "REPLAY-UNRECORDED" and finding.verdict == HAZARD
        )
        for pairing in pairings
    ]
    if all(where is FALSE for where in short):
        return pairings
    fits = any_of(pairing.applies & ~where for pairing, where in zip(pairings, short, strict=True))
    left = (each._replace(applies=each.applies & ~(where & fits)) for each, where in zip(pairings, short, strict=True))
    return [each for each in left if each.applies is not FALSE]


def _agreed(pairing: _Pairing, pairings: Sequence[_Pairing]) -> Summary:
    """A hazard that a rival pairing lacks is UNCERTAIN, unless nothing hangs on which of the two is the true one."""
    summary = pairing.summary
    agreed = Summary(summary.exits, missing=summary.missing, callees=[summary])
    for ways in summary.findings.values():
        for finding, where in ways.items():
            certain = TRUE
            if finding.verdict == HAZARD and not _is_inside_one_recording(finding):
                for rival in pairings:
                    if _is_rival(rival, pairing, where):
                        found = any_of(rival.summary.findings.get(pair_of(finding), {}).values())
                        certain &= found | ~rival.applies
            agreed.note(finding, where & certain)
            agreed.note(replace(finding, verdict=UNCERTAIN, reason_code="ambiguous-setup"), where & ~certain)
    return agreed


def _is_inside_one_recording(finding: Finding) -> bool:
    return finding.producer_recording is not None and finding.producer_recording == finding.consumer_recording


def _is_rival(other: _Pairing, pairing: _Pairing, where: Condition) -> bool:
    if other.preparation is not pairing.preparation:
        return True
    # Two variants of one preparation are both feasible, but an argument here may be what tells them apart.
    return not where.symbols <= pairing.preparation.shared_symbols


def _take(result: Summary, summary: Summary, condition: Condition) -> None:
    if condition is FALSE:
        return
    result.absorb(summary, condition)
    exits: States = result.exits
    for state, where in summary.exits.items():
        join(exits, state, where & condition)
