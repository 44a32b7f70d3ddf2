"""Evaluates blocks, branches and jumps."""

from functools import partial

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.entities import binding_of, declared_value, enumerate_members
from hazard_audit.source.evaluate.frame import Frame, Locals, Path, Target, evaluates
from hazard_audit.source.evaluate.lifetimes import end_temporary, note_copy
from hazard_audit.source.evaluate.typing_rules import resolve_type
from hazard_audit.source.evaluate.values import Record, TypeName, Value, next_serial
from hazard_audit.source.syntax import nodes


@evaluates(nodes.Compound)
def _compound(frame: Frame, node: nodes.Compound) -> Value:
    outer, open_cleanups = frame.locals, len(frame.cleanups)
    if node.scoped:
        frame.locals = Locals(outer)
    value: Value = 0
    steps = 0
    for statement in node.statements:
        if not frame.flow.frontier:
            break
        steps += 1
        value = frame.evaluate(statement)
    frame.count_steps(steps)
    while node.scoped and len(frame.cleanups) > open_cleanups:
        frame.cleanups.pop()()
    frame.locals = outer
    return value


@evaluates(nodes.Discard)
def _discard(frame: Frame, node: nodes.Discard) -> Value:
    if binding_of(frame, node.name) is None and declared_value(frame, node.name) is None:
        name = node.name.parts[-1]
        frame.lose_sight(
            "unresolved-call", f"{name} follows, which may be a macro that is out of sight", node.line, name
        )
        return 0
    return frame.evaluate(node.name)


def _as_statement(frame: Frame, node: nodes.Node | None) -> Value:
    if node is not None:
        frame.evaluate(node)
    return 0


@evaluates(nodes.If)
def _if(frame: Frame, node: nodes.If) -> Value:
    holds = frame.truth(frame.evaluate(node.condition))
    if holds is TRUE or holds is FALSE:
        return _as_statement(frame, node.then if holds is TRUE else node.otherwise)
    arms = [(holds, partial(_as_statement, frame, node.then)), (~holds, partial(_as_statement, frame, node.otherwise))]
    return frame.branch(arms, next_serial())


@evaluates(nodes.Build)
def _build(frame: Frame, node: nodes.Build) -> Value:
    return arithmetic.as_boolean(node.condition)


@evaluates(nodes.Switch)
def _switch(frame: Frame, node: nodes.Switch) -> Value:
    subject, first_local = frame.evaluate(node.subject), next_serial()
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
    value = frame.evaluate(node.value) if node.value else 0
    if type(value) is Record and not isinstance(node.value, (nodes.Braces, nodes.Invoke)):
        # The compiler is free to copy and destroy a returned variable, or to do neither.
        note_copy(frame, value, frame.entity.lines[1])
        end_temporary(frame, value, frame.entity.lines[1])
    if node.kind in frame.targets:
        frame.leave_for(frame.targets[node.kind], TRUE, value)
    return 0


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
    holds = frame.truth(frame.evaluate(node.condition))
    # An assertion that fails on every path means a misreading, not a program that cannot be built.
    if len(frame.symbols) == own and (holds is not FALSE or frame.condition is not TRUE):
        frame.assume(holds)
    return 0


@evaluates(nodes.Alias)
def _alias(frame: Frame, node: nodes.Alias) -> Value:
    frame.locals.names[node.name] = resolve_type(frame, node.target)
    return 0


@evaluates(nodes.Enumerate)
def _enumerate(frame: Frame, node: nodes.Enumerate) -> Value:
    values = enumerate_members(frame, node.members)
    frame.locals.names[node.name] = TypeName("int")
    frame.locals.names.update(
        {f"{node.name}::{name}": value for (name, _), value in zip(node.members, values, strict=True)}
    )
    return 0
