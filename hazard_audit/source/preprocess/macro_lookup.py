"""Finds the definition that a macro has at a place in a file.

No text is pasted in for an `#include`. A macro is looked up when it is needed: in the file, in what that includes, in
the file that includes a shared header, and last among the predefined ones.
"""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.isa.arch import ARCH_MACROS, Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.directives import Directives, defaults_of, run_directives
from hazard_audit.source.preprocess.includes import IncludeGraph
from hazard_audit.source.preprocess.macros import ASM_KEYWORDS, THREAD_WRAPPERS, TOKEN, Macro
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import DIALECT, FALLBACK, SourceTree

THREAD, INCLUDER = "thread", "includer of "
THREADS = ("math", "pack", "unpack")

_END = 1 << 60
_THREAD_MACRO = re.compile(r"(?:LLK_)?TRISC_(MATH|PACK|UNPACK)|UCK_CHLKC_(MATH|PACK|UNPACK)|(COMPILE_FOR_TRISC)")
_TRISC_NUMBERS = ("1", "2", "0")
_OTHER_THREADS = frozenset({(THREAD, 1), (THREAD, 2)})
# Set by the toolchain or by other processors' builds, never by someone who builds a Tensix kernel.
_FIXED = re.compile(r"ARCH_(WORMHOLE|BLACKHOLE|QUASAR|GRAYSKULL)\w*|COMPILE_FOR_\w+|__\w+")
# These turn on checks, logging and test builds. They are tried only in files that have sites of their own.
_DIAGNOSTIC = re.compile(r"ASSERT|DEBUG|WATCHER|PROFIL|SAN_|SANITI|PRINT|TRACE|PERF|COVERAGE|INFRA|_SIM|EMULE")
_TOOLCHAIN = {"__cplusplus": "202002L", "__GNUC__": "15", "__riscv": "1", "TENSIX_FIRMWARE": "1"}


