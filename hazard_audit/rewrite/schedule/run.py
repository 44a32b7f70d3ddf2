"""Reorders files in memory, round after round, and keeps only what is proven equal and audited."""

import contextlib
import gc
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from msgspec import Struct, field

from hazard_audit.analysis.findings import HAZARD, SAFE, Finding, Location, SiteKey
from hazard_audit.audit.incremental import Progress
from hazard_audit.audit.streams import NotFollowedError
from hazard_audit.common.garbage import without_garbage_collection
from hazard_audit.rewrite.patch import CannotEditError, Patch, Splice
from hazard_audit.rewrite.schedule.blocks import Block, blocks_of, lines_of
from hazard_audit.rewrite.schedule.edits import new_lines, splices_of
from hazard_audit.rewrite.schedule.loops.pairing import paired
from hazard_audit.rewrite.schedule.loops.proof import runs_the_same
from hazard_audit.rewrite.schedule.loops.rows import RowLoop, loops_of
from hazard_audit.rewrite.schedule.proof import computes_the_same, replays_the_same
from hazard_audit.rewrite.schedule.search import Goal, Order, Search
from hazard_audit.rewrite.schedule.survey import SLOW_OR_IDLE, Surveyor
from hazard_audit.rewrite.schedule.verdicts import Scope, Verdicts, scope_of
from hazard_audit.rewrite.sources import Sources

_MAY_WASTE = re.compile(rf"\bTTI?_({'|'.join(sorted(SLOW_OR_IDLE))})\b")


class Round(Struct):
    """Orders that were proven and audited together, on the text that the round before left."""

    sources: Sources
    orders: list[Order]
    patch: Patch


class Outcome(Struct):
    rounds: list[Round] = field(default_factory=list)
    declined: list[tuple[int, Order, str]] = field(default_factory=list)  # with the number of earlier rounds, and why
    unproven: dict[str, list[tuple[int, Order]]] = field(default_factory=dict)  # the search ran out, with no gain
    unreadable: dict[str, str] = field(default_factory=dict)
    blocks: int = 0
    audit: Verdicts | None = None  # of the edited text


def schedulable_files(sources: Sources) -> list[str]:
    return sorted(sources.workspace.shown(key) for key in sources.issuing if key in sources.workspace.requested)


