"""The type of an expression. Values do not carry theirs, so it is worked out only where it makes a difference."""

from msgspec.structs import replace

from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import (
    BOOL,
    INT,
    INT_SPAN,
    UNSIGNED,
    UNSIGNED_SPAN,
    common_type,
    constant,
    decayed,
    named,
    plain,
    pointer_to,
    promoted,
)
from hazard_audit.source.evaluate.classes import field_type
from hazard_audit.source.evaluate.entities import constant_type, local_named
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.scopes import TypeOf, depends_on_arguments, look_up, resolve, type_declared_by
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    UNRESOLVED,
    Argument,
    Arguments,
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Place,
    Pointer,
    Record,
    TypeName,
    Value,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity, Enumerator, Variable

_TESTS = frozenset({*arithmetic.COMPARISONS, "&&", "||"})


def type_of(frame: Frame, node: nodes.Node) -> TypeName:
    """That of a call is known once the call has been evaluated."""
    if type(node) is nodes.Name:
        return _name_type(frame, node)
    if type(node) is nodes.Number:
        return named(node.type)
    if node in frame.types:
        return frame.types[node]
    match node:
        case nodes.Binary():
            return BOOL if node.operator in _TESTS else operation_type(frame, node)
        case nodes.Cast():
            return resolve(frame, node.type)
        case nodes.Braces() if node.type:
            return resolve(frame, node.type)
        case nodes.Unary(operator="!"):
            return BOOL
        case nodes.Unary(operator="&"):
            return pointer_to(type_of(frame, node.operand))
        case nodes.Unary(operator="*"):
            return target_of(type_of(frame, node.operand))
        case nodes.Unary():
            return promoted(type_of(frame, node.operand))
        case nodes.Index():
            return target_of(type_of(frame, node.owner))
        case nodes.Member():
            owner = type_of(frame, node.owner)
            owner = target_of(owner) if node.through_pointer else owner
            field = field_type(frame, owner, node.name.parts[-1])
            return replace(field, const=field.const or owner.const, volatile=field.volatile or owner.volatile)
        case nodes.Assign():
            return type_of(frame, node.target)
        case nodes.Ternary():
            one, other = type_of(frame, node.if_true or node.condition), type_of(frame, node.if_false)
            return one if plain(one) == plain(other) or one.target or one.of else common_type(one, other)
        case nodes.Text():
            is_float = node.text.endswith("f")
            text = TypeName("[]", target=constant(named("char")))
            return named("float" if is_float else "double") if node.is_number else text
        case nodes.SizeOf() | nodes.Word():
            return UNSIGNED
        case nodes.Known():
            return node.type or value_type(frame, node.value)
    return ANY_TYPE


def target_of(of_type: TypeName) -> TypeName:
    if of_type.target is None:
        return ANY_TYPE if of_type.is_known else of_type
    return constant(of_type.target) if of_type.const and of_type.name != "*" else of_type.target


def operation_type(frame: Frame, node: nodes.Binary) -> TypeName:
    """What the operands are converted to."""
    if node.operator == ",":
        return type_of(frame, node.right)
    left = type_of(frame, node.left)
    if left.name in ("*", "[]"):
        return decayed(left) if type_of(frame, node.right).name not in ("*", "[]") else INT
    return promoted(left) if node.operator in ("<<", ">>") else common_type(left, type_of(frame, node.right))


def _name_type(frame: Frame, name: nodes.Name) -> TypeName:
    bound = local_named(frame, name)
    if bound is not None:
        return value_type(frame, bound)
    if frame.this and name.parts == ("this",):
        return pointer_to(frame.type_at(frame.this))
    if frame.owner or depends_on_arguments(frame, name):
        return _declared_type(frame, name)
    return frame.program.memo.get(
        ("type of", frame.entity, name.parts, name.opened), lambda: _declared_type(frame, name)
    )


def _declared_type(frame: Frame, name: nodes.Name) -> TypeName:
    options = look_up(frame, name)
    first = dict.fromkeys(found[0] for _, found in options if found) if isinstance(options, list) else {}
    types = {_type_of_entity(frame, *each) for each in first}
    return UNRESOLVED if len(types) > 1 else next(iter(types), ANY_TYPE)


