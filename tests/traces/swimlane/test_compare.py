import json

import pytest

from hazard_audit.traces.swimlane.analyse.compare import difference
from tests.traces.swimlane.builder import DEMO, ZERO, Row, Run


@pytest.fixture
def side(tmp_path):
    def write(name, lengths, place="", level=2):
        for index, length in enumerate(lengths):
            Run([Row(0, 0, 0, length)], level=level, zero=ZERO + index).write(tmp_path / name / f"run{index}" / place)
        return tmp_path / name

    return write


@pytest.fixture
def compare(run):
    def outcomes(a, b, exit_code=0):
        result = run("swimlane", "compare", a, b, "--format", "json")
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)["comparisons"]

    return outcomes


def test_the_margin_is_welchs():
    # Both standard errors are 1 / sqrt(3), which gives 4 degrees of freedom.
    found = difference([9, 10, 11], [19, 20, 21])
    assert (found.difference_us, found.a.stdev_us) == (10, 1)
    assert found.margin_us == pytest.approx(2.776 * (2 / 3) ** 0.5, abs=0.001)


def test_a_difference_beyond_the_spread_names_the_winner(compare, side):
    slow, fast = side("slow", [1000, 1010, 990]), side("fast", [800, 810, 790])
    [result] = compare(slow, fast)
    assert (result["outcome"], result["figures"]["makespan"]["difference_us"]) == ("b-faster", -4)
    assert result["families"]["k0"]["difference_us"] == -4
    assert compare(fast, slow)[0]["reason"] == "A is faster by 4 ± 0.45 µs (20.0%)."


def test_a_difference_within_the_spread_names_none(compare, side):
    assert compare(side("a", [1000, 1300, 700]), side("b", [900, 1200, 600]))[0]["outcome"] == "no-clear-difference"


@pytest.mark.parametrize("lengths", [[100], [100, 101, 102]])
def test_one_capture_on_a_side_is_refused_but_the_figures_are_shown(compare, side, lengths):
    [result] = compare(side("a", [5000]), side("b", lengths), exit_code=1)
    assert (result["outcome"], result["figures"]["makespan"]["a"]["mean_us"]) == ("refused", 100)


def test_copies_of_one_capture_are_not_repeats(compare, side, tmp_path):
    for name in ("x", "y"):
        Run([Row(0, 0, 0, 500)]).write(tmp_path / "copies" / name)
    [result] = compare(tmp_path / "copies", side("b", [100, 101]), exit_code=1)
    assert result["warnings"] == ["A: left out 1 copy of another capture."]


def test_ranks_are_not_repeats_and_each_meets_its_own(compare, side):
    side("a", [100, 101], "rank0/d0"), side("b", [900, 901], "rank0/d0"), side("b", [50, 51], "rank2/d0")
    results = compare(side("a", [500, 501], "rank1/d0"), side("b", [200, 201], "rank1/d0"), exit_code=1)
    assert [(each["position"], each["outcome"]) for each in results] == [
        ("rank0/d0", "a-faster"),
        ("rank1/d0", "b-faster"),
        ("rank2/d0", "refused"),
    ]


def test_captures_at_different_levels_are_refused(compare, side):
    [result] = compare(side("a", [900, 901]), side("b", [100, 101], level=1), exit_code=1)
    assert "levels 1 and 2" in result["reason"]


def test_the_demo_in_text_and_html(run):
    for form in ("text", "html"):
        assert "B is faster by" in run("swimlane", "compare", DEMO / "before", DEMO / "after", "--format", form).stdout
