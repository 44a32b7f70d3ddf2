"""What a name means at the place of its use, in each build. Only a name that has namesakes needs all of C++'s rules."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import TRUE, Condition, any_of
from hazard_audit.source.names.links import Links
from hazard_audit.source.names.lookup import NAMESPACES, Names
from hazard_audit.source.names.order import Order, Place, end_of, start_of
from hazard_audit.source.names.scoping import Meant, Scoping
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.switches import Variants, for_every_build, gathered
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import (
    TYPE_KINDS,
    Entity,
    Enumeration,
    Enumerator,
    Function,
    Scope,
    Variable,
)
from hazard_audit.source.syntax.nodes import Name, Opened
from hazard_audit.source.syntax.usings import GLOBAL, Link

Found = tuple[Entity, ...]


class InType(Struct, frozen=True):
    """Some part before a `::` names a type, among whose members the evaluator has to search."""

    declarations: Found
    is_last: bool  # only the member's own name follows


class _Use(NamedTuple):
    parts: Scope
    is_global: bool
    home: Scope
    place: Place


class Meanings:
    def __init__(self, tree: SourceTree, memo: Memo, preprocessor: Preprocessor, names: Names) -> None:
        self._tree, self._memo, self._names = tree, memo, names
        self._links = Links(tree, memo, names)
        self.precedes = Order(memo, preprocessor.contexts).precedes

    def of(self, user: Entity, scope: Scope, name: Name) -> Variants[Found | InType] | int:
        """A number is the value of a built-in constant."""
        path, parts = user.file.path, name.parts
        found = self._names.find(path, scope, parts)
        likely = () if isinstance(found, int) else found
        if name.is_global and user.file.fault and user in likely:
            return ()  # a wrapper, in a header whose namespace is not known, would seem to call itself
        # An enum's earlier members are bound as it is evaluated, so a bare name that gets here is none of its own.
        is_outside = isinstance(user.outermost, Enumeration) and len(parts) == 1 and not name.is_global
        use = _Use(parts, name.is_global, user.home_of(scope), start_of(user) if is_outside else end_of(user))
        if path == FALLBACK or parts[0] == "std" or self._is_plain(use, likely):
            return self._as_found(path, found)
        key = "meaning", use, name.opened, user.file.preprocessed  # a place is an offset in that text
        options = self._memo.get(key, partial(self._by_the_rules, use, name.opened))
        if not any(own for _, own in options):
            return self._as_found(path, found)
        if isinstance(found, int):
            return ()
        # A build in which it means nothing leans on a file that is not in sight, or does not compile.
        meant = {each for _, own in options if isinstance(own, tuple) for each in own}
        reach = self._names.in_reach(path)
        leaned_on = tuple(each for each in found if each.file.path not in reach and each not in meant)
        return for_every_build(gathered((when, own or leaned_on) for when, own in options if own or leaned_on))

    def entities(self, user: Entity, name: Name) -> Found:
        """In any build. For a type's member, the nearest of that name."""
        scope = () if name.is_global else user.scope
        meant, nearest = self.of(user, scope, name), self._names.find(user.file.path, scope, name.parts)
        if isinstance(meant, int) or isinstance(nearest, int):
            return ()
        return tuple(dict.fromkeys(each for _, own in meant for each in (own if isinstance(own, tuple) else nearest)))

    def _is_plain(self, use: _Use, likely: Found) -> bool:
        """Whether it can only mean the nearest declarations."""
        path, name, is_member = use.place.file.path, use.parts[-1], bool(likely) and _is_of_a_type(likely[0])
        if len(use.parts) == 1 and (is_member or self._is_innermost(use, likely)):
            return True
        types = self._qualifying(use)
        if is_member:
            declared = self._declared(path, *use.parts[-2:])
            is_also_a_namespace = any(each.home and each.scope[-1:] == use.parts[-2:-1] for each in declared)
            return not is_also_a_namespace and all(_leads_to(likely[0], each) for each in types)
        return not types and self._are_one_set(self._declared(path, name), likely, use.place)

    def _qualifying(self, use: _Use) -> list[Entity]:
        return [each for part in use.parts[:-1] for each in self._types(use.place.file.path, part)]

    def _by_the_rules(self, use: _Use, opened: Opened) -> Variants[Found | InType]:
        parts, is_global, home, place = use
        path, spaces = place.file.path, frozenset(written[-1] for written, _ in opened)

        def declared(name: str) -> list[Entity]:
            return self._declared(path, name) if name == parts[-1] else self._types(path, name)

        def links() -> list[Link]:
            return self._links.leading_to([each for name in parts for each in declared(name)], len(parts), path, spaces)

        scoping = Scoping(declared, self._memo.get(("name", "links", path, parts, spaces), links), self.precedes)
        drawn, start = scoping.drawn_by(opened, home, place), (GLOBAL,) * is_global
        options: list[tuple[Condition, Found | InType]] = []
        left = TRUE
        for end in range(1, len(parts)) if self._qualifying(use) else ():
            qualifiers = scoping.look_up(start + parts[:end], home, place, drawn, is_qualifier=True)
            # GCC takes a namespace where a type is as near.
            is_a_type = left & ~any_of(when for each, when in qualifiers.items() if isinstance(each, tuple))
            types = _by_build(qualifiers, is_a_type)
            options += [(when, InType(own, end == len(parts) - 1)) for when, own in types if own]
            left &= ~any_of(when for when, _ in options)
        meant = _by_build(scoping.look_up(start + parts, home, place, drawn), left)
        return *options, *((when, self._completed(path, own)) for when, own in meant)

    def _as_found(self, path: str, found: Found | int) -> Variants[Found] | int:
        return found if isinstance(found, int) else self._names.by_build(path, found) if found else ()

    def _is_innermost(self, use: _Use, likely: Found) -> bool:
        """Whether nothing can hide or overload it."""
        if len(likely) != 1 or likely[0].home != use.home or likely[0].file.fault:
            return False
        has_parameters = isinstance(likely[0], Function) and bool(likely[0].parameters)
        return not has_parameters and self.precedes(likely[0], use.place) is TRUE

    def _are_one_set(self, declared: list[Entity], likely: Found, place: Place) -> bool:
        """Whether they are in sight together or not at all, so that the name can mean nothing else."""
        if any(each not in likely for each in declared):
            return False
        if len(declared) < 2:
            return True
        first = declared[0]
        return (
            all(each.file is first.file and each.home == first.home for each in declared)
            and not self._links.is_imported(first)
            and len({self.precedes(each, place) for each in declared}) == 1
        )

    def _types(self, path: str, name: str) -> list[Entity]:
        declared = () if name in NAMESPACES else self._declared(path, name)
        return [each for each in declared if isinstance(each, TYPE_KINDS) and not each.is_specialisation]

    def _declared(self, path: str, *parts: str) -> list[Entity]:
        """In the file, in what it includes, and in what may be read before it. Members of classes are left out."""
        return self._memo.get(("name", "declared", path, parts), partial(self._search, path, parts))

    def _search(self, path: str, parts: Scope) -> list[Entity]:
        names = self._names
        found = names.declared_near(path, *parts)
        if names.includers(path):
            others = self._memo.get(("name", "leaders", parts), partial(self._leaders, parts)) - names.in_reach(path)
            found = found + names.named(names.built_with(path, others, parts), parts[-1]) if others else found
        return list(filter(self._may_be_found_in_a_namespace, found))

    def _may_be_found_in_a_namespace(self, entity: Entity) -> bool:
        if isinstance(entity, Enumerator) and entity.home is None:
            return self._links.is_drawn_on(entity)
        return not (entity.owner or entity.is_qualified)

    def _leaders(self, parts: Scope) -> frozenset[str]:
        """The files that may declare it ahead of a header. A source file must include one afterwards."""
        name, tree = parts[-1], self._tree
        self._memo.use("entity", name)

        def is_early(text: bytes) -> bool:
            return text.find(name.encode()) < text.rfind(b"include")

        paths = [path for path in self._names.may_have(name) if layout.is_header(path) or is_early(tree.files[path])]
        declarers = self._names.declarers(self._names.may_come_first(paths), parts)
        return frozenset(path for path in declarers if layout.is_header(path) or is_early(tree.code(path)))

    def _completed(self, path: str, meant: Found) -> Found:
        """With the definitions and specialisations of what is declared, wherever those stand."""
        found = dict.fromkeys(meant)
        for entity in (each for each in meant if each.is_template or not _is_defined(each)):
            nearest = self._names.find(path, (), (*entity.scope, entity.name))
            elsewhere = () if _is_defined(entity) else self._names.linked_with(path, entity.name)
            others = (*(() if isinstance(nearest, int) else nearest), *elsewhere)
            found.update(dict.fromkeys(_completing(entity, others)))
        return tuple(found)


