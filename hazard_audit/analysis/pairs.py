"""Interprets the pair rules: opens a pending for each producer, and moves it on as instructions are issued."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain, product
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.analysis.checks.late_store import LateStore
from hazard_audit.analysis.checks.latency import Latency
from hazard_audit.analysis.checks.live_vectors import LiveVector
from hazard_audit.analysis.decode import event
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import SAFE, Finding, Why
from hazard_audit.analysis.reporter import Fact, Note, Reporter
from hazard_audit.analysis.rows import UNRESOLVED, Pending, Row, matches
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.waits import block_mask, is_blocked, packers_used, waits_for
from hazard_audit.isa import units
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.catalog import catalog
from hazard_audit.isa.library import is_in_library

_Pendings = tuple[Pending, ...]
_PADDING = ("SFPNOP", "NOP", "DMANOP")
_ROW_TYPES: dict[str | None, type[Row]] = {"late-store": LateStore, "live-vectors": LiveVector}


class Reach(NamedTuple):
    """What can bear on a pending, by mnemonic. Code that issues none of the `changers` leaves it as it is."""

    consumers: frozenset[str]
    changers: frozenset[str] | None  # the consumers too; None if every instruction is one, because slots count
    doubtful_at_return: bool  # of an entry point
    doubtful_at_unseen_code: bool  # where it is not doubtful, it is dropped
    spares_library: bool  # no instruction that is written in LLK counts as its consumer any more


def spans_library_calls(finding: Finding) -> bool:
    """Whether it lies in LLK, was reached from outside, and is of a rule that judges LLK one call at a time."""
    if finding.category in ("timing", "encoding") or not finding.call_path or is_in_library(finding.call_path[0].path):
        return False
    if finding.consumer is None:
        return finding.reason_code == "unknown-caller" and is_in_library(finding.producer.path)
    return is_in_library(finding.producer.path) and is_in_library(finding.consumer.path)


class Pairs:
    def __init__(self, latency: Latency, reporter: Reporter) -> None:
        self._arch = arch = latency.arch
        self._reporter = reporter
        self._mnemonics = builtin_encodings(arch)
        pairs = ((rule, pair) for rule in catalog().values() if arch in rule.arches for pair in rule.pair)
        own = ((rule, pair) for rule, pair in pairs if arch in (pair.arches or rule.arches))
        self.rows = [latency, *(_ROW_TYPES.get(rule.check, Row).of(arch, rule, pair) for rule, pair in own)]
        self._entry = event(arch, units.ENTRY)
        self.rows_opened_by = cache(self._rows_opened_by)
        self._openers = cache(lambda rule: cache(partial(self._opened_by, rule)))
        self.watch(None)
        self._lasting_rows_after = cache(lambda name: [row for row in self.rows if row.lasts and name in row.changers])
        self.is_an_end = cache(self._is_an_end)
        self.reach = cache(self._reach)
        self._steps: dict[tuple[_Pendings, Effects], tuple[_Pendings, list[Note], set[Fact]]] = {}

    def _rows_opened_by(self, mnemonic: str) -> tuple[Row, ...]:
        return tuple(row for row in self.rows if row.may_open(mnemonic))

    def may_open(self, mnemonic: str) -> bool:
        """Whether some timing rule has some form of the instruction as its producer."""
        return mnemonic == "SFPLOADMACRO" or any(row.is_timing for row in self.rows_opened_by(mnemonic))

    def watch(self, rule: str | None) -> None:
        """Lasting rules would multiply the states, so each has walks of its own. None is the walk for all others."""
        self.rule = rule
        self.opened_by: Callable[[Effects], tuple[Pending, ...]] = self._openers(rule)

    def _opened_by(self, rule: str | None, producer: Effects) -> tuple[Pending, ...]:
        rows = (
            row for row in self.rows_opened_by(producer.mnemonic) if (row.rule.id if row.has_own_walk else None) == rule
        )
        return tuple(filter(None, (row.opened_by(producer) for row in rows)))

    def at_entry(self) -> tuple[Pending, ...]:
        """For the open rules: what an unknown caller may have left unfinished."""
        return self.opened_by(self._entry)

    def _is_an_end(self, effects: Effects) -> tuple[tuple[Row, Pending | None], ...]:
        """The lasting rows that it bears on: with what it opens, or with None as a possible consumer."""
        mnemonic = effects.mnemonic
        opened = [
            (row, each) for row in self.rows_opened_by(mnemonic) if row.lasts and (each := row.opened_by(effects))
        ]
        return (*opened, *((row, None) for row in self._lasting_rows_after(mnemonic) if row.may_consume(effects)))

    def lasting_rules(self, issued: Iterable[Effects], is_above_library: bool) -> dict[str, Effects]:
        """Those that some order of these instructions could break, each with the first that it would blame.

        Above LLK, a pair within it does not count: the LLK function that holds it is judged by itself.
        """

        def counts(end: Effects) -> bool:
            return not is_above_library or not (end is self._entry or is_in_library(end.location.path))

        pendings: dict[Row, list[Pending]] = defaultdict(list)
        consumers: dict[Row, list[Effects]] = defaultdict(list)
        for effects in (self._entry, *issued):
            for row, pending in self.is_an_end(effects):
                if pending:
                    pendings[row].append(pending)
                else:
                    consumers[row].append(effects)
        blamed: dict[str, list[Effects]] = defaultdict(list)
        for row, opened in (each for each in pendings.items() if each[0].has_own_walk):
            own = [each for each in opened if counts(each.producer)]
            pairs = chain(product(own, consumers[row]), product(opened, filter(counts, consumers[row])))
            if (own and row.at_return != "safe") or any(row.may_meet(*pair) for pair in pairs):
                blamed[row.rule.id] += consumers[row] if row.is_entry else [each.producer for each in opened]
        return {rule: min(blamed[rule], key=lambda each: each.location.order) for rule in sorted(blamed)}

    def other_ends(self, issued: Iterable[Effects]) -> frozenset[str]:
        """A pair is looked for from its rarer end only: these are the mnemonics of the other."""
        return frozenset().union(*(row.other_end(is_consumer) for row, is_consumer in self._ends_among(issued)))

    def opposites(self, issued: Iterable[Effects]) -> frozenset[str]:
        """The mnemonics that could make a pair with one of these under a lasting rule."""
        return frozenset().union(*(row.opposite(is_consumer) for row, is_consumer in self._ends_among(issued)))

    def _ends_among(self, issued: Iterable[Effects]) -> set[tuple[Row, bool]]:
        """Each row that one of these is an end of, and whether that end is the consumer."""
        return {(row, pending is None) for effects in issued for row, pending in self.is_an_end(effects)}

    def _reach(self, pending: Pending) -> Reach:
        row = pending.row
        changers = row.changers if row.window is None else None
        if changers is not None and pending.blocked:
            changers |= {each for each in self._mnemonics if is_blocked(self._arch, each, pending.blocked)}
            changers |= set(units.REPLACES_A_WAIT[self._arch])
        exposed = self._is_exposed(pending)
        return Reach(row.consumers, changers, exposed, exposed and row.is_timing, pending.left_library)

    def separation(self, earlier: Effects, later: Effects) -> int | None:
        """The slots that must lie between the two for no rule to object or doubt. None if only a wait will do."""
        slots = 0
        rows = (row for row in self.rows_opened_by(earlier.mnemonic) if not row.primes)
        for pending in filter(None, (row.opened_by(earlier) for row in rows)):
            window = pending.row.window_of(earlier)
            for age in range(window or 1):
                ruling = pending.row.judge(replace(pending, age=age), later)
                if not ruling or ruling.verdict == SAFE:
                    break
                if window is None:
                    return None
                slots = max(slots, age + 1)
        return slots

    def after(self, pending: tuple[Pending, ...], follower: Effects) -> tuple[Pending, ...]:
        """What is left of these once the follower has been issued."""
        reporter = self._reporter
        step = self._steps.get((pending, follower))
        if step is None:
            notes, facts = reporter.notes, reporter.facts
            reporter.notes, reporter.facts = [], set()
            try:
                step = self._steps[pending, follower] = self._after(pending, follower), reporter.notes, reporter.facts
            finally:
                reporter.notes, reporter.facts = notes, facts
        reporter.notes += step[1]
        reporter.facts |= step[2]
        return step[0]

    def _after(self, pending: _Pendings, follower: Effects) -> _Pendings:
        mnemonic = follower.mnemonic
        left: list[Pending] = []
        for each in pending:
            row = each.row
            if mnemonic not in row.changers and (not follower.slots or (row.window is None and not each.blocked)):
                left.append(each)
            elif moved := self._advance(each, follower, left):
                left.append(moved)
        return tuple(dict.fromkeys(left)) if len(left) > 1 else tuple(left)

    def _advance(self, pending: Pending, follower: Effects, opened: list[Pending]) -> Pending | None:
        row, producer, mnemonic = pending.row, pending.producer, follower.mnemonic
        if producer.location.provenance == follower.location.provenance == "sfpi":
            return None
        if pending.blocked and is_blocked(self._arch, mnemonic, pending.blocked):
            if pending.awaiting == len(row.wait):
                return self._clear(pending, follower, drained=True)
            pending = replace(pending, awaited=pending.awaiting, awaiting=0, blocked=0)
        elif pending.blocked and mnemonic in units.REPLACES_A_WAIT[self._arch]:
            pending = replace(pending, awaiting=0, blocked=0)
        window = row.window_of(producer)
        if pending.held and follower.slots:
            # A STALLWAIT releases what it blocks one cycle late.
            pending = replace(pending, age=pending.age + is_blocked(self._arch, mnemonic, pending.held), held=0)
            if pending.age >= (window or 0):
                return self._clear(pending, follower)
        is_spared = pending.left_library and is_in_library(follower.location.path)
        if not is_spared and self._is_met(pending, follower, opened):
            return None
        if any(cleared := [matches(side, follower) for side in row.pair.cleared_by]):
            return self._clear(pending, follower, drained=True)
        if row.keeps_last and row.is_replaced_by(pending, follower):
            return None
        if not pending.doubt:
            doubts = (side.reason for side in row.pair.doubted_by if matches(side, follower) is not False)
            if doubt := UNRESOLVED if None in cleared else next(doubts, None):
                pending = replace(pending, doubt=doubt)
        if window is not None and (slots := row.slots_filled(pending, follower)):
            pending = replace(pending, age=pending.age + slots)
            if pending.age >= window:
                return self._clear(pending, follower)
        return self._after_stallwait(pending, follower) if mnemonic == "STALLWAIT" else row.observe(pending, follower)

    def _is_met(self, pending: Pending, follower: Effects, opened: list[Pending]) -> bool:
        """Reports the pair, if it is one. True if that settles the producer."""
        ruling = pending.row.judge(pending, follower)
        if ruling is None:
            return False
        if primed := pending.row.primes:
            opened.append(Pending(primed, follower, doubt=ruling.reason_code or pending.doubt))
        elif ruling.verdict != SAFE or ruling.basis == "compiler":
            self._reporter.pair(pending, follower, ruling)
        if ruling.verdict == SAFE and ruling.why_safe == "interlocked":
            self._reporter.cleared(pending.producer, follower, ruling.rule, "interlocked", 0)
            return True
        return ruling.verdict != SAFE and bool(ruling.is_final)

    def _after_stallwait(self, pending: Pending, stallwait: Effects) -> Pending | None:
        """A row's conditions may be waited for together, or one by one in their order."""
        row, mask = pending.row, block_mask(stallwait)
        packers = packers_used(pending.producer)
        waits = [waits_for(stallwait, condition, packers) for condition in row.wait[pending.awaited :]]
        if (None in waits or mask is None) and (row.wait or row.window is not None):
            return replace(pending, doubt=pending.doubt or UNRESOLVED)
        mask = mask or 0
        if row.window is not None and not row.pair.counts_sfpu_only:
            pending = replace(pending, held=mask)
        if gained := [*waits, False].index(False):
            pending = replace(pending, awaiting=pending.awaited + gained, blocked=mask)
        if self._is_fenced(pending):
            self._clear(pending, stallwait, drained=True)
            if all(is_blocked(self._arch, each, mask) for each in units.REPLACES_A_WAIT[self._arch]):
                return None
        return pending

    def _is_fenced(self, pending: Pending) -> bool:
        """Whether the current wait is all that the row asks for, and holds back every possible consumer."""
        row, mask = pending.row, pending.blocked
        return bool(mask) and pending.awaiting == len(row.wait) and all(mask & bits for bits in row.consumer_bits)

    def _is_exposed(self, pending: Pending) -> bool:
        is_raw = pending.producer.location.provenance != "sfpi"
        return is_raw and not self._is_fenced(pending) and pending.row.is_exposed(pending)

    def _clear(self, pending: Pending, follower: Effects, drained: bool = False) -> Pending | None:
        row, producer = pending.row, pending.producer
        if follower.slots and not (row.primes or row.is_entry):
            filled: Why = "padded" if follower.mnemonic in _PADDING else "independent"
            why: Why = "drained" if drained or self._is_fenced(pending) else filled
            self._reporter.cleared(producer, follower, row.name_for(producer), why, pending.age)
        return None

    def after_library_call(self, pending: tuple[Pending, ...]) -> tuple[Pending, ...]:
        """A call has returned to code outside LLK. Most rules judge LLK one such call at a time."""
        marked = (
            replace(each, left_library=True)
            if each.row.is_per_call and is_in_library(each.producer.location.path)
            else each
            for each in pending
        )
        return tuple(dict.fromkeys(marked))

    def doubt(self, producer: Effects, code: str, detail: str) -> None:
        """Whatever follows it, it cannot be called safe."""
        for pending in self.opened_by(producer):
            self.lose_sight(pending, Opaque(code, detail, producer.location))

    def lose_sight(self, pending: Pending, cause: Opaque) -> None:
        reach = self.reach(pending)
        if reach.doubtful_at_return if cause.reason_code == "no-caller" else reach.doubtful_at_unseen_code:
            self._reporter.unfinished(pending, cause)