class Scheduler:
    def __init__(self, sources: Sources, goal: Goal) -> None:
        self._surveyor, self._search = Surveyor(sources), Search(goal)
        self._scope: Scope = []
        self._refused: set[tuple[object, ...]] = set()
        self._outcome = Outcome()

    @property
    def _sources(self) -> Sources:
        return self._surveyor.sources

    def optimize(self, paths: Sequence[str], progress: Progress | None = None, rounds: int | None = None) -> Outcome:
        """Each round saves cycles or refuses a block for good, so they end, and a second run finds nothing."""
        active = []
        for done, path in enumerate(paths, 1):
            blocks = self._blocks(path, (), is_glance=True) if _MAY_WASTE.search(self._sources.code(path).bare) else []
            self._outcome.blocks += sum(type(each) is Block for each in blocks)
            # A block that breaks a rule may hold a sound part, which the audit will show.
            if any(order is None or self._gains(order) for order in self._orders(path, blocks)):
                active.append(path)
            if progress:
                progress(done, len(paths))
        self._surveyor = Surveyor(self._sources)  # lets go of what the other files took
        gc.collect()
        self._start(active)
        if self._outcome.audit:
            avoided = self._troubled(self._outcome.audit.findings)
            active = [path for path in active if self._gaining(path, avoided, is_glance=True)]
        audited = set(active)
        while self._outcome.audit and len(self._outcome.rounds) != rounds:
            avoided = self._troubled(self._outcome.audit.findings)
            found = [order for path in active for order in self._gaining(path, avoided)]
            if not self._apply(found):
                break
            touched = {site[0] for order in found for site in (*order.block.sites, *order.block.neighbours)}
            active = sorted(path for path in audited if self._sources.keys[path] in touched)
        return self._outcome

    def _orders(self, path: str, blocks: Sequence[Block]) -> list[Order | None]:
        """A loop comes before the blocks in it, which then wait for a later round."""
        singles = [self._search.fastest(each) for each in blocks if type(each) is Block and _may_gain(each)]
        unproven = (order for order in singles if order and not (order.is_optimal or order.gain))
        self._outcome.unproven[path] = [(len(self._outcome.rounds), order) for order in unproven]
        loops = (each for each in blocks if isinstance(each, RowLoop))
        return [*filter(None, (paired(self._search, each, list(filter(None, singles))) for each in loops)), *singles]

    def _gaining(self, path: str, avoided: Collection[SiteKey], is_glance: bool = False) -> list[Order]:
        return [
            each for each in self._orders(path, self._blocks(path, avoided, is_glance)) if each and self._gains(each)
        ]

    def cure(self, hazards: Collection[Finding]) -> Outcome:
        """Reorders the recordings that hold these hazards. No length changes."""
        paths = sorted({each.producer.path for each in hazards if self._sources.may_edit(each.producer.path)})
        self._start(paths)
        wanted = {self._site(each.producer) for each in hazards}
        while audit := self._outcome.audit:
            others = (
                each for each in audit.findings if each.verdict != HAZARD or self._site(each.producer) not in wanted
            )
            avoided = self._troubled(others)
            blocks = (block for path in paths for block in self._blocks(path, avoided))
            own = (block for block in blocks if block.is_recorded and block.sites & wanted)
            if not self._apply(filter(None, map(self._search.cure, own))):
                break
        return self._outcome

    def _gains(self, order: Order) -> bool:
        asked = self._sources.options.arches or order.before
        return any(order.after[arch] < order.before[arch] for arch in order.before if arch in asked)

    def _start(self, paths: Collection[str]) -> None:
        self._scope = scope_of(self._sources, paths)
        self._outcome.audit = Verdicts(self._sources, self._scope) if paths else None

    def _site(self, at: Location) -> SiteKey:
        return self._sources.keys.get(at.path, at.path), at.line or 0, at.column or 0, "", 0

    def _troubled(self, findings: Iterable[Finding]) -> set[SiteKey]:
        """Both ends of each finding, and the sites that are not SAFE for some other reason."""
        audit = self._outcome.audit
        assert audit
        explained = {each.producer.site[:3] for each in audit.findings}
        sites = (
            each
            for each in audit.sites
            if each.verdict != SAFE and (each.path, each.line, each.column) not in explained
        )
        ends = [at for each in findings for at in (each.producer, each.consumer) if at]
        return set(map(self._site, [*ends, *(Location(each.path, each.line, "", "", each.column) for each in sites)]))

    def _blocks(self, path: str, avoided: Collection[SiteKey], is_glance: bool = False) -> list[Block]:
        try:
            with without_garbage_collection():
                surveys = self._surveyor.glance(path) if is_glance else self._surveyor.of(path)
        except NotFollowedError as error:
            self._outcome.unreadable[path] = str(error)
            return []
        code, key = self._sources.code(path), self._sources.keys[path]
        blocks = list(blocks_of(code, key, surveys, avoided))
        if self._search.goal.scratch:
            blocks += loops_of(self._sources.tree, code, key, surveys, avoided)
        # Quasar's costs are not documented. Code that it shares with another architecture keeps to its rules.
        return [block for block in blocks if list(block.surveys) != ["qsr"]]

    def _apply(self, candidates: Iterable[Order]) -> bool:
        """False if there was nothing to try."""
        orders = list(_apart(each for each in candidates if _identity(each) not in self._refused))
        if not orders:
            return False
        while orders := self._editable(orders):
            patch = self._patch(orders)
            after = Surveyor(self._sources.patched(patch))
            faults = dict(self._unproven(orders, patch, after))
            if not faults:
                audit = Verdicts(after.sources, self._scope)
                if not (faults := dict(self._harmful(orders, audit))):
                    self._outcome.rounds.append(Round(self._sources, orders, patch))
                    self._surveyor, self._outcome.audit = after, audit
                    break
            for order, why in faults.items():
                self._refuse(order, why)
            orders = [each for each in orders if each not in faults]
        return True

    def _refuse(self, order: Order, why: str) -> None:
        self._refused.add(_identity(order))
        self._outcome.declined.append((len(self._outcome.rounds), order, why))

    def _patch(self, orders: Iterable[Order]) -> Patch:
        splices: list[Splice] = []
        for path, own in _by(orders, lambda each: each.block.code.path).items():
            splices += splices_of(self._sources, own, self._surveyor.of(path))
        return Patch(self._sources.code, splices)

    def _editable(self, orders: Sequence[Order]) -> list[Order]:
        """Recordings that share a length can be shortened only together."""
        with contextlib.suppress(CannotEditError):
            self._patch(orders)
            return list(orders)
        kept = [each for each in orders if not each.block.is_recorded]
        for order in (each for each in orders if each.block.is_recorded):
            try:
                self._patch([*kept, order])
                kept.append(order)
            except CannotEditError as error:
                self._refuse(order, str(error))
        return kept

    def _unproven(self, orders: Sequence[Order], patch: Patch, after: Surveyor) -> Iterator[tuple[Order, str]]:
        loops = [each.block for each in orders if isinstance(each.block, RowLoop)]
        written_out = {(self._sources.keys[loop.code.path], line) for loop in loops for line in loop.replays}
        for path, own in _by(orders, lambda each: each.block.code.path).items():
            try:
                surveys = after.of(path)
            except NotFollowedError as error:
                yield from ((order, f"the edited file could not be followed: {error}") for order in own)
                continue
            if not replays_the_same(self._surveyor.of(path), surveys, written_out):
                suspects = [each for each in own if each.block.is_recorded] or own
                yield from ((order, "a replay would issue other instructions") for order in suspects)
            code = after.sources.code(path)
            edited = Block(code, tuple(lines_of(code, self._sources.keys[path], surveys)), surveys)
            for order in own:
                if not _is_proven(order, patch, edited):
                    yield order, "it could not be proven to compute the same"

    def _harmful(self, orders: Sequence[Order], after: Verdicts) -> Iterator[tuple[Order, str]]:
        """The narrowest guess that names anything. A wrong one only loses a gain, since the rest is audited again."""
        assert self._outcome.audit
        for order in orders:
            if not all(after.covers(order.block.code.path, arch) for arch in order.block.surveys):
                yield order, "the edited file could not be audited"
        for arch, path, function, _ in after.complaints() - self._outcome.audit.complaints():
            in_file = [each for each in orders if each.block.code.path == path]
            suspects = [each for each in in_file if each.block.function == function] or in_file or orders
            yield from ((each, f"a verdict in {function or path} would be worse on {arch}") for each in suspects)


