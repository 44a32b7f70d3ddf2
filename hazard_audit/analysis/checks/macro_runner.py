"""Runs the work that SFPLOADMACRO schedules beside the issued instructions, and reports the rules that it breaks."""

from functools import cache

from msgspec.structs import replace

from hazard_audit.analysis.checks import macro_pipeline
from hazard_audit.analysis.checks.latency import Latency
from hazard_audit.analysis.checks.macro_pipeline import Pipeline
from hazard_audit.analysis.checks.macro_schedule import Breach, Plan, plan_macro
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import SAFE
from hazard_audit.analysis.pairs import Pairs
from hazard_audit.analysis.reporter import Missing, Reporter
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.waits import block_mask, is_blocked, waits_for
from hazard_audit.isa.catalog import catalog
from hazard_audit.isa.units import Unit

_SCHEDULE = "LM-SCHEDULE"


class MacroRunner:
    def __init__(self, latency: Latency, reporter: Reporter, pairs: Pairs) -> None:
        self._arch, self._latency, self._reporter, self._pairs = latency.arch, latency, reporter, pairs
        self._plans = cache(plan_macro)
        self._advanced = cache(macro_pipeline.advance)

    def run(self, state: State, effects: Effects) -> State:
        if not effects.slots:
            return state
        blind_slots = max(state.blind_slots - 1, 0)
        if state.blind_slots and self._latency.name_for(effects):
            self._pairs.doubt(
                effects, "macro-config", "an earlier SFPLOADMACRO may have scheduled unknown work around it"
            )
        plan = self._plan(effects, state.setup) if effects.mnemonic == "SFPLOADMACRO" else None
        if plan is None and effects.mnemonic == "SFPLOADMACRO":
            blind_slots = catalog()[_SCHEDULE].numbers["reach"]
        elif plan and state.blind_slots:
            cause = Opaque("macro-config", "an earlier SFPLOADMACRO has scheduled unknown work", effects.location)
            self._reporter.out_of_sight(effects, _SCHEDULE, cause)
        pipeline = state.pipeline or Pipeline()
        if is_blocked(self._arch, effects.mnemonic, pipeline.blocked):
            pipeline = self._wait_until_idle(pipeline, effects)
        elif state.pipeline and self._stalls(state, effects):
            pipeline = self._cycle(pipeline, None, None, state.known.selector)
        if state.pipeline or plan:
            pipeline = self._cycle(pipeline, effects, plan, state.known.selector)
        if effects.mnemonic == "STALLWAIT" and waits_for(effects, "WAIT_SFPU"):
            pipeline = replace(pipeline, blocked=block_mask(effects) or 0)
            if pipeline.blocked & Unit.SFPU.value:
                pipeline, blind_slots = self._wait_until_idle(pipeline, effects), 0
        return replace(state, pipeline=None if pipeline.is_idle else pipeline, blind_slots=blind_slots)

    def _wait_until_idle(self, pipeline: Pipeline, held: Effects) -> Pipeline:
        self._report(pipeline, macro_pipeline.breaches_while_waiting(self._arch, pipeline, held), [])
        return Pipeline()

    def _plan(self, macro: Effects, setup: Setup) -> Plan | None:
        plan = None if self._arch == "qsr" else self._plans(self._arch, macro, setup)
        if plan:
            self._reporter.cleared(macro, None, _SCHEDULE, "scheduled", None)
        elif self._arch == "qsr":
            cause = Opaque("undocumented", "Quasar's SFPLOADMACRO timing is undocumented", macro.location)
            self._reporter.out_of_sight(macro, _SCHEDULE, cause)
        else:
            cause = Opaque("macro-config", "its sequence, templates or misc word are out of sight", macro.location)
            self._reporter.out_of_sight(macro, _SCHEDULE, cause)
            self._reporter.notes.append(Missing("macro"))
        return plan

    def _stalls(self, state: State, follower: Effects) -> bool:
        """Whether the hardware holds the follower back for a cycle behind the instruction issued before it."""
        if follower.unit is not Unit.SFPU or follower.mnemonic == "SFPNOP" or not state.pipeline:
            return False
        if any(not work.scheduled and work.form.mnemonic == "SFPSWAP" for work in state.pipeline.exact.previous):
            return True
        rulings = (self._latency.judge(each, follower) for each in state.pending if each.row is self._latency)
        return any(ruling and ruling.verdict == SAFE and ruling.why_safe == "interlocked" for ruling in rulings)

    def _cycle(self, pipeline: Pipeline, issued: Effects | None, plan: Plan | None, selector: int | None) -> Pipeline:
        pipeline, breaches, only_with_bubbles = self._advanced(self._arch, pipeline, issued, plan, selector)
        self._report(pipeline, breaches, only_with_bubbles)
        return pipeline

    def _report(self, pipeline: Pipeline, breaches: list[Breach], only_with_bubbles: list[Breach]) -> None:
        for breach in breaches:
            self._reporter.breach(breach, pipeline.slot_table(), needs_bubble=False)
        if only_with_bubbles:
            for breach in sorted(set(only_with_bubbles) - set(breaches), key=_order):
                self._reporter.breach(breach, pipeline.slot_table(), needs_bubble=True)

    def lose_sight(self, state: State, cause: Opaque) -> None:
        for work in state.pipeline.unfinished() if state.pipeline else ():
            self._reporter.out_of_sight(work.origin, _SCHEDULE, cause)

    def allow_bubbles(self, state: State) -> State:
        if not state.pipeline:
            return state
        pipeline, breaches = macro_pipeline.allow_bubbles(self._arch, state.pipeline, state.known.selector)
        self._report(pipeline, [], breaches)
        return replace(state, pipeline=pipeline)


def _order(breach: Breach) -> tuple[object, ...]:
    return breach.detail, breach.producer.location.order, breach.consumer.location.order
