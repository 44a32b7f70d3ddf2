"""Writes padding as the file's author would: its indentation, its braces, and `#if` for other architectures."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from hazard_audit.isa.arch import ARCH_MACROS, ARCHES, Arch
from hazard_audit.rewrite.code import CONTINUED, Code, Directive, Statement
from hazard_audit.rewrite.patch import Splice

Lines = tuple[str, ...]
ByArch = Mapping[Arch, Lines]
_NAMED = re.compile(r"(?:TTI_|p_stall::)(\w+)")


def conditional(by_arch: ByArch, built_for: Collection[Arch], otherwise: Lines = ()) -> list[str]:
    """Gives each architecture its lines, with no directive if all that the code is built for get the same."""
    groups: dict[Lines, list[Arch]] = {}
    for arch in ARCHES:
        if arch in by_arch:
            groups.setdefault(by_arch[arch], []).append(arch)
    if len(groups) <= 1 and (not groups or by_arch.keys() >= set(built_for)):
        return list(next(iter(groups), ()))
    lines: list[str] = []
    for own, arches in groups.items():
        test = " || ".join(f"defined({ARCH_MACROS[arch]})" for arch in arches)
        lines += [f"#elif {test}" if lines else f"#if {test}", *own]
    return [*lines, *(("#else", *otherwise) if otherwise else ()), "#endif"]


def insertions(
    code: Code, statement: Statement, before: ByArch, after: ByArch, built_for: Collection[Arch]
) -> Iterator[Splice]:
    """`before` and `after` hold instructions, without semicolons."""
    sides = []
    for by_arch in (before, after):
        statements = {
            arch: tuple(f"{statement.wrapper.format(each)};" for each in own) for arch, own in by_arch.items()
        }
        lines = conditional(statements, built_for)
        if statement.macro and _has_directive(lines):
            lines, definitions = _as_helper_macro(code, statement.macro, statements)
            yield definitions
        sides.append(lines)
    leading, trailing = sides
    writer = _Writer(code, statement)
    if statement.is_body:
        yield writer.open_brace()
    if leading:
        yield writer.before(leading)
    yield from writer.after(trailing)


def _has_directive(lines: Sequence[str]) -> bool:
    return any(line.startswith("#") for line in lines)


def _as_helper_macro(code: Code, macro: Directive, statements: ByArch) -> tuple[list[str], Splice]:
    """A macro's body can hold no `#if`, so it uses another macro that is empty on the other architectures."""
    kinds = {arch: "_".join(dict.fromkeys(_NAMED.findall(" ".join(own)))) for arch, own in statements.items()}
    words = [f"{arch}_{kinds[arch]}_{len(own)}" for arch, own in sorted(statements.items())]
    name = "_".join([macro.name, *(word.removesuffix("_1") for word in words)]).upper()
    bodies = {arch: (f"#define {name} {' '.join(own).removesuffix(';')}",) for arch, own in statements.items()}
    lines = [] if name in code.definitions else conditional(bodies, ARCHES, (f"#define {name}",))
    start = _above_comments(code, macro.start)
    return [f"{name};"], Splice(code.path, start, start, "".join(f"{line}\n" for line in lines))


def _above_comments(code: Code, offset: int) -> int:
    """The start of the line, or of the comments that introduce it: a suppression must stay with its statement."""
    start = code.bare.rfind("\n", 0, offset) + 1
    while start:
        above = code.bare.rfind("\n", 0, start - 1) + 1
        is_comment = not code.bare[above:start].strip() and code.text[above:start].strip(" \t\n\\")
        if not is_comment or len(code.indent(above)) > len(code.indent(offset)):
            break
        start = above
    return start


class _Writer:
    def __init__(self, code: Code, statement: Statement) -> None:
        self._code, self._statement = code, statement
        self._indent = code.indent(statement.start)
        self._starts_line = not code.bare[code.bare.rfind("\n", 0, statement.start) + 1 : statement.start].strip()
        self._line_end = code.bare.find("\n", statement.end)
        self._ends_line = self._line_end >= 0 and not code.bare[statement.end : self._line_end].strip()
        self._stays_inline = statement.is_body and (statement.macro is not None or not self._starts_line)

    def _insert(self, offset: int, text: str) -> Splice:
        return Splice(self._code.path, offset, offset, text)

    def _whole_line(self, line: str, indent: str) -> str:
        line = line if line.startswith("#") else indent + line
        if not self._statement.macro:
            return line
        code = self._code
        backslash = code.bare.rfind(CONTINUED, 0, code.line_end(self._statement.end))
        is_aligned = code.text[backslash - 2 : backslash] == "  "
        return f"{line:<{backslash - code.line_start(backslash) - 1 if is_aligned else 0}} \\"

    def _inline(self, lines: Sequence[str]) -> str:
        if not _has_directive(lines):
            return f" {' '.join(lines)} "
        return "".join(f"\n{self._whole_line(line, self._indent)}" for line in lines) + f"\n{self._indent}"

    def _owner_indent(self) -> str:
        last = self._statement.owner or 0
        return self._code.indent(self._code.partners.get(last, last))

    def open_brace(self) -> Splice:
        code, start = self._code, self._statement.start
        if self._stays_inline:
            return self._insert(start, "{ ")
        last = self._statement.owner or 0
        if code.puts_braces_alone or code.bare[last + 1 : start].strip():
            return self._insert(_above_comments(code, start), f"{self._owner_indent()}{{\n")
        return self._insert(last + 1, " {")

    def before(self, lines: Sequence[str]) -> Splice:
        start = self._statement.start
        if self._starts_line and not self._stays_inline:
            text = "".join(f"{self._whole_line(line, self._indent)}\n" for line in lines)
            return self._insert(_above_comments(self._code, start), text)
        return self._insert(start, self._inline(lines).removeprefix(" "))

    def after(self, lines: Sequence[str]) -> Iterator[Splice]:
        statement = self._statement
        if self._ends_line and not self._stays_inline:
            whole = [self._whole_line(line, self._indent) for line in lines]
            whole += [f"{self._owner_indent()}}}"] if statement.is_body else []
            if whole:
                yield self._insert(self._end_of_comment(), "".join(f"\n{line}" for line in whole))
        elif statement.is_body:
            yield self._insert(statement.end, (self._inline(lines) if lines else " ") + "}")
        elif lines:
            rest = self._code.text[statement.end : self._code.line_end(statement.end)]
            blanks = len(rest) - len(rest.lstrip(" \t"))
            yield Splice(statement.path, statement.end, statement.end + blanks, self._inline(lines))

    def _end_of_comment(self) -> int:
        """The end of the statement's line, or of the lines onto which a formatter has wrapped its comment."""
        code, end = self._code, self._line_end
        comment = code.text.find("//", self._statement.end, end)
        wrapped = "\n" + " " * (comment - code.line_start(comment)) + "//"
        while comment >= 0 and code.text.startswith(wrapped, end) and (below := code.bare.find("\n", end + 1)) >= 0:
            end = below
        return end
