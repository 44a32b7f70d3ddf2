"""Finds the `using`s and namespaces that may lead to a name's declarations, in any file that is read with its user."""

import contextlib
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.common.errors import UserError
from hazard_audit.source.names.lookup import Names
from hazard_audit.source.names.scattered import Scattered
from hazard_audit.source.preprocess import layout, switches
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.skim import AHEAD, NESTED
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax.declarations import Entity, Scope
from hazard_audit.source.syntax.parsed_file import ParsedFile
from hazard_audit.source.syntax.usings import GLOBAL, Link, LinkKind


class Links:
    def __init__(self, tree: SourceTree, memo: Memo, names: Names) -> None:
        self._tree, self._memo, self._names = tree, memo, names

    def is_imported(self, entity: Entity) -> bool:
        """Whether some file may have a `using` declaration of it."""
        return bool(self._files_with(f"{_space_of(entity)}::{entity.name}"))

    def is_drawn_on(self, entity: Entity) -> bool:
        return self.is_imported(entity) or bool(self._files_with(_space_of(entity)))

    def leading_to(self, declared: list[Entity], parts_written: int, path: str, opened: frozenset[str]) -> list[Link]:
        """Through any number of others. `opened` has the names in the directives of the user's own blocks."""
        files = dict.fromkeys((self._names.parsed(path), *(each.file for each in declared)))
        names = {each.name for each in declared}
        spaces = {space for each in declared for space in (GLOBAL, *each.scope)[-parts_written:]}
        searched: set[str] = set()
        assumed: list[Link] = []
        named: set[str] = set()
        while fresh := sorted(spaces - searched):
            searched.update(fresh)
            for space in fresh:
                for key in (space, *(f"{space}::{each}" for each in sorted(names))):
                    paths, are_too_many = self._in_sight(key, path)
                    files.update(dict.fromkeys(self._parsed(paths)))
                    assumed += _opened_anywhere(files, space) if are_too_many else ()
            drawn_on = opened & spaces
            for link in (each for file in files for each in file.links if _may_draw_on(each, names, spaces)):
                spaces.update([link.name] if link.kind is LinkKind.ALIAS else link.home[-2:] or [GLOBAL])
                drawn_on |= {link.target[-1]} if link.kind in (LinkKind.DIRECTIVE, LinkKind.ALIAS) else set()
            for name in sorted(drawn_on - named):
                named.add(name)
                for namesake, (paths, are_too_many) in self._namesakes(name, path).items():
                    files.update(dict.fromkeys(self._parsed(paths)))
                    spaces.update(namesake[-2:-1])
                    assumed += _maybe_opened(files, namesake) if are_too_many else ()
        return [*(each for file in files for each in file.links), *assumed]

    def _namesakes(self, name: str, path: str) -> dict[Scope, tuple[list[str], bool]]:
        """If several namespaces of the name are in sight, a directive may mean any. With the files that open each."""
        self._memo.use("namespace", name)
        names, everywhere = self._names, self._tree.derived(Scattered).namespaces.get(name, {})
        reach, in_sight = names.in_reach(path), dict[Scope, tuple[list[str], bool]]()
        rarest_first = sorted(everywhere, key=lambda each: len(everywhere[each]))
        for namesake in rarest_first:
            if not in_sight and namesake == rarest_first[-1]:
                break
            paths = everywhere[namesake]
            others = [each for each in paths if each not in reach] if names.includers(path) else []
            ahead = list(islice(names.ahead_of(path, others), limits.OPENERS + 1))
            if openers := [*filter(reach.__contains__, paths), *ahead]:
                in_sight[namesake] = openers, len(ahead) > limits.OPENERS
        return in_sight if len(in_sight) > 1 else {}

    def _in_sight(self, key: str, path: str) -> tuple[list[str], bool]:
        """The files with such a `using`, and whether those with a plain directive were too many to list."""
        names, using = self._names, self._files_with(key)
        reach = names.in_reach(path)
        paths = sorted(using & reach)
        if not names.includers(path):
            return paths, False
        ahead, nested = self._files_with(AHEAD + key), self._files_with(NESTED + key)
        others = sorted(each for each in using - reach if layout.is_header(each) or each in ahead)
        paths += names.ahead_of(path, [each for each in others if each in nested])
        plain = names.ahead_of(path, [each for each in others if each not in nested])
        first = list(islice(plain, limits.OPENERS + 1))
        return (paths, True) if len(first) > limits.OPENERS else (paths + first, False)

    def _parsed(self, paths: Iterable[str]) -> Iterator[ParsedFile]:
        for path in paths:
            with contextlib.suppress(UserError):
                yield self._names.parsed(path)

    def _files_with(self, key: str) -> set[str]:
        """Those whose skim has it, or that use a macro which may write it."""
        self._memo.use("using", key)
        tree = self._tree
        found = set(tree.derived(Scattered).usings.get(key, ()))
        for macro in [each for path in found for each in tree.skims[path].macros_with_usings]:
            self._memo.use("name", macro)
            found.update(tree.mentions(macro))
        return found


def _space_of(entity: Entity) -> str:
    return entity.scope[-1] if entity.scope else GLOBAL


def _may_draw_on(link: Link, names: set[str], spaces: set[str]) -> bool:
    if link.kind is LinkKind.DECLARATION:
        return link.name in names
    return link.kind is not LinkKind.NAMESPACE and link.target[-1] in spaces


def _maybe_opened(files: Iterable[ParsedFile], namespace: Scope) -> list[Link]:
    """Stands in for the files that open it and were too many to parse."""
    links = (it for file in files for it in file.links if (*it.home, it.name) == namespace)
    when = switches.is_in_doubt(f"an earlier `namespace {'::'.join(namespace)}`")
    return [replace(each, condition=when, is_assumed=True) for each in islice(links, 1)]


def _opened_anywhere(files: Iterable[ParsedFile], space: str) -> list[Link]:
    """Stands in for the directives that too many files have, which may or may not come first."""
    opened = {it.home: it for file in files for it in file.links if it.kind is LinkKind.NAMESPACE and it.name == space}
    when = switches.may_hold(f"an earlier `using namespace {space}`")
    return [
        Link(LinkKind.DIRECTIVE, (), "", (GLOBAL, *home, space), each.file, each.tree, when, is_assumed=True)
        for home, each in opened.items()
    ]