def _is_proven(order: Order, patch: Patch, edited: Block) -> bool:
    """`edited` holds every line of the file as it would be."""
    block, code = order.block, edited.code
    splice = new_lines(order)
    first = (patch.landing(code.path, splice.start - 1)[1] or 0) + 1
    written = range(first, first + splice.text.count("\n"))
    if isinstance(block, RowLoop):
        line = patch.landing(code.path, block.head.start)[1] or 0
        return runs_the_same(block, code, edited.surveys, line, written, order.scratch)
    lines = tuple(line for line in edited.lines if line.site[1] in written)
    is_whole = len(lines) == len(order.lines) and lines[0].variants.keys() == block.surveys.keys()
    surveys = {arch: each for arch, each in edited.surveys.items() if arch in block.surveys}
    return is_whole and computes_the_same(block, Block(code, lines, surveys), 1, order.scratch)


def _may_gain(block: Block) -> bool:
    return any(line.mnemonic in SLOW_OR_IDLE for line in block.lines)


def _identity(order: Order) -> tuple[object, ...]:
    return order.block.code.path, order.block.function, order.passes, "".join(line.text for line in order.block.lines)


def _by(orders: Iterable[Order], key: Callable[[Order], str]) -> dict[str, list[Order]]:
    groups = defaultdict(list)
    for order in orders:
        groups[key(order)].append(order)
    return groups


def _apart(orders: Iterable[Order]) -> Iterator[Order]:
    """Each was planned with its neighbours as they are, so one next to another waits for a later round."""
    changed: set[SiteKey] = set()
    relied_on: set[SiteKey] = set()
    for order in orders:
        if changed.isdisjoint(order.block.neighbours) and relied_on.isdisjoint(order.block.sites):
            changed |= order.block.sites
            relied_on |= order.block.neighbours | order.block.sites
            yield order
