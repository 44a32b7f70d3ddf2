"""Tree-sitter's expressions, types and declarators as `syntax` nodes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace
from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.source.preprocess.integers import WORD_OPERATORS, parse_literal
from hazard_audit.source.preprocess.lexing import Lexer, SiteMark
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.nodes import Name, Node, Parameter, Type
from hazard_audit.source.syntax.usings import GLOBAL

_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
_UNEVALUATED = ("noexcept", "typeid", "__typeof__")
_SEQUENCED = (",", "&&", "||", "<<", ">>")
_PLAIN_NAMES = frozenset(["identifier", "type_identifier", "field_identifier", "primitive_type", "this"])
_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")
_PASTED_SITE = re.compile(r"(TTI|TT_OP|TT)_(?:IP_)?(\w+)")
# An `integral_constant` is evaluated as its value.
_VALUE_OF_TYPE = re.compile(r"decltype\s*\(\s*(\w+)\s*\)\s*::\s*value")
_NAMES = frozenset(
    [
        "identifier",
        "type_identifier",
        "field_identifier",
        "namespace_identifier",
        "qualified_identifier",
        "template_function",
        "template_type",
        "template_method",
        "dependent_name",
        "dependent_type",
        "primitive_type",
        "sized_type_specifier",
        "this",
        "destructor_name",
        "operator_name",
    ]
)


def text_of(tree: Tree) -> str:
    return (tree.text or b"").decode(errors="replace")


def line_of(tree: Tree) -> int:
    """In the preprocessed text. `ParsedFile.line` gives the one in the source."""
    return tree.start_point[0]


def names_in(tree: Tree) -> frozenset[str]:
    return frozenset(map(bytes.decode, words_of(tree.text or b"")))


def nameless(specifier: Tree) -> str:
    """What a class without a name goes by."""
    return f"the class at {specifier.start_byte}"


def spelled(name: str) -> str:
    """With a space only between two words."""
    return _NEEDLESS_SPACE.sub("", " ".join(name.split()))


def name_of(tree: Tree) -> Name | None:
    """Without template arguments."""
    if tree.type not in _NAMES:
        return None
    text = text_of(tree)
    while "<" in text and (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return Name(tuple(spelled(part) for part in text.removeprefix("typename").split("::") if part.strip()))


class ExpressionLowering(ABC):
    """`lowered` gathers the sites that made it into the result."""

    def __init__(
        self,
        path: str,
        lexer: Lexer,
        mnemonics: frozenset[str],
        source_line: Callable[[int], int],
    ) -> None:
        self._source_line = source_line
        self._path, self._lexer, self._mnemonics = path, lexer, mnemonics
        self.lowered: list[SiteMark] = []
        self.depth = 0
        self.short_names: dict[str, tuple[str, ...]] = {}  # from the `using` declarations of the blocks around
        self.opened: nodes.Opened = ()
        self.stands_in: tuple[str, ...] | None = None

    @abstractmethod
    def statement(self, tree: Tree | None) -> Node: ...

    def expression(self, tree: Tree | None) -> Node:
        if tree is None:
            return nodes.Unknown()
        kind = tree.type
        if kind == "number_literal":
            return _number(tree.text or b"")
        if kind in _NAMES:
            return self._name_or_word(tree, kind)
        self.depth += 1
        try:
            if self.depth > limits.NESTING:
                raise limits.LimitExceededError("levels of nesting", limits.NESTING)
            return self._compound_expression(tree, kind)
        finally:
            self.depth -= 1

    def _compound_expression(self, tree: Tree, kind: str) -> Node:
        field, lower, line = tree.child_by_field_name, self.expression, line_of(tree)
        match kind:
            case "call_expression":
                return self._call(tree)
            case "binary_expression" | "comma_expression":
                symbol = "," if kind == "comma_expression" else _operator(tree)
                left, right = lower(field("left")), lower(field("right"))
                effects = () if symbol in _SEQUENCED else _unordered_effects((left, right))
                return nodes.Binary(symbol, left, right, line, effects)
            case "parenthesized_expression" | "condition_clause" | "subscript_argument_list":
                inner = tree.named_children
                return lower(inner[0]) if len(inner) == 1 else nodes.Unknown(tuple(map(lower, inner)))
            case "true" | "false" | "null" | "nullptr":
                return nodes.Number(int(kind == "true"), "bool" if kind in ("true", "false") else "nullptr_t")
            case "unary_expression" | "pointer_expression":
                return nodes.Unary(_operator(tree), lower(field("argument")))
            case "conditional_expression":
                then = field("consequence")
                return nodes.Ternary(lower(field("condition")), then and lower(then), lower(field("alternative")))
            case "assignment_expression":
                return nodes.Assign(_operator(tree)[:-1] or None, lower(field("left")), lower(field("right")), line)
            case "update_expression":
                postfix, target = tree.children[0].is_named, lower(field("argument"))
                return nodes.Assign(_operator(tree)[0], target, nodes.Number(1), line, postfix, is_step=True)
            case "field_expression":
                member = field("field")
                name = self._written_name(member) or Name(("",))
                if _operator(tree) == ".*":
                    return nodes.Binary(".*", lower(field("argument")), name, line)
                return nodes.Member(lower(field("argument")), name, _operator(tree) == "->")
            case "subscript_expression":
                return nodes.Index(lower(field("argument")), lower(field("indices")), line)
            case "cast_expression":
                return self._cast(tree)
            case "initializer_list" | "argument_list":
                return self.braces(tree, None)
            case "compound_literal_expression" if not text_of(tree).startswith("enum "):
                return self.braces(field("value") or tree, Type(self.name(field("type"))))
            case "type_descriptor":
                return self._type_as_expression(tree)
            case "lambda_expression":
                return self.lambda_(tree)
            case "string_literal" | "concatenated_string":
                numbers = [int(number) for number in re.findall(r'"(\d+)"', text_of(tree))]
                return nodes.Text(
                    "".join(self._lexer.strings[each] for each in numbers if each < len(self._lexer.strings))
                )
            case "parameter_pack_expansion":
                return nodes.Spread(lower(field("pattern")))
            case "fold_expression":
                sides = [lower(side) for side in (field("left"), field("right")) if side and side.type != "..."]
                other, starts_with_dots = sides[1] if len(sides) > 1 else None, tree.children[1].type == "..."
                return nodes.Spread(sides[0], _operator(tree), other, starts_with_dots) if sides else nodes.Unknown()
            case "sizeof_expression":
                return nodes.SizeOf(lower(field("value") or field("type")), "..." in text_of(tree))
            case "compound_statement":
                return nodes.Block(self.statement(tree))
            case "ERROR" | "compound_literal_expression":
                return nodes.Broken("parse-error", "code that does not parse follows", line)
            case "new_expression" | "delete_expression":
                unseen = nodes.Broken("unsupported", f"a `{kind.partition('_')[0]}` follows", line, is_implicit=True)
                return nodes.Unknown((unseen, *map(lower, tree.named_children), unseen))
            case "user_defined_literal":
                return nodes.Invoke(Name((f'operator""{text_of(tree.named_children[-1])}',)), (nodes.Unknown(),), line)
            case "co_await_expression":
                return nodes.Broken("unsupported", "a `co_await` follows", line)
            case "decltype" | "requires_expression" | "alignof_expression" | "noexcept":
                return nodes.Unknown()
        return nodes.Unknown(tuple(map(lower, tree.named_children)))

    def _type_as_expression(self, tree: Tree) -> Node:
        """In a template argument list, a name parses as a type and `f(x)` as a function type."""
        name = self.name(tree.child_by_field_name("type"))
        declarator = tree.child_by_field_name("declarator")
        if name and declarator and declarator.type == "abstract_function_declarator":
            listed = declarator.child_by_field_name("parameters")
            arguments = tuple(self._type_as_expression(each) for each in (listed.named_children if listed else ()))
            return nodes.Invoke(name, arguments, line_of(tree))
        if name and declarator and declarator.type == "abstract_array_declarator":
            if declarator.child_by_field_name("declarator") is None:
                return nodes.Index(name, self.expression(declarator.child_by_field_name("size")), line_of(tree))
            return nodes.Unknown()
        written = tree.child_by_field_name("type")
        if written and not declarator and (site := self._site(written, text_of(written), 0)):
            return nodes.Word(site, None, (), line_of(tree))
        if declarator or tree.named_child_count > 1 or (name is None and b"decltype" in (tree.text or b"")):
            return nodes.TypeId(self.declared(tree, declarator)[1])
        return name or nodes.Unknown()

    def _cast(self, tree: Tree) -> Node:
        field = tree.child_by_field_name
        of_type, operand = self.type(field("type")), self.expression(field("value"))
        if type(operand) is nodes.Assign and (field("value") or tree).type == "assignment_expression":
            # The grammar takes `(int&) x = 1` for a cast of the assignment.
            return replace(operand, target=nodes.Cast(of_type, operand.target, line_of(tree)))
        return nodes.Cast(of_type, operand, line_of(tree))

    def _site(self, tree: Tree, text: str, operands: int) -> SiteMark | None:
        name, _, number = text.partition("$")
        if number.isdigit() and int(number) < len(self._lexer.sites):
            site = self._lexer.sites[int(number)]
        elif (pasted := _PASTED_SITE.fullmatch(name)) and pasted[2] in self._mnemonics:
            site = SiteMark(self._path, self._source_line(line_of(tree)), 1, pasted[1], pasted[2])  # type: ignore[arg-type]
        else:
            return None
        site.operands = operands
        self.lowered.append(site)
        return site

    def _name_or_word(self, tree: Tree, kind: str) -> Node:
        if kind not in _PLAIN_NAMES:
            name = self.name(tree)
            if name and len(name.parts) == 1 and _VALUE_OF_TYPE.fullmatch(text_of(tree)):
                return nodes.Member(name, Name(("value",)), False, is_static=True)
            return name or nodes.Unknown()
        text = text_of(tree)
        if text.startswith("TT") and (site := self._site(tree, text, 0)):
            return nodes.Word(site, None, (), line_of(tree))
        return self._as_meant_here(_plain_name(text))

    def _as_meant_here(self, name: Name) -> Name:
        if self.short_names:
            name = self._in_full(name)
        if not self.opened and self.stands_in is None:
            return name
        prefix = self._as_meant_here(name.prefix) if name.prefix else None
        return replace(name, prefix=prefix, opened=self.opened, stands_in=self.stands_in)

    def _in_full(self, name: Name) -> Name:
        parts = None if name.is_global else self.short_names.get(name.parts[0])
        if parts is None:
            return name
        prefix = self._in_full(name.prefix) if name.prefix else None
        is_global = parts[0] == GLOBAL
        whole = parts[is_global:] + name.parts[1:]
        return Name(whole, name.template_arguments, prefix, is_global, is_imported=len(name.parts) == 1)

    def name(self, tree: Tree | None) -> Name | None:
        name = self._written_name(tree)
        return self._as_meant_here(name) if name else None

    def _written_name(self, tree: Tree | None) -> Name | None:
        if tree is None:
            return None
        kind = tree.type
        if kind in _PLAIN_NAMES:
            return _plain_name(text_of(tree))
        if kind in ("struct_specifier", "class_specifier", "enum_specifier", "union_specifier"):
            return self._written_name(tree.child_by_field_name("name")) or (
                None if kind == "enum_specifier" else Name((nameless(tree),))
            )
        if kind not in _NAMES:
            return None
        text = text_of(tree)
        if text.startswith("decltype") and (constant := _VALUE_OF_TYPE.fullmatch(text)):
            return Name((constant[1],))
        if "<" not in text and len(text.split()) == 1:
            return _plain_name(text)
        if kind == "operator_name":
            return Name((spelled(text),))
        if kind == "sized_type_specifier":
            return Name((" ".join(each for each in text.split() if each not in ("const", "volatile")),))
        name: Name | None = None
        while tree is not None:
            piece = tree.child_by_field_name("scope") if tree.type == "qualified_identifier" else tree
            if piece is not None and piece.type.startswith("dependent"):
                tree = piece.named_children[-1] if piece is tree else tree.child_by_field_name("name")
                continue
            if piece is not None:
                listed = piece.child_by_field_name("arguments") if piece.type.startswith("template_") else None
                arguments = tuple(map(self.expression, listed.named_children)) if listed else None
                part = spelled(text_of(piece.child_by_field_name("name") or piece))
                prefix = name if name and (name.prefix or name.template_arguments is not None) else None
                name = Name((*name.parts, part) if name else (part,), arguments, prefix, text.startswith("::"))
            tree = None if piece is tree else tree.child_by_field_name("name")
        return name

    def _call(self, tree: Tree) -> Node:
        callee, listed = tree.child_by_field_name("function"), tree.child_by_field_name("arguments")
        kind = callee.type if callee is not None else ""
        text = text_of(callee) if callee is not None and kind == "identifier" else ""
        if text in _UNEVALUATED:
            return nodes.Unknown()
        arguments, line = tuple(map(self.expression, listed.named_children if listed else ())), line_of(tree)
        if callee is not None and text.startswith("TT") and (word := self._word(callee, text, arguments, line)):
            return word
        if callee is not None and kind == "template_function" and len(arguments) == 1:
            listed = callee.child_by_field_name("arguments")
            if text_of(callee).partition("<")[0].strip() in _CASTS and listed and listed.named_children:
                return nodes.Cast(self.type(listed.named_children[0]), arguments[0], line)
        called = self.expression(callee)
        if kind == "parenthesized_expression" and type(called) is Name:
            called = replace(called, is_bracketed=True)
        return nodes.Invoke(called, arguments, line, False, _unordered_effects(arguments))

    def _word(self, macro: Tree, text: str, arguments: tuple[Node, ...], line: int) -> Node | None:
        ports = int(text.startswith("TT_IP_") and bool(arguments))
        operands, site = arguments[ports:], self._site(macro, text, len(arguments) - ports)
        if site is None:
            return None
        word = nodes.Word(site, operands, tuple(map(has_effects, operands)), line)
        return nodes.Binary(",", arguments[0], word, line) if ports else word

    def braces(self, tree: Tree, of_type: Type | None) -> nodes.Braces:
        items, labels = [], []
        for child in tree.named_children:
            designator = child.child_by_field_name("designator") if child.type == "initializer_pair" else None
            labels.append(text_of(designator).removeprefix(".").strip() if designator else None)
            items.append(self.expression(child.child_by_field_name("value") if designator else child))
        return nodes.Braces(tuple(items), tuple(labels), of_type, line_of(tree), tree.type != "argument_list")

    def type(self, tree: Tree | None) -> Type:
        return self.declared(tree, tree.child_by_field_name("declarator"))[1] if tree else Type()

    def declared(
        self, declaration: Tree, declarator: Tree | None, until: Tree | None = None
    ) -> tuple[Tree | None, Type]:
        """The innermost part of the declarator, which is its name if it has one, and the type that it gets."""
        written = declaration.child_by_field_name("type")
        between = written.children if written and written.type == "sized_type_specifier" else ()
        qualifiers = [child.text for child in (*declaration.children, *between) if child.type == "type_qualifier"]
        const, volatile = b"const" in qualifiers, b"volatile" in qualifiers
        is_fixed, is_function, references, pointers = const and not volatile, False, 0, 0
        extents: tuple[Node | None, ...] = ()
        while declarator is not None and (kind := declarator.type).endswith("_declarator") and declarator != until:
            kind, inner = kind.removeprefix("abstract_"), declarator.child_by_field_name("declarator")
            if kind == "structured_binding_declarator":
                break
            if kind == "array_declarator":
                size = declarator.child_by_field_name("size")
                extents = (self.expression(size) if size else None, *extents)
            elif kind in ("pointer_declarator", "pointer_type_declarator"):
                pointers, extents = pointers + 1 + len(extents), ()
                is_fixed = any(child.text == b"const" for child in declarator.children)
            elif kind == "reference_declarator":
                references = 1 + (declarator.children[0].type == "&&")
            elif kind == "function_declarator":
                is_function, references, pointers = True, 0, 0
            if inner is None and kind in ("reference_declarator", "parenthesized_declarator", "variadic_declarator"):
                inner = declarator.named_children[-1] if declarator.named_children else None
            declarator = inner
        if b"constexpr" in qualifiers:
            is_fixed, const = True, const or not (pointers or references)
        name, of = self.name(written), None
        if name is None and written is not None and written.type == "decltype":
            operand = written.named_children[0] if written.named_children else None
            of = self.expression(operand)
            if operand and operand.type == "parenthesized_expression":  # no longer the variable's declared type
                of = nodes.Binary(",", nodes.Number(0), of, line_of(operand))
        elif name is None and written is not None and (written.text or b"").startswith(b"decltype"):
            references = 2  # `decltype(auto)` may be a reference
        pointers = pointers or int(is_function)
        return declarator, Type(name, const, references, pointers, extents, volatile, is_fixed, is_function, of)

    def returned(self, function: Tree, declarator: Tree | None, outside: tuple[str, ...] | None = None) -> Type:
        """The return type of a function or a lambda, whose parameters are in that declarator."""
        for child in declarator.named_children if declarator else ():
            if child.type == "trailing_return_type":
                return self.type(child.named_children[0])
        self.stands_in = outside
        return self.declared(function, function.child_by_field_name("declarator"), declarator)[1]

    def parameters(self, listed: Tree | None) -> tuple[Parameter, ...]:
        parameters = []
        for tree in listed.named_children if listed else ():
            default = tree.child_by_field_name("default_value") or tree.child_by_field_name("default_type")
            value = self.expression(default) if default else None
            if "type_parameter" in tree.type or tree.type.startswith("template_template"):
                names = [
                    text_of(child)
                    for child in (
                        tree.named_children[-1] if tree.type.startswith("template_template") else tree
                    ).named_children
                    if child.type == "type_identifier" and child != default
                ]
                parameters.append(Parameter(names[0] if names else "", Type(), value, "variadic" in tree.type, True))
            elif text_of(tree) != "void":
                name, of_type = self.declared(tree, tree.child_by_field_name("declarator"))
                parameters.append(Parameter(text_of(name) if name else "", of_type, value, "variadic" in tree.type))
        return tuple(parameters)

    def lambda_(self, tree: Tree) -> nodes.Lambda:
        field, line = tree.child_by_field_name, line_of(tree)
        declarator, body, listed = field("declarator"), field("body"), field("captures")
        captures, copies_all = [], False
        copied: list[str] = []
        shared: list[str] = []
        for capture in listed.named_children if listed else ():
            if capture.type == "lambda_capture_initializer":
                name, value = capture.child_by_field_name("left"), capture.child_by_field_name("right")
                of_type = Type(reference=int(text_of(capture).startswith("&")))
                captures.append(nodes.Declare(text_of(name or capture), of_type, self.expression(value), line))
                shared += [captures[-1].name] * of_type.reference
            elif capture.type == "identifier":
                (shared if capture.prev_sibling and capture.prev_sibling.type == "&" else copied).append(
                    text_of(capture)
                )
            copies_all |= text_of(capture) == "="
        return nodes.Lambda(
            self.parameters(field("template_parameters")),
            self.parameters(declarator.child_by_field_name("parameters") if declarator else None),
            tuple(captures),
            None if copies_all else tuple(copied),
            tuple(shared),
            self.statement(body) if body else nodes.Compound(()),
            line,
            self.returned(tree, declarator),
            declarator is not None and any(child.text == b"mutable" for child in declarator.children),
            listed is not None and any(child.type == "*" for child in listed.children),
            names_in(tree),
        )


def _unordered_effects(operands: tuple[Node, ...]) -> tuple[bool, ...]:
    """Empty unless one of them has effects and another is more than a number."""
    if sum(type(each) is not nodes.Number for each in operands) < 2:
        return ()
    effects = tuple(map(has_effects, operands))
    return effects if any(effects) else ()


def has_effects(node: Node) -> bool:
    """Whether it is written with a call or an assignment."""
    if type(node) is nodes.Number or type(node) is Name:
        return False
    if type(node) is nodes.Binary:
        return bool(node.effects) or has_effects(node.right) or has_effects(node.left)
    if type(node) is nodes.Cast or type(node) is nodes.Unary:
        return has_effects(node.operand)
    effects = (nodes.Invoke, nodes.Assign, nodes.Braces, nodes.Compound, nodes.Broken)
    return any(isinstance(each, effects) for each in nodes.walk(node))


@lru_cache(maxsize=8192)
def _plain_name(text: str) -> Name:
    return Name(tuple(text.removeprefix("::").split("::")), is_global=text.startswith("::"))


@lru_cache(maxsize=4096)
def _number(written: bytes) -> Node:
    """With the type that it has where `int` and `long` are 32 bits wide."""
    text = written.decode().lower()
    digits = text.lstrip("+-")
    number = parse_literal(digits)
    if number is None:
        return nodes.Text(text, is_number=True)
    suffix, is_decimal = digits[len(digits.rstrip("ulz")) :], digits[0] != "0"
    is_wide = "ll" in suffix or number >> (31 if is_decimal and "u" not in suffix else 32)
    bits, size = (64, "long long") if is_wide else (32, "long" if "l" in suffix else "int")
    if len(written) == 10 and written.startswith(b"0X000000"):
        return nodes.Number(number, "char")  # as the lexer spells it
    if "u" not in suffix and not number >> (bits - 1):
        return nodes.Number(-number if text[0] == "-" else number, size)
    return nodes.Number(-number % (1 << bits) if text[0] == "-" else number, f"unsigned {size}".removesuffix(" int"))


def _operator(tree: Tree) -> str:
    symbol = tree.child_by_field_name("operator")
    return WORD_OPERATORS.get(symbol.type, symbol.type) if symbol else "?"
