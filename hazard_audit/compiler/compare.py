"""The sets of a rule table by name, and how two tables differ in them."""

from typing import NamedTuple

from hazard_audit.compiler.table import ArchRules, Entry, RuleTable
from hazard_audit.isa.arch import ARCHES, Arch


class Change(NamedTuple):
    """The mods of one instruction that a set gains and loses."""

    arch: Arch
    rule_set: str
    mnemonic: str
    added: tuple[int, ...]
    removed: tuple[int, ...]


def rule_sets(rules: ArchRules) -> dict[str, tuple[Entry, ...]]:
    return {
        "static": rules.static,
        "dynamic": rules.dynamic,
        "errata": rules.errata or (),
        "unknown_delay": rules.unknown_delay,
        "unknown_errata": rules.unknown_errata,
    }


def table_changes(old: RuleTable, new: RuleTable) -> list[Change]:
    """A pattern that is only renamed or moved is no change."""
    changes = []
    for arch in ARCHES:
        old_sets, new_sets = rule_sets(old.arches[arch]), rule_sets(new.arches[arch])
        for name in old_sets:
            for mnemonic in sorted({entry.mnemonic for entry in old_sets[name] + new_sets[name]}):
                before, after = _mods(old_sets[name], mnemonic), _mods(new_sets[name], mnemonic)
                if before != after:
                    added, removed = tuple(sorted(after - before)), tuple(sorted(before - after))
                    changes.append(Change(arch, name, mnemonic, added, removed))
    return changes


def _mods(entries: tuple[Entry, ...], mnemonic: str) -> set[int]:
    return {mod for entry in entries if entry.mnemonic == mnemonic for mod in entry.mods}
