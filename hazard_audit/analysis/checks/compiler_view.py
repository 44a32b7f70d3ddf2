"""Whether the pinned compiler would pad a pair of instructions."""

from typing import Literal

from hazard_audit.analysis.effects import Form, lregs_overlap
from hazard_audit.compiler.table import ArchRules, Entry

DelayClass = Literal["none", "static", "dynamic", "unknown"]


def _forms(entries: tuple[Entry, ...]) -> set[tuple[str, int]]:
    return {(entry.mnemonic, mod) for entry in entries for mod in entry.mods}


class CompilerView:
    def __init__(self, rules: ArchRules) -> None:
        self.scoreboard = rules.scoreboard
        self._delays: dict[tuple[str, int], DelayClass] = {
            **dict.fromkeys(_forms(rules.unknown_delay), "unknown"),
            **dict.fromkeys(_forms(rules.dynamic), "dynamic"),
            **dict.fromkeys(_forms(rules.static), "static"),
        }
        self._errata = _forms(rules.errata or ())
        self._unknown_errata = _forms(rules.unknown_errata)

    def delay_class(self, form: Form) -> DelayClass:
        if form.mnemonic == "SFPNOP":
            return "none"
        return self._delays.get((form.mnemonic, form.mod)) or self._delays.get(("*", form.mod), "none")

    def is_erratum(self, follower: Form) -> bool | None:
        # The compiler prints only SFPCONFIG's modifier 0, but every even one reads LReg0 alike.
        printed = follower.mod & 1 if follower.mnemonic == "SFPCONFIG" else follower.mod
        if not self._errata.isdisjoint({(follower.mnemonic, follower.mod), (follower.mnemonic, printed)}):
            return True
        doubted = not self._unknown_errata.isdisjoint({(follower.mnemonic, follower.mod), ("*", follower.mod)})
        return None if doubted else False

    def pads(self, producer: Form, follower: Form) -> tuple[bool | None, str]:
        """None if it may, with the reason code for the doubt."""
        delay = self.delay_class(producer)
        if delay == "none" or follower.mnemonic == "SFPNOP":
            return False, ""
        if delay != "dynamic":
            return True if delay == "static" else None, "unknown-rule"
        dependent, _ = lregs_overlap(producer.writes, follower.reads)
        exposed = self.is_erratum(follower) if self.scoreboard else True
        if dependent is False or exposed is False:
            return False, ""
        return (True, "") if dependent and exposed else (None, "unresolved-operand" if exposed else "unknown-rule")
