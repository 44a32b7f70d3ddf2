"""The C++ files of one audit, with the indexes that do not depend on an architecture or a configuration."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar, cast
from weakref import proxy

from hazard_audit.common.digests import digest
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, read_bytes
from hazard_audit.common.locations import shipped_data
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import Encoding, parse_encodings
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.directives import Outline, directives_digest, outline_of
from hazard_audit.source.preprocess.index import Contents, Index
from hazard_audit.source.preprocess.lexing import Lexed, Lexer, SiteKind
from hazard_audit.source.preprocess.skim import DEFINITION, Skim, code_of, skim
from hazard_audit.source.preprocess.text_search import without_comments, words_of

DIALECT, FALLBACK = "<dialect>", "<built-in>"


def _definitions(data: bytes) -> dict[bytes, bytes]:
    bodies: dict[bytes, bytes] = {}
    for name, body in DEFINITION.findall(data):
        bodies[name] = bodies.get(name, b"") + body + b"\n"
    return bodies


class Derived:
    """An index that is worked out from a tree, and kept with it."""

    def __init__(self, tree: "SourceTree") -> None:
        self._tree = tree

    def outlasts(self, edited: Collection[str]) -> bool:
        """Edits in place, which change no skim, no macro and no file's use of one."""
        return True


_Derived = TypeVar("_Derived", bound=Derived)


