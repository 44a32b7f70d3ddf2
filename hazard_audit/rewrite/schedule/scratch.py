"""What free registers allow: other names for short-lived values, and two passes of a row loop at once."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.analysis.cycles.access import DST_ROWS
from hazard_audit.analysis.cycles.tally import Count, Counter
from hazard_audit.analysis.effects import Effects
from hazard_audit.audit.streams import NotFollowedError
from hazard_audit.isa import operands
from hazard_audit.isa.fields import layout
from hazard_audit.rewrite.patch import Splice
from hazard_audit.rewrite.schedule.blocks import Block, joined_access
from hazard_audit.rewrite.schedule.lines import Line, counter_step, literal
from hazard_audit.rewrite.schedule.survey import Survey

Slots = Sequence[Line | None]
_HEAD = re.compile(
    r"for\s*\([\w:\s]+?\b(\w+)\s*=[^;,]*;\s*\1\s*<=?[^;,]*;\s*(?P<step>\1\s*\+\+|\+\+\s*\1)\s*\)\s*\{\s*"
)
_REGISTER_NAME = re.compile(r"((?:\w+::)*p_sfpu::LREG)[0-7]")


class Value(NamedTuple):
    """One that is written whole, and later overwritten whole, while the same lanes are enabled."""

    register: int
    uses: tuple[tuple[int, str], ...]  # the slot and the field; the first writes it


class Fields(NamedTuple):
    """The registers of an instruction, by the name of the field that holds each."""

    reads: tuple[tuple[str, int], ...]
    destination: int | None


def operand_index(block: Block, line: Line, name: str) -> int | None:
    """Of the macro's argument that fills the field, if it is the same on every architecture."""
    indices = set()
    for arch, survey in block.surveys.items():
        shifts = survey.streams.program(arch).encodings[line.mnemonic].shifts
        shift = layout(arch, line.mnemonic).get(name, (None,))[0]
        indices.add(shifts.index(shift) if shift in shifts and len(shifts) == len(line.operands) else None)
    return indices.pop() if len(indices) == 1 else None


def fields_of(block: Block, line: Line) -> Fields | None:
    """None unless it works lane by lane, on registers that are always the same and are each named by an operand."""
    if line.is_nop or line.mnemonic == "INCRWC":
        return Fields((), None)
    found = set()
    for effects in line.every_variant:
        for form in effects.forms:
            roles = operands.roles(effects.arch, form.mnemonic, form.mod)
            names = "".join(roles or "?")
            if not roles or not all(name in "ABCD" and operand_index(block, line, name) is not None for name in names):
                return None
            reads = tuple((name, each) for name in roles.reads if isinstance(each := effects.operand(name), int))
            found.add(Fields(reads, next((each for each in form.writes if isinstance(each, int)), None)))
    if len(found) != 1 or not line.access.is_lane_local:
        return None
    fields = found.pop()
    return fields if {each for each in line.access.writes if isinstance(each, int)} <= {fields.destination} else None


def free_registers(block: Block, declared: Sequence[int]) -> list[int]:
    """Those that no function around the block is seen to use."""
    used = set().union(*(survey.in_use[site] for survey in block.surveys.values() for site in block.sites))
    is_configured = any(survey.configures_lanes for survey in block.surveys.values())
    return [] if is_configured else [each for each in declared if each not in used]


def renamings(block: Block, slots: Slots, free: Sequence[int]) -> dict[Value, int]:
    """Each value in turn gets the free register that has been unused for longest."""
    values, live = [], dict[int, list[tuple[int, str]]]()
    for slot, line in enumerate(slots):
        fields = fields_of(block, line) if line else Fields((), None)
        if fields is None:
            live.clear()
            continue
        for name, register in fields.reads:
            live.get(register, []).append((slot, name))
        if fields.destination is not None and "D" not in dict(fields.reads):
            if fields.destination in live:
                values.append(Value(fields.destination, tuple(live[fields.destination])))
            live[fields.destination] = [(slot, "D")]
    chosen, busy_until = {}, dict.fromkeys(free, -1)
    for value in sorted(values, key=lambda each: each.uses[0]) if free else ():
        register = min(busy_until, key=busy_until.__getitem__)
        if busy_until[register] <= value.uses[0][0]:
            chosen[value], busy_until[register] = register, value.uses[-1][0]
    return chosen


