"""Look-up while one kernel is built: its own headers may lean on any other file of that kernel."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from msgspec.structs import replace

from hazard_audit.isa.arch import Arch
from hazard_audit.source.names.lookup import Names
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.kernel_contexts import KernelContexts
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.tree import FALLBACK, SourceTree
from hazard_audit.source.syntax.declarations import Class, Entity, Scope
from hazard_audit.source.syntax.parsed_file import ParsedFile


class KernelNames(Names):
    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo, preprocessor: Preprocessor, contexts: KernelContexts):
        super().__init__(tree, arch, memo, preprocessor)
        self.keeps_functions_whole = True
        self._contexts = contexts

    def parsed(self, path: str) -> ParsedFile:
        file = super().parsed(path)
        if "has defaults" not in file.notes and not layout.is_library(path):
            file.notes["has defaults"] = True
            for header in map(super().parsed, self._halves(path)):
                _take_defaults(file, header)
        return file

    def _halves(self, path: str) -> list[str]:
        """The file, and if it is an `.inl` the headers that it is the second half of."""
        for each in (found := [path]):
            includers = self._preprocessor.includes.includers(each) if each.endswith(".inl") else ()
            found += [it for it in includers if layout.is_header(it) and it not in found]
        return found

    def in_reach(self, path: str) -> frozenset[str]:
        if not path.endswith(".inl") or layout.is_library(path):
            return super().in_reach(path)
        closure = self._preprocessor.includes.closure
        return self._memo.get(("reach", path), lambda: frozenset().union(*map(closure, self._halves(path))))

    def may_come_first(self, paths: Iterable[str]) -> list[str]:
        """What the library's files do to one another is left to its own audit."""
        return super().may_come_first(filterfalse(layout.is_library, paths))

    def ahead_of(self, path: str, others: list[str]) -> Iterator[str]:
        """Only this kernel's files."""
        paths, own = list(super().ahead_of(path, others)), self._contexts.own
        self._contexts.rests_on(own.intersection(paths))
        self._contexts.rests_on_absence(each for each in paths if each not in own)
        return (each for each in paths if each in own)

    def find_far(self, path: str, scope: Scope, parts: tuple[str, ...]) -> tuple[Entity, ...]:
        if path == FALLBACK or layout.is_library(path):
            return super().find_far(path, scope, parts)
        users = self.may_have(parts[-1].lstrip("~")) - self.in_reach(path)
        if found := self.nearest(
            self.named(self.declarers(users & self._contexts.own, parts), parts[-1]), path, scope, parts
        ):
            self._contexts.rests_on(each.file.path for each in found)
            return found
        if layout.is_header(path):
            others = [each for each in users - self._contexts.own if not layout.is_library(each)]
            self._contexts.rests_on_absence(self.declarers(others, parts))
        found = super().find_far(path, scope, parts)
        return tuple(each for each in found if layout.is_library(each.file.path))


def _take_defaults(file: ParsedFile, header: ParsedFile) -> None:
    """A class template's default arguments may stand on its forward declaration."""
    for name, template in header.announced.items():
        for each in file.entities.get(name, ()):
            if isinstance(each, Class) and each.specialised_for is None:
                declared = header.lowering().parameters(template)
                if len(declared) == len(each.template_parameters):
                    pairs = zip(each.template_parameters, declared, strict=True)
                    each.template_parameters = tuple(
                        replace(own, default=own.default or it.default) for own, it in pairs
                    )
