"""Compare every table in cache/ with an independent reading of the same rvtt.md. Exits with 1 on any difference.

The reading is JSON: versions.NAME has `commit`, `dialect` and arch.ARCH.{static,dynamic,errata,dynamic_consumers}.
An entry has `mnemonic`, `patterns` and `mod1`, which is "any", {"in": [...]} or {"mask": M, "equals": V}.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hazard_audit.common.locations import shipped_data
from hazard_audit.compiler.store import RuleStore
from hazard_audit.compiler.table import Entry, RuleTable
from hazard_audit.isa.arch import ARCHES
from hazard_audit.isa.patterns import ALL_MODS


def expected_entry(row: dict[str, Any]) -> Entry:
    condition = row["mod1"]
    if condition == "any":
        mods = ALL_MODS
    elif "in" in condition:
        mods = tuple(condition["in"])
    else:
        mods = tuple(mod for mod in ALL_MODS if mod & condition["mask"] == condition["equals"])
    return Entry(row["mnemonic"], mods, tuple(row["patterns"]))


def facts(entries: Iterable[Entry]) -> set[str]:
    mods = {f"{entry.mnemonic} mod {mod}" for entry in entries for mod in entry.mods}
    return mods | {f"{entry.mnemonic} pattern {pattern}" for entry in entries for pattern in entry.patterns}


def differences(table: RuleTable, reading: dict[str, Any]) -> Iterator[str]:
    if table.dialect != reading["dialect"]:
        yield f"dialect is {table.dialect}, expected {reading['dialect']}"
    for arch in ARCHES:
        rules, expected = table.arches[arch], reading["arch"][arch]
        if rules.scoreboard != (expected["dynamic_consumers"] == "errata_only"):
            yield f"{arch}: scoreboard is {rules.scoreboard}, expected {expected['dynamic_consumers']}"
        if (rules.errata is None) != (expected["errata"] is None):
            yield f"{arch}: only one side has an errata attribute"
        yield from (f"{arch}: unknown {entry.mnemonic}" for entry in rules.unknown_delay + rules.unknown_errata)
        for name in ("static", "dynamic", "errata"):
            derived = facts(getattr(rules, name) or ())
            wanted = facts([expected_entry(row) for row in expected[name] or ()])
            yield from (f"{arch} {name}: missing {fact}" for fact in sorted(wanted - derived))
            yield from (f"{arch} {name}: surplus {fact}" for fact in sorted(derived - wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("expected", type=Path)
    readings = json.loads(parser.parse_args().expected.read_text(encoding="utf-8"))["versions"]
    versions = {reading["commit"]: version for version, reading in readings.items()}
    store = RuleStore(shipped_data("cache"))
    commits = sorted(path.stem for path in store.folder.glob("rules/*.json"))
    failed = not commits
    for commit in commits:
        table, version = store.table(commit), versions.get(commit)
        found = list(differences(table, readings[version])) if table and version else ["no reading of this commit"]
        print(f"{version or commit}: {'differs' if found else 'agrees'}", *found, sep="\n  ")
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
