"""The findings that a change takes out of the gate's sight, by its own configuration, baseline or comments."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from hazard_audit.analysis.findings import HAZARD, Finding
from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.incremental import Progress, audit
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.report.model import Hidden, SuppressionKind
from hazard_audit.review.base import BaseTree
from hazard_audit.review.baseline import Baseline, read_baseline
from hazard_audit.review.comparison import Comparison
from hazard_audit.review.config import CONFIG_NAME, Settings, config_places, configure
from hazard_audit.review.identity import AuditedCode, fingerprints
from hazard_audit.review.options import ReviewOptions
from hazard_audit.review.scope import relative
from hazard_audit.review.suppressions import apply_suppressions

Accepted = Mapping[int, tuple[SuppressionKind, str]]

_KEYS = {"arches": "architectures", "include_tests": "include-tests"}
_NARROWING = ("paths", "excludes", "arches", "include_tests", "defines", "undefines", "authority")


class Change:
    """The head's settings beside the base's, both as they apply to the head's files."""

    def __init__(self, head: AuditedCode, settings: Settings, request: ReviewOptions, tree: BaseTree) -> None:
        self._head, self._now, self._request, self._tree = head, settings, request, tree
        try:
            self._then = self._settings_at_base()
        except UserError as error:
            self._doubt("configuration", error)
            self._then = configure(settings.given, replace(request, use_config=False))

    def hidden(self, accepted: Accepted, comparison: Comparison, progress: Progress | None) -> list[Hidden]:
        return [
            *self._newly_accepted(accepted, comparison),
            *self._no_longer_failing(accepted),
            *self._no_longer_found(progress),
        ]

    def _settings_at_base(self) -> Settings:
        now, request = self._now, self._request
        if not request.use_config or (request.config and not self._tree.tracks(request.config)):
            return now
        for place in (*filter(None, [request.config]), *config_places(now.given)):
            if (stored := self._tree.earlier(place)).is_file():
                return replace(configure(now.given, replace(request, config=stored), place.parent), config=place)
        return configure(now.given, replace(request, use_config=False))

    def _baseline_at_base(self, options: AuditOptions) -> Baseline | None:
        path = self._then.baseline
        if path is None or not self._request.use_suppressions or not (stored := self._tree.earlier(path)).is_file():
            return None
        root = self._now.baseline_root or path.parent
        try:
            return Baseline(path, root, read_baseline(stored), options)
        except UserError as error:
            self._doubt("baseline", error)
            return None

    def _in_baseline_at_base(self, code: AuditedCode, indexes: list[int]) -> set[int]:
        baseline = self._baseline_at_base(self._now.options) if indexes else None
        return set(baseline.accepted(code, indexes)[0]) if baseline else set()

    def _newly_accepted(self, accepted: Accepted, comparison: Comparison) -> Iterator[Hidden]:
        base, head = comparison.base, self._head
        commented = apply_suppressions(base, self._now.options)[0] if base and accepted else {}
        indexes = [index for index in sorted(accepted) if comparison.pairs.get(index) not in commented]
        listed, prints = self._in_baseline_at_base(head, indexes), fingerprints(head.identities)
        for index in (index for index in indexes if index not in listed):
            kind, reason = accepted[index]
            source = "a comment" if kind == "inline" else self._shown(self._now.baseline)
            finding = head.audit.findings[index]
            yield Hidden(finding, prints[index], kind, f"{source} accepts it: {reason}", self._failed(finding))

    def _no_longer_failing(self, accepted: Accepted) -> Iterator[Hidden]:
        prints = fingerprints(self._head.identities)
        for index, finding in enumerate(self._head.audit.findings):
            if index not in accepted and self._failed(finding) and not self._now.policy.fails(finding):
                yield Hidden(finding, prints[index], "configuration", self._changes(["[fail]"]), would_fail=True)

    def _no_longer_found(self, progress: Progress | None) -> Iterator[Hidden]:
        now, then, rules = self._now.options, self._then.options, self._head.audit.rules
        keys = [_KEYS.get(name, name) for name in _NARROWING if getattr(now, name) != getattr(then, name)]
        paths = tuple(path for path in then.paths if self._is_there(then.base / path))
        then = replace(then, paths=paths, rules=then.rules and self._tree.earlier(then.rules))
        if paths and (then.sfpi, then.rules) != (now.sfpi, now.rules):
            with contextlib.suppress(UserError):  # the base's table is gone, or the pin has moved on from it
                earlier = rules_for(then, checkout_of(then))
                if earlier.table and rules.table and earlier.table.arches != rules.table.arches:
                    rules, keys = earlier, [*keys, "the compiler's rules"]
        if not (paths and keys):
            return
        try:
            code = AuditedCode(audit(then, progress, rules=rules), then.base)
        except NoVerdictError:
            return
        except UserError as error:
            self._doubt("configuration", error)
            return
        seen = {(_pair(finding), finding.verdict) for finding in self._head.audit.findings}
        indexes = [
            index
            for index, finding in enumerate(code.audit.findings)
            if seen.isdisjoint((_pair(finding), verdict) for verdict in (finding.verdict, HAZARD))
        ]
        listed, prints = self._in_baseline_at_base(code, indexes), fingerprints(code.identities)
        for index in (index for index in indexes if index not in listed):
            finding = code.audit.findings[index]
            yield Hidden(finding, prints[index], "configuration", self._changes(keys), self._failed(finding))

    def _is_there(self, path: Path) -> bool:
        fence = self._now.options.fence
        return path.exists() and (fence is None or Path(os.path.realpath(path)).is_relative_to(fence))

    def _failed(self, finding: Finding) -> bool:
        return self._then.policy.fails(finding)

    def _changes(self, keys: list[str]) -> str:
        return f"{self._shown(self._now.config or self._then.config)} changes {', '.join(keys)}"

    def _shown(self, path: Path | None) -> str:
        return relative(path, self._now.options.base) if path else CONFIG_NAME

    def _doubt(self, what: str, error: UserError) -> None:
        cause = str(error).replace(f"{self._tree.folder}{os.sep}", "")
        self._head.audit.warnings.append(f"the {what} at {self._tree.revision} cannot be compared with: {cause}")


def _pair(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.arch, finding.producer.site, finding.consumer and finding.consumer.site
