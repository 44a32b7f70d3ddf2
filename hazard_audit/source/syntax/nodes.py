"""The part of C++ that the evaluator understands. The `lower_*` modules build it from tree-sitter's trees."""

from typing import Any, Literal

from msgspec import Struct

from hazard_audit.analysis.conditions import Condition
from hazard_audit.source.preprocess.lexing import SiteMark


class Node(Struct, eq=False):
    pass


class Name(Node):
    parts: tuple[str, ...]
    template_arguments: tuple[Node, ...] | None = None
    scope_arguments: tuple[Node, ...] | None = None  # of the class in `Class<...>::member`
    is_global: bool = False  # it starts with `::`


class Type(Struct, frozen=True):
    name: Name | None = None  # None for `auto`, and for what is not worked out
    const: bool = False
    reference: bool = False
    pointer: bool = False
    array: bool = False
    extents: tuple[Node | None, ...] = ()  # of an array, outermost first


class Number(Node):
    value: int
    type: Literal["int", "unsigned", "bool"] = "int"


class Text(Node):
    """A string, or a floating-point number."""

    text: str


class Unary(Node):
    operator: str
    operand: Node


class Binary(Node):
    operator: str
    left: Node
    right: Node
    line: int


class Ternary(Node):
    condition: Node
    if_true: Node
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


class Member(Node):
    owner: Node
    name: Name
    through_pointer: bool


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


class Spread(Node):
    """`pattern...`, or with an operator a fold expression. Of a fold's two sides, either may hold the pack."""

    pattern: Node
    operator: str | None = None
    other_side: Node | None = None


class SizeOf(Node):
    operand: Node | None
    of_pack: bool


class Word(Node):
    """A use of `TTI_X`, `TT_X` or `TT_OP_X`. `has_effects` says which operands must be evaluated even if unused."""

    site: SiteMark
    operands: tuple[Node, ...] | None
    has_effects: tuple[bool, ...]
    line: int


class Build(Node):
    """The test of an `#if`."""

    condition: Condition


class Known(Node):
    """A value that has been evaluated already."""

    value: Any


class Conversion(Node):
    """An object, evaluated already, where a number is wanted."""

    value: Any


class Unknown(Node):
    """An expression whose value is not worked out, though its parts are evaluated."""

    parts: tuple[Node, ...] = ()


class Broken(Node):
    reason_code: Literal["parse-error", "unsupported", "limit"]
    detail: str
    line: int


class Parameter(Struct, frozen=True):
    name: str
    type: Type
    default: Node | None = None
    is_pack: bool = False
    is_type: bool = False


class Lambda(Node):
    template_parameters: tuple[Parameter, ...]
    parameters: tuple[Parameter, ...]
    captures: tuple["Declare", ...]
    copied: tuple[str, ...] | None  # None: all but the `shared` ones
    shared: tuple[str, ...]
    body: Node
    line: int


class Declare(Node):
    name: str
    type: Type
    value: Node | None
    line: int
    is_static: bool = False


class Unpack(Node):
    """A structured binding."""

    names: tuple[str, ...]
    value: Node
    by_reference: bool = False


class Alias(Node):
    name: str
    target: Name | None


class Enumerate(Node):
    """An enum declared inside a function."""

    name: str
    members: tuple[tuple[str, Node | None], ...]


class Compound(Node):
    statements: tuple[Node, ...]
    scoped: bool = True


class Discard(Node):
    """A name on its own as a statement: harmless for a variable, but an unexpanded macro may issue anything."""

    name: Name
    line: int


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


class RangeLoop(Node):
    variable: "Declare | Unpack"  # its value is left to each pass
    values: Node
    body: Node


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
