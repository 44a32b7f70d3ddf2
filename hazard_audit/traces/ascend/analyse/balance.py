"""Whether the subcores of one kind share the work evenly, from traces or from hardware counters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hazard_audit.common.text import counted, times
from hazard_audit.traces.ascend.analyse.bound import Bound
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.usage import SubcoreUsage, Usage
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, Outcome, Severity

IMBALANCE = Subtype.X_TILING_IMBALANCE
# On hardware, blocks with equal work differ in how long the shared memory keeps them waiting.
_IF_IT_RECURS = "the same blocks are slow in every run"


def work_done(usage: Usage, side: Pipe) -> list[tuple[int, SubcoreUsage]]:
    """Least first: the ticks of compute, or of copying in a kernel that only copies. Idle subcores are left out."""
    is_copy_only = not any(subcore.computes for subcore in usage.subcores)
    work = []
    for subcore in usage.on_side(side):
        if subcore.computes or (is_copy_only and subcore.copies):
            work.append((max(subcore.ticks(*(DMA if is_copy_only else [side])), default=0), subcore))
    return sorted(work, key=lambda each: each[0])


def idle_subcores(usage: Usage, side: Pipe, limits: Thresholds) -> list[SubcoreUsage]:
    """Every subcore runs some scalar set-up, so that is work only if it fills the launch."""
    return [
        subcore
        for subcore in usage.on_side(side)
        if not (subcore.computes or subcore.copies)
        and subcore.busy.get(Pipe.SCALAR, 0) < limits.bound_busy * usage.length
    ]


def surplus_ticks(usage: Usage, side: Pipe, limits: Thresholds) -> int | None:
    """What the most loaded subcore would shed under an even split. None if the work is even."""
    work = work_done(usage, side)
    if not work or not work[-1][0]:
        return None
    most, subcore = work[-1]
    even = sum(ticks for ticks, _ in work) / (len(work) + len(idle_subcores(usage, side, limits)))
    return round(min(subcore.span, sum(subcore.busy.values())) * (1 - even / most)) or None


def check_balance(usage: Usage, bound: Bound | None, is_counted: bool, limits: Thresholds) -> Iterator[Outcome]:
    for side in COMPUTE:
        work, idle = work_done(usage, side), idle_subcores(usage, side, limits)
        if not work:
            continue
        if idle and not (bound and bound.side not in (side, None)):
            total = counted(len(usage.on_side(side)), f"{side.name.lower()} subcore")
            evidence = f"{len(idle):,} of {total} {'has' if len(idle) == 1 else 'have'} no work"
            yield _finding(evidence, idle, "severe")
        elif uneven := _uneven(work, "computes" if work[-1][1].computes else "copies", limits):
            is_doubtful = is_counted and not work[-1][1].computes and uneven.severity != "severe"
            yield replace(uneven, condition=_IF_IT_RECURS) if is_doubtful else uneven
        elif is_counted:
            spans = sorted(((subcore.span, subcore) for _, subcore in work), key=lambda each: each[0])
            if uneven := _uneven(spans, "runs", limits):
                yield replace(uneven, condition=_IF_IT_RECURS)


def _uneven(work: Sequence[tuple[int, SubcoreUsage]], verb: str, limits: Thresholds) -> Finding | None:
    (least, light), (most, heavy) = work[0], work[-1]
    if not least or most / least <= limits.imbalance:
        return None
    evidence = f"{heavy.name} {verb} for {most:,} ticks, {times(most, least)} the {least:,} of {light.name}"
    return _finding(evidence, [heavy, light], "severe" if most / least > limits.imbalance_severe else "normal")


def _finding(evidence: str, subcores: Sequence[SubcoreUsage], severity: Severity) -> Finding:
    remedy = IMBALANCE.remedy()
    assert remedy is not None
    names = [subcore.name for subcore in subcores]
    return Finding(IMBALANCE.name, IMBALANCE.meaning, evidence, remedy, names, severity=severity)
