"""Disassembly as people publish it: without the hex column, cut out, or pasted together."""

import re

import pytest

from hazard_audit.analysis.findings import HAZARD
from hazard_audit.assembly.reader import is_compiled
from tests.assembly.support import BUILT, MAD, READER, findings, outcome, read

LOOP = [READER, "addi a0,a0,-1", "beqz a0,{exit}", MAD, "j {start}", "ret"]
STYLES = {
    "objdump": ("00006000 <f>:", "    {:x}:\t{}", "{:x} <f+0x0>"),
    "spaces for tabs": ("", "{:x}:   {}", "{:x} <.L2>"),
    "llvm": ("00006000 <f>:", "    {:x}:      \t{}", "{:#x} <f+0x0>"),
    "gdb": ("Dump of assembler code for function f:", "   {:#010x} <+4>:\t{}", "{:#x} <f+20>"),
    "prefix addresses": ("", "{:08x} <f+0x4> {}", "{:08x} <f+0x0>"),
}


def printed(style, instructions):
    heading, line, target = STYLES[style]
    places = {"start": target.format(0x6000), "exit": target.format(0x6000 + 4 * len(instructions) - 4)}
    lines = (line.format(0x6000 + 4 * index, text.format(**places)) for index, text in enumerate(instructions))
    return "\n".join([heading, *lines, ""])


def hazard_lines(text):
    return {
        (each.producer.line, each.consumer.line) for each in findings(read(text, "k.dis")) if each.verdict == HAZARD
    }


@pytest.mark.parametrize("style", STYLES)
def test_a_hazard_across_a_back_edge(style):
    assert hazard_lines(printed(style, LOOP)) == {(5, 2)}
    assert findings(read(printed(style, [*LOOP[:4], "sfpnop", *LOOP[4:]]), "k.dis")) == []


@pytest.mark.parametrize("name", ["linked.dis", "object.dis"])
def test_the_hex_column_changes_no_finding(name):
    whole = (BUILT / name).read_text()
    without = re.sub(r"(?m)^( *[0-9a-f]+:\t)[0-9a-f]{8} +\t", r"\1", whole)
    assert len(without) < len(whole) - 1000
    assert set(findings(read(without, "k.dis"))) == set(findings(read(whole, "k.dis"))) != set()


def test_listings_that_use_the_same_addresses_are_kept_apart():
    assert hazard_lines(printed("objdump", LOOP) + "#### the next core\n" + printed("objdump", LOOP)) == {
        (5, 2),
        (13, 10),
    }


def test_an_excerpt_is_known_by_its_content():
    assert is_compiled("pasted.txt", printed("spaces for tabs", LOOP).encode())


@pytest.mark.parametrize("before", [f"#define USE \\\n {READER}\n", '#include "macros.h"\n'])
def test_a_preprocessor_macro_may_be_the_consumer(before):
    assert outcome(f"\n{before}{MAD}; USE") == "unsupported"
