import json
import shutil

import pytest

from hazard_audit.common.errors import UserError
from hazard_audit.review.config import CONFIG_NAME
from hazard_audit.review.pull.reference import parse_reference
from tests.review.checkout import MAD, OLD_HAZARD, PADDED, STORE, UNPADDED, WH, Checkout, function, places
from tests.review.standin import GitHubStandIn

KERNEL, LEGACY = f"{WH}/kernel.h", f"{WH}/legacy.h"
TOKEN = "made-up-test-token"


@pytest.fixture
def github(checkout, tmp_path, monkeypatch):
    """The pull request deletes a NOP, `main` has moved on since, and the current folder is no clone."""
    checkout.git("branch", "change")
    checkout.commit({f"{WH}/later.h": function("later", MAD, STORE)})
    checkout.git("switch", "change")
    checkout.commit({KERNEL: UNPADDED})
    standin = GitHubStandIn(checkout)
    monkeypatch.setenv("GITHUB_API_URL", standin.api.url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("github.Requester.time.sleep", lambda seconds: None)
    monkeypatch.chdir(tmp_path)
    yield standin
    standin.api.close()
    standin.downloads.close()


@pytest.fixture
def pr(run):
    def invoke(*arguments, code=1):
        result = run("pr", "acme/metal#7", "--offline", "--jobs=1", *arguments)
        assert result.exit_code == code, result.output
        assert TOKEN not in result.output
        assert "link-secret" not in result.output
        return result

    return invoke


@pytest.fixture
def new(pr):
    """The places of the new findings, when none was fixed."""

    def invoke(*arguments):
        report = json.loads(pr("--format=json", *arguments).stdout)
        assert report["fixed"] == []
        return places(report["findings"])

    return invoke


def test_without_a_clone_one_archive_and_the_changed_files_are_fetched(github, checkout, new):
    github.page_size = 1
    checkout.commit({LEGACY: None, f"{WH}/moved é.h": OLD_HAZARD, "notes.md": "text\n"})
    assert new() == [("kernel.h", 3)]
    assert (github.api.count("/files"), github.api.count("/blobs/"), github.api.count("POST")) == (3, 1, 0)
    assert {signature for _, signature in github.api.requests} == {f"token {TOKEN}"}
    assert [signature for _, signature in github.downloads.requests] == [None]


def test_a_clone_is_read_and_not_changed(github, checkout, new, monkeypatch):
    checkout.git("remote", "add", "origin", "git@example.invalid:my-fork/Metal.git")
    checkout.write({KERNEL: PADDED})
    monkeypatch.chdir(checkout.root / WH)
    before = checkout.state()
    assert new() == [("kernel.h", 3)]
    assert github.api.count("tarball|blobs|compare") == 0
    assert checkout.state() == before


def test_a_clone_without_the_head_still_spares_the_archive(github, checkout, new, tmp_path):
    clone = checkout.clone(tmp_path / "clone", "--single-branch", "--branch=main")
    assert new("--clone", clone.root) == [("kernel.h", 3)]
    assert (github.api.count("tarball"), github.api.count("blobs")) == (0, 1)


def test_files_beyond_the_listing_are_audited_too(github, pr):
    github.listed_files = 0
    result = pr("--format=json")
    assert places(json.loads(result.stdout)["findings"]) == [("kernel.h", 3)]
    assert "lists only 0 of the 1 changed files" in result.stderr


def test_a_bumped_llk_submodule_is_fetched(github, checkout, new, tmp_path):
    llk = github.repositories["acme/llk"] = Checkout.create(tmp_path / "llk")
    llk.commit({"tt_llk_wormhole_b0/inner.h": PADDED, "tt_llk_wormhole_b0/legacy.h": OLD_HAZARD})
    shutil.rmtree(checkout.root / "tt_metal/tt-llk")
    checkout.git("submodule", "add", llk.root, "tt_metal/third_party/tt_llk")
    checkout.git("branch", "--force", "main", checkout.commit())
    llk.commit({"tt_llk_wormhole_b0/inner.h": UNPADDED})
    Checkout(checkout.root / "tt_metal/third_party/tt_llk").git("pull")
    checkout.commit()
    assert new() == [("inner.h", 3)]


@pytest.mark.parametrize("others", [0, 25])
def test_a_file_that_the_archive_leaves_out_is_audited(github, checkout, new, others):
    user = '#include "pad.h"\n' + function("user", MAD, "PAD();", STORE)
    files = {".gitattributes": "kernel.h export-ignore\n", f"{WH}/pad.h": "#define PAD() TTI_SFPNOP\n", KERNEL: user}
    checkout.git("branch", "--force", "main", checkout.commit(files))
    assert b"void user" not in checkout.git_bytes("archive", "HEAD")
    checkout.commit({f"{WH}/pad.h": "#define PAD()\n"} | {f"{WH}/{n}.h": f"int x{n};\n" for n in range(others)})
    assert new() == [("kernel.h", 4)]


def test_a_file_that_the_archive_alters_is_audited_as_committed(github, checkout, pr):
    kernel = function("padded", MAD, "// $Format:%nTTI_SFPNOP;$", STORE)
    checkout.git("branch", "--force", "main", checkout.commit({".gitattributes": "*.h export-subst\n", KERNEL: kernel}))
    checkout.commit({KERNEL: PADDED})
    assert places(json.loads(pr("--format=json", code=0).stdout)["fixed"]) == [("kernel.h", 3)]


def test_a_listing_that_github_cuts_short_is_completed(github, new):
    github.listed_entries = 4
    assert new() == [("kernel.h", 3)]
    assert github.api.count("/trees/") > 2


def test_an_included_file_of_any_suffix_is_fetched(github, checkout, new):
    user = '#include "pad.def"\n' + function("user", MAD, "PAD();", STORE)
    base = checkout.commit({f"{WH}/pad.def": "#define PAD() TTI_SFPNOP\n", KERNEL: user})
    checkout.git("branch", "--force", "main", base)
    checkout.commit({f"{WH}/pad.def": "#define PAD()\n"})
    assert new() == new("--clone", checkout.root) == [("kernel.h", 4)]


def test_a_review_reaches_a_repository_that_was_renamed(github, run):
    github.former_name = "acme/old"
    result = run("pr", "acme/old#7", "--offline", "--post")
    assert (result.exit_code, len(github.reviews)) == (1, 1), result.stderr


@pytest.mark.parametrize("answer", [(307, {"Location": "/elsewhere"}, {"message": "Moved"}), (200, {}, {})])
def test_a_review_counts_as_posted_only_with_its_id(github, pr, answer):
    github.api.faults["POST"] = [answer]
    result = pr("--post", code=2)
    assert "did not store it" in result.stderr
    assert "posted a review" not in result.stderr


def test_what_a_pull_request_hides_is_in_the_review_once(github, checkout, pr):
    checkout.commit({CONFIG_NAME: 'excludes = ["*/kernel.h"]\n'})
    pr("--post", code=0)
    pr("--post", code=0)
    [review] = github.reviews
    assert all(word in review["body"] for word in ("Hidden by this change", "kernel.h:4", CONFIG_NAME))


def test_github_formats_name_files_from_the_repository_root(github, pr, tmp_path):
    assert f"::error file={KERNEL},line=4," in pr("--format=github", "--format=sarif=out.sarif").stdout
    [result] = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == KERNEL


def test_one_review_is_posted_and_never_repeated(github, checkout, pr):
    pr("--post")
    [review] = github.reviews
    [comment] = review["comments"]
    assert (review["commit_id"], comment["path"]) == (checkout.git("rev-parse", "change"), KERNEL)

    checkout.commit({KERNEL: "\n\n" + UNPADDED})
    assert "on the pull request already" in pr("--post").stderr
    checkout.commit({f"{WH}/added.h": function("added", MAD, STORE)})
    pr("--post")
    assert [comment["path"] for review in github.reviews for comment in review["comments"]] == [KERNEL, f"{WH}/added.h"]


def test_accepting_the_suggestion_cures_the_hazard(github, checkout, pr):
    pr("--post")
    [comment] = github.reviews[0]["comments"]
    lines = UNPADDED.split("\n")
    suggestion = comment["body"].partition("```suggestion\n")[2].partition("\n```")[0]
    lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = suggestion.split("\n")
    assert "\n".join(lines) == PADDED
    checkout.commit({KERNEL: "\n".join(lines)})
    assert "nothing new" in pr("--post", code=0).stderr
    assert len(github.reviews) == 1


def test_a_renamed_file_is_commented_under_its_new_name(github, checkout, pr):
    checkout.commit({KERNEL: None, f"{WH}/renamed.h": UNPADDED})
    pr("--post")
    assert [comment["path"] for comment in github.reviews[0]["comments"]] == [f"{WH}/renamed.h"]


def test_a_finding_outside_the_diff_goes_in_the_body_once(github, checkout, pr):
    user = '#include "pad.h"\n' + function("user", MAD, "PAD();", STORE)
    checkout.git(
        "branch", "--force", "main", checkout.commit({f"{WH}/pad.h": "#define PAD() TTI_SFPNOP\n", KERNEL: user})
    )
    checkout.commit({f"{WH}/pad.h": "#define PAD()\n"})
    pr("--post")
    pr("--post")
    [review] = github.reviews
    assert (review["comments"], github.api.count("POST")) == ([], 1)
    assert "kernel.h:6" in review["body"]


def test_a_file_without_a_patch_is_audited_and_goes_in_the_body(github, pr):
    github.without_patch = {KERNEL}
    pr("--post")
    assert (github.reviews[0]["comments"], github.api.count("POST")) == ([], 1)
    assert "kernel.h:4" in github.reviews[0]["body"]


def test_after_a_422_the_body_alone_carries_everything(github, pr):
    github.api.faults["POST"] = [(422, {}, {"message": "Unprocessable Entity"})]
    pr("--post")
    [review] = github.reviews
    assert review["comments"] == []
    assert "kernel.h:4" in review["body"]


def test_a_read_only_token_falls_back_on_annotations(github, pr, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    github.api.faults["POST"] = [(403, {"x-ratelimit-remaining": 900}, {"message": "Resource not accessible"})]
    result = pr("--post")
    assert "pull-requests: write" in result.stderr
    assert f"::error file={KERNEL}" in result.stdout
    assert "WH-MAD" in (tmp_path / "summary.md").read_text()


def test_a_failed_post_is_not_sent_again_and_the_report_is_kept(github, pr):
    github.api.faults["POST"] = [(502, {}, b"<html>")] * 3
    result = pr("--post", code=2)
    assert (github.api.count("POST"), "HTTP 502" in result.stderr, "WH-MAD" in result.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2_000_000_000}, {}), "after 2033-05-18 03:33:20 UTC"),
        ((403, {"Retry-After": 90}, {}), "try again in 90 s"),
        ((403, {}, {"message": "You have exceeded a secondary rate limit"}), "in a minute or more"),
        ((429, {}, {}), "rate limit is used up"),
        ((403, {}, {"message": "Forbidden"}), "permission denied"),
        ((401, {}, {"message": f"Bad credentials {TOKEN}"}), "rejected GITHUB_TOKEN"),
        ((404, {}, {"message": "Not Found"}), "not found"),
        ((200, {}, b"<html>"), "unusable answer"),
        ((200, {}, {"head": {"sha": "--help"}}), "unusable answer"),
    ],
)
def test_a_refusal_stops_the_run_at_once(github, pr, answer, message):
    github.api.faults["GET"] = [answer]
    assert message in pr(code=2).stderr
    assert len(github.api.requests) == 1


