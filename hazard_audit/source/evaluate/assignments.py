"""Evaluates assignments: to variables, to memory, and to sfpi's and the hardware's registers."""

from hazard_audit.source.evaluate import sfpi, words
from hazard_audit.source.evaluate.expressions import operate
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import invoke_unseen
from hazard_audit.source.evaluate.operators import apply_operator, has_operator, operand
from hazard_audit.source.evaluate.places import forget_arguments, forget_named, place_of, pointer_to_start
from hazard_audit.source.evaluate.typing_rules import convert
from hazard_audit.source.evaluate.values import (
    Array,
    Device,
    Place,
    Pointer,
    Record,
    Value,
    Vector,
    parts_of,
)
from hazard_audit.source.syntax import nodes

_ADDRESSES = {0xFFB80000: Device("mop_cfg"), 0xFFE40000: Device("instrn_buffer")}
# Quasar's MOP configuration is a struct. These are the words of its first bank, in order.
_MOP_REGISTERS = [
    f"BANK0_LOOP{name}"
    for name in "0_LEN 1_LEN _START_INSTR0 _END_INSTR0 _END_INSTR1 _INSTR0 _INSTR1 0_LAST_INSTR 1_LAST_INSTR".split()  # noqa: SIM905
]


def _root_name(node: nodes.Node) -> str:
    while isinstance(node, (nodes.Index, nodes.Member, nodes.Invoke)):
        node = node.callee if isinstance(node, nodes.Invoke) else node.owner
    return node.parts[-1] if isinstance(node, nodes.Name) else ""


@evaluates(nodes.Assign)
def _assign(frame: Frame, node: nodes.Assign) -> Value:
    value = frame.evaluate(node.value)
    place = place_of(frame, node.target)
    if place is None:
        return _assign_elsewhere(frame, node, value)
    old = frame.load(place)
    if type(old) is Record and old.of and (node.operator or has_operator(frame, old, "=")):
        return _assign_object(frame, node, place, value)
    if isinstance(value, Array) and not node.operator and place.cell.type.pointer and not place.path:
        value = pointer_to_start(frame, node.value, value)
    if node.operator:
        value = operate(frame, node.operator, old, value, node.line)
    elif isinstance(old, Vector):
        # Under a predicate the old value is kept in some lanes, so it is read too.
        sfpi.compute(frame, [old, value], node.line)
        value = Vector(is_float=old.is_float, made_by=value.made_by if isinstance(value, Vector) else None)
    elif isinstance(old, Record) and isinstance(value, Array):
        value = Record(old.of, old.names, value.items) if len(value.items) == len(old.items) else frame.scrambled(old)
    frame.write(place, value if place.path else convert(frame, value, place.cell.type))
    return old if node.yields_old else value


def _assign_object(frame: Frame, node: nodes.Assign, place: Place, value: Value) -> Value:
    if node.is_step:
        return apply_operator(frame, f"{node.operator}" * 2, [place, *[0] * node.yields_old], node.line)
    return apply_operator(frame, f"{node.operator or ''}=", [place, value], node.line)


def _assign_elsewhere(frame: Frame, node: nodes.Assign, value: Value) -> Value:
    target, line, root = node.target, node.line, _root_name(node.target)
    if root == "dst_reg":
        if isinstance(target, nodes.Name):
            sfpi.issue(frame, "INCRWC", line)
        else:
            sfpi.store(
                frame,
                operate(frame, node.operator, sfpi.load(frame, line), value, line) if node.operator else value,
                line,
            )
        return Vector()
    if root.startswith("vConst"):
        sfpi.write_constant(frame, value, line)
        return Vector()
    if isinstance(target, nodes.Member) and target.name.parts[-1] in _MOP_REGISTERS:
        words.configure_mop(frame, _MOP_REGISTERS.index(target.name.parts[-1]), value, line)
        return value
    owner: Value = 0
    index: Value = 0
    if isinstance(target, nodes.Index):
        owner, index = frame.evaluate(target.owner), frame.evaluate(target.index)
    elif isinstance(target, nodes.Unary):
        owner = frame.evaluate(target.operand)
    elif isinstance(target, nodes.Member):
        owner, index = frame.evaluate(target.owner), frame.unknown()
    elif not isinstance(target, nodes.Name):
        owner = frame.evaluate(target)
    if type(owner) is Record and isinstance(target, (nodes.Index, nodes.Unary)):
        named = target.owner if isinstance(target, nodes.Index) else target.operand
        return invoke_unseen(frame, "operator=", [operand(frame, named, owner), value], line, "is not looked into")
    device = _ADDRESSES.get(owner) if isinstance(owner, int) else owner
    if isinstance(device, Device) and device.kind == "l_reg":
        sfpi.write_register(frame, index, value, line)
    elif isinstance(device, Device) and device.kind == "instrn_buffer":
        words.issue(frame, value, line, pushed=True)
    elif isinstance(device, Device) and device.kind == "mop_cfg":
        words.configure_mop(frame, index, value, line)
    elif isinstance(value, Vector):
        sfpi.compute(frame, [value], line)
    else:
        forget_named(frame, target)
        forget_arguments(frame, [owner])
        frame.escaped += [part.place.cell for part in parts_of(value) if isinstance(part, Pointer)]
        frame.memory_may_change()
    return frame.unknown() if node.operator else value
