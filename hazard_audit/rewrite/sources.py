"""The files that edits are made to, and the whole checkout around them, which an edit must not harm either."""

import contextlib
import copy
import os
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from hazard_audit.analysis.findings import Location, SourceLine
from hazard_audit.audit.discovery import Workspace, discover
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.issuing import issuing_files
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.rewrite.code import Code
from hazard_audit.rewrite.files import StoredFile
from hazard_audit.rewrite.patch import Patch
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.pasting import PastedNames
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax.declarations import Function


class Sources:
    """One version of the files. Paths are those of the audit's results; `tree` knows them by their `keys`."""

    def __init__(self, options: AuditOptions, rules: ResolvedRules, done_with: IncrementalAudit | None = None) -> None:
        self.options, self._auditor = options, IncrementalAudit(options, rules)
        if done_with:
            self._auditor.take_over(done_with)
        self.workspace, self.settings = self._auditor.workspace, self._auditor.settings
        others, self.unreadable = _surroundings(options, self.workspace)
        self.tree = self._auditor.tree_with(others)
        self.shown = cache(self.workspace.shown)
        self.keys = {self.shown(key): key for key in self.tree.stored}
        # In a checkout, `--arch` only narrows the report: shared code is still built for the others.
        self.arches = (() if self.workspace.root else options.arches) or ARCHES
        self._edited: dict[str, str] = {}
        self._audited: dict[str, str] = {}  # the edits that the auditor holds, which all versions share
        self._codes: dict[str, Code] = {}
        self._programs: dict[Arch, Program] = {}
        self._graphs: dict[Arch, Graph] = {}

    def patched(self, patch: Patch) -> "Sources":
        texts = {path: code.text for path, code in patch.results.items()}
        files = {self.keys[path]: text.encode(errors="replace") for path, text in texts.items()}
        other = copy.copy(self)
        vars(other).pop("_pasted", None)
        other.tree = SourceTree({**self.tree.stored, **files}, self.tree)
        other._edited, other._codes = self._edited | texts, self._codes | patch.results
        other._programs, other._graphs = {}, {}
        return other

    def audit(self, paths: Collection[str], arches: tuple[Arch, ...], patch: Patch | None = None) -> Audit:
        """Of at least these files. Loose files are each other's only context, so they stay together."""
        wanted = self._edited | {path: code.text for path, code in (patch.results if patch else {}).items()}
        undone = {path: self.code(path).text for path in self._audited if path not in wanted}
        changes = {path: text for path, text in (undone | wanted).items() if self._audited.get(path) != text}
        self._auditor.update_all(changes)
        self._audited.update(changes)
        if self.workspace.root:
            return self._auditor.audit(
                sorted(path for path in paths if self.keys[path] in self.workspace.files), arches
            )
        return self._auditor.audit(None, arches if arches != ARCHES else ())

    def code(self, path: str) -> Code:
        if path not in self._codes:
            self._codes[path] = Code(path, decode_text(self.tree.stored[self.keys[path]], path))
        return self._codes[path]

    def stored(self, path: str) -> StoredFile:
        location = self.workspace.location_of(self.keys[path])
        unsaved = dict(self.options.unsaved).get(Path(os.path.realpath(location)))
        return StoredFile(path, location, self.code(path).text, unsaved)

    def may_edit(self, path: str) -> bool:
        return self.keys.get(path) in self.workspace.requested

    def is_visible(self, path: str, arch: Arch) -> bool:
        return self.settings.forced or layout.is_visible_on(self.keys[path], arch)

    @cached_property
    def twins(self) -> dict[str, list[str]]:
        """All the names of each file that links give several."""
        names = defaultdict(list)
        for path, key in self.keys.items():
            with contextlib.suppress(OSError):
                status = self.workspace.location_of(key).stat()
                names[status.st_dev, status.st_ino].append(path)
        return {path: same for same in names.values() if len(same) > 1 for path in same}

    def published(self, location: Location) -> Location:
        """As the audit's results give a location of the instruction stream."""
        use = location.expanded_at and SourceLine(self.shown(location.expanded_at.path), location.expanded_at.line)
        return replace(location, path=self.shown(location.path), column=location.column or None, expanded_at=use)

    def mentioning(self, *names: str) -> list[str]:
        return list(map(self.shown, self.tree.mentioning({name.encode() for name in names})))

    def is_named_only_in(self, name: str, path: str, arch: Arch) -> bool:
        """Whether no other file of the architecture has the name in its code, and no file can paste it together."""
        others = (other for key in self.tree.mentions(name) if (other := self.shown(key)) != path)
        if self.unreadable or any(self.is_visible(each, arch) and name in self.code(each).names for each in others):
            return False
        return not any(self.is_visible(self.shown(key), arch) for key in self._pasted.files_that_may_make(name))

    @cached_property
    def _pasted(self) -> PastedNames:
        return PastedNames(self.tree)

    @cached_property
    def issuing(self) -> frozenset[str]:
        return frozenset(issuing_files(self.tree))

    def program(self, arch: Arch) -> Program:
        if arch not in self._programs:
            self._programs[arch] = Program(self.tree, arch, self.settings.defines)
        return self._programs[arch]

    def graph(self, arch: Arch) -> Graph:
        if arch not in self._graphs:
            self._graphs[arch] = Graph(self.program(arch), self.issuing)
        return self._graphs[arch]

    def functions(self, path: str, arch: Arch) -> list[Function]:
        """None of a file that the audit reports as unreadable."""
        try:
            return self.program(arch).names.parsed(self.keys[path]).functions if self.is_visible(path, arch) else []
        except (UserError, RecursionError):
            return []

    def written_in(self, paths: Iterable[str], arch: Arch) -> list[Function]:
        """The functions that issue an instruction which is written in one of these files."""
        keys = [self.keys[path] for path in sorted(paths) if self.functions(path, arch) or self.is_visible(path, arch)]
        graph = self.graph(arch)
        found = (each for key in keys for find in (graph.seeds, graph.heirs, graph.macro_users) for each in find(key))
        return list(dict.fromkeys(found))

    def related(self, paths: Collection[str], arch: Arch) -> set[str]:
        """These, the files that may record or schedule their code, and those with macros that they may call."""
        keys = {self.keys[path] for path in paths if self.is_visible(path, arch)}
        included = {each for key in keys for each in self.tree.included_by(key, arch)}
        around = on_deep_stack(lambda: self.graph(arch).ancestors(self.written_in(paths, arch)))
        keys.update(self.issuing.intersection(function.file.path for function in around))
        keys.update(self.issuing.intersection(included, self._with_macros))
        return set(map(self.shown, keys))

    @cached_property
    def _with_macros(self) -> set[str]:
        return {key for key in self.issuing if b"SFPLOADMACRO" in self.tree.stored[key]}

    def with_schedules(self, paths: Collection[str], arches: Collection[Arch]) -> set[str]:
        """These, and the related files with an SFPLOADMACRO, whose schedule any change of spacing can upset."""
        related = {path for arch in arches for path in self.related(paths, arch)} if self._with_macros else set()
        return {*paths, *(path for path in related if self.keys[path] in self._with_macros)}

    def callers(self, names: Collection[str], arch: Arch) -> set[str]:
        """The files that issue instructions and have one of these names in them."""
        return {
            path for path in self.mentioning(*names) if self.keys[path] in self.issuing and self.is_visible(path, arch)
        }


