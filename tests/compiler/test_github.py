import json

import pytest

from hazard_audit.common.github import sources_server
from hazard_audit.common.locations import user_cache
from hazard_audit.compiler import github as client
from hazard_audit.compiler.resolve import resolve_rules
from tests.compiler.descriptions import SMALL, checkout, insn, sets

FIRST_PATTERN_ONLY = SMALL[: SMALL.index('(define_insn "demo_not"')]


def reply(*arguments):
    return lambda handler: handler.answer(*arguments)


def hang(handler):
    handler.server.stopping.wait()


def cached_tables():
    return list(user_cache().glob("rules/*"))


def test_a_pin_is_fetched_once_and_then_works_offline(github, tmp_path):
    fetched = resolve_rules(checkout(tmp_path, "9.0.0"))
    assert (fetched.origin, fetched.gcc_commit, fetched.pinned, fetched.warnings) == ("github", "a" * 40, True, ())
    assert sets(fetched.table, "bh") == {"dynamic": "SFPABS", "errata": "SFPNOT"}
    assert [source.status for source in fetched.table.sources] == ["read"] * 2 + ["missing"] * 4
    assert [ref for _, ref, _ in github.seen] == ["9.0.0"] + ["a" * 40] * 8

    for offline in (True, False):
        again = resolve_rules(tmp_path, offline=offline)
        assert (again.origin, again.table, len(github.seen)) == ("cache", fetched.table, 9)


def test_offline_asks_nothing(github):
    assert (resolve_rules(None, sfpi="9.0.0", offline=True).table, github.seen) == (None, [])


def test_tags_that_share_a_commit_share_its_table(github):
    github.refs["9.0.1"] = "48ba20142caff040b310a60b97df425ed0c10e23"
    assert (resolve_rules(None, sfpi="9.0.1").origin, len(github.seen)) == ("shipped", 1)


@pytest.mark.parametrize("name", ["tip", "main"])
def test_a_moving_name_is_looked_up_every_time(github, name):
    assert resolve_rules(None, sfpi=name).gcc_commit == "b" * 40
    github.refs["main"] = "a" * 40
    assert resolve_rules(None, sfpi=name).gcc_commit == "a" * 40


def test_an_unknown_tag(github):
    assert "has no tag 9.0 (HTTP 404)" in resolve_rules(None, sfpi="9.0").problem


@pytest.mark.parametrize(
    "body", ["[]", "{", json.dumps({"type": "file", "sha": "a" * 40}), '{"type": "submodule", "sha": "x"}']
)
def test_only_a_submodule_gives_a_commit(github, body):
    github.faults["gcc"] = [reply(200, body)]
    assert "does not describe a submodule" in resolve_rules(None, sfpi="9.0.0").problem


