"""Rules for which it matters how an operand is written, and not only what it comes to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from hazard_audit.analysis.checks.encoding import misplaced_names
from hazard_audit.analysis.findings import Finding, Location
from hazard_audit.analysis.reporter import passed_fault
from hazard_audit.analysis.stream import Fault
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess.text_search import without_comments
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity, Function, Variable

WAITS = ("STALLWAIT", "SEMWAIT")
MINUS_ONE = "LCONST_neg1"
_DEEPEST = 6
_PROGRAMS_MODE = re.compile(rb"(?:\.|->)\s*set\s*\(\s*(?:(?:\w+\s*::\s*)*(?:ADDR_MOD_)?(\d)\s*\))?")
_DECLARED = re.compile(rb"l_reg\s*\[[^\]]*?([0-7])[\s)]*\]")
_SFPU_FOLDER = re.compile(r"(?:^|/)(?:llk_)?sfpu/")

Names = frozenset[str]
Passed = Mapping[str, Names]


def _locals(function: Function) -> dict[str, list[tuple[int | None, nodes.Node | None]]]:
    """For each parameter and variable, what it is given, with the line if that declares it."""
    listed = (*function.template_parameters, *function.parameters)
    given: dict[str, list[tuple[int | None, nodes.Node | None]]] = {each.name: [(0, each.default)] for each in listed}
    for node in nodes.walk(function.body):
        if isinstance(node, nodes.Declare):
            given.setdefault(node.name, []).append((node.line, node.value))
        elif isinstance(node, nodes.Assign) and isinstance(node.target, nodes.Name):
            given.get(node.target.parts[-1], []).append((None, node.value))
    return given


def _definitions(program: Program, function: Function, name: str, line: int) -> list[nodes.Node] | None:
    """What the local variable or parameter in scope at that line may hold. None if there is none of that name."""
    values: list[nodes.Node | None] | None = None
    for declared_at, value in program.memo.get((function, "locals"), lambda: _locals(function)).get(name, ()):
        if declared_at is not None and declared_at > line:
            break
        values = [value] if declared_at is not None else [*(values or ()), value]
    return None if values is None else [each for each in values if each]


def names_in(program: Program, user: Entity, node: nodes.Node, line: int, passed: Passed, depth: int = 0) -> Names:
    """The members of `p_stall`, and `LCONST_neg1`, from which the expression's value is put together."""
    parts: Sequence[tuple[Entity, nodes.Node]] = ()
    if isinstance(node, nodes.Name):
        if node.parts[-2:-1] == ("p_stall",) or node.parts[-1] == MINUS_ONE:
            return frozenset(node.parts[-1:])
        if node.parts[-1] in passed:
            return passed[node.parts[-1]]
        local = (
            _definitions(program, user, node.parts[0], line)
            if isinstance(user, Function) and len(node.parts) == 1
            else None
        )
        found = program.meanings.entities(user, node) if local is None else ()
        constants = (each for each in found if isinstance(each, Variable))
        parts = [(user, each) for each in local or ()]
        parts += [(each, each.declaration.value) for each in constants if each.declaration.value]
        depth += 1
    elif isinstance(node, nodes.Binary) and node.operator in ("|", "+"):
        parts = [(user, node.left), (user, node.right)]
    elif isinstance(node, nodes.Ternary):
        parts = [(user, each) for each in (node.if_true, node.if_false) if each]
    elif isinstance(node, nodes.Cast):
        parts = [(user, node.operand)]
    elif isinstance(node, nodes.Braces):
        parts = [(user, each) for each in node.items]
    if depth > _DEEPEST:
        return frozenset()
    return frozenset().union(
        *(names_in(program, *part, line, passed if part[0] is user else {}, depth) for part in parts)
    )


def wait_faults(program: Program, user: Entity, wait: nodes.Word, passed: Passed) -> list[Fault]:
    encoding = program.encodings.get(wait.site.mnemonic)
    faults: list[Fault] = []
    for operand, parameter in zip(wait.operands or (), encoding.parameters if encoding else (), strict=False):
        names = names_in(program, user, operand, wait.line, passed) - {MINUS_ONE}
        faults += misplaced_names(wait.site.mnemonic, parameter, names)
    return faults


def passed_faults(program: Program, function: Function) -> Iterator[Finding]:
    """The waits to which the function's calls give a wrong name. That is wrong on any path, so none is followed."""
    file = function.file
    for statement in function.statements_with(b"p_stall") if file.path in program.tree.may_mention("p_stall") else ():
        for call in (each for each in nodes.walk(statement) if isinstance(each, nodes.Invoke)):
            for site, fault in _call_faults(program, function, call, {}):
                name = call.callee.parts[-1] if isinstance(call.callee, nodes.Name) else ""
                yield passed_fault(
                    fault, program.arch, site, Location(file.path, file.line(call.line), name, function.name)
                )


def _call_faults(
    program: Program, user: Entity, call: nodes.Invoke, passed: Passed, depth: int = 0
) -> list[tuple[Location, Fault]]:
    """Those of the waits, at any depth, that get a wrong name from the call's arguments."""
    if not isinstance(call.callee, nodes.Name) or depth > _DEEPEST:
        return []
    lists = [
        [names_in(program, user, each, call.line, passed) for each in written]
        for written in (call.callee.template_arguments or (), call.arguments)
    ]
    found = program.meanings.entities(user, call.callee) if any(map(any, lists)) else ()
    faults = []
    for callee in (each for each in found if isinstance(each, Function)):
        listed = (
            *zip(callee.template_parameters, lists[0], strict=False),
            *zip(callee.parameters, lists[1], strict=False),
        )
        given = {parameter.name: names for parameter, names in listed}
        for node in nodes.walk(callee.body) if callee.is_defined else ():
            if isinstance(node, nodes.Invoke):
                own = _call_faults(program, callee, node, {}, depth + 1)
                faults += [each for each in _call_faults(program, callee, node, given, depth + 1) if each not in own]
            elif isinstance(node, nodes.Word) and node.site.mnemonic in WAITS:
                site, written = node.site, wait_faults(program, callee, node, {})
                at = Location(site.path, site.line, site.mnemonic, callee.name, site.column)
                faults += [(at, each) for each in wait_faults(program, callee, node, given) if each not in written]
    return list(dict.fromkeys(faults))


@cache
def programmed_modes(path: str, text: bytes) -> frozenset[int] | None:
    """The address modes that a file sets. None if that may be any, or if the file is none that has to."""
    modes = _PROGRAMS_MODE.findall(without_comments(text)) if b"addr_mod_t" in text else []
    return frozenset(map(int, modes)) if all(modes) and (modes or _SFPU_FOLDER.search(path)) else None


@cache
def declared_registers(text: bytes) -> int:
    """As a mask, those that a function names through `l_reg`."""
    return sum({1 << int(digit) for digit in _DECLARED.findall(without_comments(text))})
