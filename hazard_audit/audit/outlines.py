"""Tells whether an edit inside some functions of a file can matter to a unit that parsed the file for others.

A free function's body reaches a unit only through a look-up of its name or a search for referrers, and both note the
name as a `function`. All else that a unit can learn from a parsed file is its outline. Whatever reads a file's text as
a whole must depend on the `file`, or add what it learns to `_traits`.
"""

import os
import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from tree_sitter import Node as Tree

from hazard_audit.common.digests import digest
from hazard_audit.source.evaluate.spellings import programmed_modes
from hazard_audit.source.names.partners import is_outermost, preparers
from hazard_audit.source.preprocess.memo import Dependencies, Kind
from hazard_audit.source.preprocess.text_search import has_word, lines_without_comments, without_comments
from hazard_audit.source.syntax.declarations import Entity, Function
from hazard_audit.source.syntax.parsed_file import ParsedFile

_DIGITS = b"0123456789"
_QUOTES_A_LINE = re.compile(rb"line \d")


class _Body(NamedTuple):
    function: Function
    tree: Tree
    lines: slice  # of the file's, between those that have its braces


def is_free(function: Function) -> bool:
    """Whether it can be reached by its name alone."""
    return not (function.owner or function.friend_of or function.is_qualified) and function.name.isidentifier()


def _body_of(function: Function) -> _Body | None:
    """None for a function that is not free, or that may not end where it seems to."""
    tree, line = function.tree, function.file.line
    body = tree.child_by_field_name("body")
    if body is None or not is_free(function) or tree.type != "function_definition" or tree.has_error:
        return None
    opening, closing = line(body.start_point[0]), line(body.end_point[0])
    return _Body(function, body, slice(opening, max(opening, closing - 1)))


def _around(text: Collection[object], holes: Iterable[slice]) -> Iterator[slice]:
    start = 0
    for hole in sorted(holes, key=attrgetter("start")):
        yield slice(start, hole.start)
        start = max(start, hole.stop)
    yield slice(start, len(text))


class _Outline:
    """Made of the code as written, and as parsed. The latter numbers sites, strings and conditions as they come."""

    def __init__(self, file: ParsedFile) -> None:
        self._file = file
        self._lines = lines_without_comments(file.written_lines)
        self._bodies: dict[str, list[_Body]] = {}
        self._others: list[Function] = []
        for function in file.functions:
            if body := _body_of(function):
                self._bodies.setdefault(function.name, []).append(body)
            else:
                self._others.append(function)
        self._digests: dict[str, bytes] = {}
        self._placed: dict[Entity, bytes] = {}
        self._outermost = {each.name for each in file.functions if is_outermost(each)}
        self._preparers = {each.name for each, _ in preparers(file)}

    def fingerprint(self, functions: Set[str]) -> str:
        held = sorted(self._held(functions))
        code = digest(self._digest, *map(self._digest_of, held))
        places = digest(self._places, *(self._place(each.function) for name in held for each in self._bodies[name]))
        return f"{code.hex()} {places.hex()[:16]}"

    def has_elsewhere(self, word: bytes, functions: Set[str]) -> bool:
        """Whether the word is in a body that `fingerprint` leaves out."""
        bodies = (each for name in self._bodies.keys() - self._held(functions) for each in self._bodies[name])
        return any(has_word(text, word) for each in bodies for text in (self._written(each.lines), each.function.text))

    def has_outside(self, word: bytes) -> bool:
        return any(has_word(text, word) for text in self._outside)

    def _held(self, functions: Set[str]) -> set[str]:
        """A function that the file does not call itself leads on to those that may prepare for it."""
        held = self._bodies.keys() & functions
        if self._others or not held.isdisjoint(self._outermost):
            held |= self._bodies.keys() & self._preparers
        return held

    def _place(self, entity: Entity) -> bytes:
        if entity not in self._placed:
            first, last = map(self._file.line, entity.lines)
            self._placed[entity] = digest(b"%d" % first, *self._file.written_lines[first - 1 : last])
        return self._placed[entity]

    @cached_property
    def _places(self) -> bytes:
        free = {each.function for named in self._bodies.values() for each in named}
        return digest(*(self._place(each) for each in self._file.declarations() if each not in free and not each.owner))

    def _written(self, lines: slice) -> bytes:
        return b"\n".join(filter(None, self._lines[lines]))

    def _digest_of(self, name: str) -> bytes:
        if name not in self._digests:
            bodies = self._bodies[name]
            parsed = (each.function.text.translate(None, _DIGITS) for each in bodies)
            self._digests[name] = digest(*(self._written(each.lines) for each in bodies), *parsed)
        return self._digests[name]

    @property
    def _outside(self) -> Iterator[bytes]:
        holes = (each.lines for named in self._bodies.values() for each in named)
        return map(self._written, _around(self._lines, holes))

    @cached_property
    def _digest(self) -> bytes:
        file, bodies = self._file, [each for named in self._bodies.values() for each in named]
        spans = (slice(file.line(each.lines[0]) - 1, file.line(each.lines[1])) for each in self._others)
        around = _around(file.source, (slice(*each.tree.byte_range) for each in bodies))
        parsed = [b" ".join(file.source[each].split()) for each in around] + [each.text for each in self._others]
        traits = ascii(self._traits(bodies)).encode()
        return digest(*self._outside, *map(self._written, spans), b"\0".join(parsed).translate(None, _DIGITS), traits)

    def _traits(self, bodies: list[_Body]) -> tuple[object, ...]:
        """What is learnt from all of the file at once."""
        file, tree, path = self._file, self._file.tree, self._file.path
        borders = sorted(border for each in bodies for border in (each.lines.start, each.lines.stop))
        return (
            [(name, len(named)) for name, named in file.entities.items()],
            (file.fault, len(file.stray), tree.directives(path)),
            [bisect(borders, piece.line - 1) for piece in tree.lexed(path).pieces if piece.keyword is not None],
            learnt_from_bodies(file),
        )