def renamed(block: Block, slots: Slots, chosen: dict[Value, int]) -> list[Line | None]:
    result = list(slots)
    for value, register in chosen.items():
        for slot, name in value.uses:
            if line := result[slot]:
                result[slot] = _with_field(block, line, name, register - value.register, _register_spelling(register))
    return result


def _register_spelling(register: int) -> Callable[[str], str]:
    return lambda old: f"{found[1]}{register}" if (found := _REGISTER_NAME.fullmatch(old)) else str(register)


def _with_field(block: Block, line: Line, name: str, change: int, spell: Callable[[str], str]) -> Line:
    def changed(survey: Survey, effects: Effects) -> Effects:
        word = effects.instruction.word + (change << layout(survey.arch, line.mnemonic)[name][0])
        return survey.machine.decode(replace(effects.instruction, word=word))

    variants = {
        arch: frozenset(changed(block.surveys[arch], each) for each in own) for arch, own in line.variants.items()
    }
    access = joined_access([each for own in variants.values() for each in own], False)
    index = operand_index(block, line, name)
    assert access is not None and index is not None
    return replace(line.with_operand(index, spell(line.operands[index])), variants=variants, access=access)


def double_step(block: Block) -> Splice | None:
    """If the block is the whole body of a loop with an even count of like passes, what halves that count."""
    code, first, last = block.code, block.lines[0], block.lines[-1]
    start = code.bare.rfind("for", 0, code.partners.get(code.previous(code.previous(first.start)), 0))
    head = _HEAD.match(code.bare, max(start, 0))
    if not head or head.end() != code.offset(*first.site[1:3]) or code.bare[code.skip_space(last.end) :][:1] != "}":
        return None
    if re.search(rf"\b{head[1]}\b", code.bare[first.start : last.end]) or block.is_recorded:
        return None
    if any(len(own) > 1 for line in block.lines for own in line.variants.values()):
        return None
    trips = {each for survey in block.surveys.values() for each in _trip_counts(block, survey, code.line(start))}
    if not trips or any(each is None or each % 2 for each in trips):
        return None
    return Splice(code.path, *head.span("step"), f"{head[1]} += 2")


def _trip_counts(block: Block, survey: Survey, line: int) -> set[int | None]:
    key, counter = block.lines[0].site[0], Counter()
    for function in survey.walked:
        if function.file.path == key and function.name == block.function:
            try:
                survey.streams.walk(function, survey.arch, counter, Count())
            except NotFollowedError:
                return {None}
    return {each for at, own in counter.trips.items() if (at.path, at.line) == (key, line) for each in own} or {None}


def doubled(block: Block) -> list[Line | None]:
    """Two passes. Where that is possible, the second names the next row, and the counter moves after both."""
    lines = block.lines
    movers = [line for line in lines if "counter" in line.access.writes]
    step = counter_step(movers[0]) if len(movers) == 1 else None
    if not step or step % 2:
        return [*lines, *lines]
    at = lines.index(movers[0])
    accesses = [line for line in lines if line.access.rows]
    fits = all(isinstance(row, int) and row + step < DST_ROWS for line in accesses for row in line.access.rows)
    if (
        not fits
        or any(line in accesses for line in lines[at:])
        or None in (operand_index(block, each, "dst") for each in accesses)
    ):
        return [*lines, *lines]

    def spell(old: str) -> str:
        if (number := literal(old)) is not None:
            return str(number + step)
        return f"{old} + {step}" if re.fullmatch(r"[\w:+*\s]+", old) else f"({old}) + {step}"

    second = [_with_field(block, line, "dst", step, spell) if line in accesses else line for line in lines]
    return [*lines[:at], None, *lines[at + 1 :], *second[:at], movers[0], *second[at:]]
