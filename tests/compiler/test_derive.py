import pytest

from hazard_audit.compiler.md_syntax import DescriptionError
from hazard_audit.isa.patterns import ALL_MODS
from tests.compiler.descriptions import (
    DELAY,
    DELAY_ENUM,
    DYNAMIC,
    ERRATA,
    FOLDER,
    HEAD,
    SMALL,
    STATIC,
    delay,
    derive,
    erratum,
    insn,
    sets,
    where,
)

BOTH = erratum("xtt_dynamic_bug (XTT_DYNAMIC_BUG_BH | XTT_DYNAMIC_BUG_QSR)")
FAMILY = """
(define_int_iterator ops [U_ABS U_LZ])
(define_int_attr word [(U_ABS "ABS") (U_LZ "LZ")])
(define_int_attr class [(U_ABS "dynamic") (U_LZ "none")])
"""


def test_a_rule_that_no_release_has_comes_through_with_its_source():
    table = derive(SMALL)
    assert sets(table, "wh") == sets(table, "qsr") == {"dynamic": "SFPABS"}
    assert sets(table, "bh") == {"dynamic": "SFPABS", "errata": "SFPNOT"}
    [entry] = table.arches["wh"].dynamic
    assert (entry.mods, entry.patterns, entry.locations) == (ALL_MODS, ("demo_abs",), ("rvtt.md:6",))
    assert table.arches["wh"].undelayed == ("SFPNOT",)
    assert (table.dialect, table.notes) == ("delay_and_errata", ())


@pytest.mark.parametrize(
    ("condition", "enabled", "unknown"),
    [
        ("", "wh bh qsr", ""),
        ("TARGET_RVTT_BH", "bh", ""),
        ("TARGET_XTT_TENSIX_WH_BH", "wh bh", ""),
        ("!TARGET_XTT_TENSIX_BH_QSR", "wh", ""),
        ("TARGET_XTT_TENSIX_WH || TARGET_XTT_TENSIX_BH && 0", "wh", ""),
        ("TARGET_XTT_TENSIX_QSR\n && (pred (operands[0], Vmode) || !reload_completed)", "qsr", ""),
        ("TARGET_XTT_TENSIX_WH /* not TARGET_XTT_TENSIX_BH */", "wh", ""),
        ("TARGET_XTT_TENSIX_WH ? false : true", "bh qsr", ""),
        ("0", "", ""),
        ("TARGET_XTT_TENSIX_QSR_NEXT", "qsr", "wh bh"),
        ("TARGET_XTT_TENSIX &&", "", "wh bh qsr"),
    ],
)
def test_conditions(condition, enabled, unknown):
    table = derive(HEAD + insn("SFPABS", DYNAMIC, condition=condition))
    assert (where(table, "dynamic", "SFPABS"), where(table, "unknown_delay", "SFPABS")) == (enabled, unknown)


@pytest.mark.parametrize(
    ("setting", "arches"),
    [
        (delay('(const_string "dynamic")'), "wh bh qsr"),
        (delay('(symbol_ref "XTT_DELAY_DYNAMIC")'), "wh bh qsr"),
        (delay('(symbol_ref "TARGET_XTT_TENSIX_BH ? XTT_DELAY_DYNAMIC : XTT_DELAY_NONE")'), "bh"),
        (delay('(if_then_else (not (match_test "TARGET_XTT_TENSIX_WH")) (const_string "dynamic") "none")'), "bh qsr"),
        (delay('(if_then_else (match_test "flag") (const_string "dynamic") (const_string "dynamic"))'), "wh bh qsr"),
        (delay('(if_then_else (ne (symbol_ref "TARGET_XTT_TENSIX_WH") (const_int 0)) "dynamic" "none")'), "wh"),
        (delay('(cond [(match_test "TARGET_RVTT_WH") "0" (eq_attr "type" "a, tensix") "dynamic"] "none")'), "bh qsr"),
        (delay('(if_then_else (ior (eq_attr "type" "!tensix") (match_test "TARGET_RVTT_BH")) "dynamic" "none")'), "bh"),
        (delay('(if_then_else (and (match_test "flag") (const_int 0)) "dynamic" "none")'), ""),
        ('(set_attr "xtt_delay" "dynamic, dynamic")', "wh bh qsr"),
        ('(set_attr_alternative "xtt_delay" [(const_string "dynamic") (const_string "dynamic")])', "wh bh qsr"),
        ('(set_attr "xtt_delay" "*")', ""),
        (f";; {DYNAMIC}\n /* {DYNAMIC} */", ""),
    ],
)  # fmt: skip
def test_ways_of_setting_the_delay(setting, arches):
    table = derive(HEAD + insn("SFPABS", setting, constraint="=xr, xr"))
    assert (where(table, "dynamic", "SFPABS"), where(table, "unknown_delay", "SFPABS")) == (arches, "")


