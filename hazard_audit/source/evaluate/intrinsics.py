"""Functions that are known without a definition: the replay API, inline assembly, sfpi's and the standard library's."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.analysis.terms import Term, derive
from hazard_audit.isa import units
from hazard_audit.source.evaluate import arithmetic, core_events, inline_assembly, sfpi, words
from hazard_audit.source.evaluate.builtin_types import BOOL, INT, constant, decayed, is_enumeration, plain, vector_named
from hazard_audit.source.evaluate.conversions import convert, referring_to
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.invocation import invoke_unseen, types_of
from hazard_audit.source.evaluate.objects import construct
from hazard_audit.source.evaluate.places import address_of, element, view
from hazard_audit.source.evaluate.static_types import argument_type, exact
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    Argument,
    Arguments,
    Array,
    Callee,
    Closure,
    Device,
    Place,
    Pointer,
    Record,
    Spelled,
    TypeName,
    Value,
    Vector,
    choose,
    parts_of,
    symbols_in,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function

_UNCHANGED = ("forward", "move", "to_underlying", "as_const", "__builtin_expect")
_PURE = re.compile(
    r"(__builtin_)?(f?abs[fl]?|min|max|clamp|memcmp|strlen|gcd|lcm|popcount|count[lr]_\w+|bit_\w+|has_single_bit|is\w+"
    r"|(log\w*|exp\w*|sqrt|pow|floor|ceil|round|trunc|[ct][lt]z\w*|ffs|parity|bswap\d+|inf|nan|copysign|lowest|epsilon)f?)"
)
_VECTOR_CASTS = ("reinterpret", "as")


class Use(Struct):
    """One call of an intrinsic. `call` invokes a callable argument."""

    frame: Frame
    name: str
    templates: Sequence[Value]
    values: Sequence[Value]
    arguments: Arguments
    line: int
    call: Callable[[Argument, Sequence[Argument]], Argument]


def _replay_word(use: Use, start: Value, length: Value, executes: Value = 0, loads: int = 0, last: Value = 0) -> Value:
    frame = use.frame
    encoding = frame.program.encodings.get("REPLAY")
    if encoding is None:
        return frame.unknown()
    by_shift = {14: start, 4: length, 3: last, 1: convert(frame, executes, BOOL, use.line), 0: loads}
    location = frame.location(use.line, "REPLAY")
    return words.encode(frame, encoding, [by_shift.get(shift, 0) for shift in encoding.shifts], location)


def _issue_replay(use: Use, word: Value) -> Value:
    return words.issue(use.frame, word, use.line, pushed=False)


def _record(use: Use) -> Value:
    start, length, *_ = (*use.values, use.frame.unknown(), use.frame.unknown())
    return _issue_replay(use, _replay_word(use, start, length, use.templates[0] if use.templates else 0, loads=1))


def _replay_insn(use: Use) -> Value:
    start, length, *_ = (*use.values, use.frame.unknown(), use.frame.unknown())
    return _replay_word(use, start, length)


def _is_restricted(frame: Frame, value: Value) -> bool:
    """Whether it hangs on several run-time numbers, or on one that an assertion names. Assertions are compiled out."""
    symbols = symbols_in([value])
    names = {symbol.text for symbol in symbols}
    fixed = {each.name for each in frame.entity.template_parameters}
    if sum(each.high - each.low > 1 and each.text not in fixed for each in symbols) > 1:
        return True
    asserted = b" ".join(re.findall(rb'ASSERT\s*\([^;"]*', frame.entity.written)) if names else b""
    return not names.isdisjoint(re.findall(r"\w+", asserted.decode("latin-1")))


def _load_replay_buf(use: Use) -> Value:
    """Its forms differ in whether start, length, execute, mutex and last are template or function arguments."""
    values = use.values
    position = next(
        (at for at, each in enumerate(values) if isinstance(each, (Closure, Callee))), min(len(values) - 1, 2)
    )
    if position < 0:
        return 0
    settings = [*values[:position], *use.templates] if position else list(use.templates)
    if len(settings) < 2:
        settings = [use.frame.unknown(), use.frame.unknown()]
    start, length, executes, _, last, *_ = (*settings, 0, 0, 0)
    if position or length != 0:
        word = _replay_word(use, start, length, executes, 1, last)
        _issue_replay(use, words.marked(word, has_body=True, is_restricted=_is_restricted(use.frame, length)))
        use.call(values[position], use.arguments.values[position + 1 :])
        core_events.note(use.frame, units.BODY_END, use.line)
    return 0


def _issue_built_in(use: Use) -> Value:
    """Its forms are `(port, word)`, `(port, is_static, word)`, and `(port, word, ...)` with three masks."""
    values = use.values
    is_second = len(values) in (2, 5)
    word = values[1] if is_second else values[2] if len(values) == 3 else use.frame.unknown()
    return words.issue(use.frame, word, use.line, pushed=True)


def _configure_mop(use: Use) -> Value:
    first, *stored = use.values
    for index, value in enumerate(stored, first if isinstance(first, int) else 0):
        words.configure_mop(use.frame, index, value, use.line)
    return 0


def _compiled(mnemonic: str) -> Callable[[Use], Value]:
    def issue(use: Use) -> Value:
        sfpi.issue(use.frame, mnemonic, use.line)
        return 0

    return issue


def _extreme(use: Use) -> Argument:
    frame, arguments = use.frame, use.arguments
    if len(use.values) != 2 or any(isinstance(each, (Record, Closure, Callee)) for each in use.values):
        return _standard_call(use)
    of_type = (
        use.templates[0] if use.templates and type(use.templates[0]) is TypeName else argument_type(frame, arguments, 0)
    )
    if is_enumeration(of_type) and "<" in frame.program.additions.enumeration_operators:
        return invoke_unseen(frame, use.name, arguments, why="is not looked into")
    left, right = (
        exact(frame, frame.value_of(convert(frame, each, plain(of_type), use.line)), nodes.Known(0, of_type))
        for each in use.values
    )
    is_less = frame.truth(frame.or_unknown(arithmetic.binary("<", left, right)))
    frame.result_type = plain(of_type)
    chosen = choose([(is_less, left), (~is_less, right)] if use.name == "min" else [(is_less, right), (~is_less, left)])
    return view(frame.or_unknown(chosen), constant(frame.result_type), *arguments.values)  # it gives a reference


def is_constant_to_the_compiler(frame: Frame, call: nodes.Invoke) -> Value:
    """`__builtin_constant_p`, which does not evaluate its operand. For all but a literal, the optimiser decides."""
    frame.result_type = INT
    return 1 if all(type(each) is nodes.Number for each in call.arguments) else arithmetic.as_boolean(frame.perhaps())


def _make_tuple(use: Use) -> Argument:
    types = tuple(map(decayed, types_of(use.frame, use.arguments)))
    of_type = TypeName(use.name.removeprefix("make_"), arguments=types)
    made = construct(use.frame, of_type, use.arguments)
    use.frame.result_type = of_type
    return made


def _unreachable(use: Use) -> Value:
    use.frame.assume(FALSE)
    return 0


def _bits_of(use: Use) -> Value:
    value, to = use.values[0] if use.values else use.frame.unknown(), use.templates[0] if use.templates else None
    number = arithmetic.as_integer(value)
    if type(to) is TypeName and to.span:
        use.frame.result_type = to
        if type(value) is not Spelled and number is not None:
            return convert(use.frame, value, to, use.line)
    if number is None:
        return value if type(value) is Vector else use.frame.vague()
    return (
        derive("the bits of {}", [number], 0, (1 << 32) - 1)
        if type(value) is Spelled
        else Spelled("the float with the bits {}", (number,))
    )


def _wait_for_coprocessor(use: Use) -> Value:
    use.frame.memory_may_change()
    return core_events.note(use.frame, units.CORE_SYNC, use.line)


def _read_semaphore(use: Use) -> Value:
    """Only a loop on it makes the core wait, so in a function with no loop it counts for nothing."""
    if re.search(rb"\b(?:while|for|goto)\b", use.frame.entity.tree.text or b""):
        core_events.note(use.frame, units.CORE_SYNC, use.line)
    return use.frame.unknown("semaphore_read()", 0, 15)


def _modify_field(use: Use) -> Value:
    return core_events.modify_field(use.frame, tuple(use.templates), use.values[0] if use.values else 0, use.line)


_CORE: dict[str, Callable[[Use], Value]] = {
    "get_cfg_pointer": lambda use: Device("config"),
    "cfg_reg_rmw_tensix": _modify_field,
    "tensix_sync": _wait_for_coprocessor,
    "semaphore_read": _read_semaphore,
}

# These win over the tree's definitions, so that a recording is located where it is written.
OVERRIDES: dict[tuple[str, ...], Callable[[Use], Argument]] = {
    **{(*scope, name): run for name, run in _CORE.items() for scope in ((), ("ckernel",))},
    ("lltt", "record"): _record,
    ("ExecBool",): lambda use: use.values[0] if use.values else 0,
    ("lltt", "replay"): lambda use: _issue_replay(use, _replay_insn(use)),
    ("lltt", "replay_insn"): _replay_insn,
    ("load_replay_buf",): _load_replay_buf,
    ("ckernel", "load_replay_buf"): _load_replay_buf,
    ("__issue_inline",): lambda use: words.issue(
        use.frame, use.values[0] if use.values else Array(()), use.line, False
    ),
    ("__issue_pushed",): lambda use: words.issue(use.frame, use.values[0] if use.values else Array(()), use.line, True),
    ("__builtin_rvtt_ttinsn",): _issue_built_in,
    ("__assembly",): lambda use: inline_assembly.run(use.frame, use.values, use.line),
    ("__configure_mop",): _configure_mop,
    ("__bits_of",): _bits_of,
    ("__zeroed",): lambda use: Array(()),
    ("__sfpi_predicate",): _compiled("SFPCOMPC"),
    ("__builtin_rvtt_sfpnop",): _compiled("SFPNOP"),
    ("__builtin_rvtt_ttincrwc",): _compiled("INCRWC"),
    ("__builtin_unreachable",): _unreachable,
    ("std", "is_constant_evaluated"): lambda use: arithmetic.as_boolean(use.frame.perhaps()),
    ("std", "unreachable"): _unreachable,
    ("std", "min"): _extreme,
    ("std", "max"): _extreme,
    ("std", "bit_cast"): _bits_of,
    ("std", "size"): lambda use: (
        len(use.values[0].items) if use.values and isinstance(use.values[0], Array) else use.frame.unknown()
    ),
    ("std", "invoke"): lambda use: use.call(use.arguments.values[0], use.arguments.values[1:]) if use.values else 0,
    ("std", "make_pair"): _make_tuple,
    ("std", "make_tuple"): _make_tuple,
}

# All that the tree's definitions of these may issue.
_MODELLED = {**dict.fromkeys(_CORE, ""), "cfg_reg_rmw_tensix": "RMWCIB", "load_replay_buf": "REPLAY"}
_WAITING = ("tensix_sync", "semaphore_read")
_MAY_WAIT = re.compile(rb"(?i)pc_buf")  # the only addresses at which the core waits for the coprocessor
_RECORDS = re.compile(rb"\brecord\b|_REPLAY\$")


def is_as_modelled(frame: Frame, name: nodes.Name) -> bool:
    """False if the tree defines it to do something else."""
    usual, user = _MODELLED.get(name.parts[-1]), frame.entity
    found = () if usual is None else frame.program.meanings.entities(user, name)
    defined = [each for each in found if isinstance(each, Function) and each.is_defined]
    if usual == "REPLAY" and defined and not any(_RECORDS.search(each.text) for each in defined):
        return False
    if name.parts[-1] in _WAITING and not all(_MAY_WAIT.search(each.body_text) for each in defined):
        return False
    return all(mark.mnemonic.rstrip("0123") == usual for each in defined for mark in each.sites)


_C_LIBRARY = frozenset({"memcpy", "memset", "memmove", "memcmp", "abs", "fabs", "fabsf", "min", "max", "strlen"})


def library_call(use: Use, parts: tuple[str, ...]) -> Argument | None:
    """For a function with no definition in sight. None if it is not a library's."""
    frame, name, values, arguments = use.frame, use.name, use.values, use.arguments.values
    if values and (name in _UNCHANGED or (name in ("ref", "cref") and isinstance(values[0], (Closure, Callee)))):
        frame.result_type = argument_type(frame, use.arguments, 0) if name != "to_underlying" else ANY_TYPE
        return (
            replace(arguments[0], const=True)
            if name == "as_const" and type(arguments[0]) is Place
            else values[0]
            if name in ("to_underlying", "__builtin_expect")
            else arguments[0]
        )
    if parts == ("std", "get") and len(values) == len(use.templates) == 1 and type(values[0]) is Array:
        return element(frame, arguments[0], use.templates[0], ANY_TYPE)
    places = [each for each in arguments if isinstance(each, Place)]
    if parts in (("std", "ref"), ("std", "cref")):
        return referring_to(frame, "std::reference_wrapper", *arguments)
    if name.endswith("addressof") and len(places) == 1:
        return address_of(frame, places[0])
    if parts == ("std", "swap") and len(places) == 2 and Record not in map(type, values):
        frame.write(places[0], values[1])
        frame.write(places[1], values[0])
        return 0
    if name in _VECTOR_CASTS and len(values) == 1 and isinstance(values[0], Vector):
        target = use.templates[0] if use.templates else None
        vector = vector_named(target.name) if isinstance(target, TypeName) else None
        return replace(values[0], is_float=bool(vector and vector.is_float))
    if name.startswith("__builtin_rvtt_tt") or name in ("record", "replay"):
        return None
    if parts[0] == "sfpi" or name.startswith("__builtin_rvtt_") or any(isinstance(each, Vector) for each in values):
        if parts[0] != "sfpi" and not name.startswith("__builtin") and not _SFPI_LIBRARY.fullmatch(name):
            return None
        if name.startswith(("sFloat", "s2vFloat")):
            return frame.unknown()
        result = sfpi.compute(frame, values, use.line)
        frame.forget_reachable(*(each for each in places if "swap" in name or "transp" in name or "min_max" in name))
        return result
    if parts[0] == "std" or name.startswith(("__builtin_", "__atomic_", "__sync_")) or name in _C_LIBRARY:
        return _standard_call(use)
    return None


