"""The C++ files of one audit, with the indexes that do not depend on an architecture or a configuration."""

import os
import posixpath
import re
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

from hazard_audit.common.files import decode_text, read_bytes
from hazard_audit.common.locations import shipped_data
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import Encoding, parse_encodings
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.lexing import Lexed, Lexer, SiteKind
from hazard_audit.source.preprocess.text_search import has_word, words_of

DIALECT, FALLBACK = "<dialect>", "<built-in>"

# Most searches are for declarations, which only the library can hold.
_LIBRARY_SHELF_BYTES, _KERNEL_SHELF_BYTES = 60_000, 250_000
_DEFINE = re.compile(rb"#[ \t]*define[ \t]+(\w+)")
DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:[^\n\\]+|\\\r?.)*)", re.DOTALL)
INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')


def stem_of(path: str) -> str:
    """The first word of the file's name, which every file that includes it has."""
    return next(iter(re.findall(r"\w+", posixpath.basename(path), re.ASCII)), "")


class SourceTree:
    """`files` maps POSIX paths, relative to the checkout's root, to content in an ASCII-compatible encoding."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.lexer = Lexer(self._is_site)
        self.shared: dict[Hashable, Any] = {}  # what several architectures have in common
        self._lexed: dict[str, Lexed] = {}
        self._words: dict[str, set[bytes]] = {}
        self._shelved_with: dict[str, frozenset[str]] = {}
        self._mentions: dict[str, list[str]] = {}
        self._naming: dict[str, list[str]] = {}
        self._includes: dict[str, list[str]] = {}
        self._included: dict[tuple[str, str, Arch], str | None] = {}
        self._encodings: dict[Arch, dict[str, Encoding] | None] = {}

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
        return [(group, words_of(b" ".join([self.files[path] for path in group]))) for group in groups]

    def build_indexes(self) -> None:
        """Before forking, so that the workers share them."""
        _ = self._shelves, self.macro_names, self.mnemonics, self._by_file_name, self.library_headers

    def may_mention(self, name: str) -> frozenset[str]:
        """The files that have the name in them, and their neighbours on the shelf."""
        if name not in self._shelved_with:
            word = name.encode()
            self._shelved_with[name] = frozenset().union(*[group for group, words in self._shelves if word in words])
        return self._shelved_with[name]

    def mentions(self, name: str) -> list[str]:
        if name not in self._mentions:
            word = name.encode()
            self._mentions[name] = sorted([path for path in self.may_mention(name) if has_word(self.files[path], word)])
        return self._mentions[name]

    def may_include(self, path: str) -> list[str]:
        """The files that have this one's name in them."""
        name = posixpath.basename(path)
        if not name.isascii():
            return self.mentions(stem_of(path))
        if name not in self._naming:
            written = name.encode()
            self._naming[name] = sorted(
                [each for each in self.may_mention(stem_of(path)) if written in self.files[each]]
            )
        return self._naming[name]

    @cached_property
    def macro_definers(self) -> dict[str, list[str]]:
        definers: dict[str, list[str]] = {}
        for path in sorted(self.files):
            if b"define" in self.files[path] and not self.is_encodings_header(path):
                for name in set(_DEFINE.findall(self.files[path])):
                    definers.setdefault(name.decode(), []).append(path)
        return definers

    @cached_property
    def macro_names(self) -> frozenset[bytes]:
        return frozenset(map(str.encode, self.macro_definers))

    def includes(self, path: str) -> list[str]:
        """As written, whichever `#if` arm they are in."""
        if path not in self._includes:
            self._includes[path] = [os.fsdecode(name) for name in INCLUDE.findall(self.content(path))]
        return self._includes[path]

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in sorted(self.files):
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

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
            self._encodings[arch] = (header and parse_encodings(decode_text(self.files[header], header))) or None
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