@pytest.mark.parametrize(
    "setting",
    [
        '(set_attr "xtt_delay" "glacial")',
        '(set_attr "xtt_delay" "")',
        '(set_attr "xtt_delay" "<no_such_attribute>")',
        '(set_attr "xtt_delay" "none,dynamic")',
        '(set_attr "xtt_delay")',
        '(set_attribute_somehow "xtt_delay" "dynamic")',
        DYNAMIC + STATIC,
        delay('(symbol_ref "pick_delay (insn)")'),
        delay('(symbol_ref "XTT_DELAY_DYNAMIC + 1")'),
        delay('(if_then_else (match_test "flag") (const_string "dynamic") (const_string "none"))'),
        delay('(if_then_else (eq_attr "mode" "V") (const_string "dynamic") (const_string "none"))'),
        delay('(if_then_else (eq_attr "alternative" "1") (const_string "dynamic") (const_string "none"))'),
        delay('(attr "xtt_delay")'),
        delay("(plus (const_int 1) (const_int 1))"),
    ],
)
def test_what_is_not_understood_is_unknown_and_costs_only_its_own_instruction(setting):
    table = derive(HEAD + insn("SFPABS", setting, constraint="=xr,xr") + insn("SFPLZ", STATIC))
    assert sets(table, "wh") == {"static": "SFPLZ", "unknown_delay": "SFPABS"}
    assert table.arches["wh"].undelayed == ()


def test_a_new_delay_class_is_unknown():
    head = HEAD.replace("static dynamic]", "static dynamic double]")
    assert sets(derive(head + insn("SFPABS", '(set_attr "xtt_delay" "double")')), "wh") == {"unknown_delay": "SFPABS"}


def test_a_default_applies_where_nothing_is_set():
    head = """(define_attr "unit" "alu,mad" (const_string "alu"))
    (define_attr "xtt_delay" "none,static,dynamic" (if_then_else (eq_attr "unit" "mad") "dynamic" "none"))"""
    table = derive(head + insn("SFPABS", '(set_attr "unit" "mad")') + insn("SFPLZ"))
    assert sets(table, "bh") == {"dynamic": "SFPABS"}


@pytest.mark.parametrize(
    ("setting", "flagged", "unknown"),
    [
        (BOTH, "bh qsr", ""),
        (erratum("(enum xtt_dynamic_bug) (XTT_DYNAMIC_BUG_QSR)"), "qsr", ""),
        (erratum("(xtt_dynamic_bug) (XTT_DYNAMIC_BUG_QSR | XTT_DYNAMIC_BUG_BH)"), "bh qsr", ""),
        (erratum("static_cast<xtt_dynamic_bug> (3 & ~XTT_DYNAMIC_BUG_QSR)"), "bh", ""),
        ('(set_attr "xtt_dynamic_bug" "qsr")', "qsr", ""),
        (erratum("XTT_DYNAMIC_BUG_NONE"), "", ""),
        (erratum("lookup (XTT_DYNAMIC_BUG_BH)"), "", "bh qsr"),
        (erratum("xtt_dynamic_bug (XTT_DYNAMIC_BUG_NEXT)"), "", "bh qsr"),
    ],
)
def test_ways_of_setting_the_errata_mask(setting, flagged, unknown):
    table = derive(HEAD + insn("SFPABS", setting))
    assert (where(table, "errata", "SFPABS"), where(table, "unknown_errata", "SFPABS")) == (flagged, unknown)


def test_the_mask_counts_only_where_the_pattern_is_enabled():
    table = derive(HEAD + insn("SFPABS", BOTH + STATIC, condition="TARGET_XTT_TENSIX_QSR"))
    assert (sets(table, "bh"), sets(table, "qsr")) == ({}, {"static": "SFPABS", "errata": "SFPABS"})


def test_an_unflagged_twin_does_not_clear_a_flag():
    assert sets(derive(HEAD + insn("SFPABS", BOTH) + insn("SFPABS", name="old")), "bh") == {"errata": "SFPABS"}


