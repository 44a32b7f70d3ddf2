import pytest

from hazard_audit.analysis.stream import MopWrite
from hazard_audit.assembly.tidy import ops_within
from tests.assembly.support import (
    MAD,
    MAD_WORD,
    NOP_WORD,
    PUSH,
    READER,
    READER_WORD,
    STORE_WORD,
    listing,
    outcome,
    read,
)

OTHER_STORE = STORE_WORD | 1 << 20
PUSHES = {
    "consumer": (f"{MAD}; li a5,{READER_WORD}; {PUSH}", "hazard"),
    "pad": (f"{MAD}; li a5,{NOP_WORD}; {PUSH}; {READER}", "safe"),
    "by address": (f"{MAD}; li a4,0xffe40000; li a5,{READER_WORD}; sw a5,0(a4)", "hazard"),
    "through LLK's pointer": (f"{MAD}; lw a4,_ZN7ckernel13instrn_bufferE; li a5,{READER_WORD}; sw a5,0(a4)", "hazard"),
    "ordinary memory": (f"{MAD}; li a5,{NOP_WORD}; sw a5,scratch,a4; {READER}", "hazard"),
    "a pointer that may be the buffer": (f"{MAD}; li a5,{NOP_WORD}; sw a5,0(a0); {READER}", "unresolved-word"),
    "a number through a pointer": (f"{MAD}; li a5,0x7f800000; sw a5,0(a0); {READER}", "hazard"),
    "unknown word": (f"{MAD}; mv a5,a0; {PUSH}; {READER}", "unresolved-word"),
    "half a word": (f"{MAD}; li a5,{NOP_WORD}; sh a5,0(t6); {READER}", "unresolved-word"),
    "masked address": (f"{MAD}; andi a0,a0,1022; li a5,{STORE_WORD}; or a5,a5,a0; {PUSH}", "hazard"),
    "masked address, other register": (f"{MAD}; andi a0,a0,1022; li a5,{OTHER_STORE}; or a5,a5,a0; {PUSH}", "safe"),
    "unmasked or": (f"{MAD}; li a5,{OTHER_STORE}; or a5,a5,a0; {PUSH}", "unresolved-word"),
    "unmasked sum, as in TT_SFPSTORE": (f"{MAD}; li a5,{OTHER_STORE}; add a5,a5,a0; {PUSH}", "safe"),
    "unmasked sum with a borrow": (f"{MAD}; li a5,{OTHER_STORE - 2}; add a5,a5,a0; {PUSH}", "unresolved-word"),
    "unmasked sum into a modifier": (f"{MAD}; li a5,{READER_WORD + 16}; add a5,a5,a0; {PUSH}", "unresolved-word"),
    "unknown register": (
        f"{MAD}; andi a0,a0,7; slli a0,a0,20; li a5,{STORE_WORD}; or a5,a5,a0; {PUSH}",
        "unresolved-operand",
    ),
    "the same unknown register": (
        f"andi a0,a0,7; slli a4,a0,4; li a5,{MAD_WORD}; or a5,a5,a4; {PUSH};"
        f"slli a4,a0,20; li a5,{STORE_WORD}; or a5,a5,a4; {PUSH}",
        "hazard",
    ),
    "chosen in a branch": (
        f"li a5,{NOP_WORD}; beqz a0,1f; li a5,{READER_WORD}; 1: bnez a0,2f; {MAD}; 2: {PUSH}",
        "safe",
    ),
    "chosen without a branch": (
        f"{MAD}; snez a4,a0; neg a4,a4; li a5,{NOP_WORD ^ READER_WORD}; and a4,a4,a5; li a5,{NOP_WORD};"
        f"xor a5,a5,a4; {PUSH}",
        "hazard",
    ),
    "stepped through the registers": (
        f"li a5,{READER_WORD + 0x70}; li a4,{READER_WORD}; 1: {MAD}; {PUSH}; addi a5,a5,-16; bne a5,a4,1b",
        "safe",
    ),
    "stepped through addresses": (f"li a5,{OTHER_STORE}; 1: {MAD}; {PUSH}; addi a5,a5,2; bne a5,a0,1b", "safe"),
    "overwritten on the stack": (
        f"li a5,{NOP_WORD}; sw a5,-4(sp); sb a0,-1(sp); lw a5,-4(sp); {MAD}; {PUSH}",
        "unresolved-word",
    ),
    "stack word behind an escaped pointer": (
        f"li a5,{NOP_WORD}; sw a5,-4(sp); sw sp,0(a1); sw a2,0(a0); lw a5,-4(sp); {MAD}; {PUSH}",
        "unresolved-word",
    ),
    "spilled buffer address": (
        f"sw t6,-4(sp); sw sp,0(a1); lw a4,-4(sp); {MAD}; li a5,{READER_WORD}; sw a5,0(a4)",
        "hazard",
    ),
    "described by the compiler": ("sw a0,0(a1) # 1:SFPMULI\tL0, a0, 0\n" + READER, "hazard"),
}


