"""Which registers each instruction reads, seen through the verdict on a multiply-add that writes each one before it."""

import pytest

from hazard_audit.analysis.findings import HAZARD
from tests.kernels.expectations import audit_text

# VA is 4, VB is 5, VC is 6 and VD is 2. Then come the reads on Wormhole, and those that Blackhole's scoreboard misses.
WORMHOLE_AND_BLACKHOLE = [
    ("SFPMAD(4, 5, 6, 2, 0)", "456", ""),
    ("SFPADD(4, 5, 6, 2, 0)", "456", ""),
    ("SFPMUL(4, 5, 6, 9, 0)", "456", ""),
    ("SFPMAD(4, 5, 6, 2, 8)", "4567", ""),
    ("SFPMAD(4, 5, 6, 12, 0)", "", ""),
    ("SFPADDI(0x345, 2, 0)", "2", ""),
    ("SFPMULI(0x345, 2, 8)", "27", ""),
    ("SFPLUT(5, 0, 0)", "0123", ""),
    ("SFPLUTFP32(7, 0)", "0123456", ""),
    ("SFPLUTFP32(7, 3)", "0123456", ""),
    ("SFPLUTFP32(5, 14)", "01237", "7"),
    ("SFPLOAD(2, 0, 0, 0x650)", "", ""),
    ("SFPLOAD(2, 14, 0, 0)", "2", "2"),
    ("SFPLOAD(2, 15, 0, 0)", "2", "2"),
    ("SFPLOADI(2, 2, 0x5650)", "", ""),
    ("SFPLOADI(2, 8, 0)", "2", "2"),
    ("SFPLOADI(2, 10, 0)", "2", "2"),
    ("SFPSTORE(2, 0, 0, 0)", "2", ""),
    ("SFPSTORE(2, 11, 0, 0)", "", ""),
    *((f"SFP{name}(5, 6, 2, 0)", "6", "") for name in ("ABS", "NOT", "LZ", "EXEXP", "EXMAN", "DIVP2", "MOV", "SETCC")),
    *((f"SFPSET{name}(5, 6, 2, 0)", "26", "2") for name in ("EXP", "MAN", "SGN")),
    *((f"SFPSET{name}(5, 6, 2, 1)", "6", "") for name in ("EXP", "MAN", "SGN")),
    *((f"SFP{name}(5, 6, 2, 0)", "26", "") for name in ("AND", "OR", "XOR")),
    *((f"SFP{name}(5, 6, 2, 0)", "", "") for name in ("ENCC", "PUSHC", "POPC", "COMPC")),
    ("SFPCAST(6, 2, 0)", "6", ""),
    ("SFPMOV(0, 6, 2, 8)", "", ""),
    ("SFPSETCC(0, 6, 2, 1)", "", ""),
    ("SFPSETCC(0, 6, 2, 8)", "", ""),
    ("SFPIADD(5, 6, 2, 4)", "26", "2"),
    ("SFPIADD(5, 6, 2, 5)", "6", ""),
    ("SFPIADD(5, 2, 2, 4)", "2", ""),
    ("SFPOR(5, 6, 2, 1)", "26", "5"),
    ("SFPOR(2, 6, 2, 1)", "26", ""),
    ("SFPSHFT(5, 6, 2, 0)", "26", "2"),
    ("SFPSHFT(5, 6, 2, 3)", "2", "2"),
    ("SFPSHFT(5, 6, 2, 4)", "26", "2"),
    ("SFPSHFT(5, 6, 2, 5)", "2", ""),
    ("SFPTRANSP(0, 0, 0, 0)", "01234567", ""),
    ("SFPSWAP(0, 6, 2, 0)", "26", ""),
    ("SFPSWAP(0, 6, 2, 1)", "26", "26"),
    ("SFPCONFIG(0, 12, 0)", "0", "0"),
    ("SFPCONFIG(0, 12, 1)", "", ""),
    ("SFPCONFIG(0, 2, 1)", "0", "0"),
    ("SFPCONFIG(0, 9, 0)", "", ""),
    ("SFP_STOCH_RND(0, 0, 5, 6, 2, 3)", "6", ""),
    ("SFP_STOCH_RND(0, 0, 5, 6, 2, 4)", "56", ""),
    ("SFP_STOCH_RND(0, 0, 5, 6, 2, 13)", "6", ""),
    ("SFPSHFT2(5, 6, 4, 0)", "123", ""),
    ("SFPSHFT2(5, 6, 4, 1)", "0123", ""),
    ("SFPSHFT2(5, 6, 4, 2)", "1236", "1236"),
    ("SFPSHFT2(5, 6, 2, 3)", "6", "6"),
    ("SFPSHFT2(5, 6, 2, 4)", "6", "6"),
    ("SFPSHFT2(5, 6, 2, 5)", "56", "5"),
    ("SFPSHFT2(0x15, 6, 2, 6)", "5", "5"),
    ("SFPSHFT2(5, 6, 2, 9)", "56", "5"),
    ("SFPSHFT2(2, 6, 2, 6)", "2", ""),
]

