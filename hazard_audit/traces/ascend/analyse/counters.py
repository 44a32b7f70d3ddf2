"""What hardware counters show besides the bound and the balance."""

from collections.abc import Iterator

from hazard_audit.common.text import percent
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.usage import Usage
from hazard_audit.traces.ascend.pipes import COMPUTE, Pipe
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, NotChecked, Outcome


def check_counters(usage: Usage, limits: Thresholds) -> Iterator[Outcome]:
    if not usage.subcores:
        yield NotChecked("The bound and the balance", "PipeUtilization.csv, in the same folder")
    if usage.length > limits.short_ticks:
        yield from (_turn_taking(usage, side, limits) for side in COMPUTE)


def _turn_taking(usage: Usage, side: Pipe, limits: Thresholds) -> Outcome:
    """Totals cannot prove that two pipes never run together, only that they need not."""
    subcore = max((each for each in usage.on_side(side) if each.computes), key=lambda each: each.span, default=None)
    if subcore is None:
        return None
    loading, computing = (subcore.busy.get(pipe, 0) for pipe in (Pipe.MTE2, side))
    if loading + computing > subcore.span or min(loading, computing) < limits.low_density * usage.length:
        return None
    evidence = (
        f"MTE2 ({percent(loading, subcore.span)}) and {side.name} ({percent(computing, subcore.span)}) "
        "together do not fill the block's time"
    )
    remedy = Subtype.D_NO_OVERLAP.remedy(side)
    assert remedy is not None
    condition = "each core handles several tiles, with one buffer"
    return Finding(
        Subtype.D_NO_OVERLAP.name, "loads may not overlap compute", evidence, remedy, [subcore.name], condition
    )
