"""What is known of the registers and the stack at one point, and how several such states become one."""

from collections.abc import Hashable, Sequence

from msgspec import Struct, field

from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.terms import Atom, Integer, Term, add, scale, subtract, symbols_of, term_of
from hazard_audit.assembly.riscv_text import REGISTER_NAMES
from hazard_audit.assembly.values import SIGN, any_among, any_value, cases_of, signed, wrap

STACK = Atom("sp", 0x00100000, 0xFFF00000)  # far enough from both ends that addresses in a frame never wrap
MOST_CASES = 16
_FEWEST_STEPS = 256  # a value that would wrap around sooner is no counter

Slot = tuple[int, int]  # offset from `STACK`, and size
Place = int | Slot  # a register or a stack slot


def stack_offset(address: Integer) -> int | None:
    return address.constant if isinstance(address, Term) and address.parts == ((STACK, 1),) else None


def points_to_stack(value: Integer) -> bool:
    return isinstance(value, Term) and STACK in symbols_of([value])


class State(Struct, eq=False):
    """A place that is missing holds an unknown value."""

    registers: dict[int, Integer]
    slots: dict[Slot, Integer] = field(default_factory=dict)
    exposed: bool = False  # a pointer to the stack may be anywhere, so unknown stores and calls can change the slots
    guard: Condition = TRUE  # the test that led here, which bounds the index into a table

    def key(self) -> Hashable:
        return frozenset(self.registers.items()), frozenset(self.slots.items()), self.exposed, self.guard

    def keeping(self, live: int, guard: Condition = TRUE) -> "State":
        registers = {number: value for number, value in self.registers.items() if live >> number & 1}
        return State(registers, dict(self.slots), self.exposed, guard)

    def get(self, place: Place) -> Integer | None:
        return self.registers.get(place) if isinstance(place, int) else self.slots.get(place)

    def put(self, place: Place, value: Integer) -> None:
        if isinstance(place, int):
            self.registers[place] = value
        else:
            self.slots[place] = value

    def places(self) -> list[Place]:
        return [*self.registers, *self.slots]


class Variable(Struct, frozen=True):
    """A place whose value differs from one arrival to the next. With a `stride`, it is `start + symbol * stride`."""

    symbol: Atom
    start: Integer = 0
    stride: int | None = None

    @property
    def value(self) -> Integer:
        return wrap(add(self.start, scale(term_of(self.symbol), self.stride or 1)))

    def admits(self, value: Integer | None) -> bool:
        if self.stride:
            steps = (_step(each, value) for each in (self.start, self.value))
            return any(step is not None and step % self.stride == 0 and step // self.stride >= 0 for step in steps)
        return not self.symbol.values or _constants([value]) <= set(self.symbol.values)


class Merged(Struct, frozen=True):
    """A state that stands for several."""

    state: State
    variables: dict[Place, Variable]

    def covers(self, other: State) -> bool:
        if (_may_expose(other, self.state) and not self.state.exposed) or self.state.guard not in (TRUE, other.guard):
            return False
        return all(
            self.variables[place].admits(other.get(place))
            if place in self.variables
            else self.state.get(place) == other.get(place)
            for place in self.state.places()
        )


def _may_expose(state: State, merged: State) -> bool:
    """Whether merging loses track of a pointer to the stack."""
    return state.exposed or any(
        value != merged.registers.get(number) and points_to_stack(value) for number, value in state.registers.items()
    )


def _step(before: Integer, after: Integer | None) -> int | None:
    difference = None if after is None else wrap(subtract(after, before))
    return signed(difference) if isinstance(difference, int) else None


def _constants(values: Sequence[Integer | None]) -> set[int | None]:
    """None stands for anything that is not one of a few constants."""
    constants: set[int | None] = set()
    for value in values:
        cases = None if value is None else cases_of(value)
        constants.update([constant for _, constant in cases] if cases else [None])
    return constants


def _name(place: Place) -> str:
    return REGISTER_NAMES[place] if isinstance(place, int) else f"the stack word at {place[0]}"


def _variable(place: Place, values: Sequence[Integer | None]) -> Variable:
    constants = _constants(values)
    if None in constants or not 1 < len(constants) <= MOST_CASES:
        return Variable(any_value(_name(place)))
    return Variable(any_among(_name(place), {each for each in constants if each is not None}))


def _counter(place: Place, start: Integer, values: Sequence[Integer | None]) -> Variable | None:
    """Counters are taken not to wrap around."""
    steps = {_step(start, value) for value in values} - {0}
    stride = steps.pop()
    if steps or not stride:
        return None
    used = max(signed(start) * (1 if stride > 0 else -1), 0) if isinstance(start, int) else 0
    # The last step is left for the increment that follows.
    last = (SIGN - 1 - used) // abs(stride) - 1
    return Variable(Atom(f"steps of {_name(place)}", 0, last), start, stride) if last > _FEWEST_STEPS else None


def merge(first: Merged, others: Sequence[State], in_loop: bool) -> Merged:
    """In a loop, a place only ever moves from constant to counter to unknown, so that merging ends."""
    merged = Merged(State({}), {})
    for place in first.state.places():
        value, values = first.state.get(place), [state.get(place) for state in others]
        old = first.variables.get(place)
        if value is None:
            continue
        if old is None and all(each == value for each in values):
            merged.state.put(place, value)
            continue
        if not in_loop:
            variable = _variable(place, [value, *values])
        elif old is None:
            variable = _counter(place, value, values) or Variable(any_value(_name(place)))
        elif old.stride and all(map(old.admits, values)):
            variable = Variable(Atom(old.symbol.text, old.symbol.low, old.symbol.high), old.start, old.stride)
        else:
            variable = Variable(any_value(_name(place)))
        merged.variables[place] = variable
        merged.state.put(place, variable.value)
    merged.state.exposed = any(_may_expose(state, merged.state) for state in (first.state, *others))
    return merged
