"""Functions that are known without a definition: the replay API, inline assembly, sfpi's and the standard library's."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.analysis.terms import Term, derive
from hazard_audit.source.evaluate import arithmetic, sfpi, words
from hazard_audit.source.evaluate.expressions import element
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.invocation import explore_closure
from hazard_audit.source.evaluate.places import Argument, forget_arguments, value_of
from hazard_audit.source.evaluate.typing_rules import convert_to, vector_named
from hazard_audit.source.evaluate.values import Array, Callee, Closure, Place, Spelled, TypeName, Value, Vector, choose
from hazard_audit.source.preprocess.integers import parse_literal

_TENSIX_MNEMONIC = re.compile(r"\s*(sfp|tt|\.insn|\.word|\.4byte|\.long|call\b|jalr?\b|tail\b)", re.IGNORECASE)
_TTINSN = re.compile(r"\s*\.ttinsn\s+(?:%c?(\d+)|(-?)(\w+))\s*")
_CONTROL = re.compile(r"\w:|\.(?:if|rept|irp|macro)")
_CONTROL_FOLLOWS = "inline assembly with a jump or a repetition follows"
_UNCHANGED = ("forward", "move", "to_underlying", "as_const", "ref", "cref", "__builtin_expect")
_VECTOR_CASTS = ("reinterpret", "as")


class Use(Struct):
    """One call of an intrinsic. `call` invokes a callable argument."""

    frame: Frame
    name: str
    templates: Sequence[Value]
    values: Sequence[Value]
    line: int
    call: Callable[[Value, Sequence[Value]], Value]


def _replay_word(use: Use, start: Value, length: Value, executes: Value = 0, loads: int = 0, last: Value = 0) -> Value:
    frame = use.frame
    encoding = frame.program.encodings.get("REPLAY")
    if encoding is None:
        return frame.unknown()
    by_shift = {14: start, 4: length, 3: last, 1: convert_to(frame, executes, "bool"), 0: loads}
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
        _issue_replay(use, _replay_word(use, start, length, executes, 1, last))
        use.call(values[position], values[position + 1 :])
    return 0


def _skips_instructions(assembly: str) -> bool:
    """Whether it may jump to a label of the C++, or issue its own instructions other than once each."""
    return "%l" in assembly or bool(_CONTROL.search(assembly) and re.search(r"(?i)ttinsn|sfpnop|ttnop", assembly))


def _assembly(use: Use) -> Value:
    frame = use.frame
    template, outputs, inputs, *_ = (*use.values, 0, 0, 0)
    operands = [item for each in (outputs, inputs) if isinstance(each, Array) for item in each.items]
    has_control_flow = isinstance(template, Spelled) and _skips_instructions(template.text)
    if has_control_flow:
        frame.lose_sight("unsupported", _CONTROL_FOLLOWS, use.line, "asm")
    for statement in (
        re.split(r"\\n|\n|;", template.text.replace("\\t", " ")) if isinstance(template, Spelled) else ("tt",)
    ):
        found = _TTINSN.fullmatch(statement.partition("#")[0])
        number = parse_literal(found[3]) if found and found[3] else None
        if found and found[1] and int(found[1]) < len(operands):
            words.issue(frame, operands[int(found[1])], use.line, pushed=False)
        elif found and number is not None:
            words.issue(frame, (-number if found[2] else number) & 0xFFFFFFFF, use.line, pushed=False)
        elif statement.strip().lower() in ("sfpnop", "ttnop"):
            mnemonic = "SFPNOP" if "sfp" in statement.lower() else "NOP"
            words.issue(frame, frame.program.encodings[mnemonic].opcode << 24, use.line, pushed=False)
        elif ".ttinsn" in statement or _TENSIX_MNEMONIC.match(statement):
            words.issue(frame, frame.unknown(), use.line, pushed=False)
    if has_control_flow:
        frame.lose_sight("unsupported", _CONTROL_FOLLOWS, use.line, "asm")
    frame.memory_may_change()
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


def _extreme(use: Use) -> Value:
    frame = use.frame
    if len(use.values) != 2:
        return frame.unknown()
    left, right = use.values
    is_less = frame.truth(frame.or_unknown(arithmetic.binary("<", left, right)))
    return frame.or_unknown(
        choose([(is_less, left), (~is_less, right)] if use.name == "min" else [(is_less, right), (~is_less, left)])
    )


def _unreachable(use: Use) -> Value:
    use.frame.assume(FALSE)
    return 0


def _bits_of(use: Use) -> Value:
    value = use.values[0] if use.values else use.frame.unknown()
    return derive("the bits of {}", [derive(value.text, [])], 0) if isinstance(value, Spelled) else value


# These win over the tree's definitions, so that a recording is located where it is written.
OVERRIDES: dict[tuple[str, ...], Callable[[Use], Value]] = {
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
    ("__assembly",): _assembly,
    ("__configure_mop",): _configure_mop,
    ("__bits_of",): _bits_of,
    ("__zeroed",): lambda use: Array(()),
    ("__sfpi_predicate",): _compiled("SFPCOMPC"),
    ("__builtin_rvtt_sfpnop",): _compiled("SFPNOP"),
    ("__builtin_rvtt_ttincrwc",): _compiled("INCRWC"),
    ("__builtin_unreachable",): _unreachable,
    ("std", "unreachable"): _unreachable,
    ("std", "min"): _extreme,
    ("std", "max"): _extreme,
    ("std", "bit_cast"): _bits_of,
    ("std", "size"): lambda use: (
        len(use.values[0].items) if use.values and isinstance(use.values[0], Array) else use.frame.unknown()
    ),
    ("std", "invoke"): lambda use: use.call(use.values[0], use.values[1:]) if use.values else 0,
    ("std", "make_pair"): lambda use: Array(tuple(use.values)),
    ("std", "make_tuple"): lambda use: Array(tuple(use.values)),
}
_C_LIBRARY = frozenset({"memcpy", "memset", "memmove", "memcmp", "abs", "fabs", "fabsf", "min", "max", "strlen"})


def library_call(use: Use, parts: tuple[str, ...], arguments: Sequence[Argument]) -> Value | None:
    """For a function with no definition in sight. None if it is not a library's."""
    frame, name, values = use.frame, use.name, use.values
    if name in _UNCHANGED and values:
        return values[0]
    if parts == ("std", "get") and len(values) == len(use.templates) == 1:
        return element(frame, values[0], use.templates[0], use.line)
    places = [each for each in arguments if isinstance(each, Place)]
    if parts == ("std", "swap") and len(places) == 2:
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
        forget_arguments(frame, [each for each in arguments if "swap" in name or "transp" in name or "min_max" in name])
        return result
    if parts[0] == "std" or name.startswith(("__builtin_", "__atomic_", "__sync_")) or name in _C_LIBRARY:
        for closure in (each for each in values if isinstance(each, Closure)):
            explore_closure(frame, closure, use.line)
        numbers = [each for each in values if isinstance(each, (int, Term))]
        if name.startswith("__builtin_") and numbers and len(numbers) == len(values):
            return _builtin(name, numbers)
        forget_arguments(
            frame,
            [
                each
                for each in arguments
                if name in ("swap", "exchange") or not isinstance(value_of(frame, each), (int, Term))
            ],
        )
        return frame.unknown(f"{name}()")
    return None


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