# The reads on Quasar. sfpi 7.37.0 pads them all, and 7.69.0 only the second set.
QUASAR = [
    ("SFPMUL24(4, 5, 2, 0)", "45", ""),
    ("SFPLUT(5, 0)", "3", ""),
    ("SFPLUTFP32(5, 0)", "3", ""),
    ("SFPMOV(6, 2, 0)", "6", ""),
    ("SFPAND(6, 2)", "26", ""),
    ("SFPSETCC(0, 6, 0)", "6", ""),
    ("SFPGT(0, 6, 2, 8)", "26", ""),
    ("SFPSTORE(2, 11, 7, 0, 0)", "2", ""),
    ("SFPTRANSP", "01234567", ""),
    ("SFPNONLINEAR(6, 2, 0)", "6", "6"),
    ("SFPIADD(0, 6, 2, 4)", "26", "26"),
    ("SFPIADD(0, 6, 2, 5)", "6", ""),
    ("SFPSHFT(0, 6, 2, 0)", "26", "26"),
    ("SFPSHFT(0, 6, 2, 4)", "6", "6"),
    ("SFPSHFT(1, 6, 2, 1)", "2", ""),
    ("SFPSHFT(1, 6, 2, 5)", "6", ""),
    ("SFPSWAP(0, 6, 2, 0)", "26", "26"),
    ("SFPCONFIG(0, 9, 0)", "0", "0"),
    ("SFPCONFIG(0, 2, 1)", "", ""),
    ("SFPSHFT2(5, 6, 4, 1)", "0123", "0123"),
    ("SFPSHFT2(5, 6, 2, 5)", "26", ""),
    ("SFPSHFT2(5, 6, 2, 6)", "2", ""),
]


def exposed_registers(arch, instruction, folder, **options):
    pad = "TTI_SFPNOP(0, 0, 0);" if arch == "qsr" else "TTI_SFPNOP;"
    pairs = "".join(f"TTI_SFPMUL(9, 9, 9, {register}, 0);\nTTI_{instruction}; {pad}\n" for register in range(8))
    result = audit_text(f"// arch: {arch}\nvoid pairs() {{\n{pairs}}}\n", folder, **options)
    return "".join(str((site.line - 3) // 2) for site in result.sites if site.verdict == HAZARD and site.line % 2)


@pytest.mark.parametrize(("instruction", "read", "missed"), WORMHOLE_AND_BLACKHOLE)
def test_wormhole_and_blackhole(instruction, read, missed, tmp_path):
    assert exposed_registers("wh", instruction, tmp_path) == read
    assert exposed_registers("bh", instruction, tmp_path) == missed


@pytest.mark.parametrize(("instruction", "read", "padded"), QUASAR)
def test_quasar(instruction, read, padded, tmp_path):
    assert exposed_registers("qsr", instruction, tmp_path, sfpi="7.37.0") == read
    assert exposed_registers("qsr", instruction, tmp_path) == padded
