"""Macro definitions and their expansion."""

import re
from collections.abc import Callable
from functools import cache

from msgspec import Struct

from hazard_audit.analysis import limits

TOKEN = re.compile(
    r"""[A-Za-z_$][\w$]*|\.?\d(?:[eEpP][+-]|[\w.'])*|"\d*"|\#\#|\[\[|\]\]|\.\.\.|::|->|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^!=<>]=|\S"""
)
ASM_KEYWORDS = frozenset({"asm", "__asm", "__asm__"})
# These are also enumerators, which no thread changes.
THREAD_WRAPPERS = frozenset({"MATH", "PACK", "UNPACK"})
_DEFINITION = re.compile(r"\w+(?:\(([^()]*)\))?(.*)", re.DOTALL)
_ASM_QUALIFIERS = frozenset({"volatile", "__volatile", "__volatile__", "inline", "goto"})
_SPACE_NOT_WRITTEN = re.compile(r" (?=[./])|(?<=[./%]) |\$\d+")
_PASTE = "\0paste"


class Macro(Struct, frozen=True, cache_hash=True):
    """Without a body the name is undefined."""

    body: str | None
    parameters: tuple[str, ...] | None = None
    variadic: bool = False


NO_MACRO = Macro(None)


class UnclosedCallError(Exception):
    """The text ends inside a macro's arguments."""


@cache
def parse_definition(text: str) -> Macro:
    found = _DEFINITION.match(text)
    if not found:
        return NO_MACRO
    parameter_list, body = found.groups()
    if parameter_list is None:
        return Macro(body.strip())
    names = [each.strip() for each in parameter_list.split(",") if each.strip()]
    variadic = bool(names) and names[-1].endswith("...")
    if variadic:
        names[-1] = names[-1].removesuffix("...").strip() or "__VA_ARGS__"
    return Macro(body.strip(), tuple(names), variadic)


class _EndOfMacro(str):
    """Marks the end of a macro's replacement, after which its name may be expanded again."""

    __slots__ = ()


class _Painted(str):
    """A macro's name met inside its own replacement, which is never expanded."""

    __slots__ = ()


