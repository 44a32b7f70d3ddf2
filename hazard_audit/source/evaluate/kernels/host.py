"""Stands in for what the host program and the firmware supply to a compute kernel."""

import re
from collections.abc import Hashable, Mapping

from hazard_audit.analysis.kernels.calls import Role
from hazard_audit.analysis.stream import Compiled
from hazard_audit.analysis.terms import Atom, Integer, Term, derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.conversions import convert
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import Choice, Spelled, TypeName, Value, symbols_in
from hazard_audit.source.preprocess.integers import parse_literal
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function

FIRST_STAND_IN = 1 << 10  # the buffer ids from here on stand for a call's first buffer, its second, and so on
_WORD = (1 << 32) - 1
_FLAGS = ("DST_ACCUM_MODE", "APPROX")
_ENUMERATED = {
    "MATH_FIDELITY": ("MathFidelity", "LoFi HiFi2 HiFi3 HiFi4"),
    "DST_SYNC_MODE": ("DstSync", "SyncHalf SyncFull"),
}
_NUMBERS = ("PROCESSOR_INDEX", "PROGRAMMABLE_CORE_TYPE", "NUM_DRAM_BANKS", "NUM_L1_BANKS")
_DESCRIPTORS = {
    f"{side}_{name}": span
    for side in ("pack", "unpack")
    for name, span in {
        "src_format": (0, 255),
        "dst_format": (0, 255),
        "tile_size": (0, 0xFFFF),
        "tile_num_faces": (1, 4),
        "tile_face_r_dim": (1, 16),
        "tile_r_dim": (1, 32),
        "tile_c_dim": (16, 32),
        "num_faces_r_dim": (1, 2),
        "num_faces_c_dim": (1, 2),
        "partial_face": (0, 1),
        "narrow_tile": (0, 1),
    }.items()
}
_PROGRAMMABLE = re.compile(r"vConst(Float|Int)Prgm([0-2])")
_FIRST_PROGRAMMABLE, _MINUS_ONE = 12, 11
_POSITIONAL, _NAMED = ("get_ct_arg", "get_compile_time_arg_val"), ("get_named_ct_arg", "get_named_compile_time_arg_val")
_AT_RUN_TIME = ("get_arg_val", "get_common_arg_val")
_CALLS = frozenset({*_POSITIONAL, *_NAMED, *_AT_RUN_TIME, "get_arg", "as_float"})


