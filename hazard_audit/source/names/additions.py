"""What other files add to a name: specialisations, overloads, operators, and definitions of members."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from typing import TypeVar

from hazard_audit.source.names.lookup import Names
from hazard_audit.source.names.scattered import Scattered
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.switches import THREAD
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import Class, Entity, Enumeration, Function, Variable

WHOLE_PROGRAM = "<nothing else>"  # in a build: it starts from a source file, which no other file adds to
_CONVERSION = rb"NAME\s*(?:>\s*\(|\)\s*[\w(~-]|\(|\{[^}=,]+\}[;),]|;)"
_STATIC_VARIABLE = rb"static\s(?:(?!const)[^;(){}=])*\bNAME\s*[,;={\[]"
_ONCE, _TWICE = rb"\bNAME\b", rb"(?s)\bNAME\b.*\bNAME\b"
_NUMBER = re.compile(r"bool|float|double|void|u?int\w*|size_t|(?:un)?signed.*|char|short|long.*|v(?:Float|U?Int)\w*")
_MOST_INCLUDERS = 64
_Entity = TypeVar("_Entity", bound=Entity)


def _is_beside(entity: Entity, other: Entity) -> bool:
    """A `using namespace` lets a definition leave out the outer parts of its scope."""
    return other.scope[len(other.scope) - len(entity.scope) :] == entity.scope if entity.scope else not other.scope


def _takes_a_declared_type(function: Function) -> bool:
    names = (each.type.name for each in function.parameters)
    return any(name is None or not _NUMBER.fullmatch(name.parts[-1]) for name in names)


class Additions:
    def __init__(self, tree: SourceTree, memo: Memo, names: Names) -> None:
        self._tree, self._memo, self._names = tree, memo, names
        self._builds: dict[tuple[str, bool], frozenset[str]] = {}
        self._interned: dict[frozenset[str], frozenset[str]] = {}

    @cached_property
    def _scattered(self) -> Scattered:
        return self._tree.derived(Scattered)

    @cached_property
    def enumeration_operators(self) -> frozenset[str]:
        return self._scattered.enumeration_operators

    def build_of(self, path: str, is_whole: bool = True) -> frozenset[str]:
        """The files that add to others' declarations and are certain to be built with this one."""
        adders = self._scattered.adders
        if not adders or path == FALLBACK:
            return frozenset()
        reach = self._names.in_reach(path)
        if (path, is_whole) not in self._builds:
            build = (reach & adders) | ({WHOLE_PROGRAM} if is_whole and not layout.is_header(path) else set())
            self._builds[path, is_whole] = self._interned.setdefault(build, build)
        return self._builds[path, is_whole]

    def with_reach(self, build: frozenset[str], path: str) -> frozenset[str]:
        if path not in build and path != FALLBACK:
            build = build | self._names.in_reach(path)
        return self._interned.setdefault(build, build)

    def is_always_included(self, path: str) -> bool:
        """On the thread that is concerned, by each file that leads to it."""
        names = self._names

        def search() -> bool:
            for included in (order := [path]):
                includers = [] if layout.is_public_api(included) else names.includers(included)
                tested = (names.included_when(each, included).symbols for each in includers)
                if len(order) + len(includers) > _MOST_INCLUDERS or not all(each <= THREAD.symbols for each in tested):
                    return False
                order += [each for each in includers if each not in order]
            return True

        return self._memo.get(("name", "always", path), search)

    def adds_to_others(self, path: str) -> bool:
        return path in self._scattered.adders

    def anywhere(self, name: str) -> Iterator[Function]:
        """Every function of that name on the architecture, those of the smallest files first."""
        for path in self._declarers(name):
            yield from self._functions(path, name)

    def _declarers(self, name: str) -> list[str]:
        def search() -> list[str]:
            self._memo.use("entity", name)
            paths = self._names.usable(self._names.declarers(self._names.may_have(name), (name,)))
            return sorted(paths, key=lambda path: len(self._tree.files[path]))

        return self._memo.get(("name", name), search)

    def may_be_given_a_value(self, declared: Variable) -> bool:
        named = self._names.named(self._declarers(declared.name), declared.name)
        return any(isinstance(it, Variable) and it.scope == declared.scope and it.declaration.value for it in named)

    def _functions(self, path: str, name: str) -> list[Function]:
        return [each for each in self._names.named([path], name) if isinstance(each, Function) and not each.owner]

    def beside(self, types: Sequence[Entity], name: str, user: str, build: frozenset[str]) -> tuple[Function, ...]:
        """The functions in the namespaces of these types. A file that need not be in the build must name one."""

        def search() -> tuple[Function, ...]:
            words, reach = (
                {each.name.encode() for each in types},
                self._names.in_reach(user) if user != FALLBACK else (),
            )
            for path in self._declarers(name):
                self._memo.use("file", path)  # its words choose it, and its size gives it its place
            paths = (
                path
                for path in self._declarers(name)
                if path in reach
                or path in build
                or (not words.isdisjoint(self._tree.words(path)) and self._names.may_be_built_with(user, path))
            )
            spaces = {each.namespace for each in types}
            return tuple(each for path in paths for each in self._functions(path, name) if each.scope in spaces)

        return self._memo.get(("name", name, *types, user, build), search)

    def is_overloaded_for_types(self, name: str, known: tuple[Function, ...]) -> bool:
        """Whether other functions of that name may be found through an argument's type."""
        others = (each for each in self.anywhere(name) if each not in known)
        return self._memo.get(("name", name, known), lambda: any(map(_takes_a_declared_type, others)))

    def additions_to(self, found: Sequence[Entity]) -> list[Entity]:
        """The specialisations of these in other files."""
        first = found[0]
        self._memo.use("entity", first.name)
        for macro in self._scattered.macros.get(first.name, ()):
            self._memo.use("name", macro)
        paths = self._names.usable(self._scattered.additions.get(first.name, ()))
        own = {each.file.path for each in found}
        added = []
        for path in (each for each in paths if each not in own):
            named = [each for each in self._names.named([path], first.name) if _is_beside(each, first)]
            starts_its_own = any(each.is_template and not each.is_specialisation for each in named)
            if not own.isdisjoint(self._names.in_reach(path)) or not starts_its_own:
                added += [each for each in named if each.is_specialisation]
        return added

    def specialisations_of(self, general: _Entity) -> list[_Entity]:
        own = [each for each in general.file.entities[general.name] if each.owner in (None, general.owner)]
        beside = [each for each in own if each.scope == general.scope] + self.additions_to([general])
        return [each for each in beside if isinstance(each, type(general)) and each.specialised_for is not None]

    def defined_outside(self, of: Class, name: str) -> list[Entity]:
        """The members of that name that are written `Class::name`."""
        found = self._names.find(of.file.path, of.scope, (of.name, name))
        inside = of.members[name]
        listed = (*(found if isinstance(found, tuple) else ()), *self.additions_to(inside))
        if not any(each.owner is None for each in listed) and any(
            isinstance(each, Function) and not each.is_defined and not each.is_defaulted for each in inside
        ):
            listed += self._names.find_far(of.file.path, of.scope, (of.name, name))
        return [each for each in dict.fromkeys(listed) if each.owner is None and _is_beside(each, inside[0])]

    def defines_operator(self, name: str) -> bool:
        return name in self._scattered.operators

    def operators_for(
        self, name: str, types: Collection[Entity], path: str, build: frozenset[str]
    ) -> tuple[Function, ...]:
        """Those that are no members, and may take one of the types."""

        words, reach = {each.name.encode() for each in types}, self._names.in_reach(path) if path != FALLBACK else ()
        declared = self._scattered.operators.get(name, ())
        paths = (
            each
            for each, taken in declared
            if (each in reach or each in build if taken is None else not words.isdisjoint(taken))
        )
        found = self._names.named(self._names.usable(list(dict.fromkeys(paths))), name)
        return tuple(
            each for each in found if isinstance(each, Function) and not each.owner and not self._names.class_of(each)
        )

    def may_get_other_values(self, user: Entity, enumeration: Enumeration) -> bool:
        """Whether it may be handed a value that is no enumerator: some code makes one from a number, or calls it."""
        is_made = partial(self._names.is_written, enumeration.name, _CONVERSION)
        if not enumeration.name or not user.name.isidentifier() or self._memo.get(("name", enumeration), is_made):
            return True
        is_written, own = partial(self._names.is_written, user.name), user.file.path
        return is_written(_ONCE, own.__ne__) or is_written(_TWICE, own.__eq__)

    def may_be_a_static_variable(self, name: str) -> bool:
        """Whether some class may have one of that name that is no constant."""

        def search() -> bool:
            self._memo.use("entity", name)
            declared = re.compile(_STATIC_VARIABLE.replace(b"NAME", re.escape(name.encode())))
            paths = self._names.usable(
                [path for path in self._tree.mentions(name) if declared.search(self._tree.code(path))]
            )
            return any(isinstance(each, Variable) and each.owner for each in self._names.named(paths, name))

        return self._memo.get(("name", "static", name), search)