class Expander:
    """Expands one use of a macro. `more` gives the tokens that follow it in the file, and None at the end."""

    def __init__(self, find: Callable[[str], Macro | None], strings: list[str], in_test: bool) -> None:
        self._find, self._strings, self._in_test = find, strings, in_test
        self._open: list[str] = []
        self._budget = limits.MACRO_TOKENS
        self._depth = 0

    def expand(self, tokens: list[str], more: Callable[[bool], str | None] = lambda _: None) -> list[str]:
        """`more(False)` only looks at the next token; `more(True)` also takes it."""
        self._depth += 1
        if self._depth > limits.NESTING:
            raise limits.LimitExceededError("nested macro arguments", limits.NESTING)
        stack, output = tokens[::-1], []

        def following(take: bool) -> str | None:
            while stack and type(stack[-1]) is _EndOfMacro:
                self._open.remove(stack.pop())
            return (stack.pop() if take else stack[-1]) if stack else more(take)

        while stack:
            token = stack.pop()
            self._budget -= 1
            if self._budget < 0:
                raise limits.LimitExceededError("tokens from one macro", limits.MACRO_TOKENS)
            if type(token) is _EndOfMacro:
                self._open.remove(token)
            elif type(token) is _Painted or not (token.isidentifier() or token.startswith("TT")):
                output.append(token)
            elif self._in_test and token == "defined":
                operand = (
                    ["(", *(_parenthesised(following) or ()), ")"] if following(False) == "(" else [following(True)]
                )
                output += [token, *(_Painted(each) for each in operand)]
            elif token in ASM_KEYWORDS:
                output += self._assembly(following)
            elif token in self._open:
                output.append(_Painted(token))
            elif (
                (token in THREAD_WRAPPERS and following(False) != "(")
                or (macro := self._find(token)) is None
                or macro.body is None
                or (macro.parameters is not None and following(False) != "(")
            ):
                output.append(token)
            else:
                inside = [] if macro.parameters is None else _parenthesised(following)
                if inside is None and self._depth == 1 and not self._in_test:
                    raise UnclosedCallError
                replacement = self._substitute(macro, _split(inside, ",")) if inside is not None else ["("]
                self._budget -= len(replacement)
                self._open.append(token)
                stack += [_EndOfMacro(token), *reversed(replacement)]
        self._depth -= 1
        return output

    def _substitute(self, macro: Macro, given: list[list[str]]) -> list[str]:
        if macro.parameters is None and "##" not in (macro.body or ""):
            return TOKEN.findall(macro.body or "")
        names = macro.parameters or ()
        arguments = dict(zip(names, given + [[]] * len(names), strict=False))
        if macro.variadic:
            arguments[names[-1]] = [token for each in given[len(names) - 1 :] for token in (",", *each)][1:]
        body = TOKEN.findall(macro.body or "")
        while macro.variadic and "__VA_OPT__" in body:
            start = body.index("__VA_OPT__")
            rest = iter(body[start + 1 :])
            optional = _parenthesised(lambda _: next(rest, None)) or []  # noqa: B023
            body = [*body[:start], *(optional if arguments[names[-1]] else []), *rest]
        expanded: dict[str, list[str]] = {}
        output: list[str] = []
        for index, token in enumerate(body):
            before, after = body[index - 1] if index else "", body[index + 1 : index + 2]
            if token not in arguments:
                output.append(_PASTE if token == "##" else token)
            elif before == "#":
                self._strings.append(_SPACE_NOT_WRITTEN.sub("", " ".join(arguments[token])))
                output[-1] = f'"{len(self._strings) - 1}"'
            elif before == "##" and output[-2:-1] == [","]:
                output[-2:] = [",", *arguments[token]] if arguments[token] else []
            elif before == "##" or after == ["##"]:
                output += arguments[token] or [""]
            else:
                if token not in expanded:
                    expanded[token] = self.expand(arguments[token])
                output += expanded[token]
                if len(output) > self._budget:
                    raise limits.LimitExceededError("tokens from one macro", limits.MACRO_TOKENS)
        return _pasted(output) if _PASTE in output else output

    def _assembly(self, following: Callable[[bool], str | None]) -> list[str]:
        """GNU inline assembly as a call: `__assembly(template, {outputs}, {inputs})`."""
        while following(False) in _ASM_QUALIFIERS:
            following(True)
        if following(False) != "(":
            return ["__assembly"]
        inside = _parenthesised(following)
        if inside is None:
            raise UnclosedCallError
        tokens = [part for token in self.expand(inside) for part in ((":", ":") if token == "::" else (token,))]
        template, outputs, inputs, *_ = _split([*tokens, ":", ":"], ":")
        output = ["__assembly", "(", *template]
        for section in (outputs, inputs):
            operands = [each[each.index("(") :] for each in _split(section, ",") if "(" in each]
            text = " ".join(token for each in operands for token in (*each, ",")).replace(": :", "::")
            output += [",", "{", text, "}"]
        return [*output, ")"]


def _parenthesised(following: Callable[[bool], str | None]) -> list[str] | None:
    """The tokens inside the parentheses that come next, or None if they never close."""
    following(True)
    inside: list[str] = []
    depth = 1
    while (token := following(True)) is not None:
        depth += (token == "(") - (token == ")")
        if not depth:
            return inside
        inside.append(token)
    return None


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if token == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _pasted(tokens: list[str]) -> list[str]:
    output: list[str] = []
    for index, token in enumerate(tokens):
        if index and tokens[index - 1] == _PASTE and output and token != _PASTE:
            output[-1] += token
        elif token != _PASTE:
            output.append(token)
    return [token for token in output if token]
