import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.report.excerpt import Sources
from hazard_audit.report.twins import TwinIndex, kernel_path
from tests.report.sample import BH, WH, audit_of, twin_report

QSR = "tt_llk_quasar/common/inc/scale.h"


def kernel(*instructions, name="f"):
    return "\n".join([f"void {name}() {{", *(f"TTI_{instruction};" for instruction in instructions), "}\n"])


def index_of(audit):
    return TwinIndex(audit, Sources(audit.texts))


def lines(twins):
    return {arch: member.site.line for arch, member in twins.members.items()}


def twins_of_wormhole(files):
    audit = audit_of(files)
    index = index_of(audit)
    return [lines(index.of(site, "wh")) for site in audit.sites if site.arch == "wh"]


@pytest.mark.parametrize(
    ("one", "other", "are_twins"),
    [
        (WH, QSR, True),
        ("hw/ckernels/wormhole_b0/metal/exp.h", "hw/ckernels/blackhole/metal/exp.h", True),
        ("kernels/wh/top4.h", "kernels/bh/top4.h", True),
        ("top4_wormhole.h", "top4_blackhole.h", True),
        ("hw/ckernels/blackhole/common/inc/scale.h", WH, False),
        ("where.h", "bhere.h", False),
    ],
)
def test_twin_paths_differ_only_by_architecture(one, other, are_twins):
    assert (kernel_path(one) == kernel_path(other)) is are_twins


def test_differing_verdicts_are_listed_worst_first():
    differing = index_of(twin_report().audit).differing()
    assert [(lines(twins), twins.differences) for twins in differing] == [
        ({"wh": 3, "bh": 4}, ["verdict"]),
        ({"wh": 5, "bh": 6}, ["verdict"]),
    ]


def test_padding_differs_where_only_one_copy_has_nops():
    padded = kernel("SFPMAD(1)", "SFPNOP", "SFPNOP", "SFPMAD(2)", "SFPLOAD(1)", "SFPNOP")
    bare = kernel("SFPMAD(1)", "SFPMAD(2)", "SFPLOAD(1)")
    (twins,) = index_of(audit_of({WH: ("wh", padded), BH: ("bh", bare)})).differing()
    assert twins.differences == ["padding"]
    assert {arch: (member.site.line, member.nops) for arch, member in twins.members.items()} == {
        "wh": (2, 2),
        "bh": (2, 0),
    }


def test_equal_lines_are_matched_before_equal_mnemonics():
    files = {
        WH: ("wh", kernel("SFPMAD(2)", "SFPSTORE(MOD_3)")),
        BH: ("bh", kernel("SFPMAD(1)", "SFPMAD( 2 ) /* b */", "SFPSTORE(MOD_7)")),
        QSR: ("qsr", kernel("SFPSTORE(0, 0)")),
    }
    assert twins_of_wormhole(files) == [{"wh": 2, "bh": 3}, {"wh": 3, "bh": 4, "qsr": 2}]


def test_another_function_is_no_twin():
    files = {WH: ("wh", kernel("SFPMAD(1)")), BH: ("bh", kernel("SFPMAD(1)", name="g"))}
    assert twins_of_wormhole(files) == [{"wh": 2}]


def test_a_long_repetitive_kernel_is_lined_up_from_both_ends():
    body = ["SFPMAD(1)"] * 2000
    files = {WH: ("wh", kernel(*body, *body)), BH: ("bh", kernel(*body, "SFPLOAD(0)", *body))}
    assert twins_of_wormhole(files)[-1] == {"wh": 4001, "bh": 4002}


BODIES = st.lists(st.sampled_from(["SFPMAD(1)", "SFPMAD(2)", "SFPLOAD(1)", "SFPSTORE(1)", "SFPNOP"]), max_size=12)


@given(BODIES, BODIES, BODIES)
def test_twins_are_mutual_and_share_a_mnemonic(wh, bh, qsr):
    audit = audit_of({WH: ("wh", kernel(*wh)), BH: ("bh", kernel(*bh)), QSR: ("qsr", kernel(*qsr))})
    index = index_of(audit)
    for site in (site for site in audit.sites if site.instruction != "SFPNOP"):
        twins = index.of(site, site.arch)
        assert twins.members[site.arch].site == site
        for arch, member in twins.members.items():
            assert member.site.instruction == site.instruction and index.of(member.site, arch) is twins