class MacroLookup:
    def __init__(
        self, tree: SourceTree, arch: Arch, memo: Memo, includes: IncludeGraph, defines: Mapping[str, str | None]
    ) -> None:
        self._tree, self._arch, self._memo, self._includes = tree, arch, memo, includes
        target = f"__riscv_xtttensix{arch}"
        self._predefined = {**_TOOLCHAIN, ARCH_MACROS[arch]: "1", target: "1", **defines}
        self._running: list[str] = []
        self._dialect = {name: macros[-1][1] for name, macros in self.directives(DIALECT).definitions.items()}
        names = (*self._dialect, *THREAD_WRAPPERS, *self._predefined, *ASM_KEYWORDS)
        self._own_names = {name.encode() for name in names}

    def names_in(self, text: str) -> list[str]:
        """Those that are a macro somewhere."""
        words = words_of(text.encode(errors="replace"))
        return [word.decode() for word in (words & self._tree.macro_names) | (words & self._own_names)]

    def directives(self, path: str) -> Directives:
        def run() -> Directives:
            self._memo.use("file", path)
            self._running.append(path)
            try:
                pieces = self._tree.lexed(path).pieces
                return run_directives(pieces, lambda own, name, at, values: self._find(path, own, name, at, values))
            finally:
                self._running.pop()

        return self._memo.get(("directives", path), run)

    def _find(self, path: str, own: Directives, name: str, position: int, values: tuple[int, ...]) -> Macro | None:
        macro = own.definition(name, position)
        if macro is None and name in self._tree.macro_definers and name not in self._predefined:
            macro = self._from_includes(path, own, name, position)
            if macro is None or macro.body is None:
                macro = _either(self._from_includer(path, name), macro)
        if macro is None or (macro.body is None and name not in own.definitions):
            macro = _either(self._from_outside(path, name, values), macro)
        return _either(macro, Macro(None, alternatives=own.dormant[name])) if name in own.dormant else macro

    def _from_includes(self, path: str, own: Directives, name: str, position: int) -> Macro | None:
        leading = self._includes.leading_to_macro(path, name)
        found = None
        if not leading or len(self._running) >= limits.INCLUDE_DEPTH:
            return None
        for at, written in reversed(own.includes):
            included = self._tree.find_include(written, path, self._arch) if at < position else None
            if included and included in leading and included not in self._running:
                found = _either(self._exported(included, name), found)
                if found and found.body is not None:
                    break
        return found

    def _exported(self, path: str, name: str, position: int = _END) -> Macro | None:
        def look_up() -> Macro | None:
            own = self.directives(path)
            self._running.append(path)
            try:
                macro = own.definition(name, position) or self._from_includes(path, own, name, position)
            finally:
                self._running.pop()
            return _either(macro, Macro(None, alternatives=own.dormant[name])) if name in own.dormant else macro

        return self._memo.get(("exported", path, name, position), look_up)

    def _contexts(self, path: str) -> list[tuple[str, int] | None]:
        """The places that include a file with sites after defining a macro that it uses, and None for the others."""

        def search() -> list[tuple[str, int] | None]:
            if path in (DIALECT, FALLBACK) or not self._tree.lexed(path).sites:
                return []
            defaults = defaults_of(self._tree.lexed(path).pieces) & self._tree.macro_definers.keys()
            for name in defaults:
                self._memo.use("name", name)
            if not self._may_be_set_up(path, defaults):
                self._memo.use("header", path)
                return []
            contexts: list[tuple[str, int] | None] = []
            for includer in self._includes.includers(path):
                defined: set[str] = set()
                for position, piece in enumerate(self._tree.lexed(includer).pieces):
                    if piece.keyword == "define":
                        defined.update(TOKEN.findall(piece.text)[:1])
                    elif piece.keyword == "include":
                        included = self._tree.find_include(piece.text[1:-1], includer, self._arch)
                        if included == path:
                            sets_up = any(name.encode() in self._tree.words(path) for name in defined)
                            contexts.append((includer, position) if sets_up else None)
                        else:
                            defined.update(name for name in defaults if included in self._tree.macro_definers[name])
            return sorted(dict.fromkeys(contexts), key=lambda context: context is None)

        return self._memo.get(("contexts", path), search)

    def _may_be_set_up(self, path: str, defaults: set[str]) -> bool:
        """Most headers are not, and their verdicts then do not depend on who includes them."""
        definers = self._tree.macro_definers
        names = map(bytes.decode, words_of(self._tree.content(path)) & self._tree.macro_names)
        others = {
            (name, each)
            for name in names
            for each in definers[name]
            if each != path and layout.is_visible_on(each, self._arch)
        }
        return any(name in defaults or path in self._includes.included_by(each) for name, each in others)

    def _from_includer(self, path: str, name: str) -> Macro | None:
        contexts = self._contexts(path)
        if not any(contexts):
            return None
        context = contexts[self._memo.setting(INCLUDER + path) or 0]
        others = Macro(None, alternatives=frozenset((INCLUDER + path, index) for index in range(1, len(contexts))))
        if context is None:
            return others
        own = self._directives_up_to(*context)
        is_set_up = name in own.definitions or name in defaults_of(self._tree.lexed(path).pieces)
        return _either(self._find(context[0], own, name, context[1], ()) if is_set_up else None, others)

    def _directives_up_to(self, includer: str, position: int) -> Directives:
        def run() -> Directives:
            pieces = self._tree.lexed(includer).pieces[:position]
            return run_directives(pieces, lambda own, name, at, values: self._find(includer, own, name, at, values))

        if includer in self._running[:-1] and self._running.count(includer) > 1:
            return Directives()
        self._running.append(includer)
        try:
            return self._memo.get(("directives", includer, position), run)
        finally:
            self._running.pop()

    def _from_outside(self, path: str, name: str, values: tuple[int, ...]) -> Macro | None:
        if name in self._predefined:
            return Macro(self._predefined[name])
        if thread := _THREAD_MACRO.fullmatch(name):
            chosen = self._memo.setting(THREAD) or 0
            is_set = (thread[1] or thread[2] or "").lower() == THREADS[chosen]
            return Macro(_TRISC_NUMBERS[chosen] if thread[3] else "1" if is_set else None, alternatives=_OTHER_THREADS)
        if not values or _FIXED.fullmatch(name) or (_DIAGNOSTIC.search(name) and not self._tree.lexed(path).sites):
            return None
        value = self._memo.setting(name)
        return Macro(None if value is None else str(value), alternatives=frozenset((name, each) for each in values))

    def _from_anywhere(self, path: str, name: str) -> Macro | None:
        """Headers lean on what their includers have included. A function-like macro is safe to take on its name."""
        self._memo.use("declaration", name)
        definers = [each for each in self._tree.macro_definers.get(name, ()) if layout.is_visible_on(each, self._arch)]
        headers = [each for each in definers if each != path and layout.is_header(each)]
        headers.sort(key=lambda each: -layout.shared_depth(each, path))
        for definer in [*headers[:1], *([FALLBACK] if name in THREAD_WRAPPERS else [])]:
            macro = self.directives(definer).definition(name, _END)
            if macro and (macro.parameters is not None or not macro.body or "$" in macro.body):
                return macro
        return None

    def macro_at(self, path: str, name: str, position: int = _END) -> Macro | None:
        if name in self._dialect:
            return self._dialect[name]
        if not (name in self._tree.macro_definers or name.encode() in self._own_names or _THREAD_MACRO.fullmatch(name)):
            return None
        own = self.directives(path)
        macro = self._find(path, own, name, position, ())
        if macro is None and name not in own.definitions:
            return self._from_anywhere(path, name)
        return macro


def _either(first: Macro | None, second: Macro | None) -> Macro | None:
    """The first, with the alternatives of both."""
    if first is None or second is None:
        return first or second
    return replace(first, alternatives=first.alternatives | second.alternatives)
