"""What differs between two versions of a tree, and which of a result's dependencies that can touch."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Generic, TypeVar, cast

import msgspec
from msgspec import Struct

from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess.borrowing import built_on
from hazard_audit.source.preprocess.declarers import Declarers
from hazard_audit.source.preprocess.layout import folder_arches
from hazard_audit.source.preprocess.macro_declarations import MacroDeclarations
from hazard_audit.source.preprocess.memo import Dependencies, Kind
from hazard_audit.source.preprocess.pasting import PastedNames, is_made_of
from hazard_audit.source.preprocess.skim import Skim, skim
from hazard_audit.source.preprocess.tree import SourceTree

_Skim = TypeVar("_Skim", Skim, msgspec.Raw)  # few of a stored manifest's skims are ever decoded
_NO_FILE = skim(b"")
_MOST_PARSED = 8  # to spare one unit


class Manifest(Struct, Generic[_Skim]):
    """All that is kept of a tree. Names are bytes, as a file's name need not be text."""

    paths: bytes  # with a NUL between them
    digests: list[bytes]
    skims: list[_Skim]
    issuing: list[bytes]


def manifest_of(tree: SourceTree, issuing: Collection[str]) -> Manifest[Skim]:
    skims = [tree.skims.get(path, _NO_FILE) for path in tree.digests]
    paths = os.fsencode("\0".join(tree.digests))
    return Manifest(paths, list(tree.digests.values()), skims, list(map(os.fsencode, issuing)))


