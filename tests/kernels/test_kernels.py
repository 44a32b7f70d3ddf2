"""Every kernel in this folder gets the verdicts in its comments, and no others."""

from pathlib import Path

import pytest

from hazard_audit.isa.catalog import catalog
from tests.kernels.expectations import expectations, mismatches
from tests.source.layouts import COMMENTS, spread

FOLDER = Path(__file__).parent
KERNELS = sorted(FOLDER.rglob("*.h"))
RULE_KERNELS = sorted((FOLDER / "rules").glob("*.h"))


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda path: path.relative_to(FOLDER).as_posix())
def test_kernel(kernel, tmp_path):
    wrong = mismatches(kernel.read_text(encoding="utf-8"), tmp_path)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("kernel", sorted((FOLDER / "cpp").glob("*.h")), ids=lambda path: path.name)
def test_comments_between_the_tokens_change_no_verdict(kernel, tmp_path):
    wrong = mismatches(spread(kernel.read_text(encoding="utf-8"), COMMENTS), tmp_path)
    assert not wrong, "\n".join(wrong)


# The rules on a kernel's state need a library, and have their cases in tests/compute.
@pytest.mark.parametrize(
    "rule", [each for each in catalog().values() if each.check != "kernel-state"], ids=lambda rule: rule.id
)
def test_every_rule_has_a_case_and_a_safe_twin(rule):
    """A twin is a later site in the same file that is expected to be safe."""
    cases, twins = set(), set()
    for kernel in RULE_KERNELS:
        seen = set()
        for (_, arch), (word, detail) in expectations(kernel.read_text(encoding="utf-8")).items():
            if detail == rule.id:
                seen.add(arch)
            elif word == "safe" and arch in seen:
                twins.add(arch)
        cases |= seen
    assert cases == set(rule.arches)
    assert twins