class Host:
    def __init__(self, defines: Mapping[str, str | None]) -> None:
        listed = (defines.get("KERNEL_COMPILE_TIME_ARGS") or "").split(",")
        self._positional = [parse_literal(each.strip()) for each in listed if each.strip()]
        pairs = re.findall(r'"(\w+)"\s*,\s*(\w+)', defines.get("KERNEL_COMPILE_TIME_ARG_MAP") or "")
        self._named = {name: parse_literal(value) for name, value in pairs}
        self.buffer_of: dict[Atom, Hashable] = {}  # for an element of a descriptor table

    def value(self, frame: Frame, name: nodes.Name) -> Value | None:
        """Of a name that a generated header declares."""
        parts, symbol = name.parts, frame.program.symbol
        last = parts[-1]
        if last in _FLAGS:
            return symbol(last, 0, 1)
        if last in _ENUMERATED:
            enumeration, members = _ENUMERATED[last]
            values = [frame.evaluate(nodes.Name((enumeration, each))) for each in members.split()]
            numbers = sorted({each for each in values if type(each) is int})
            if len(numbers) < 2:
                return symbol(last, 0, 255)
            # As a choice of numbers, so that a loop that it counts is unrolled.
            return Choice(arithmetic.options_of(symbol(last, 0, 0, tuple(numbers)), len(numbers)))
        if last in _NUMBERS or parts[-2:-1] == ("dfb",):
            return symbol("::".join(parts[-2:]), 0, 255)
        if last.startswith("vConst") and (register := register_named(last)):
            frame.flow.emit(Compiled(frame.location(_first_line_with(frame, last), last, "sfpi"), (register,)))
        return None

    def element(self, frame: Frame, node: nodes.Index) -> Value | None:
        """Of a table that describes the buffers."""
        table = node.owner.parts[-1] if type(node.owner) is nodes.Name else ""
        if table not in _DESCRIPTORS or frame.locals.find(table) is not None:
            return None
        index, span = arithmetic.as_integer(frame.settled(frame.evaluate(node.index))), _DESCRIPTORS[table]
        if not isinstance(index, int):
            return frame.unknown(table, *span) if index is None else derive(f"{table}[{{}}]", [index], *span)
        if index < FIRST_STAND_IN:
            return frame.program.symbol(f"{table}[{index}]", *span)
        value = frame.program.symbol(f"{table}[the call's buffer {index - FIRST_STAND_IN + 1}]", *span)
        self.buffer_of[value.parts[0][0]] = index
        return value

    def call(self, frame: Frame, name: nodes.Name, node: nodes.Invoke) -> Value | None:
        """Of a function that gives one of the kernel's arguments."""
        last, symbol = name.parts[-1], frame.program.symbol
        written = node.arguments or name.template_arguments or ()
        if last not in _CALLS or len(written) != 1:
            return None
        if last == "get_arg":
            return self._argument(frame, written[0].parts) if type(written[0]) is nodes.Name else None
        if last == "as_float" and name.parts[-2:-1] != ("Converter",):
            return None
        given = frame.settled(frame.evaluate(written[0]))
        if last in _NAMED and type(given) is Spelled:
            known = self._named.get(given.text)
            return symbol(given.text, 0, _WORD) if known is None else known
        index = arithmetic.as_integer(given)
        if last in _AT_RUN_TIME:
            word = (
                symbol(f"{last}({index})", 0, _WORD, owner=Role.RUN_TIME)
                if isinstance(index, int)
                else frame.unknown(f"{last}()", 0, _WORD)
            )
            return _in_its_type(frame, name, word, node.line)
        if index is None:
            return frame.unknown(f"{last}()", 0, _WORD)
        if last == "as_float":
            return Spelled("the float with the bits {}", (index,))
        if isinstance(index, Term):
            return derive("get_compile_time_arg_val({})", [index], 0, _WORD)
        known = self._positional[index] if 0 <= index < len(self._positional) else None
        return symbol(f"get_compile_time_arg_val({index})", 0, _WORD) if known is None else known

    def _argument(self, frame: Frame, parts: tuple[str, ...]) -> Value | None:
        """The generated header says whether it is known at compile time. Here the way in which it is used does."""
        if parts[-2:-1] != ("args",):
            return None
        user = frame.entity
        in_constant = rb"(?:constexpr\b[^;{]*|\w<[^;()]*get_arg\s*\()\bargs\s*::\s*%b\b" % parts[-1].encode()
        is_fixed = not isinstance(user, Function) or re.search(in_constant, user.text)
        return frame.program.symbol(f"args::{parts[-1]}", 0, _WORD, owner=None if is_fixed else Role.RUN_TIME)

    def assigned(self, frame: Frame, node: nodes.Assign, root: str, value: Value) -> None:
        """Notes what an assignment to one of sfpi's registers does to the state that inits leave."""
        location, register = frame.location(node.line, root, "sfpi"), register_named(root)
        if register:
            frame.flow.emit(Compiled(location, constant=(register, _bits(frame, value, is_float="Float" in root))))
        target = node.target
        if type(target) is nodes.Invoke and type(target.callee) is nodes.Member and len(target.arguments) == 1:
            self.chose_modifier(frame, target.callee.name.parts[-1], frame.evaluate(target.arguments[0]), node.line)

    def chose_modifier(self, frame: Frame, method: str, value: Value, line: int) -> None:
        """For `dst_reg[0].mode(ADDR_MOD_6)`."""
        if method == "mode" and type(value) is int:
            frame.flow.emit(Compiled(frame.location(line, "dst_reg", "sfpi"), modifier=value))


def _in_its_type(frame: Frame, name: nodes.Name, word: Term, line: int) -> Value:
    """For `get_arg_val<int32_t>(0)`."""
    of_type = next(iter(frame.evaluate_all(name.template_arguments)), None)
    if type(of_type) is not TypeName or not of_type.span:
        return word
    value, frame.result_type = frame.value_of(convert(frame, word, of_type, line)), of_type
    return value


def register_named(name: str) -> int | None:
    found = _PROGRAMMABLE.fullmatch(name)
    return _FIRST_PROGRAMMABLE + int(found[2]) if found else _MINUS_ONE if name == "vConstNeg1" else None


def _first_line_with(frame: Frame, name: str) -> int:
    """A name does not know its line."""
    tree = frame.entity.tree
    return tree.start_point[0] + (tree.text or b"").partition(name.encode())[0].count(b"\n")


def _bits(frame: Frame, value: Value, is_float: bool) -> Integer:
    number = arithmetic.as_integer(value)
    if number is None:
        return derive(f"the value of {frame.entity.name}", [], 0, _WORD) if symbols_in([value]) else frame.unknown()
    return derive("the bits of {}", [derive("float({})", [number])], 0, _WORD) if is_float else number
