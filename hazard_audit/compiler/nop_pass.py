"""Reads from the compiler's NOP pass where it trusts a scoreboard."""

from collections.abc import Mapping

from hazard_audit.compiler.c_values import Scope, descendants, parse_cpp, text_of
from hazard_audit.isa.arch import ARCHES, Arch

_MASK_PREFIX = "XTT_DYNAMIC_BUG_"


def errata_masks(source: str, constants: Mapping[str, int]) -> dict[Arch, int] | None:
    """The errata bits that the pass tests on each architecture; with none, it pads before every reader.

    None if the pass is not understood.
    """
    nodes = list(descendants(parse_cpp(source)))
    names = {text_of(node) for node in nodes if node.type == "identifier"}
    if "get_attr_xtt_dynamic_bug" not in names:
        reads_delays = any(name.startswith("get_attr_xtt_delay") for name in names)
        return dict.fromkeys(ARCHES, 0) if reads_delays else None
    for node in nodes:
        if node.type == "conditional_expression" and _MASK_PREFIX in text_of(node) and "TARGET_" in text_of(node):
            masks = {arch: Scope(arch, constants).value(node) for arch in ARCHES}
            known = {arch: mask for arch, mask in masks.items() if mask is not None}
            return known if known == masks else None
    tested = {arch: name for arch in ARCHES if (name := _MASK_PREFIX + arch.upper()) in names and name in constants}
    return {arch: constants[tested[arch]] if arch in tested else 0 for arch in ARCHES} if tested else None
