"""What every translation unit of one architecture starts from: the files, and the macros that the toolchain sets."""

import re
from collections.abc import Callable, Mapping, Sequence

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import ARCH_MACROS, Arch
from hazard_audit.source.preprocess import layout, switches
from hazard_audit.source.preprocess.directives import Outline
from hazard_audit.source.preprocess.includes import IncludeGraph
from hazard_audit.source.preprocess.macros import NO_MACRO, Expander, Macro, parse_definition
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.switches import Variants
from hazard_audit.source.preprocess.tree import DIALECT, SourceTree

Definition = Macro | None  # None: left to the build
_Includes = list[tuple[int, Variants[str | None] | None]]

_THREAD_PREFIXES = ("TRISC_", "LLK_TRISC_", "UCK_CHLKC_")
_TRISC_NUMBERS = {"unpack": "0", "math": "1", "pack": "2"}
_TOOLCHAIN = {"__GNUC__": "15", "__riscv": "1", "__riscv_xlen": "32", "__OPTIMIZE__": "1", "TENSIX_FIRMWARE": "1"}
# Set by other processors' builds or by other tools, never for a Tensix kernel.
_FOREIGN = re.compile(
    r"ARCH_(WORMHOLE|BLACKHOLE|QUASAR|GRAYSKULL)\w*|COMPILE_FOR_\w+|__riscv_xtttensix\w+"
    r"|__(ASSEMBLER|ASSEMBLY|DOXYGEN|clang|linux|APPLE|x86_64|aarch64)__"
)
_HEADER_NAME = re.compile(r'["<]([^">]+)[">]')
_LEFT_TO_THE_BUILD: Variants[Definition] = ((TRUE, None),)


class Environment:
    """`defines` maps a name to its value, or to None if it is to stay undefined."""

    def __init__(
        self,
        tree: SourceTree,
        arch: Arch,
        memo: Memo,
        defines: Mapping[str, str | None],
        is_built: Callable[[str], bool],
    ) -> None:
        self.tree, self.arch, self.memo, self.defines, self.is_built = tree, arch, memo, defines, is_built
        self.includes = IncludeGraph(tree, arch, memo, is_built)
        self.builds_one_kernel = False
        self.fixed_tests: dict[object, tuple[Condition, int]] = {}  # those on macros that no file defines
        target = {ARCH_MACROS[arch]: "1", f"__riscv_xtttensix{arch}": "1", "__has_include": "__has_include"}
        self.predefined = _thread_macros()
        is_newer = switches.may_hold("C++20")
        self.predefined["__cplusplus"] = (~is_newer, Macro("201703L")), (is_newer, Macro("202002L"))
        self.predefined |= {name: ((TRUE, Macro(body)),) for name, body in {**_TOOLCHAIN, **target, **defines}.items()}
        self.dialect = self._shipped(DIALECT)
        self._outline_bits: dict[str, int] = {}
        self._definers: dict[str, list[str]] = {}
        self._includes: dict[str, _Includes] = {}

    def _shipped(self, path: str) -> dict[str, Variants[Definition]]:
        outline = self.tree.outline(path)
        return {name: ((TRUE, parse_definition(outline.pieces[at[-1]].text)),) for name, at in outline.changes.items()}

    def outline(self, path: str) -> Outline:
        """For its directives. Whoever reads the code between them depends on the whole file."""
        if path not in self._outline_bits:
            try:
                self._outline_bits[path] = self.memo.bit("directives", f"{self.tree.directives(path)} {path}")
            except UserError:
                self.memo.use("file", path)
                raise
        self.memo.used |= self._outline_bits[path]
        return self.tree.outline(path)

    def definers(self, name: str) -> list[str]:
        """The files that may define, undefine or restore it."""
        self.memo.use("macro", name)
        if name not in self._definers:
            self._definers[name] = list(filter(self.is_built, self.tree.macro_definers.get(name, ())))
        return self._definers[name]

    def initial(self, name: str) -> Variants[Definition]:
        return self.predefined.get(name, _LEFT_TO_THE_BUILD)

    def may_supply(self, name: str, is_given_a_default: bool) -> Condition:
        """The builds that choose it. It is in doubt whether any replaces a default that no other `#if` tests."""
        if _FOREIGN.fullmatch(name):
            return FALSE
        if is_given_a_default:
            self.memo.use("tested", name)
            if name not in self.tree.testers:
                # These choose among the arms of LLK's templates, each of which is judged for its own file.
                is_an_option = layout.is_library if self.builds_one_kernel else layout.is_public_api
                stands = all(map(is_an_option, self.definers(name)))
                return FALSE if stands or self._is_a_guard(name) else switches.may_hold(f"a build that sets {name}")
        return switches.may_hold(f"a toolchain with {name}") if name.startswith("__") else TRUE

    def _is_a_guard(self, name: str) -> bool:
        outlines = map(self.outline, self.definers(name))
        pieces = (each.pieces[at] for each in outlines for at in each.changes.get(name, ()))
        return all(each.text == name for each in pieces) or name.rstrip("_").endswith(("_H", "_HPP", "_INCLUDED"))

    def is_guarded(self, path: str) -> bool:
        guard = self.outline(path).guard
        name = guard.gives_default if guard else None
        return name is not None and name not in self.predefined and self.definers(name) == [path]

    def is_read_once(self, path: str) -> bool:
        return self.outline(path).says_once or self.is_guarded(path)

    def includes_of(self, path: str) -> _Includes:
        """With the file that each names, or None if a macro names it."""
        outline = self.outline(path)
        self.memo.use("includes", path)
        if path not in self._includes:
            self._includes[path] = [(at, self._named(outline.pieces[at].text, path)) for at in outline.includes]
        return self._includes[path]

    def _named(self, operand: str, includer: str) -> Variants[str | None] | None:
        written = _HEADER_NAME.match(operand)
        if not written or written[1].isdigit():
            return None
        return self.one_of(self.tree.find_includes(written[1], includer, self.arch))

    def one_of(self, found: Sequence[str]) -> Variants[str | None]:
        """The build's search path decides, and that is out of sight."""
        if len(found) < 2:
            return ((TRUE, found[0] if found and not self.tree.is_encodings_header(found[0]) else None),)
        is_last = switches.may_hold(f"a search path that leads to {found[-1]}")
        return (*((when & ~is_last, path) for when, path in self.one_of(found[:-1])), (is_last, found[-1]))

    def expander(self, find: Callable[[str], Macro | None], in_test: bool = False) -> Expander:
        return Expander(find, self.tree.lexer.strings, in_test)

    def header_name(self, tokens: list[str]) -> str:
        name = "".join(tokens)[1:-1]
        return self.tree.lexer.strings[int(name)] if tokens[:1] != ["<"] and name.isdigit() else name

    def answer(self, path: str, function: str, arguments: list[str]) -> Condition:
        if not function.startswith("__has_include"):
            return switches.holds(f"{function}({' '.join(arguments)})")
        name = self.header_name(arguments)
        return TRUE if self.includes.resolve(name, path) else switches.may_hold(f"__has_include({name})")


def _thread_macros() -> dict[str, Variants[Definition]]:
    macros: dict[str, Variants[Definition]] = {
        "COMPILE_FOR_TRISC": tuple((switches.on_thread(each), Macro(number)) for each, number in _TRISC_NUMBERS.items())
    }
    for thread in switches.THREADS:
        variants = ((switches.on_thread(thread), Macro("1")), (~switches.on_thread(thread), NO_MACRO))
        macros |= {prefix + thread.upper(): variants for prefix in _THREAD_PREFIXES}
    return macros