def _surroundings(options: AuditOptions, workspace: Workspace) -> tuple[dict[str, bytes], list[str]]:
    """Every source file of the project, tests and excluded folders included; and those that cannot be read."""
    whole = replace(options, paths=(_project_folder(options, workspace),), include_tests=True, excludes=())
    try:
        found = discover(whole, {}) if whole.paths[0] not in _shared_folders() else workspace
    except UserError:  # it holds several checkouts, and the files to fix belong to none
        found = workspace

    def key(own: str) -> str:
        return workspace.key_of(os.path.normpath(found.location_of(own)))

    unreadable = sorted(workspace.shown(key(own)) for own in found.unreadable)
    return {key(own): data for own, data in found.files.items()}, unreadable


def _project_folder(options: AuditOptions, workspace: Workspace) -> Path:
    """Outside a checkout: the repository around the files, or else the current folder if that holds them."""
    home, base = Path(workspace.home), Path(workspace.base)
    fence = Path(os.path.realpath(options.fence or home.anchor))
    around = [each for each in (home, *home.parents) if each.is_relative_to(fence) and each not in _shared_folders()]
    repository = next((each for each in around if os.path.lexists(each / ".git")), None)
    return workspace.root or repository or (base if base in around else home)


def _shared_folders() -> list[Path]:
    """What lies together in one of these is no project."""
    folders = [Path(os.path.realpath(each)) for each in (os.path.expanduser("~"), tempfile.gettempdir())]
    return [each for folder in folders for each in (folder, *folder.parents)]
