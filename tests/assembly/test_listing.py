import pytest

from hazard_audit.analysis.findings import SourceLine
from hazard_audit.assembly.expressions import evaluate
from hazard_audit.common.errors import UserError
from tests.assembly.support import MAD, MAD_WORD, READER, listing, outcome, read


@pytest.mark.parametrize(
    ("arch", "text", "mnemonic", "word"),
    [
        ("wh", "SFPMAD\tL4, L1, L2, L3, 0\t# LV:L4", "SFPMAD", 0x84012340),
        ("wh", "SFPADD L4, L2, L3, 0", "SFPADD", 0x850A2340),
        ("wh", "SFPADD L4, L1, L2, L3, 0", "SFPADD", 0x85012340),
        ("bh", "SFPMUL24 L4, L1, L2, 1", "SFPMUL24", 0x98012941),
        ("wh", "SFPMULI L1, 16256, 0", "SFPMULI", 0x743F8010),
        ("wh", "SFPLOADI L7, -1, 4", "SFPLOADI", 0x7174FFFF),
        ("wh", "SFPLOAD L1, 6, 2, 3", "SFPLOAD", 0x7012C006),
        ("bh", "SFPSTORE L1, 6, 2, 7", "SFPSTORE", 0x7212E006),
        ("bh", "SFPSTORE 6, L1, 2, 7", "SFPSTORE", 0x7212E006),
        ("qsr", "SFPLOAD L1, 6, 2, 7, 1, 1", "SFPLOAD", 0x7012EC06),
        ("bh", "sfploadmacro 2,L5,6,0,7", "SFPLOADMACRO", 0x9390E007),
        ("wh", "SFPIADD L1, L2, -3, 5", "SFPIADD", 0x79FFD215),
        ("wh", "sfpshft2 L1 L2,0x00f,6", "SFPSHFT2", 0x9400F216),
        ("wh", "SFPAND L1, L2", "SFPAND", 0x7E000210),
        ("bh", "SFPOR L1, L3, L2, 1", "SFPOR", 0x7F003211),
        ("qsr", "SFPSWAP L1, L2, 1, 3", "SFPSWAP", 0x92001213),
        ("wh", "SFPSTOCHRND L1, L3, L2, 7, 4, 1", "SFP_STOCH_RND", 0x8E273214),
        ("wh", "SFPLUT L1, 4", "SFPLUT", 0x73140000),
        ("wh", "SFPLUTFP32 L1, 2", "SFPLUTFP32", 0x95000012),
        ("wh", "SFPCONFIG 12, 5, 1", "SFPCONFIG", 0x910005C1),
        ("wh", "SFPSETCC L2, 1, 6", "SFPSETCC", 0x7B001206),
        ("wh", "SFPENCC 3, 10", "SFPENCC", 0x8A00300A),
        ("wh", "SFPTRANSP", "SFPTRANSP", 0x8C000000),
        ("qsr", "SFPNOP", "SFPNOP", 0x8F000000),
        ("qsr", "SFPBANKDONE 1, 0, 1", "SFPNOP", 0x8F000005),
        ("wh", "TTREPLAY 16, 2, 1, 1", "REPLAY", 0x04040023),
        ("qsr", "TTREPLAY 16, 2, 1, 0, 0, 1", "REPLAY", 0x04040029),
        ("wh", "TTINCRWC 0, 2, 0, 0", "INCRWC", 0x38008000),
        ("qsr", "TTINCRWC 0, 2, 0, 0", "INCRWC", 0x38000002),
        ("wh", "ttnop", "NOP", 0x02000000),
        ("wh", ".ttinsn -1895825408", "SFPNOP", 0x8F000000),
        ("wh", ".ttinsn (0x84 << 24) + 0x12300", "SFPMAD", MAD_WORD),
        ("wh", ".word 0x3c000002", "SFPNOP", 0x8F000000),
        ("wh", ".insn 4, 0x3c000002", "SFPNOP", 0x8F000000),
    ],
)
def test_encoding(arch, text, mnemonic, word):
    assert [(each.mnemonic, each.word) for each in read(text, arch=arch).instructions] == [(mnemonic, word)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("sfpmul24 L0,L1,L2,0", "unknown-instruction"),
        (".ttinsn 0xbe000000", "unknown-instruction"),
        ("sfpmov L0,L1", "operand-count"),
        ("sfpmov L16,L1,0", "parse-error"),
        ("sfpmov L0,L1,MODE", "parse-error"),
        ("sfpaddi L1,a0,0", "parse-error"),
        (".ttinsn elsewhere", "unsupported"),
        (".half 2", "unsupported"),
        ("add a0", "unsupported"),
        (".macro pad; sfpnop; .endm; pad", "unsupported"),
        (".if FAST; sfpnop; .endif", "unsupported"),
        ("\n#ifdef FAST\nsfpnop\n#endif\n", "unsupported"),
    ],
)
def test_what_cannot_be_read_is_no_padding(text, reason):
    body = f"{MAD}; {text}; {READER}"
    assert outcome(body) == reason
    assert {problem.reason_code for problem in read(listing(body)).problems} == {reason}


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("# sfpnop; sfpnop\n", "hazard"),
        ("/* sfpnop\n sfpnop */", "hazard"),
        ("// sfpnop\n", "hazard"),
        ('.pushsection .rodata; .string "\\"; sfpnop # /*"; .word 0x3c000002; .popsection', "hazard"),
        (".rept 0; sfpnop; .endr", "hazard"),
        (".rept 1+1; sfpnop; .endr", "safe"),
        ("PAD = 0x8f << 24; .ttinsn PAD", "safe"),
    ],
)
def test_statements(between, expected):
    assert outcome(f"{MAD}; {between}; {READER}") == expected


