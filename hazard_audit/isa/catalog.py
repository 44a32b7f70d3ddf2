"""Every rule that a finding can name, and every reason for an UNCERTAIN verdict."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from hazard_audit.common.files import read_toml
from hazard_audit.isa.arch import Arch

Category = Literal["timing", "ordering", "replay", "state", "encoding"]


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`gap` is the number of slots needed between producer and consumer; without one, no count is enough."""

    id: str
    title: str
    arches: tuple[Arch, ...]
    trigger: str
    fix: str
    sources: tuple[str, ...]
    category: Category = "timing"
    gap: int | None = None
    filler: str | None = None
    dispute: str | None = None


REASONS = {
    "no-rules": "the pinned compiler's rules could not be had",
    "unknown-rule": "the compiler marks the instruction in a way that the rule reader does not understand",
    "no-caller": "the producer ends a function with no known caller",
    "unresolved-call": "a call whose definition is out of sight follows the producer",
    "unresolved-replay": "the recording behind a replay is out of sight",
    "unresolved-mop": "the configuration behind a MOP is out of sight",
    "unresolved-word": "an instruction word is computed at run time",
    "unresolved-operand": "a register, modifier or mask is not known",
    "unresolved-resource": "the two instructions may or may not use the same Dst rows or configuration word",
    "ambiguous-setup": "several recordings or configurations could apply, and they disagree",
    "never-replayed": "the instruction is recorded, and what follows its replay is out of sight",
    "sfpi-seam": "the compiler decides which of its instructions comes next to the raw one",
    "macro-config": "the SFPLOADMACRO configuration is out of sight",
    "macro-bubble": "a bubble in the instruction stream would break the SFPLOADMACRO schedule",
    "undocumented": "the hardware's behaviour is undocumented, or rests on source comments alone",
    "unknown-instruction": "the architecture has no such instruction",
    "operand-count": "the instruction has the wrong number of operands for the architecture",
    "parse-error": "the code could not be parsed",
    "unsupported": "the code uses a construct that is not followed",
    "limit": "a stated limit was reached",
}


@cache
def catalog() -> dict[str, Rule]:
    rules = msgspec.convert(read_toml(Path(__file__).with_name("rules.toml"))["rule"], list[Rule])
    return {rule.id: rule for rule in rules}
