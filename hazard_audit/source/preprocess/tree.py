"""The C++ files of one audit, with the indexes that do not depend on an architecture or a configuration."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Set
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from hazard_audit.common.files import decode_text, read_bytes
from hazard_audit.common.locations import shipped_data
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import Encoding, parse_encodings
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.directives import Outline, outline_of
from hazard_audit.source.preprocess.lexing import Lexed, Lexer, SiteKind, with_whole_tokens
from hazard_audit.source.preprocess.text_search import has_word, words_of

_Result = TypeVar("_Result")
DIALECT, FALLBACK = "<dialect>", "<built-in>"

# Most searches are for declarations, which only the library can hold.
_LIBRARY_SHELF_BYTES, _KERNEL_SHELF_BYTES = 60_000, 250_000
_DIRECTIVE = re.compile(
    rb'#[ \t]*(?:(?:define|undef)[ \t]+(\w+)|include(?:_next)?[ \t]*(?:["<]([^">\n]+)[">]|(\w))'
    rb"|(?:el)?if(n?def)?\b((?:[^\n\\]+|\\[ \t\r]*.)*)|pragma[ \t]+p\w+_macro\W+(\w+)|(error))",
    re.DOTALL,
)
_GIVES_DEFAULT = re.compile(rb"\s*!\s*defined\W*\w+[\s)]*(?:/[/*].*)?")
_HEADER_NAME = re.compile(rb"[\w./-]*\w\.[a-zA-Z]\w*")
DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:[^\n\\]+|\\[ \t\r]*.)*)", re.DOTALL)


class Skim(Struct, frozen=True):
    """What a file's directives name. Those in comments count too, so it may list too much, but never too little."""

    macros: frozenset[str]  # defined, undefined or restored
    tested: frozenset[str]  # other than to give them a default
    includes: tuple[str, ...]
    computes_include: bool
    has_error: bool


def skim(data: bytes) -> Skim:
    found = _DIRECTIVE.findall(data)
    macros = frozenset([(each[0] or each[5]).decode() for each in found if each[0] or each[5]])
    tested: set[str] = set()
    for _, _, _, form, test, _, _ in found:
        if test:
            words = set(map(bytes.decode, words_of(test)))
            tested |= words - macros if form == b"ndef" or _GIVES_DEFAULT.fullmatch(test) else words
    includes = tuple([os.fsdecode(each[1]) for each in found if each[1]])
    return Skim(macros, frozenset(tested), includes, any(each[2] for each in found), any(each[6] for each in found))


def _read(data: bytes) -> tuple[bytes, Skim]:
    data = with_whole_tokens(data)
    return data, skim(data)


def _definitions(data: bytes) -> dict[bytes, bytes]:
    bodies: dict[bytes, bytes] = {}
    for name, body in DEFINITION.findall(data):
        bodies[name] = bodies.get(name, b"") + body + b"\n"
    return bodies


def _shelved_words(*contents: bytes) -> set[bytes]:
    return words_of(b" ".join(contents))


