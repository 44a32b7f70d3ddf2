"""How near a declaration is to a use of its name: the depth of the scope that it is found in."""

from collections.abc import Iterable

from hazard_audit.source.syntax.declarations import Entity, Enumerator, Scope
from hazard_audit.source.syntax.parsed_file import ParsedFile

ELSEWHERE = -1  # in a namespace that only a `using` which is out of sight could open


def rank_of(entity: Entity, scope: Scope, parts: tuple[str, ...]) -> int | None:
    """None if the name cannot reach it."""
    rank = _rank_in(entity.scope, scope, parts)
    if rank != ELSEWHERE or len(parts) > 1:
        return rank
    named_type = entity.enumeration if isinstance(entity, Enumerator) else entity.owner
    return None if (named_type or entity).name == entity.scope[-1] else ELSEWHERE


def _rank_in(home: Scope, scope: Scope, parts: tuple[str, ...]) -> int | None:
    split = len(home) - len(parts) + 1
    if split < 0 or home[split:] != parts[:-1]:
        return None
    return split if scope[:split] == home[:split] else ELSEWHERE


def rank_with_usings(
    entity: Entity, scope: Scope, parts: tuple[str, ...], opened: Iterable[Scope], files: Iterable[ParsedFile]
) -> int | None:
    """A `using space::name` declares it where that stands, a `using namespace` in the scope that encloses both."""
    ranks, home = [rank_of(entity, scope, parts)], entity.scope
    around = home[: len(home) - len(parts) + 1] if ranks[0] is not None else ()
    directives = [(scope, space) for space in opened]
    for file in files:
        directives += file.opened
        imports = (*file.imported.get(parts[-1], ()), *file.opened_enumerations, *file.opened * (len(parts) > 1))
        ranks += [_rank_in(where, scope, parts) for where, space in imports if home[-len(space) :] == space]
        for where, space in file.imported.get(parts[0], ()):
            ranks += [len(where)] * (scope[: len(where)] == where and around[-len(space) :] == space)
    for where, space in directives:
        if scope[: len(where)] == where and around[-len(space) :] == space:
            ranks.append(max(depth for depth in range(len(where) + 1) if where[:depth] == around[:depth]))
    return max((each for each in ranks if each is not None), default=None)
