"""The verdict policy for an SFPU instruction and the one in the next slot: the compiler's word against the pages'."""

from msgspec.structs import replace

from hazard_audit.analysis.checks import isa_view
from hazard_audit.analysis.checks.compiler_view import CompilerView, DelayClass
from hazard_audit.analysis.effects import Effects, Form, lregs_overlap, with_selector
from hazard_audit.analysis.findings import HAZARD, SAFE, SEVERITY, UNCERTAIN, Basis
from hazard_audit.analysis.rows import Pending, Row, Ruling
from hazard_audit.compiler.table import ArchRules
from hazard_audit.isa import operands
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import Pair, Side, catalog, misjudged_reader

_NO_OPERANDS = Form("", 0, (), ())


class Latency(Row):
    """Stands for all the rules on multiply-adds, shuffles and the compiler's delays. Each keeps its own gap."""

    def __init__(self, arch: Arch, rules: ArchRules, compiler_decides: bool) -> None:
        super().__init__(arch, catalog()["GCC-DYNAMIC"], Pair(Side("sfpu"), Side("sfpu")))
        self.compiler = CompilerView(rules)
        self._compiler_decides = compiler_decides
        own = [rule for rule in catalog().values() if arch in rule.arches]
        self._windows = {
            check: max(rule.gap or 0 for rule in own if rule.check in (check, "compiler"))
            for check in ("multiply-add", "shuffle", "compiler")
        }
        self._names: dict[Effects, str] = {}

    def may_open(self, mnemonic: str) -> bool:
        return super().may_open(mnemonic) and any(self.general_rule(Form(mnemonic, mod, (), ())) for mod in range(16))

    def opened_by(self, producer: Effects) -> Pending | None:
        return Pending(self, producer) if self.name_for(producer) else None

    def gap_of(self, producer: Effects) -> int | None:
        """None, since each of its rules has its own."""
        return None

    def window_of(self, producer: Effects) -> int | None:
        return self._windows[catalog()[self.name_for(producer)].check or ""]

    def delay_class(self, producer: Effects) -> DelayClass:
        classes = (self.compiler.delay_class(form) for form in producer.forms)
        return next((each for each in classes if each != "none"), "none")

    def name_for(self, producer: Effects) -> str:
        """Empty for an instruction that is no producer."""
        if producer not in self._names:
            self._names[producer] = next(filter(None, map(self.general_rule, producer.forms)), "")
        return self._names[producer]

    def general_rule(self, form: Form) -> str | None:
        delay = self.compiler.delay_class(form)
        if delay == "none" and (form.mnemonic == "SFPSWAP" or not isa_view.is_documented(self.arch, form)):
            return None
        if form.mnemonic in operands.MAD_CLASS and delay != "static":
            return f"{self.arch.upper()}-MAD"
        if form.is_shuffle and self.arch != "bh":
            return "WH-SHFT2-NEXT" if self.arch == "wh" else "QSR-SHUFFLE"
        return "GCC-DYNAMIC" if delay == "dynamic" else "GCC-STATIC"

    def is_exposed(self, pending: Pending) -> bool:
        return any(self._is_exposed(with_selector(form, pending.producer.selector)) for form in pending.producer.forms)

    def _is_exposed(self, form: Form) -> bool:
        rule = self.general_rule(form)
        if rule == "GCC-STATIC":
            stalls = isa_view.is_documented(self.arch, form) and form.mnemonic not in operands.MAD_CLASS
            return self._compiler_decides or not stalls
        return rule is not None and (form.is_shuffle or bool(form.writes))

    def judge(self, pending: Pending, follower: Effects) -> Ruling | None:
        selector = follower.selector if pending.producer.selector is None else pending.producer.selector
        rulings = [
            self._judge_forms(first, second, selector, pending.age)
            for first in pending.producer.forms
            for second in follower.forms or (_NO_OPERANDS,)
        ]
        worst = max(rulings, key=lambda ruling: (SEVERITY[ruling.verdict], ruling.basis == "compiler"))
        if pending.age >= (catalog()[worst.rule].gap or 0):
            return None
        if worst.verdict == HAZARD and any(ruling.verdict != HAZARD for ruling in rulings):
            return replace(worst, verdict=UNCERTAIN, reason_code="unresolved-operand")
        return worst

    def _judge_forms(self, producer: Form, follower: Form, selector: int | None, age: int) -> Ruling:
        general = self.general_rule(producer)
        if general is None:
            return Ruling(SAFE, "GCC-STATIC", "none")
        writer, reader = with_selector(producer, selector), with_selector(follower, selector)
        pads, doubt = self.compiler.pads(writer, reader)
        dependent, register = lregs_overlap(writer.writes, reader.reads)
        if isa_view.is_documented(self.arch, producer):
            reading = isa_view.read_pair(self.arch, producer, follower, selector, age)
            basis: Basis = "both" if pads else catalog()[reading.rule or general].basis
            if reading.hazard:
                return Ruling(HAZARD, reading.rule, basis, reading.resource, verb=reading.verb)
            newer_than_pages = pads is not False and self._is_newer_than_pages(producer, follower)
            if reading.hazard is None and not (pads and (self._compiler_decides or newer_than_pages)):
                return Ruling(UNCERTAIN, reading.rule, basis, reading.resource, reading.doubt, verb=reading.verb)
            if pads is not False and self.compiler.delay_class(producer) != "dynamic":
                general = "GCC-STATIC"
            elif newer_than_pages:
                general = "GCC-DYNAMIC"
            if pads is False or not (self._compiler_decides or newer_than_pages):
                stalls = reading.stalls and follower is not _NO_OPERANDS
                basis = "compiler" if pads else "none"
                return Ruling(SAFE, general, basis, register, why_safe="interlocked" if stalls else "independent")
        elif pads is False:
            unprinted = catalog()["QSR-MAD-NO-PATTERN"]
            if general == "QSR-MAD" and dependent is not False and unprinted.reader(follower.mnemonic, follower.mod):
                return Ruling(UNCERTAIN, unprinted.id, unprinted.basis, register, "undocumented")
            return Ruling(SAFE, general, "none", why_safe="independent" if dependent is False else "interlocked")
        elif general == "QSR-MAD" and (listed := misjudged_reader(self.arch, follower.mnemonic, follower.mod)):
            general = listed[0]
        elif general == "QSR-SHUFFLE" and not dependent and not self._compiler_decides:
            if follower is _NO_OPERANDS:
                return Ruling(SAFE, general, "compiler")
            return Ruling(UNCERTAIN, general, "comment", register, "undocumented")
        return Ruling(HAZARD if pads else UNCERTAIN, general, "compiler", register, None if pads else doubt)

    def _is_newer_than_pages(self, producer: Form, follower: Form) -> bool:
        """Whether the compiler pads this multiply-add for a reason that the pages cannot have known."""
        if producer.mnemonic not in operands.MAD_CLASS:
            return False
        if self.compiler.delay_class(producer) != "dynamic":
            return True
        return (
            self.arch == "bh" and self.compiler.scoreboard and follower.mnemonic not in operands.SCOREBOARD_PAGE_COVERS
        )
