"""Identities that hold in a QHAS summary as the profiler writes it. A trimmed or edited file breaks them."""

from collections.abc import Iterable, Iterator, Mapping

from hazard_audit.common.text import number, percent
from hazard_audit.traces.htp.measurement import CYCLES_USED, DOMINANT_PATH
from hazard_audit.traces.htp.model import Check, Core
from hazard_audit.traces.htp.read.qhas_schema import OpTotal, Summary

_ROUNDING = 0.051  # of a percentage that an exporter cut to one decimal


def check_sum(name: str, found: int, expected: int, slack: int = 0) -> Check:
    passed = abs(found - expected) <= slack
    return Check(name, passed, f"{number(found)} of {number(expected)} ({percent(found, expected)})")


def check_wall(what: str, with_idle: int, core: Core) -> Check:
    """Idle comes from a percentage, which may be rounded."""
    wall = core.graph_wall
    return check_sum(f"{what} and idle add up to the graph wall", with_idle, wall, slack=1 + wall // 10_000)


def check_qhas(summaries: list[Summary], cores: list[Core], tables: Mapping[str, list[OpTotal]]) -> Iterator[Check]:
    volume = sum(core.work_volume for core in cores)
    for table, rows in tables.items():
        yield check_sum(f"{table} cycles add up to the work volume", sum(row.cycles for row in rows), volume)
    every_row = [row for rows in tables.values() for row in rows]
    yield from _check_shares(
        "percent_active_cycles is cycles / work volume",
        ((row.op or row.qnn_op, row.percent_active_cycles, row.cycles, volume) for row in every_row),
    )
    for summary, core in zip(summaries, cores, strict=True):
        prefix = f"core {core.number}: " if len(cores) > 1 else ""
        for check in _check_core(summary, core, tables["htp_op_types"], every_row):
            yield Check(prefix + check.name, check.passed, check.detail)


def _check_core(summary: Summary, core: Core, op_types: list[OpTotal], every_row: list[OpTotal]) -> Iterator[Check]:
    wall = core.graph_wall
    if summary.timeline_cycles is not None:
        yield check_sum("timeline_cycles is the graph wall", summary.timeline_cycles, wall)
    yield from _check_shares(
        f"utilization is {CYCLES_USED} / graph wall",
        ((f"thread {row.tid}", row.utilization, row.cycles_used, wall) for row in summary.htp_resources.data),
    )
    if core.idle is not None:
        credited = sum(row.dominant.get(core.number, 0) for row in op_types)
        yield check_wall(DOMINANT_PATH, credited + core.idle, core)
        yield from _check_shares(
            f"percent_dominant_path_cycles is {DOMINANT_PATH} / (graph wall - idle)",
            (
                (row.op or row.qnn_op, row.percent_dominant.get(core.number), cycles, wall - core.idle)
                for row in every_row
                if (cycles := row.dominant.get(core.number)) is not None
            ),
        )
    if summary.time_us and summary.inf_per_s is not None:
        expected = 1e6 / summary.time_us
        passed = abs(summary.inf_per_s - expected) <= 0.01 * expected
        yield Check("inf_per_s is 1,000,000 / time_us", passed, f"{number(summary.inf_per_s)} for {number(expected)}")


def _check_shares(name: str, rows: Iterable[tuple[str, float | None, int, int]]) -> Iterator[Check]:
    """Each row is a label, the percentage that the file states, and the part and whole that should give it."""
    shares = [(label, stated, 100 * part / whole) for label, stated, part, whole in rows if stated and whole]
    for label, stated, actual in shares:
        if abs(stated - actual) > _ROUNDING:
            yield Check(name, False, f"{label} states {number(stated)}%, but its cycles give {number(actual)}%")
            return
    if shares:
        yield Check(name, True, f"rows checked: {len(shares):,}")
