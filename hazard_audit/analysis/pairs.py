"""Interprets the pair rules: opens a pending for each producer, and moves it on as instructions are issued."""

from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.analysis.checks.latency import Latency
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import SAFE
from hazard_audit.analysis.reporter import Reporter
from hazard_audit.analysis.rows import UNRESOLVED, Pending, Row, matches
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.waits import block_mask, is_blocked, waits_for
from hazard_audit.isa import units
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.catalog import catalog
from hazard_audit.isa.library import is_in_library
from hazard_audit.isa.units import Unit

_PADDING = ("SFPNOP", "NOP", "DMANOP")


class Reach(NamedTuple):
    """What can bear on a pending, by mnemonic. Code that issues none of the `changers` leaves it as it is."""

    consumers: frozenset[str]
    changers: frozenset[str] | None  # the consumers too; None if every instruction is one, because slots count
    doubtful_at_return: bool  # of an entry point
    doubtful_at_unseen_code: bool  # where it is not doubtful, it is dropped
    spares_library: bool  # no instruction that is written in LLK counts as its consumer any more


class Pairs:
    def __init__(self, latency: Latency, reporter: Reporter) -> None:
        self._arch = arch = latency.arch
        self._reporter = reporter
        self._mnemonics = builtin_encodings(arch)
        pairs = ((rule, pair) for rule in catalog().values() if arch in rule.arches for pair in rule.pair)
        self.rows = [latency, *(Row(arch, rule, pair) for rule, pair in pairs if arch in (pair.arches or rule.arches))]
        self.rows_opened_by = cache(self._rows_opened_by)
        self.opened_by = cache(self._opened_by)
        self.reach = cache(self._reach)
        self._judge = cache(lambda pending, follower: pending.row.judge(pending, follower))

    def _rows_opened_by(self, mnemonic: str) -> tuple[Row, ...]:
        return tuple(row for row in self.rows if row.may_open(mnemonic))

    def may_open(self, mnemonic: str) -> bool:
        """Whether some rule has some form of the instruction as its producer."""
        return mnemonic == "SFPLOADMACRO" or bool(self.rows_opened_by(mnemonic))

    def _opened_by(self, producer: Effects) -> tuple[Pending, ...]:
        return tuple(filter(None, (row.opened_by(producer) for row in self.rows_opened_by(producer.mnemonic))))

    def _reach(self, pending: Pending) -> Reach:
        row = pending.row
        changers = row.changers if row.window is None else None
        if changers is not None and pending.blocked:
            changers |= {each for each in self._mnemonics if is_blocked(self._arch, each, pending.blocked)}
            changers |= set(units.REPLACES_A_WAIT[self._arch])
        exposed = self._is_exposed(pending)
        return Reach(row.consumers, changers, exposed, exposed and row.doubts_unseen_code, pending.left_library)

    def separation(self, earlier: Effects, later: Effects) -> int | None:
        """The slots that must lie between the two for no rule to object or doubt. None if only a wait will do."""
        slots = 0
        for pending in self.opened_by(earlier):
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
        mnemonic, left = follower.mnemonic, []
        for each in pending:
            if each.row.window is None and not each.blocked and mnemonic not in each.row.changers:
                left.append(each)
            elif (moved := self._advance(each, follower)) and moved not in left:
                left.append(moved)
        return tuple(left)

    def _advance(self, pending: Pending, follower: Effects) -> Pending | None:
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
        if pending.held:
            # A STALLWAIT releases what it blocks one cycle late.
            pending = replace(pending, age=pending.age + is_blocked(self._arch, mnemonic, pending.held), held=0)
            if pending.age >= (window or 0):
                return self._clear(pending, follower)
        if not (pending.left_library and is_in_library(follower.location.path)) and self._is_met(pending, follower):
            return None
        if any(cleared := [matches(side, follower) for side in row.pair.cleared_by]):
            return self._clear(pending, follower, drained=True)
        if row.keeps_last and row.is_replaced_by(pending, follower):
            return None
        if not pending.doubt:
            doubts = (side.reason for side in row.pair.doubted_by if matches(side, follower) is not False)
            if doubt := UNRESOLVED if None in cleared else next(doubts, None):
                pending = replace(pending, doubt=doubt)
        if window is not None and (follower.unit is Unit.SFPU or not row.pair.counts_sfpu_only):
            pending = replace(pending, age=pending.age + follower.slots)
            if pending.age >= window:
                return self._clear(pending, follower)
        return self._after_stallwait(pending, follower) if mnemonic == "STALLWAIT" else pending

    def _is_met(self, pending: Pending, follower: Effects) -> bool:
        """Reports the pair, if it is one. True if that settles the producer."""
        ruling = self._judge(pending, follower)
        if ruling is None:
            return False
        if ruling.verdict != SAFE or ruling.basis == "compiler":
            self._reporter.pair(pending, follower, ruling)
        if ruling.verdict == SAFE and ruling.why_safe == "interlocked":
            self._reporter.cleared(pending.producer, follower, ruling.rule, "interlocked", 0)
            return True
        return ruling.verdict != SAFE and bool(ruling.is_final)

    def _after_stallwait(self, pending: Pending, stallwait: Effects) -> Pending | None:
        """A row's conditions may be waited for together, or one by one in their order."""
        row, mask = pending.row, block_mask(stallwait)
        waits = [waits_for(stallwait, condition) for condition in row.wait[pending.awaited :]]
        if None in waits or mask is None:
            return replace(pending, doubt=pending.doubt or UNRESOLVED)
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
        rule, producer = pending.row.name_for(pending.producer), pending.producer
        if drained or self._is_fenced(pending):
            self._reporter.cleared(producer, follower, rule, "drained", pending.age)
        elif follower.mnemonic in _PADDING:
            self._reporter.cleared(producer, follower, rule, "padded", pending.age)
        else:
            self._reporter.cleared(producer, follower, rule, "independent", pending.age)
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
            self._reporter.out_of_sight(pending.producer, pending.row.name_for(pending.producer), cause, pending.age)
