"""Expands the macros in a file's code. A use that differs between builds becomes a fork."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.source.preprocess.environment import Definition, Environment
from hazard_audit.source.preprocess.macros import ASM_KEYWORDS, THREAD_WRAPPERS, TOKEN, UnclosedCallError
from hazard_audit.source.preprocess.switches import Variants, decided, gathered, in_each_build
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.versions import Fork, Item, Text

OVER_LIMIT = "__macro_over_limit"
_CALL = re.compile(r"\s*\(")
_SITE = re.compile(r"\bTT\w+\$\d+")
_NEXT_TOKEN = re.compile(rf"\s*({TOKEN.pattern})")
LookUp = Callable[[str], Variants[Definition]]


class Code(NamedTuple):
    """As written, with the macros that are in force there."""

    text: str
    line: int
    look_up: LookUp


Group = list[tuple[Condition, "list[Code | Group]"]]


class Expansion:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        names = (*environment.dialect, *THREAD_WRAPPERS, *environment.predefined, *ASM_KEYWORDS)
        self._names = environment.tree.macro_names | {name.encode() for name in names}

    def of(self, written: "Sequence[Code | Group]", given: Condition, versions: int = 1) -> list[Item]:
        if versions > limits.VERSIONS:
            raise limits.LimitExceededError("versions of one statement", limits.VERSIONS)
        items: list[Item] = []
        todo = list(reversed(written))
        while todo:
            part = todo.pop()
            if isinstance(part, list):
                items.append(Fork([(when, self.of(arm, given & when, versions)) for when, arm in part]))
            elif open_call := self._expand(part, given, items):
                # The arguments run on past a directive.
                following = todo.pop() if todo else None
                if following is None:
                    items.append(Text(f" {OVER_LIMIT} {open_call.text}", open_call.line))
                elif isinstance(following, Code):
                    gap = "\n" * (following.line - open_call.line - open_call.text.count("\n"))
                    todo.append(Code(open_call.text + gap + following.text, open_call.line, following.look_up))
                else:
                    rest, todo, times = todo[::-1], [], versions * len(following)
                    arms = [(when, self.of([open_call, *arm, *rest], given & when, times)) for when, arm in following]
                    items.append(Fork(arms))
        return items

    def _expand(self, code: Code, given: Condition, items: list[Item]) -> Code | None:
        """Stops at a use whose arguments do not end, and returns the text from there."""
        text, line, look_up = code
        names = words_of(text.encode(errors="replace")) & self._names
        output: list[str] = []
        end = written_to = 0
        for start, name in sorted(use for each in names for use in _uses(text, each.decode())):
            if start < end or (name in THREAD_WRAPPERS and not _CALL.match(text, start + len(name))):
                continue
            if name not in ASM_KEYWORDS and not any(macro and macro.body is not None for _, macro in look_up(name)):
                continue
            output.append(text[end:start])
            try:
                versions, end = self._versions(text, start, look_up, given)
            except UnclosedCallError:
                items.append(Text("".join(output), line))
                return Code(text[start:], line + text.count("\n", written_to, start), look_up)
            if len(versions) == 1:
                output += [f" {versions[0][1]} ", "\n" * text.count("\n", start, end)]
                continue
            items.append(Text("".join(output), line))
            line += text.count("\n", written_to, start)
            items.append(Fork([(when, [Text(f" {each} ", line)]) for when, each in versions]))
            line += text.count("\n", start, end)
            output, written_to = [], end
        items.append(Text("".join(output) + text[end:], line))
        return None

    def _versions(self, text: str, start: int, look_up: LookUp, given: Condition) -> tuple[Variants[str], int]:
        """What the use of a macro comes to, and where it ends: after the most that any version takes as arguments."""
        end = furthest = start

        def more(take: bool) -> str | None:
            nonlocal end
            token = _NEXT_TOKEN.match(text, end)
            end = token.end() if token and take else end
            return token[1] if token else None

        def expand(build: Condition) -> tuple[str, int]:
            nonlocal end
            end = start
            expander = self._environment.expander(lambda name: decided(look_up(name), build))
            tokens: list[str] = []
            while not tokens or end < furthest:
                tokens += [*expander.expand([more(True) or ""], more), ""]
            return " ".join(filter(None, tokens)), end

        try:
            while True:
                versions = list(in_each_build(expand, given))
                ends = {version[1] for _, version in versions}
                if len(ends) == 1:
                    return gathered((when, version[0]) for when, version in versions), end
                furthest = max(ends)
        except limits.LimitExceededError:
            return ((TRUE, OVER_LIMIT),), end


def _uses(text: str, name: str) -> list[tuple[int, str]]:
    uses, start = [], text.find(name)
    while start >= 0:
        neighbours = text[start - 1 : start] + text[start + len(name) : start + len(name) + 1]
        if not any(character.isalnum() or character in "_$" for character in neighbours):
            uses.append((start, name))
        elif neighbours.endswith("$") and (site := _SITE.match(text, start)):
            uses.append((start, site[0]))
        start = text.find(name, start + len(name))
    return uses