def _by_build(meant: Meant, builds: Condition) -> Variants[Found]:
    entities = {each: when for each, when in meant.items() if isinstance(each, Entity)}
    sets: Variants[Found] = ((builds, ()),)
    for entity, has in entities.items():
        sets = gathered(each for when, own in sets for each in ((when & has, (*own, entity)), (when & ~has, own)))
        if len(sets) > limits.VERSIONS:
            return ((builds, tuple(entities)),)
    return sets


def _is_of_a_type(entity: Entity) -> bool:
    return entity.home is None and not entity.is_qualified


def _leads_to(member: Entity, qualifier: Entity) -> bool:
    inside = *qualifier.scope, qualifier.name
    return qualifier.file is member.file and member.scope[: len(inside)] == inside


def _is_defined(entity: Entity) -> bool:
    if isinstance(entity, Variable):
        return entity.declaration.value is not None
    return not isinstance(entity, Function) or entity.is_defined


def _completing(declared: Entity, others: Iterable[Entity]) -> list[Entity]:
    """A definition may spell its types otherwise, so failing a match each with as many parameters counts."""
    beside = [
        each
        for each in others
        if type(each) is type(declared) and each.scope == declared.scope and each.home in (None, declared.home)
    ]
    wanted = _spelled(declared)
    defined = [] if _is_defined(declared) else [each for each in beside if _is_defined(each)]
    matching = [each for each in defined if _spelled(each) == wanted]
    alike = matching or [each for each in defined if len(_spelled(each)) == len(wanted)]
    return [*alike, *(each for each in beside if each.is_specialisation)]


def _spelled(entity: Entity) -> list[tuple[object, ...]]:
    types = [each.type for each in entity.parameters] if isinstance(entity, Function) else []
    return [(each.name and each.name.parts, each.pointer, each.reference) for each in types]