def test_one_attribute_for_each_architecture():
    head = DELAY_ENUM + "".join(f'(define_enum_attr "xtt_delay_{a}" "xtt_delay" "none")' for a in ("wh", "bh"))
    table = derive(head + insn("SFPABS", '(set_attr "xtt_delay_wh" "static") (set_attr "xtt_delay_bh" "dynamic")'))
    assert table.dialect == "per_arch_delay"
    assert (sets(table, "wh"), sets(table, "bh")) == ({"static": "SFPABS"}, {"dynamic": "SFPABS"})
    assert sets(table, "qsr") == {"unknown_delay": "* SFPABS"}
    assert (table.arches["bh"].errata, table.arches["bh"].scoreboard) == (None, False)


@pytest.mark.parametrize(
    ("attributes", "condition"),
    [
        (DYNAMIC, "<ops> != U_LZ && TARGET_XTT_TENSIX"),
        ('(set_attr "xtt_delay" "<class>")', ""),
        ('(set_attr "xtt_delay" "<ops:class>")', ""),
        (delay('(if_then_else (match_test "<ops> == U_ABS") (const_string "dynamic") (const_string "none"))'), ""),
    ],
)
def test_one_member_of_an_iterator(attributes, condition):
    pattern = insn(r"SFP<word>\t%x0", attributes, name="demo_<word>", condition=condition, unspec="ops")
    table = derive(HEAD + FAMILY + pattern)
    assert sets(table, "wh") == {"dynamic": "SFPABS"}
    assert table.arches["wh"].dynamic[0].patterns == ("demo_ABS",)


def test_iterators_nest_multiply_and_add_conditions():
    more = """(define_int_iterator more [ops (U_NOT "TARGET_XTT_TENSIX_BH")])
    (define_int_attr upper [(U_ABS "ABS") (U_LZ "LZ") (U_NOT "NOT")])
    (define_mode_iterator V [V32 V64])"""
    table = derive(HEAD + FAMILY + more + insn("SFP<upper>", DYNAMIC, name="demo_<mode>", unspec="more"))
    assert (sets(table, "wh"), sets(table, "bh")) == ({"dynamic": "SFPABS SFPLZ"}, {"dynamic": "SFPABS SFPLZ SFPNOT"})
    assert table.arches["wh"].dynamic[0].patterns == ("demo_v32", "demo_v64")


@pytest.mark.parametrize(
    ("template", "on_wormhole"),
    [
        ("@\n  SFPABS\\t%x0\n  SFPLZ\\t%x0\\t# SFPNOT\n  #", {"dynamic": "SFPABS SFPLZ"}),
        ("sfpabs %0", {"dynamic": "SFPABS"}),
        (r"SFPSTOCHRND\t%x0", {"dynamic": "SFP_STOCH_RND"}),
        (r"TTINCRWC\t%0", {"dynamic": "INCRWC"}),
        ("ZZFOO %0", {"dynamic": "ZZFOO"}),
        (r"* return \"SFPABS\\t%0\";", {"dynamic": "SFPABS"}),
        ('{ // don\'t return "SFPLZ" }\n return "SFPABS"; }', {"dynamic": "SFPABS"}),
        ('{ if (x << 1 >= 2) { note ("odd; }"); } return "SFPABS"; }', {"dynamic": "SFPABS"}),
        ('{ auto t = "SFPABS"; return is_odd (n) ? wrap (t) : wrap ("SFPLZ"); }', {"dynamic": "SFPABS SFPLZ"}),
        ('{ static const char *t[] = {"SFPABS\\t%0", "SFP" "LZ"}; return t[n]; }', {"dynamic": "SFPABS SFPLZ"}),
        ('{ return TARGET_XTT_TENSIX_WH ? "SFPABS" : "SFPLZ"; }', {"dynamic": "SFPABS"}),
        ('{ if (TARGET_XTT_TENSIX_WH) return "SFPABS"; return "SFPLZ"; }', {"dynamic": "SFPABS"}),
        ('{ if (TARGET_XTT_TENSIX_BH) { return "SFPABS"; } else return "SFPLZ"; }', {"dynamic": "SFPLZ"}),
        ('{ return spill ? "BADLOAD\\t%0" : "SFPABS"; }', {"dynamic": "SFPABS"}),
        ("# MARKER %x0", {}),
        ("CONCAT %0, %1", {}),
        (r"SFPABS\t%x0\;SFPLZ\t%x0", {"unknown_delay": "SFPABS SFPLZ"}),
        ("SFP<undeclared>", {"unknown_delay": "*"}),
        (r".ttinsn\t%0", {"unknown_delay": "*"}),
        ("{ return print_it (insn); }", {"unknown_delay": "*"}),
        ('{ return flag ? "SFPABS" : format ("SFP%s", word); }', {"unknown_delay": "*"}),
        ('{ return flag ? "SFPABS" : print_it (insn); }', {"unknown_delay": "*"}),
    ],
)  # fmt: skip
def test_templates(template, on_wormhole):
    assert sets(derive(HEAD + insn(template, DYNAMIC)), "wh") == on_wormhole


