"""Turns a set of pads into a patch, and audits it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.findings import Finding
from hazard_audit.isa.arch import Arch
from hazard_audit.report.wording import place
from hazard_audit.rewrite import recordings
from hazard_audit.rewrite.code import Statement
from hazard_audit.rewrite.comparison import Comparison, pair_key
from hazard_audit.rewrite.insertion import insertions
from hazard_audit.rewrite.operands import operand_splices
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.patch import CannotEditError, Patch, Splice
from hazard_audit.rewrite.sources import Sources
from hazard_audit.rewrite.watch import Observed, replaying_files, watch


class Change(Struct):
    """Splices that are right only together."""

    pads: list[Pad]
    splices: list[Splice]


class Draft(Struct):
    changes: list[Change]
    patch: Patch
    resized: list[str]  # the files with padding inside a recording


class Drafter:
    def __init__(self, sources: Sources, choices: Mapping[Finding, list[Pad]]) -> None:
        self._sources = sources
        places = (at for pads in choices.values() for pad in pads for at in (pad.statement, pad.instruction))
        paths = {at.path for at in places if at.path in sources.keys} | {each.producer.path for each in choices}
        self._scope = sources.with_schedules(paths, sources.arches)
        self.before = sources.audit(self._scope, sources.arches)
        # An audit that does not show a hazard cannot show it cured.
        if not set(map(pair_key, choices)) <= set(map(pair_key, self.before.findings)):
            self._scope.update(filter(sources.may_edit, sources.keys))
            self.before = sources.audit(self._scope, sources.arches)
        self._built_for: dict[tuple[str, int | None, int | None], list[Arch]] = defaultdict(list)
        for site in self.before.sites:
            self._built_for[site.path, site.line, site.column].append(site.arch)
        self._watched: dict[tuple[Arch, str], Observed] = {}

    def _seen(self, arch: Arch, path: str) -> Observed:
        """What may record or replay the code of `path`."""
        if (arch, path) not in self._watched:
            self._watched[arch, path] = watch(self._sources, arch, replaying_files(self._sources, [path], arch))
        return self._watched[arch, path]

    def _arches_of(self, pad: Pad) -> list[Arch]:
        at = pad.instruction
        arches = self._built_for[at.path, at.line, at.column] or [pad.arch]
        return [arch for arch in arches if self._sources.is_visible(pad.statement.path, arch)]

    def draft(self, pads: Iterable[Pad]) -> Draft:
        """Raises `CannotEditError`."""
        by_statement: dict[Statement, list[Pad]] = defaultdict(list)
        for pad in pads:
            by_statement[pad.statement].append(pad)
        changes, recorded = [], defaultdict(list)
        for statement, own in sorted(by_statement.items(), key=lambda item: (item[0].path, item[0].start)):
            change = Change(own, self._insertions(statement, own))
            in_recording = [recordings.is_recorded(self._seen(pad.arch, statement.path), pad) for pad in own]
            if any(in_recording):
                recorded[statement.path].append(change)
            else:
                changes.append(change)
        for path, parts in recorded.items():
            own = [pad for part in parts for pad in part.pads]
            splices = [splice for part in parts for splice in part.splices]
            changes.append(Change(own, splices + self._resizing(path, _merged(own))))
        patch = Patch(self._sources.code, (splice for change in changes for splice in change.splices))
        return Draft(changes, patch, list(recorded))

    def _insertions(self, statement: Statement, pads: list[Pad]) -> list[Splice]:
        before, after = (
            {pad.arch: (self._spelling(pad),) * pad.count for pad in _merged(pads) if pad.side == side}
            for side in ("before", "after")
        )
        built_for = {arch for pad in pads for arch in self._arches_of(pad)}
        return list(insertions(self._sources.code(statement.path), statement, before, after, built_for))

    def _spelling(self, pad: Pad) -> str:
        encoding = self._sources.tree.encodings(pad.arch).get(pad.filler)
        operands = ", ".join("0" for _ in (encoding.shifts if encoding else ()))
        return f"TTI_{pad.filler}({operands})" if operands else f"TTI_{pad.filler}"

    def _resizing(self, path: str, pads: list[Pad]) -> list[Splice]:
        seen = {arch: self._seen(arch, path) for pad in pads for arch in self._arches_of(pad)}
        return operand_splices(self._sources, seen, pads)

    def verify(self, draft: Draft) -> Comparison:
        """Raises `CannotEditError` if the patch does any harm."""
        sources = self._sources
        comparison = Comparison(self.before, draft.patch, sources.audit(self._scope, sources.arches, draft.patch))
        for site in comparison.worsened():
            raise CannotEditError(f"padding would make the verdict at {place(site)} worse on {site.arch}")
        for site in comparison.unsafe_additions():
            raise CannotEditError(f"the padding itself would be {site.verdict} on {site.arch}: {site.reason}")
        if draft.resized:
            self._require_same_replays(sources.patched(draft.patch), draft.resized)
        return comparison

    def _require_same_replays(self, patched: Sources, paths: list[str]) -> None:
        for (arch, path), seen in self._watched.items():
            if (
                path in paths
                and watch(patched, arch, replaying_files(self._sources, [path], arch)).contents != seen.contents
            ):
                raise CannotEditError("with new lengths and offsets, a replay would issue other instructions")


def _merged(pads: Iterable[Pad]) -> list[Pad]:
    """One for each place and architecture. An SFPNOP fills any slot that a NOP does."""
    merged: dict[object, Pad] = {}
    for pad in pads:
        other = merged.setdefault(key := (pad.statement, pad.side, pad.arch), pad)
        merged[key] = replace(other, count=max(pad.count, other.count), filler=max(pad.filler, other.filler))
    return list(merged.values())
