import contextlib

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.common.errors import UserError
from hazard_audit.compiler.store import RuleStore
from hazard_audit.isa.arch import ARCHES
from hazard_audit.isa.encoding import Encoding, parse_encodings
from tests.compiler.descriptions import DYNAMIC, HEAD, SMALL, derive, insn, sets, where

PIECES = [*'()[]{}";\\<>@*#,', "\n", "/*", "//", "define_insn", "define_int_iterator", "set_attr", "cond", DYNAMIC, "é"]
fragments = st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join)

terms = st.sampled_from([(f"TARGET_XTT_TENSIX_{arch.upper()}", {arch}) for arch in ARCHES] + [("0", set())])
conditions = st.recursive(
    terms,
    lambda inner: st.one_of(
        inner.map(lambda a: (f"!({a[0]})", set(ARCHES) - a[1])),
        st.builds(lambda a, b: (f"({a[0]} && {b[0]})", a[1] & b[1]), inner, inner),
        st.builds(lambda a, b: (f"({a[0]}\n || {b[0]})", a[1] | b[1]), inner, inner),
    ),
)


@given(conditions)
def test_a_condition_enables_the_architectures_that_set_algebra_gives(condition):
    text, arches = condition
    table = derive(HEAD + insn("SFPABS", DYNAMIC, condition=text))
    assert set(where(table, "dynamic", "SFPABS").split()) == arches


@given(st.integers(0, len(SMALL)), st.integers(0, 20), fragments)
def test_a_damaged_description_gives_a_table_that_can_be_stored_or_a_named_error(tmp_path_factory, at, cut, fragment):
    try:
        table = derive(SMALL[:at] + fragment + SMALL[at + cut :])
    except UserError as error:
        assert "rvtt.md" in str(error)
    else:
        table = msgspec.structs.replace(table, gcc_commit="a" * 40)
        store = RuleStore(tmp_path_factory.mktemp("store"))
        store.save_table("a" * 40, table)
        assert store.table("a" * 40) == table


@given(st.text(st.sampled_from("dynamic stoe,*<>_1"), max_size=12))
def test_only_the_word_none_means_no_delay(value):
    found = sets(derive(HEAD + insn("SFPABS", f'(set_attr "xtt_delay" "{value}")')), "wh")
    assert bool(found) == (value.split(",")[0].strip() not in ("none", "*"))


def test_a_cut_off_description_never_loses_the_rule_of_a_pattern_that_it_keeps():
    whole = 0
    for length in range(len(SMALL)):
        with contextlib.suppress(UserError):
            assert where(derive(SMALL[:length]), "dynamic", "SFPABS") == "wh bh qsr"
            whole += 1
    assert whole


@given(st.integers(0, 255), st.lists(st.integers(0, 23), max_size=6), st.sampled_from([" ", " \\\n  ", "\\\r\n\t"]))
def test_an_encoding_survives_being_written_as_a_macro(opcode, shifts, gap):
    names = tuple(f"p{index}" for index in range(len(shifts)))
    body = f" +{gap}".join(f"(({name}) << {shift})" for name, shift in zip(names, shifts, strict=True)) or "0"
    parameters = f"({f',{gap}'.join(names)})" if names else ""
    text = f"#define TT_OP_ZZ{parameters}{gap}TT_OP({gap}{opcode:#x}, ({body}))\n"
    assert parse_encodings(text) == {"ZZ": Encoding("ZZ", opcode, names, tuple(shifts))}
