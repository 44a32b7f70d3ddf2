"""Audits the base revision, and tells which findings are new and which were fixed."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis.findings import Finding
from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.incremental import IncrementalAudit, Progress
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.audit.results import Audit
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.review.base import BaseTree
from hazard_audit.review.identity import AuditedCode
from hazard_audit.review.matching import match
from hazard_audit.review.scope import covers, is_unread, relative
from hazard_audit.review.widening import is_wider
from hazard_audit.source.preprocess.layout import is_test


class Comparison(Struct, frozen=True):
    base: AuditedCode | None = None  # None: it has nothing to audit
    pairs: dict[int, int] = field(default_factory=dict)  # from the head's findings to the base's, by index
    fixed: tuple[Finding, ...] = ()


class BaseAudit:
    """The counterpart of the head's audit. Nothing is read before it is needed."""

    def __init__(self, head: IncrementalAudit, open_tree: Callable[[], BaseTree]) -> None:
        self.head, self._open_tree = head, open_tree
        self._ready: AuditedCode | None = None

    @cached_property
    def tree(self) -> BaseTree:
        return self._open_tree()

    def look_ahead(self) -> None:
        """Does what needs neither the head's results nor another core. Any error comes up again in `code`."""
        with suppress(UserError):
            if self._ready is None and self.tree.reverted and (auditor := self._auditor(self.head.options)).is_cached():
                self._ready = self._code(auditor, None)
                _ = self._ready.identities

    def code(self, head: Audit, progress: Progress | None) -> AuditedCode | None:
        """None if the base has nothing to audit."""
        tree = self.tree
        head.warnings += tree.warnings
        options = self.head.options if tree.reverted else _options_at_base(head, self.head.options, tree)
        if options is None:
            return None
        try:
            code = self._ready or self._code(self._auditor(options), progress)
        except NoVerdictError:
            return None
        except UserError as error:
            head.warnings.append(f"every finding counts as new, because {tree.revision} cannot be audited: {error}")
            return None
        if code.audit.rules.table is None:
            problem = (code.audit.rules.problem or "").replace(str(tree.snapshot.folder), tree.revision)
            raise NoVerdictError(f"cannot compare with {tree.revision}: {problem}")
        return code

    def _auditor(self, options: AuditOptions) -> IncrementalAudit:
        rules = _base_rules(options, self.tree)
        return IncrementalAudit(options, rules, self.head.store, self.tree.reverted, self.head.tree)

    def _code(self, auditor: IncrementalAudit, progress: Progress | None) -> AuditedCode:
        locate = self.tree.earlier if self.tree.reverted else Path
        return AuditedCode(auditor.audit(progress=progress), auditor.options.base, locate)


def compare(head: AuditedCode, base_code: AuditedCode | None, options: AuditOptions) -> Comparison:
    if base_code is None:
        return Comparison()
    base = base_code.audit
    earlier = base_code.identities
    pairs = match(earlier, head.identities, head.holds, base_code.holds)
    pairs = {new: old for new, old in pairs.items() if not is_wider(head.audit.findings[new], base.findings[old])}
    matched = set(pairs.values())
    # A finding that gave way to another on the same producer, even an UNCERTAIN one, was not fixed.
    troubled = {
        (new.path, new.function, new.producer, new.occurrence, new.arch)
        for index, new in enumerate(head.identities)
        if index not in pairs
    }
    fixed = (
        finding
        for index, (finding, old) in enumerate(zip(base.findings, earlier, strict=True))
        if index not in matched
        and not finding.in_library
        and (old.path, old.function, old.producer, old.occurrence, old.arch) not in troubled
        and covers(options, old.path)
        and not is_unread(head.audit, old.path)
    )
    return Comparison(base_code, pairs, tuple(fixed))


def _options_at_base(head: Audit, options: AuditOptions, tree: BaseTree) -> AuditOptions | None:
    """None if it has none of the paths."""
    paths = [Path(relative(options.base / path, options.base)) for path in options.paths]
    paths = [path for path in paths if (tree.folder / path).exists()] + _possible_origins(head, options, tree)
    if not paths:
        return None
    fence = options.fence and tree.snapshot.folder
    library = options.tree and _folder_at_base(options.tree, tree)
    searched = tuple(_folder_at_base(each, tree) for each in options.include_folders)
    return replace(options, paths=tuple(paths), base=tree.folder, fence=fence, tree=library, include_folders=searched)


def _folder_at_base(folder: Path, tree: BaseTree) -> Path:
    """One that the base lacks, such as an installed package, is unchanged."""
    now = Path(os.path.realpath(tree.head_folder / folder))
    then = Path(os.path.normpath(tree.folder / relative(now, tree.head_folder)))
    return then if tree.tracks(now) and then.is_dir() else now


def _base_rules(options: AuditOptions, tree: BaseTree) -> ResolvedRules:
    """A change that moves the pin brings a new saved table, which does not hold for the base."""
    root = checkout_of(options)
    for saved in filter(Path.is_file, (tree.earlier(options.rules), options.rules) if options.rules else ()):
        if (rules := rules_for(replace(options, rules=saved), root)).table:
            return rules
    return rules_for(replace(options, rules=None), root)


def _possible_origins(head: Audit, options: AuditOptions, tree: BaseTree) -> list[Path]:
    """A file that is new in the audited paths may have moved there from outside them."""
    arrivals = {found.producer.path for found in head.findings}
    suffixes = {Path(path).suffix for path in arrivals if not (tree.folder / path).exists()}
    candidates = (tree.snapshot.folder / path for path in sorted(tree.snapshot.files) if Path(path).suffix in suffixes)
    paths = (relative(path, tree.folder) for path in candidates)
    deleted = (path for path in paths if not (options.base / path).exists())
    # A test would bring callers that the head's audit did not see.
    return [Path(path) for path in deleted if not covers(options, path) and not is_test(path)]