@pytest.mark.parametrize(("text", "value"), [("1 + 2 | 4 * 2", 11), ("010 - -0b11", 11), ("-7 / 2", -3), ("~0 & 5", 5)])
def test_expressions_follow_the_assembler(text, value):
    assert evaluate(text, None) == value


def test_inline_assembly_is_raw_and_names_its_source_line():
    text = 'f:\n #APP\n# 12 "./a b/k.cc" 1\n\tSFPNOP\n# 0 "" 2\n #NO_APP\n\tSFPNOP\n\tret\n'
    inline, compiled = (each.location for each in read(text).instructions)
    assert (inline.line, inline.provenance, inline.source) == (4, "raw", SourceLine("a b/k.cc", 12))
    assert (compiled.line, compiled.provenance, compiled.source) == (7, "assembled", None)


def test_the_compiler_is_not_trusted():
    assert outcome("SFPMUL L0, L1, L1, 0; SFPIADD L0, L4, 0, 4") == "hazard"


def test_a_line_table_written_out_as_data():
    """sfpi's compiler writes the table itself instead of using `.loc`."""
    text = """
        f: .LM1: SFPNOP; .LM2: SFPNOP; ret; .Lend:
        .section .debug_abbrev; .byte 1, 0x11, 0, 0x10, 0x17, 0, 0, 0
        .section .debug_info; .4byte 12; .2byte 4; .4byte 0; .byte 4, 1; .4byte .Llines
        .section .debug_line
        .Llines: .4byte .Le - .Ls; .Ls: .2byte 4; .4byte .Lp - .Lh
        .Lh: .byte 1, 1, 1, 0xf6, 0xf2, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
        .string "src"; .byte 0; .string "k.cc"; .uleb128 1; .byte 0, 0, 0
        .Lp: .byte 0; .uleb128 0x5; .byte 2; .4byte .LM1; .byte 3; .sleb128 299; .byte 1
        .byte 9; .2byte .LM2-.LM1; .byte 3; .sleb128 -200; .byte 1
        .byte 9; .2byte .Lend-.LM2; .byte 0, 1, 1; .Le:
    """
    assert [each.location.source for each in read(text).instructions] == [
        SourceLine("src/k.cc", 300),
        SourceLine("src/k.cc", 100),
    ]
    damaged = read(text.replace(".4byte .Llines", ".4byte 9999"))
    assert [each.location.source for each in damaged.instructions] == [None, None]
    assert "debug information is damaged" in damaged.warnings[0]


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (".rept 99999; .rept 99999; sfpnop; .endr; .endr", "repeated statements"),
        (".rept 1;" * 300, "nested blocks"),
        (".data; .zero 1 << 40", "bytes of reserved data"),
    ],
)
def test_limits(text, what):
    with pytest.raises(UserError, match=rf"k\.s: more than the limit of [\d,]+ {what}"):
        read(text)
