"""What repeated timings show: whether they step up, or come and go."""

from bisect import insort
from collections.abc import Sequence
from itertools import accumulate
from statistics import median

STEP_RATIO = 1.3
SHORTEST_STEP = 3


def step_index(times: Sequence[float]) -> int | None:
    """The first position from which every time is well above the median of those before it."""
    least_from = list(accumulate(reversed(times), min))[::-1]
    earlier: list[float] = []
    for index in range(1, len(times) - SHORTEST_STEP + 1):
        insort(earlier, times[index - 1])
        if least_from[index] > STEP_RATIO * (earlier[index // 2] + earlier[(index - 1) // 2]) / 2:
            return index
    return None


def quick_outliers(times: Sequence[float]) -> int:
    """How many times lie a step below the median, where the speed comes and goes without one lasting step."""
    usual = median(times)
    count = sum(STEP_RATIO * time < usual for time in times)
    return count if count >= SHORTEST_STEP and step_index(times) is None else 0
