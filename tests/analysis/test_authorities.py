"""The verdict policy, where the compiler and the ISA pages differ or one of them is missing."""

import json

import pytest

from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN
from tests.compiler.descriptions import HEAD, delay, erratum, gcc_tree, insn
from tests.kernels.expectations import INVENTED_COMPILER, audit_text, worst_sites

MULTIPLY = "SFPMUL(0, 1, 9, 3, 0)"
SHUFFLE = "SFPSHFT2(0, 4, 3, 3)"
SWAP = "SFPSWAP(0, 2, 3, 1)"
READ = "SFPCAST(3, 5, 0)"
UNRELATED = "SFPLOADI(6, 0, 0)"
CONFLICT = "conflict"


def kernel(arch, producer, follower):
    pad = "TTI_SFPNOP(0, 0, 0);" if arch == "qsr" else "TTI_SFPNOP;"
    return f"// arch: {arch}\nvoid pair() {{\nTTI_{producer};\nTTI_{follower};\n{pad}\n}}\n"


def outcome(arch, producer, follower, folder, **options):
    """The basis of a hazard, the reason code of an undecided pair, a conflict, or SAFE."""
    result = audit_text(kernel(arch, producer, follower), folder, **options)
    site = worst_sites(result)[3, arch]
    if site.verdict == SAFE:
        return CONFLICT if any(each.producer.line == 3 for each in result.conflicts) else SAFE
    return site.basis if site.verdict == HAZARD else site.reason_code


@pytest.mark.parametrize(
    ("sfpi", "arch", "producer", "follower", "expected"),
    [
        ("7.69.0", "wh", MULTIPLY, READ, "both"),
        ("7.69.0", "wh", MULTIPLY, UNRELATED, SAFE),
        ("7.69.0", "wh", SHUFFLE, READ, "both"),
        ("7.69.0", "wh", SHUFFLE, UNRELATED, CONFLICT),
        ("7.69.0", "wh", SWAP, READ, SAFE),
        ("7.69.0", "bh", MULTIPLY, READ, SAFE),
        ("7.69.0", "bh", MULTIPLY, "SFPIADD(0, 4, 3, 4)", "both"),
        ("7.69.0", "bh", MULTIPLY, "SFPIADD(0, 3, 4, 4)", CONFLICT),
        ("7.69.0", "bh", MULTIPLY, "SFPSWAP(0, 3, 4, 0)", CONFLICT),
        ("7.69.0", "bh", MULTIPLY, "SFPSHFT2(0, 0, 0, 0)", CONFLICT),
        ("7.69.0", "bh", MULTIPLY, "SFPSHFT(1, 0, 3, 1)", "isa"),
        ("7.69.0", "bh", MULTIPLY, "SFPSHFT2(3, 4, 5, 5)", "isa"),
        ("7.69.0", "bh", SHUFFLE, READ, CONFLICT),
        ("7.69.0", "qsr", MULTIPLY, READ, SAFE),
        ("7.69.0", "qsr", MULTIPLY, "SFPNONLINEAR(3, 4, 0)", "compiler"),
        ("7.69.0", "qsr", SHUFFLE, READ, "compiler"),
        ("7.69.0", "qsr", SHUFFLE, "NOP", CONFLICT),
        ("7.69.0", "qsr", SWAP, READ, SAFE),
        ("7.37.0", "wh", MULTIPLY, READ, "both"),
        ("7.37.0", "wh", SWAP, READ, CONFLICT),
        ("7.37.0", "bh", SWAP, UNRELATED, CONFLICT),
        ("7.37.0", "bh", MULTIPLY, READ, CONFLICT),
        ("7.37.0", "bh", MULTIPLY, "SFPSHFT(1, 0, 3, 1)", "both"),
        ("7.37.0", "qsr", MULTIPLY, READ, "compiler"),
        ("7.37.0", "qsr", MULTIPLY, UNRELATED, SAFE),
        ("7.37.0", "qsr", SWAP, READ, "compiler"),
        ("7.37.0", "qsr", "SFPSTORE(0, 0, 7, 0, 4)", "SFPLOAD(1, 0, 7, 0, 4)", "isa"),
    ],
)
def test_policy(sfpi, arch, producer, follower, expected, tmp_path):
    assert outcome(arch, producer, follower, tmp_path, sfpi=sfpi) == expected
    by_compiler = outcome(arch, producer, follower, tmp_path, sfpi=sfpi, authority="compiler")
    assert by_compiler == ("compiler" if expected == CONFLICT else expected)


def test_a_disputed_pair_stays_a_hazard_and_says_so(tmp_path):
    [finding] = audit_text(kernel("qsr", MULTIPLY, "SFPNONLINEAR(3, 4, 0)"), tmp_path).findings
    assert (finding.verdict, finding.present, finding.required) == (HAZARD, 0, 1)
    assert "tt-llk#1472" in finding.dispute


@pytest.mark.parametrize("arch", ["wh", "bh", "qsr"])
def test_a_rule_that_only_the_compiler_has(arch, tmp_path):
    absolute = "SFPABS(0, 3, 0)" if arch == "qsr" else "SFPABS(0, 0, 3, 0)"
    assert outcome(arch, absolute, READ, tmp_path) == SAFE
    assert outcome(arch, absolute, READ, tmp_path, gcc_src=gcc_tree(tmp_path, INVENTED_COMPILER)) == "compiler"


def test_a_delay_that_is_not_understood_is_not_no_delay(tmp_path):
    description = HEAD + insn(r"SFPABS\t%x0, %x1, %2", delay('(symbol_ref "pick_a_delay (insn)")'))
    rules = {"gcc_src": gcc_tree(tmp_path, description)}
    assert outcome("wh", "SFPABS(0, 0, 3, 0)", UNRELATED, tmp_path, **rules) == "unknown-rule"
    assert outcome("wh", "SFPABS(0, 0, 3, 0)", "SFPNOP", tmp_path, **rules) == SAFE


@pytest.mark.parametrize("arch", ["bh", "qsr"])
def test_an_erratum_that_is_not_understood_is_not_no_erratum(arch, tmp_path):
    description = INVENTED_COMPILER + insn(r"SFPSETSGN\t%x0, %x1, %2", erratum("pick_a_bug (insn)"), name="demo_sign")
    rules = {"gcc_src": gcc_tree(tmp_path, description)}
    assert outcome(arch, MULTIPLY, "SFPSETSGN(0, 3, 4, 0)", tmp_path, **rules) == "unknown-rule"
    assert outcome(arch, MULTIPLY, "SFPSETSGN(0, 5, 4, 0)", tmp_path, **rules) == SAFE


def test_without_rules_no_latency_verdict_is_given(run, tmp_path):
    path = tmp_path / "kernel.h"
    path.write_text(kernel("wh", MULTIPLY, READ))
    result = run("check", path, "--arch", "wh", "--sfpi", "9.9.9", "--offline", "--format", "json")
    assert result.exit_code == 3
    assert {site["verdict"] for site in json.loads(result.stdout)["sites"]} == {UNCERTAIN}
    assert "--gcc-src" in result.stderr
