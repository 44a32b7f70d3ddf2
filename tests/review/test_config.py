import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.review.config import CONFIG_NAME, Config, configure, read_config
from hazard_audit.review.options import ReviewOptions
from tests.review.checkout import BH, MAD, NOP, PADDED, STORE, UNPADDED, WH, function, places

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("policy", "code"),
    [
        ("", 1),
        ('architectures = ["bh", "qsr"]', 0),
        ('architectures = ["wh"]', 1),
        ("verdicts = []", 0),
        ('rules = ["BH-*"]', 0),
        ('rules = ["WH-*"]', 1),
        ('except-rules = ["WH-MAD"]', 0),
    ],
)
def test_a_finding_that_does_not_fail_is_still_reported(checkout, check, policy, code):
    checkout.write({CONFIG_NAME: f"[fail]\n{policy}\n"})
    assert [found["fails"] for found in check(code=code)["findings"]] == [bool(code)]


def test_uncertain_can_fail(checkout, check):
    checkout.write({f"{WH}/legacy.h": function("open_ended", MAD)})
    check(code=0)
    check("--fail-on=uncertain", code=1)
    checkout.write({CONFIG_NAME: '[fail]\nverdicts = ["LATENCY-HAZARD", "UNCERTAIN"]'})
    check(code=1)
    check("--fail-on=hazard", code=0)
    check("--no-config", code=0)


def test_paths_and_architectures_yield_to_the_command_line(checkout, check):
    checkout.write({f"{BH}/kernel.h": PADDED, CONFIG_NAME: f'paths = ["{WH}/kernel.h"]'})
    check(code=0)
    check(".", code=1)
    checkout.write({CONFIG_NAME: 'architectures = ["bh"]'})
    assert list(check(code=0)["totals"]) == ["bh"]
    check("--arch=wh", code=1)


def test_excludes_start_at_the_file_wherever_the_command_runs(checkout, check, monkeypatch):
    checkout.write({f"{WH}/kernel.h": UNPADDED, CONFIG_NAME: 'excludes = ["tt_metal/*/legacy.h"]'})
    for folder, path in ((checkout.root, "."), (checkout.root / WH, "."), (checkout.root.parent, checkout.root)):
        monkeypatch.chdir(folder)
        assert places(check(path, code=1)["findings"]) == [("kernel.h", 3)]


def test_defines_reach_the_audit_and_the_command_line_overrides_them(checkout, check):
    guarded = function("guarded", MAD, "#if PADDING", NOP, "#endif", STORE)
    checkout.write({f"{WH}/legacy.h": guarded, CONFIG_NAME: 'defines = ["PADDING=1"]'})
    check(code=0)
    check("-D", "PADDING=0", code=1)


def test_an_option_given_at_its_default_value_beats_the_file(checkout):
    checkout.write({CONFIG_NAME: 'authority = "compiler"'})
    assert configure(AuditOptions(), ReviewOptions()).options.authority == "compiler"
    assert configure(AuditOptions(), ReviewOptions(explicit=frozenset({"authority"}))).options.authority == "isa"


def test_the_search_stops_at_the_repository(checkout, check):
    outer = checkout.root.parent / CONFIG_NAME
    outer.write_text("[fail]\nverdicts = []")
    check(code=1)
    check("--config", outer, code=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exclude = []", "unknown key: 'exclude'; did you mean 'excludes'?"),
        ("[fail]\nexcept_rules = []", "did you mean 'except-rules'?"),
        ('architectures = ["wormhole"]', "expected one of wh, bh, qsr"),
        ('[fail]\nverdicts = ["SAFE"]', "unknown verdict: 'SAFE'"),
        ('[fail]\nrules = ["WH-NOPE"]', "no rule matches 'WH-NOPE'"),
        ('paths = "tt_metal"', "at `paths`"),
        ('paths = [""]', "is not a path"),
        ('defines = ["1X"]', "is not NAME[=VALUE]"),
        ("version = 2\nfuture = true", "upgrade hazard-audit"),
        ("paths = [", "not valid TOML"),
    ],
)
def test_mistakes_are_errors(checkout, refused, text, message):
    checkout.write({CONFIG_NAME: text})
    error = refused()
    assert CONFIG_NAME in error
    assert message in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_file_opens_and_names_every_key(tmp_path, encoding):
    example = re.search(r"```toml\n(.*?)```", (DOCS / "configuration.md").read_text(), re.DOTALL)[1]
    (tmp_path / CONFIG_NAME).write_bytes(example.replace("\n", "\r\n").encode(encoding))
    assert read_config(tmp_path / CONFIG_NAME).fail.architectures == ("wh", "bh")
    assert all(re.search(rf"^(# )?\[?{key}\b", example, re.MULTILINE) for key in Config.__struct_encode_fields__)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.sampled_from([*Config.__struct_encode_fields__, "fail.rules", "fail.verdicts"]),
        st.sampled_from(["1", "true", '"wh"', '["wh"]', "[[1]]", "{}", "[]", '["["]', "2020-01-01", "nan"]),
        max_size=2,
    )
)
def test_any_value_gives_a_configuration_or_names_the_file(tmp_path, table):
    path = tmp_path / CONFIG_NAME
    path.write_text("".join(f"{key} = {value}\n" for key, value in table.items()))
    try:
        assert read_config(path).version == 1
    except UserError as error:
        assert str(error).startswith(str(path))
