"""The sections on what could change: the replay's levers, the implied edges and the ranks."""

from collections.abc import Iterator

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, counted, number, percent
from hazard_audit.traces.swimlane.analyse.implied import LONGEST_REACH
from hazard_audit.traces.swimlane.analyse.levers import TRUSTED_ERROR
from hazard_audit.traces.swimlane.analyse.ranks import AcrossRanks
from hazard_audit.traces.swimlane.analyse.summary import Summary


def more(shown: int, total: int, noun: str) -> str:
    return f"{shown:,} of {total:,} {noun} shown; --top shows more, and JSON has all." if total > shown else ""


def levers(summary: Summary, top: int) -> Iterator[Block]:
    if (replay := summary.replay) is None:
        return
    scale = summary.ticks_per_us
    yield Heading("What a change would gain")
    yield (
        f"With nothing changed, the replay takes {number(replay.makespan_ticks / scale)} µs against the measured "
        f"{number(summary.makespan_ticks / scale)} µs: {percent(abs(replay.error))} off."
    )
    doubt = f"That is more than {percent(TRUSTED_ERROR, places=0)}, so do not rely on these gains."
    yield "" if replay.trusted else doubt
    rows: list[list[Cell]] = [
        [
            each.title,
            each.makespan_ticks / scale,
            each.saved_ticks / scale,
            percent(each.saved_ticks, replay.makespan_ticks),
        ]
        for each in replay.levers[:top]
    ]
    yield Table(["Replayed with", "Makespan µs", "Saves µs", "Share"], rows)
    yield more(top, len(replay.levers), "changes")
    yield Bullets(replay.cautions)


def implied_edges(summary: Summary, top: int) -> Iterator[Block]:
    implied, unchecked = summary.implied_edges, summary.edges_not_checked_for_implication
    if implied or unchecked:
        yield Heading("Edges that other edges imply")
    if implied:
        yield (
            f"{len(implied):,} of {counted(summary.kept_edges or 0, 'edge')}. Without them every task waits for the "
            "same tasks, and the scheduler has less to track. An edge may still be needed to keep a tensor alive."
        )
        rows: list[list[Cell]] = [[each.producer, each.consumer, each.through] for each in implied[:top]]
        yield Table(["Producer", "Consumer", "Already ordered through"], rows)
        yield more(top, len(implied), "edges")
    if unchecked:
        yield f"Not checked: {counted(unchecked, 'edge')} between tasks more than {LONGEST_REACH:,} apart."


def across_ranks(ranks: AcrossRanks | None, top: int) -> Iterator[Block]:
    if ranks is None:
        return
    yield Heading("Across ranks", 1)
    yield ranks.reason
    yield f"What to do: {ranks.advice}"
    members = [member for dispatch in ranks.dispatches for member in dispatch.ranks]
    shown = sorted(members, key=lambda member: (-(member.excess_us or 0), -member.makespan_us))[:top]
    yield Table(
        ["Capture", "Makespan µs", "In collectives µs", "Waits for", "By µs"],
        [[each.label, each.makespan_us, each.collective_us, each.waits_for, each.excess_us] for each in shown],
    )
    yield more(top, len(members), "captures")
