"""Finds what a name refers to: in its own file, then in what that includes, then anywhere on the architecture."""

from collections.abc import Collection, Iterable
from functools import cache

from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_constants, builtin_macros
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.if_expression import evaluate_condition
from hazard_audit.source.preprocess.macros import TOKEN, Expander
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.text_search import has_word, may_declare
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import Class, Entity, Enumeration, Function, ParsedFile, Scope, TypeAlias

_OPEN_NAMESPACES = ("ckernel", "sfpi", "sfpu")
_OUTSIDE_NAMESPACES = ("std", "sfpi", "lltt")
_MOST_FILES_SEARCHED = 12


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

    def parsed(self, path: str) -> ParsedFile:
        text = self._preprocessor.preprocess(path).text
        key = ("parsed", path, text)
        if key not in self._tree.shared:
            self._tree.shared[key] = ParsedFile(self._tree, path, text)
        parsed: ParsedFile = self._tree.shared[key]
        return parsed

    def find(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        """The declarations, or the value of a constant that only the built-in tables or a distant macro give."""
        return self._memo.get(("name", path, scope, parts), lambda: self._find(path, scope, parts))

    def _find(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...] | int:
        if parts[0] == "std":
            return ()
        own = self._matching([path], scope, parts)
        if own and not isinstance(own[0], Function):
            return own
        self._memo.use("declaration", parts[-1].lstrip("~"))
        closure = self._preprocessor.includes.closure(path)
        users = self._tree.may_mention(parts[-1].lstrip("~"))
        near = self._matching([path, *self._declarers((closure & users) - {path}, parts)], scope, parts)
        if any(not isinstance(each, Function) or each.is_defined for each in near):
            return near
        is_outside = parts[0] in _OUTSIDE_NAMESPACES and parts in _builtins(self._arch)
        if not is_outside and (far := self._find_far(path, scope, parts, users)):
            return far + near
        if len(parts) > 1 and (found := self._find_indirectly(path, scope, parts)) != ():
            return found
        value = self._distant_macro(parts[0]) if len(parts) == 1 else None
        if value is None:
            value = _builtins(self._arch).get(parts[1:] if parts[:2] == ("ckernel", "sfpi") else parts)
        return value if value is not None else self._matching([FALLBACK], scope, parts) or near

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
            if any(not isinstance(each, Function) or each.is_defined for each in found):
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
        best = max((rank for rank, _ in ranked), default=0)
        return tuple(each for rank, each in ranked if rank == best)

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

    def _distant_macro(self, name: str) -> int | None:
        values = set()
        for definer in self._tree.macro_definers.get(name, ()):
            if layout.folder_arches(definer) == (self._arch,):
                tokens = Expander(lambda each: self._preprocessor.macros.macro_at(definer, each)).expand([name])  # noqa: B023
                numeric = not any(token.isidentifier() for token in TOKEN.findall(" ".join(tokens)))
                values.add(evaluate_condition(tokens) if numeric else None)
        return values.pop() if len(values) == 1 else None

    def find_type(self, path: str, scope: Scope, parts: tuple[str, ...]) -> Class | Enumeration | TypeAlias | None:
        found = self.find(path, scope, parts)
        entities = found if isinstance(found, tuple) else ()
        return next((each for each in entities if isinstance(each, (Class, Enumeration, TypeAlias))), None)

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
