"""Follows the macro schedule without bubbles, and beside it every schedule that bubbles could turn it into."""

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.checks.macro_schedule import Around, Breach, Plan, Schedule, Work, run_cycle
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import Slot
from hazard_audit.isa.arch import Arch

_SLOTS_SHOWN = 10
_Cycle = tuple[Effects | None, tuple[Work, ...]]


class Pipeline(Struct, frozen=True, cache_hash=True):
    exact: Schedule = Schedule()
    bubbled: frozenset[Schedule] = frozenset()
    history: tuple[_Cycle, ...] = ()
    blocked: int = 0  # block mask of a STALLWAIT that waits for the SFPU
    after_bubble: bool = False  # one may fall before the next instruction

    @property
    def is_idle(self) -> bool:
        return self.exact.is_idle and not self.bubbled

    def slot_table(self) -> tuple[Slot, ...]:
        return tuple(
            Slot(
                f"{issued.mnemonic} (line {issued.location.line})" if issued else "stall",
                tuple((work.unit.name, _describe(work)) for work in ran if work.unit),
            )
            for issued, ran in self.history
        )

    def unfinished(self) -> list[Work]:
        """The scheduled work that code out of sight could still disturb."""
        return [work for work in (*self.exact.queue, *self.exact.previous) if work.scheduled]


def _describe(work: Work) -> str:
    def names(registers: tuple[object, ...]) -> str:
        return ", ".join(f"L{each}" if isinstance(each, int) else str(each) for each in registers)

    form = work.form
    return f"{form.mnemonic} {names(form.reads)}{f' -> {names(form.writes)}' if form.writes else ''}".strip()


def allow_bubbles(arch: Arch, pipeline: Pipeline, selector: int | None) -> tuple[Pipeline, list[Breach]]:
    """Any number of idle cycles may pass here. Delays that count instructions are not moved by them."""
    reached = set(pipeline.bubbled)
    todo = [pipeline.exact, *reached]
    breaches = []
    while todo:
        schedule = todo.pop()
        if schedule.queue and not any(work.counts_instructions for work in schedule.queue):
            later, _, broken = run_cycle(arch, schedule, None, None, Around(selector))
            breaches += broken
            if later not in reached:
                reached.add(later)
                todo.append(later)
    return replace(pipeline, bubbled=frozenset(reached), after_bubble=True), breaches


def breaches_while_waiting(arch: Arch, pipeline: Pipeline, held: Effects) -> list[Breach]:
    """Nothing is issued until the SFPU is idle, which it never becomes while a delay counts instructions."""
    schedule = pipeline.exact
    breaches: list[Breach] = []
    while schedule.queue:
        if starved := [work for work in schedule.queue if work.delay and work.counts_instructions]:
            detail = f"STALLWAIT waits for the SFPU while {starved[0].form.mnemonic} still waits for SFPU instructions"
            return breaches + [Breach("LM-DRAIN", work.origin, held, detail) for work in starved]
        schedule, _, broken = run_cycle(arch, schedule, None)
        breaches += broken
    return breaches


def advance(
    arch: Arch, pipeline: Pipeline, issued: Effects | None, plan: Plan | None, selector: int | None
) -> tuple[Pipeline, list[Breach], list[Breach]]:
    """One cycle on. Also gives the rules broken without bubbles, and those broken with some."""
    exact, ran, breaches = run_cycle(arch, pipeline.exact, issued, plan, Around(selector, pipeline.after_bubble))
    bubbled, only_with_bubbles = set(), []
    for schedule in pipeline.bubbled:
        later, _, broken = run_cycle(arch, schedule, issued, plan, Around(selector))
        only_with_bubbles += broken
        if later != exact and not (later.is_idle and exact.is_idle):
            bubbled.add(later)
    history = (*pipeline.history[1 - _SLOTS_SHOWN :], (issued, tuple(ran)))
    return Pipeline(exact, frozenset(bubbled), history, pipeline.blocked), breaches, only_with_bubbles
