"""An audit that holds its files, indexes and results, and takes edits."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from hazard_audit.audit.cache import Computed, ResultCache, Store
from hazard_audit.audit.changes import Changes, manifest_of
from hazard_audit.audit.compiled_files import CompiledFiles
from hazard_audit.audit.coverage import account_for_kernels
from hazard_audit.audit.discovery import Workspace, discover, with_texts
from hazard_audit.audit.gather import gather
from hazard_audit.audit.issuing import with_vectors
from hazard_audit.audit.kernels import selection
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.audit.results import Audit
from hazard_audit.audit.units import Unit, UnitResult, settings_for
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.common.garbage import without_garbage_collection
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.tree import SourceTree

if TYPE_CHECKING:
    from hazard_audit.audit.auditor import Auditor
    from hazard_audit.audit.kernels.auditor import KernelAuditor
    from hazard_audit.source.syntax.parsed_file import ParsedFile

Progress = Callable[[int, int], None]
# For so few of the files with instructions, it is quicker to judge each one with all that surrounds it.
_FEW_FILES, _SMALL_SHARE = 8, 0.1
_FEW_KERNELS = 32  # more would fill one process, on top of what the audit of the files leaves there


def audit(options: AuditOptions, progress: Progress | None = None, *, rules: ResolvedRules | None = None) -> Audit:
    return IncrementalAudit(options, rules).audit(progress=progress)


class IncrementalAudit:
    """Paths are relative to `options.base`, or absolute. Raises UserError."""

    def __init__(
        self,
        options: AuditOptions,
        rules: ResolvedRules | None = None,
        store: Store | None = None,
        workspace: Workspace | None = None,
        earlier: SourceTree | None = None,
    ) -> None:
        """`workspace` stands for the files on disk, and `earlier` is another version of them."""
        self.options = options
        self._edits = {path: _as_stored(text) for path, text in options.unsaved}
        self.workspace = workspace or discover(options, self._edits)
        self.rules = rules or rules_for(options, self.workspace.root)
        self.settings = settings_for(options, self.rules, in_checkout=self.workspace.root is not None)
        self.tree = SourceTree(self.workspace.files, earlier, self.workspace.searched)
        self.store = store or Store(options.use_cache)
        self._cache: ResultCache | None = None
        self._auditor: Auditor | None = None
        self._kernel_auditor: KernelAuditor | None = None

    @classmethod
    def of_its_paths(cls, options: AuditOptions, rules: ResolvedRules) -> "IncrementalAudit":
        """For no other files and no edits. Compute kernels need only the library and what they include."""
        unsaved = {path: _as_stored(text) for path, text in options.unsaved}
        narrow = cls(options, rules, workspace=discover(options, unsaved, selection.looks_like_a_plain_kernel))
        if not narrow.workspace.lacks_operations:
            return narrow
        units = narrow._own_units()
        is_enough = bool(units) and all(unit.is_kernel for unit in units)
        return narrow if is_enough else cls(options, rules, narrow.store, earlier=narrow.tree)

    def update(self, path: Path | str, text: str | None) -> None:
        """From now on `text` stands for the file's own, and with None the file is read again."""
        self.update_all({os.fspath(path): text})

    def update_all(self, texts: Mapping[str, str | None]) -> None:
        if not texts:
            return
        workspace, keys = self.workspace, {path: self.key_of(path) for path in texts}
        edited = {keys[path]: _as_stored(text) for path, text in texts.items() if text is not None}
        for key in keys.values():
            self._edits.pop(workspace.location_of(key), None)
        self._edits |= {workspace.location_of(key): data for key, data in edited.items()}
        if None in texts.values():
            self.workspace = discover(self.options, self._edits)
        else:
            self.workspace = with_texts(workspace, self.options, edited, self._edits)
        self._follow_workspace()

    def _follow_workspace(self) -> None:
        """After an edit to code alone, all that was evaluated stays but for what rests on the edited files."""
        before = manifest_of(self.tree, self.issuing) if self._auditor else None
        cache, self._cache = self._cache, None
        if self._auditor and before and self.tree.take_edits(self.workspace.files):
            self._cache = ResultCache(self.store, self.tree, self.settings, before_edits=cache)
            self._auditor.forget(changes := Changes(before, self.tree, self.issuing), self.issuing)
            if self._kernel_auditor:
                self._kernel_auditor.forget(changes.files)
        else:
            self.tree, self._auditor, self._kernel_auditor = SourceTree(self.workspace.files, self.tree), None, None

    def take_over(self, other: "IncrementalAudit") -> None:
        """What the other has parsed and evaluated, if that is of the same files. It goes on without."""
        if (other.settings, other.workspace.files) == (self.settings, self.workspace.files):
            self.tree, self.store, self._cache, self._auditor = other.tree, other.store, other._cache, other._auditor
            other.tree, other._cache = SourceTree(other.workspace.files, other.tree), None
            other.let_go()

    def tree_with(self, others: Mapping[str, bytes]) -> SourceTree:
        """A tree of these files too, which shares the index."""
        _ = self._results(), self.tree.index
        return SourceTree({**others, **self.workspace.files}, self.tree)

    def let_go(self) -> None:
        """Of all that was parsed and evaluated. The results stay."""
        self._auditor = self._kernel_auditor = None

    def key_of(self, path: Path | str) -> str:
        """The name under which the workspace and the tree know the file."""
        written = os.path.normpath(os.path.join(self.workspace.base, path))
        key = self.workspace.key_of(written)
        if key in self.workspace.files:
            return key
        real = os.path.relpath(os.path.realpath(written), os.path.realpath(self.workspace.home)).replace(os.sep, "/")
        return real if real in self.workspace.files else key

    @property
    def issuing(self) -> list[str]:
        """The keys of the files that issue instructions themselves."""
        return self._results().issuing

    def _results(self) -> ResultCache:
        self._cache = self._cache or ResultCache(self.store, self.tree, self.settings)
        return self._cache

    def audit(
        self,
        paths: Collection[Path | str] | None = None,
        arches: Collection[Arch] = (),
        progress: Progress | None = None,
        meanwhile: Callable[[], None] | None = None,
    ) -> Audit:
        """Of these files, or of what the options ask for. Raises NoVerdictError if that holds no site.

        `meanwhile` is called while other processes are at work, if any are.
        """
        workspace = replace(self.workspace, unreadable=dict(self.workspace.unreadable))
        if paths is not None:
            keys = set(map(self.key_of, paths))
            compiled = [key for key in workspace.compiled if key in keys]
            workspace = replace(workspace, requested=keys.difference(compiled), compiled=compiled)
        wanted = tuple(arches or self.options.arches)
        with nullcontext() if workspace.compiled else without_garbage_collection():
            present = self._results().kernels_among(workspace.requested)
            results = self._run(self._all_units(workspace, present, wanted), progress, meanwhile)
            built = CompiledFiles(workspace, self.settings, wanted, self.store).results(self.options.jobs, progress)
            result = gather(workspace, self.tree, results, built, self.rules, self.settings, wanted)
            kernels = [unit for unit in results if unit.is_kernel]
        account_for_kernels(result, workspace, self.tree, self.options, present, kernels)
        if not (result.sites or result.findings or result.coverage.kernels_audited):
            raise _nothing_to_audit(result, workspace, wanted, list(paths or self.options.paths))
        return result

    def is_cached(self) -> bool:
        """Whether `audit()` has nothing to run."""
        return not self.workspace.compiled and self._results().has_all(self._own_units(), self._parsed)

    def _own_units(self) -> list[Unit]:
        present = self._results().kernels_among(self.workspace.requested)
        return self._all_units(self.workspace, present, self.options.arches)

    def _all_units(self, workspace: Workspace, present: list[str], wanted: Collection[Arch]) -> list[Unit]:
        units = [unit for arch in ARCHES if arch in (wanted or ARCHES) for unit in self._units(workspace, arch)]
        kernels = self._kernel_units(workspace, present, wanted)
        replaced = {(each.arch, each.path) for each in kernels}
        return [each for each in units if (each.arch, each.path) not in replaced] + kernels

    def _units(self, workspace: Workspace, arch: Arch) -> list[Unit]:
        visible = self._results().issuing_on(arch) if workspace.requested else []
        own = [path for path in visible if path in workspace.requested]
        if own != visible:
            own += with_vectors(self.tree, workspace.requested.difference(own), arch)
        if self.options.prunes and (own == visible or len(own) > max(_SMALL_SHARE * len(visible), _FEW_FILES)):
            return [Unit(arch, path) for path in visible]
        return [Unit(arch, path, is_alone=True) for path in own]

    def _kernel_units(self, workspace: Workspace, present: list[str], wanted: Collection[Arch]) -> list[Unit]:
        kernels = selection.chosen(workspace, self.tree, self.options, present)
        arches = [each for each in selection.KERNEL_ARCHES if each in (wanted or ARCHES)]
        return [
            Unit(arch, path, is_kernel=True)
            for arch in (arches if kernels and selection.has_library(self.tree) else ())
            for path in kernels
            if layout.is_visible_on(path, arch)
        ]

    def _held_auditor(self) -> "Auditor":
        # The parser and the analysis are imported only when there is something for them to do.
        from hazard_audit.audit.auditor import Auditor

        self._auditor = self._auditor or Auditor(self.tree, self.settings, self.issuing)
        return self._auditor

    def _held_kernel_auditor(self) -> "KernelAuditor":
        from hazard_audit.audit.kernels.auditor import KernelAuditor

        self._held_auditor()  # an edit is taken in place only with that
        self._kernel_auditor = self._kernel_auditor or KernelAuditor(self.tree, self.settings)
        return self._kernel_auditor

    def _parsed(self, arch: Arch, path: str) -> "ParsedFile | None":
        return on_deep_stack(partial(self._held_auditor().parsed, arch, path))

    def _run(
        self, units: list[Unit], progress: Progress | None, meanwhile: Callable[[], None] | None
    ) -> dict[Unit, UnitResult]:
        cache, results = self._results(), dict[Unit, UnitResult]()

        def stale(among: list[Unit]) -> dict[Unit, int]:
            results.update(cache.load(among, self._parsed))
            return {unit: _likely_cost(self.tree.stored[unit.path]) for unit in among if unit not in results}

        files, kernels = ([unit for unit in units if unit.is_kernel == kind] for kind in (False, True))
        # An edited file is under way while the cached results of the others are checked against the edit.
        first = dict.fromkeys((meanwhile and cache.never_run(files)) or files)
        others = partial(stale, [unit for unit in files if unit not in first])
        # One kind after the other, so that a worker holds what only one of the auditors has learnt.
        for unit, result in chain(
            self._computed(stale(list(first)), meanwhile, others), self._computed(stale(kernels), meanwhile)
        ):
            results[unit] = result
            if progress:
                progress(len(results), len(units))
        return {unit: results[unit] for unit in units}

    def _computed(
        self, stale: dict[Unit, int], meanwhile: Callable[[], None] | None, more: Callable[[], dict[Unit, int]] = dict
    ) -> Iterator[tuple[Unit, UnitResult]]:
        """Of one kind."""
        if not stale:
            if not (stale := more()):
                return
            more = dict
        from hazard_audit.audit.workers import run_units

        cache, are_kernels = self._results(), next(iter(stale)).is_kernel
        auditor = self._held_kernel_auditor() if are_kernels else self._held_auditor()
        self.tree.build_indexes()
        cache.prepare_to_store()

        def work(unit: Unit) -> Computed | UnitResult:
            result, dependencies = auditor.audit(unit)
            try:
                return cache.computed(result, dependencies)
            except UnicodeError:  # a file's name is not text
                return result

        are_many = are_kernels and len(stale) > _FEW_KERNELS
        for unit, done in run_units(stale, work, Computed, self.options.jobs, meanwhile, are_many, more):
            if isinstance(done, Computed):
                cache.store(unit, done)
            yield unit, cache.result_in(done.entry) if isinstance(done, Computed) else done
        cache.finish_storing()


def _as_stored(text: str) -> bytes:
    return text.replace("\0", " ").encode(errors="replace")


def _likely_cost(text: bytes) -> int:
    return text.count(b"TT") + min(len(text) // 400, 100)


def _nothing_to_audit(
    result: Audit, workspace: Workspace, arches: Collection[Arch], paths: list[Path | str]
) -> UserError:
    unread = result.coverage.skipped_files
    if unread and len(unread) >= len(workspace.requested) + len(workspace.compiled):
        return UserError("\n".join(f"{gap.path}: {gap.reason}" for gap in unread))
    where = f" for {', '.join(arches)}" if arches else ""
    lines = [f"nothing to audit: no raw Tensix instruction{where} in {', '.join(map(str, paths[:3]))}"]
    lines += [f"not covered: {each}" for each in result.coverage.not_covered if "--kernels" in each]
    lines += [f"{gap.path}: left out: {gap.reason}" for gap in result.coverage.left_out]
    return NoVerdictError("\n".join(lines + result.warnings))
