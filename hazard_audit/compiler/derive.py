"""Derives the rule table from the sources of one sfpi-gcc commit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hazard_audit.compiler.c_values import Scope
from hazard_audit.compiler.md_attributes import Declarations, PatternAttributes, attribute_set_by
from hazard_audit.compiler.md_iterators import Iterators
from hazard_audit.compiler.md_patterns import Pattern, expand_patterns, is_pattern
from hazard_audit.compiler.md_syntax import DescriptionError, Form, Node, walk
from hazard_audit.compiler.md_templates import Printed, printed_instructions
from hazard_audit.compiler.nop_pass import errata_masks
from hazard_audit.compiler.sources import NOP_PASS, OP_TABLE, CompilerSources, ReadFile
from hazard_audit.compiler.table import ANY_INSTRUCTION, FORMAT_VERSION, ArchRules, Entry, RuleTable
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import parse_encodings
from hazard_audit.isa.latency import DELAY_CYCLES
from hazard_audit.isa.patterns import ALL_MODS, macro_suffix, pattern_mods

_DELAY = "xtt_delay"
_ERRATA = "xtt_dynamic_bug"
_PER_ARCH_DELAY = {arch: f"{_DELAY}_{arch}" for arch in ARCHES}
_RULE_ATTRIBUTES = {_DELAY, _ERRATA, *_PER_ARCH_DELAY.values()}
_BY_OPERAND = "operand"  # the delay of a pattern that emits a word built by another, whose own delay applies
_FILES_WITHOUT_RULES = re.compile(r"-(predicates|constraints|tune)\.md$")


class _Row(NamedTuple):
    """What one pattern says of one instruction. None is unknown."""

    mnemonic: str
    mods: tuple[int, ...]
    pattern: str
    location: str
    delay: str | None
    erratum: bool | None


def derive_table(
    read_file: ReadFile, gcc_commit: str | None, derived_from: str, neighbours: Iterable[str] = ()
) -> RuleTable:
    """Raises `UserError` if `rvtt.md` is missing or damaged, or states no delays."""
    sources = CompilerSources(read_file)
    forms = sources.description(neighbours)
    iterators = Iterators(forms)
    declarations = Declarations(forms, iterators.values())
    patterns = list(expand_patterns(forms, iterators))
    _require_rules(declarations, patterns, forms)

    notes = [
        f"{source.path} is included but missing; any rule in it is not applied"
        for source in sources.record.values()
        if source.status == "missing" and not _FILES_WITHOUT_RULES.search(source.path)
    ]
    masks, scoreboard_notes = _scoreboards(sources.text(NOP_PASS), declarations)
    notes += sources.notes + scoreboard_notes
    if ignored := sorted({name for name in declarations.attributes if name.startswith("xtt_")} - _RULE_ATTRIBUTES):
        notes.append(f"attributes that are not interpreted: {', '.join(ignored)}")
    arches = {}
    for arch in ARCHES:
        reader = _ArchReader(arch, declarations, masks[arch])
        rows = [row for pattern in patterns for row in reader.rows(pattern)] + list(reader.unread_rows(forms))
        arches[arch] = reader.rules(rows, sources.text(OP_TABLE.format(arch=arch)))
    is_per_arch = any(name in declarations.attributes for name in _PER_ARCH_DELAY.values())
    dialect = "per_arch_delay" if is_per_arch else "delay_and_errata"
    return RuleTable(
        FORMAT_VERSION, gcc_commit, derived_from, dialect, tuple(sources.record.values()), arches, tuple(notes)
    )


def _require_rules(declarations: Declarations, patterns: list[Pattern], forms: list[Form]) -> None:
    for form in forms:
        if undeclared := sorted(_rule_attributes_set(form) - declarations.attributes.keys()):
            raise DescriptionError(f"{form.location}: sets {undeclared[0]}, which no file that was read declares")
    if not (_RULE_ATTRIBUTES - {_ERRATA}) & declarations.attributes.keys():
        raise DescriptionError(
            f"rvtt.md declares no {_DELAY} attribute; older compilers keep their delays in a table that is not read"
        )
    if not patterns:
        raise DescriptionError("rvtt.md defines no instruction; is the file cut off?")


def _rule_attributes_set(node: Node) -> set[str]:
    return _RULE_ATTRIBUTES & {attribute_set_by(inner) for inner in walk(node)}


def _scoreboards(nop_pass: str | None, declarations: Declarations) -> tuple[dict[Arch, int | None], list[str]]:
    """For each architecture the errata bits that count (0: no scoreboard; None: unknown), and notes on them."""
    if _ERRATA not in declarations.attributes:
        note = "this compiler has no errata attribute, so a dynamic producer counts as padded before every reader"
        return dict.fromkeys(ARCHES, 0), [note]
    if nop_pass and (masks := errata_masks(nop_pass, declarations.constants)) is not None:
        return {arch: masks[arch] for arch in ARCHES}, []
    members = declarations.attributes[_ERRATA].members
    fallback = 0 if members.keys() & set(ARCHES) else None
    notes = ["the NOP pass is not understood, so the errata enum says where there is a scoreboard"] if nop_pass else []
    return {arch: members.get(arch, fallback) for arch in ARCHES}, notes


class _ArchReader:
    def __init__(self, arch: Arch, declarations: Declarations, errata_mask: int | None) -> None:
        self._arch = arch
        self._declarations = declarations
        self._errata_mask = errata_mask or 0
        self._scoreboard_is_known = errata_mask is not None
        self._delay = _PER_ARCH_DELAY[arch] if _PER_ARCH_DELAY[arch] in declarations.attributes else _DELAY

    def rows(self, pattern: Pattern) -> Iterator[_Row]:
        enabled = Scope(self._arch, self._declarations.constants).enables(pattern.condition)
        if enabled is False:
            return
        values: dict[tuple[str, tuple[int, ...]], list[tuple[str | None, bool | None]]] = defaultdict(list)
        for printed, delay, erratum in self._alternatives(pattern):
            if not (enabled and printed.alone):
                delay, erratum = delay if delay == "none" else None, erratum and None
            mods = pattern_mods(printed.mnemonic, pattern.name, printed.last_operand)
            values[printed.mnemonic, mods].append((delay, erratum))
        for (mnemonic, mods), pairs in values.items():
            # Nothing in a raw instruction says which alternative it would have been, so they have to agree.
            delay, erratum = (column[0] if len(set(column)) == 1 else None for column in zip(*pairs, strict=True))
            yield _Row(mnemonic, mods, pattern.name, pattern.location, delay, erratum)

    def _alternatives(self, pattern: Pattern) -> Iterator[tuple[Printed, str | None, bool | None]]:
        for alternative in range(pattern.alternatives):
            scope = Scope(self._arch, self._declarations.constants, alternative)
            attributes = PatternAttributes(self._declarations, pattern.settings, scope)
            delay, erratum = self._delay_class(attributes), self._is_erratum(attributes)
            printed = printed_instructions(pattern.template, scope)
            if printed is None and not erratum and self._delay_is(_BY_OPERAND, attributes):
                printed = self._named_instruction(pattern)
            elif printed is None:
                printed = self._named_instruction(pattern) or [Printed(ANY_INSTRUCTION, "", alone=False)]
            elif pattern.template == "#":
                printed = self._named_instruction(pattern)
            for instruction in printed:
                yield instruction, delay, erratum

    def _named_instruction(self, pattern: Pattern) -> list[Printed]:
        """For want of a template: the instruction that the pattern is named after, if one of that name exists."""
        name = re.match(r"\*?rvtt_([a-z0-9]+)(_|$)", pattern.name)
        mnemonic = macro_suffix(name[1]) if name else ""
        return [Printed(mnemonic, "")] if mnemonic in builtin_encodings(self._arch) else []

    def _delay_class(self, attributes: PatternAttributes) -> str | None:
        return next((name for name in DELAY_CYCLES if self._delay_is(name, attributes)), None)

    def _delay_is(self, name: str, attributes: PatternAttributes) -> bool:
        value = attributes.value(self._delay)
        return value is not None and self._declarations.attributes[self._delay].members.get(name) == value

    def _is_erratum(self, attributes: PatternAttributes) -> bool | None:
        if not self._errata_mask:
            return False
        value = attributes.value(_ERRATA)
        return None if value is None else bool(value & self._errata_mask)

    def unread_rows(self, forms: list[Form]) -> Iterator[_Row]:
        """Rules that exist but cannot be tied to an instruction."""
        if self._delay not in self._declarations.attributes:
            yield _Row(ANY_INSTRUCTION, ALL_MODS, f"(no {_PER_ARCH_DELAY[self._arch]})", "rvtt.md", None, False)
        if not self._scoreboard_is_known:
            yield _Row(ANY_INSTRUCTION, ALL_MODS, f"({_ERRATA} names no architecture)", "rvtt.md", "none", None)
        for form in forms:
            if not is_pattern(form) and form.code != "define_asm_attributes" and (names := _rule_attributes_set(form)):
                delay = None if self._delay in names else "none"
                erratum = None if _ERRATA in names and self._errata_mask else False
                yield _Row(ANY_INSTRUCTION, ALL_MODS, f"({form.code})", form.location, delay, erratum)

    def rules(self, rows: list[_Row], op_table: str | None) -> ArchRules:
        printed = {row.mnemonic for row in rows} - {ANY_INSTRUCTION}
        encodings = parse_encodings(op_table or "", f"TT_OP_{self._arch.upper()}_")
        has_errata = _ERRATA in self._declarations.attributes
        return ArchRules(
            static=_entries(row for row in rows if row.delay == "static"),
            dynamic=_entries(row for row in rows if row.delay == "dynamic"),
            errata=_entries(row for row in rows if row.erratum) if has_errata else None,
            scoreboard=bool(self._errata_mask),
            unknown_delay=_entries(row for row in rows if row.delay is None),
            unknown_errata=_entries(row for row in rows if row.erratum is None),
            encodings=tuple(encodings[name] for name in sorted(encodings) if name.startswith("SFP") or name in printed),
            undelayed=tuple(sorted(printed - {row.mnemonic for row in rows if row.delay != "none"})),
        )


def _entries(rows: Iterable[_Row]) -> tuple[Entry, ...]:
    """One entry for each instruction, in alphabetical order."""
    by_mnemonic = defaultdict(list)
    for row in rows:
        by_mnemonic[row.mnemonic].append(row)
    entries = []
    for mnemonic, group in sorted(by_mnemonic.items()):
        places = dict.fromkeys((row.pattern, row.location) for row in group)
        mods = tuple(sorted({mod for row in group for mod in row.mods}))
        entries.append(Entry(mnemonic, mods, *zip(*places, strict=True)))
    return tuple(entries)
