"""No way of saving work changes a verdict. `SEEDS=1000 pytest tests/audit/test_same_verdicts.py` tries more."""

import os
import random
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from hazard_audit.audit.incremental import IncrementalAudit, audit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import NoVerdictError
from tests.audit.random_programs import random_program
from tests.audit.trees import checkout
from tests.source.checkout import WH
from tests.source.random_checkouts import random_checkout

SEEDS = range(int(os.environ.get("SEEDS", 10)))
FIXTURES = Path(__file__).parents[1] / "kernels"


def options_for(root, arch="wh", **more):
    return AuditOptions(base=root, arches=(arch,), offline=True, use_cache=False, jobs=1, **more)


def verdicts(run):
    """Of each site, and each hazardous pair."""
    try:
        result = run()
    except NoVerdictError:
        return {}, set()

    def place(where):
        return Path(where.path).name, where.line, where.column

    hazards = (each for each in result.findings if each.verdict == "LATENCY-HAZARD")
    pairs = {(each.rule, place(each.producer), each.consumer and place(each.consumer)) for each in hazards}
    return {place(site): site.verdict for site in result.sites}, pairs


@pytest.fixture(params=[f"{kind} {seed}" for kind in ("calls", "macros") for seed in SEEDS])
def program(request, tmp_path):
    kind, seed = request.param.split()
    files, _, arch = random_program(int(seed)) if kind == "calls" else (random_checkout(int(seed)), None, "wh")
    checkout(tmp_path / "checkout", files)
    return files, options_for(tmp_path / "checkout", arch)


def test_pruned_and_unpruned(program):
    _, options = program
    assert verdicts(lambda: audit(options)) == verdicts(lambda: audit(replace(options, prunes=False)))


@pytest.mark.parametrize("folder", ["core", "deep", "rules"])
def test_pruned_and_unpruned_on_the_fixtures(tmp_path, folder):
    checkout(tmp_path, {})
    for path in sorted((FIXTURES / folder).glob("*.h")):
        (tmp_path / WH).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / WH / "kernel.h")
        options = options_for(tmp_path)
        assert verdicts(lambda: audit(options)) == verdicts(lambda: audit(replace(options, prunes=False))), path  # noqa: B023


def test_one_file_and_the_whole_tree(program):
    files, options = program
    sites, pairs = verdicts(lambda: audit(options))
    for path in map(Path, files):
        own = {place: verdict for place, verdict in sites.items() if place[0] == path.name}
        touching = {pair for pair in pairs if any(end and end[0] == path.name for end in pair[1:])}
        assert verdicts(lambda: audit(replace(options, paths=(path,)))) == (own, touching), path  # noqa: B023


def test_any_current_folder(program):
    _, options = program
    root, expected = options.base, verdicts(lambda: audit(options))
    assert verdicts(lambda: audit(replace(options, base=root.parent))) == expected
    assert verdicts(lambda: audit(replace(options, base=root / "tt_metal", paths=(Path(".."),)))) == expected


@pytest.mark.parametrize("kind", ["calls", "macros"])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_edited_audit_and_a_cold_one(tmp_path, kind, seed):
    chance = random.Random(seed)
    files, writers, arch = random_program(seed) if kind == "calls" else (random_checkout(seed), None, "wh")
    checkout(tmp_path / "held", files)
    cold = checkout(tmp_path / "cold", files)
    held = IncrementalAudit(options_for(tmp_path / "held", arch))
    verdicts(held.audit)
    for _ in range(4):
        path = chance.choice(sorted(files))
        text = writers[path](chance) if writers else random_checkout(chance.randrange(10**6)).get(path, "")
        held.update(path, text)
        cold.write({path: text})
        options = options_for(cold.root, arch)
        assert verdicts(held.audit) == verdicts(lambda: audit(options))  # noqa: B023
        one = chance.choice(sorted(files))
        assert verdicts(lambda: held.audit([one])) == verdicts(lambda: audit(replace(options, paths=(Path(one),))))  # noqa: B023
    assert {path: (tmp_path / "held" / path).read_text() for path in files} == files


def test_an_edit_can_be_taken_back_and_can_add_a_file(tmp_path):
    producer = "inline void scale() { TTI_SFPMAD(0, 1, 2, 3, 0); }\n"
    checkout(tmp_path, {f"{WH}scale.h": producer, f"{WH}use.h": "inline void use() { scale(); TTI_SFPNOP; }\n"})
    held = IncrementalAudit(options_for(tmp_path))
    before = verdicts(held.audit)
    held.update(f"{WH}unsaved.h", "inline void other() { scale(); TTI_SFPSTORE(3, 0, 3, 0); }\n")
    assert [pair[2][0] for pair in verdicts(held.audit)[1]] == ["unsaved.h"]
    held.update(f"{WH}unsaved.h", None)
    assert verdicts(held.audit) == before
    assert not before[1]
