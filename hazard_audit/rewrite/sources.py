"""The files that edits are made to, and the part of a checkout that must be audited again after them."""

from collections.abc import Collection, Mapping

from hazard_audit.audit.cache import Store
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.common.files import decode_text
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.rewrite.code import Code
from hazard_audit.rewrite.patch import Patch
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess import layout


class Sources:
    """Paths are those of the audit's results. `edited` is text that stands in for a file's own."""

    def __init__(
        self,
        options: AuditOptions,
        rules: ResolvedRules,
        edited: Mapping[str, str] | None = None,
        store: Store | None = None,
    ) -> None:
        self.options, self.edited = options, dict(edited or {})
        self._auditor = IncrementalAudit(options, rules, store)
        self._auditor.update_all(self.edited)
        self.workspace, self.tree, self.settings = self._auditor.workspace, self._auditor.tree, self._auditor.settings
        self.issuing = self._auditor.issuing
        self._graphs: dict[Arch, Graph] = {}
        self.keys = {self.workspace.shown(key): key for key in self.workspace.files}
        # In a checkout, `--arch` only narrows the report: shared code is still built for the others.
        self.arches = (() if self.workspace.root else options.arches) or ARCHES
        self._codes: dict[str, Code] = {}

    def _texts(self, patch: Patch | None) -> dict[str, str]:
        return self.edited | {path: code.text for path, code in (patch.results if patch else {}).items()}

    def patched(self, patch: Patch) -> "Sources":
        return Sources(self.options, self._auditor.rules, self._texts(patch), self._auditor.store)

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

    def graph(self, arch: Arch) -> Graph:
        if arch not in self._graphs:
            self._graphs[arch] = Graph(Program(self.tree, arch, self.settings.defines), self.issuing)
        return self._graphs[arch]

    def related(self, paths: Collection[str], arch: Arch) -> set[str]:
        """These, the files that may record or schedule their code, and those with macros that they may call."""
        keys, graph = {self.keys[path] for path in paths if self.is_visible(path, arch)}, self.graph(arch)
        included = {self.tree.find_include(name, key, arch) for key in keys for name in self.tree.includes(key)}
        around = on_deep_stack(lambda: [graph.ancestors(graph.seeds(key) + graph.users(key)) for key in sorted(keys)])
        keys.update({function.file.path for functions in around for function in functions}.intersection(self.issuing))
        keys.update(key for key in self.issuing if key in included and b"SFPLOADMACRO" in self.tree.files[key])
        return set(map(self.workspace.shown, keys))

    def with_schedules(self, paths: Collection[str], arches: Collection[Arch]) -> set[str]:
        """These, and the related files with an SFPLOADMACRO, whose schedule any change of spacing can upset."""
        related = {path for arch in arches for path in self.related(paths, arch)}
        return {*paths, *related.intersection(self.containing("SFPLOADMACRO"))}

    def callers(self, names: Collection[str], arch: Arch) -> set[str]:
        """The files that issue instructions and have one of these names in them."""
        words = {name.encode() for name in names}
        keys = (key for key in self.issuing if layout.is_visible_on(key, arch))
        return {self.workspace.shown(key) for key in keys if not words.isdisjoint(self.tree.words(key))}

    def audit(self, paths: Collection[str], arches: tuple[Arch, ...], patch: Patch | None = None) -> Audit:
        """Of at least these files. Loose files are each other's only context, so they stay together."""
        auditor = self._auditor
        auditor.update_all(self._texts(patch))
        try:
            if self.workspace.root:
                return auditor.audit(sorted(paths), arches)
            return auditor.audit(None, arches if arches != ARCHES else ())
        finally:
            auditor.update_all({path: self.code(path).text for path in (patch.results if patch else ())})
