"""The most that a change can save. No launch is shorter than its busiest pipe's work."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import mean

from hazard_audit.traces.ascend.analyse.usage import Usage
from hazard_audit.traces.ascend.pipes import Pipe


@dataclass(frozen=True)
class Gain:
    """An upper bound, not a forecast."""

    share: float
    ticks: int | None
    """None if the launch's length is unknown."""
    limited_by: Pipe | None
    """The pipe that would then be busy throughout. None if what the change removes runs out first."""


class Gains:
    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        self._busy: dict[tuple[Pipe | None, Pipe], list[int]] = {}
        for side in dict.fromkeys(subcore.side for subcore in usage.subcores):
            subcores = usage.on_side(side)
            for pipe in dict.fromkeys(pipe for subcore in subcores for pipe in subcore.busy):
                self._busy[side, pipe] = [subcore.busy.get(pipe, 0) for subcore in subcores]

    def of_relieving(self, pipes: Collection[Pipe], side: Pipe | None, removable: int | None) -> Gain | None:
        """Those `pipes` of one `side` (None: of both) get less to do; with none, work only moves in time."""
        kept = {
            key: max(ticks) for key, ticks in self._busy.items() if key[1] not in pipes or side not in (key[0], None)
        }
        if pipes and removable is None:
            removable = sum(max(ticks) for key, ticks in self._busy.items() if key not in kept) or None
        return self._down_to(kept, removable)

    def of_balancing(self, side: Pipe | None, removable: int | None) -> Gain | None:
        even = {key: round(mean(ticks)) if side in (key[0], None) else max(ticks) for key, ticks in self._busy.items()}
        return self._down_to(even, removable)

    def _down_to(self, busy: dict[tuple[Pipe | None, Pipe], int], removable: int | None) -> Gain | None:
        if not self._busy:
            return None
        length = self._usage.length
        busiest = max(busy, key=busy.__getitem__, default=None)
        floor = busy[busiest] if busiest else 0
        ticks, limited_by = length - floor, busiest[1] if busiest and floor else None
        if removable is not None and removable < ticks:
            ticks, limited_by = removable, None
        return Gain(ticks / length, ticks if self._usage.is_in_ticks else None, limited_by)
