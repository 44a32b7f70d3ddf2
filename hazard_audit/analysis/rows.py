"""The pair rules of `isa/rules.toml`, made ready for one architecture, and a producer that one of them still covers."""

from typing import Literal

from msgspec import Struct

from hazard_audit.analysis.checks.predicates import PREDICATES, agreed
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Basis, Verdict
from hazard_audit.analysis.resources import RESOURCES
from hazard_audit.analysis.terms import possible_values
from hazard_audit.isa import units
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.catalog import Pair, Rule, Side, values_in

UNRESOLVED = "unresolved-operand"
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
    return answer if not (side.reads or side.writes) or _accesses(side, effects) else False


def _accesses(side: Side, effects: Effects) -> tuple[object, ...]:
    if side.writes:
        return tuple(RESOURCES[side.writes].written(effects))
    return tuple(RESOURCES[side.reads].read(effects)) if side.reads else ()


class Row:
    """`window` is the number of slots after which nothing is left of a producer, and None if no count is enough."""

    def __init__(self, arch: Arch, rule: Rule, pair: Pair) -> None:
        self.arch, self.rule, self.pair = arch, rule, pair
        self.gap = rule.gap
        self.window = None if self.gap is None else self.gap + pair.margin
        is_timing = rule.category == "timing"
        self.wait = pair.wait if all(each in units.WAIT_CONDITIONS[arch] for each in pair.wait) else ()
        self.at_return = pair.at_return or ("uncertain" if is_timing else "safe")
        self.doubts_unseen_code = is_timing and self.at_return != "safe"
        self.is_per_call = not is_timing
        self.keeps_last = self.window is None and not is_timing
        self.consumers = self._mnemonics(pair.later)
        self.consumer_bits = {units.block_bits(each) for each in self.consumers}
        self.changers = self._mnemonics(pair.later, *pair.cleared_by, *pair.doubted_by)
        self.changers |= {"STALLWAIT"} if self.wait else set()
        self.changers |= self._mnemonics(pair.earlier) if self.keeps_last else set()

    def _mnemonics(self, *sides: Side) -> frozenset[str]:
        known = builtin_encodings(self.arch)
        return frozenset(each for each in known for side in sides if units.is_among(each, side.among, side.but))

    def may_open(self, mnemonic: str) -> bool:
        return units.is_among(mnemonic, self.pair.earlier.among, self.pair.earlier.but)

    def opened_by(self, producer: Effects) -> Pending | None:
        opens = matches(self.pair.earlier, producer)
        return None if opens is False else Pending(self, producer, doubt=None if opens else UNRESOLVED)

    def name_for(self, producer: Effects) -> str:
        """The rule to name while the follower is unknown."""
        return self.rule.id

    def window_of(self, producer: Effects) -> int | None:
        return self.window

    def is_exposed(self, pending: Pending) -> bool:
        """Whether a follower that is out of sight leaves it in doubt."""
        return self.at_return == "uncertain" or (self.at_return != "safe" and pending.doubt != UNRESOLVED)

    def is_replaced_by(self, pending: Pending, follower: Effects) -> bool:
        """Whether the follower is a producer too, and any wait that cures it cures the pending one."""
        earlier = self.pair.earlier
        return bool(matches(earlier, follower)) and _accesses(earlier, follower) == _accesses(earlier, pending.producer)

    def judge(self, pending: Pending, follower: Effects) -> Ruling | None:
        """None if the follower is no consumer."""
        pair, producer = self.pair, pending.producer
        consumes = matches(pair.later, follower)
        if consumes is False:
            return None
        doubt, name = None if consumes else UNRESOLVED, pair.resource
        if kind := pair.earlier.writes or pair.earlier.reads:
            resource = RESOURCES[kind]
            shares, name = resource.shared(*((producer, follower) if pair.earlier.writes else (follower, producer)))
            if shares is False:
                return None
            doubt = doubt or (None if shares else resource.doubt)
        is_final = doubt is None
        if is_final and self.gap is not None and pending.age >= self.gap:
            doubt = "undocumented"
        doubt = pair.doubt or doubt
        return Ruling(UNCERTAIN if doubt else HAZARD, self.rule.id, self.rule.basis, name, doubt, is_final=is_final)
