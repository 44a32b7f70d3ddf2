"""A TOML list of performance claims. Each `kind` has its own keys."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.clock import DEFAULT_RANGE
from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.htp.model import Declaration, Sample
from hazard_audit.traces.htp.read.declaration import Count, Declares, Figure, Positive, read_declaration, read_versioned
from hazard_audit.traces.htp.read.samples import read_samples


class Claim(Declares, kw_only=True, tag_field="kind"):
    text: str


class Ratio(Claim, kw_only=True, tag="ratio"):
    """`a` is `value` times `b`."""

    a: Figure
    b: Figure
    value: Positive | None = None


class AboutFigure(Claim, kw_only=True):
    figure: Figure


class Divided(AboutFigure, kw_only=True):
    """`value` is `figure` / `items`. The other figures let a finding give the right number."""

    items: Count = 1
    value: Positive | None = None
    graph_wall: Positive | None = None


class PerItem(Divided, kw_only=True, tag="per-item"):
    total_items: Count | None = None
    """In the whole graph, where `items` counts those of one tile."""
    busiest_thread: Positive | None = None


class Throughput(Divided, kw_only=True, tag="throughput"):
    pass


class Standalone(AboutFigure, kw_only=True, tag="standalone"):
    """One op on its own costs `figure`."""


class ClockRate(AboutFigure, kw_only=True, tag="clock"):
    microseconds: Positive
    time_base: str
    value: Positive | None = None


class Time(AboutFigure, kw_only=True, tag="time"):
    """The run took `figure`."""

    busiest_thread: Positive | None = None


class MatrixCompute(AboutFigure, kw_only=True, tag="compute"):
    """`figure` is matrix arithmetic."""

    lean_cycles: Positive | None = None


class Saving(AboutFigure, kw_only=True, tag="saving"):
    """Removing some work would shorten the wall by `figure`."""


class Bottleneck(Claim, kw_only=True, tag="bottleneck"):
    side: Literal["producer", "feed", "consumer"]
    figure: Figure | None = None
    feed: Positive | None = None
    consumer: Positive | None = None
    producers: Count | None = None


class ProfilerFault(Claim, kw_only=True, tag="profiler-fault"):
    """A crash or an impossible number is the profiler's fault."""

    descriptor_shape: str | None = None
    tensor_shape: str | None = None
    compared_with_working_run: bool = False


class SerialFloor(Claim, kw_only=True, tag="serial-floor"):
    value: Positive
    sweep: str
    """A file that `htp sweep` reads, relative to the claims."""


class Extrapolation(Claim, kw_only=True, tag="forecast"):
    producers: Count


AnyClaim = (
    Ratio
    | PerItem
    | Throughput
    | Standalone
    | ClockRate
    | Time
    | MatrixCompute
    | Saving
    | Bottleneck
    | ProfilerFault
    | SerialFloor
    | Extrapolation
)


class Claims(Declares, kw_only=True):
    claim: Annotated[list[AnyClaim], msgspec.Meta(min_length=1)]
    clock_range: tuple[Positive, Positive] = DEFAULT_RANGE


CitedSweeps = dict[str, tuple[list[Sample], Conditions]]


def read_claims(path: Path) -> tuple[Claims, CitedSweeps]:
    """The claims, and the sweeps that they cite."""
    claims = read_versioned(path, Claims, "a list of [[claim]] tables")
    sweeps = {}
    for name in (claim.sweep for claim in claims.claim if isinstance(claim, SerialFloor)):
        if "\0" in name:
            raise UserError(f"{path}: {name!r} is not a file name")
        declared = read_declaration([path.parent / name], Declaration())
        sweeps[name] = read_samples([path.parent / name], declared.build), declared.conditions
    return claims, sweeps
