"""One C++ file as it is written, with every `#if` arm and no macro expanded: where its statements are."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

from msgspec import Struct

_HIDDEN = re.compile(
    r"""//(?:[^\n\\]|\\[ \t]*\n|\\)*|/\*.*?(?:\*/|\Z)|\\(?=[ \t]*\n)"""
    r"""|R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"|"(?:[^"\\\n]|\\.)*"|(?<![0-9A-Fa-f])'(?:[^'\\\n]|\\.){1,8}'""",
    re.DOTALL,
)
# Stands for the backslash of a continued line. Like the blanks that stand for comments, it is white space.
CONTINUED = "\x1c"
_DIRECTIVE = re.compile(
    rf"^[ \t]*#[ \t]*(?P<keyword>\w*)[ \t]*(?P<name>\w*)(?:\([^()]*\))?(?P<body>(?:{CONTINUED}[ \t]*\n|[^\n])*)",
    re.MULTILINE,
)
_NAME = re.compile(r"[A-Za-z_][\w:]*")
_TEMPLATE_ARGUMENTS = re.compile(r"\s*<[^;{}]*?>(?=\s*\()")
_WORD = re.compile(r"\w+")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"[ \t]*")
_BRACKET = re.compile(r"[()\[\]{}]")
_LABEL = re.compile(r"\s*(?:(?:case\b[^?]*|\w+\s*):\s*)+")
_MAY_FOLLOW_A_STATEMENT = re.compile(r"[\w#{})]|\Z")
_THREADS = ("MATH", "PACK", "UNPACK")
_ISSUERS = ("TTI_INSN", "TT_INSN", "INSTRUCTION_WORD")
_ASSEMBLY = re.compile(r"(?:__)?asm(?:__)?(?:\s+(?:__)?volatile(?:__)?)?")
_KEYWORDS = frozenset({"if", "for", "while", "switch", "break", "continue", "return", "else", "do"})
_PASSES_PER_LOOP = 8


class Directive(Struct, frozen=True):
    keyword: str
    name: str
    start: int
    body: int
    end: int


class Statement(Struct, frozen=True):
    """A statement that is one call, or one use of a macro. Its semicolon, if it has one, is part of it."""

    path: str
    start: int
    end: int
    owner: int | None  # for the body of an `if` or a loop without braces, the last character of its head
    open_before: bool  # whether another statement may be put there
    open_after: bool
    macro: Directive | None = None  # the `#define` that holds it
    wrapper: str = "{}"  # a format string, for one that only some threads run

    @property
    def is_body(self) -> bool:
        return self.owner is not None


def _blanked(found: re.Match[str]) -> str:
    if found[0] == "\\":
        return CONTINUED
    return (" " if found[0][0] == "/" else '"') * len(found[0])


