"""The MOP expander, as a routine. Source: tt-isa-documentation, Wormhole MOPExpander.md at 585749d."""

from collections.abc import Sequence

from hazard_audit.analysis.conditions import TRUE, less
from hazard_audit.analysis.stream import Block, Call, Instruction, Op, Routine
from hazard_audit.analysis.terms import Integer, add
from hazard_audit.isa.arch import Arch

_Config = Sequence[Integer | Instruction | None]


class _UnknownWordError(Exception):
    pass


def expand(arch: Arch, mop: Instruction, config: _Config) -> Routine | None:
    """None if the expansion depends on a configuration word that is not known."""
    try:
        template = mop.field(23, 1)
        if template == 1:
            return _double_loop(arch, mop, config)
        return _masked_loop(arch, mop, config) if template == 0 else None
    except _UnknownWordError:
        return None


def _word(config: _Config, index: int) -> Instruction:
    value = config[index]
    if not isinstance(value, Instruction) or value.mnemonic == "MOP":
        raise _UnknownWordError
    return value


def _number(config: _Config, index: int) -> Integer:
    value = config[index]
    if value is None or isinstance(value, Instruction):
        raise _UnknownWordError
    return value & 127 if isinstance(value, int) else value


def _unless_nop(config: _Config, index: int) -> list[Op]:
    word = _word(config, index)
    return [] if word.mnemonic == "NOP" else [word]


def _repeat(ops: list[Op], times: Integer) -> list[Op]:
    body = Routine([Block(ops)])
    if isinstance(times, int):
        return [Call(body, times=times)] if times > 0 else []
    some, several = less(0, times), less(1, times)
    loop = [Block([], [(some, 1), (~some, 2)]), Block([Call(body)], [(several, 1), (TRUE, 2)]), Block()]
    return [Call(Routine(loop))]


def _either(count: Integer, if_some: list[Op], if_none: list[Op]) -> list[Op]:
    some = less(0, count)
    arms = [Block([], [(some, 1), (~some, 2)]), Block(if_some, [(TRUE, 3)]), Block(if_none, [(TRUE, 3)]), Block()]
    return [Call(Routine(arms))]


def _double_loop(arch: Arch, mop: Instruction, config: _Config) -> Routine:
    outer, inner = _number(config, 0), _number(config, 1)
    if arch != "wh" and (mop.unknown or mop.word & 0x3FFFFF):
        raise _UnknownWordError  # the word overrides the loop counts, in a layout that no page gives
    start, end = _unless_nop(config, 2), _unless_nop(config, 3)
    if end:
        end += _unless_nop(config, 4)
    first, second = _word(config, 5), _unless_nop(config, 6)

    def outer_round(last: Instruction) -> list[Op]:
        passes = [*_repeat([first, *second], add(inner, -1)), *([first] if second else []), last]
        return [*start, *_either(inner, passes, []), *end]

    rounds = [*_repeat(outer_round(_word(config, 8)), add(outer, -1)), *outer_round(_word(config, 7))]
    return Routine([Block(_either(outer, rounds, []))])


def _masked_loop(arch: Arch, mop: Instruction, config: _Config) -> Routine:
    flags = _number(config, 1)
    if arch == "qsr" or not isinstance(flags, int):
        raise _UnknownWordError
    issue: list[Op] = [_word(config, index) for index in (3, *((4, 5, 6) if flags & 2 else ()), *((2,) * (flags & 1)))]
    rounds, mask = add(mop.field(16, 7), 1), mop.field(0, 16)
    if mask == 0 and not (isinstance(rounds, int) and rounds > 16):
        return Routine([Block([*issue, *_repeat(issue, add(rounds, -1))])])
    skip: list[Op] = [_word(config, index) for index in (7, *((8,) * (flags & 1)))]
    arms = [Block([], [(TRUE, 1), (TRUE, 2)]), Block(issue, [(TRUE, 3)]), Block(skip, [(TRUE, 3)]), Block()]
    any_round: list[Op] = [Call(Routine(arms))]
    if isinstance(mask, int) and isinstance(rounds, int):
        # The upper half of the mask comes from MOP_CFG, which is not followed.
        known = [op for bit in range(min(rounds, 16)) for op in (skip if mask >> bit & 1 else issue)]
        return Routine([Block([*known, *_repeat(any_round, rounds - 16)])])
    return Routine([Block([*any_round, *_repeat(any_round, add(rounds, -1))])])
