"""The part of C++ that the evaluator understands. The `lower_*` modules build it from tree-sitter's trees."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from hazard_audit.analysis.conditions import Condition
from hazard_audit.source.preprocess.lexing import SiteMark


class Node(Struct, eq=False):
    pass


# The namespaces that the `using` directives of the blocks around a name draw on, each with the builds that have it.
Opened = tuple[tuple[tuple[str, ...], Condition], ...]


class Name(Node):
    parts: tuple[str, ...]
    template_arguments: tuple[Node, ...] | None = None
    prefix: "Name | None" = None  # all but the last part, if that has template arguments in it
    is_global: bool = False  # it starts with `::`
    is_imported: bool = False  # only its last part is written, after a `using` declaration
    is_bracketed: bool = False  # as a callee, so its arguments' namespaces are not searched
    opened: Opened = ()
    stands_in: tuple[str, ...] | None = None  # in the type before `Scope::name`, the scope outside `Scope`

    @property
    def qualifier(self) -> "Name":
        """All but the last part."""
        return self.prefix or replace(self, parts=self.parts[:-1], template_arguments=None, is_imported=False)


class Type(Struct, frozen=True):
    """`const` and `volatile` are those of the named type, so of what a pointer leads to."""

    name: Name | None = None  # None for `auto`, and for what is not worked out
    const: bool = False
    reference: int = 0  # the number of `&`
    pointer: int = 0  # the number of `*`
    extents: tuple[Node | None, ...] = ()  # of an array, outermost first
    volatile: bool = False
    is_fixed: bool = False  # the variable itself cannot change
    is_function: bool = False  # or a pointer to one
    of: Node | None = None  # the operand of `decltype`
    bits: Node | None = None  # the width of a bit-field


class TypeId(Node):
    """A type where a value could stand too, if it is more than a name."""

    type: Type


class Number(Node):
    value: int
    type: str = "int"


class Text(Node):
    """A string, or a floating-point number."""

    text: str
    is_number: bool = False


class Unary(Node):
    operator: str
    operand: Node


class Binary(Node):
    operator: str
    left: Node
    right: Node
    line: int
    effects: tuple[bool, ...] = ()  # which sides have any, if C++ leaves their order open and it may matter


class Ternary(Node):
    condition: Node
    if_true: Node | None  # None in `a ?: b`
    if_false: Node


class Assign(Node):
    operator: str | None  # the `+` of `+=` and `++`
    target: Node
    value: Node
    line: int
    yields_old: bool = False
    is_step: bool = False  # `++` or `--`


class Invoke(Node):
    callee: Node
    arguments: tuple[Node, ...]
    line: int
    is_statement: bool = False  # its value is not used
    effects: tuple[bool, ...] = ()  # which arguments have any, if their order may matter


class Member(Node):
    owner: Node
    name: Name
    through_pointer: bool
    is_static: bool = False  # written `decltype(owner)::name`


class Index(Node):
    owner: Node
    index: Node
    line: int


class Cast(Node):
    type: Type
    operand: Node
    line: int


class Braces(Node):
    items: tuple[Node, ...]
    labels: tuple[str | None, ...]
    type: Type | None = None
    line: int = 0
    is_list: bool = True  # in braces, not in round brackets


class Spread(Node):
    """`pattern...`, or with an operator a fold expression. Of a fold's two sides, either may hold the pack."""

    pattern: Node
    operator: str | None = None
    other_side: Node | None = None
    starts_with_dots: bool = False


class SizeOf(Node):
    operand: Node | None
    of_pack: bool


class Word(Node):
    """A use of `TTI_X`, `TT_X` or `TT_OP_X`. `effects` says which operands have any."""

    site: SiteMark
    operands: tuple[Node, ...] | None
    effects: tuple[bool, ...]
    line: int


class Declaring(Struct, eq=False):
    """An `#if` whose arms declare something, with the rest of its block, as they are written."""

    arms: list[tuple[Condition, list[Node]]]
    rest: list[Node]


class Build(Node):
    """The test of an `#if`."""

    condition: Condition
    of: Declaring | None = None


class Known(Node):
    """A value or a place that has been evaluated already."""

    value: Any
    type: Any = None


class Unknown(Node):
    """An expression whose value is not worked out, though its parts are evaluated."""

    parts: tuple[Node, ...] = ()


