"""Gives one `Effects` object for each instruction and context, so that states compare cheaply."""

from collections.abc import Callable
from functools import cache, partial

from msgspec.structs import replace

from hazard_audit.analysis import constants
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.decode import decode, under_lane_config
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.stream import Instruction
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.operands import LANE_CONFIG


class Decoder:
    def __init__(self, arch: Arch) -> None:
        self.decode = cache(partial(decode, arch))
        self.variant: Callable[..., Effects] = cache(replace)
        self._configured = cache(under_lane_config)

    def in_context(self, effects: Effects, setup: Setup, known: Constants) -> Effects:
        """For one that `is_contextual`. Of the setup, only `lane_config` is read."""
        if setup.lane_config and effects.arch != "qsr":
            effects = self._configured(effects, setup.lane_config)
        if effects.mnemonic == "SFPCONFIG" and effects.arch != "qsr" and LANE_CONFIG in effects.values_of("D"):
            return self.variant(effects, switches_capture=constants.switches_capture(setup, known, effects))
        if known.selector is not None and any(form.is_indirect for form in effects.forms):
            return self.variant(effects, selector=known.selector)
        return effects

    def restated(self, effects: Effects, instruction: Instruction) -> Effects:
        """The same instruction in the same context, with its operands in other terms."""
        return self.variant(
            self.decode(instruction),
            recording=effects.recording,
            selector=effects.selector,
            switches_capture=effects.switches_capture,
        )
