"""The verdicts on random checkouts are those of the code that `g++ -E` leaves, in every build."""

import shutil
from collections import Counter

import pytest

from tests.source.random_checkouts import compare


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_every_hazard_is_found_and_no_other():
    counts = sum(map(compare, range(12)), Counter())
    assert set(counts) == {("hazard", "LATENCY-HAZARD"), ("safe", "SAFE")}
