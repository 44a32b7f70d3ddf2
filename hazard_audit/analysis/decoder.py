"""Gives one `Effects` object for each instruction and context, so that states compare cheaply."""

from collections.abc import Callable
from functools import cache, partial

from msgspec.structs import replace

from hazard_audit.analysis import constants
from hazard_audit.analysis.checks.macro_schedule import plan_macro
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.decode import decode, under_lane_config
from hazard_audit.analysis.effects import Effects, Scheduled
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.stream import Instruction
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.operands import LANE_CONFIG


class Decoder:
    def __init__(self, arch: Arch) -> None:
        self.decode = cache(partial(decode, arch))
        self.variant: Callable[..., Effects] = cache(replace)
        self._macro = cache(self._with_schedule)
        self._configured = cache(under_lane_config)

    def in_context(self, effects: Effects, setup: Setup, known: Constants) -> Effects:
        """For one that `is_contextual`. Of the setup, only an SFPLOADMACRO reads more than `lane_config`."""
        if effects.mnemonic == "UNPACR":
            to_dst = constants.unpacks_to_dst(known, effects)
            return effects if to_dst is False else self.variant(effects, unpacks_to_dst=to_dst)
        if effects.arch != "qsr":
            if setup.lane_config:
                effects = self._configured(effects, setup.lane_config)
            if effects.mnemonic == "SFPCONFIG":
                return self._config_write(effects, setup, known)
            if effects.mnemonic == "SFPLOADMACRO":
                return self._macro(effects, setup.sequences, setup.templates, setup.misc)
        if known.selector is not None and any(form.is_indirect for form in effects.forms):
            return self.variant(effects, selector=known.selector)
        return effects

    def _config_write(self, config: Effects, setup: Setup, known: Constants) -> Effects:
        if LANE_CONFIG in config.values_of("D"):
            return self.variant(config, switches_capture=constants.switches_capture(setup, known, config))
        return self.variant(config, restores_minus_one=True) if constants.restores_minus_one(known, config) else config

    def _with_schedule(
        self,
        macro: Effects,
        sequences: tuple[int | None, ...],
        templates: tuple[Instruction | None, ...],
        misc: int | None,
    ) -> Effects:
        plan = plan_macro(macro.arch, macro, Setup(templates=templates, sequences=sequences, misc=misc))
        if plan is None:
            return macro
        scheduled = tuple(Scheduled(work.form, work.delay, work.counts_instructions) for work in plan.work)
        return self.variant(macro, scheduled=scheduled)

    def restated(self, effects: Effects, instruction: Instruction) -> Effects:
        """The same instruction in the same context, with its operands in other terms."""
        return self.variant(effects, instruction=instruction, forms=self.decode(instruction).forms)
