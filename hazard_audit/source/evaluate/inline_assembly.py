"""Runs an `asm` statement: its Tensix words are issued, and its scalar instructions fill no slot."""

import re
from collections.abc import Sequence

from hazard_audit.analysis.stream import Instruction
from hazard_audit.source.evaluate import words
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import Array, Device, Spelled, Value, parts_of
from hazard_audit.source.preprocess.integers import parse_literal

_COMMENT = re.compile(r"/\*.*?\*/|#[^\n]*", re.DOTALL)
_LABELS = re.compile(r"^(?:\s*[\w.%=]+:)*\s*")
_TTINSN = re.compile(r"\.ttinsn\s+(?:%c?(\d+)|(-?)(\w+))\s*")
_NOPS = {"sfpnop": "SFPNOP", "ttnop": "NOP"}
_ANY_WORD = re.compile(r"sfp|tt|\.(?:ttinsn|insn|word|4byte|long)|(?:call|jalr?|tail)\b", re.IGNORECASE)
_STORE = re.compile(r"(?:sw|amo\S+|sc\.\S+)\s")
# By family. Anything else may be a macro of the assembler's.
_SCALAR = re.compile(
    r"(?:nop|pause|wfi|e(?:break|call)|m?ret|unimp|jr?|mv|l[bhwd]u?|li|ll?a|lui|auipc|s[bhwd]|not|neg|pack|rev8|brev8"
    r"|(?:fence|csr|add|sub|mul|div|rem|and|or|xn?or|s[lr][lat]|sh\d|s[eng][qet]|[sz]ext|min|max|c[lt]z|cpop|ro[lr]|rd"
    r"|b(?:eq|ne|[lg][te]|set|clr|inv|ext)|amo|lr\.|sc\.|f[lsm]|vset|v[ls]e|vmv)[a-z\d.]*"
    r"|\.(?:option|b?align|p2align))(?:\s|$)|$",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"\w:|\.(?:if|rept|irp|macro|(?:push|sub)?section)")
_PADS = re.compile(r"(?i)ttinsn|sfpnop|ttnop")


def run(frame: Frame, given: Sequence[Value], line: int) -> Value:
    """`given` is the template, the outputs and the inputs."""
    template, outputs, inputs, *_ = (*given, 0, 0, 0)
    operands = [item for each in (outputs, inputs) if isinstance(each, Array) for item in each.items]
    written = template.text if isinstance(template, Spelled) else "tt"
    text = _COMMENT.sub(" ", written.replace("\\t", " ").replace("\\n", "\n"))
    # It may jump to a label of the C++, issue its own instructions other than once each, or be dropped as unused.
    has_outputs = isinstance(outputs, Array) and bool(outputs.items)
    is_irregular = "%l" in text or bool(_PADS.search(text) and (has_outputs or _CONTROL.search(text)))
    if is_irregular:
        _lose_sight(frame, line)
    for statement in re.split(r"[\n;]", text):
        _statement(frame, _LABELS.sub("", statement).rstrip(), operands, line)
    if is_irregular:
        _lose_sight(frame, line)
    frame.memory_may_change()
    return 0


def _statement(frame: Frame, statement: str, operands: Sequence[Value], line: int) -> None:
    found = _TTINSN.fullmatch(statement)
    number = parse_literal(found[3]) if found and found[3] else None
    may_push = _STORE.match(statement) and any(map(_is_for_the_port, operands))
    if found and found[1] and int(found[1]) < len(operands):
        words.issue(frame, operands[int(found[1])], line, pushed=False)
    elif found and number is not None:
        words.issue(frame, (-number if found[2] else number) & 0xFFFFFFFF, line, pushed=False)
    elif mnemonic := _NOPS.get(statement.lower()):
        words.issue(frame, frame.program.encodings[mnemonic].opcode << 24, line, pushed=False)
    elif may_push or _ANY_WORD.match(statement):
        words.issue(frame, frame.unknown(), line, pushed=False)
    elif not _SCALAR.match(statement):
        _lose_sight(frame, line)


def _is_for_the_port(operand: Value) -> bool:
    parts = parts_of(operand)
    return any(type(each) is Instruction or (type(each) is Device and each.kind == "instrn_buffer") for each in parts)


def _lose_sight(frame: Frame, line: int) -> None:
    frame.lose_sight("unsupported", "inline assembly follows that is not looked into", line, "asm")
