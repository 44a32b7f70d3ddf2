"""The instruction stream that every front end produces: routines of blocks, with conditions on the edges."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal

from msgspec import Struct, field

from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.terms import Atom, Integer, Term, add, derive
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.fields import layout


class UnknownField(Struct, frozen=True):
    shift: int
    width: int
    value: Term


class Fault(Struct, frozen=True):
    """A rule that one instruction breaks by itself. With a `doubt`, which is a reason code, it only may."""

    rule: str
    detail: str
    doubt: str | None = None
    fix: str | None = None  # where it is more exact than the rule's


class Instruction(Struct, frozen=True, cache_hash=True):
    """One Tensix word, or one of `isa.units.EVENTS`. Its `unknown` fields are zero in `word`."""

    mnemonic: str
    word: int
    location: Location
    unknown: tuple[UnknownField, ...] = ()
    pushed: bool = False  # stored to the instruction buffer at run time, not inline in the RISC-V code
    expanded: bool = False  # emitted by the MOP expander, which leaves no bubble before it
    stale: bool = False  # issued in an earlier pass of a loop
    faults: tuple[Fault, ...] = ()  # those that only its source shows
    names_minus_one: bool = False  # an operand is written as `LCONST_neg1`
    declared: int = 0  # mask of the LRegs that its function names to the compiler, through `l_reg`
    has_body: bool = False  # a recording whose end the source marks
    is_restricted: bool = False  # a recording whose length hangs on arguments that may not take every value

    def operand(self, arch: Arch, name: str) -> Integer:
        """By its name in `isa/fields.py`."""
        shift, width = layout(arch, self.mnemonic)[name]
        for part in self.unknown:
            if part.shift < shift + width and shift < part.shift + part.width:
                if part.shift == shift and not any(factor % (1 << width) for _, factor in part.value.parts):
                    return ((self.word >> shift) + part.value.constant) % (1 << width)
                # An unknown operand is taken to fit its field.
                if part.shift == shift and width >= min(part.width, 4):
                    return add(part.value, (self.word >> shift) % (1 << width))
                operands: list[Integer] = [part.value, part.shift, self.word >> shift, width]
                return derive(f"bits {shift}+ of {{}}", operands, 0, (1 << width) - 1)
        return (self.word >> shift) & ((1 << width) - 1)


class Opaque(Struct, frozen=True):
    """Code that may issue anything, or nothing. `reason_code` is a key of `isa.catalog.REASONS`."""

    reason_code: str
    detail: str
    location: Location
    is_site: bool = False  # it is itself an instruction, of unknown kind
    may_prepare: bool = False  # it stands for code in the checkout, which may record or configure
    is_implicit: bool = False  # it stands for a constructor, an operator or the like, which the source does not name


class Compiled(Struct, frozen=True):
    """An sfpi expression. It may issue nothing, so it is no padding. `reads` are the LRegs it took from `l_reg`."""

    location: Location
    reads: tuple[Integer, ...] = ()
    # Only in a kernel's stream, where `reads` also holds the constant registers:
    constant: tuple[int, Integer] | None = None  # one that is assigned, and its bits
    modifier: int | None = None  # the address modifier that a `dst_reg` access names


class Handover(Struct, frozen=True):
    """An `l_reg` write of what `producer`, a compiled multiply-add, has just computed."""

    producer: Instruction
    certain: bool


class MopWrite(Struct, frozen=True):
    """A store to one of the nine MOP configuration words. An index of None may be any of them."""

    index: int | None
    value: Integer | Instruction
    location: Location


class Forget(Struct, frozen=True):
    """These symbols take new values from here on. `counter`, if given, merely goes up by one."""

    symbols: frozenset[Atom]
    counter: Atom | None = None


class LoopMark(Struct, frozen=True):
    """Only in a stream that is made for counting. An `any` pass stands for all the rest, however many they are."""

    kind: Literal["pass", "any", "end", "repeated"]  # `repeated` opens a routine that a call runs several times
    location: Location


class Passes(Struct, frozen=True):
    """Only in a kernel's stream. A loop's test is on `symbols`, and the path goes on only where `given` holds.

    `none` is on the path that skips the loop, and `end` follows such a loop.
    """

    kind: Literal["none", "test", "end"]
    symbols: frozenset[Atom] = frozenset()
    given: Condition = TRUE


class Call(Struct, frozen=True):
    routine: "Routine"
    location: Location | None = None  # None for a loop body
    times: int = 1


class Deferred(Struct, eq=False):
    """A call that is evaluated only if the analysis needs it. `resolve` also gives a token to report it by."""

    resolve: Callable[[], "tuple[Routine | None, Hashable]"]
    location: Location
    caller: Hashable
    functions: frozenset[Hashable]  # the callee, and those passed to it
    use: object = None  # a `kernels.calls.Use`, where a kernel calls the library


Op = Instruction | Opaque | Compiled | Handover | MopWrite | Forget | LoopMark | Passes | Call | Deferred


class Block(Struct, eq=False):
    """`edges` lead to blocks by index. Several may be open at once; with none open the path ends without returning."""

    ops: list[Op] = field(default_factory=list)
    edges: list[tuple[Condition, int]] = field(default_factory=list)


class Preparation(Struct, frozen=True):
    """A routine that may have run earlier and left recordings or configuration behind."""

    routine: "Routine"
    own_symbols: frozenset[Atom] = frozenset()  # its arguments that have no counterpart in the routine prepared for
    shared_symbols: frozenset[Atom] = frozenset()
    rank: int = 0  # those of a lower rank, if any of them fits, rule out the others


class Routine(Struct, eq=False):
    """Runs from the first block and returns from the last. Only a deferred call may lead back to it.

    `preparations` are consulted only when the routine uses a recording or configuration that its path did not make.
    """

    blocks: list[Block]
    preparations: Callable[[], Sequence[Preparation]] | None = None
    origin: Hashable = None  # the function that it was made from