@pytest.mark.parametrize("template", ["#", "{ return print_it (insn); }"])
def test_without_a_readable_template_the_name_gives_the_instruction(template):
    assert sets(derive(HEAD + insn(template, DYNAMIC, name="*rvtt_sfpabs_lv")), "wh") == {"dynamic": "SFPABS"}


def test_each_alternative_has_its_own_instruction_and_value():
    table = derive(HEAD + insn("@\n SFPABS\n SFPLZ\n SFPNOT", '(set_attr "xtt_delay" "static,none,dynamic")'))
    assert sets(table, "wh") == {"static": "SFPABS", "dynamic": "SFPNOT"}


@pytest.mark.parametrize(
    ("form", "found"),
    [
        (f'(define_insn_and_split "a" [(x)] "" "SFPABS" "&& 0" [(y)] {{}} [{DYNAMIC}])', {"dynamic": "SFPABS"}),
        (f'(define_insn_and_rewrite "a" [(x)] "" "SFPABS" "&& 1" {{ FAIL; }} [{DYNAMIC}])', {"dynamic": "SFPABS"}),
        ('(define_insn_and_split "a" [(x)] "" "SFPABS" "" [(set (x) (y))])', {}),
        ('(define_expand "a" [(x)] "" { emit ("SFPABS"); })', {}),
        ('(define_insn_reservation "a" 2 (eq_attr "xtt_delay" "dynamic") "unit")', {}),
        (f'(define_insn_and_dance "a" [(x)] "" "SFPABS" [{DYNAMIC}])', {"unknown_delay": "*"}),
    ],
)  # fmt: skip
def test_kinds_of_definition(form, found):
    assert sets(derive(HEAD + insn("SFPNOP") + form), "wh") == found


@pytest.mark.parametrize(
    ("name", "template", "mods"),
    [
        ("rvtt_sfpiadd_v_lv", "SFPIADD %0, %1", ALL_MODS[::2]),
        ("*rvtt_sfpshft_i_bh", "SFPSHFT %0, %1", ALL_MODS[1::2]),
        ("rvtt_sfpor_lv_bh", "SFPOR %0, %1", (1,)),
        ("rvtt_sfpshft2_subvec_shfl1_copy4_int", "SFPSHFT2 %0", (2,)),
        ("rvtt_sfpshft2_subvec_shfl1_dead", "SFPSHFT2 %0", (3, 4)),
        ("rvtt_sfpwriteconfig_v", r"SFPCONFIG\t%1, 0, 2\t# note, 3", (2,)),
        ("rvtt_sfpwriteconfig_v", r"SFPCONFIG\t%1, 0, %2", ALL_MODS[::2]),
        ("rvtt_sfpiadd_vector", "SFPIADD %0, 1", ALL_MODS),
        ("rvtt_sfpshft2_brand_new", "SFPSHFT2 %0", ALL_MODS),
    ],
)
def test_mods_follow_the_pattern_family(name, template, mods):
    [entry] = derive(HEAD + insn(template, STATIC, name=name)).arches["bh"].static
    assert entry.mods == mods


