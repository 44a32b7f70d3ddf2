"""The dialect of sfpi 7.29.0, and rules that lie in files which `rvtt.md` does not include."""

import pytest

from hazard_audit.compiler.resolve import resolve_rules
from tests.compiler.descriptions import FOLDER, derive, insn, sets, write_files

HEAD = '(define_enum "xtt_delay" [none static dynamic operand])\n' + "".join(
    f'(define_enum_attr "xtt_delay_{arch}" "xtt_delay" (const_string "none"))\n' for arch in ("wh", "bh")
)


def delayed(template, value, name="demo"):
    return insn(template, f'(set_attr "xtt_delay_wh" "{value}")', name=name)


MAIN = HEAD + delayed("SFPSWAP", "static") + delayed("{ return built_elsewhere (operands); }", "operand", "rvtt_synth")
WORMHOLE = delayed("SFPMAD", "dynamic")


def test_a_delay_by_operand_says_nothing_about_other_instructions():
    assert sets(derive(MAIN), "wh") == {"static": "SFPSWAP"}


def test_a_delay_by_operand_on_a_known_instruction_is_unknown():
    assert sets(derive(MAIN + delayed("SFPABS", "operand")), "wh")["unknown_delay"] == "SFPABS"


@pytest.mark.parametrize(
    ("target", "dynamic", "note"),
    [
        ('(include "tt/rvtt.md")\n(include "tt/rvtt-wh.md")\n', "SFPMAD", None),
        ('(include "tt/rvtt.md")\n;; (include "tt/rvtt-wh.md")\n', None, "holds patterns but was not read"),
        (None, "SFPMAD", "holds rules and was read"),
    ],
)
def test_patterns_beside_the_description_are_read_or_named(tmp_path, target, dynamic, note):
    files = {f"{FOLDER}rvtt.md": MAIN, f"{FOLDER}rvtt-wh.md": WORMHOLE, f"{FOLDER}NOTES.md": "# Prose (unbalanced"}
    table = resolve_rules(
        None, gcc_src=write_files(tmp_path, files | ({"gcc/config/riscv/riscv.md": target} if target else {}))
    ).table
    assert sets(table, "wh").get("dynamic") == dynamic
    assert [note in each and "rvtt-wh.md" in each for each in table.notes if ".md" in each] == [True] * bool(note)
