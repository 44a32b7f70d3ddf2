"""Compares the compiler's op table with the audited tree's `ckernel_ops.h`."""

from collections.abc import Iterable, Mapping

from hazard_audit.isa.encoding import UNUSED, Encoding


def encoding_differences(compiler: Iterable[Encoding], tree: Mapping[str, Encoding]) -> list[str]:
    """One sentence for each instruction that both define, with another opcode or other field positions.

    An instruction that only one side has is no difference: the compiler's tables lag behind the hardware headers.
    """
    differences = []
    for theirs in compiler:
        ours = tree.get(theirs.mnemonic)
        if ours and _layout(ours) != _layout(theirs):
            differences.append(f"{ours.mnemonic}: the compiler has {_layout(theirs)}; the tree has {_layout(ours)}")
    return sorted(differences)


def _layout(encoding: Encoding) -> str:
    shifts = ", ".join(str(shift) for shift in encoding.shifts if shift != UNUSED)
    return f"opcode {encoding.opcode:#04x}, {f'fields at bits {shifts}' if shifts else 'no fields'}"