@pytest.mark.parametrize(
    ("fault", "requests", "cause"),
    [
        (reply(404), 1, "rvtt.md is missing"),
        (
            reply(403, "{}", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1800000000"}),
            1,
            "rate limit is used up (HTTP 403); try again after 2027-01-15 08:00:00 UTC; a GITHUB_TOKEN raises",
        ),
        (reply(429, "{}", {"Retry-After": "90"}), 1, "try again in 90 s"),
        (reply(403, '{"message": "a secondary rate limit"}'), 1, "try again in a minute or more"),
        (reply(403, "{}", {"x-ratelimit-remaining": "59"}), 1, "denied permission"),
        (reply(502, "<html>"), 3, "HTTP 502"),
        (reply(200, ""), 3, "sent an empty"),
        (reply(200, FIRST_PATTERN_ONLY, {"Content-Length": len(SMALL)}), 3, "cut off in transfer"),
        (reply(200, SMALL[:-9]), 1, "never ends"),
        (reply(200, "<!DOCTYPE html>"), 1, "a web page"),
        (reply(200, ";" * 9000), 1, "larger than the limit"),
        (lambda handler: None, 1, "cannot be reached"),
    ],
)
def test_a_failure_gives_its_cause_and_caches_no_table(github, monkeypatch, fault, requests, cause):
    monkeypatch.setattr(client, "MAX_FILE_BYTES", 8000)
    github.faults["rvtt.md"] = [fault] * 3
    resolved = resolve_rules(None, sfpi="9.0.0")
    assert (resolved.table, cached_tables()) == (None, [])
    assert cause in resolved.problem and "--gcc-src" in resolved.problem
    assert [name for name, _, _ in github.seen].count("rvtt.md") == requests


def test_a_silent_server_times_out(github, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.1)
    github.faults["gcc"] = [hang]
    assert "did not answer within 0.1 s" in resolve_rules(None, sfpi="9.0.0").problem


def test_a_passing_fault_is_retried_and_a_redirect_followed(github):
    github.faults["gcc"] = [lambda handler: handler.answer(302, "", {"Location": handler.path})]
    github.faults["rvtt.md"] = [reply(503), reply(200, "")]
    assert resolve_rules(None, sfpi="9.0.0").origin == "github"


def test_a_limit_reached_midway_stops_the_requests_and_keeps_the_partial_table_out_of_the_cache(github):
    github.faults["rtl-rvtt-schedule.cc"] = [reply(429)]
    resolved = resolve_rules(None, sfpi="9.0.0")
    assert sets(resolved.table, "wh") == {"dynamic": "SFPABS"}
    assert "rate limit" in resolved.warnings[0]
    assert (github.seen[-1][0], cached_tables()) == ("rtl-rvtt-schedule.cc", [])


def test_a_cache_that_cannot_be_written_costs_only_a_warning(github, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HAZARD_AUDIT_CACHE", str(tmp_path / "file"))
    resolved = resolve_rules(None, sfpi="9.0.0")
    assert resolved.origin == "github"
    assert [warning.split(":")[0] for warning in resolved.warnings] == ["not cached"] * 2


@pytest.mark.parametrize(("token", "sent"), [(" s3cret\n", ["Bearer s3cret"]), ("s3cret\nmore", [])])
def test_the_token_is_sent_but_never_shown(github, monkeypatch, token, sent):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    github.faults["gcc"] = [reply(401)]
    problem = resolve_rules(None, sfpi="9.0.0").problem
    assert [authorization for _, _, authorization in github.seen] == sent
    assert "GITHUB_TOKEN" in problem.splitlines()[0] and "s3cret" not in problem


def test_a_file_of_patterns_that_was_not_read_is_named(github):
    github.commits["a" * 40]["rvtt-extra.md"] = insn("SFPLZ")
    assert "rvtt-extra.md holds patterns but was not read" in " ".join(resolve_rules(None, sfpi="9.0.0").table.notes)


@pytest.mark.parametrize("own", ["https://git.example.invalid/api/v3", "https://api.example.ghe.com"])
def test_github_enterprise_is_not_asked_for_the_compiler_and_keeps_its_token(monkeypatch, own):
    monkeypatch.setenv("GITHUB_API_URL", own)
    monkeypatch.setenv("GITHUB_TOKEN", "enterprise")
    assert (sources_server().url, sources_server().token) == ("https://api.github.com", "")


@pytest.mark.parametrize(("token", "sent"), [("", None), ("public", "Bearer public")])
def test_each_token_goes_only_to_its_own_host(github, monkeypatch, token, sent):
    monkeypatch.setenv("HAZARD_AUDIT_SOURCES_URL", f"http://127.0.0.1:{github.server_port}")
    monkeypatch.setenv("HAZARD_AUDIT_SOURCES_TOKEN", token)
    monkeypatch.setenv("GITHUB_API_URL", "offline://enterprise/api/v3")
    monkeypatch.setenv("GITHUB_TOKEN", "enterprise")
    assert resolve_rules(None, sfpi="9.0.0").origin == "github"
    assert {signature for _, _, signature in github.seen} == {sent}
