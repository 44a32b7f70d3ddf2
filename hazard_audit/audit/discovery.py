"""Finds and reads the files of an audit: those that were asked for, and the checkout around them."""

import codecs
import fnmatch
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.assembly.reader import is_compiled
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, read_bytes
from hazard_audit.compiler.pin import find_checkout_root
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.tree import INCLUDE

SOURCE_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inl", ".inc", ".ipp", ".tpp")
BUILT_SUFFIXES = (".s", ".o", ".elf", ".dis", ".disasm", ".objdump")
_NOT_SOURCE_FOLDER = frozenset({"CMakeCache.txt", "pyvenv.cfg", "conda-meta"})
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_HEAD_BYTES = 4096


class Workspace(Struct):
    """Keys are POSIX paths relative to `home`, which is the checkout's root if there is one."""

    root: Path | None
    home: str
    base: str
    files: dict[str, bytes] = field(default_factory=dict)
    requested: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)  # read, because other files may call into them
    unrequested_tests: set[str] = field(default_factory=set)  # not even read
    compiled: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # the name that the user gave, where that was a link

    def key_of(self, path: str) -> str:
        return _relative(path, self.home)

    def location_of(self, key: str) -> Path:
        return Path(self.home, key)

    def shown(self, key: str) -> str:
        if key in self.aliases or key.startswith("<"):
            return self.aliases.get(key, key)
        return _relative(os.path.normpath(os.path.join(self.home, key)), self.base)


def is_excluded(path: str, globs: Collection[str]) -> bool:
    """Whether a glob matches the path or one of its folders."""
    parts = path.split("/")
    prefixes = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in globs]
    patterns += [pattern.removeprefix("**/") for pattern in patterns]
    return any(fnmatch.fnmatchcase(prefix, pattern) for prefix in prefixes for pattern in patterns)


def _relative(path: str, start: str) -> str:
    inside = path.startswith(start + os.sep)
    return (path[len(start) + 1 :] if inside else os.path.relpath(path, start)).replace(os.sep, "/")


def discover(options: AuditOptions, overlay: Mapping[Path, str]) -> Workspace:
    base = os.path.realpath(options.base)
    given = [os.path.normpath(os.path.join(base, path)) for path in options.paths]
    for path, written in zip(given, options.paths, strict=True):
        if not os.path.exists(path):
            raise UserError(f"{written}: no such file or folder")
    root = _common_root(given)
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in given]
    workspace = Workspace(root, str(root) if root else os.path.commonpath(folders or [base]), base)
    reader = _Reader(
        workspace, options, {os.path.realpath(os.path.join(base, path)): text for path, text in overlay.items()}
    )
    for path in given:
        reader.request(path)
    if root and str(root) not in given:
        reader.add_context()
    reader.follow_includes()
    return workspace


def _common_root(paths: list[str]) -> Path | None:
    folders = {path if os.path.isdir(path) or os.path.islink(path) else os.path.dirname(path) for path in paths}
    found = {root for folder in folders if (root := find_checkout_root(Path(folder)))}
    roots = {os.path.realpath(root): root for root in sorted(found)}
    if len(roots) > 1:
        raise UserError(
            f"the paths lie in different checkouts ({' and '.join(sorted(roots)[:2])}); audit one at a time"
        )
    return next(iter(roots.values()), None)


