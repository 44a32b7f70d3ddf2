"""The pair rules of `isa/rules.toml`, made ready for one architecture, and a producer that one of them still covers."""

import re
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.checks.predicates import PREDICATES, agreed
from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Basis, Length, Verdict
from hazard_audit.analysis.resources import RESOURCES, fields_written
from hazard_audit.analysis.terms import possible_values
from hazard_audit.analysis.waits import packers_used
from hazard_audit.isa import units
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.catalog import Pair, Rule, Side, values_in

UNRESOLVED = "unresolved-operand"
NOTHING = Side("")
_MOST_VALUES = 256


class Ruling(Struct, frozen=True):
    """On one producer and one follower. SAFE with the basis `compiler` is a conflict."""

    verdict: Verdict
    rule: str
    basis: Basis = "isa"
    resource: str | None = None
    reason_code: str | None = None
    why_safe: Literal["interlocked", "independent"] = "independent"
    is_final: bool = True  # no later follower need be looked at
    verb: str = "use"
    message: str | None = None  # a check may word it, and know its cure
    cure: Length | None = None
    only_if: Condition = TRUE


class Pending(Struct, frozen=True, cache_hash=True):
    """A producer that some follower could still meet too soon."""

    row: "Row"
    producer: Effects
    age: int = 0  # slots filled since, where the row counts them
    doubt: str | None = None  # a reason code: from here on, a hazard is not certain
    awaited: int = 0  # how many of the row's conditions have been waited for
    awaiting: int = 0  # how many will have been, once the thread's current wait has held something back
    blocked: int = 0  # that wait's block mask
    held: int = 0  # block mask of a STALLWAIT in the slot just before
    seen: frozenset[object] = frozenset()  # what else a check has to remember
    left_library: bool = False  # the call into LLK that issued it has returned


def matches(side: Side, effects: Effects) -> bool | None:
    """None if that depends on something unknown."""
    if not units.is_among(effects.mnemonic, side.among, side.but):
        return False
    answer: bool | None = True
    for test in side.test:
        passes = PREDICATES[test.removeprefix("not ")](effects)
        if passes is None:
            answer = None
        elif passes == test.startswith("not "):
            return False
    for name, wanted in side.where.items():
        values = possible_values(effects.operand(name), _MOST_VALUES)
        passes = agreed(value in values_in(wanted) for value in values) if values else None
        if passes is False:
            return False
        answer = answer and passes
    if side.fields and not field_named(side, effects):
        if fields_written(effects) is not None:
            return False
        answer = None
    return answer if not (side.reads or side.writes) or _accesses(side, effects) else False


def field_named(side: Side, writer: Effects) -> str | None:
    return next((name for name in fields_written(writer) or () if re.match(side.fields or "", name)), None)


def _accesses(side: Side, effects: Effects) -> tuple[object, ...]:
    if side.writes:
        return tuple(RESOURCES[side.writes].written(effects))
    return tuple(RESOURCES[side.reads].read(effects)) if side.reads else ()


@cache
def _among(arch: Arch, names: str, but: str) -> frozenset[str]:
    return frozenset(each for each in (*builtin_encodings(arch), *units.EVENTS) if units.is_among(each, names, but))


