"""Which architectures a file is built for, when its folder names none."""

import re
from collections.abc import Callable

from hazard_audit.audit.foreign_names import needs_another_library
from hazard_audit.audit.units import Unit
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.borrowing import borrowed

_USE = re.compile(r"\bTT(?:I|_OP)?_(\w+)\$(\d+)\s*(\(\s*\)?)?")
_PUNCTUATION = re.compile(r"[(),]")


def is_built_for(unit: Unit, program_of: Callable[[Arch], Program]) -> tuple[bool, bool]:
    """Also says whether the answer is only assumed."""
    own = program_of(unit.arch)
    own.memo.use("roots", unit.path)
    graphs = (program_of(arch).preprocessor.includes for arch in ARCHES)
    paths = dict.fromkeys(path for graph in graphs for path in graph.includers(unit.path))
    lent = borrowed(own.tree, unit.arch)
    includers = [(unit.arch,) if path in lent else layout.folder_arches(path) for path in paths]
    if includers and None not in includers:
        return any(unit.arch in (arches or ()) for arches in includers), False
    if needs_another_library(own, unit.path):
        return False, True
    live, unfit = _fit(own, unit.path)
    for other in layout.folder_arches(unit.path) or ARCHES if unfit else ():
        other_live, other_unfit = _fit(program_of(other), unit.path)
        if len(other_unfit) < len(unfit) and unfit & (other_live - other_unfit):
            return False, True
    return True, bool(live)


def _fit(program: Program, path: str) -> tuple[set[str], set[str]]:
    """The sites that are compiled for the architecture, and those of them that it cannot build."""
    live, unfit = set(), set()
    for text in program.preprocessor.live_text(path):
        for use in _USE.finditer(text):
            live.add(use[2])
            encoding = program.encodings.get(use[1])
            count = _count_operands(text, use.end()) if use[3] and not use[3].endswith(")") else 0
            if encoding is None or len(encoding.shifts) != count:
                unfit.add(use[2])
    return live, unfit


def _count_operands(text: str, start: int) -> int:
    count, depth = 1, 1
    for mark in _PUNCTUATION.finditer(text, start):
        depth += (mark[0] == "(") - (mark[0] == ")")
        count += depth == 1 and mark[0] == ","
        if not depth:
            break
    return count