@pytest.mark.parametrize(("body", "expected"), PUSHES.values(), ids=PUSHES)
def test_pushes(body, expected):
    assert outcome(body) == expected


@pytest.mark.parametrize(("section", "expected"), [(".rodata", "hazard"), (".data", "unresolved-word")])
def test_only_a_read_only_table_is_trusted(section, expected):
    table = f".section {section}; .zero 3; .align 2; .set words, . + 0; .word {NOP_WORD}, {READER_WORD}; .text"
    assert outcome(f"{MAD}; la a4,words; andi a0,a0,1; sh2add a4,a0,a4; lw a5,0(a4); {PUSH}; {table}") == expected


def test_a_table_in_base64():
    table = '.section .rodata; words: .base64 "BAQAeQ=="; .text'
    assert outcome(f"{MAD}; lw a5,words; {PUSH}; {table}") == "hazard"


def test_a_partly_known_word_keeps_its_known_fields():
    unit = read(listing(f"zext.h a0,a0; slli a0,a0,8; li a5,0x74000010; add a5,a5,a0; {PUSH}"))
    word = next(each for each in unit.instructions if each.pushed)
    assert (word.mnemonic, word.word, word.operand("wh", "D")) == ("SFPMULI", 0x74000010, 1)
    assert [(part.shift, part.width, str(part.value)) for part in word.unknown] == [(8, 16, "a0 & 0xffff")]
    assert unit.warnings == []


def test_an_operand_that_is_taken_to_fit_is_announced():
    unit = read(listing(f"li a5,{STORE_WORD}; add a5,a5,a0; {PUSH}"))
    assert unit.warnings == ["k.s: 1 pushed word(s) add an unmasked operand, taken to fit its field"]


def mop_writes(body, arch):
    (entry,) = read(listing(body), arch=arch).entries
    writes = (op for op in ops_within(entry) if isinstance(op, MopWrite))
    return [(write.index, getattr(write.value, "mnemonic", write.value)) for write in writes]


@pytest.mark.parametrize(("arch", "address"), [("wh", 0xFFB80000), ("bh", 0xFFB80000), ("qsr", 0x80E000)])
def test_mop_configuration(arch, address):
    body = f"li a4,{address}; li a5,3; sw a5,0(a4); li a5,{MAD_WORD}; sw a5,20(a4); sh2add a4,a0,a4; sw zero,0(a4)"
    assert mop_writes(body, arch) == [(0, 3), (5, "SFPMAD"), (None, 0)]


@pytest.mark.parametrize("address", [0x80E000, 0x80F000])
def test_both_quasar_buffer_addresses(address):
    text = f"kernel: {MAD}; li a4,{address}; li a5,{READER_WORD}; sw a5,0(a4); ret"
    assert [each.mnemonic for each in read(text, arch="qsr").instructions] == ["SFPMAD", "SFPIADD"]


def test_an_unknown_quasar_loop_count_is_not_a_push():
    text = "kernel: li a4,0x80e000; sw a0,0(a4); sw a1,4(a4); sfpnop; ret"
    assert read(text, arch="qsr").problems == []
