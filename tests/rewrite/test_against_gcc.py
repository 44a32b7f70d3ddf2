"""After `fix`, random checkouts compile, and print what they printed before with only NOPs added."""

import os
import shutil
from itertools import pairwise

import pytest

from tests.rewrite.random_checkouts import Checkout, outputs

SEEDS = range(int(os.environ.get("FIX_SEEDS", "40")))


def only_gains_nops(before, after):
    rest = iter(after)
    keeps_all = all(line in rest for line in before)
    return keeps_all and [each for each in before if each != "SFPNOP"] == [each for each in after if each != "SFPNOP"]


def has_hazard(lines):
    issued = [line.split()[0] for line in lines if not line.startswith("value")]
    return ("SFPMUL", "SFPSTORE") in pairwise(issued)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_fixed_checkout_does_what_it_did(run, tmp_path, monkeypatch):
    folders = {version: [tmp_path / version / str(seed) for seed in SEEDS] for version in ("before", "after")}
    results = []
    for seed, original, copy in zip(SEEDS, *folders.values(), strict=True):
        Checkout(seed).write(original)
        monkeypatch.chdir(shutil.copytree(original, copy))
        results.append(run("fix", "--offline", "--arch=wh", "--exclude=old", "--no-cache"))
    before, after = (outputs(each, tmp_path) for each in folders.values())

    cured = 0
    for seed, result, old, new in zip(SEEDS, results, before, after, strict=True):
        assert result.exit_code in (0, 1), (seed, result.output)
        assert only_gains_nops(old, new), (seed, result.output)
        cured += has_hazard(old) and not has_hazard(new)
    print(f"{cured} of {sum(map(has_hazard, before))} checkouts with a hazard were cured in full")
    assert cured > len(SEEDS) / 4
