"""Rewrites the start and length of the calls that record and replay, or the constants that they name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from hazard_audit.analysis.setup import REPLAY_SLOTS
from hazard_audit.isa.arch import Arch
from hazard_audit.rewrite import recordings
from hazard_audit.rewrite.code import CONTINUED, Code
from hazard_audit.rewrite.insertion import conditional
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.patch import CannotEditError, Splice, spliced
from hazard_audit.rewrite.recordings import Shift, Use
from hazard_audit.rewrite.sources import Sources
from hazard_audit.rewrite.watch import Observed

_CALL = re.compile(
    r"\b(?:(?:lltt\s*::\s*)?(?P<library>record|replay|replay_insn)|(?P<loader>load_replay_buf)|TT(?:I|_OP)?_REPLAY)"
    r"\s*(?:<(?P<templates>[^;{}]*?)>\s*)?\("
)
_DEFINITION = (
    r"\bconst(?:expr)?\b[\w:\s]*?\b(?P<name>{0})\s*=(?P<value>[^;,]*);"
    r"|#[ \t]*define[ \t]+(?P<macro>{0})(?P<body>[ \t].*)"
)
# LLK keeps the upper half of the math thread's replay buffer for the FPU, and names the boundary so.
_FPU_SLOTS_NAME, _FIRST_FPU_SLOT = "replay_buf_offset", 16
_TRUE = ("1", "true")
_SUM = re.compile(r"\w+(?:\s*\+\s*\w+)*")
_LAST_NUMBER = re.compile(r"\b(0[xX][0-9a-fA-F]+|0|[1-9][0-9]*)[uUlL]*$")


class _Span(NamedTuple):
    start: int
    end: int


class _Call(NamedTuple):
    use: Use
    operands: tuple[_Span, _Span]


def operand_splices(sources: Sources, seen: Mapping[Arch, Observed], pads: Sequence[Pad]) -> list[Splice]:
    """Raises `CannotEditError`. `seen` has each architecture that the code is built for."""
    boundaries = [REPLAY_SLOTS, *([_FIRST_FPU_SLOT] if sources.containing(_FPU_SLOTS_NAME) else [])]
    shifts = {
        arch: recordings.shifts(seen[arch], [pad for pad in pads if pad.arch == arch], boundaries)
        for arch in sorted({pad.arch for pad in pads})
    }
    return list(_rewritten(sources, shifts, {arch: recordings.uses(each) for arch, each in seen.items()}))


def _rewritten(
    sources: Sources, shifts: Mapping[Arch, Mapping[Use, Shift]], live: Mapping[Arch, Collection[Use]]
) -> Iterator[Splice]:
    """`live` holds every use that each architecture builds."""
    for path in sorted({use.path for own in shifts.values() for use in own}):
        if not sources.may_edit(path):
            raise CannotEditError(f"{path} would have to change too, and is not among the files to fix")
        code = sources.code(path)
        calls = list(_calls(code))
        for call in calls:
            if not any(call.use in own for own in live.values()):
                raise CannotEditError(f"it is not known which slots {path}:{call.use.line} refers to")
        by_line: dict[int, dict[Arch, list[Splice]]] = defaultdict(lambda: defaultdict(list))
        for arch, own in shifts.items():
            for splice in _Rewriter(sources, arch, code, calls, own).splices():
                by_line[code.line(splice.start)][arch].append(splice)
        for line, by_arch in by_line.items():
            here = [arch for arch, own in live.items() if any(use[:2] == (path, line) for use in own)]
            built_for = here or [arch for arch, own in live.items() if any(use.path == path for use in own)]
            yield from _for_each_architecture(code, by_arch, built_for)


def _for_each_architecture(code: Code, by_arch: Mapping[Arch, list[Splice]], built_for: list[Arch]) -> list[Splice]:
    """The splices of one line. If the architectures need different ones, each gets its own copy of the line."""
    first = next(iter(by_arch.values()))
    if all(by_arch.get(arch) == first for arch in built_for):
        return first
    start, end = code.line_start(first[0].start), code.line_end(first[0].start)
    directive = code.directive_at(first[0].start)
    is_continued = directive and CONTINUED in code.bare[directive.start : directive.end]
    is_whole = code.bare[start - 1 : start] in "\n" and code.bare[end : end + 1] in "\n"
    if is_continued or not is_whole or any(each.end > end for own in by_arch.values() for each in own):
        raise CannotEditError(f"{code.path}:{code.line(start)} would have to differ between architectures")
    copies = {arch: (spliced(code.text, own, start, end),) for arch, own in by_arch.items()}
    return [Splice(code.path, start, end, "\n".join(conditional(copies, built_for, (code.text[start:end],))))]


def _calls(code: Code) -> Iterator[_Call]:
    for found in _CALL.finditer(code.bare):
        opening = found.end() - 1
        arguments = _split(code, opening + 1, code.partners.get(opening, opening))
        templates = _split(code, *found.span("templates")) if found["templates"] else []
        operands = templates if found["loader"] and len(arguments) < 3 else arguments
        is_namesake = found["library"] and not found[0].startswith("lltt") and "namespace lltt" not in code.bare
        if len(operands) >= 2 and not is_namesake:
            last = code.bare[slice(*arguments[-1])]
            records = bool(found["loader"]) or (found["library"] == "record" if found["library"] else last in _TRUE)
            yield _Call(Use(code.path, code.line(found.start()), records), (operands[0], operands[1]))


def _split(code: Code, start: int, end: int) -> list[_Span]:
    spans, at = [], start
    while at <= end:
        if at == end or code.bare[at] == ",":
            spans.append(_trimmed(code, start, at))
            start = at + 1
        at = max(code.partners.get(at, at), at) + 1 if at < end else end + 1
    return spans


def _trimmed(code: Code, start: int, end: int) -> _Span:
    return _Span(min(code.skip_space(start), end), start + len(code.bare[start:end].rstrip()))


class _Rewriter:
    """For one file and architecture. A constant is changed only if nothing but these calls depends on it."""

    def __init__(
        self, sources: Sources, arch: Arch, code: Code, calls: list[_Call], shifts: Mapping[Use, Shift]
    ) -> None:
        self._sources, self._arch, self._code = sources, arch, code
        for use in shifts:
            if use.path == code.path and sum(call.use == use for call in calls) != 1:
                raise CannotEditError(f"the operands of the replay at {use.path}:{use.line} are not written there")
        # Lengths come first, because starts are often sums of them.
        self._wanted = {call.operands[at]: shifts.get(call.use, (0, 0))[at] for at in (1, 0) for call in calls}
        definitions = defaultdict(list)
        for found in re.finditer(_DEFINITION.format(r"\w+"), code.bare):
            value = _trimmed(code, *found.span("value" if found["name"] else "body"))
            definitions[found["name"] or found["macro"]].append(value)
        self._values = {name: spans[0] for name, spans in definitions.items() if len(spans) == 1}
        self._added: dict[str, int] = {}

    def _text(self, span: _Span) -> str:
        return self._code.bare[span.start : span.end]

    def splices(self) -> Iterator[Splice]:
        for span, wanted in self._wanted.items():
            name = self._text(span)
            agree = all(other == wanted for each, other in self._wanted.items() if self._text(each) == name)
            if agree and (rest := wanted - self._gain(span)) and self._is_only_an_operand(name):
                self._added[name] = rest
        changes = {self._values[name]: added for name, added in self._added.items()}
        changes |= {span: wanted - self._gain(span) for span, wanted in self._wanted.items()}
        for span, change in sorted(changes.items()):
            if change:
                yield self._plus(span, change)

    def _gain(self, span: _Span, inside: tuple[str, ...] = ()) -> int:
        """What the changed constants add to the expression."""
        names = (name for name in re.findall(r"\w+", self._text(span)) if name in self._values and name not in inside)
        return sum(self._added.get(name, 0) + self._gain(self._values[name], (*inside, name)) for name in names)

    def _is_only_an_operand(self, name: str, inside: tuple[str, ...] = ()) -> bool:
        if name not in self._values or name in inside or self._is_used_elsewhere(name):
            return False
        sums = [span for span in self._wanted if _SUM.fullmatch(self._text(span))]
        for other, span in self._values.items():
            is_term = _SUM.fullmatch(self._text(span)) and name in re.findall(r"\w+", self._text(span))
            if is_term and self._is_only_an_operand(other, (*inside, name)):
                sums.append(span)
        mentions = [found.start() for found in re.finditer(rf"\b{name}\b", self._code.bare)]
        return sum(not any(start <= at < end for start, end in sums) for at in mentions) == 1

    def _is_used_elsewhere(self, name: str) -> bool:
        sources = self._sources
        others = (path for path in sources.containing(name) if path != self._code.path)
        texts = (sources.code(path).bare for path in others if sources.is_visible(path, self._arch))
        return any(re.search(rf"\b{name}\b", text) and not re.search(_DEFINITION.format(name), text) for text in texts)

    def _plus(self, span: _Span, change: int) -> Splice:
        text, path = self._text(span), self._code.path
        is_sum = _SUM.fullmatch(text.replace("::", ""))
        if is_sum and (number := _LAST_NUMBER.search(text)) and (value := int(number[1], 0) + change) >= 0:
            digits = hex(value) if number[1][:2].lower() == "0x" else str(value)
            return Splice(path, span.start + number.start(1), span.start + number.end(1), digits)
        written = self._code.text[span.start : span.end]
        result = f"{written if is_sum else f'({written})'} {'+' if change > 0 else '-'} {abs(change)}"
        is_macro_value = span in self._values.values() and self._code.directive_at(span.start)
        return Splice(path, span.start, span.end, f"({result})" if is_macro_value else result)
