"""Compiled files are cached and shared out like any other, to the same result."""

import shutil

import pytest

from hazard_audit.audit import compiled
from hazard_audit.audit.incremental import audit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common import inputs
from tests.assembly.support import BUILT
from tests.audit.trees import audited, hazards

LISTING = "\t.type f, @function\nf:\n\tSFPMAD\tL3, L0, L1, L2, 0\n{}\tSFPSTORE\tL3, 0, 0, 3\n\tret\n"


@pytest.fixture
def judged(monkeypatch):
    """The files that this process audits."""
    names, original = [], compiled.audit_compiled
    monkeypatch.setattr(compiled, "audit_compiled", lambda *given: (names.append(given[1]), original(*given))[1])
    return names


def test_workers_and_the_cache_give_the_result_of_one_process(tmp_path, judged):
    for number in range(6):
        shutil.copytree(BUILT, tmp_path / str(number))
    (tmp_path / "broken.elf").write_text("text")
    steps = []
    options = AuditOptions(base=tmp_path, sfpi="7.69.0", offline=True, arches=("wh",), jobs=2)
    shared_out = audit(options, lambda *step: steps.append(step))
    assert (judged, steps[-1]) == ([], (31, 31))
    assert audited(tmp_path, sfpi="7.69.0", arches=("wh",), jobs=1) == shared_out
    assert judged == ["broken.elf"]
    assert audited(tmp_path, sfpi="7.69.0", arches=("wh",), jobs=1, use_cache=False) == shared_out


def test_a_result_serves_no_other_content_name_or_architecture(tmp_path):
    def found(name, pad, arch):
        (tmp_path / name).write_text(LISTING.format(pad))
        return hazards(audited(tmp_path, name, sfpi="7.69.0", arches=(arch,)))

    assert found("a.s", "\tSFPNOP\n", "wh") == found("a.s", "", "bh") == []
    assert found("a.s", "", "wh") == [("a.s", "wh")]
    assert found("b.s", "", "wh") == [("b.s", "wh")]


def test_a_guessed_encoding_is_named_from_the_cache_too(tmp_path, judged):
    (tmp_path / "a.s").write_bytes(("# résumé à l'été\n" + LISTING.format("")).encode("cp1252"))
    for _ in range(2):
        inputs.reset()
        audited(tmp_path, sfpi="7.69.0", arches=("wh",))
        assert [warning.partition(":")[0] for warning in inputs.guess_warnings()] == ["a.s"]
    assert judged == ["a.s"]