class Code:
    """`bare` is `text` without its comments and literals, and `plain` also lacks the directives. All three align."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.bare = _HIDDEN.sub(_blanked, text)
        self.plain = _DIRECTIVE.sub(lambda found: " " * len(found[0]), self.bare)
        self.directives = [
            Directive(found["keyword"], found["name"], found.start(), found.start("body"), found.end())
            for found in _DIRECTIVE.finditer(self.bare)
        ]
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def offset(self, line: int, column: int | None = None) -> int:
        """Without a column, that of the line's first character after the indentation."""
        start = self._line_starts[min(line, len(self._line_starts)) - 1]
        return start + (column - 1 if column else len(self.indent(start)))

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line(offset) - 1]

    def line_end(self, offset: int) -> int:
        return end if (end := self.text.find("\n", offset)) >= 0 else len(self.text)

    def indent(self, offset: int) -> str:
        found = _INDENT.match(self.text, self.line_start(offset))
        return found[0] if found else ""

    def directive_at(self, offset: int) -> Directive | None:
        index = bisect_right(self.directives, offset, key=lambda each: each.start) - 1
        return self.directives[index] if index >= 0 and offset < self.directives[index].end else None

    def skip_space(self, offset: int) -> int:
        found = _SPACE.match(self.bare, offset)
        return found.end() if found else offset

    def previous(self, offset: int) -> int:
        """Of the last character of code before `offset`, passing over directives; -1 if there is none."""
        macro = self.directive_at(offset)
        text, first = (self.bare, macro.body) if macro else (self.plain, 0)
        return next((at for at in range(offset - 1, first - 1, -1) if not text[at].isspace()), -1)

    def word_ending(self, last: int) -> str:
        start = last + 1
        while start > 0 and (self.bare[start - 1].isalnum() or self.bare[start - 1] == "_"):
            start -= 1
        return self.bare[start : last + 1]

    @cached_property
    def names(self) -> set[str]:
        return set(_WORD.findall(self.bare))

    @cached_property
    def definitions(self) -> dict[str, list[Directive]]:
        definitions = defaultdict(list)
        for directive in self.directives:
            if directive.keyword == "define":
                definitions[directive.name].append(directive)
        return dict(definitions)

    @cached_property
    def puts_braces_alone(self) -> bool:
        return len(re.findall(r"\n[ \t]*\{", self.plain)) > len(re.findall(r"\)[ \t]*\{", self.plain))

    @cached_property
    def partners(self) -> dict[int, int]:
        """Each bracket's other half. Where `#if` arms unbalance the braces, parentheses still match."""
        partners = {}
        for text, start, end in (
            (self.plain, 0, len(self.plain)),
            *((self.bare, d.body, d.end) for d in self.directives),
        ):
            unclosed: dict[str, list[int]] = {")": [], "]": [], "}": []}
            for found in _BRACKET.finditer(text, start, end):
                if found[0] in "([{":
                    unclosed[")]}"["([{".index(found[0])]].append(found.start())
                elif unclosed[found[0]]:
                    opening = unclosed[found[0]].pop()
                    partners[opening], partners[found.start()] = found.start(), opening
        return partners

    @cached_property
    def _nesting(self) -> tuple[list[int], list[tuple[int, ...]]]:
        """Each bracket, and those that are open behind it."""
        brackets, stacks = [-1, *sorted(self.partners)], [tuple[int, ...]()]
        for at in brackets[1:]:
            still_open = tuple(each for each in stacks[-1] if self.partners[each] > at)
            stacks.append((at, *still_open) if self.partners[at] > at else still_open)
        return brackets, stacks

    def brackets_around(self, offset: int) -> list[int]:
        """The opening ones, innermost first. For the body of a macro, only its own."""
        brackets, stacks = self._nesting
        macro = self.directive_at(offset)
        return [at for at in stacks[bisect_right(brackets, offset - 1) - 1] if not macro or at >= macro.body]

    def outermost_macro(self, offset: int, macros: Container[str]) -> int | None:
        """The start of the use of a macro that has this among its arguments. A name in capitals is taken for one."""
        for opening in reversed(self.brackets_around(offset)):
            name = self.word_ending(last := self.previous(opening))
            if self.bare[opening] == "(" and name not in (*_THREADS, *_ISSUERS) and (name.isupper() or name in macros):
                return last + 1 - len(name)
        return None

    def _head(self, last: int) -> str:
        """The word that ends at `last`, or that stands before the parentheses which end there."""
        if self.bare[last] == ")" and last in self.partners:
            last = self.previous(self.partners[last])
        return self.word_ending(last)

    def names_at(self, line: int, column: int | None) -> list[int]:
        """The start of the name at `column`, or without a column of each on the line."""
        start = self.offset(line, column)
        return [start] if column else [name.start() for name in _NAME.finditer(self.bare, start, self.line_end(start))]

    def statements(self, line: int, column: int | None) -> list[Statement]:
        return list(dict.fromkeys(filter(None, map(self.statement, self.names_at(line, column)))))

    def statement(self, start: int) -> Statement | None:
        """The one that is the call or the use of the name at `start`."""
        name = _ASSEMBLY.match(self.bare, start) or _NAME.match(self.bare, start)
        macro = self.directive_at(start)
        if not name or name[0] in _KEYWORDS or (macro and (macro.keyword != "define" or start < macro.body)):
            return None
        end = (_TEMPLATE_ARGUMENTS.match(self.bare, name.end()) or name).end()
        if self.bare.startswith("(", opening := self.skip_space(end)):
            end = self.partners.get(opening, len(self.bare)) + 1
        start, end, wrapper = self._with_wrappers(start, end)
        after = self.skip_space(end)
        is_ended = self.bare.startswith(";", after)
        end = after + 1 if is_ended else end
        bodies = {last: self._starts_a_body(last) for last in self._predecessors(start)}
        if None in bodies.values() or end > (macro.end if macro else len(self.bare)):
            return None
        owner = max((last for last, is_body in bodies.items() if is_body), default=None)
        may_lack_its_end = owner is None and name[0].isupper() and _MAY_FOLLOW_A_STATEMENT.match(self.bare, after)
        around = self.brackets_around(start)[:1]
        in_expression = (
            around and self.bare[around[0]] != "{" and self.word_ending(self.previous(around[0])) not in _THREADS
        )
        if in_expression or not (is_ended or may_lack_its_end):
            return None
        # A macro of one statement may be the body of an `if`, so nothing is put at either end of a macro.
        open_before = self.previous(start) >= 0 if macro else not self._follows_a_pragma(start)
        open_after = (is_ended and self.skip_space(end) < macro.end) if macro else self.bare[after : after + 1] != ")"
        follower = _WORD.match(self.bare, self.skip_space(end))
        open_after &= owner is not None or not (follower and follower[0] == "else")  # a macro may hold the `if`
        return Statement(self.path, start, end, owner, open_before, open_after, macro, wrapper)

    def _follows_a_pragma(self, offset: int) -> bool:
        index = bisect_right(self.directives, offset, key=lambda each: each.end) - 1
        directive = self.directives[index] if index >= 0 else None
        return bool(directive and directive.keyword == "pragma" and directive.start > self.previous(offset))

    def _with_wrappers(self, start: int, end: int) -> tuple[int, int, str]:
        wrapper, depth = "{}", 0
        while self.partners.get(opening := self.previous(start)) == self.skip_space(end) and self.bare[opening] == "(":
            head = self.word_ending(last := self.previous(opening))
            if head and head not in (*_THREADS, *_ISSUERS, "else", "do"):
                break  # these are the parentheses of a call
            start, end, depth = opening, self.skip_space(end) + 1, depth + 1
            if head in _THREADS or head in _ISSUERS:
                if head in _THREADS:
                    wrapper = f"{head}{'(' * depth}{wrapper}{')' * depth}"
                start, depth = last + 1 - len(head), 0
        return start, end, wrapper

    def _predecessors(self, offset: int) -> set[int]:
        """`previous`, for each way through the `#if` arms before `offset`."""
        found, todo, seen = set(), [offset], {offset}
        while todo:
            offset = todo.pop()
            last = self.previous(offset)
            index = bisect_right(self.directives, offset, key=lambda each: each.end) - 1
            if index < 0 or self.directives[index].start < last or self.directive_at(offset):
                found.add(last)
                continue
            keyword, arms = self.directives[index].keyword, list(self._earlier_arms(index))
            starts = [self.directives[index], *arms] if keyword == "endif" else arms[-1:] or [self.directives[index]]
            fresh = {directive.start - 1 for directive in starts} - seen
            seen |= fresh
            todo += fresh
        return found

    def _earlier_arms(self, index: int) -> Iterator[Directive]:
        """For an `#else`, `#elif` or `#endif`: the directives of its group, back to the `#if`."""
        depth = 0
        for at in reversed(range(index if self.directives[index].keyword[:2] in ("el", "en") else 0)):
            directive = self.directives[at]
            if depth == 0 and directive.keyword[:2] in ("if", "el"):
                yield directive
            depth += (directive.keyword == "endif") - directive.keyword.startswith("if")
            if depth < 0:
                return

    def _starts_a_body(self, last: int) -> bool | None:
        """For what follows the character at `last`. None if that is no place for a statement."""
        if last < 0 or self.bare[last] in ";{}":
            return False
        if self.bare[last] == ":":
            start = max(self.plain.rfind(each, 0, last) for each in ";{}") + 1
            return False if _LABEL.fullmatch(self.plain, start, last + 1) else None
        if self.bare[last] == "(":
            return False if self.word_ending(self.previous(last)) in _THREADS else None
        head = self._head(last)
        if head.startswith("v_") or (head.isupper() and self.bare[last] != ")"):
            return False
        is_body = head in ("else", "do") or (self.bare[last] == ")" and head) or self.bare[last - 1 : last + 1] == "]]"
        return True if is_body else None

    def frequency(self, statement: Statement) -> float:
        """A guess at how often it runs, from the loops and branches around it."""
        blocks = [at for at in self.brackets_around(statement.start) if self.bare[at] == "{"]
        frequency = 1.0
        for start in [*blocks, statement.start] if statement.is_body else blocks:
            head = self._head(last) if (last := self.previous(start)) >= 0 else ""
            if head in ("for", "while", "do"):
                frequency *= _PASSES_PER_LOOP
            elif head in ("if", "else", "constexpr", "switch"):
                frequency /= 2
        return frequency