def _standard_call(use: Use) -> Argument:
    """It issues nothing of its own, but it may run what it is given, and change what that leads to."""
    frame, name, values = use.frame, use.name, use.values
    parts = [part for value in values for part in parts_of(value)]
    parts += [
        frame.load(each.place.whole if each.place.path else each.place) for each in parts if type(each) is Pointer
    ]
    has_code = any(
        type(part) is Record
        and (of := part.layout.type.of)
        and (of.bases or any(name.startswith(("operator", "~")) or name == of.name for name in of.members))
        for each in parts
        for part in parts_of(each)
    )
    if (has_code and not name.startswith(("mem", "__"))) or any(
        isinstance(each, (Closure, Callee, Device)) for each in parts
    ):
        return invoke_unseen(frame, name, use.arguments, why="is not looked into")
    numbers = [each for each in values if isinstance(each, (int, Term))]
    if not _PURE.fullmatch(name):
        places = [each for each in use.arguments.values if type(each) is Place]
        if name.startswith(("mem", "__")):
            places = [each for each in places if type(frame.load(each)) is Array]
        frame.expose(*places)
        if places or not name.startswith("__builtin") or len(numbers) < len(values) or "mem" in name:
            frame.memory_may_change()
    elif name.startswith("__builtin_") and numbers and len(numbers) == len(values):
        return _builtin(name, numbers)
    return frame.vague(f"{name}()")


def _builtin(name: str, numbers: Sequence[int | Term]) -> Value:
    first = numbers[0]
    if isinstance(first, int) and first > 0:
        known = {
            "ctz": (first & -first).bit_length() - 1,
            "clz": 32 - first.bit_length(),
            "popcount": first.bit_count(),
        }
        if name.removeprefix("__builtin_") in known:
            return known[name.removeprefix("__builtin_")]
    return derive(f"{name}({', '.join(['{}'] * len(numbers))})", numbers)


# Found through argument-dependent look-up, so they are often written without `sfpi::`.
_SFPI_LIBRARY = re.compile(
    r"abs|lz\w*|shft\w*|(ex|set|add|copy)(exp|man|sgn)\w*|lut\w*|vec_\w+|subvec_\w+|approx_\w+|fractional_mul|convert"
    r"|(float|int32)_to_\w+|min|max|min_max|clamp|swap|signbit|is_\w+|ldexp|rand"
)
