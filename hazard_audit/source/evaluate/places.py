"""From an object, an array or a pointer to the place of a part of it, or of what it leads to."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, less
from hazard_audit.analysis.terms import Term, derive
from hazard_audit.isa.config_words import CONFIG_BASE, state_words
from hazard_audit.isa.ports import MOP_ADDRESS, PORT, QUASAR_PORT
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import plain
from hazard_audit.source.evaluate.classes import as_class, field_type
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.unknowns import DEEPEST_MEMBER, unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    ANYWHERE,
    MOST_OPTIONS,
    VIEW,
    Argument,
    Array,
    Cell,
    Choice,
    Device,
    Outside,
    Place,
    Pointer,
    Record,
    Spelled,
    Temporary,
    TypeName,
    Value,
    Vector,
    symbols_in,
)
from hazard_audit.source.evaluate.variables import is_constant

_PORTS_SIZE, _MOP_WORDS = 0x30000, 9


def device_at(frame: Frame, address: int) -> Device | None:
    if address == PORT or (address == QUASAR_PORT and frame.program.arch == "qsr"):
        return Device("instrn_buffer")
    arch = frame.program.arch
    word, rest = divmod(address - MOP_ADDRESS[arch], 4)
    if 0 <= address - CONFIG_BASE[arch] < 8 * state_words(arch):
        return Device("config", (address - CONFIG_BASE[arch]) // 4)
    return Device("mop_cfg", word) if 0 <= word < _MOP_WORDS and not rest else None


def is_near_the_port(frame: Frame, address: int) -> bool:
    """The port takes up a range of addresses, and other threads' ports follow it."""
    return frame.program.arch != "qsr" and PORT <= address < PORT + _PORTS_SIZE


def as_place(argument: Argument, of_type: TypeName = ANY_TYPE) -> Place:
    if type(argument) is Place:
        return argument
    return Place(Temporary(argument.layout.type if type(argument) is Record and not of_type.of else of_type, argument))


def view(value: Value, of_type: TypeName, *behind: Argument) -> Argument:
    """Stands for some part of these places. A write to it leaves them all unknown."""
    places = tuple(each for each in behind if type(each) is Place and not is_constant(each.cell))
    return Place(Outside(places[0].cell.name, of_type, value, VIEW, None, places)) if places else value


def one_place(frame: Frame, either: Argument) -> Argument:
    """For a choice that may have places in it."""
    places = [each for _, each in either.options if type(each) is Place] if type(either) is Choice else []
    if not places:
        return either
    value = frame.chosen([(when, frame.value_of(each)) for when, each in arithmetic.options_of(either)])
    return view(value, frame.type_at(places[0]), *places)


def address_of(frame: Frame, place: Place) -> Value:
    cell = place.cell
    if type(cell) is Outside and cell.reach in (VIEW, ANYWHERE):
        frame.expose(*cell.behind)
        if not cell.key or place.path:
            return frame.unknown()
        pointer: Value = cell.key[0]
        index: Value = cell.key[1]
        return pointer if index == 0 else moved(frame, pointer, index) if type(pointer) is Device else frame.unknown()
    frame.expose(place)
    return Pointer(place)


def pointer_to_start(frame: Frame, array: Argument) -> Value:
    """What an array decays to."""
    return address_of(
        frame, (array if type(array) is Place else Place(Cell("", replace(ANY_TYPE, const=True), array))).part(0)
    )


def moved(frame: Frame, pointer: Pointer | Device, by: Value | None) -> Value:
    if type(pointer) is Pointer:
        return pointer.moved(by)
    assert type(pointer) is Device
    offset = None if by is None else arithmetic.binary("+", pointer.offset, by)
    return Device(pointer.kind, offset if isinstance(offset, (int, Term)) else frame.unknown())


def in_memory(frame: Frame, pointer: Value, index: Value, of_type: TypeName) -> Place:
    text = (
        (f"({pointer})[{index}]" if " " in str(pointer) else f"{pointer}[{index}]")[:80]
        if type(pointer) is Term and type(index) in (int, Term)
        else "memory"
    )
    read = partial(
        unknown_of, frame, of_type, text, frame.vague if type(pointer) is Spelled else None, depth=DEEPEST_MEMBER
    )
    if type(pointer) is Device:
        value = read() if pointer.kind in ("config", "registers") else 0
        of_type = replace(of_type, volatile=True)
    else:
        value = frame.read_memory((pointer, index, plain(of_type)), read)
    return Place(Outside(text, replace(of_type, reference=0), value, ANYWHERE, (pointer, index)))


