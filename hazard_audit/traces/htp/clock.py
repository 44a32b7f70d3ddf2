"""The clock that a cycle count and a time imply. An impossible one means that they cover different things."""

from dataclasses import dataclass

TICKS_PER_US = 19.2
DEFAULT_RANGE = (300.0, 2500.0)
"""Cycles per microsecond. Published profiles of v68 to v81 lie between 768 and 1,939."""


@dataclass(frozen=True)
class Clock:
    cycles_per_us: float
    plausible: bool
    time_base: str


def implied_clock(
    cycles: float | None,
    microseconds: float | None,
    time_base: str,
    allowed: tuple[float, float] = DEFAULT_RANGE,
    resolution_us: float = 1,
) -> Clock | None:
    """Times are rounded to `resolution_us`, so a short run gets the benefit of the doubt."""
    if not cycles or not microseconds:
        return None
    low, high = allowed
    plausible = low * (microseconds - resolution_us) <= cycles <= high * (microseconds + resolution_us)
    return Clock(cycles / microseconds, plausible, time_base)
