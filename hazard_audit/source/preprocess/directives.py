"""Runs one file's directives: what is live, defined and included, and what could have gone otherwise."""

import re
from collections.abc import Callable
from functools import cache

from msgspec import Struct, field

from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.source.preprocess.if_expression import evaluate_condition
from hazard_audit.source.preprocess.integers import parse_literal
from hazard_audit.source.preprocess.lexing import Piece
from hazard_audit.source.preprocess.macros import TOKEN, Expander, Macro, parse_definition
from hazard_audit.source.preprocess.memo import Setting

_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_FEATURE_TEST = re.compile(r"\b__has_\w+\s*\([^()]*\)")
_NAME = re.compile(r"[A-Za-z_$]")
_INCLUDED = re.compile(r'["<]([^">]+)[">]')
_NONE: frozenset[Setting] = frozenset()


class Region(Struct, frozen=True):
    """Lines whose content depends on the configuration."""

    first: int
    last: int
    alternatives: frozenset[Setting]


class Directives(Struct, eq=False):
    """Positions are indexes into the file's pieces."""

    live: set[int] = field(default_factory=set)
    definitions: dict[str, list[tuple[int, Macro]]] = field(default_factory=dict)
    dormant: dict[str, frozenset[Setting]] = field(default_factory=dict)  # names defined only in arms not taken
    includes: list[tuple[int, str]] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    refuses: bool = False  # a live `#error`: the file cannot be built this way
    fault: str | None = None

    def definition(self, name: str, before: int) -> Macro | None:
        for at, macro in reversed(self.definitions.get(name, ())):
            if at < before:
                return macro
        return None


class _Group(Struct):
    first_line: int
    outer_live: bool
    taken: bool = False
    alternatives: frozenset[Setting] = _NONE


# Finds a macro at a position. For a name that nothing defines, it is given the values worth trying.
Find = Callable[[Directives, str, int, tuple[int, ...]], Macro | None]


def run_directives(pieces: list[Piece], find: Find) -> Directives:
    result = Directives()
    groups: list[_Group] = []
    live, around = True, _NONE
    for position, piece in enumerate(pieces):
        keyword = piece.keyword
        if keyword is None:
            if live:
                result.live.add(position)
        elif keyword in ("define", "undef"):
            _define(result, piece, position, live, around)
        elif keyword.startswith(("if", "el", "endif")):
            if keyword.startswith("if"):
                groups.append(_Group(piece.line, live))
            elif not groups:
                result.fault = f"#{keyword} without #if on line {piece.line}"
                continue
            group = groups[-1]
            if keyword == "endif":
                live = groups.pop().outer_live
                if group.alternatives:
                    result.regions.append(Region(group.first_line, piece.line, group.alternatives))
            else:
                live = group.outer_live and not group.taken and _holds(result, pieces, position, group, find)
                group.taken |= live
            around = _NONE.union(*[each.alternatives for each in groups])
        elif live and keyword == "include" and (name := _INCLUDED.match(piece.text)):
            result.includes.append((position, name[1]))
        elif live and keyword == "error":
            result.refuses = True
    if groups:
        result.fault = f"the #if on line {groups[-1].first_line} has no #endif"
    return result


def _define(result: Directives, piece: Piece, position: int, live: bool, around: frozenset[Setting]) -> None:
    if parsed := parse_definition(piece.text, around):
        name, macro = parsed
        if live:
            macro = macro if piece.keyword == "define" else Macro(None, alternatives=around)
            result.definitions.setdefault(name, []).append((position, macro))
        elif around:
            result.dormant[name] = result.dormant.get(name, _NONE) | around


def _holds(result: Directives, pieces: list[Piece], position: int, group: _Group, find: Find) -> bool:
    piece = pieces[position]
    keyword, text = piece.keyword or "", piece.text
    if keyword == "else":
        return True
    if keyword.endswith("def"):
        text = f"{'!' * keyword.endswith('ndef')}defined {text.split()[0] if text else ''}"
    values = () if _is_guard(pieces, position) else _values_to_try(text)

    def lookup(name: str) -> Macro | None:
        macro = find(result, name, position, values if name not in ("true", "false", "and", "or", "not") else ())
        group.alternatives |= macro.alternatives if macro else _NONE
        return macro

    def is_defined(found: re.Match[str]) -> str:
        if "COMPILE_FOR_TRISC" in found.groups():
            return "1"  # only its value differs between threads
        macro = lookup(found[1] or found[2])
        return "1" if macro and macro.body is not None else "0"

    try:
        tested = _DEFINED.sub(is_defined, _FEATURE_TEST.sub("0", text) if "__has_" in text else text)
        if _NAME.search(tested):
            tested = _DEFINED.sub("0", " ".join(Expander(lookup).expand(TOKEN.findall(tested))))
        value = _value_of(tested)
    except LimitExceededError:
        value = None
    if value is None:
        # A macro from outside the tree, most likely. Both outcomes are configurations.
        switch = lookup(f"({text})")
        return bool(switch and switch.body)
    return bool(value)


@cache
def _value_of(condition: str) -> int | None:
    return evaluate_condition(TOKEN.findall(condition))


@cache
def _values_to_try(condition: str) -> tuple[int, ...]:
    """Enough to take each comparison both ways. An undefined name already counts as 0."""
    tokens = TOKEN.findall(condition)
    numbers = {number for token in tokens if (number := parse_literal(token)) is not None}
    values = {1, *numbers} - {0}
    if ">" in tokens or "<=" in tokens:
        values |= {number + 1 for number in numbers}
    if 0 in numbers and ("<" in tokens or ">=" in tokens):
        values.add(-1)
    if any(tokens.count(found[1] or found[2]) > 1 for found in _DEFINED.finditer(condition)):
        values.add(0)
    return tuple(sorted(values))


def defaults_of(pieces: list[Piece]) -> set[str]:
    """The macros that the file defines only if its includer has not."""
    guards = (piece for at, piece in enumerate(pieces) if piece.keyword in ("if", "ifndef") and _is_guard(pieces, at))
    return {re.findall(r"\w+", guard.text)[-1] for guard in guards}


def _is_guard(pieces: list[Piece], position: int) -> bool:
    """An include guard, or a default value: the name is defined right after the test that it is not."""
    test = pieces[position]
    following = pieces[position + 2] if position + 2 < len(pieces) else test
    if following.keyword != "define" or pieces[position + 1].text.strip():
        return False
    name = re.match(r"\w*", following.text)
    negated = test.keyword == "ifndef" or test.text.startswith("!")
    return bool(negated and name and re.findall(r"\w+", test.text)[-1:] == [name[0]])
