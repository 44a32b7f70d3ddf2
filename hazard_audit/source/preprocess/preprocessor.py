"""Turns one file into text that the C++ grammar can parse. What varies with the build stays in it, as `#if` groups."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Literal

from msgspec import Struct

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, renew_budget
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.borrowing import built_on
from hazard_audit.source.preprocess.build import Builds
from hazard_audit.source.preprocess.contexts import Contexts
from hazard_audit.source.preprocess.directives import Arm, Outline
from hazard_audit.source.preprocess.environment import Definition, Environment
from hazard_audit.source.preprocess.expansion import Code, Expansion, Group, LookUp
from hazard_audit.source.preprocess.macros import THREAD_WRAPPERS, parse_definition
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.switches import Variants, gathered
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.preprocess.versions import Text, lay_out

Fault = tuple[Literal["parse-error", "limit"], str]
_CHANGES_MACROS = frozenset({"define", "undef", "include", "include_next", "import", "pragma"})
# A hint starts with a literal, which is far faster to search for than the gap itself.
_GRAMMAR_GAPS = (
    (re.compile(r"operator\s*[(\[]\s"), re.compile(r"(operator\s*[(\[])(\s+)([)\]])"), r"\1\3\2"),
    (re.compile(r'operator\s*"'), re.compile(r'(operator\s*)"\d+"'), r'\1""'),  # the lexer has numbered it
    (re.compile(r"template\s+\w"), re.compile(r"(\.|->|::)(\s*)template(?=\s)"), r"\1\2"),
    (re.compile(r"\{\s*\}"), re.compile(r"=(\s*)\{(\s*)\}(?=\s*[,)])"), r"=\1__zeroed(\2)"),
    (
        re.compile(r">\s*\("),
        re.compile(r"<(\s*[\w:]+(?<!_cast)\s+<=?\s+[\w:]+(?<!_t)\s*)>(?=\s*\((?![^()]*\)\s*>))"),
        r"<(\1)>",
    ),
    (
        re.compile(r">=\s*[\w:]+\s*[,>]"),
        re.compile(r"([<,])(\s*[\w:]+\s*>=\s*[\w:]+)(?=\s*[,>])"),
        r"\1(\2)",
    ),
)


class Preprocessed(Struct, eq=False):
    """`#if N` in the text stands for `conditions[N]`. `lines` gives the source line of each row."""

    text: str
    lines: Sequence[int]
    conditions: Sequence[Condition] = ()
    compiles: Condition = TRUE  # where no `#error` stops it
    fault: Fault | None = None  # nothing in the file is sure to be read rightly

    def line(self, row: int) -> int:
        return self.lines[min(row, len(self.lines) - 1)]


class Preprocessor:
    """`defines` maps a name to its value, or to None if it is to stay undefined."""

    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo, defines: Mapping[str, str | None]) -> None:
        self._memo = memo
        self.environment = environment = Environment(tree, arch, memo, defines, built_on(tree, arch))
        self.includes = environment.includes
        self.contexts = Contexts(environment)
        self.builds = Builds(environment, self.contexts)
        self._expansion = Expansion(environment)

    def preprocess(self, path: str) -> Preprocessed:
        return self._memo.get(("preprocessed", path), partial(self._preprocess, path))

    def live_text(self, path: str) -> list[str]:
        """The code and the definitions that some build compiles."""
        self._memo.use("file", path)
        outline = self.environment.outline(path)
        live: dict[Arm | None, Condition] = {None: TRUE}
        for arm in filter(None, dict.fromkeys(outline.arm_at)):
            live[arm] = live[arm.outer] & self.contexts.taken(path, arm)
        pieces = zip(outline.pieces, outline.arm_at, strict=True)
        return [piece.text for piece, arm in pieces if live[arm] is not FALSE]

    def _preprocess(self, path: str) -> Preprocessed:
        self._memo.use("outline", path)
        self._memo.use("text", path)
        outline = self.environment.outline(path)
        fault: Fault | None = ("parse-error", outline.fault) if outline.fault else None
        for other in filter(self.environment.is_built, self.environment.tree.restorers):
            if self.includes.share_a_unit(path, other):
                fault = "parse-error", f"a macro of {other} restores another with `_Pragma`"
        renew_budget()
        try:
            compiles = ~self.contexts.refused(path) if outline.errors else TRUE
            compiles = TRUE if compiles is FALSE else compiles
            items = self._expansion.of(self._written(path, compiles), compiles)
            if all(isinstance(item, Text) for item in items):
                return _unvarying([item for item in items if isinstance(item, Text)], compiles, fault)
            laid = lay_out(items, compiles)
            return Preprocessed(_mended("".join(laid.parts)), laid.lines, laid.conditions, compiles, fault)
        except limits.LimitExceededError as error:
            written = [Text(piece.text, piece.line) for piece in outline.pieces if piece.keyword is None]
            return _unvarying(written, TRUE, ("limit", f"the file has {error}"))

    def _written(self, path: str, compiles: Condition) -> list[Code | Group]:
        """The code of every arm that some build takes. Only arms that hold code are tested."""
        outline = self.environment.outline(path)
        contents: dict[Arm | None, list[Code | Group]] = {None: []}
        live: dict[Arm | None, Condition] = {None: compiles}
        groups: dict[Arm, Group] = {}

        def open_arm(arm: Arm) -> None:
            if arm.outer and arm.outer not in live:
                open_arm(arm.outer)
            outer = live[arm.outer]
            taken = FALSE if outer is FALSE else self.contexts.taken(path, arm)
            live[arm] = outer & taken
            contents[arm] = contents[arm.outer] if live[arm] is outer else []
            if live[arm] not in (FALSE, outer):
                first = arm
                while first.previous:
                    first = first.previous
                if first not in groups:
                    contents[arm.outer].append(groups.setdefault(first, [(TRUE, [])]))
                groups[first][-1:] = [(taken, contents[arm]), (groups[first][-1][0] & ~taken, [])]

        look_up: LookUp | None = None
        for position, (piece, arm) in enumerate(zip(outline.pieces, outline.arm_at, strict=True)):
            if piece.keyword in _CHANGES_MACROS:
                look_up = None
            elif piece.keyword is None and piece.text and not piece.text.isspace():
                if arm and arm not in live:
                    open_arm(arm)
                if live[arm] is not FALSE:
                    look_up = look_up or cache(partial(self._macro, path, position=position))
                    contents[arm].append(Code(piece.text, piece.line, look_up))
        return contents[None]

    def _macro(self, path: str, name: str, position: int) -> Variants[Definition]:
        environment = self.environment
        if name in environment.dialect:
            return self._checking(path, name, position)
        if "$" in name:
            return self._instruction(path, name.partition("$")[0], position)
        if not environment.definers(name) and name not in THREAD_WRAPPERS:
            return environment.initial(name)
        return self.contexts.macro(path, name, position)

    def _checking(self, path: str, name: str, position: int) -> Variants[Definition]:
        """The runtime's checks are compiled out. A project's own macro of such a name is not."""
        ((_, usual),) = shipped = self.environment.dialect[name]
        is_check = usual and usual.variadic and not usual.body
        if not is_check or all(map(layout.is_instrumentation, self.environment.definers(name))):
            return shipped
        return gathered((when, macro or usual) for when, macro in self.contexts.in_sight(path, name, position))

    def _instruction(self, path: str, name: str, position: int) -> Variants[Definition]:
        """It is no macro, unless some file overrides the definition in the encodings' header."""
        outlines = map(self.environment.outline, self.environment.definers(name))
        if any(_overrides(each, name, at) for each in outlines for at in each.changes.get(name, ())):
            return self.contexts.in_sight(path, name, position)
        return ((TRUE, None),)