def _type_of_entity(frame: Frame, entity: Entity, owner: TypeName | None) -> TypeName:
    if isinstance(entity, Enumerator):
        return type_declared_by(frame, ((entity.enumeration, owner),), None) or ANY_TYPE
    if isinstance(entity, Variable):
        of_type = constant_type(frame, entity, owner)
        is_field = entity.owner and not entity.declaration.is_static
        return constant(of_type) if is_field and frame.this and frame.this.const else of_type
    return ANY_TYPE


def value_type(frame: Frame, value: Argument) -> TypeName:
    if type(value) is Place:
        of_type = frame.type_at(value)
        return of_type if of_type.name else value_type(frame, frame.load(value))
    if type(value) is Record:
        return value.layout.type
    if type(value) is Pointer:
        return pointer_to(frame.type_at(value.place))
    if type(value) is Callee or type(value) is Closure:
        return TypeName("()")
    return frame.program.objects.get(value, ANY_TYPE) if type(value) is Term else ANY_TYPE


def as_declared(frame: Frame, given: Argument, written: nodes.Node) -> Argument:
    """A constant is evaluated to its value. For an object, it matters that it is `const`."""
    has_objects = type(given) is Record or (type(given) is Array and Record in map(type, given.items[:1]))
    if not has_objects or not (of_type := type_of(frame, written)).const:
        return given
    return Place(Cell("a constant", constant(given.layout.type) if type(given) is Record else of_type, given))


def argument_type(frame: Frame, arguments: Arguments, index: int) -> TypeName:
    value = arguments.values[index]
    written = arguments.written[index] if index < len(arguments.written) else None
    of_type = value_type(frame, value) if written is None or type(value) in (Place, Callee, Closure) else ANY_TYPE
    if not of_type.name and written is not None:
        of_type = type_of(frame, written)
    return of_type if of_type.name else value_type(frame, value)


@evaluates(TypeOf)
def _type_of(frame: Frame, node: TypeOf) -> Value:
    operand = node.operand
    of_type = type_of(frame, operand)
    if type(operand) is nodes.Name:
        bound = local_named(frame, operand)
        count = frame.references.get((operand.parts[-1], bound.cell), 0) if type(bound) is Place else 0
    else:
        count = int(type(operand) is not nodes.Member and is_written_as_lvalue(operand) is True)
    return replace(of_type, reference=count) if count and of_type.name else of_type


def is_written_as_lvalue(node: nodes.Node) -> bool | None:
    """None where the form of the expression does not tell."""
    match node:
        case nodes.Binary(operator=","):
            return is_written_as_lvalue(node.right)
        case nodes.Ternary():
            arms = {is_written_as_lvalue(each) for each in (node.if_true or node.condition, node.if_false)}
            return False if False in arms else None if None in arms else True
        case nodes.Assign():
            return not node.yields_old
        case nodes.Cast():
            return node.type.reference == 1
        case nodes.Name() | nodes.Member() | nodes.Index() | nodes.Unary(operator="*"):
            return True
    return None if isinstance(node, (nodes.Invoke, nodes.Known)) else False


def exact(frame: Frame, value: Value, node: nodes.Node) -> Value:
    """An unsigned sum of unknowns is kept without its wrap-around, so that it keeps its identity. This adds that."""
    if type(value) is Term:
        (atom, factor), *others = value.parts
        if not others and factor == 1 and not value.constant and atom.low >= 0 and atom.high <= UNSIGNED_SPAN[1]:
            return value
    elif type(value) is not Choice:
        return value
    if arithmetic.is_within(value, 0, INT_SPAN[1]):
        return value
    span = type_of(frame, node).span
    return value if span is None or span[0] else wrapped(frame, value, span)


def wrapped(frame: Frame, value: Value, span: tuple[int, int]) -> Value:
    result = arithmetic.wrap(value, *span)
    if result is value:
        return value
    return (
        frame.vague("a value that may have wrapped", *span)
        if result is None
        else frame.or_unknown(frame.settled(result))
    )
