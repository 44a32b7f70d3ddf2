"""How near a declaration is to a use of its name: the depth of the scope that it is found in."""

from hazard_audit.source.syntax.declarations import Entity, Enumerator, Scope

ELSEWHERE = -1  # in a namespace that only a `using` which is out of sight could open


def rank_of(entity: Entity, scope: Scope, parts: tuple[str, ...]) -> int | None:
    """None if the name cannot reach it."""
    split = len(entity.scope) - len(parts) + 1
    if split < 0 or entity.scope[split:] != parts[:-1]:
        return None
    if scope[:split] == entity.scope[:split]:
        return split
    if len(parts) > 1:
        return ELSEWHERE
    named_type = entity.enumeration if isinstance(entity, Enumerator) else entity.owner
    return None if (named_type or entity).name == entity.scope[-1] else ELSEWHERE