class Row:
    """`window` is the number of slots after which nothing is left of a producer, and None if no count is enough.

    A row that `primes` another reports nothing: its consumer becomes the other's producer.
    """

    def __init__(self, arch: Arch, rule: Rule, pair: Pair, primes: "Row | None" = None) -> None:
        self.arch, self.rule, self.pair, self.primes = arch, rule, pair, primes
        self.primer: Row | None = None
        if primes:
            primes.primer = self
        self.gap = pair.gap or rule.gap
        self.window = None if self.gap is None else self.gap + pair.margin
        self.is_timing = rule.category == "timing"
        self.is_entry = pair.earlier.among == units.ENTRY
        self.wait = pair.wait if all(each in units.WAIT_CONDITIONS[arch] for each in pair.wait) else ()
        self.at_return = pair.at_return or ("uncertain" if self.is_timing else "safe")
        self.is_per_call = not self.is_timing
        self.lasts = self.has_own_walk = self.window is None and not self.is_timing
        self.keeps_last = self.lasts and pair.later is not NOTHING
        self.consumers = self._mnemonics(pair.later)
        self._producers = self._mnemonics(pair.earlier) - {units.ENTRY}
        self.consumer_bits = {units.block_bits(each) for each in self.consumers}
        self.changers = self._mnemonics(pair.later, *pair.cleared_by, *pair.doubted_by)
        self.changers |= {"STALLWAIT"} if self.wait else set()
        self.changers |= self._producers if self.keeps_last else set()

    @classmethod
    def of(cls, arch: Arch, rule: Rule, pair: Pair) -> "Row":
        """The row that an instruction opens first."""
        if pair.after:
            later = replace(pair.earlier, reads=pair.after.writes, writes=None)
            return Row(arch, rule, Pair(pair.after, later, gap=1), cls(arch, rule, pair))
        if pair.unless:
            rest = Pair(pair.later, NOTHING, cleared_by=(pair.unless,), at_return="uncertain-if-sure", says=pair.says)
            return cls(arch, rule, replace(pair, cleared_by=(pair.unless,)), Row(arch, rule, rest))
        return cls(arch, rule, pair)

    def _mnemonics(self, *sides: Side) -> frozenset[str]:
        return frozenset().union(*(_among(self.arch, side.among, side.but) for side in sides))

    def may_open(self, mnemonic: str) -> bool:
        return units.is_among(mnemonic, self.pair.earlier.among, self.pair.earlier.but)

    def opened_by(self, producer: Effects) -> Pending | None:
        is_site = self.is_timing or producer.location.provenance != "sfpi"
        opens = is_site and matches(self.pair.earlier, producer)
        return None if opens is False else Pending(self, producer, doubt=None if opens else UNRESOLVED)

    def may_consume(self, effects: Effects) -> bool:
        return effects.mnemonic in self.consumers and matches(self.pair.later, effects) is not False

    def other_end(self, of_consumer: bool) -> frozenset[str]:
        """Empty unless the given end is the rarer one."""
        consumer_is_rarer = bool(self.pair.later.fields) or len(self.consumers) < len(self._producers)
        return frozenset() if of_consumer != consumer_is_rarer else self.opposite(of_consumer)

    def opposite(self, of_consumer: bool) -> frozenset[str]:
        return self._producers if of_consumer else self.consumers

    def may_meet(self, pending: Pending, consumer: Effects) -> bool:
        return self.judge(pending, consumer) is not None

    def name_for(self, producer: Effects) -> str:
        """The rule to name while the follower is unknown."""
        return self.rule.id

    def gap_of(self, producer: Effects) -> int | None:
        return self.gap

    def window_of(self, producer: Effects) -> int | None:
        gap = self.gap_of(producer)
        return None if gap is None else gap + self.pair.margin

    def slots_filled(self, pending: Pending, follower: Effects) -> int:
        return follower.slots if follower.unit is units.Unit.SFPU or not self.pair.counts_sfpu_only else 0

    def observe(self, pending: Pending, follower: Effects) -> Pending | None:
        """What else a check makes of a follower that has not settled the producer."""
        return pending

    def is_exposed(self, pending: Pending) -> bool:
        """Whether a follower that is out of sight leaves it in doubt."""
        return self.at_return != "safe" and (self.at_return != "uncertain-if-sure" or pending.doubt != UNRESOLVED)

    def is_replaced_by(self, pending: Pending, follower: Effects) -> bool:
        """Whether the follower is a producer too, and any wait that cures it cures the pending one."""
        earlier, producer = self.pair.earlier, pending.producer
        opened = self.opened_by(follower)
        if not opened or (opened.doubt and not pending.doubt) or packers_used(producer) & ~packers_used(follower):
            return False
        return _accesses(earlier, follower) == _accesses(earlier, producer)

    def judge(self, pending: Pending, follower: Effects) -> Ruling | None:
        """None if the follower is no consumer."""
        pair, producer = self.pair, pending.producer
        consumes = matches(pair.later, follower)
        if consumes is False:
            return None
        only_if = TRUE
        doubt, name = None if consumes else UNRESOLVED, pair.resource
        if pair.later.fields:
            name = field_named(pair.later, follower) or "a field chosen at run time"
        if kind := pair.earlier.writes or pair.earlier.reads:
            resource = RESOURCES[kind]
            shares, name = resource.shared(*((producer, follower) if pair.earlier.writes else (follower, producer)))
            if shares is False:
                return None
            doubt = doubt or (None if shares else resource.doubt)
            only_if = resource.only_if(producer, follower)
        is_final = doubt is None and not pair.unless
        sure_gap = pair.sure_gap or self.gap_of(producer)
        if is_final and sure_gap is not None and pending.age >= sure_gap:
            doubt = "undocumented"
        doubt = "unknown-caller" if self.is_entry and not self.primes else pair.doubt or doubt
        basis = pair.basis or self.rule.basis
        return Ruling(
            UNCERTAIN if doubt else HAZARD, self.rule.id, basis, name, doubt, is_final=is_final, only_if=only_if
        )
