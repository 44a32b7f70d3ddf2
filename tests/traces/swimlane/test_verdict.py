import pytest

from tests.traces.swimlane.builder import DEMO, Row, Run

CHAIN = [(task, task + 1) for task in range(7)]


def in_turn(period, cores=1, lead=10):
    """Eight tasks of 100 ticks, a round of them starting every `period`."""
    starts = [task // cores * period for task in range(8)]
    return [Row(task, task % cores, start, start + 100, start - lead) for task, start in enumerate(starts)]


CASES = {
    "a tight chain": (Run(in_turn(110), CHAIN), "dependency-bound"),
    "a chain with long gaps": (Run(in_turn(300), CHAIN), "launch-and-dispatch"),
    "a chain with long gaps at level 1": (Run(in_turn(300), CHAIN, level=1), "launch-and-dispatch"),
    "a task launched late": (Run([Row(0, 0, 0, 100), Row(1, 1, 900, 1000)]), "launch-and-dispatch"),
    "slow turns on one core": (Run(in_turn(300, lead=290)), "resource-serialization"),
    "one core of four in use": (Run(in_turn(102), core_types=("aic",) * 4), "resource-serialization"),
    "every core busy": (Run(in_turn(102, cores=2)), "compute-bound"),
    "one long kernel": (Run([Row(0, 0, 0, 1000), Row(1, 1, 0, 50)]), "compute-bound"),
    "a free core, and ready work undispatched": (
        Run(in_turn(300), [(0, task) for task in range(1, 8)]),
        "launch-and-dispatch",
    ),
    "a free core, and a slow orchestrator": (
        Run(in_turn(300), submits={task: 300 * task - 20 for task in range(8)}),
        "launch-and-dispatch",
    ),
    "no time at all": (Run([Row(0, 0, 5, 5)]), "undetermined"),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(report, case):
    subject, kind = CASES[case]
    assert report(subject)["verdict"]["kind"] == kind


def test_the_advice_names_the_cause(report):
    assert "Submit fewer" in report(CASES["a free core, and a slow orchestrator"][0])["verdict"]["advice"]
    assert "dispatch rate" in report(Run(in_turn(300)))["verdict"]["advice"]
    assert "dispatch rate" not in report(Run(in_turn(300, lead=290)))["verdict"]["advice"]


def test_the_text_opens_with_the_verdict_and_ends_with_the_reminder(run):
    lines = run("swimlane", "report", DEMO / "before" / "run1").stdout.splitlines()
    assert lines[0] == "run1: launch and dispatch cost"
    assert lines[5].startswith("What to do: Fuse small dependent tasks")
    assert "warm-up" in lines[-1]
