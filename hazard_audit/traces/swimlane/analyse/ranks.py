"""The ranks of one dispatch side by side. Their clocks are unrelated, so only durations are compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from hazard_audit.common.text import counted, number, percent
from hazard_audit.traces.findings import Finding, Remedy
from hazard_audit.traces.swimlane.analyse.diagnosis import LONG_LAUNCH
from hazard_audit.traces.swimlane.analyse.levers import faster
from hazard_audit.traces.swimlane.analyse.summary import Summary
from hazard_audit.traces.swimlane.analyse.verdict import TITLES, WAITS_FOR_RANK, verdict_of

UNSEEN_PEERS = "unseen-peers"
_WAITING_SHARE, _WAITING_RATIO = 0.25, 2


class Member(msgspec.Struct):
    label: str
    name: str
    makespan_us: float
    collective_us: float
    waits_for: str | None
    excess_us: float | None
    """How much longer it spends in the collective than the rank that it waits for."""


class Dispatch(msgspec.Struct):
    dispatch: int | None
    slowest: str
    ranks: list[Member]


class AcrossRanks(msgspec.Struct):
    reason: str
    advice: str
    late_rank: str | None
    dispatches: list[Dispatch]


@dataclass(frozen=True)
class _Wait:
    family: str
    late: Summary
    excess_us: float


def settle_ranks(summaries: list[Summary]) -> AcrossRanks | None:
    """Rewrites the verdict of each rank that waits for another. None unless some dispatch has two ranks."""
    dispatches = []
    for group in _groups(summaries):
        if len(group) == 1:
            _doubt_collectives(group[0])
            continue
        members = [_settle(summary, group) for summary in group]
        dispatches.append(Dispatch(group[0].dispatch, max(members, key=lambda each: each.makespan_us).name, members))
    return _conclude(dispatches, summaries) if dispatches else None


def _groups(summaries: list[Summary]) -> Iterator[list[Summary]]:
    """Ranks number their epochs apart, so the nth capture of one goes with the nth of the others."""
    groups, seen = defaultdict(list), Counter[object]()
    for each in summaries:
        if each.rank is not None:
            place = (each.rank_tree, each.dispatch, each.node, each.rank)
            groups[each.rank_tree, each.dispatch, seen[place]].append(each)
            seen[place] += 1
    yield from groups.values()


def _name(summary: Summary) -> str:
    return f"rank {summary.rank}" + ("" if summary.node is None else f" of node {summary.node}")


def _us(summary: Summary, ticks: int) -> float:
    return round(ticks / summary.ticks_per_us, 6)


def _in_family(summary: Summary, family: str) -> float:
    return _us(summary, summary.collective_ticks[family])


def _long_collectives(summary: Summary) -> list[str]:
    least = max(_WAITING_SHARE * summary.makespan_ticks, 1)
    return [family for family, ticks in summary.collective_ticks.items() if ticks >= least]


def _waits(summary: Summary, group: list[Summary]) -> Iterator[_Wait]:
    for family in _long_collectives(summary):
        _, index = min(
            (_in_family(each, family), index) for index, each in enumerate(group) if family in each.collective_ticks
        )
        own, shortest = _in_family(summary, family), _in_family(group[index], family)
        if own >= _WAITING_RATIO * shortest:
            yield _Wait(family, group[index], round(own - shortest, 6))


def _settle(summary: Summary, group: list[Summary]) -> Member:
    wait = max(_waits(summary, group), key=lambda each: each.excess_us, default=None)
    if wait:
        _blame(summary, wait)
    return Member(
        label=summary.label,
        name=_name(summary),
        makespan_us=_us(summary, summary.makespan_ticks),
        collective_us=_us(summary, sum(summary.collective_ticks.values())),
        waits_for=_name(wait.late) if wait else None,
        excess_us=wait.excess_us if wait else None,
    )


def _blame(summary: Summary, wait: _Wait) -> None:
    """What else limits this rank is dropped: mending it would only make the rank wait longer."""
    family, late = wait.family, _name(wait.late)
    evidence = (
        f"{family} fills {percent(summary.collective_ticks[family], summary.makespan_ticks)} of the makespan: "
        f"{number(_in_family(summary, family))} µs here, and {number(_in_family(wait.late, family))} µs on {late}. "
        "A collective spins until its peers arrive."
    )
    remedy = Remedy(
        f"Speed up what {late} does before {family}: it is the late one, by about {number(wait.excess_us)} µs"
    )
    finding = Finding(WAITS_FOR_RANK, TITLES[WAITS_FOR_RANK], evidence, remedy, [wait.late.label])
    summary.findings = [finding, *(each for each in summary.findings if each.id == LONG_LAUNCH)]
    summary.verdict = verdict_of(summary.findings, None, summary.ticks_per_us)
    if summary.replay:
        summary.replay.levers = [lever for lever in summary.replay.levers if lever.id != faster(family)]
        summary.replay.cautions.append(
            f"The replay sees one rank. Time saved before {family} goes to waiting for {late}."
        )


def _doubt_collectives(summary: Summary) -> None:
    for family in _long_collectives(summary)[:1]:
        share = percent(summary.collective_ticks[family], summary.makespan_ticks)
        evidence = f"{family} fills {share} of the makespan, and may only be waiting for its peers."
        remedy = Remedy("Report on the folder that holds all the ranks, to see whether one is late")
        condition = "The other ranks spend less time in it"
        summary.findings.append(Finding(UNSEEN_PEERS, "a long collective", evidence, remedy, condition=condition))
        summary.verdict = verdict_of(summary.findings, summary.replay, summary.ticks_per_us)


def _conclude(dispatches: list[Dispatch], summaries: list[Summary]) -> AcrossRanks:
    delays: dict[str, list[float]] = defaultdict(list)
    for dispatch in dispatches:
        for late in dict.fromkeys(member.waits_for for member in dispatch.ranks if member.waits_for):
            delays[late].append(max(member.excess_us or 0 for member in dispatch.ranks if member.waits_for == late))
    if delays:
        late = max(delays, key=lambda name: sum(delays[name]))
        reason = (
            f"Other ranks wait {number(sum(delays[late]))} µs for {late}, "
            f"in {len(delays[late]):,} of {counted(len(dispatches), 'dispatch', 'dispatches')}."
        )
        return AcrossRanks(reason, f"Start with {late}: speed up what it does before the collective.", late, dispatches)
    members = [member for dispatch in dispatches for member in dispatch.ranks]
    longest = max(members, key=lambda member: member.makespan_us)
    kind = next(each.verdict.kind for each in summaries if each.label == longest.label)
    reason = (
        f"No rank is seen to wait for another. The longest capture is {longest.label}, "
        f"at {number(longest.makespan_us)} µs: {TITLES[kind]}."
    )
    return AcrossRanks(reason, f"Start with the advice for {longest.label}.", None, dispatches)
