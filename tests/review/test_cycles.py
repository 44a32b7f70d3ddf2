import json

from tests.review.checkout import MAD, NOP, STORE, WH, function
from tests.review.test_pull import KERNEL, github, pr  # noqa: F401

SLOWER = function("padded", MAD, NOP, NOP, NOP, STORE)


def test_the_change_for_each_function(checkout, run):
    checkout.write({KERNEL: "\n" + SLOWER + function("added", NOP), f"{WH}/legacy.h": None})
    result = run("cycles", "--offline", "--base=main", "--format=json")
    changes = [
        (each["function"], each["before"], each["after"], each["change"])
        for each in json.loads(result.stdout)["changes"]
    ]
    assert changes == [("padded", "3", "5", 2), ("added", None, "1", None), ("legacy", "2", None, None)]
    assert result.exit_code == 0


def test_a_pass_of_a_loop_of_unknown_count_is_compared(checkout, run):
    loop = "for (int i = 0; i < rows; i++) {"
    checkout.commit({KERNEL: function("padded", loop, MAD, NOP, NOP, STORE, "}")})
    assert "No function's cycles differ" in run("cycles", "--offline", "--base=main").stdout
    checkout.write({KERNEL: function("padded", loop, MAD, NOP, STORE, "}")})
    assert "padded (loop pass) wh 4 3 -1" in " ".join(run("cycles", "--offline", "--base=main").stdout.split())


def test_the_job_summary_shows_it(checkout, run, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    checkout.write({KERNEL: SLOWER})
    assert run("check", "--offline", "--jobs=1", "--base=main", "--format=github").exit_code == 0
    assert "| padded | wh | 3 | 5 | +2 |" in summary.read_text()


def test_a_review_shows_it_once(github, checkout, pr):  # noqa: F811
    checkout.commit({KERNEL: SLOWER})
    pr("--post", code=0)
    pr("--post", code=0)
    (review,) = github.reviews
    assert "| padded | wh | 3 | 5 | +2 |" in review["body"]