class SourceTree:
    """`files` maps POSIX paths, relative to the checkout's root, to content in an ASCII-compatible encoding."""

    def __init__(self, files: Mapping[str, bytes], earlier: "SourceTree | None" = None) -> None:
        """What `earlier`, another version of the tree, has worked out is kept where the files are the same."""
        self.stored = files
        self._known: dict[tuple[bytes, ...], Any] = earlier._known if earlier else {}
        self.lexer = Lexer(self._is_site)
        self._lexed: dict[str, Lexed] = {}
        self._words: dict[str, set[bytes]] = {}
        self._shelved_with: dict[str, frozenset[str]] = {}
        self._mentions: dict[str, list[str]] = {}
        self._outlines: dict[str, Outline] = {}
        self._included: dict[tuple[str, str, Arch], str | None] = {}
        self._encodings: dict[Arch, dict[str, Encoding] | None] = {}

    @cached_property
    def _read(self) -> dict[str, tuple[bytes, Skim]]:
        return {path: self.of_content(_read, data) for path, data in sorted(self.stored.items())}

    def of_content(self, compute: Callable[..., _Result], *contents: bytes) -> _Result:
        key = compute.__name__.encode(), *contents
        if key not in self._known:
            self._known[key] = compute(*contents)
        result: _Result = self._known[key]
        return result

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {path: data for path, (data, _) in self._read.items()}

    def definitions(self, path: str) -> dict[bytes, bytes]:
        """The text of each macro that the file defines, whichever `#if` arm that is in."""
        return self.of_content(_definitions, self.files[path]) if self.skims[path].macros else {}

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(self.lexed(path).pieces, self.lexer.strings)
        return self._outlines[path]

    def content(self, path: str) -> bytes:
        if path in (DIALECT, FALLBACK):
            return read_bytes(shipped_data("grammars") / ("dialect.h" if path == DIALECT else "fallback.h"))
        return self.files[path]

    def lexed(self, path: str) -> Lexed:
        if path not in self._lexed:
            self._lexed[path] = self.lexer.lex(path, decode_text(self.content(path), path))
        return self._lexed[path]

    def words(self, path: str) -> set[bytes]:
        if path not in self._words:
            self._words[path] = words_of(self.content(path))
        return self._words[path]

    @cached_property
    def _shelves(self) -> list[tuple[list[str], set[bytes]]]:
        """Groups of neighbouring files with the words in each, so that a search opens few files."""
        groups: list[list[str]] = []
        room = -1
        for path, data in sorted(self.files.items()):
            if not self.is_encodings_header(path):
                if len(data) > room:
                    groups.append([])
                    room = _KERNEL_SHELF_BYTES if layout.is_operation(path) else _LIBRARY_SHELF_BYTES
                groups[-1].append(path)
                room -= len(data)
        return [(group, self.of_content(_shelved_words, *map(self.files.__getitem__, group))) for group in groups]

    def build_indexes(self) -> None:
        """Before forking, so that the workers share them."""
        _ = self._shelves, self.macro_names, self._naming, self.mnemonics, self._by_file_name, self.library_headers

    def may_mention(self, name: str) -> frozenset[str]:
        """The files that have the name in them, and their neighbours on the shelf."""
        if name not in self._shelved_with:
            word = name.encode()
            self._shelved_with[name] = frozenset().union(*[group for group, words in self._shelves if word in words])
        return self._shelved_with[name]

    def mentioning(self, words: Set[bytes]) -> list[str]:
        """The files that have any of these in them."""
        shelves = ((group, found) for group, shelved in self._shelves if (found := shelved & words))
        return [
            path
            for group, found in shelves
            for path in group
            if any(has_word(self.files[path], each) for each in found)
        ]

    def mentions(self, name: str) -> list[str]:
        if name not in self._mentions:
            word = name.encode()
            self._mentions[name] = sorted([path for path in self.may_mention(name) if has_word(self.files[path], word)])
        return self._mentions[name]

    @cached_property
    def skims(self) -> dict[str, Skim]:
        return {path: skimmed for path, (_, skimmed) in self._read.items() if not self.is_encodings_header(path)}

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
            return (
                *skimmed.includes,
                *self._named_by_macros,
                *map(os.fsdecode, _HEADER_NAME.findall(self.files[path])),
            )
        return skimmed.includes if skimmed else ()

    @cached_property
    def _named_by_macros(self) -> list[str]:
        bodies = (body for data in self.files.values() for _, body in DEFINITION.findall(data))
        return sorted({os.fsdecode(name) for body in bodies for name in _HEADER_NAME.findall(body)})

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

    def find_include(self, written: str, includer: str, arch: Arch) -> str | None:
        """Beside the includer, or else the nearest file of this architecture whose path ends that way."""
        key = (written, includer.rpartition("/")[0], arch)
        if key not in self._included:
            found = self._search_include(written, includer, arch)
            if found is None and not written.isascii():
                # The includer may have been decoded as Latin-1, and a compiler goes by the bytes.
                found = self._search_include(os.fsdecode(written.encode("latin-1", "replace")), includer, arch)
            self._included[key] = found
        return self._included[key]

    def _search_include(self, written: str, includer: str, arch: Arch) -> str | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), written))
        if beside in self.files:
            return beside
        ending = "/" + posixpath.normpath(written).replace("../", "")
        candidates = [
            path
            for path in self._by_file_name.get(posixpath.basename(written), ())
            if f"/{path}".endswith(ending) and layout.is_visible_on(path, arch)
        ]
        return max(candidates, key=lambda path: layout.shared_depth(path, includer), default=None)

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

    def _is_site(self, kind: SiteKind, mnemonic: str, is_used_like_one: bool) -> bool:
        if mnemonic in self.mnemonics:
            return True
        looks_like_one = kind == "TTI" or (kind == "TT" and mnemonic.startswith("SFP"))
        is_helper = mnemonic == "INSN" or mnemonic.endswith("_VALID")
        return looks_like_one and is_used_like_one and not is_helper and f"{kind}_{mnemonic}" not in self.macro_definers