def _overrides(outline: Outline, name: str, position: int) -> bool:
    """Not a stand-in for a missing definition, nor one that is written as the encodings' header has it."""
    piece, arm = outline.pieces[position], outline.arm_at[position]
    if piece.keyword != "define":
        return piece.keyword == "undef"
    while arm and arm.gives_default is None:
        arm = arm.outer
    if arm and (arm.gives_default or "").startswith(("TTI_", "TT_")):
        return False
    macro = parse_definition(piece.text)
    body = re.sub(r"\s|\$\d+", "", macro.body or "")
    if name.startswith("TT_OP_"):
        return not body.startswith("TT_OP(")
    operands = "" if macro.parameters is None else f"({','.join(macro.parameters)})"
    word = re.escape(f"TT_OP_{name.partition('_')[2]}{operands}")
    return not re.fullmatch(rf"(INSTRUCTION_WORD|TTI?_INSN)\({word}\)|(ckernel::)?instrn_buffer\[0\]={word}", body)


def _unvarying(items: list[Text], compiles: Condition, fault: Fault | None) -> Preprocessed:
    parts, rows = [], 0
    for text, line in items:
        parts += ["\n" * (line - rows), text]
        rows = line + text.count("\n")
    return Preprocessed(_mended("".join(parts)), range(rows + 2), (), compiles, fault)


def _mended(text: str) -> str:
    for hint, gap, mended in _GRAMMAR_GAPS:
        text = gap.sub(mended, text) if hint.search(text) else text
    return text
