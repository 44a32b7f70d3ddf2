"""Marks where the sfpi variables of a function that also issues raw instructions are set and used."""

import re
from typing import Any, NamedTuple

from msgspec.structs import astuple

from hazard_audit.analysis.stream import Instruction
from hazard_audit.isa.units import VECTOR_DEAD, VECTOR_SET, VECTOR_USE
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.evaluate.spellings import declared_registers
from hazard_audit.source.evaluate.values import Place, Value, Vector, parts_of
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function

_PLAYS = re.compile(rb"\breplay\b|_REPLAY\$|__issue_")
_CALLED = re.compile(
    rb"(?<![\w.:$])(?!(?:if|for|while|switch|constexpr|static_\w+|sizeof|sfpi|std|v[FIU]\w+|__\w+)\b)"
    rb"((?:\w+::)*[A-Za-z_]\w*)\s*(?:<[^;{}]*?>\s*)?\("
)
_PREDICATE = "__sfpi_predicate"


class _Access(NamedTuple):
    """What a statement does outside the blocks within it."""

    read: tuple[str, ...]
    assigned: tuple[str, ...]
    line: int


def _access(statement: nodes.Node) -> _Access:
    read: dict[str, None] = {}
    assigned: list[str] = []
    lines: list[int] = []

    def visit(part: Any) -> None:
        if isinstance(part, nodes.Name):
            read[part.parts[-1]] = None
        elif isinstance(part, nodes.Assign) and isinstance(part.target, nodes.Name) and not part.operator:
            assigned.append(part.target.parts[-1])
            visit(part.value)
        elif isinstance(part, nodes.Node) and not (isinstance(part, nodes.Compound) and part.scoped):
            assigned.extend([part.name] if isinstance(part, nodes.Declare) and part.value else ())
            visit(astuple(part))
        elif isinstance(part, tuple):
            for each in part:
                visit(each)
        lines.extend([part.line] if getattr(part, "line", 0) else ())

    visit(statement)
    return _Access(tuple(read), tuple(assigned), min(lines, default=0))


def _is_predicated(block: nodes.Compound) -> bool:
    first = block.statements[0] if block.statements else None
    return isinstance(first, nodes.Invoke) and getattr(first.callee, "parts", ()) == (_PREDICATE,)


class Lifetimes:
    """For one pass through one block."""

    def __init__(self, frame: Frame, function: Function, block: nodes.Compound) -> None:
        self._frame, self._function, self._block = frame, function, block
        self._was_predicated = frame.is_predicated
        frame.is_predicated |= _is_predicated(block)
        self._parameters = [each.name for each in function.parameters] if block is function.body else []
        for name in self._parameters:
            self._mark(VECTOR_SET, name, 0)

    def evaluate(self, statement: nodes.Node) -> Value:
        frame = self._frame
        access = frame.program.memo.get((statement, "vectors"), lambda: _access(statement))
        # Under a predicate, an assignment keeps the old value in some lanes.
        kept = access.assigned if frame.is_predicated and not isinstance(statement, nodes.Declare) else ()
        for name in (*access.read, *kept):
            self._mark(VECTOR_USE, name, access.line)
        value = frame.evaluate(statement)
        for name in access.assigned:
            self._mark(VECTOR_SET, name, access.line)
        return value

    def end(self) -> None:
        self._frame.is_predicated = self._was_predicated
        for name in (*self._parameters, *(self._frame.locals.names if self._block.scoped else ())):
            self._mark(VECTOR_DEAD, name, 0)

    def _mark(self, event: str, name: str, line: int) -> None:
        frame = self._frame
        bound = frame.locals.find(name)
        value = frame.load(bound) if isinstance(bound, Place) else bound
        vectors = [] if value is None else [part for part in parts_of(value) if isinstance(part, Vector)]
        if vectors:
            is_pinned = all(each.register is not None for each in vectors)
            event = VECTOR_DEAD if is_pinned and event == VECTOR_SET else event
            location = frame.location(line or self._function.tree.start_point[0], name, "mixed")
            frame.flow.emit(Instruction(event, declared_registers(self._function.text), location))


def of(frame: Frame, block: nodes.Compound) -> Lifetimes | None:
    function = frame.entity
    if not (isinstance(function, Function) and function.uses_sfpi):
        return None
    reaches = frame.program.memo.get((function, "raw"), lambda: _may_issue_raw(frame.program, function, set()))
    return Lifetimes(frame, function, block) if reaches else None


def _may_issue_raw(program: Program, function: Function, seen: set[Function]) -> bool:
    """Whether it, or a function that it calls by name, has a raw SFPU instruction or plays a recording."""
    if _PLAYS.search(function.text) or any(mark.mnemonic.startswith("SFP") for mark in function.sites):
        return True
    seen.add(function)
    for written in dict.fromkeys(_CALLED.findall(function.body_text)):
        found = program.meanings.entities(function, nodes.Name(tuple(written.decode().split("::"))))
        callees = [each for each in found if isinstance(each, Function)]
        if any(each not in seen and _may_issue_raw(program, each, seen) for each in callees):
            return True
    return False
