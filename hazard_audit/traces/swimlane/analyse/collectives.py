"""Kernels that spin until the other ranks arrive, told by their names."""

import re

from hazard_audit.traces.intervals import union
from hazard_audit.traces.swimlane.analyse.analysis import Analysis

_COLLECTIVE = re.compile(
    r"(?<!no)(?<!no_)wait|barrier|reduce_?scatter|all(reduce|gather|toall|2all)|(?<![a-z])all_(reduce|gather|to_?all)"
)


def is_collective(family: str) -> bool:
    return bool(_COLLECTIVE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", family).lower()))


def collective_ticks(analysis: Analysis) -> dict[str, int]:
    """For each such family that ran, the time during which any core ran it."""
    rows, names = analysis.capture.rows, analysis.names
    family_of_row = names.family_of[names.of_row]
    ticks = {}
    for family, name in enumerate(names.families):
        if is_collective(name) and (own := family_of_row == family).any():
            ticks[name] = union(rows.start[own], rows.end[own]).length
    return ticks
