"""How near a declaration is to a use of its name: the depth of the scope that it is found in."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hazard_audit.source.syntax.declarations import Entity, Enumerator, Scope
from hazard_audit.source.syntax.parsed_file import ParsedFile

ELSEWHERE = -1  # in a namespace that only a `using` which is out of sight could open
_MOST_HOMES = 32


class Home(NamedTuple):
    """A namespace through which a declaration can be reached."""

    scope: Scope
    is_member: bool = True  # False: a `using namespace` leads there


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


def homes_of(entity: Entity, files: Collection[ParsedFile]) -> list[Home]:
    """Its own scope, and each that a chain of `using`s in these files leads it to."""
    homes = [Home(entity.scope)]
    for home in homes:
        for file in files if len(homes) < _MOST_HOMES else ():
            declaring = (*file.imported.get(entity.name, ()), *file.merged)
            steps = (*((each, True) for each in declaring), *((each, False) for each in file.opened))
            found = (Home(where, is_member) for (where, space), is_member in steps if _names(space, home.scope, files))
            homes += [each for each in dict.fromkeys(found) if each not in homes]
    return homes


def spellings_of(namespace: Scope, files: Iterable[ParsedFile]) -> Iterator[Scope]:
    """How a `using` may write it: by its last parts, or by an alias."""
    endings = [namespace[start:] for start in range(len(namespace))] or [()]
    yield from endings
    yield from ((alias,) for file in files for alias, target in file.aliases if target in endings)


def _names(written: Scope, namespace: Scope, files: Iterable[ParsedFile]) -> bool:
    return written in spellings_of(namespace, files)


def rank_with_usings(
    entity: Entity,
    scope: Scope,
    parts: tuple[str, ...],
    opened: Iterable[Scope],
    files: Collection[ParsedFile],
    only_members: bool,
) -> int | None:
    """A `using space::name` declares it where that stands, a `using namespace` in the scope that encloses both."""
    ranks = [rank_of(entity, scope, parts)]
    directives = [*((scope, space) for space in opened), *(each for file in files for each in file.opened)]
    for number, (home, is_member) in enumerate(homes_of(entity, files)):
        rank = _rank_in(home, scope, parts) if number else ranks[0]
        if is_member or (len(parts) > 1 and not only_members):
            ranks.append(rank)
        if rank is None or only_members:
            continue
        around = home[: len(home) - len(parts) + 1]
        for where, space in (each for file in files for each in file.imported.get(parts[0], ())):
            ranks += [len(where)] * (scope[: len(where)] == where and _names(space, around, files))
        declared_in = around if is_member else entity.scope
        for where, space in directives:
            if scope[: len(where)] == where and _names(space, around, files):
                ranks.append(max(depth for depth in range(len(where) + 1) if where[:depth] == declared_in[:depth]))
    return max((each for each in ranks if each is not None), default=None)