class Free(Node):
    """Any value at all."""


class Broken(Node):
    reason_code: Literal["parse-error", "unsupported", "limit"]
    detail: str
    line: int
    is_implicit: bool = False


class Parameter(Struct, frozen=True):
    name: str
    type: Type
    default: Node | None = None
    is_pack: bool = False
    is_type: bool = False

    @property
    def is_auto(self) -> bool:
        return not (self.is_type or self.type.name or self.type.of)


class Lambda(Node):
    template_parameters: tuple[Parameter, ...]
    parameters: tuple[Parameter, ...]
    captures: tuple["Declare", ...]
    copied: tuple[str, ...] | None  # None: all but the `shared` ones
    shared: tuple[str, ...]
    body: Node
    line: int
    returns: Type = Type()
    is_mutable: bool = False
    copies_this: bool = False
    named: frozenset[str] = frozenset()  # every word in it

    @property
    def is_generic(self) -> bool:
        return bool(self.template_parameters) or any(each.type.name is None for each in self.parameters)


class Declare(Node):
    name: str
    type: Type
    value: Node | None
    line: int
    is_static: bool = False
    is_constexpr: bool = False
    is_extern: bool = False
    or_else: Node | None = None  # what `a * b;` is if `a` names no type


class Unpack(Node):
    """A structured binding."""

    names: tuple[str, ...]
    value: Node
    by_reference: bool = False


class Alias(Node):
    """Without a target, a type that is not followed."""

    name: str
    target: Type | None
    named: frozenset[str] = frozenset()  # the words of such a class, whose methods may call any of them


class Enumerate(Node):
    """An enum declared inside a function."""

    name: str
    members: tuple[tuple[str, Node | None], ...]
    base: Name | None = None
    is_scoped: bool = False


class Compound(Node):
    statements: tuple[Node, ...]
    scoped: bool = True


class Block(Node):
    """A statement expression."""

    body: Node


class Discard(Node):
    """A name on its own as a statement: harmless for a variable, but an unexpanded macro may issue anything."""

    name: Name
    line: int


class Vexing(Node):
    """A statement that is a declaration if `head` names a type."""

    head: Name
    statement: Node
    declared: list[Declare]  # a list, which `walk` passes over


class If(Node):
    condition: Node
    then: Node
    otherwise: Node | None


class Loop(Node):
    """`counter` is set if only the loop's head uses that variable and nothing leaves the body early."""

    condition: Node | None
    step: Node | None
    body: Node
    tests_first: bool
    counter: str | None
    period: int  # how many passes it takes the body's `i & 1` or `i % 4` to repeat
    line: int = 0  # 0 for one that is not written as a loop


class RangeLoop(Node):
    variable: "Declare | Unpack"  # its value is left to each pass
    values: Node
    body: Node
    line: int


class Switch(Node):
    subject: Node
    arms: tuple[tuple[Node | None, Node], ...]  # the label, None for `default`, and the statements after it


class Jump(Node):
    kind: str  # `return`, `break`, `continue`, or the label of an `Escape`
    value: Node | None = None


class Escape(Node):
    """Statements that a `goto` may leave, for the label at their end."""

    label: str
    body: Node


class Require(Node):
    """A `static_assert`: no program is built in which it fails."""

    condition: Node


def declaring_end(statements: list[Node]) -> Declaring | None:
    """Such an `#if` takes in the rest of its block, so it is always the last statement."""
    last = statements[-1] if statements else None
    first = last.statements[0] if type(last) is Compound and last.statements and not last.scoped else None
    return first.condition.of if type(first) is If and type(first.condition) is Build else None


def walk(node: object) -> Iterator[Node]:
    """The node and all those inside it, in the order in which they are written."""
    todo = [node]
    seen: set[Node] = set()  # the arms of an `#if` share the statements after it
    while todo:
        part = todo.pop()
        if isinstance(part, Node):
            if part in seen and type(part) is not Name:
                continue
            seen.add(part)
            yield part
        if type(part) is tuple:
            todo += part[::-1]
        elif isinstance(part, (Node, Type, Parameter)) and type(part) is not Known:
            todo += [each for each in astuple(part)[::-1] if isinstance(each, (Struct, tuple))]
