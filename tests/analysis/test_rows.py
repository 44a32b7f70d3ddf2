"""The rows decide: their numbers change verdicts, and their pairs hold across files."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hazard_audit.analysis.findings import HAZARD
from hazard_audit.isa.catalog import catalog
from tests.kernels.expectations import audit_text, expectations
from tests.source.checkout import BH, KERNELS, WH, check, function

RULE_KERNELS = sorted((Path(__file__).parents[1] / "kernels/rules").glob("*.h"))


def _cases(rule):
    """Kernels with a finding of the rule, narrowed to its architecture, and the producer's line."""
    for kernel in RULE_KERNELS:
        text = kernel.read_text(encoding="utf-8")
        for (line, arch), (word, detail) in expectations(text).items():
            if (
                detail == rule.id
                and word != "conflict"
                and not any(each.gap and arch in each.arches for each in rule.pair)
            ):
                yield [f"// arch: {arch}", *text.split("\n")[1:]], line


@pytest.mark.parametrize("rule", [rule for rule in catalog().values() if rule.gap], ids=lambda rule: rule.id)
def test_the_gap_of_a_row_decides(rule, tmp_path, monkeypatch):
    """Padding that is enough for the gap is not enough for a wider one."""
    lines, line = next(_cases(rule))

    def required():
        findings = audit_text("\n".join(lines), tmp_path).findings
        return {each.required for each in findings if (each.rule, each.producer.line) == (rule.id, line)}

    (slots,) = required()
    padding = slots + max((pair.margin for pair in rule.pair), default=0)
    nop = "TTI_SFPNOP(0, 0, 0);" if lines[0].endswith("qsr") else "TTI_SFPNOP;"
    lines[line - 1] = lines[line - 1].partition("//")[0] + nop * padding
    assert required() == set()
    monkeypatch.setitem(catalog(), rule.id, replace(rule, gap=rule.gap + padding + 3))
    assert required() == {slots + padding + 3}


SPLIT_PAIRS = {
    "GPR-SCALAR": (BH, "TTI_SETDMAREG(0, 1, 0, 24);", "TTI_WRCFG(12, 0, SCRATCH_SEC0_val_ADDR32); TTI_NOP;"),
    "CFG-REG2FLOP": (
        WH,
        "TTI_REG2FLOP(1, 0, 0, 0, THCON_SEC0_REG3_Base_address_ADDR32 - THCON_CFGREG_BASE_ADDR32, 12);",
        "TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);",
    ),
}


def _hazards(result):
    return [
        (each.rule, each.category, Path(each.producer.path).name, Path(each.consumer.path).name)
        for each in result.findings
        if each.verdict == HAZARD
    ]


@pytest.mark.parametrize("rule", SPLIT_PAIRS)
def test_a_pair_split_across_files(rule, tmp_path):
    folder, earlier, later = SPLIT_PAIRS[rule]
    files = {
        f"{folder}callee.h": function(later, name="finish"),
        f"{folder}caller.h": '#include "callee.h"\n' + function(earlier, "finish();"),
    }
    assert _hazards(check(tmp_path, files)) == [(rule, "ordering", "caller.h", "callee.h")]


@pytest.mark.parametrize("rule", SPLIT_PAIRS)
def test_a_pair_that_only_a_third_file_brings_together(rule, tmp_path):
    folder, earlier, later = SPLIT_PAIRS[rule]
    files = {
        f"{folder}first.h": function(earlier, name="start"),
        f"{folder}second.h": function(later, name="finish"),
        f"{folder}caller.h": '#include "first.h"\n#include "second.h"\n' + function("start();", "finish();"),
    }
    assert _hazards(check(tmp_path, files)) == [(rule, "ordering", "first.h", "second.h")]


def test_a_missing_wait_is_worded_as_one_and_carries_its_cure(tmp_path):
    folder, earlier, later = SPLIT_PAIRS["GPR-SCALAR"]
    (finding,) = check(tmp_path, {f"{folder}a.h": function(earlier, later)}).findings
    assert finding.message == "no wait between SETDMAREG and WRCFG, which uses GPR 12"
    assert (finding.present, finding.required, finding.filler) == (None, None, None)
    assert str(finding.cure) == "TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON)"
    assert str(finding.cure) in finding.fix
    assert not check(tmp_path, {f"{folder}a.h": function(earlier, f"{finding.cure};", later)}).findings


def test_the_library_is_judged_one_call_at_a_time(tmp_path):
    folder, earlier, later = SPLIT_PAIRS["GPR-SCALAR"]
    library = function(earlier, name="fill") + function(later, name="use")
    kernel = '#include "lib.h"\n' + function("TTI_SETDMAREG(0, 1, 0, 0);", "fill();", "use();")
    assert not _hazards(check(tmp_path, {f"{folder}lib.h": library, f"{KERNELS}k.h": kernel}))
