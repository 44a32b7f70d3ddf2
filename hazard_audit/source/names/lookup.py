"""Finds what a name refers to: in its own file, then in what that includes, then anywhere on the architecture."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import TypeVar

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, any_of
from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_constants, builtin_macros
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.switches import Variants, gathered
from hazard_audit.source.preprocess.text_search import has_word, may_declare
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import Class, Entity, Enumeration, Function, ParsedFile, Scope, TypeAlias

_OPEN_NAMESPACES = ("ckernel", "sfpi", "sfpu")
_OUTSIDE_NAMESPACES = ("std", "sfpi", "lltt")
_MOST_FILES_SEARCHED = 12
_NOTHING: frozenset[Entity] = frozenset()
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
        self._declares: dict[tuple[str, ...], dict[str, bool]] = {}
        self._rings_around: dict[str, list[frozenset[str]]] = {}
        self._passed_through: list[Entity | None] = []
        self._hidden_by: dict[Entity, frozenset[Entity]] = {}

    def parsed(self, path: str) -> ParsedFile:
        return self._memo.get(
            ("parsed", path), lambda: ParsedFile(self._tree, path, self._preprocessor.preprocess(path))
        )

    def by_build(self, path: str, found: tuple[_Entity, ...]) -> Variants[tuple[_Entity, ...]]:
        """Which of a name's declarations each build has. One that has none does not compile."""
        if len(found) < 2:
            return ((TRUE, found),)
        return self._memo.get(("by build", path, found), lambda: self._by_build(path, found))

    def _by_build(self, path: str, found: tuple[_Entity, ...]) -> Variants[tuple[_Entity, ...]]:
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
        options = gathered((when, self._nearest(own)) for when, own in builds if own) or ((TRUE, found),)
        return (*options[:-1], (~any_of(when for when, _ in options[:-1]), options[-1][1]))

    def _nearest(self, present: tuple[tuple[_Entity, bool], ...]) -> tuple[_Entity, ...]:
        """A file that the build does not include counts only where nothing else defines the name."""
        has_own = any(is_read and _is_definition(entity) for entity, is_read in present)
        entities = [entity for entity, is_read in present if is_read or not has_own]
        hidden_by = self._hidden_by
        return tuple(
            each for at, each in enumerate(entities) if hidden_by.get(each, _NOTHING).isdisjoint(entities[:at])
        )

    def find(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        """The declarations, or the value of a constant that only the built-in tables give."""
        return self._memo.get(("name", path, scope, parts), lambda: self._find(path, scope, parts))

    def _find(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        if parts[0] == "std":
            return ()
        own = self._matching([path], scope, parts)
        if own and not isinstance(own[0], Function) and _is_always_defined(own):
            return own
        self._memo.use("declaration", parts[-1].lstrip("~"))
        closure = self._preprocessor.includes.closure(path)
        users = self._tree.may_mention(parts[-1].lstrip("~"))
        near = self._matching([path, *self._declarers((closure & users) - {path}, parts)], scope, parts)
        if _is_always_defined(near):
            return near
        is_outside = parts[0] in _OUTSIDE_NAMESPACES and parts in _builtins(self._arch)
        if not is_outside and (far := self._find_far(path, scope, parts, users)):
            return far + near
        if any(map(_is_definition, near)):
            return near
        if len(parts) > 1 and (found := self._find_indirectly(path, scope, parts)) != ():
            return found
        if renamed := self._matching(self._renamers(parts[-1]), scope, parts):
            return renamed
        value = _builtins(self._arch).get(parts[1:] if parts[:2] == ("ckernel", "sfpi") else parts)
        return value if value is not None else self._matching([FALLBACK], scope, parts) or near

    def _renamers(self, name: str) -> list[str]:
        """The files with a macro that puts the name into other files' code."""
        return [path for path in self._tree.renamers.get(name, ()) if layout.is_visible_on(path, self._arch)]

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

    def _find_far(self, path: str, scope: Scope, parts: tuple[str, ...], users: frozenset[str]) -> tuple[Entity, ...]:
        closure = self._preprocessor.includes.closure(path)
        for ring in self._rings(path):
            declarers = self._declarers((ring & users) - closure, parts)
            for each in declarers:
                self._memo.use("file", each)
            if len(declarers) > _MOST_FILES_SEARCHED:
                break
            found = self._matching(declarers, scope, parts)
            if any(map(_is_definition, found)):
                return found
        return ()

    def _declarers(self, paths: Collection[str], parts: tuple[str, ...]) -> list[str]:
        known = self._declares.setdefault(parts[-2:], {})
        *qualifier, name = (part.lstrip("~").encode() for part in parts[-2:])
        for path in paths:
            if path not in known:
                text = self._tree.files[path]
                known[path] = (
                    name in text and (not qualifier or has_word(text, qualifier[0])) and may_declare(text, name)
                )
        return sorted([path for path in paths if known[path]])

    def _matching(self, paths: Iterable[str], scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...]:
        ranked = []
        for path in paths:
            try:
                entities = self.parsed(path).entities.get(parts[-1], ())
            except UserError:
                continue
            ranked += [(rank, each) for each in entities if (rank := _rank(each, scope, parts)) is not None]
        found: tuple[Entity, ...] = ()
        # What hides an outer declaration in some builds leaves it in sight in the others.
        for best in sorted({rank for rank, _ in ranked}, reverse=True):
            if any_of(each.condition for each in found) is not TRUE:
                further = tuple(each for rank, each in ranked if rank == best)
                self._hidden_by.update(dict.fromkeys(further if found else (), frozenset(found)))
                found += further
        return found

    def _find_indirectly(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        """Through an alias, or as a member of a base class."""
        owner = self.find_type(path, scope, parts[:-1])
        if owner in self._passed_through:
            return ()
        names = owner.bases if isinstance(owner, Class) else [owner.target] if isinstance(owner, TypeAlias) else []
        targets = [(*name.parts, parts[-1]) for name in names if name and name.parts[-1:] != parts[-2:-1]]
        self._passed_through.append(owner)
        try:
            return next((found for target in targets if (found := self.find(path, scope, target)) != ()), ())
        finally:
            self._passed_through.pop()

    def find_type(self, path: str, scope: Scope, parts: tuple[str, ...]) -> Class | Enumeration | TypeAlias | None:
        found = self.find(path, scope, parts)
        entities = found if isinstance(found, tuple) else ()
        types = [each for each in entities if isinstance(each, (Class, Enumeration, TypeAlias))]
        differs = len(types) > 1 and len(self.by_build(path, tuple(types))) > 1
        return None if differs or not types else types[0]

    def methods_named(self, path: str, name: str) -> tuple[Function, ...]:
        """For an object of unknown type: the methods of that name, if just one class in reach has any."""

        def search() -> tuple[Function, ...]:
            self._memo.use("declaration", name)
            closure = self._preprocessor.includes.closure(path)
            paths = [path, *self._declarers(closure & self._tree.may_mention(name), (name,))]
            entities = [each for other in dict.fromkeys(paths) for each in self.parsed(other).entities.get(name, ())]
            scopes = {each.scope for each in entities if each.owner and isinstance(each, Function)}
            return tuple(each for each in entities if isinstance(each, Function) and {each.scope} == scopes)

        return self._memo.get(("methods", path, name), search)


def _is_definition(entity: Entity) -> bool:
    return not isinstance(entity, Function) or entity.is_defined


def _is_always_defined(found: Iterable[Entity]) -> bool:
    return any_of(each.condition for each in found if _is_definition(each)) is TRUE


def _rank(entity: Entity, scope: Scope, parts: tuple[str, ...]) -> int | None:
    """Higher for a declaration in a nearer scope. None if the name cannot reach it."""
    qualifiers = parts[:-1]
    split = len(entity.scope) - len(qualifiers)
    if split < 0 or entity.scope[split:] != qualifiers:
        return None
    around = entity.scope[:split]
    if scope[: len(around)] == around:
        return len(around)
    named_type = getattr(entity, "enumeration", None) or entity.owner
    if not qualifiers and (named_type.name if named_type else entity.name) == around[-1]:
        return None
    return -1
