import sys

import pytest

from benchmarks.measure import best_of, check, measure


def python(code):
    return [sys.executable, "-c", code]


def test_peak_memory_is_the_commands_own_and_not_the_callers():
    ballast = b"x" * 150_000_000
    small, large = best_of(1, python("pass"), python("data = b'x' * 100_000_000"))
    assert small.peak_mb < 100 < large.peak_mb < len(ballast) / 1e6


def test_a_failed_command_ends_the_benchmark_with_its_message():
    with pytest.raises(SystemExit, match="exited with 1:\nbroken"):
        measure(python("raise SystemExit('broken')"))


def test_check_prints_the_figure_beside_its_target(capsys):
    assert [check("load", 2, at_most=2), check("peak", 501, at_most=500, unit=" MB")] == [True, False]
    assert capsys.readouterr().out.splitlines() == [
        "load: 2.00x (target: at most 2x) ok",
        "peak: 501.00 MB (target: at most 500 MB) MISSED",
    ]
