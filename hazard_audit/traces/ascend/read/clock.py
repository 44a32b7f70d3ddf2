"""Which clock a trace was recorded at, and so how its times become ticks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.model import Clock, Dialect, Mask

ASCEND_950_MHZ = 1650
MSPROF_DEFAULT_MHZ = 1850
# From msopprof's chip table. Ascending, since times that are whole at 550 MHz are also whole at 1650.
_KNOWN_MHZ = (500, 550, 800, 1060, 1224, 1650, 1800, 1850)
_NANOSECONDS = 1000
_ROUNDED_SLACK = 2
_SAMPLE = 20_000
_FLOAT32_ERROR = 2.0**-22


@dataclass(frozen=True, eq=False)
class _Times:
    ts: NDArray[np.float64]
    dur: NDArray[np.float64]
    relative_error: float

    def are_whole(self, scale: float) -> bool:
        """Whether every time that is precise enough to tell is a whole number once scaled."""
        tolerance = 0.01 + (self.ts + self.dur) * scale * self.relative_error
        telling = tolerance < 0.1
        scaled = np.stack([self.ts[telling], self.dur[telling]]) * scale
        return bool(telling.any() and (np.abs(scaled - np.rint(scaled)) <= tolerance[telling]).all())

    def fitting_clock(self, preferred: float) -> float | None:
        return next((mhz for mhz in (preferred, *_KNOWN_MHZ) if self.are_whole(mhz)), None)


def _sample(ts: NDArray[np.float64], dur: NDArray[np.float64], relative_error: float) -> _Times:
    step = max(1, len(ts) // _SAMPLE)
    return _Times(ts[::step], dur[::step], relative_error)


def choose_clock(
    dialect: Dialect,
    ts: NDArray[np.float64],
    dur: NDArray[np.float64],
    is_flag: Mask,
    stated: Clock | None,
    is_950: bool,
) -> tuple[Clock, list[str]]:
    """The clock, and warnings. `stated` comes from the user or summary.json, and wins."""
    is_msprof = dialect in (Dialect.MSPROF_MERGED, Dialect.MSPROF_PER_CORE)
    default = ASCEND_950_MHZ if is_950 or dialect in (Dialect.NPUSIM, Dialect.CANNSIM) else MSPROF_DEFAULT_MHZ
    assumed = stated or Clock(default, "assumed")
    times = _sample(ts, dur, _FLOAT32_ERROR if is_msprof else 0)
    fitting = times.fitting_clock(assumed.mhz)

    if dialect in (Dialect.CANNSIM, Dialect.MSOPGEN):
        if times.are_whole(1):
            return assumed, []
        if fitting is None:
            return assumed, [f"{dialect.value} writes whole ticks, but these times have fractions; they were rounded"]
    if dialect is Dialect.NPUSIM and fitting != assumed.mhz and times.are_whole(_NANOSECONDS):
        return Clock(assumed.mhz, f"{assumed.basis}; times read as written by --no-ticks-to-ns", _NANOSECONDS), []

    is_exact = fitting is not None
    if not is_exact:
        # Older msprof rounds instructions to 1 ns, but not flags. Rounded flags would fit a clock only by chance.
        flags = _sample(ts[is_flag], dur[is_flag], times.relative_error)
        fitting = None if flags.are_whole(_NANOSECONDS) else flags.fitting_clock(assumed.mhz)
    basis = f"assumed: it makes the {'times' if is_exact else 'flag times'} whole ticks"
    clock = assumed if stated or fitting is None else Clock(fitting, basis)
    slack = 0 if is_exact and fitting == clock.mhz else _ROUNDED_SLACK
    if is_msprof:
        # Past some millions of ticks, a 32-bit float no longer tells neighbours apart.
        error = float(np.spacing(np.float32(ts.max()))) * clock.mhz
        slack += math.ceil(error) if error > 1 else 0
    misfit = [f"the times are whole ticks at {fitting} MHz, not at the {clock.mhz:g} MHz in use"]
    return Clock(clock.mhz, clock.basis, clock.mhz, slack), misfit if fitting not in (None, clock.mhz) else []
