"""Tree-sitter's expressions, types and declarators as `syntax` nodes."""

import re
from collections.abc import Callable

from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.source.preprocess.integers import WORD_OPERATORS, parse_literal
from hazard_audit.source.preprocess.lexing import Lexer, SiteMark
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.nodes import Name, Node, Parameter, Type

_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
_UNEVALUATED = (b"noexcept", b"typeid", b"__typeof__")
_HAS_EFFECTS = re.compile(rb"\+\+|--|[^=!<>]=[^=]|(?<!\w)[A-Za-z_]\w*\s*\(")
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


def name_of(tree: Tree) -> Name | None:
    """Without template arguments."""
    if tree.type not in _NAMES:
        return None
    text = text_of(tree)
    while "<" in text and (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return Name(tuple(" ".join(part.split()) for part in text.removeprefix("typename").split("::") if part.strip()))


class ExpressionLowering:
    """`lowered` gathers the sites that made it into the result."""

    def __init__(
        self,
        path: str,
        lexer: Lexer,
        mnemonics: frozenset[str],
        lower_body: Callable[[Tree], Node],
        source_line: Callable[[int], int],
    ) -> None:
        self._source_line = source_line
        self._path, self._lexer, self._mnemonics, self._lower_body = path, lexer, mnemonics, lower_body
        self.lowered: list[SiteMark] = []
        self.depth = 0

    def expression(self, tree: Tree | None) -> Node:
        if tree is None:
            return nodes.Unknown()
        kind = tree.type
        if kind == "number_literal":
            text = text_of(tree)
            number = parse_literal(text.lstrip("+-"))
            if number is None:
                return nodes.Text(text)
            return nodes.Number(-number if text[0] == "-" else number, "unsigned" if "u" in text.lower() else "int")
        if kind in _NAMES:
            return self._name_or_word(tree)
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
                return nodes.Binary(symbol, lower(field("left")), lower(field("right")), line)
            case "parenthesized_expression" | "condition_clause" | "subscript_argument_list":
                inner = tree.named_children
                return lower(inner[0]) if len(inner) == 1 else nodes.Unknown(tuple(map(lower, inner)))
            case "true" | "false" | "null" | "nullptr":
                return nodes.Number(int(kind == "true"), "bool")
            case "unary_expression" | "pointer_expression":
                return nodes.Unary(_operator(tree), lower(field("argument")))
            case "conditional_expression":
                return nodes.Ternary(
                    lower(field("condition")), lower(field("consequence")), lower(field("alternative"))
                )
            case "assignment_expression":
                return nodes.Assign(_operator(tree)[:-1] or None, lower(field("left")), lower(field("right")), line)
            case "update_expression":
                postfix, target = tree.children[0].is_named, lower(field("argument"))
                return nodes.Assign(_operator(tree)[0], target, nodes.Number(1), line, postfix, is_step=True)
            case "field_expression":
                member = field("field")
                name = (self.name(member) if member else None) or Name(("",))
                return nodes.Member(lower(field("argument")), name, _operator(tree) == "->")
            case "subscript_expression":
                return nodes.Index(lower(field("argument")), lower(field("indices")), line)
            case "cast_expression":
                return self._cast(tree)
            case "initializer_list" | "argument_list":
                return self.braces(tree, None)
            case "compound_literal_expression":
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
                return nodes.Spread(sides[0], _operator(tree), *sides[1:2]) if sides else nodes.Unknown()
            case "sizeof_expression":
                return nodes.SizeOf(lower(field("value") or field("type")), "..." in text_of(tree))
            case "compound_statement":
                return self._lower_body(tree)
            case "ERROR":
                return nodes.Broken("parse-error", "code that does not parse follows", line)
            case "new_expression" | "delete_expression":
                unseen = nodes.Broken("unsupported", f"a `{kind.partition('_')[0]}` follows", line)
                return nodes.Unknown((unseen, *map(lower, tree.named_children), unseen))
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
        if written and not declarator and (site := self._site(written, 0)):
            return nodes.Word(site, None, (), line_of(tree))
        return name or nodes.Unknown()

    def _cast(self, tree: Tree) -> Node:
        field = tree.child_by_field_name
        return nodes.Cast(self.type(field("type")), self.expression(field("value")), line_of(tree))

    def _site(self, tree: Tree, operands: int) -> SiteMark | None:
        text = text_of(tree)
        if not text.startswith("TT"):
            return None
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

    def _name_or_word(self, tree: Tree) -> Node:
        if tree.type == "identifier" and (site := self._site(tree, 0)):
            return nodes.Word(site, None, (), line_of(tree))
        return self.name(tree) or nodes.Unknown()

    def name(self, tree: Tree | None) -> Name | None:
        if tree is None:
            return None
        if tree.type in ("struct_specifier", "class_specifier", "enum_specifier", "union_specifier"):
            return self.name(tree.child_by_field_name("name"))
        if tree.type not in _NAMES:
            return None
        text = text_of(tree)
        if text.startswith("decltype") and (constant := _VALUE_OF_TYPE.fullmatch(text)):
            return Name((constant[1],))
        if "<" not in text and " " not in text:
            return Name(tuple(text.removeprefix("::").split("::")), is_global=text.startswith("::"))
        parts: list[str] = []
        arguments = scope_arguments = None
        while tree is not None:
            piece = tree.child_by_field_name("scope") if tree.type == "qualified_identifier" else tree
            if piece is not None and piece.type.startswith("dependent"):
                tree = piece.named_children[-1] if piece is tree else tree.child_by_field_name("name")
                continue
            if piece is not None:
                scope_arguments, arguments = arguments or scope_arguments, None
                if piece.type.startswith("template_"):
                    listed = piece.child_by_field_name("arguments")
                    arguments = tuple(map(self.expression, listed.named_children if listed else ()))
                parts.append(" ".join(text_of(piece.child_by_field_name("name") or piece).split()))
            tree = None if piece is tree else tree.child_by_field_name("name")
        return Name(tuple(parts), arguments, scope_arguments) if parts else None

    def _call(self, tree: Tree) -> Node:
        callee, listed = tree.child_by_field_name("function"), tree.child_by_field_name("arguments")
        if callee is not None and callee.type == "identifier" and callee.text in _UNEVALUATED:
            return nodes.Unknown()
        given = listed.named_children if listed else []
        arguments, line = tuple(map(self.expression, given)), line_of(tree)
        if callee is not None and callee.type == "identifier" and (word := self._word(callee, given, arguments, line)):
            return word
        if callee is not None and callee.type == "template_function" and len(arguments) == 1:
            listed = callee.child_by_field_name("arguments")
            if text_of(callee).startswith(_CASTS) and listed and listed.named_children:
                return nodes.Cast(self.type(listed.named_children[0]), arguments[0], line)
        return nodes.Invoke(self.expression(callee), arguments, line)

    def _word(self, macro: Tree, given: list[Tree], arguments: tuple[Node, ...], line: int) -> Node | None:
        ports = int(text_of(macro).startswith("TT_IP_") and bool(arguments))
        operands, site = arguments[ports:], self._site(macro, len(arguments) - ports)
        if site is None:
            return None
        if operands and isinstance(operands[0], nodes.Number) and not site.in_macro:
            site.first_operand = operands[0].value
        effects = tuple(
            not isinstance(node, (nodes.Number, Name)) and bool(_HAS_EFFECTS.search(each.text or b""))
            for node, each in zip(operands, given[ports:], strict=True)
        )
        word = nodes.Word(site, operands, effects, line)
        return nodes.Binary(",", arguments[0], word, line) if ports else word

    def braces(self, tree: Tree, of_type: Type | None) -> nodes.Braces:
        items, labels = [], []
        for child in tree.named_children:
            designator = child.child_by_field_name("designator") if child.type == "initializer_pair" else None
            labels.append(text_of(designator).lstrip(". ") if designator else None)
            items.append(self.expression(child.child_by_field_name("value") if designator else child))
        return nodes.Braces(tuple(items), tuple(labels), of_type, line_of(tree))

    def type(self, tree: Tree | None) -> Type:
        return self.declared(tree, tree.child_by_field_name("declarator"))[1] if tree else Type()

    def declared(self, declaration: Tree, declarator: Tree | None) -> tuple[Tree | None, Type]:
        """The innermost part of the declarator, which is its name if it has one, and the type that it gets."""
        kinds = set()
        extents: tuple[Node | None, ...] = ()
        while declarator is not None and declarator.type.endswith("_declarator"):
            if declarator.type == "structured_binding_declarator":
                break
            kinds.add(declarator.type.removeprefix("abstract_"))
            if declarator.type == "array_declarator":
                size = declarator.child_by_field_name("size")
                extents = (self.expression(size) if size else None, *extents)
            inner = declarator.child_by_field_name("declarator")
            wrapped = declarator.type in ("reference_declarator", "parenthesized_declarator", "variadic_declarator")
            declarator = inner or (declarator.named_children[-1] if wrapped and declarator.named_children else None)
        qualifiers = {text_of(child) for child in declaration.children if child.type == "type_qualifier"}
        pointer = "pointer_declarator" in kinds or "function_declarator" in kinds
        const = "constexpr" in qualifiers or ("const" in qualifiers and not pointer and "volatile" not in qualifiers)
        name = self.name(declaration.child_by_field_name("type"))
        return declarator, Type(
            name, const, "reference_declarator" in kinds, pointer, "array_declarator" in kinds, extents
        )

    def parameters(self, listed: Tree | None) -> tuple[Parameter, ...]:
        parameters = []
        for tree in listed.named_children if listed else ():
            default = tree.child_by_field_name("default_value") or tree.child_by_field_name("default_type")
            value = self.expression(default) if default else None
            if "type_parameter" in tree.type or tree.type.startswith("template_template"):
                names = [
                    text_of(child)
                    for child in tree.named_children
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
                of_type = Type(reference=text_of(capture).startswith("&"))
                captures.append(nodes.Declare(text_of(name or capture), of_type, self.expression(value), line))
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
            self._lower_body(body) if body else nodes.Compound(()),
            line,
        )


def _operator(tree: Tree) -> str:
    symbol = tree.child_by_field_name("operator")
    return WORD_OPERATORS.get(symbol.type, symbol.type) if symbol else "?"
