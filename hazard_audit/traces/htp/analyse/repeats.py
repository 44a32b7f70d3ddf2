"""What repeated timings show: whether they step up, and whether two sets of them differ."""

import math
from bisect import insort
from collections.abc import Sequence
from itertools import accumulate
from statistics import median, variance

import numpy as np

STEP_RATIO = 1.3
SHORTEST_STEP = 3
CONFIDENCE = 0.95
_NEARLY_NORMAL = 1000  # degrees of freedom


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


def welch_margin(a: Sequence[float], b: Sequence[float]) -> float | None:
    """Half the width of the confidence interval for the difference of the means. None without repeats on both sides."""
    if min(len(a), len(b)) < 2:
        return None
    ours, theirs = variance(a) / len(a), variance(b) / len(b)
    if not ours + theirs:
        return 0
    freedom = (ours + theirs) ** 2 / (ours**2 / (len(a) - 1) + theirs**2 / (len(b) - 1))
    return student_t(freedom) * math.sqrt(ours + theirs)


def student_t(freedom: float) -> float:
    """The two-sided critical value. With t = sqrt(freedom) * tan(angle), the density is a power of the cosine."""
    freedom = min(freedom, _NEARLY_NORMAL)
    edges = np.linspace(0, math.pi / 2, 4097)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * mass[-1], mass, edges[1:]))