def test_a_redirect_to_another_server_is_not_followed(github, pr):
    github.api.faults["GET"] = [(301, {"Location": f"http://localhost:{github.downloads.server_port}/"}, b"")]
    pr(code=2)
    assert github.downloads.requests == []


@pytest.mark.parametrize("end", [0, 100, -4])
def test_a_cut_archive_is_never_audited(github, pr, end):
    github.damage = lambda archive: archive[:end]
    assert "damaged or cut off" in pr(code=2).stderr


def test_the_heads_configuration_applies_unless_another_is_given(github, checkout, pr, tmp_path):
    checkout.commit({CONFIG_NAME: "[fail]\nverdicts = []\n"})
    pr(code=0)
    (tmp_path / "trusted.toml").write_text(f'paths = ["{WH}"]')
    pr("--config=trusted.toml", code=1)


def test_a_pull_request_cannot_name_files_outside_itself(github, checkout, pr, new, tmp_path):
    private = str(tmp_path / "private.h")
    checkout.write({f"{WH}/includer.h": f'#include "{private}"\n'})
    (tmp_path / "private.h").write_text(function("private_code", MAD, STORE))
    (checkout.root / WH / "link.h").symlink_to(tmp_path / "private.h")
    checkout.commit()
    assert new() == new("--clone", checkout.root) == [("kernel.h", 3)]
    for key, value in (("paths", [str(tmp_path)]), ("baseline", private), ("rules", private)):
        checkout.commit({CONFIG_NAME: f"{key} = {json.dumps(value)}\n"})
        assert "outside the repository" in pr(code=2).stderr


def test_reading_needs_no_token_but_posting_does(github, pr, new, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "--post needs a GITHUB_TOKEN" in pr("--post", code=2).stderr
    assert github.api.requests == []
    assert new() == [("kernel.h", 3)]


@pytest.mark.parametrize(
    ("text", "api"),
    [
        (" a-b/c.d#12 ", "https://api.github.com"),
        ("https://github.com/a-b/c.d/pull/12/files?w=1#diff", "https://api.github.com"),
        ("github.com/a-b/c.d/pull/12", "https://api.github.com"),
        ("https://git.example.invalid/a-b/c.d/pull/12", "https://git.example.invalid/api/v3"),
    ],
)
def test_references(text, api):
    assert str(parse_reference(text, api)) == "a-b/c.d#12"


@pytest.mark.parametrize("text", ["a/b", "a/..#1", "a/b#0", "12", "https://git.example.invalid/a/b/pull/1"])
def test_bad_references(text):
    with pytest.raises(UserError, match="pull request"):
        parse_reference(text, "https://api.github.com")
