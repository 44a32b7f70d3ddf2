"""How busy each pipe of each subcore was, in one form for traces, summaries and hardware counters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.model import Board
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe, pipe_named, side_named
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.intervals import merge, union

_WORKING = (*COMPUTE, *DMA, Pipe.SCALAR)
_STORING = (Pipe.MTE3, Pipe.FIXP)
_WHOLE = 10**6


@dataclass(frozen=True)
class SubcoreUsage:
    name: str
    side: Pipe | None
    span: int
    busy: Mapping[Pipe, int]
    """SCALAR includes SCALARLDST, and VECTOR leaves out the masks that a trace shows."""
    computes: bool
    copies: bool
    """More than a first load, which may only fetch the tiling data."""

    def ticks(self, *pipes: Pipe) -> list[int]:
        return [self.busy[pipe] for pipe in pipes if self.busy.get(pipe)]


@dataclass(frozen=True)
class Load:
    """One pipe of one subcore."""

    subcore: SubcoreUsage
    pipe: Pipe
    ticks: int
    share: float


@dataclass(frozen=True)
class Usage:
    length: int
    """Of the launch."""
    subcores: Sequence[SubcoreUsage]
    is_in_ticks: bool = True
    """False for a summary that gives shares, but no clocks."""

    def loads(self) -> list[Load]:
        """The busiest first."""
        every = ((subcore, pipe, ticks) for subcore in self.subcores for pipe, ticks in subcore.busy.items() if ticks)
        loads = [Load(subcore, pipe, ticks, ticks / self.length) for subcore, pipe, ticks in every]
        return sorted(loads, key=lambda load: -load.ticks)

    def on_side(self, side: Pipe | None) -> list[SubcoreUsage]:
        return [subcore for subcore in self.subcores if subcore.side is side]


def traced_usage(profiles: Sequence[Profile]) -> Usage:
    subcores = [profile.subcore for profile in profiles]
    length = max(subcore.end for subcore in subcores) - min(subcore.start for subcore in subcores)
    return Usage(max(length, 1), [_traced(profile) for profile in profiles])


def _traced(profile: Profile) -> SubcoreUsage:
    subcore = profile.subcore
    busy = {pipe: subcore.busy[pipe].length for pipe in _WORKING}
    both = merge(subcore.busy[Pipe.SCALAR], subcore.busy[Pipe.SCALARLDST])
    busy[Pipe.SCALAR] = union(both.starts, both.ends, subcore.slack).length
    copies = any(len(subcore.copies(pipe)) > (0 if pipe in _STORING else 1) for pipe in DMA)
    return SubcoreUsage(subcore.name, subcore.side, subcore.span, busy, profile.computes, copies)


def counted_usage(board: Board, limits: Thresholds) -> Usage:
    """Counters cannot tell masks from compute, so a little of it counts only beside copies, on a side that computes."""
    computing = {each.side for each in board.subcores if each.busy.get(each.side, 0) > limits.setup_ticks}
    subcores = []
    for each in board.subcores:
        copies = any(
            each.busy.get(pipe, 0) > (limits.setup_ticks if pipe in _STORING else limits.short_ticks) for pipe in DMA
        )
        computes = each.busy.get(each.side, 0) > (0 if copies and each.side in computing else limits.setup_ticks)
        subcores.append(SubcoreUsage(each.name, each.side, each.ticks, each.busy, computes, copies))
    return Usage(board.longest_block or 1, subcores)


def summary_pipe(name: str) -> Pipe:
    """Of a name such as `AIV0_SIMD`."""
    unit = name.partition("_")[2]
    return Pipe.VECTOR if unit in ("SIMD", "SIMT") else pipe_named(unit)


def summarised_usage(kernel: Kernel) -> Usage:
    """A summary has the mean of each kind of subcore, which stands for all of them."""
    length = kernel.summary.total_clocks or _WHOLE
    busy: dict[str, dict[Pipe, int]] = {}
    for name in kernel.pipes:
        if (pipe := summary_pipe(name)) in _WORKING:
            own = busy.setdefault(name.partition("_")[0], {})
            own[pipe] = min(length, own.get(pipe, 0) + round((kernel.utilisation(name).value or 0) * length))
    computes = not kernel.is_copy_only
    subcores = [SubcoreUsage(name, side_named(name), length, own, computes, True) for name, own in busy.items()]
    return Usage(length, subcores, kernel.summary.total_clocks is not None)
