"""C++'s rules for finding a name in namespaces, for every build at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from operator import eq

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.source.names.order import Place, place_of
from hazard_audit.source.preprocess.blocks import NAMELESS
from hazard_audit.source.syntax.declarations import TYPE_KINDS, Entity, Enumerator, Scope
from hazard_audit.source.syntax.nodes import Opened
from hazard_audit.source.syntax.usings import GLOBAL, Link, LinkKind

Target = Entity | Scope  # a scope stands for its namespace
Meant = dict[Target, Condition]
_Drawn = dict[Scope, Condition]


class Scoping:
    def __init__(
        self,
        declared: Callable[[str], Iterable[Entity]],
        links: Iterable[Link],
        precedes: Callable[[Entity | Link, Place], Condition],
    ) -> None:
        self._declared, self._precedes = declared, precedes
        self._links: dict[tuple[Scope, str], list[Link]] = defaultdict(list)
        self._named: dict[str, set[tuple[Scope, Scope]]] = defaultdict(set)  # the namespaces and their aliases
        self._targets: dict[Link, Meant] = {}
        for link in links:
            self._links[link.home, link.name].append(link)
            if link.kind in (LinkKind.NAMESPACE, LinkKind.ALIAS):
                self._named[link.name].add((link.home, link.target))

    def look_up(self, parts: Scope, home: Scope, place: Place, drawn: _Drawn, is_qualifier: bool = False) -> Meant:
        """`drawn` has the namespaces that the `using` directives of a function's blocks name."""
        if parts[0] == GLOBAL:
            meant: Meant = {(): TRUE}
        else:
            meant = self._outwards(parts[0], home, place, drawn, is_qualifier or len(parts) > 1)
        for number, name in enumerate(parts[1:], 2):
            goes_on = is_qualifier or number < len(parts)
            inner = (_only(self._within(each, name, place, goes_on), when) for each, when in _sole(meant).items())
            meant = _merged(inner)
        return meant

    def drawn_by(self, opened: Opened, home: Scope, place: Place) -> _Drawn:
        drawn: _Drawn = {}
        for written, when in opened:
            for space, also in self._namespaces(written, home, place, drawn).items():
                drawn[space] = drawn.get(space, FALSE) | when & also
        return drawn

    def _namespaces(self, parts: Scope, home: Scope, place: Place, drawn: _Drawn) -> _Drawn:
        named = self._named[parts[-1]]
        if len(named) == 1 and not (only := min(named))[1]:
            return {(*only[0], parts[-1]): TRUE}
        meant = _sole(self.look_up(parts, home, place, drawn, is_qualifier=True)) if named else {}
        return {each: when for each, when in meant.items() if isinstance(each, tuple)}

    def _outwards(self, name: str, home: Scope, place: Place, drawn: _Drawn, is_qualifier: bool) -> Meant:
        """What a directive draws on counts as declared in the innermost namespace around both."""
        levels: list[_Drawn] = [{home[:depth]: TRUE} for depth in range(len(home) + 1)]
        meant: Meant = {}
        hidden = FALSE
        for depth in reversed(range(len(levels))):
            around = home[:depth]
            for space, when in self._closure((drawn if around == home else {}) | {around: TRUE}, place).items():
                level = levels[sum(takewhile(bool, map(eq, around, space)))]
                level[space] = level.get(space, FALSE) | when
            here = _merged(_only(self._in(it, name, place, is_qualifier), when) for it, when in levels[depth].items())
            meant = _merged([meant, _only(here, ~hidden)])
            hidden |= any_of(here.values())
            if hidden is TRUE:
                break
        return meant

    def _within(
        self, outer: Target, name: str, place: Place, is_qualifier: bool, passed: tuple[Target, ...] = ()
    ) -> Meant:
        """A directive counts for a qualified name only where the namespace has no such member itself."""
        if isinstance(outer, Entity):
            return {each: TRUE for each in self._declared(name) if each.scope == (*outer.scope, outer.name)}
        spaces = self._closure({outer: TRUE}, place, LinkKind.INLINE)
        own = _merged(_only(self._in(each, name, place, is_qualifier), when) for each, when in spaces.items())
        lacking = ~any_of(own.values())
        further = (
            _only(self._within(space, name, place, is_qualifier, (*passed, outer)), lacking & when & also)
            for each, when in (spaces.items() if lacking is not FALSE else ())
            for space, also in self._drawn_on(each, place, LinkKind.DIRECTIVE)
            if space not in (*passed, outer)
        )
        return _merged([own, *further])

    def _closure(self, start: _Drawn, place: Place, kind: LinkKind | None = None) -> _Drawn:
        reached, waiting = dict(start), list(start)
        for outer in waiting:
            for space, when in self._drawn_on(outer, place, kind):
                known = reached.get(space, FALSE)
                if (more := known | reached[outer] & when) is not known:
                    reached[space] = more
                    waiting.append(space)
        return reached

    def _drawn_on(self, space: Scope, place: Place, kind: LinkKind | None) -> Iterator[tuple[Scope, Condition]]:
        settled: set[Scope] = set()
        for link in self._links.get((space, ""), ()):
            if link.kind is LinkKind.INLINE and kind is not LinkKind.DIRECTIVE:
                yield (*space, *link.target), link.condition
            elif link.kind is LinkKind.DIRECTIVE and kind is not LinkKind.INLINE and link.target not in settled:
                present = self._precedes(link, place) if link.target[-1] in self._named else FALSE
                for target, when in self._targets_of(link).items() if present is not FALSE else ():
                    assert isinstance(target, tuple)
                    yield target, present & when
                    settled.update([link.target] * (present & when is TRUE and len(self._named[target[-1]]) < 2))

    def _in(self, space: Scope, name: str, place: Place, is_qualifier: bool) -> Meant:
        """What is declared directly in it."""
        found: Meant = {}
        for each in self._declared(name):
            if each.home == space:
                found[each] = self._precedes(each, place)
            elif isinstance(each, Enumerator) and each.home is None:
                links = self._links.get((space, ""), ())
                usings = (it for it in links if it.kind is LinkKind.ENUMERATION and it.target[-1] == each.scope[-1])
                found[each] = any_of(self._precedes(it, place) for it in usings)
        for link in self._links.get((space, name), ()):
            for target, when in self._targets_of(link).items():
                if found.get(target) is not TRUE:
                    found[target] = found.get(target, FALSE) | when & self._precedes(link, place)
        return {each: when for each, when in found.items() if not is_qualifier or isinstance(each, _QUALIFIERS)}

    def _targets_of(self, link: Link) -> Meant:
        if link.kind is LinkKind.NAMESPACE or link.target == (NAMELESS,):
            return {(*link.home, link.name or NAMELESS): TRUE}
        if link not in self._targets:
            self._targets[link] = {}  # it does not lead through itself
            written = link.target, link.home, place_of(link)
            is_of_members = link.kind is LinkKind.DECLARATION
            self._targets[link].update(
                _sole(self.look_up(*written, {})) if is_of_members else _merged([self._namespaces(*written, {})])
            )
        return self._targets[link]


_QUALIFIERS = (tuple, *TYPE_KINDS)


def _sole(meant: Meant) -> Meant:
    """A build in which a name means nothing does not compile."""
    return dict.fromkeys(meant, TRUE) if len(meant) == 1 else meant


def _only(meant: Meant, condition: Condition) -> Meant:
    return meant if condition is TRUE else {each: when & condition for each, when in meant.items()}


def _merged(parts: Iterable[Meant | _Drawn]) -> Meant:
    merged: Meant = {}
    for part in parts:
        for each, when in part.items():
            if when is not FALSE:
                merged[each] = merged.get(each, FALSE) | when
    return merged
