"""The attributes of a machine description: their declarations, and their value on a pattern."""

from collections.abc import Iterable
from typing import NamedTuple

from hazard_audit.compiler.c_values import Scope, all_hold, any_holds, parse_integer, select
from hazard_audit.compiler.md_syntax import Form, Node

_MAX_STEPS = 2000


class Attribute(NamedTuple):
    members: dict[str, int]
    default: Node


class Declarations:
    """`attributes` by name, and the `constants` that the description's C++ can use."""

    def __init__(self, forms: Iterable[Form], iterator_values: Iterable[str]) -> None:
        self.attributes: dict[str, Attribute] = {}
        self.constants: dict[str, int] = {}
        self._enums: dict[str, dict[str, int]] = {}
        for form in forms:
            self._declare(form)
        # Conditions only compare these with each other, so one declared in a file we lack needs only to be distinct.
        for index, value in enumerate(sorted(iterator_values)):
            self.constants.setdefault(value, (1 << 48) + index)

    def _declare(self, form: Form) -> None:
        match form:
            case Form("define_enum" | "define_c_enum", [str(name), list(items)]):
                members = self._enums.setdefault(name, {})
                _add_members(members, items)
                self.constants |= _prefixed(name, members) if form.code == "define_enum" else members
            case Form("define_constants", [list(items)]):
                _add_members(self.constants, items)
            case Form("define_enum_attr", [str(name), str(enum), default]):
                self.attributes[name] = Attribute(self._enums.setdefault(enum, {}), default)
            case Form("define_attr", [str(name), str(values), default]):
                members = {value: index for index, value in enumerate(_comma_list(values)) if value}
                self.attributes[name] = Attribute(members, default)
                self.constants |= _prefixed(name, members)


def _add_members(members: dict[str, int], items: list[Node]) -> None:
    following: int | None = next(reversed(members.values()), -1) + 1
    for item in items:
        match item:
            case Form(name, [str(number)]):
                value = parse_integer(number)
            case str(name):
                value = following
            case _:
                name, value = "", None
        following = None if value is None else value + 1
        if value is not None:
            members[name] = value


def _prefixed(prefix: str, members: dict[str, int]) -> dict[str, int]:
    return {f"{prefix}_{member}".upper(): value for member, value in members.items()}


def _comma_list(text: str) -> list[str]:
    return [value.strip() for value in text.split(",")]


def attribute_set_by(setting: Node) -> str | None:
    """The attribute's name, if the node is one of the three ways to set an attribute."""
    match setting:
        case Form("set_attr" | "set_attr_alternative", [str(name), *_]):
            return name
        case Form("set", [Form("attr", [str(name)]), *_]):
            return name
    return None


class PatternAttributes:
    """The attributes of one alternative of one pattern, on one architecture."""

    def __init__(self, declarations: Declarations, settings: list[Node], scope: Scope) -> None:
        self._attributes = declarations.attributes
        self._settings = settings
        self._scope = scope
        self._steps = 0

    def value(self, name: str) -> int | None:
        """The number of the attribute's member, or a mask of members. None if it cannot be evaluated."""
        self._steps = 0
        try:
            return self._attribute(name)
        except RecursionError:  # attributes defined in terms of each other
            return None

    def _attribute(self, name: str) -> int | None:
        self._steps += 1
        if name not in self._attributes or self._steps > _MAX_STEPS:
            return None
        members = self._attributes[name].members
        values = {self._expression(expression, members) for expression in self._expressions(name)}
        return values.pop() if len(values) == 1 else None

    def _expressions(self, name: str) -> list[Node | None]:
        """More than one if the attribute is set twice. A setting in an unknown form may be about any attribute."""
        found: list[Node | None] = []
        for setting in self._settings:
            if attribute_set_by(setting) not in (name, None):
                continue
            match setting:
                case Form("set_attr", [_, str(values)]):
                    found.append(self._for_alternative([*_comma_list(values)]))
                case Form("set_attr_alternative", [_, list(values)]):
                    found.append(self._for_alternative(values))
                case Form("set", [Form("attr"), expression]):
                    found.append(expression)
                case _:
                    found.append(None)
        default = self._attributes.get(name, Attribute({}, [])).default
        return [default if _is_star(expression) else expression for expression in found or ["*"]]

    def _for_alternative(self, values: list[Node]) -> Node | None:
        index = 0 if len(values) == 1 else self._scope.alternative
        return values[index] if index is not None and index < len(values) else None

    def _expression(self, node: Node | None, members: dict[str, int]) -> int | None:
        match node:
            case str(word) | Form("const_string" | "const_int", [str(word)]):
                return members.get(word, parse_integer(word))
            case Form("symbol_ref", [str(code)]):
                return self._scope.evaluate(code)
            case Form("const", [inner]):
                return self._expression(inner, members)
            case Form("attr", [str(other)]) if other in self._attributes:
                same_members = self._attributes[other].members == members
                return self._attribute(other) if same_members else None
            case Form("if_then_else", [test, chosen, other]):
                return select(self._test(test), self._expression(chosen, members), self._expression(other, members))
            case Form("cond", [list(arms), otherwise]) if len(arms) % 2 == 0:
                value = self._expression(otherwise, members)
                for test, chosen in reversed(list(zip(arms[::2], arms[1::2], strict=True))):
                    value = select(self._test(test), self._expression(chosen, members), value)
                return value
        return None

    def _test(self, node: Node) -> int | None:
        match node:
            case Form("match_test" | "symbol_ref", [str(code)]):
                return self._scope.evaluate(code)
            case Form("const_int", [str(number)]):
                return parse_integer(number)
            case Form("not", [inner]):
                return select(self._test(inner), False, True)
            case Form("and", parts):
                return all_hold([self._test(part) for part in parts])
            case Form("ior", parts):
                return any_holds([self._test(part) for part in parts])
            case Form("eq" | "ne", [left, right]):
                sides = [self._test(left), self._test(right)]
                return None if None in sides else (sides[0] == sides[1]) == (node.code == "eq")
            case Form("eq_attr", [str(name), str(values)]):
                matches = self._is_one_of(name, _comma_list(values.removeprefix("!")))
                return select(matches, False, True) if values.startswith("!") else matches
        return None

    def _is_one_of(self, name: str, words: list[str]) -> bool | None:
        if name == "alternative":
            return str(self._scope.alternative) in words
        if name in self._attributes:
            value, members = self._attribute(name), self._attributes[name].members
            return None if value is None else value in (self._expression(word, members) for word in words)
        # `type` is declared with the rest of RISC-V, so only the word that the pattern gives is known.
        match self._expressions(name):
            case [str(word)]:
                return word in words
        return None


def _is_star(expression: Node | None) -> bool:
    match expression:
        case "*" | Form("const_string", ["*"]):
            return True
    return False
