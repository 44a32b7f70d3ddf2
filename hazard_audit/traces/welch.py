"""Whether two sets of repeated timings differ by more than their spread."""

import math
from collections.abc import Sequence
from statistics import variance

import numpy as np

CONFIDENCE = 0.95
_NEARLY_NORMAL = 1000  # degrees of freedom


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
