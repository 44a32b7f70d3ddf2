"""A NOP to delete, and the patch that would do it."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from hazard_audit.audit.results import Site
from hazard_audit.rewrite.issued import Issued
from hazard_audit.rewrite.operands import rewritten
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.patch import CannotEditError, Patch, Splice
from hazard_audit.rewrite.proof import Proof
from hazard_audit.rewrite.recordings import Layout, uses
from hazard_audit.rewrite.sources import Sources
from hazard_audit.rewrite.stretches import Step, Stretch


class Proposal(Struct, frozen=True, eq=False):
    stretch: Stretch
    seen: Issued
    producer: Step
    nop: Step

    @property
    def is_recorded(self) -> bool:
        return self.nop.location.site in self.seen.recorded

    @property
    def splices(self) -> list[Splice]:
        nop = self.nop.statement
        return [Splice(nop.path, nop.start, nop.end, ";")]

    def neighbours(self, reach: int) -> list[Site]:
        """The sites from the producer to the NOP, and `reach` more on either side."""
        steps = self.stretch.steps
        indices = [steps.index(step) for step in (self.producer, self.nop)]
        return [step.site for step in steps[max(min(indices) - reach, 0) : max(indices) + reach + 1] if step]


def patch_of(sources: Sources, proposals: Sequence[Proposal]) -> Patch:
    """Raises `CannotEditError` if a recording cannot be shortened."""
    splices = [splice for each in proposals for splice in each.splices]
    for own in _recorded_by_file(proposals):
        arch = own[0].nop.site.arch
        pads = [
            Pad(each.nop.statement, "after", each.nop.location, arch, each.nop.site.instruction, -1) for each in own
        ]
        layout = Layout(replays := own[0].seen.replays, pads)
        for objection in layout.objections:
            raise CannotEditError(objection.why)
        splices += rewritten(sources, {arch: layout.shifts}, {arch: uses(replays)})
    return Patch(sources.code, splices)


def _recorded_by_file(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    recorded = (each for each in proposals if each.is_recorded)
    return [list(own) for _, own in groupby(recorded, key=lambda each: each.nop.site.path)]


def with_sound_replays(sources: Sources, proposals: list[Proposal]) -> list[Proposal]:
    """Without the NOPs of recordings that cannot be shortened, one by one or together."""
    kept = [each for each in proposals if not each.is_recorded]
    for proposal in (each for each in proposals if each.is_recorded):
        with contextlib.suppress(CannotEditError):
            patch_of(sources, [*(each for each in kept if each.seen is proposal.seen), proposal])
            kept.append(proposal)
    return [each for each in proposals if each in kept]


def spoiling_replays(sources: Sources, proposals: Sequence[Proposal]) -> Iterator[Proposal]:
    for own in _recorded_by_file(proposals):
        if Proof(sources, patch_of(sources, own), ()).differences(own[0].nop.site.arch, [own[0].seen.replays]):
            yield from own
