import pytest

from hazard_audit.compiler.crosscheck import encoding_differences
from hazard_audit.isa.arch import ARCHES
from hazard_audit.isa.builtin import builtin_constants, builtin_encodings, builtin_macros
from hazard_audit.isa.encoding import UNUSED, Encoding, parse_encodings


def test_macros_give_opcodes_and_field_positions():
    header = r"""
#define TT_OP(opcode, params) ((opcode << 24) + params)
#define TT_OP_ZZNOP\
    TT_OP(0x02, 0)
#define TT_OP_ZZFOO(src, spare, dst) /* (dst << 9) */ TT_OP(0xee, (((dst) << 4) | ((src) << 8) | (9u << 12)))
// #define TT_OP_ZZOLD(a) TT_OP(0x01, ((a) << 0))
#define TTI_ZZFOO(src, spare, dst) ISSUE(TT_OP_ZZFOO(src, spare, dst))
"""
    assert parse_encodings(header) == {
        "ZZNOP": Encoding("ZZNOP", 2, (), ()),
        "ZZFOO": Encoding("ZZFOO", 0xEE, ("src", "spare", "dst"), (8, UNUSED, 4), 0x9000),
    }


@pytest.mark.parametrize("body", ["((a + b) << 4)", "((a) * 16)", "((a & 3) << 4)", "(a << 4) + (a << 8)", "(c << 4)"])
def test_a_macro_that_is_no_plain_sum_is_left_out(body):
    assert parse_encodings(f"#define TT_OP_ZZ(a, b) TT_OP(0x10, {body})") == {}


@pytest.mark.parametrize(("arch", "address_mode_bit"), [("wh", 14), ("bh", 13), ("qsr", 13)])
def test_built_in_encodings(arch, address_mode_bit):
    encodings = builtin_encodings(arch)
    assert (encodings["SFPMAD"].opcode, encodings["SFPMAD"].shifts) == (0x84, (16, 12, 8, 4, 0))
    assert encodings["SFPLOAD"].shifts[2] == address_mode_bit
    assert ("SFPMUL24" in encodings, "SFPNONLINEAR" in encodings) == (arch != "wh", arch == "qsr")


@pytest.mark.parametrize("arch", ARCHES)
def test_built_in_constants(arch):
    constants = builtin_constants(arch)
    assert (constants["ckernel::p_sfpu::LREG7"], constants["sfpi::SFPIADD_MOD1_CC_NONE"]) == (7, 4)
    assert any(name.endswith("_ADDR32") for name in builtin_macros(arch))


def test_the_cross_check_names_moved_fields_and_opcodes_but_not_renamed_or_absent_ones():
    tree = builtin_encodings("bh")
    compiler = [
        Encoding("SFPLOAD", 0x70, ("a", "b", "c", "d"), (20, 16, 14, 0)),
        Encoding("SFPNOP", 0x8E, (), ()),
        Encoding("SFPCAST", 0x90, ("a", "b", "c"), (8, 4, 0), fixed_bits=0x9000),
        Encoding("SFPFUTURE", 0x9F, (), ()),
    ]
    assert encoding_differences(compiler, tree) == [
        "SFPLOAD: the compiler has opcode 0x70, fields at bits 20, 16, 14, 0; "
        "the tree has opcode 0x70, fields at bits 20, 16, 13, 0",
        "SFPNOP: the compiler has opcode 0x8e, no fields; the tree has opcode 0x8f, no fields",
    ]
