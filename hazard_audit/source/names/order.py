"""What a name means at one place: only what comes before it counts, and only the `using`s that its build has."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from operator import eq

from hazard_audit.analysis.conditions import FALSE, any_of
from hazard_audit.source.names.lookup import Names
from hazard_audit.source.names.ranking import ELSEWHERE, homes_of, rank_of, spellings_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax.declarations import Entity, Function, Scope, TypeAlias, Variable
from hazard_audit.source.syntax.nodes import Name, Opened
from hazard_audit.source.syntax.parsed_file import ParsedFile

_Found = tuple[Entity, ...]


def find_from(names: Names, user: Entity, scope: Scope, name: Name) -> _Found | int:
    """Where that is in doubt: all the constants or types that it may mean, or no function."""
    found = _declared_before(names, user, scope, name.parts, name.opened)
    if isinstance(found, int) or len(found) < 2 or len(name.parts) > 1:
        return found
    if name.is_global:
        return tuple(each for each in found if not each.is_in_nameless_namespace) or found
    return _innermost(user, found)


def _innermost(user: Entity, found: _Found) -> _Found:
    """Inside a nameless or inline namespace, its own declarations hide those around it."""
    around = user.written_namespaces
    if len(around) <= len(user.namespace):
        return found
    depths = [sum(takewhile(bool, map(eq, around, each.written_namespaces))) for each in found]
    inner = tuple(each for depth, each in zip(depths, found, strict=True) if depth == max(depths))
    scopes = {each.scope for each in inner}
    hidden = [each for each in found if each not in inner and each.scope in scopes and not each.is_qualified]
    kept = tuple(each for each in found if each not in hidden)
    return _in_doubt(kept, hidden) if hidden and user.condition.meets(~any_of(it.condition for it in inner)) else kept


def _declared_before(names: Names, user: Entity, scope: Scope, parts: tuple[str, ...], blocks: Opened) -> _Found | int:
    path, opened = user.file.path, blocks.always + blocks.in_some_builds
    found = names.find(path, scope, parts, opened)
    if isinstance(found, int) or not found:
        return found
    others = _without_usings(names, user, scope, parts, blocks, found)
    if others or _may_miss_an_import(names, user, scope, parts, found):
        return _in_doubt(found, others)
    comes_after = follows(names, user)
    if not any(map(comes_after, found)):
        return found
    earlier = [each for each in found if not comes_after(each)]
    if not earlier:
        before = [each for each in names.declared_near(path, parts[-1]) if not comes_after(each)]
        earlier = list(names.nearest(before, path, scope, parts, opened))
    if not earlier or any(isinstance(each, Variable) and each.declaration.value is None for each in earlier):
        return found
    declared = {_shape(each) for each in earlier if isinstance(each, Function) and not each.is_defined}
    defined = (each for each in found if isinstance(each, Function) and _shape(each) in declared)
    meant = tuple(dict.fromkeys((*earlier, *defined)))
    unmeant = [each for each in found if each not in meant and each.file is not user.file]
    return _in_doubt(meant, unmeant) if any(_may_be_read_first(names, each, path) for each in unmeant) else meant


def _shape(function: Function) -> tuple[Scope, int]:
    return function.scope, len(function.parameters)


def _in_doubt(found: _Found, others: list[Entity]) -> _Found:
    return () if any(isinstance(each, Function) for each in (*found, *others)) else (*found, *others)


def follows(names: Names, user: Entity) -> Callable[[Entity], bool]:
    """The test for what is declared only after the user, in its file or in what that includes."""
    file = user.file
    end = file.line(user.lines[1])
    is_last = not file.include_lines or file.include_lines[-1] <= end
    late = frozenset[str]() if is_last else names.included_only_after(file.path, end)

    def comes_after(entity: Entity) -> bool:
        whole = entity.outermost
        is_later = (
            whole.tree.start_byte >= user.outermost.tree.end_byte if whole.file is file else whole.file.path in late
        )
        return is_later and not whole.is_specialisation

    return comes_after


def _may_be_read_first(names: Names, entity: Entity, header: str) -> bool:
    """For what the header includes late. Another file may have included it before the header."""
    reach = names.in_reach(header)
    between = (each for each in sorted(reach - {header}) if entity.file.path in names.in_reach(each))
    return layout.is_header(header) and not all(reach.issuperset(names.includers(each)) for each in between)


def _without_usings(
    names: Names, user: Entity, scope: Scope, parts: tuple[str, ...], blocks: Opened, found: _Found
) -> list[Entity]:
    """What else it means without a `using` that comes after the user, or that some builds lack."""

    def in_sight(entities: Iterable[Entity]) -> list[Entity]:
        return [each for each in entities if rank_of(each, scope, parts) not in (None, ELSEWHERE)]

    def depth(entity: Entity) -> int:
        rank = rank_of(entity, scope, parts)
        return ELSEWHERE if rank is None else rank

    path, lowest = user.file.path, min(map(depth, found))
    may_be_brought = lowest == ELSEWHERE or (lowest < len(scope) and names.importers(parts[-1], found[0].scope))
    others = in_sight(names.declared_near(path, parts[-1])) if may_be_brought or len(found) > 1 else []
    brought = [each for each in found if any(depth(each) < depth(other) for other in others)]
    aliases = names.declared_near(path, parts[0]) if brought and len(parts) > 1 else []
    if any(_may_lack_its_using(names, each, user, len(parts)) for each in brought) or any(
        type(each) is TypeAlias and follows(names, user)(each) for each in aliases
    ):
        return others
    without = names.find(user.file.path, scope, parts, blocks.always) if blocks.in_some_builds else found
    return in_sight(without) if isinstance(without, tuple) and without != found else []


def _may_lack_its_using(names: Names, entity: Entity, user: Entity, parts_written: int) -> bool:
    path = user.file.path
    files, late = names.drawing_on(path, entity), names.included_only_after(path, user.file.line(user.lines[1]))
    for whole in ((*home.scope, entity.name) for home in homes_of(entity, files)):
        meant = (whole[:end] for end in range(max(len(whole) - parts_written, 0), len(whole) + 1))
        spellings = {written: each for each in meant for written in spellings_of(each, files)}
        if any(user.file.first_opened.get(each, 0) > user.tree.start_byte for each in spellings):
            return True
        builds = [
            FALSE
            if file.path in late or _may_name_another(each, spellings[each], files)
            else file.drawn_on[each] & names.included_when(path, file.path)
            for file in files
            for each in spellings.keys() & file.drawn_on.keys()
        ]
        if builds and user.condition & ~any_of(builds) is not FALSE:
            return True
    return False


def _may_name_another(written: Scope, meant: Scope, files: list[ParsedFile]) -> bool:
    """Whether two namespaces end that way."""
    namespaces = (each for file in files for each in file.namespaces)
    return any(each[-1:] == written[:1] and each != meant[: len(meant) - len(written) + 1] for each in namespaces)


def _may_miss_an_import(names: Names, user: Entity, scope: Scope, parts: tuple[str, ...], found: _Found) -> bool:
    """`using space::name` brings in only the overloads that are declared before it."""
    if len(found) < 2 or sum(isinstance(each, Function) and each.is_defined for each in found) < 2:
        return False
    importers = [file for file in {user.file, *(each.file for each in found)} if parts[-1] in file.imported_at]
    imported = (each for each in found if importers and rank_of(each, scope, parts) in (None, ELSEWHERE))
    return not all(_precedes(names, each, file, file.imported_at[parts[-1]]) for each in imported for file in importers)


def _precedes(names: Names, entity: Entity, file: ParsedFile, offset: int) -> bool:
    """Whether it is surely declared before that place in the file."""
    if entity.file is file:
        return entity.tree.start_byte < offset
    line = file.line(file.source.count(b"\n", 0, offset))
    return entity.file.path in names.in_reach(file.path) - names.included_only_after(file.path, line)
