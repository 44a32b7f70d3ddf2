"""Splits assembly text into labels, directives and instructions, and expands repeats."""

import re
from collections.abc import Iterator

from msgspec import Struct

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import SourceLine
from hazard_audit.assembly.debug_lines import source_line
from hazard_audit.assembly.expressions import SYMBOL, evaluate
from hazard_audit.assembly.mnemonics import is_tensix_mnemonic

LABEL = ":"
UNFOLLOWED = "?"  # stands for a block or macro that is not expanded; its operands name it
STRING = r'"(?:[^"\\\n]|\\.)*"?'

_BLOCK_COMMENT = re.compile(rf"{STRING}|#.*|/\*(?s:.*?)(?:\*/|\Z)")
_PIECE = re.compile(rf'(?:#|//)(.*)|((?:{STRING}|[^;#"/]|/(?!/))+)')
_HEAD = re.compile(rf"\s*(?:({SYMBOL}|\d+):|([^\s=]+)\s*(.*))")
_INLINE_ASSEMBLY = re.compile(r' (\d{1,9}) "(.*)" [12]\s*')
_PREPROCESSOR = re.compile(r"\s*#(if|ifdef|ifndef|elif|else|endif)\b")
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:.*\\\n)*.*", re.MULTILINE)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]', re.MULTILINE)
_CLOSERS = (".endr", ".endif", ".endm")


class Statement(Struct, frozen=True):
    name: str
    operands: str
    line: int
    column: int
    comment: str = ""
    inline_source: SourceLine | None = None  # of the `asm` statement that it came from


def split_statements(text: str) -> list[Statement]:
    """Raises LimitExceededError."""
    return _Expander().expand(_scan(text), 0)


def _blank_comment(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0]) if found[0].startswith("/*") else found[0]


def _scan(text: str) -> Iterator[Statement]:
    if "/*" in text:
        text = _BLOCK_COMMENT.sub(_blank_comment, text)
    # A `.S` file goes through the C preprocessor, whose macros can stand for any instruction.
    macros, has_includes = set(_DEFINE.findall(text)), bool(_INCLUDE.search(text))
    text = _DEFINE.sub(lambda found: "\n" * found[0].count("\n"), text) if macros else text

    def may_be_macro(word: str) -> bool:
        name = word.partition("(")[0]
        return name in macros or (has_includes and not is_tensix_mnemonic(name) and (name.isupper() or "(" in word))

    source = None
    for number, line in enumerate(text.split("\n"), 1):
        pieces = list(_PIECE.finditer(line))
        comment = pieces[-1][1] or "" if pieces else ""
        if comment and (marker := _INLINE_ASSEMBLY.fullmatch(comment)):
            source = source_line(marker[2], int(marker[1]))
        if _PREPROCESSOR.match(line):
            yield Statement(UNFOLLOWED, "a preprocessor condition", number, 1)
        for piece in pieces:
            position = piece.start()
            while piece[2] and (head := _HEAD.match(line, position, piece.end())):
                position = head.end()
                if head[1]:
                    yield Statement(LABEL, head[1], number, head.start(1) + 1)
                elif head[3].startswith("="):
                    yield Statement(".set", f"{head[2]},{head[3][1:]}", number, head.start(2) + 1)
                elif may_be_macro(head[2]):
                    yield Statement(UNFOLLOWED, f"the macro {head[2]}", number, head.start(2) + 1)
                else:
                    yield Statement(head[2], head[3].strip(), number, head.start(2) + 1, comment, source)


def _no_symbols(name: str) -> int:
    raise ValueError(f"{name} is not a constant")


class _Expander:
    def __init__(self) -> None:
        self.macros: set[str] = set()
        self.repeated = 0

    def expand(self, statements: Iterator[Statement], depth: int) -> list[Statement]:
        """Up to the end of the enclosing block."""
        if depth > limits.NESTING:
            raise limits.LimitExceededError("nested blocks", limits.NESTING)
        expanded: list[Statement] = []
        for statement in statements:
            name = statement.name.lower()
            if name in _CLOSERS and depth:
                break
            if name == ".macro":
                self.macros.update(statement.operands.lower().replace(",", " ").split()[:1])
                self.expand(statements, depth + 1)
            elif name.startswith((".rept", ".irp", ".if")):
                expanded += self._block(statement, self.expand(statements, depth + 1))
            elif name in self.macros and name != ".ttinsn":
                expanded.append(Statement(UNFOLLOWED, f"the macro {statement.name}", statement.line, statement.column))
            else:
                expanded.append(statement)
        return expanded

    def _block(self, opener: Statement, body: list[Statement]) -> list[Statement]:
        try:
            count = evaluate(opener.operands, _no_symbols) if opener.name.lower() == ".rept" else None
        except ValueError:
            count = None
        if not isinstance(count, int):
            return [Statement(UNFOLLOWED, f"the {opener.name} block", opener.line, opener.column)] if body else []
        self.repeated += max(count, 0) * len(body)
        if self.repeated > limits.MACRO_TOKENS:
            raise limits.LimitExceededError("repeated statements", limits.MACRO_TOKENS)
        return body * count if body and count > 0 else []