def element(frame: Frame, owner: Argument, index: Value, of_type: TypeName | None = None) -> Argument | None:
    """`owner[index]`. None if it lies in memory, and its type is needed but not given."""
    value = frame.value_of(owner)
    if type(value) is Pointer:
        place = frame.current(value.place)
        start = place.path[-1] if place.path else None
        if index == 0 and None not in place.path:
            return place
        owner, value = place.whole, frame.load(place.whole)
        if type(value) is not Array:
            return view(unknown_of(frame, frame.type_at(place), "an element"), frame.type_at(place), owner)
        index = frame.unknown() if start is None else frame.or_unknown(arithmetic.binary("+", start, index))
    if type(value) is Array:
        if type(index) is int and 0 <= index < len(value.items):
            return owner.part(index) if type(owner) is Place else value.items[index]
        of_type = frame.type_at(owner.part(0)) if type(owner) is Place else ANY_TYPE
        return view(_look_up(frame, value.items, index), of_type, owner)
    if type(value) is Choice and any(isinstance(each, (Array, Pointer)) for _, each in value.options):
        parts = [(when, element(frame, each, index, of_type or ANY_TYPE) or 0) for when, each in value.options]
        places = [each for _, each in parts if type(each) is Place]
        read = frame.chosen([(when, frame.value_of(each)) for when, each in parts])
        return view(read, frame.type_at(places[0]) if places else ANY_TYPE, *places, *[owner][len(places) :])
    if of_type is None:
        return None
    if type(owner) is Place and frame.type_at(owner).name in ("[]", "array"):
        make = frame.lost if any(each.vague for each in symbols_in([value])) else None
        read = frame.read_memory((value, index), partial(unknown_of, frame, of_type, f"{owner.cell.name}[]", make))
        return view(frame.scrambled(read, of_type) if of_type.volatile else read, of_type, owner)
    return in_memory(frame, (device_at(frame, value) if type(value) is int else None) or value, index, of_type)


def _look_up(frame: Frame, table: tuple[Value, ...], index: Value) -> Value:
    """An index out of range is undefined behaviour, so the first and last entries may stand for it."""
    if any(type(item) is Vector for item in table):
        return Vector()
    if type(index) is Choice:
        return frame.chosen([(when, _look_up(frame, table, each)) for when, each in index.options])
    if type(index) is int and 0 <= index < len(table):
        return table[index]
    if type(index) is not Term or not table:
        return frame.scrambled(table[0], ANY_TYPE) if table else frame.unknown()
    starts = [at for at, item in enumerate(table) if not at or item != table[at - 1]]
    if len(starts) > MOST_OPTIONS:
        return frame.scrambled(table[0], ANY_TYPE) if type(table[0]) is Record else frame.any_of_these(list(table))
    below = [FALSE, *(less(index, at) for at in starts[1:]), TRUE]
    return frame.chosen([(below[rank + 1] & ~below[rank], table[at]) for rank, at in enumerate(starts)])


def field_of(frame: Frame, holder: Argument, name: str, declared_in: TypeName | None) -> Argument:
    """A field of the object, which belongs to that class."""
    record = frame.value_of(holder)
    if type(record) is Record and declared_in and record.layout.type != declared_in:
        if based := as_class(frame, as_place(holder), declared_in):
            holder, record = based, frame.load(based)
        else:
            record = record.items[0] if not record.layout.is_followed else frame.unknown()
    if type(record) is Record and name in record.layout.names:
        index = record.layout.names.index(name)
        of_type, item = record.layout.types[index], record.items[index]
        if not of_type.reference:
            return holder.part(index) if type(holder) is Place else item
        item = one_place(frame, item)
        return frame.current(item) if type(item) is Place else in_memory(frame, item, 0, of_type)
    of_type = field_type(frame, declared_in, name) if declared_in else ANY_TYPE
    identity = record.items[0] if type(record) is Record and not record.layout.is_followed else record
    if of_type.reference:
        return in_memory(frame, frame.unknown(name), 0, of_type)
    if type(identity) is not Term or of_type.volatile:
        return view(unknown_of(frame, of_type, name), of_type, holder)

    def part(text: str, low: int, high: int) -> Term:
        return derive(f"{{}}.{text}", [identity], low, high)

    return view(unknown_of(frame, of_type, name, part), of_type, holder)
