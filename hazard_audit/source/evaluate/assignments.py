"""Evaluates assignments: to variables, to memory, and to sfpi's and the hardware's registers."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.decode import instruction_of
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate import arithmetic, core_events, sfpi, words
from hazard_audit.source.evaluate.builtin_types import UNSIGNED_SPAN, plain
from hazard_audit.source.evaluate.classes import has_assignment, may_run_code
from hazard_audit.source.evaluate.conversions import bind_reference, convert, copied_unseen, may_be_an_object
from hazard_audit.source.evaluate.entities import is_ordinary_variable
from hazard_audit.source.evaluate.expressions import overloaded
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.numbers import operate
from hazard_audit.source.evaluate.operators import apply_operator, has_enumeration
from hazard_audit.source.evaluate.places import device_at, is_near_the_port, pointer_to_start
from hazard_audit.source.evaluate.unknowns import global_place
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    ANYWHERE,
    GIVEN,
    Argument,
    Arguments,
    Array,
    Choice,
    Device,
    Outside,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
    next_serial,
)
from hazard_audit.source.syntax import nodes

# Quasar's MOP configuration is a struct. These are the words of its first bank, in order.
_MOP_REGISTERS = [
    f"BANK0_LOOP{name}"
    for name in "0_LEN 1_LEN _START_INSTR0 _END_INSTR0 _END_INSTR1 _INSTR0 _INSTR1 0_LAST_INSTR 1_LAST_INSTR".split()  # noqa: SIM905
]


def _register_named(frame: Frame, node: nodes.Node) -> str | None:
    """The name of sfpi's that an assignment's target starts with."""
    while isinstance(node, (nodes.Index, nodes.Member, nodes.Invoke)):
        node = node.callee if isinstance(node, nodes.Invoke) else node.owner
    if not isinstance(node, nodes.Name):
        return None
    name = node.parts[-1]
    is_named_so = name in ("dst_reg", "l_reg") or name.startswith("vConst")
    return name if is_named_so and not is_ordinary_variable(frame, node) else None


@evaluates(nodes.Assign)
def _assign(frame: Frame, node: nodes.Assign) -> Argument:
    given, written, line = frame.locate(node.value), node.target, node.line
    value = frame.value_of(given)
    if root := _register_named(frame, written):
        return _assign_register(frame, node, root, value)
    if type(written) is nodes.Member and written.name.parts[-1] in _MOP_REGISTERS:
        words.configure_mop(frame, _MOP_REGISTERS.index(written.name.parts[-1]), value, line)
        return value
    target = frame.locate(written)
    if type(written) is nodes.Index and not node.operator:
        core_events.discard_load(frame, line)
    old = frame.value_of(target)
    symbol = node.operator * 2 if node.is_step and node.operator else f"{node.operator or ''}="
    if (
        type(old) is Record
        or (node.operator and type(value) is Record)
        or (symbol in frame.program.additions.enumeration_operators and node not in frame.entity.without_enumerations)
    ):
        operands = Arguments([target, given], line, [written, node.value])
        if node.is_step:
            operands = Arguments([target, *[0] * node.yields_old], line, [written, nodes.Number(0)])
        if node.operator and Record in (type(old), type(value)):
            if (result := overloaded(frame, symbol, operands, node)) is not None:
                return result
            target, value = operands.values[0], value if node.is_step else frame.value_of(operands.values[1])
            old = frame.value_of(target)
        elif (type(old) is Record or has_enumeration(frame, node, operands)) and (
            result := apply_operator(frame, symbol, operands, node)
        ) is not None:
            return result
    if type(old) is Term:
        may_be_an_object(frame, old, f"operator{symbol}", line, even_if_named=node.is_step or node.operator == "<<")
    if type(target) is not Place:
        if type(written) is not nodes.Name:
            return _assign_unseen(frame, value, line)
        target = global_place(frame, "::".join(written.parts), written.parts[-1], ANY_TYPE)
    of_type = frame.type_at(target)
    if node.operator:
        source = nodes.Binary(node.operator, written, node.value, line)
        value = convert(
            frame,
            operate(frame, pointer_to_start(frame, old) if type(old) is Array else old, value, source),
            of_type,
            line,
            source,
        )
    elif type(old) is Vector:
        # Under a predicate the old value is kept in some lanes, so it is read too.
        sfpi.compute(frame, [old, value], line)
        value = Vector(is_float=old.is_float, made_by=value.made_by if isinstance(value, Vector) else None)
    elif type(old) is Record:
        value = _assigned_object(frame, old.layout.type, given, line)
    elif type(old) is Array and may_run_code(frame, of_type, has_assignment):
        value = copied_unseen(frame, given, "the `operator=` of an element", line)
    else:
        if type(value) is Vector and target.cell.reach:
            sfpi.compute(frame, [value], line)
        value = frame.value_of(
            convert(
                frame,
                given if type(value) in (Array, Record) or of_type.name == "*" else value,
                of_type,
                line,
                node.value,
            )
        )
    store(frame, target, value, line)
    return old if node.yields_old else value if target.cell.reach else target


def _assigned_object(frame: Frame, of_type: TypeName, given: Argument, line: int) -> Value:
    """For a class with no `operator=` of its own that takes it."""
    source = bind_reference(frame, given, replace(plain(of_type), const=True, reference=1), line)
    if may_run_code(frame, of_type, has_assignment):
        return copied_unseen(frame, source, "the `operator=` of a base or a member", line)
    return frame.load(source)


def _assign_unseen(frame: Frame, value: Value, line: int) -> Value:
    if type(value) is Vector:
        return sfpi.compute(frame, [value], line)
    frame.expose(value)
    frame.memory_may_change()
    return frame.unknown()


def _assign_register(frame: Frame, node: nodes.Assign, root: str, value: Value) -> Value:
    target, line = node.target, node.line
    if frame.program.kernels:
        frame.program.kernels.host.assigned(frame, node, root, value)
    if root == "dst_reg" and type(target) is nodes.Name:
        sfpi.issue(frame, "INCRWC", line)
    elif root == "dst_reg":
        sfpi.store(
            frame,
            sfpi.arithmetic(frame, node.operator, sfpi.load(frame, line), value, line) if node.operator else value,
            line,
        )
    elif root == "l_reg":
        sfpi.write_register(
            frame, frame.evaluate(target.index) if type(target) is nodes.Index else frame.unknown(), value, line
        )
        return frame.unknown() if node.operator else value
    else:
        sfpi.write_constant(frame, value, line)
    return Vector()


def store(frame: Frame, place: Place, value: Value, line: int) -> None:
    cell = place.cell
    if type(cell) is Outside and cell.reach == ANYWHERE and cell.key:
        pointer, index = cell.key
        if type(pointer) is Device:
            _store_at(frame, pointer, index, value, frame.type_at(place), line)
            return
        if type(pointer) is Choice and any(type(each) is not int for _, each in pointer.options):
            arms = (
                (when, partial(_store_at, frame, each, index, value, frame.type_at(place), line))
                for when, each in pointer.options
            )
            frame.branch(arms, next_serial())
        else:
            _store_at(frame, pointer, index, value, frame.type_at(place), line)
    elif type(cell) is Outside:
        _store_outside(frame, cell, value, frame.type_at(place), line)
    frame.write(place, value)


def _store_outside(frame: Frame, cell: Outside, value: Value, of_type: TypeName, line: int) -> None:
    """A struct may be laid over a device, and a reference or the linker may put a volatile variable at the port."""
    while cell.behind and type(whole := cell.behind[0].cell) is Outside:
        cell = whole
    pointer = cell.key[0] if cell.reach == ANYWHERE and cell.key else None
    if type(pointer) is Device:
        if pointer.kind != "mop_cfg" or frame.program.arch != "qsr":  # whose registers go by their names
            _store_at(frame, pointer, frame.unknown(), value, of_type, line)
    elif of_type.volatile and (cell.reach == GIVEN or _is_a_word(value)):
        _store_at(frame, frame.unknown(), 0, value, of_type, line)


def _is_a_word(value: Value) -> bool:
    return any(type(each) is Instruction for _, each in arithmetic.options_of(value))


def _store_at(frame: Frame, pointer: Value, index: Value, value: Value, of_type: TypeName, line: int) -> Value:
    """What the store does besides changing memory."""
    if type(pointer) is int and type(index) is int and (device := device_at(frame, pointer + 4 * index)):
        pointer, index = device, 0
    if type(pointer) is Device and pointer.kind == "mop_cfg":
        return words.configure_mop(frame, frame.or_unknown(arithmetic.binary("+", pointer.offset, index)), value, line)
    if type(pointer) is Device and pointer.kind == "config":
        return core_events.store_config(frame, frame.or_unknown(arithmetic.binary("+", pointer.offset, index)), line)
    if type(pointer) is Device:
        return words.issue(frame, value, line, pushed=True) if pointer.kind == "instrn_buffer" else 0
    if type(pointer) is Choice or (type(pointer) is int and not is_near_the_port(frame, pointer)):
        return 0
    may_be_the_port = not of_type.is_known or (
        of_type.volatile and of_type.span is not None and of_type.span[1] >> 30 in (1, 3)
    )
    if _is_a_word(value) or (
        may_be_the_port
        and type(value) is int
        and instruction_of(frame.program.arch, value % (UNSIGNED_SPAN[1] + 1), frame.location(line, ""))
    ):
        is_the_port = frame.perhaps()
        frame.branch(
            [(is_the_port, partial(words.issue, frame, value, line, True)), (~is_the_port, lambda: 0)], next_serial()
        )
    elif may_be_the_port and type(value) in (Term, Choice) and not arithmetic.is_within(value, 0, (1 << 24) - 1):
        frame.lose_sight("unresolved-word", "a store follows that may go to the instruction buffer", line, "store")
    return 0
