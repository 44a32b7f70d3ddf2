"""Finds what a name refers to: in its own file, then in what that includes, then anywhere on the architecture."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_constants, builtin_macros
from hazard_audit.source.names.ranking import ELSEWHERE, rank_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.declarers import Declarers
from hazard_audit.source.preprocess.macro_declarations import MacroDeclarations
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.switches import Variants, depends_on_a_reading, for_every_build, gathered
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import (
    TYPE_KINDS,
    Class,
    Entity,
    Enumeration,
    Function,
    Scope,
    TypeAlias,
)
from hazard_audit.source.syntax.parsed_file import ParsedFile

_OPEN_NAMESPACES = ("ckernel", "sfpi", "sfpu")
_OUTSIDE_NAMESPACES = ("std", "sfpi", "lltt")
NAMESPACES = frozenset({*_OPEN_NAMESPACES, *_OUTSIDE_NAMESPACES})
# Code that does not parse may ask for these, and nearly every file would seem to declare them.
_KEYWORDS = frozenset(
    {
        *("return", "operator", "or", "and", "not", "int", "void", "true", "false", "if", "else", "for", "while"),
        *("const", "constexpr", "static_cast", "reinterpret_cast"),
    }
)
_MOST_FILES_SEARCHED = 12
_Entity = TypeVar("_Entity", bound=Entity)


@cache
def _builtins(arch: Arch) -> dict[tuple[str, ...], int]:
    values: dict[tuple[str, ...], int] = {(name,): value for name, value in builtin_macros(arch).items()}
    for name, value in builtin_constants(arch).items():
        parts = tuple(name.split("::"))
        values[parts] = value
        while len(parts) > 1 and parts[0] in _OPEN_NAMESPACES:
            parts = parts[1:]
            values.setdefault(parts, value)
    return values


class Names:
    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo, preprocessor: Preprocessor) -> None:
        self._tree, self._arch, self._memo, self._preprocessor = tree, arch, memo, preprocessor
        self.is_built = preprocessor.environment.is_built
        self.keeps_functions_whole = False  # also those that are too long to run for a few instructions
        self._namesakes: set[tuple[str, str]] = set()
        self._declares: dict[tuple[str, ...], dict[str, bool]] = {}
        self._rings_around: dict[str, list[frozenset[str]]] = {}
        self._passed_through: list[Entity] = []

    def forget(self, edited: Collection[str]) -> set[str]:
        """Gives the names that one of the files seemed to declare and no longer does, or the other way round."""
        differing: set[str] = set()
        for parts, known in self._declares.items():
            for path in known.keys() & edited:
                was, known[path] = known[path], self._may_declare(path, parts)
                differing.update([parts[-1].lstrip("~")] if was != known[path] else ())
        return differing

    def parsed(self, path: str) -> ParsedFile:
        return self._memo.get(("parsed", path), partial(self.parse, path))

    def parse(self, path: str) -> ParsedFile:
        return ParsedFile(self._tree, path, self._preprocessor.preprocess(path), self.keeps_functions_whole)

    def by_build(self, path: str, found: tuple[_Entity, ...]) -> Variants[tuple[_Entity, ...]]:
        """Which of a name's declarations each build has. One that has none does not compile."""
        if len(found) < 2:
            return ((TRUE, found),)
        return self._memo.get(("by build", path, found), lambda: self._by_build(path, found))

    def _by_build(self, path: str, found: tuple[_Entity, ...]) -> Variants[tuple[_Entity, ...]]:
        if any(depends_on_a_reading(each.condition) for each in found if each.file.path != path):
            return ((TRUE, found),)
        definers = {each.file.path for each in found if _is_definition(each)}
        included = definers & self._preprocessor.includes.closure(path) if len(definers) > 1 else ()
        read = {each: self._preprocessor.contexts.reads(path, each) for each in included}
        builds: Variants[tuple[tuple[_Entity, bool], ...]] = ((TRUE, ()),)
        for entity in found:
            is_read = read.get(entity.file.path, TRUE if not read or not _is_definition(entity) else FALSE)
            ways = ((entity.condition & is_read, ((entity, True),)), (entity.condition & ~is_read, ((entity, False),)))
            builds = gathered(
                (when & also, own + more) for when, own in builds for also, more in (*ways, (~entity.condition, ()))
            )
            if len(builds) > limits.VERSIONS:
                return ((TRUE, found),)
        options = gathered((when, self._present(own)) for when, own in builds if own) or ((TRUE, found),)
        return for_every_build(options)

    def _present(self, present: tuple[tuple[_Entity, bool], ...]) -> tuple[_Entity, ...]:
        """A file that the build does not include counts only where nothing else defines the name."""
        has_own = any(is_read and _is_definition(entity) for entity, is_read in present)
        return tuple(entity for entity, is_read in present if is_read or not has_own)

    def in_reach(self, path: str) -> frozenset[str]:
        """The file and all that it may include."""
        return self._preprocessor.includes.closure(path)

    def find(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        """The nearest declarations, whatever their order and the `using`s, or the value of a built-in constant."""
        return self._memo.get(("name", path, scope, parts), lambda: self._search(path, scope, parts))

    def includers(self, path: str) -> list[str]:
        return self._preprocessor.includes.includers(path)

    def included_when(self, path: str, other: str) -> Condition:
        """The builds in which the file includes the other. TRUE for one that it leaves to its includers."""
        if other == path or other not in self._preprocessor.includes.closure(path):
            return TRUE
        return self._memo.get(("name", "reads", path, other), partial(self._preprocessor.contexts.reads, path, other))

    def is_surely_read(self, entity: Entity, path: str) -> bool:
        """Before the code of a file that may lean on its includers, in the builds that include it."""
        home = entity.file.path
        return home in (path, FALLBACK) or (
            home in self.in_reach(path) and (path not in self.in_reach(home) or not layout.is_header(path))
        )

    def usable(self, paths: Iterable[str]) -> list[str]:
        return self._preprocessor.contexts.in_the_program(paths)

    def may_be_built_with(self, path: str, other: str) -> bool:
        """Two kernels' files are, only if some translation unit holds both."""
        are_kernels = layout.belongs_to_a_kernel(path) and layout.belongs_to_a_kernel(other)
        return not are_kernels or self._preprocessor.includes.share_a_unit(path, other)

    def is_in_a_unit_with(self, path: str, other: str) -> bool:
        return bool(self.usable([other])) and self._preprocessor.includes.share_a_unit(path, other)

    def may_come_first(self, paths: Iterable[str]) -> list[str]:
        """Those that count for a header which does not include them."""
        return list(filter(self.is_built, paths))

    def ahead_of(self, path: str, others: list[str]) -> Iterator[str]:
        """Those that some translation unit may read before the file."""
        return (each for each in self.may_come_first(others) if self._preprocessor.includes.share_a_unit(path, each))

    def is_in_every_unit_of(self, path: str, other: str) -> bool:
        roots = self._preprocessor.includes.roots
        return path == other or roots(other) <= roots(path)

    def may_have(self, name: str) -> frozenset[str]:
        """The files that name it, or in which a macro may declare it."""
        mentioning, others = self._tree.may_mention(name), self._tree.derived(MacroDeclarations).declarers(name)
        return mentioning | others if others else mentioning

    def _near(self, path: str, parts: tuple[str, ...]) -> list[str]:
        users = self.may_have(parts[-1].lstrip("~"))
        return [path, *self.declarers((self.in_reach(path) & users) - {path}, parts)] if path != FALLBACK else [path]

    def _search(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        if parts[0] == "std" or parts[0] in _KEYWORDS:
            return ()
        name = parts[-1]
        own = self.nearest(self.named([path], name), path, scope, parts)
        is_innermost = own and rank_of(own[0], scope, parts) == len(scope)
        if is_innermost and not isinstance(own[0], Function) and _is_always_defined(own):
            return own
        self._memo.use("entity", name.lstrip("~"))
        in_reach = self.named(self._near(path, parts), name)
        near = self.nearest(in_reach, path, scope, parts)
        if len(in_reach) > len(near) or len({each.scope for each in near}) > 1:
            self._namesakes.add((path, name))
        may_be_aliased = len(parts) > 1 and parts[-2] not in NAMESPACES
        is_elsewhere = may_be_aliased and near and all(rank_of(each, scope, parts) == ELSEWHERE for each in near)
        if is_elsewhere and (found := self._through_alias(path, scope, parts)) != ():
            return found
        if _is_always_defined(near):
            return near
        is_outside = parts[0] in _OUTSIDE_NAMESPACES and parts in _builtins(self._arch)
        if not is_outside and (far := self.find_far(path, scope, parts)):
            is_announced = any(isinstance(each, Function) for each in near)
            return far + (self._linked_instead(path, scope, parts, far) if is_announced else ()) + near
        if any(map(_is_definition, near)):
            return near
        if may_be_aliased and (found := self._through_alias(path, scope, parts)) != ():
            return found
        if renamed := self.nearest(self.named(self._renamers(name), name), path, scope, parts):
            return renamed
        value = _builtins(self._arch).get(parts[1:] if parts[:2] == ("ckernel", "sfpi") else parts)
        return value if value is not None else self.nearest(self.named([FALLBACK], name), path, scope, parts) or near

    def _linked_instead(
        self, path: str, scope: Scope, parts: tuple[str, ...], found: tuple[Entity, ...]
    ) -> tuple[Entity, ...]:
        """For a prototype: source files' definitions, if those found are in headers that its unit does not hold."""
        homes = {each.file.path for each in found}
        if any(not layout.is_header(each) or self.is_in_a_unit_with(path, each) for each in homes):
            return ()
        sources = self.usable(each for each in self.may_have(parts[-1].lstrip("~")) if not layout.is_header(each))
        linked = [each for each in self.named(self.declarers(sources, parts), parts[-1]) if _is_linked(each)]
        return tuple(each for each in self.nearest(linked, path, scope, parts) if _is_definition(each))

    def linked_with(self, path: str, name: str) -> list[Entity]:
        """What has that name in a unit that holds the file, or in a source file that may be linked with one."""
        return self._memo.get(("name", "linked", path, name), partial(self._linked_with, path, name))

    def _linked_with(self, path: str, name: str) -> list[Entity]:
        self._memo.use("entity", name)
        paths = self.usable(self.declarers(self.may_have(name), (name,)))
        inside = [each for each in paths if self.is_in_a_unit_with(path, each)]
        sources = [each for each in paths if each not in inside and not layout.is_header(each)]
        linked = self.named([each for each in sources if self.may_be_built_with(path, each)], name)
        return [*self.named(inside, name), *filter(_is_linked, linked)]

    def is_written(self, word: str, pattern: bytes, is_wanted: Callable[[str], bool] = bool) -> bool:
        """Whether some file on the architecture has the pattern, in which `NAME` stands for the word."""
        written = re.compile(pattern.replace(b"NAME", re.escape(word.encode())))
        for path in self._tree.mentions(word):
            if self.is_built(path) and is_wanted(path) and written.search(self._tree.code(path)):
                self._memo.use("match", f"{path}\0{written.pattern.decode()}")
                return True
        self._memo.use("pattern", f"{word} {written.pattern.decode()}")
        return False

    def declared_near(self, path: str, *parts: str) -> list[Entity]:
        """In the file or in what it includes. A qualifier spares the files that lack that word."""

        def search() -> list[Entity]:
            self._memo.use("entity", parts[-1])
            return self.named(self._near(path, parts), parts[-1])

        return self._memo.get(("name", "near", path, parts), search)

    def has_garbled_overload(self, path: str, name: str) -> bool:
        def search() -> bool:
            self._memo.use("entity", name)
            with contextlib.suppress(UserError):
                return any(name in self.parsed(each).garbled for each in self._near(path, (name,)))
            return False

        return self._memo.get(("name", (path, name)), search)

    def has_namesakes(self, path: str, name: str) -> bool:
        """Whether a look-up from the file has passed over other declarations of the name."""
        return (path, name) in self._namesakes

    def class_of(self, function: Function) -> Class | None:
        if function.owner or not function.is_qualified:
            return function.owner
        found = self.find(function.file.path, function.scope[:-1], function.scope[-1:])
        classes = [each for each in found if isinstance(each, Class)] if isinstance(found, tuple) else []
        return next((each for each in classes if function.name in each.members), None)

    def _renamers(self, name: str) -> list[str]:
        """The files with a macro that puts the name into other files' code."""
        return self.usable(self._tree.renamers.get(name, ()))

    def _rings(self, path: str) -> list[frozenset[str]]:
        """What a header may lean on its includers to have included, the nearest first. That is no kernel's own file."""
        folder = path.rpartition("/")[0]
        if folder not in self._rings_around:
            by_depth: dict[int, list[str]] = {}
            for files in (self._tree.folders.get(folder, []), *self._tree.library_headers):
                if (
                    files
                    and layout.is_visible_on(files[0], self._arch)
                    and layout.is_test(files[0]) <= layout.is_test(path)
                ):
                    by_depth.setdefault(layout.shared_depth(files[0], path), []).extend(files)
            self._rings_around[folder] = [frozenset(by_depth[depth]) for depth in sorted(by_depth, reverse=True)]
        return self._rings_around[folder]

    def find_far(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...]:
        closure, users = self.in_reach(path), self.may_have(parts[-1].lstrip("~"))
        includes = self._preprocessor.includes
        for ring in self._rings(path):
            declarers = self.declarers((ring & users) - closure, parts)
            if len(declarers) == _MOST_FILES_SEARCHED:  # one more that only seems to declare it would end the search
                self._memo.use("declaration", parts[-1].lstrip("~"))
            if len(declarers) > _MOST_FILES_SEARCHED:
                for each in declarers:
                    self._memo.use("file", each)
                break
            named = self.named(declarers, parts[-1])
            in_sight = [each for each in named if _is_linked(each) or includes.may_lean_on(path, each.file.path)]
            found = self.nearest(in_sight, path, scope, parts)
            if any(map(_is_definition, found)):
                rivals = self.named(self.built_with(path, users - closure - ring, parts), parts[-1])
                return self.nearest([*found, *rivals], path, scope, parts) if rivals else found
        return ()

    def built_with(self, path: str, users: frozenset[str], parts: tuple[str, ...]) -> list[str]:
        """Those that may declare the name in some translation unit that holds the file."""
        return list(self.ahead_of(path, self.declarers(self.may_come_first(users), parts)))

    def declarers(self, paths: Collection[str], parts: tuple[str, ...]) -> list[str]:
        known = self._declares.setdefault(parts[-2:], {})
        by_macros = self._tree.derived(MacroDeclarations).declarers(parts[-1].lstrip("~"))
        for path in paths:
            if path not in known:
                known[path] = self._may_declare(path, parts[-2:])
        return sorted([path for path in paths if known[path] or path in by_macros])

    def _may_declare(self, path: str, parts: tuple[str, ...]) -> bool:
        text, name = self._tree.files[path], parts[-1].lstrip("~").encode()
        has_words = name in text and (len(parts) == 1 or has_word(text, parts[0].encode()))
        return has_words and self._tree.derived(Declarers).may_declare(path, name)

    def named(self, paths: Iterable[str], name: str) -> list[Entity]:
        named: list[Entity] = []
        for path in paths:
            with contextlib.suppress(UserError):
                named += self.parsed(path).entities.get(name, ())
        if Function in map(type, named):
            self._memo.use("function", name)
        return named

    def nearest(self, named: list[Entity], path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...]:
        ranked = [(rank, each) for each in named if (rank := rank_of(each, scope, parts)) is not None]
        found: tuple[Entity, ...] = ()
        # What hides an outer declaration in some builds leaves it in sight in the others.
        for best in sorted({rank for rank, _ in ranked}, reverse=True):
            hiders = [each for each in found if best == ELSEWHERE or self.is_surely_read(each, path)]
            if any_of(each.condition & self.included_when(path, each.file.path) for each in hiders) is not TRUE:
                found += tuple(each for rank, each in ranked if rank == best)
        return found

    def _through_alias(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        """Of a namespace, or of a type whose members only the built-in tables have."""
        found = self.find(path, scope, parts[:-1])
        aliases = [each for each in found if isinstance(each, TypeAlias)] if isinstance(found, tuple) else []
        return _either([self._in_target(each, path, scope, parts) for each in aliases])

    def _in_target(self, alias: TypeAlias, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        name = None if alias in self._passed_through else alias.target.name
        if name is None or name.template_arguments or name.prefix or name.parts[-1:] == parts[-2:-1]:
            return ()
        self._passed_through.append(alias)
        try:
            return self.find(path, scope, (*name.parts, parts[-1]))
        finally:
            self._passed_through.pop()

    def find_type(self, path: str, scope: Scope, parts: tuple[str, ...]) -> Class | Enumeration | TypeAlias | None:
        found = self.find(path, scope, parts)
        entities = found if isinstance(found, tuple) else ()
        types = [each for each in entities if isinstance(each, TYPE_KINDS)]
        differs = len(types) > 1 and len(self.by_build(path, tuple(types))) > 1
        return None if differs or not types else types[0]


def _either(meanings: list[tuple[Entity, ...] | int]) -> tuple[Entity, ...] | int:
    """What a name means where builds differ on it: nothing that is known, if one of them is not."""
    if len(set(meanings)) == 1:
        return meanings[0]
    known = [each for each in meanings if isinstance(each, tuple) and each]
    return tuple(dict.fromkeys(each for own in known for each in own)) if len(known) == len(meanings) else ()


def _is_definition(entity: Entity) -> bool:
    return not isinstance(entity, Function) or entity.is_defined


def _is_linked(entity: Entity) -> bool:
    """Whether other translation units may use this definition."""
    is_shared = entity.is_qualified or (isinstance(entity, Function) and b"static" not in entity.specifiers)
    return is_shared and not entity.is_in_nameless_namespace


def _is_always_defined(found: Iterable[Entity]) -> bool:
    return any_of(each.condition for each in found if _is_definition(each)) is TRUE