def learnt_from_bodies(file: ParsedFile) -> tuple[object, ...]:
    """What the bodies of a file's functions tell about its other functions."""
    modes, preparing = programmed_modes(file.path, file.content), dict(preparers(file))
    roles = [(is_outermost(each), each in preparing) for each in file.functions]
    return roles, modes and sorted(modes), has_word(without_comments(file.content), b"p_stall")


def _outline(file: ParsedFile) -> _Outline:
    if "outline" not in file.notes:
        file.notes["outline"] = _Outline(file)
    outline: _Outline = file.notes["outline"]
    return outline


def fingerprint(file: ParsedFile, functions: Set[str]) -> str:
    """Of the outline and of these functions' bodies; and after a space, of where in the file they lie."""
    return _outline(file).fingerprint(functions)


def is_spared(
    used: Dependencies,
    result: bytes,
    touched: Iterable[tuple[Kind, str, str]],
    parsed: Callable[[str], ParsedFile | None],
) -> bool:
    """`touched` is what `Changes.in_bodies` gives."""
    functions = frozenset(used.get("function", ()))
    fingerprints = dict(zip(used.get("outline", ()), used.get("fingerprints", ()), strict=True))
    for kind, key, path in touched:
        if (file := parsed(path)) is None:
            return False
        if kind == "outline":
            now, was = fingerprint(file, functions), fingerprints[path]
            may_quote_it = os.fsencode(path) in result or _QUOTES_A_LINE.search(result)
            is_touched = now != was if may_quote_it else now.split()[:1] != was.split()[:1]
        elif kind == "entity":
            is_declared = key in file.entities or f"~{key}" in file.entities or key in file.garbled
            is_touched = path not in fingerprints and is_declared
        else:
            is_touched = _may_have_new_use(file, key, functions if path in fingerprints else None)
        if is_touched:
            return False
    return True


def _may_have_new_use(file: ParsedFile, key: str, functions: Set[str] | None) -> bool:
    """`functions` is None if the unit did not parse the file."""
    word, *also = key.encode().split()
    if any(has_word(body, word) for body in file.tree.definitions(file.path).values()):
        return True
    if functions is None:
        return any(word.decode() in piece.text for piece in file.tree.lexed(file.path).pieces)
    return _outline(file).has_elsewhere(word, functions) or not all(map(_outline(file).has_outside, also))
