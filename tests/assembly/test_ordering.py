"""The rules beside timing hold on compiled code too."""

import pytest

from hazard_audit.isa.builtin import builtin_encodings, builtin_macros
from tests.assembly.support import findings, listing, read


def word(arch, mnemonic, **operands):
    encoding = builtin_encodings(arch)[mnemonic]
    shifts = dict(zip(encoding.parameters, encoding.shifts, strict=True))
    return f".ttinsn {(encoding.opcode << 24) + sum(value << shifts[name] for name, value in operands.items()):#x}"


def wh(mnemonic, **operands):
    return word("wh", mnemonic, **operands)


def bh(mnemonic, **operands):
    return word("bh", mnemonic, **operands)


def wait(arch, block, conditions):
    return word(arch, "STALLWAIT", stall_res=block, wait_res=conditions)


def record(start, length):
    return wh("REPLAY", start_idx=start, len=length, load_mode=1)


def play(start, length):
    return wh("REPLAY", start_idx=start, len=length)


def field(arch, name):
    return builtin_macros(arch)[f"{name}_ADDR32"]


NOP = wh("NOP")
STORE = f"lui a4,0xffef0; sw a0,{4 * field('wh', 'THCON_SEC0_REG3_Base_address')}(a4)"
SYNC = "lui a3,0xffe80; sw zero,4(a3); lw a2,4(a3)"
TO_DST = bh("RMWCIB1", Mask=8, Data=8, CfgRegAddr=field("bh", "THCON_SEC0_REG2_Unpack_If_Sel"))
SET_FORMAT = wh("RMWCIB2", Mask=0x1E, CfgRegAddr=field("wh", "ALU_FORMAT_SPEC_REG0_SrcA"))
SET_EDGE = wh("RMWCIB0", Mask=1, CfgRegAddr=field("wh", "PCK_EDGE_OFFSET_SEC0_mask"))
ROTATE, SHIFT = (f"{wh('SFPSHFT2', lreg_src_c=1, instr_mod1=mod)}; sfpnop" for mod in (3, 4))

# The architecture, what comes first, the cure, and what comes last.
PAIRS = {
    "GPR-SCALAR": ("bh", bh("SETDMAREG"), wait("bh", 0x80, 1), bh("WRCFG", CfgReg=field("bh", "SCRATCH_SEC0_val"))),
    "SRC-BANK": ("wh", wh("SETRWC", clear_ab_vld=1), wait("wh", 0x40, 0x480), wh("MOVD2A")),
    "CFG-BUSY": ("wh", wh("PACR"), wait("wh", 0x80, 0x78), SET_EDGE),
    "CFG-REG2FLOP": ("wh", wh("REG2FLOP", SizeSel=1), NOP, wh("UNPACR")),
    "WH-CFG-HELD": ("wh", f"{wh('SHIFTXB')}; {wh('MOVB2A')}", wait("wh", 0x80, 0x80), SET_FORMAT),
    "CFG-STORE-USE": ("wh", STORE, wait("wh", 0x8, 0x2000), wh("UNPACR")),
    "CFG-STORE-EARLY": ("wh", wh("UNPACR"), SYNC, STORE),
    "BH-DST-PACK": ("bh", bh("PACR"), wait("bh", 0x40, 0x8), bh("ZEROACC", clear_mode=3)),
    "BH-DST-UNPACK": ("bh", f"{TO_DST}; {bh('UNPACR')}", wait("bh", 0x4, 0x2), bh("PACR")),
    "BH-DST-PATH": ("bh", f"{TO_DST}; {bh('UNPACR')}", wait("bh", 0x40, 0x2), bh("MOVB2D")),
    "BH-DST-UNDEF": ("bh", bh("ZEROACC", clear_mode=3), bh("SFPSTORE"), bh("SFPLOAD")),
    "REPLAY-LONG": ("wh", f"{record(0, 2)}; {NOP}", NOP, play(0, 2)),
    "REPLAY-UNRECORDED": ("wh", f"{record(0, 1)}; {NOP}", f"{record(1, 1)}; {NOP}", play(0, 2)),
    "REPLAY-CLOBBER": (
        "wh",
        f"{record(0, 2)}; {NOP}; {NOP}; {record(1, 1)}; {NOP}",
        f"{record(0, 1)}; {NOP}",
        play(0, 2),
    ),
    "WH-LANE-FILL": ("wh", ROTATE, f"{wh('SFPSHFT2', lreg_src_c=9, lreg_dest=9, instr_mod1=3)}; sfpnop", SHIFT),
    "LREG11-KEPT": ("wh", wh("SFPCONFIG", config_dest=11), wh("SFPCONFIG", config_dest=11, instr_mod1=1), NOP),
}


def broken_rules(arch, *parts):
    return {finding.rule for finding in findings(read(listing("; ".join((*parts, NOP, NOP))), arch=arch))}


@pytest.mark.parametrize("rule", PAIRS)
def test_a_pair_and_its_cure(rule):
    arch, first, cure, last = PAIRS[rule]
    assert rule in broken_rules(arch, first, last)
    assert broken_rules(arch, first, cure, last) == set()


def test_one_instruction():
    assert broken_rules("wh", wh("SFPPUSHC", instr_mod1=1)) == {"ENC-MOD"}
    assert broken_rules("bh", bh("SFPPUSHC", instr_mod1=1)) == set()
    assert broken_rules("wh", play(32, 1)) == {"REPLAY-RANGE"}
    assert broken_rules("wh", play(31, 2)) == {"REPLAY-WRAP"}
