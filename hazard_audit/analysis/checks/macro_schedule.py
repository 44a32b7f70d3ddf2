"""What SFPLOADMACRO schedules on each sub-unit, cycle by cycle, and the rules that such a cycle can break.

Source: tt-isa-documentation SFPLOADMACRO.md, Wormhole at 32bdddd and Blackhole at 0b4ef86.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.checks.isa_view import after_wormhole_shuffle
from hazard_audit.analysis.decode import forms_of, register_fields
from hazard_audit.analysis.effects import Effects, Form, Registers, lregs_overlap, with_selector
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.terms import Integer
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.operands import STAGING
from hazard_audit.isa.units import SubUnit, Unit, sub_unit_of

_IDLE = Form("SFPNOP", 0, (), ())
_TO_STAGING, _VALUE_AS_B = 0x40, 0x80
_EVERY_DELAY = 0x38383838
_WITH_B_FIELD = ("SFPMAD", "SFPADD", "SFPMUL", "SFPMUL24", "SFP_STOCH_RND")
_WITHOUT_C_FIELD = ("SFPADDI", "SFPMULI", "SFPLUT", "SFPLUTFP32")


class Work(Struct, frozen=True, cache_hash=True):
    """One instruction on one sub-unit. `origin` is the macro that scheduled it, or the instruction itself."""

    unit: SubUnit | None
    form: Form
    origin: Effects
    scheduled: bool = True
    delay: int = 0
    counts_instructions: bool = False
    template: int | None = None
    full_delay: int = 0
    ready: Registers = ()  # those of its inputs that scheduled work has filled while it waited
    after_bubble: bool = False  # a bubble may fall directly before the cycle in which it runs


class Plan(Struct, frozen=True, cache_hash=True):
    """What one macro adds to the queue, and the sub-units and delays at which it cancels earlier work."""

    work: tuple[Work, ...]
    cancels: tuple[tuple[SubUnit, int], ...]


class Schedule(Struct, frozen=True, cache_hash=True):
    queue: tuple[Work, ...] = ()
    previous: tuple[Work, ...] = ()  # the two-cycle work of the cycle before

    @property
    def is_idle(self) -> bool:
        return not self.queue and not any(work.scheduled for work in self.previous)


class Breach(NamedTuple):
    rule: str
    producer: Effects
    consumer: Effects
    detail: str
    certain: bool = True
    doubt: str = "undocumented"  # the reason code if it is not certain


class Around(NamedTuple):
    """What a cycle depends on beside the schedule."""

    selector: int | None = None  # the value of LReg7
    after_bubble: bool = False


_PLAIN = Around()


def plan_macro(arch: Arch, macro: Effects, setup: Setup) -> Plan | None:
    """None if any part of the configuration that it uses is unknown or undefined."""
    index = macro.operand("sequence")
    sequence = setup.sequences[index] if isinstance(index, int) else None
    if sequence is None or (sequence & _EVERY_DELAY and setup.misc is None):
        return None
    work, cancels = [], []
    for unit in SubUnit:
        byte = (sequence >> (8 * unit.value)) & 0xFF
        choice, delay = byte & 7, (byte >> 3) & 7
        if choice or delay:
            cancels.append((unit, delay))
        if choice:
            form = _scheduled_form(arch, unit, byte, macro.forms[0].destination, setup)
            if form is None:
                return None
            counted = bool((setup.misc or 0) >> (8 + unit.value) & 1)
            work.append(Work(unit, form, macro, True, delay, counted, choice - 4 if choice >= 4 else None, delay))
    return Plan(tuple(work), tuple(cancels))


def _scheduled_form(arch: Arch, unit: SubUnit, byte: int, loaded: Integer, setup: Setup) -> Form | None:
    choice = byte & 7
    template = setup.templates[choice - 4] if choice >= 4 else None
    if choice == 1 or (choice >= 4 and template is None):
        return None
    mnemonic = template.mnemonic if template else "SFPSTORE" if choice == 3 else "SFPNOP"
    if sub_unit_of(mnemonic) is not unit:
        return None if unit is SubUnit.Store else _IDLE
    fields: dict[str, Integer] = register_fields(arch, template) if template else {"D": 0}
    own = fields["D"]
    if unit is SubUnit.Store:
        return Form(mnemonic, 0, (STAGING if byte & _TO_STAGING else own if byte & _VALUE_AS_B else loaded,), ())
    mod = fields["mod"]
    if not isinstance(mod, int):
        return None
    takes_b = mnemonic in ("SFPAND", "SFPOR") and arch == "bh" and mod & 1
    if not (mnemonic in _WITH_B_FIELD or takes_b or mnemonic in ("SFPSHFT2", "SFPARECIP")):
        fields["B"] = own
    if mnemonic in _WITHOUT_C_FIELD:
        fields["C"] = own
    fields["B" if byte & _VALUE_AS_B else "C"] = loaded
    fields["D"] = STAGING if byte & _TO_STAGING else loaded
    return forms_of(arch, mnemonic, fields, "C" if mnemonic in _WITHOUT_C_FIELD else "B")[0]


def run_cycle(
    arch: Arch, schedule: Schedule, issued: Effects | None, plan: Plan | None = None, around: Around = _PLAIN
) -> tuple[Schedule, list[Work], list[Breach]]:
    """The schedule after one cycle, the scheduled work that ran in it, and the rules broken. None issues a bubble."""
    stops = around.after_bubble and any(work.counts_instructions and work.delay for work in schedule.queue)
    due = [
        replace(work, form=with_selector(work.form, around.selector), after_bubble=stops)
        for work in schedule.queue
        if not work.delay
    ]
    queue = [work for work in schedule.queue if work.delay]
    if (issued and issued.unit is Unit.SFPU) or not any(work.counts_instructions for work in schedule.queue):
        queue = [replace(work, delay=work.delay - 1) for work in queue]
    breaches = []
    running = [work for work in due if work.form is not _IDLE]
    if issued and issued.forms and issued.mnemonic != "SFPNOP":
        unit = sub_unit_of(issued.mnemonic)
        if rival := next((work for work in due if work.unit is unit), None):
            detail = f"{issued.mnemonic} is dropped: the macro runs {rival.form.mnemonic} on its sub-unit in that cycle"
            breaches.append(Breach("LM-COLLIDE", rival.origin, issued, detail))
        else:
            running.append(Work(unit, _any_form(issued), issued, scheduled=False))
    breaches += _same_cycle_breaches(running)
    for earlier in schedule.previous:
        for later in running:
            if (earlier.scheduled or later.scheduled) and (breach := _next_cycle_breach(arch, earlier, later)):
                breaches.append(breach)
    finished = [work for work in running if work.unit is not SubUnit.MAD]
    finished += [work for work in schedule.previous if work.unit is SubUnit.MAD]
    if filled := {register for work in finished if work.scheduled for register in work.form.writes}:
        queue = [_with_inputs(work, filled) for work in queue]
    if plan and issued:
        for lost in [work for work in queue if (work.unit, work.delay) in plan.cancels]:
            queue.remove(lost)
            if lost.form is not _IDLE:
                detail = f"the later macro cancels the {lost.form.mnemonic} that this one scheduled"
                breaches.append(Breach("LM-OVERWRITE", lost.origin, issued, detail))
        queue += plan.work
    return Schedule(tuple(queue), tuple(filter(_takes_two_cycles, running))), due, breaches


def _with_inputs(work: Work, filled: set[Integer]) -> Work:
    return replace(work, ready=tuple(each for each in work.form.reads if each in filled or each in work.ready))


def _any_form(issued: Effects) -> Form:
    """With an unknown modifier, only what every form reads is certain; the rest is marked doubtful."""
    first, *others = issued.forms
    reads = tuple(each for each in first.reads if all(each in form.reads for form in others))
    doubtful = tuple({each: None for form in issued.forms for each in form.reads if each not in reads})
    return with_selector(replace(first, reads=reads, doubtful=doubtful), issued.selector)


def _takes_two_cycles(work: Work) -> bool:
    return work.unit is SubUnit.MAD or work.form.is_shuffle or work.form.mnemonic in ("SFPSWAP", "SFPCONFIG")


def _blame(rule: str, first: Work, second: Work, detail: str, certain: bool = True) -> Breach:
    producer, consumer = (first, second) if first.scheduled else (second, first)
    return Breach(rule, producer.origin, consumer.origin, detail, certain)


def _same_cycle_breaches(running: list[Work]) -> Iterator[Breach]:
    on = {work.unit: work for work in running}
    simple, mad, rounder = on.get(SubUnit.Simple), on.get(SubUnit.MAD), on.get(SubUnit.Round)
    if simple and rounder and (simple.form.destination == STAGING) == (rounder.form.destination == STAGING):
        detail = f"{simple.form.mnemonic} and {rounder.form.mnemonic} share a cycle, and not exactly one writes LReg16"
        yield _blame("LM-SIMPLE-ROUND", simple, rounder, detail, bool(simple.form.writes))
    if simple and mad and simple.scheduled and simple.form.mnemonic == "SFPSWAP":
        yield _blame("LM-SWAP", simple, mad, f"{mad.form.mnemonic} runs in the first cycle of a scheduled SFPSWAP")


def _next_cycle_breach(arch: Arch, earlier: Work, later: Work) -> Breach | None:
    first, second = earlier.form, later.form
    if earlier.unit is SubUnit.MAD:
        # In a software pipeline the reader belongs to an earlier macro, and the old value is the one that it wants.
        is_older = earlier.scheduled and later.full_delay > earlier.full_delay + 1
        same, register = lregs_overlap(
            first.writes, tuple(each for each in second.reads if not (is_older and each in later.ready))
        )
        if same is False and not later.scheduled and lregs_overlap(first.writes, second.doubtful)[0] is not False:
            same, register = None, "its result"
        detail = f"{second.mnemonic} reads {register} one cycle after {first.mnemonic} wrote it"
        if same is False and earlier.after_bubble and STAGING in first.writes and STAGING in second.reads:
            detail = f"after a bubble, this macro's {first.mnemonic} overwrites the LReg16 that {second.mnemonic} reads"
            return Breach("LM-BUBBLE", earlier.origin, later.origin, detail, False, "macro-bubble")
        if same is False:
            return None
        return Breach("LM-MAD", earlier.origin, later.origin, detail, bool(same), "unresolved-operand")
    if first.mnemonic == "SFPCONFIG":
        if earlier.scheduled or later.template not in earlier.origin.values_of("D"):
            return None
        detail = f"a macro runs template {later.template} one cycle after it was written"
        return Breach("SFPCFG-TEMPLATE-USE", earlier.origin, later.origin, detail)
    # Only an issued follower is stalled behind an issued swap or shuffle, so either side may be the scheduled one.
    if first.mnemonic == "SFPSWAP":
        if later.unit not in (SubUnit.Simple, SubUnit.Round):
            return None
        detail = f"{second.mnemonic} runs in the second cycle of SFPSWAP"
        return _blame("LM-SWAP", earlier, later, detail, earlier.scheduled)
    hazard = after_wormhole_shuffle(first, second).hazard if arch == "wh" else earlier.scheduled or None
    if hazard is False:
        return None
    return _blame("LM-SHUFFLE", earlier, later, f"{second.mnemonic} runs in the cycle after a shuffle", bool(hazard))
