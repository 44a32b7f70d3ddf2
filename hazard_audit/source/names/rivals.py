"""What a file that is read before a header may add to a name there, or hide it with."""

from functools import partial

from hazard_audit.analysis.conditions import TRUE
from hazard_audit.source.names.lookup import Names
from hazard_audit.source.names.ranking import ELSEWHERE, rank_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import Entity, Function, Scope


class Rivals:
    def __init__(self, tree: SourceTree, memo: Memo, preprocessor: Preprocessor, names: Names) -> None:
        self._tree, self._memo, self._contexts, self._names = tree, memo, preprocessor.contexts, names

    def of(self, user: Entity, scope: Scope, parts: tuple[str, ...], found: tuple[Entity, ...]) -> tuple[Entity, ...]:
        """`found` is what the name means without them: nothing, for a constant of the built-in tables."""
        path, first = user.file.path, found[0] if found else None
        if path == FALLBACK or not layout.is_header(path) or (first and first.owner and len(parts) == 1):
            return ()
        is_overloaded = isinstance(first, Function) and bool(first.parameters)
        lowest = max(rank_of(first, scope, parts) or 0, 0) + (not is_overloaded) if first else 0
        if lowest > len(scope):
            return ()
        earlier = self._memo.get(("name", "rivals", path, parts[-2:]), partial(self._earlier, path, parts[-2:]))
        return tuple(
            each
            for each in earlier
            if (rank := rank_of(each, scope, parts)) is not None
            if rank >= lowest or (rank == ELSEWHERE and first and self._is_brought_in(each, path))
            if each not in found and not each.is_specialisation and not (each.owner and len(parts) == 1)
        )

    def _is_brought_in(self, entity: Entity, header: str) -> bool:
        """By a `using` in a file that may be read before the header."""
        names, files = self._names, self._tree.files
        for path in sorted(names.with_usings_of(entity.name, entity.scope[-1])):
            is_ahead = layout.is_header(path) or files[path].find(b"using") < files[path].rfind(b"include")
            if is_ahead and path != header and names.is_in_a_unit_with(header, path):
                self._memo.use("file", path)
                return True
        return False

    def _earlier(self, path: str, parts: tuple[str, ...]) -> list[Entity]:
        names = self._names
        others = self._memo.get(("name", "leaders", parts), partial(self._leaders, parts)) - names.in_reach(path)
        named = names.named(names.built_with(path, others, parts), parts[-1]) if others else []
        return [each for each in named if not self._follows(each, path)]

    def _leaders(self, parts: tuple[str, ...]) -> frozenset[str]:
        """The files that may declare it ahead of a header. A source file must include one afterwards."""
        name, files = parts[-1], self._tree.files
        self._memo.use("entity", name)
        paths = [
            path
            for path in self._names.may_have(name)
            if layout.is_header(path) or files[path].find(name.encode()) < files[path].rfind(b"include")
        ]
        return frozenset(self._names.declarers(list(filter(self._names.is_built, paths)), parts))

    def _follows(self, entity: Entity, header: str) -> bool:
        """Whether its own file has always included the header before it."""
        file = entity.file
        return (
            header in self._names.in_reach(file.path)
            and file.line(entity.lines[0]) > max(file.include_lines, default=0)
            and self._contexts.reads(file.path, header) == TRUE
        )
