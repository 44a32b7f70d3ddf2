"""The files that edits are made to, and the part of a checkout that must be audited again after them."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from hazard_audit.audit.cache import ResultCache
from hazard_audit.audit.discovery import discover
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.audit.run import audit, settings_for
from hazard_audit.audit.survey import Survey, bears_on, survey
from hazard_audit.common.files import decode_text
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.rewrite.code import CONTINUED, Code
from hazard_audit.rewrite.patch import Patch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.tree import SourceTree


class Sources:
    """Paths are those of the audit's results. `edited` is text that stands in for a file's own."""

    def __init__(self, options: AuditOptions, rules: ResolvedRules, edited: Mapping[str, str] | None = None) -> None:
        self.options, self._rules, self.edited = options, rules, dict(edited or {})
        self.workspace = discover(options, self._overlay(None))
        self.tree = SourceTree(self.workspace.files)
        self.settings = settings_for(options, rules, in_checkout=self.workspace.root is not None)
        self.keys = {self.workspace.shown(key): key for key in self.workspace.files}
        # In a checkout, `--arch` only narrows the report: shared code is still built for the others.
        self.arches = (() if self.workspace.root else options.arches) or ARCHES
        self._codes: dict[str, Code] = {}

    def _overlay(self, patch: Patch | None) -> dict[Path, str]:
        return {Path(path): text for path, text in self._texts(patch).items()}

    def _texts(self, patch: Patch | None) -> dict[str, str]:
        return self.edited | {path: code.text for path, code in (patch.results if patch else {}).items()}

    def patched(self, patch: Patch) -> "Sources":
        return Sources(self.options, self._rules, self._texts(patch))

    def code(self, path: str) -> Code:
        if path not in self._codes:
            self._codes[path] = Code(path, decode_text(self.tree.files[self.keys[path]], path))
        return self._codes[path]

    def may_edit(self, path: str) -> bool:
        return self.keys.get(path) in self.workspace.requested

    def is_visible(self, path: str, arch: Arch) -> bool:
        return self.settings.forced or layout.is_visible_on(self.keys[path], arch)

    def containing(self, text: str) -> list[str]:
        wanted = text.encode()
        return [path for path, key in self.keys.items() if wanted in self.tree.files[key]]

    @cached_property
    def _survey(self) -> Survey:
        if not self.options.use_cache:
            return survey(self.tree)
        return ResultCache(self.tree, self.settings).for_this_tree("survey", Survey, lambda: survey(self.tree))

    def related(self, paths: Collection[str], arch: Arch) -> set[str]:
        """These, the files that may record or schedule their code, and those with macros that they may call."""
        keys = {self.keys[path] for path in paths if self.is_visible(path, arch)}
        included = {self.tree.find_include(name, key, arch) for key in keys for name in self.tree.includes(key)}
        # Words in comments would pass for the names of functions.
        bare = {self.keys[path]: self.code(path).bare.replace(CONTINUED, "\\") for path in paths}
        uncommented = {key: text.encode(errors="replace") for key, text in bare.items()}
        keys.update(bears_on(SourceTree({**self.tree.files, **uncommented}), self._survey, keys, arch))
        keys.update(key for key in self._survey.issuing if key in included and b"SFPLOADMACRO" in self.tree.files[key])
        return set(map(self.workspace.shown, keys))

    def with_schedules(self, paths: Collection[str], arches: Collection[Arch]) -> set[str]:
        """These, and the related files with an SFPLOADMACRO, whose schedule any change of spacing can upset."""
        related = {path for arch in arches for path in self.related(paths, arch)}
        return {*paths, *related.intersection(self.containing("SFPLOADMACRO"))}

    def callers(self, names: Collection[str], arch: Arch) -> set[str]:
        """The files that issue instructions and have one of these names in them."""
        words = {name.encode() for name in names}
        keys = (key for key in self._survey.issuing if layout.is_visible_on(key, arch))
        return {self.workspace.shown(key) for key in keys if not words.isdisjoint(self.tree.words(key))}

    def audit(self, paths: Collection[str], arches: tuple[Arch, ...], patch: Patch | None = None) -> Audit:
        """Of at least these files. Loose files are each other's only context, so they stay together."""
        options = replace(self.options, arches=arches if arches != ARCHES else self.options.arches)
        if self.workspace.root:
            options = replace(options, paths=tuple(map(Path, sorted(paths))), arches=arches, excludes=())
        return audit(options, overlay=self._overlay(patch))