@pytest.mark.parametrize(
    ("body", "scoreboards", "errata"),
    [
        (None, "bh qsr", "bh"),
        ("int m = TARGET_XTT_TENSIX_BH ? XTT_DYNAMIC_BUG_BH : 0; use (m & get_attr_xtt_dynamic_bug (i));", "bh", "bh"),
        ("use ((TARGET_XTT_TENSIX_WH ? 0 : XTT_DYNAMIC_BUG_BH) & get_attr_xtt_dynamic_bug (i));", "bh qsr", "bh qsr"),
        ("if (TARGET_XTT_TENSIX_BH) use (get_attr_xtt_dynamic_bug (i) & XTT_DYNAMIC_BUG_BH);", "bh", "bh"),
        ("use (get_attr_xtt_delay (i)); // no get_attr_xtt_dynamic_bug yet", "", ""),
        ("something_else ();", "bh qsr", "bh"),
    ],
)
def test_the_nop_pass_says_where_there_is_a_scoreboard(body, scoreboards, errata):
    table = derive(SMALL, body and {"rtl-rvtt-schedule.cc": f"void pad () {{ {body}\n}}"})
    assert " ".join(arch for arch, rules in table.arches.items() if rules.scoreboard) == scoreboards
    assert where(table, "errata", "SFPNOT") == errata
    assert bool(table.notes) == (body == "something_else ();")


def test_without_the_pass_the_errata_enum_names_the_scoreboards():
    table = derive(DELAY + ERRATA.replace("(qsr 2)", "(wh 4)") + insn("SFPABS", erratum("4")))
    assert [rules.scoreboard for rules in table.arches.values()] == [True, True, False]
    assert where(table, "errata", "SFPABS") == "wh"


def test_an_errata_enum_that_names_no_architecture_is_unknown():
    table = derive(DELAY + '(define_attr "xtt_dynamic_bug" "no,yes" "no")' + insn("SFPABS"))
    assert sets(table, "bh") == {"unknown_errata": "*"}


def test_includes_are_read_once_and_every_source_is_listed():
    others = {
        "more.md": '(include "tt/rvtt.md") (include "tt/gone.md")\n' + insn("SFPLZ", STATIC),
        "sfpu-ops-bh.h": "#define TT_OP_BH_SFPLZ(c, d) TT_OP_BH(0x81, (((c) << 8) + ((d) << 4)))\n",
        "sfpu-ops-wh.h": " \n",
    }
    table = derive(SMALL + '(include "tt/more.md") (include "tt/../tt/more.md")', others)
    assert table.arches["wh"].static[0].locations == ("more.md:2",)
    assert [(e.mnemonic, e.opcode, e.shifts) for e in table.arches["bh"].encodings] == [("SFPLZ", 0x81, (8, 4))]
    read = [source.path.removeprefix(FOLDER) for source in table.sources if source.status == "read"]
    assert (read, len(table.sources)) == (["rvtt.md", "more.md", "sfpu-ops-bh.h"], 8)
    assert table.notes == (f"{FOLDER}gone.md is included but missing; any rule in it is not applied",)


def test_other_tensix_attributes_are_noted():
    table = derive(SMALL + '(define_attr "xtt_bubbles" "" (const_int 0))')
    assert table.notes == ("attributes that are not interpreted: xtt_bubbles",)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("", "missing or empty"),
        (HEAD, "defines no instruction"),
        (insn("SFPABS"), "declares no xtt_delay"),
        (DELAY + insn("SFPABS", BOTH), "rvtt.md:3: sets xtt_dynamic_bug, which no file"),
        (SMALL[:-3], "rvtt.md:11: this definition never ends"),
        (SMALL + '(a "b', "string never ends"),
        (SMALL + "(a { {} )", "brace block never ends"),
        (SMALL + "/* a", "comment never ends"),
        (SMALL + "(a [b)]", r"unexpected \)"),
        (SMALL + "<<<<<<< HEAD", "expected a definition"),
        ("(a " * 101, "nested more than 100"),
        (SMALL + '(include "../../../../outside.md")', "outside the compiler's tree"),
        (SMALL + "".join(f'(include "{n}.md")' for n in range(60)), "more than 50 included"),
        (HEAD + insn("SFPABS", constraint="," * 64), "more than 64 alternatives"),
        (
            HEAD
            + "".join(f"(define_int_iterator i{n} [0 1 2 3 4 5 6 7])" for n in range(5))
            + insn("SFPABS", unspec="i0 i1 i2 i3 i4"),
            "more than 20,000 patterns",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_description_that_gives_no_rules_is_refused(description, message):
    with pytest.raises(DescriptionError, match=message):
        derive(description)


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        SMALL.replace("  ", "\t").encode(),
        (SMALL + ";; café\n").encode("latin-1"),
        (SMALL + ";; 延迟\n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "tabs", "latin-1", "chinese"],
)
def test_how_the_file_was_saved_does_not_matter(saved):
    assert derive(saved).arches == derive(SMALL).arches
