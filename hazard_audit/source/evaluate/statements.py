"""Evaluates blocks, branches and jumps."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.source.evaluate import arithmetic, vector_lifetimes
from hazard_audit.source.evaluate.builtin_types import INT, LOCAL, UNSIGNED, constant, plain
from hazard_audit.source.evaluate.classes import has_copy_constructor, may_run_code
from hazard_audit.source.evaluate.conversions import bind_reference, convert, copied_unseen, holds
from hazard_audit.source.evaluate.entities import declared_value, enumerate_members, local_named, outgrow_int
from hazard_audit.source.evaluate.frame import Frame, Locals, Path, Target, evaluates
from hazard_audit.source.evaluate.lifetimes import needs_destroying, taken_over
from hazard_audit.source.evaluate.parameters import has_auto, with_deduced
from hazard_audit.source.evaluate.scopes import enumeration_type, resolve
from hazard_audit.source.evaluate.static_types import exact, is_written_as_lvalue, type_of, value_type
from hazard_audit.source.evaluate.values import (
    ANYWHERE,
    Argument,
    Cell,
    Outside,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
    next_serial,
)
from hazard_audit.source.syntax import nodes


@evaluates(nodes.Compound)
def _compound(frame: Frame, node: nodes.Compound) -> Value:
    outer, open_cleanups = frame.locals, len(frame.cleanups)
    if node.scoped:
        frame.locals = Locals(outer)
    value: Value = 0
    steps = 0
    lifetimes = vector_lifetimes.of(frame, node)
    for statement in node.statements:
        if not frame.flow.frontier:
            break
        steps += 1
        value = lifetimes.evaluate(statement) if lifetimes else frame.evaluate(statement)
        if frame.temporaries:
            frame.end_expression()
    if lifetimes:
        lifetimes.end()
    frame.count_steps(steps)
    while node.scoped and len(frame.cleanups) > open_cleanups:
        frame.cleanups.pop()()
    frame.locals = outer
    return value


@evaluates(nodes.Block)
def _block(frame: Frame, node: nodes.Block) -> Argument:
    """g++ may bind a reference to the variable that the last statement names, or to a copy."""
    value = frame.evaluate(node.body)
    last = node.body.statements[-1] if type(node.body) is nodes.Compound and node.body.statements else None
    if last is None or is_written_as_lvalue(last.name if type(last) is nodes.Discard else last) is False:
        return value
    named = (local_named(frame, each) for each in nodes.walk(node.body) if type(each) is nodes.Name)
    frame.expose(*(each for each in (*named, frame.this) if type(each) is Place))
    return Place(Outside("a block's value", value_type(frame, value), value, ANYWHERE, None))


@evaluates(nodes.Discard)
def _discard(frame: Frame, node: nodes.Discard) -> Value:
    if local_named(frame, node.name) is None and declared_value(frame, node.name) is None:
        frame.instance.escaped.add(name := node.name.parts[-1])
        frame.lose_sight(
            "unresolved-call", f"{name} follows, which may be a macro that is out of sight", node.line, name
        )
        return 0
    return frame.evaluate(node.name)


def _as_statement(frame: Frame, node: nodes.Node | None) -> Value:
    if node is not None:
        frame.evaluate(node)
        frame.end_expression()
    return 0


@evaluates(nodes.If)
def _if(frame: Frame, node: nodes.If) -> Value:
    if frame.program.kernels and frame.program.kernels.run_if(frame, node):
        return 0
    test = holds(frame, node.condition)
    if frame.temporaries:
        frame.end_expression()
    if test is TRUE or test is FALSE:
        return _as_statement(frame, node.then if test is TRUE else node.otherwise)
    arms = [(test, partial(_as_statement, frame, node.then)), (~test, partial(_as_statement, frame, node.otherwise))]
    return frame.branch(arms, next_serial())


@evaluates(nodes.Build)
def _build(frame: Frame, node: nodes.Build) -> Value:
    return arithmetic.as_boolean(node.condition)


@evaluates(nodes.Switch)
def _switch(frame: Frame, node: nodes.Switch) -> Value:
    given = frame.locate(node.subject)
    subject = frame.value_of(given)
    subject = (
        frame.value_of(convert(frame, given, INT, frame.entity.lines[0]))
        if type(subject) is Record
        else exact(frame, subject, node.subject)
    )
    frame.end_expression()
    first_local = next_serial()
    matches: list[Condition] = []
    for label, _ in node.arms:
        equal = (
            FALSE
            if label is None
            else frame.truth(frame.or_unknown(arithmetic.binary("==", subject, frame.evaluate(label))))
        )
        matches.append(equal & ~any_of(matches))
    unmatched = ~any_of(matches)
    outer, start = frame.targets, frame.here()
    end = Target(len(frame.cleanups))
    frame.targets = outer | {"break": end}
    falling = Path({}, FALSE, start.store)
    for (label, statements), equal in zip(node.arms, matches, strict=True):
        frame.go_to(start, unmatched if label is None else equal)
        frame.merge([falling, frame.here()], first_local)
        frame.evaluate(statements)
        falling = frame.here()
    frame.go_to(start, FALSE if any(label is None for label, _ in node.arms) else unmatched)
    frame.targets = outer
    frame.merge([*end.arrivals, falling, frame.here()], first_local)
    return 0


@evaluates(nodes.Jump)
def _jump(frame: Frame, node: nodes.Jump) -> Value:
    value = _returned(frame, node.value) if node.value else 0
    frame.end_expression()
    if node.kind in frame.targets:
        frame.leave_for(frame.targets[node.kind], TRUE, value)
    return 0


def _returned(frame: Frame, written: nodes.Node) -> Argument:
    given, of_type, line = frame.locate(written), frame.returns, frame.entity.lines[1]
    if type(given) is int and of_type.span:
        return convert(frame, given, of_type, line)
    value = frame.value_of(given)
    if has_auto(of_type):
        actual = (
            value_type(frame, given)
            if type(given) is Place or type(value) in (Record, Vector)
            else type_of(frame, written)
        )
        of_type = frame.instance.result_type = with_deduced(of_type, actual)
    is_own = type(given) is Place and given.cell.serial >= frame.first_local and type(given.cell) is not Outside
    if of_type.reference and type(given) is Place and not is_own:
        place = bind_reference(frame, given, of_type, line, written)
        cell = place.cell
        if type(cell) is Outside and cell.serial >= frame.first_local:
            # The value that it has by now would end with this call.
            cell = Outside(cell.name, cell.type, frame.load(Place(cell)), cell.reach, cell.key, cell.behind)
        return (
            replace(place, cell=cell) if type(cell) is Outside or cell.serial < frame.first_local else frame.load(place)
        )
    if type(value) is Record and is_own and type(written) is nodes.Name and not of_type.span:
        # The compiler is free to copy and destroy a returned variable, or to do neither.
        if needs_destroying(frame, value.layout.type) or may_run_code(frame, value.layout.type, has_copy_constructor):
            value = copied_unseen(frame, value, "the copy of a returned object", line)
        given, written = value, nodes.Known(value)
    return taken_over(frame, convert(frame, given, plain(of_type), line, written))


@evaluates(nodes.Escape)
def _escape(frame: Frame, node: nodes.Escape) -> Value:
    outer, end = frame.targets, Target(len(frame.cleanups))
    frame.targets = outer | {node.label: end}
    frame.evaluate(node.body)
    frame.targets = outer
    frame.merge([*end.arrivals, frame.here()], next_serial())
    return 0


@evaluates(nodes.Require)
def _require(frame: Frame, node: nodes.Require) -> Value:
    own = len(frame.symbols)
    test = holds(frame, node.condition)
    # An assertion that fails on every path means a misreading, not a program that cannot be built.
    if len(frame.symbols) == own and (test is not FALSE or frame.condition is not TRUE):
        frame.assume(test)
    return 0


@evaluates(nodes.Alias)
def _alias(frame: Frame, node: nodes.Alias) -> Value:
    frame.instance.escaped |= node.named
    frame.locals.names[node.name] = resolve(frame, node.target) if node.target else TypeName(LOCAL + node.name)
    return 0


@evaluates(nodes.Enumerate)
def _enumerate(frame: Frame, node: nodes.Enumerate) -> Value:
    of_type, names = enumeration_type(frame, node), frame.locals.names
    with frame.nested():
        values = enumerate_members(frame, node.members)
    if not of_type.span and outgrow_int(values):
        of_type = replace(of_type, target=UNSIGNED, span=UNSIGNED.span)
    names[node.name] = of_type
    for (name, _), value in zip(node.members, values, strict=True):
        place = names[f"{node.name}::{name}"] = Place(Cell(name, constant(of_type), value))
        names.update({} if node.is_scoped else {name: place})
        frame.constants.update((name, node.name))
    return 0