class SourceTree:
    """`files` maps POSIX paths, relative to the checkout's root, to content in an ASCII-compatible encoding."""

    def __init__(
        self, files: Mapping[str, bytes], earlier: "SourceTree | None" = None, searched: Sequence[str] | None = None
    ) -> None:
        """What `earlier`, another version of the tree, has worked out is kept where the files are the same."""
        self.searched: Sequence[str] = earlier.searched if earlier and searched is None else searched or ()  # by -I
        self.stored = files
        self.earlier_index = earlier._index_to_pass_on() if earlier else None
        if earlier and "digests" in vars(earlier):
            self.digests = earlier._digests_of(files)
        self.lexer = Lexer(self._is_site)
        self.borrowed: dict[Arch, frozenset[str]] = {}  # see `borrowing`; an edit in place changes no directive
        self._derived: dict[type[Derived], Derived] = {}
        self._lexed: dict[str, Lexed] = {}
        self._texts: dict[str, tuple[bytes, str]] = earlier._texts if earlier else {}
        self._codes: dict[str, bytes] = {}
        self._words: dict[str, set[bytes]] = {}
        self._definitions: dict[str, dict[bytes, bytes]] = {}
        self._directives: dict[str, str] = {}
        self._mentioners: dict[str, frozenset[str]] = {}
        self._mentions: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline] = {}
        self._included: dict[tuple[str, str, Arch], list[str]] = {}
        self._encodings: dict[Arch, dict[str, Encoding] | None] = {}

    def derived(self, kind: type[_Derived]) -> _Derived:
        if kind not in self._derived:
            self._derived[kind] = kind(proxy(self))  # a cycle would keep the tree until a garbage collection
        return cast(_Derived, self._derived[kind])

    def _index_to_pass_on(self) -> Callable[[], Index | None] | None:
        index = self._contents.index if "_contents" in vars(self) else None
        return (lambda: index) if index else self.earlier_index

    @cached_property
    def digests(self) -> dict[str, bytes]:
        return {path: digest(data) for path, data in sorted(self.stored.items())}

    def _digests_of(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        held, digests = self.stored, self.digests
        return {path: digests[path] if held.get(path) == data else digest(data) for path, data in sorted(files.items())}

    def take_edits(self, files: Mapping[str, bytes]) -> bool:
        """Becomes that version, if it differs only in code that bears on no other file's preprocessing."""
        edited = [path for path, data in files.items() if data != self.stored.get(path)]
        if files.keys() != self.stored.keys() or not all(self._is_code_edit(path, files[path]) for path in edited):
            return False
        self.earlier_index = self._index_to_pass_on()
        self.digests, self.stored = self.digests | {path: digest(files[path]) for path in edited}, files
        self._derived = {kind: each for kind, each in self._derived.items() if each.outlasts(edited)}
        del self._contents
        self._mentions, self._mentioners = {}, {}
        self.files.update({path: files[path] for path in edited})
        for known in (self._lexed, self._codes, self._words, self._outlines):
            for path in edited:
                known.pop(path, None)
        return True

    def _is_code_edit(self, path: str, data: bytes) -> bool:
        old = self.skims.get(path)
        if old is None or old.splits_tokens or skim(data) != old:
            return False
        if not self.macro_names.isdisjoint(words_of(code_of(data)) ^ self.words(path)):
            return False
        try:
            return self.directives(path) == directives_digest(self.lexer.lex(path, decode_text(data, path)), self.lexer)
        except UserError:
            return False

    @cached_property
    def _contents(self) -> Contents:
        searched = {path: self.stored[path] for path in self.digests if not self.is_encodings_header(path)}
        return Contents(searched, self.digests, self.earlier_index() if self.earlier_index else None)

    @property
    def index(self) -> Index:
        return self._contents.index

    @property
    def skims(self) -> dict[str, Skim]:
        return self._contents.skims

    @cached_property
    def files(self) -> dict[str, bytes]:
        """With no token cut by a line splice."""
        return {path: self._contents.text(path) if path in self.skims else self.stored[path] for path in self.digests}

    def definitions(self, path: str) -> dict[bytes, bytes]:
        """The text of each macro that the file defines, whichever `#if` arm that is in."""
        if path not in self._definitions:
            self._definitions[path] = _definitions(self.files[path]) if self.skims[path].macros else {}
        return self._definitions[path]

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(self.lexed(path).pieces, self.lexer.strings)
        return self._outlines[path]

    def directives(self, path: str) -> str:
        """A digest of all that the preprocessing of other files can see of this one."""
        if path not in self._directives:
            self._directives[path] = directives_digest(self.lexed(path), self.lexer)
        return self._directives[path]

    def content(self, path: str) -> bytes:
        if path in (DIALECT, FALLBACK):
            return read_bytes(shipped_data("grammars") / ("dialect.h" if path == DIALECT else "fallback.h"))
        return self.files[path]

    def code(self, path: str) -> bytes:
        """For searches that a comment must not mislead."""
        if path not in self._codes:
            self._codes[path] = without_comments(self.content(path))
        return self._codes[path]

    def text(self, path: str) -> str:
        """As it is written."""
        known, data = self._texts.get(path), self.stored[path]
        if known is None or known[0] != data:
            known = self._texts[path] = data, decode_text(data, path)
        return known[1]

    def lexed(self, path: str) -> Lexed:
        if path not in self._lexed:
            self._lexed[path] = self.lexer.lex(path, decode_text(self.content(path), path))
        return self._lexed[path]

    def words(self, path: str) -> set[bytes]:
        """As the index has them."""
        if path not in self._words:
            self._words[path] = words_of(without_comments(self.content(path)))
        return self._words[path]

    def build_indexes(self) -> None:
        """Before forking, so that the workers share them."""
        _ = self.files, self.macro_names, self._naming, self.mnemonics, self._by_file_name, self.library_headers

    def may_mention(self, name: str) -> frozenset[str]:
        """The files that have the name outside their comments."""
        if name not in self._mentioners:
            self._mentioners[name] = frozenset(self._contents.having(name.encode()))
        return self._mentioners[name]

    def mentions(self, name: str) -> list[str]:
        """The same, in order."""
        if name not in self._mentions:
            self._mentions[name] = sorted(self._contents.having(name.encode()))
        return self._mentions[name]

    def mentioning(self, words: Iterable[bytes]) -> list[str]:
        """The files that have any of these in them."""
        return sorted({path for word in words for path in self._contents.having(word)})

    @cached_property
    def _naming(self) -> dict[str, list[tuple[str, str]]]:
        naming: dict[str, list[tuple[str, str]]] = {}
        for path in self.skims:
            for written in self.includes(path):
                naming.setdefault(written.rpartition("/")[2], []).append((path, written))
        return naming

    def may_include(self, path: str) -> list[tuple[str, str]]:
        """The files that include something of this one's name, and how they write it."""
        return self._naming.get(posixpath.basename(path), [])

    @cached_property
    def macro_definers(self) -> dict[str, list[str]]:
        definers: dict[str, list[str]] = {}
        for path, skimmed in self.skims.items():
            for name in skimmed.macros:
                definers.setdefault(name, []).append(path)
        return definers

    @cached_property
    def testers(self) -> dict[str, list[str]]:
        testers: dict[str, list[str]] = {}
        for path, skimmed in self.skims.items():
            for name in skimmed.tested:
                testers.setdefault(name, []).append(path)
        return testers

    @cached_property
    def renamers(self) -> dict[str, list[str]]:
        """For each name that is all of some macro's text, the kernels' files that define such a macro."""
        renamers: dict[str, list[str]] = {}
        for path in self.skims:
            for body in () if layout.is_library(path) else self.definitions(path).values():
                renamers.setdefault(body.strip().decode(errors="replace"), []).append(path)
        return renamers

    @cached_property
    def with_errors(self) -> frozenset[str]:
        return frozenset(path for path, each in self.skims.items() if each.has_error)

    @cached_property
    def macro_names(self) -> frozenset[bytes]:
        return frozenset(map(str.encode, self.macro_definers))

    def includes(self, path: str) -> tuple[str, ...]:
        """As written, whichever `#if` arm they are in. A macro may name any file that some definition names."""
        skimmed = self.skims.get(path)
        if skimmed and skimmed.computes_include:
            return *skimmed.includes, *self._named_by_macros
        return skimmed.includes if skimmed else ()

    @cached_property
    def _named_by_macros(self) -> list[str]:
        return sorted(frozenset().union(*(each.named_by_macros for each in self.skims.values())))

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in sorted(self.stored):
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    def named(self, name: str) -> list[str]:
        return self._by_file_name.get(name, [])

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.files:
            paths.setdefault(path.rpartition("/")[0], []).append(path)
        return paths

    @cached_property
    def library_headers(self) -> list[list[str]]:
        """Folder by folder."""
        library = (files for files in self.folders.values() if not layout.is_operation(files[0]))
        return [headers for files in library if (headers := list(filter(layout.is_header, files)))]

    def find_includes(self, written: str, includer: str, arch: Arch) -> list[str]:
        """Beside the includer, under -I, or else the nearest files of this architecture whose paths end that way."""
        may_be_next = includer.endswith(written) and b"include_next" in self.stored[includer]
        key = (written, includer if may_be_next else includer.rpartition("/")[0], arch)
        if key not in self._included:
            found = self._search_include(written, includer, arch, includer if may_be_next else None)
            if not found and not written.isascii():
                # The includer may have been decoded as Latin-1, and a compiler goes by the bytes.
                found = self._search_include(os.fsdecode(written.encode("latin-1", "replace")), includer, arch)
            self._included[key] = found
        return self._included[key]

    def included_by(self, path: str, arch: Arch) -> list[str]:
        """In any build."""
        return [each for written in self.includes(path) for each in self.find_includes(written, path, arch)]

    def _search_include(self, written: str, includer: str, arch: Arch, but: str | None = None) -> list[str]:
        for folder in (posixpath.dirname(includer), *self.searched):
            if (path := posixpath.normpath(posixpath.join(folder, written))) in self.stored and path != but:
                return [path]
        ending = "/" + posixpath.normpath(written).replace("../", "")
        namesakes = (path for path in self.named(posixpath.basename(written)) if path != but)
        found = [path for path in namesakes if f"/{path}".endswith(ending) and layout.is_visible_on(path, arch)]
        if len(found) < 2:
            return found
        ranks = [layout.rank_as_include(path, ending, includer) for path in found]
        return [path for path, rank in zip(found, ranks, strict=True) if rank == max(ranks)]

    def is_encodings_header(self, path: str) -> bool:
        return path.rpartition("/")[2] == layout.ENCODINGS_HEADER

    def encodings_header(self, arch: Arch) -> str | None:
        headers = self._by_file_name.get(layout.ENCODINGS_HEADER, ())
        return min((path for path in headers if layout.folder_arches(path) == (arch,)), key=len, default=None)

    def own_encodings(self, arch: Arch) -> dict[str, Encoding] | None:
        if arch not in self._encodings:
            header = self.encodings_header(arch)
            self._encodings[arch] = (header and parse_encodings(decode_text(self.stored[header], header))) or None
        return self._encodings[arch]

    def encodings(self, arch: Arch) -> dict[str, Encoding]:
        return self.own_encodings(arch) or builtin_encodings(arch)

    @cached_property
    def mnemonics(self) -> frozenset[str]:
        return frozenset().union(*(self.encodings(arch).keys() | builtin_encodings(arch).keys() for arch in ARCHES))

    def lookalike_macros(self) -> list[str]:
        """Macros that are named like instructions. Whether one is defined decides how every file is lexed."""
        return sorted(name for name in self.macro_definers if name.startswith(("TTI_", "TT_SFP")))

    @cached_property
    def retyped(self) -> frozenset[str]:
        """The standard names of numbers that may mean something else somewhere."""
        return frozenset(name.decode() for each in self.skims.values() for name in each.retyped)

    @cached_property
    def restorers(self) -> list[str]:
        """The files with a `pop_macro` that takes effect wherever a macro is used."""
        return sorted(path for path, each in self.skims.items() if each.restores_in_a_macro)

    @cached_property
    def weak(self) -> frozenset[str]:
        return frozenset(name.decode() for each in self.skims.values() for name in each.weak)

    @cached_property
    def linked(self) -> frozenset[str]:
        """The names of the functions that may be called through their symbols, mangled or not."""
        symbols = {symbol.decode() for each in self.skims.values() for symbol in each.linked}
        parts = ((symbol, found) for symbol in symbols if symbol[:2] == "_Z" for found in re.finditer(r"\d+", symbol))
        return frozenset(symbols).union(symbol[found.end() :][: int(found[0][:4])] for symbol, found in parts)

    def _is_site(self, kind: SiteKind, mnemonic: str, is_used_like_one: bool) -> bool:
        if mnemonic in self.mnemonics:
            return True
        looks_like_one = kind == "TTI" or (kind == "TT" and mnemonic.startswith("SFP"))
        is_helper = mnemonic == "INSN" or mnemonic.endswith("_VALID")
        return looks_like_one and is_used_like_one and not is_helper and f"{kind}_{mnemonic}" not in self.macro_definers