class Changes:
    """What a changed file's code used to hold is covered by the dependencies on it; what it holds now is looked at."""

    def __init__(self, old: Manifest[Skim] | Manifest[msgspec.Raw], tree: SourceTree, issuing: Collection[str]) -> None:
        self._tree = tree
        paths = os.fsdecode(old.paths).split("\0") if old.paths else []
        before, skims = dict(zip(paths, old.digests, strict=True)), dict(zip(paths, old.skims, strict=True))
        self.files = {path for path, _ in before.items() ^ tree.digests.items()}
        self._present = self.files & tree.skims.keys()
        self._came_or_went = {posixpath.basename(path) for path in before.keys() ^ tree.digests.keys()}
        self._issue_differently = set(map(os.fsdecode, old.issuing)).symmetric_difference(issuing)
        self._include_differently = {path for name in self._came_or_went for path, _ in tree.may_include(name)}
        self._included_differently = set(self._came_or_went)
        self._macros: set[str] = set()  # those that another set of files defines
        self._tested: set[str] = set()
        self._usings: set[str] = set()
        self._namespaces: set[str] = set()
        self._has_operators = False
        self._skimmed_alike: set[str] = set()
        for path in self.files:
            was = skims.get(path, _NO_FILE)
            self._compare(path, _decoded(was))
        declarers = tree.derived(Declarers)
        self._has_changed_macro = cache(lambda path: any(path in tree.may_mention(name) for name in self._macros))
        self._is_declared_in = cache(lambda name, path: declarers.may_declare_anywhere(path, name.encode()))
        self._is_pasted_in = cache(lambda name, path: is_made_of(name.encode(), tree.derived(PastedNames).pieces[path]))
        self._matches = cache(lambda key, path: bool(re.search(key.partition(" ")[2].encode(), tree.code(path))))
        self._words = cache(lambda seen: {word.decode() for path in seen for word in tree.words(path)})
        self._declaring = cache(lambda name: tree.derived(MacroDeclarations).declaring(name))
        self._brought_by_macros = cache(self._find_brought_by_macros)
        self._defining = {path for path in self._present if tree.skims[path].macros}

    def _compare(self, path: str, was: Skim) -> None:
        tree = self._tree
        now = tree.skims.get(path, _NO_FILE)
        self._skimmed_alike.update([path] if was == now and path in self._present else ())
        self._macros |= was.macros ^ now.macros
        self._tested |= was.tested ^ now.tested
        self._usings |= was.usings ^ now.usings
        self._usings.update(now.usings if was.macros_with_usings != now.macros_with_usings else ())
        self._namespaces.update(each[-1] for each in was.namespaces ^ now.namespaces)
        self._has_operators |= was.operators != now.operators or was.enumerations != now.enumerations
        differing = set(was.includes).symmetric_difference(now.includes)
        if was.computes_include != now.computes_include:
            differing.update(*(each.named_by_macros for each in (was, *tree.skims.values())))
        self._include_differently.update([path] if differing or was.has_error != now.has_error else ())
        if named := was.named_by_macros ^ now.named_by_macros:
            computing = [each for each, skimmed in tree.skims.items() if skimmed.computes_include]
            self._include_differently.update(computing)
            differing.update(named if computing else ())
        self._included_differently.update(map(posixpath.basename, differing))

    def in_bodies(self, used: Dependencies, arch: Arch) -> list[tuple[Kind, str, str]] | None:
        """What is touched, and by which file, if parsing those files may yet clear it all. Otherwise None."""
        searched_on = None if "elsewhere" in used else arch
        found: list[tuple[Kind, str, str]] = []
        for kind, key in self.touched(used, searched_on):
            if kind == "outline":
                paths = [key]
            elif kind == "use":
                paths = self._users(key, used, self._seen(used, searched_on))
            elif kind == "entity":
                seen = self._seen(used, searched_on)
                is_written = not self._declared_by_macros([key], seen)
                paths = [each for each in seen if is_written and self._is_declared_in(key, each)]
            else:
                return None
            # A search depends more strictly on a name where one more file would take it past a limit.
            if len(paths) != 1 or paths[0] not in self._skimmed_alike:
                return None
            found.append((kind, key, paths[0]))
        return found if len({path for _, _, path in found}) <= _MOST_PARSED else None

    def _users(self, key: str, used: Dependencies, seen: Collection[str]) -> list[str]:
        """A file that was parsed may have lost the second word."""
        word, *also = key.encode().split()
        having = (path for path in seen if word in self._tree.words(path))
        return [path for path in having if self._tree.words(path).issuperset(also) or path in used.get("outline", ())]

    def _seen(self, used: Dependencies, arch: Arch | None) -> frozenset[str]:
        reached = frozenset(self._present).intersection(used.get("includes", ()))
        return reached.union(self._built(self._present, arch))

    def touched(self, used: Dependencies, arch: Arch | None) -> Iterator[tuple[Kind, str]]:
        """`arch` is that of all the searches among them, if they have one."""
        seen = self._seen(used, arch)
        words, name_of = self._words(seen), posixpath.basename

        def declared(keys: list[str]) -> Iterator[str]:
            yield from _in_any(self._is_declared_in, words.intersection(keys), seen)
            yield from self._declared_by_macros(keys, seen)

        finders: dict[Kind, Callable[[list[str]], Iterable[str]]] = {
            "file": self.files.intersection,
            "outline": self.files.intersection,
            "includes": self._include_differently.intersection,
            "file-name": self._came_or_went.intersection,
            "macro": self._macros.intersection,
            "tested": self._tested.intersection,
            "using": self._usings.intersection,
            "namespace": self._namespaces.intersection,
            "issues": self._issue_differently.intersection,
            "name": words.intersection,
            "use": partial(filter, lambda key: key.partition(" ")[0] in words and self._users(key, used, seen)),
            "operators": lambda keys: keys * self._has_operators,
            "directives": partial(filter, self._has_other_directives),
            "includers": partial(filter, lambda path: name_of(path) in self._included_differently),
            "roots": partial(filter, lambda path: name_of(path) in self._reached_differently),
            "text": lambda keys: filter(self._has_changed_macro, keys if self._macros else ()),
            "declaration": declared,
            "entity": declared,
            "foreign": self._declared_for_one_architecture,
            "pattern": lambda keys: _in_any(self._matches, (key for key in keys if key.split()[0] in words), seen),
            "match": partial(filter, self._has_lost_match),
            "pasted": lambda keys: _in_any(self._is_pasted_in, keys, self._built(self._paste_differently, arch)),
        }
        return ((kind, key) for kind, find in finders.items() if kind in used for key in find(used[kind]))

    def _declared_for_one_architecture(self, names: list[str]) -> Iterator[str]:
        paths = frozenset(filter(folder_arches, self._present))
        return _in_any(self._is_declared_in, self._words(paths).intersection(names), paths)

    def _declared_by_macros(self, names: list[str], seen: frozenset[str]) -> set[str]:
        """Those for which a changed file has or uses a macro that may declare them."""
        behind, pasting = self._brought_by_macros(seen)
        written = {name for name in names if name.encode() in behind and not behind.isdisjoint(self._declaring(name))}
        return written.union(_in_any(self._is_pasted_in, names, pasting))

    def _find_brought_by_macros(self, seen: frozenset[str]) -> tuple[set[bytes], list[str]]:
        """The macros that they use, with all the words in those, and the files whose pasting may now declare others."""
        tree, declarations = self._tree, self._tree.derived(MacroDeclarations)
        macros = {word for path in seen for word in tree.words(path) & tree.macro_names}
        behind = tree.derived(PastedNames).words_behind(macros)
        return behind, [path for path in self._paste_differently if path in declarations.pasting]

    def _has_lost_match(self, key: str) -> bool:
        path, _, pattern = key.partition("\0")
        return path in self.files and not (path in self._present and self._matches(f" {pattern}", path))

    def _has_other_directives(self, key: str) -> bool:
        was, _, path = key.partition(" ")
        try:
            return path in self.files and (path not in self._tree.files or self._tree.directives(path) != was)
        except UserError:
            return True

    @cached_property
    def _reached_differently(self) -> set[str]:
        """The names of the files below an include that came or went."""
        order = list(names := set(self._included_differently))
        for name in order:
            below = {posixpath.basename(each) for path in self._tree.named(name) for each in self._tree.includes(path)}
            order += below - names
            names |= below
        return names

    def _built(self, paths: Iterable[str], arch: Arch | None) -> list[str]:
        return list(filter(built_on(self._tree, arch), paths) if arch else paths)

    @cached_property
    def _paste_differently(self) -> list[str]:
        macros = {name.encode() for path in self._defining for name in self._tree.skims[path].macros}
        pasting = self._tree.derived(PastedNames).pieces.items()
        return [path for path, pieces in pasting if path in self.files or not macros.isdisjoint(pieces)]


def _decoded(kept: object) -> Skim:
    return msgspec.msgpack.decode(kept, type=Skim) if isinstance(kept, msgspec.Raw) else cast(Skim, kept)


def _in_any(test: Callable[[str, str], bool], names: Iterable[str], paths: Collection[str]) -> Iterator[str]:
    return (name for name in (names if paths else ()) if any(test(name, path) for path in paths))
