"""Collects the integer constants, enumerators and macros of simple C++ headers, without a compiler."""

import operator
import re
from collections.abc import Callable, Iterable

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_cpp.language()))
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "~": operator.invert, "!": operator.not_}
_INTEGER_TYPE = re.compile(r"(?:std::)?(u?)int(8|16|32|64)_t|(unsigned)(?: int)?|int")
_Scope = tuple[str, ...]


class NotConstantError(Exception):
    pass


class HeaderConstants:
    def __init__(self, predefined: Iterable[str]) -> None:
        self.constants: dict[str, int] = {}
        self.macros: dict[str, int] = {}
        self.skipped: list[str] = []
        self._predefined = set(predefined)

    def read(self, header: bytes) -> None:
        self._visit(_PARSER.parse(header.replace(b"\\\n", b" ")).root_node, ())

    def _visit(self, node: Node, scope: _Scope) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        match node.type:
            case "function_definition" | "template_declaration":
                pass
            case "namespace_definition" | "struct_specifier" | "class_specifier":
                if body:
                    self._visit(body, (*scope, *_text(name).split("::")) if name else scope)
            case "enum_specifier":
                self._read_enum(node, scope)
            case "preproc_def":
                self._read_macro(_text(name), _text(node.child_by_field_name("value")))
            case "preproc_if" | "preproc_elif" | "preproc_ifdef":
                for child in self._active_children(node):
                    self._visit(child, scope)
            case "declaration" | "field_declaration" if _is_constant(node):
                self._read_constant(node, scope)
            case _:
                for child in node.named_children:
                    self._visit(child, scope)

    def _active_children(self, node: Node) -> list[Node]:
        test, alternative = node.named_children[0], node.child_by_field_name("alternative")
        taken = self._holds(test) != _text(node.children[0]).endswith("ndef")
        if taken:
            return [child for child in node.named_children[1:] if child != alternative]
        return [alternative] if alternative else []

    def _holds(self, test: Node) -> bool:
        if test.type == "identifier":
            return _text(test) in self._predefined or _text(test) in self.macros
        if test.type == "binary_expression":
            left, symbol, right = test.children
            return bool(_BINARY[symbol.type](self._holds(left), self._holds(right)))
        return self._holds(test.named_children[0]) != (test.type == "unary_expression")

    def _read_macro(self, name: str, body: str) -> None:
        tree = _PARSER.parse(f"int x = ({body}\n);".encode()).root_node
        try:
            if not tree.has_error:
                self.macros[name] = self._evaluate(tree.children[0].children[1].children[-1], ())
        except NotConstantError:
            pass  # most such macros are lists or statements

    def _read_enum(self, node: Node, scope: _Scope) -> None:
        name, body = _text(node.child_by_field_name("name")), node.child_by_field_name("body")
        if not name and node.parent and node.parent.type == "type_definition":
            name = _text(node.parent.child_by_field_name("declarator"))
        inner = (*scope, name) if name else scope
        scoped = any(child.type in ("class", "struct") for child in node.children)
        value = -1
        for member in body.named_children if body else ():
            if member.type == "comment":
                continue
            try:
                if member.type != "enumerator":
                    raise NotConstantError
                initializer = member.child_by_field_name("value")
                value = self._evaluate(initializer, inner) if initializer else value + 1
            except NotConstantError:
                self.skipped.append("::".join((*inner, _text(member))))
                return  # the members that follow may count on from this one
            for owner in [inner] if scoped else [inner, scope]:
                self.constants["::".join((*owner, _text(member.child_by_field_name("name"))))] = value

    def _read_constant(self, node: Node, scope: _Scope) -> None:
        declarator, value = node.child_by_field_name("declarator"), node.child_by_field_name("default_value")
        if declarator and declarator.type == "init_declarator":
            declarator, value = declarator.children[0], declarator.children[-1]
        if not (declarator and value and declarator.type.endswith("identifier")):
            return
        name = "::".join((*scope, _text(declarator)))
        try:
            self.constants[name] = _convert(self._evaluate(value, scope), _text(node.child_by_field_name("type")))
        except NotConstantError:
            self.skipped.append(name)

    def _evaluate(self, node: Node, scope: _Scope) -> int:
        parts = [child for child in node.children if child.type != "comment"]
        match node.type:
            case "number_literal":
                digits = _text(node).replace("'", "").rstrip("uUlL")
                try:
                    return int(digits, 8 if re.fullmatch("0[0-7]+", digits) else 0)
                except ValueError:
                    raise NotConstantError from None
            case "true" | "false":
                return int(node.type == "true")
            case "identifier" | "qualified_identifier":
                return self._look_up(_text(node), scope)
            case "parenthesized_expression" | "argument_list" if len(parts) == 3:
                return self._evaluate(parts[1], scope)
            case "unary_expression" if parts[0].type in _UNARY:
                return int(_UNARY[parts[0].type](self._evaluate(parts[1], scope)))
            case "binary_expression" if parts[1].type in _BINARY:
                return int(_BINARY[parts[1].type](self._evaluate(parts[0], scope), self._evaluate(parts[2], scope)))
            case "cast_expression":
                return _convert(self._evaluate(parts[3], scope), _text(parts[1]))
            case "call_expression" if cast := re.fullmatch("static_cast<(.*)>", _text(parts[0])):
                return _convert(self._evaluate(parts[1], scope), cast[1])
        raise NotConstantError

    def _look_up(self, name: str, scope: _Scope) -> int:
        if name in self.macros:
            return self.macros[name]
        for depth in range(len(scope), -1, -1):
            if (qualified := "::".join((*scope[:depth], name))) in self.constants:
                return self.constants[qualified]
        raise NotConstantError


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _is_constant(declaration: Node) -> bool:
    words = {_text(child) for child in declaration.children}
    return bool(words & {"const", "constexpr"}) and (declaration.type == "declaration" or "static" in words)


def _convert(value: int, type_name: str) -> int:
    if type_name in ("float", "double"):
        raise NotConstantError
    integer = _INTEGER_TYPE.fullmatch(type_name)
    if not integer:
        return value
    bits = int(integer[2] or 32)
    value %= 1 << bits
    return value if integer[1] or integer[3] or not value >> (bits - 1) else value - (1 << bits)
