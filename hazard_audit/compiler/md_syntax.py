"""The syntax of GCC machine descriptions: forms, vectors, strings and brace blocks."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from hazard_audit.common.errors import UserError

MAX_NESTING = 100


class DescriptionError(UserError):
    """The compiler's sources give no rule table."""


class String(str):
    """The text between double quotes, where a plain `str` is a bare word."""


class Block(String):
    """C++ in braces, with the braces."""


class Form(NamedTuple):
    """`(code operand...)`. `location` is `file:line`."""

    code: str
    operands: list["Node"]
    location: str


Node: TypeAlias = Form | list["Node"] | str

_TOKEN = re.compile(
    r"""(?P<skip>\s+|;[^\n]*|/\*.*?\*/)|"(?P<string>[^"\\]*(?:\\.[^"\\]*)*)"|"""
    r"""(?P<word>(?!/\*)[^\s;"()\[\]{}]+)|(?P<other>.)""",
    re.DOTALL,
)
_IN_BLOCK = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|\\.|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)'|[{}]""", re.DOTALL)
# Any other escape is left for the C++ compiler, as GCC leaves it.
_ESCAPES = {"\\\n": "", "\\\\": "\\", '\\"': '"', "\\'": "'", "\\;": "\\n\\t"}
_CLOSERS = {"(": ")", "[": "]"}


def parse_description(text: str, name: str) -> list[Form]:
    """The top-level forms of one file."""
    top: list[Node] = []
    open_groups: list[tuple[str, str, list[Node]]] = []
    for token, line in _tokens(text, name):
        where = f"{name}:{line}"
        node: Node = token
        if not isinstance(token, String) and token in _CLOSERS:
            if len(open_groups) == MAX_NESTING:
                raise DescriptionError(f"{where}: nested more than {MAX_NESTING} deep")
            open_groups.append((token, where, []))
            continue
        if not isinstance(token, String) and token in _CLOSERS.values():
            if not open_groups or _CLOSERS[open_groups[-1][0]] != token:
                raise DescriptionError(f"{where}: unexpected {token}")
            _, start, items = open_groups.pop()
            node = items if token == "]" else _form(items, start)
        if not open_groups and not isinstance(node, Form):
            raise DescriptionError(f"{where}: expected a definition in parentheses")
        (open_groups[-1][2] if open_groups else top).append(node)
    if open_groups:
        raise DescriptionError(f"{open_groups[0][1]}: this definition never ends; is the file cut off?")
    return [form for form in top if isinstance(form, Form)]


def _form(items: list[Node], location: str) -> Node:
    if not items or not isinstance(items[0], str):
        raise DescriptionError(f"{location}: expected a name after (")
    if len(items) == 1 and isinstance(items[0], String):
        return items[0]  # a string may stand in parentheses
    return Form(items[0], items[1:], location)


def _tokens(text: str, name: str) -> Iterator[tuple[str, int]]:
    position, line = 0, 1
    while token := _TOKEN.match(text, position):
        end = token.end()
        if token["string"] is not None:
            yield String(_unescape(token["string"])), line
        elif token["other"] == "{":
            end = _block_end(text, position, f"{name}:{line}")
            yield Block(_unescape(text[position:end], keep='\\"')), line
        elif token["other"] in ('"', "/", "}"):
            problem = {'"': "this string never ends", "/": "this comment never ends", "}": "unexpected }"}
            raise DescriptionError(f"{name}:{line}: {problem[token['other']]}")
        elif not token["skip"]:
            yield token[0], line
        line += text.count("\n", position, end)
        position = end


def _block_end(text: str, start: int, where: str) -> int:
    depth = 0
    for token in _IN_BLOCK.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    raise DescriptionError(f"{where}: this brace block never ends; is the file cut off?")


def _unescape(text: str, keep: str = "") -> str:
    return re.sub(r"(?s)\\.", lambda found: keep if found[0] == keep else _ESCAPES.get(found[0], found[0]), text)


def walk(node: Node) -> Iterator[Node]:
    """The node and everything inside it."""
    yield node
    if not isinstance(node, str):
        for child in node.operands if isinstance(node, Form) else node:
            yield from walk(child)