class _Reader:
    def __init__(self, workspace: Workspace, options: AuditOptions, overlay: Mapping[str, str]) -> None:
        self._workspace, self._options, self._overlay = workspace, options, overlay
        self._real_home = os.path.realpath(workspace.home)
        self._followed: set[tuple[str, tuple[Arch, ...] | None]] = set()

    def _key(self, path: str) -> str:
        """A link to a file of the checkout is that file, unless it lends the file to another architecture."""
        real, written = os.path.realpath(path), self._workspace.key_of(path)
        if not (real + os.sep).startswith(self._real_home + os.sep):
            return written
        target = _relative(real, self._real_home)
        lent_to = () if written.startswith("../") else layout.folder_arches(f"{written}/") or ()
        return target if all(layout.is_visible_on(f"{target}/", arch) for arch in lent_to) else written

    def request(self, path: str) -> None:
        workspace, key = self._workspace, self._key(path)
        if not os.path.isdir(path):
            if key != workspace.key_of(path):
                workspace.aliases[key] = _relative(path, workspace.base)
            self._request_file(key, named=True, wants_tests=True)
            return
        wants_tests = self._options.include_tests or layout.is_test(f"{key}/")
        for each in self._walk(key):
            self._request_file(each, named=False, wants_tests=wants_tests)

    def _request_file(self, key: str, named: bool, wants_tests: bool) -> None:
        workspace = self._workspace
        is_source = key.endswith(SOURCE_SUFFIXES)
        if not (is_source or named or key.endswith(BUILT_SUFFIXES) or not workspace.root):
            return
        excluded = bool(self._options.excludes) and is_excluded(workspace.shown(key), self._options.excludes)
        if not is_source and is_compiled(key, self._head(key)):
            if not excluded and key not in workspace.compiled:
                workspace.compiled.append(key)
        elif is_source or named:
            if not wants_tests and layout.is_test(key):
                workspace.unrequested_tests.add(key)
                return
            (workspace.excluded if excluded else workspace.requested).add(key)
            self._read(key)

    def _head(self, key: str) -> bytes:
        try:
            with self._workspace.location_of(key).open("rb") as stream:
                return stream.read(_HEAD_BYTES)
        except OSError:
            return b""

    def _read(self, key: str) -> None:
        workspace = self._workspace
        if key in workspace.files or key in workspace.unreadable:
            return
        path = os.path.join(workspace.home, key)
        try:
            if self._overlay and (text := self._overlay.get(os.path.realpath(path))) is not None:
                data = text.encode(errors="replace")
            else:
                data = read_bytes(path, limits.FILE_BYTES)
            if b"\0" in data or data.startswith(_WIDE_MARKS):
                data = decode_text(data, path).encode(errors="replace")
            workspace.files[key] = data
        except UserError as error:
            workspace.unreadable[key] = str(error).removeprefix(f"{path}: ")

    def _walk(self, start: str) -> Iterator[str]:
        todo = [start]
        while todo:
            folder = todo.pop()
            prefix = "" if folder == "." else f"{folder}/"
            try:
                with os.scandir(os.path.join(self._workspace.home, folder)) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                self._workspace.unreadable[folder] = f"cannot read: {error.strerror}"
                continue
            names = {entry.name for entry in entries}
            if folder != start and not _NOT_SOURCE_FOLDER.isdisjoint(names):
                continue
            if folder != start and folder.rpartition("/")[2] == "sfpi" and "include" in names:
                # An installed compiler. Its constants are of use, and its library is modelled instead.
                yield from filter(
                    lambda key: os.path.isfile(self._workspace.location_of(key)), [f"{prefix}include/sfpi_constants.h"]
                )
                continue
            for entry in entries:
                key = prefix + entry.name
                if entry.is_symlink():
                    if not os.path.exists(entry.path):
                        if key.endswith(SOURCE_SUFFIXES):
                            yield key  # to be named as unreadable
                        continue
                    if not self._follow(entry.path, key):
                        continue
                    key = self._key(entry.path)
                if entry.is_dir():
                    if not entry.name.startswith("."):
                        todo.append(key)
                elif entry.is_file():
                    yield key

    def _follow(self, link: str, key: str) -> bool:
        """Each target is followed once for each architecture, and never if it is a folder that holds the link."""
        real = os.path.realpath(link)
        visit = real, layout.folder_arches(f"{key}/")
        around = self._real_home, os.path.realpath(os.path.dirname(link))
        if visit in self._followed or any(
            (folder + os.sep).startswith(real.rstrip(os.sep) + os.sep) for folder in around
        ):
            return False
        self._followed.add(visit)
        return True

    def add_context(self) -> None:
        self._followed.clear()
        for key in self._walk("."):
            if key.endswith(SOURCE_SUFFIXES) and (self._options.include_tests or not layout.is_test(key)):
                self._read(key)

    def follow_includes(self) -> None:
        """Outside a checkout, a file's context is what it includes by a relative path."""
        workspace = self._workspace
        todo = [
            key for key in workspace.requested if not workspace.root or key.startswith("../") or layout.is_test(key)
        ]
        while todo:
            key = todo.pop()
            for written in INCLUDE.findall(workspace.files.get(key, b"")):
                path = os.path.normpath(os.path.join(workspace.home, os.path.dirname(key), os.fsdecode(written)))
                included = workspace.key_of(path)
                if included not in workspace.files and included not in workspace.unreadable and os.path.isfile(path):
                    self._read(included)
                    todo.append(included)
