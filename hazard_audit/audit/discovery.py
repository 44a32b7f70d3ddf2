"""Finds and reads the files of an audit: those that were asked for, the checkout around them, and what they include."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Set
from itertools import starmap
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.assembly.reader import is_compiled
from hazard_audit.audit import folders
from hazard_audit.audit.included import IncludeScan, includes_alike
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import as_source, read_bytes, within_limit
from hazard_audit.common.suffixes import has_code_suffix, has_source_suffix
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout

# These may quote an instruction, but nothing builds them.
_DOCUMENT_SUFFIXES = (
    *(".md", ".rst", ".txt", ".html", ".json", ".sarif", ".csv", ".yaml", ".yml", ".toml", ".log"),
    *(".patch", ".diff", ".ipynb", ".svg", ".png", ".jpg", ".pdf", ".so", ".a", ".pyc"),
)
_INSTRUCTION = re.compile(rb"TT(?:I_[A-Z]|_SFP)\w*\s*[(;]")
_HEAD_BYTES = 4096


class Workspace(Struct):
    """Keys are POSIX paths relative to `home`, which is the checkout's root if there is one."""

    root: Path | None
    home: str
    base: str
    files: dict[str, bytes] = field(default_factory=dict)
    requested: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # requested by themselves, not with their folder
    excluded: set[str] = field(default_factory=set)  # read, because other files may call into them
    unrequested_tests: set[str] = field(default_factory=set)  # read only if something else includes them
    compiled: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    unlisted: set[str] = field(default_factory=set)  # folders that were asked for, and are among `unreadable`
    left_out: dict[str, str] = field(default_factory=dict)  # files and folders that may hold code, and the reason
    aliases: dict[str, str] = field(default_factory=dict)  # the name that the user gave, where that was a link
    searched: list[str] = field(default_factory=list)  # the folders that -I names
    lacks_operations: bool = False  # but for those that something includes
    # What the walks came across.
    met: set[str] = field(default_factory=set)  # files
    links: set[str] = field(default_factory=set)
    folders: dict[str, bool] = field(default_factory=dict)  # True if walked, False if passed over for its name alone

    def without(self, keys: Set[str]) -> "Workspace":
        files = {key: data for key, data in self.files.items() if key not in keys}
        return replace(self, files=files, requested=self.requested - keys, excluded=self.excluded - keys)

    def key_of(self, path: str) -> str:
        return _relative(path, self.home)

    def location_of(self, key: str) -> Path:
        return Path(self.home, key)

    def shown(self, key: str) -> str:
        if key in self.aliases or key.startswith("<"):
            return self.aliases.get(key, key)
        return _relative(os.path.normpath(os.path.join(self.home, key)), self.base)


def _relative(path: str, start: str) -> str:
    inside = path.startswith(start + os.sep)
    return (path[len(start) + 1 :] if inside else os.path.relpath(path, start)).replace(os.sep, "/")


def discover(
    options: AuditOptions, overlay: Mapping[Path, bytes], is_kernel: Callable[[str, bytes], bool] | None = None
) -> Workspace:
    """The overlay's texts stand for the files' own. If each path is a kernel, other kernels' files are not read."""
    base, given, root = os.path.realpath(options.base), folders.given_paths(options), folders.checkout_of(options)
    workspace = Workspace(root, str(root) if root else folders.home_of_loose_files(given or [base]), base)
    reader = _Reader(
        workspace, options, {os.path.realpath(os.path.join(base, path)): text for path, text in overlay.items()}
    )
    for path in given:
        reader.request(path)
    if root and not any(root.is_relative_to(path) for path in given):
        named = ((key, workspace.files.get(key, b"")) for key in workspace.named)
        workspace.lacks_operations = bool(
            is_kernel and workspace.named and workspace.requested == workspace.named and all(starmap(is_kernel, named))
        )
        reader.add_context()
    reader.add_new_files(given)
    reader.follow_includes()
    reader.name_strays()
    return workspace


def with_texts(
    workspace: Workspace, options: AuditOptions, texts: Mapping[str, bytes], overlay: Mapping[Path, bytes] = {}
) -> Workspace:
    """With other texts for these keys. `overlay` is what it was discovered with."""
    held = workspace.files
    with contextlib.suppress(UserError):  # to be named as unreadable
        files = {key: as_source(data, key) for key, data in texts.items() if len(data) <= limits.FILE_BYTES}
        if all(key in held and key in files and includes_alike(held[key], files[key]) for key in texts):
            return replace(workspace, files=held | files)
    return discover(options, {**overlay, **{workspace.location_of(key): data for key, data in texts.items()}})


class _Reader:
    def __init__(self, workspace: Workspace, options: AuditOptions, overlay: Mapping[str, bytes]) -> None:
        self._workspace, self._options, self._overlay = workspace, options, overlay
        self._real_home = os.path.realpath(workspace.home)
        self._followed: set[tuple[str, tuple[Arch, ...] | None]] = set()
        self._by_name: dict[str, set[str]] = {}  # every file that a walk has met
        self._others: dict[str, bool] = {}  # asked for, but source only if included; and whether tests are wanted there
        self._listings: dict[str, set[str]] = {}  # the names in each folder that was walked
        self._compilers: set[str] = set()
        self._searched = folders.include_folders(options)
        workspace.searched = list(map(self._key, self._searched))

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
            workspace.named.add(key)
            self._request_file(key, named=True, wants_tests=True)
            return
        wants_tests = self._options.include_tests or layout.is_test(f"{key}/")
        for each in self._walk(key, wants_tests):
            self._request_file(each, named=False, wants_tests=wants_tests)

    def _is_excluded(self, key: str) -> bool:
        return bool(self._options.excludes) and folders.is_excluded(self._workspace.shown(key), self._options.excludes)

    def _is_wanted(self, key: str, wants_tests: bool) -> bool:
        return (wants_tests or not layout.is_test(key)) and not self._is_excluded(key)

    def _request_file(self, key: str, named: bool, wants_tests: bool) -> None:
        workspace = self._workspace
        is_loose = not workspace.root or key.startswith("../")
        if has_source_suffix(key):
            self._request_source(key, wants_tests)
        elif (named or is_loose or has_code_suffix(key)) and is_compiled(key, self._head(key)):
            if not self._is_excluded(key) and key not in workspace.compiled:
                workspace.compiled.append(key)
        elif named:
            self._request_source(key, wants_tests)
        else:
            self._others[key] = wants_tests or self._others.get(key, False)

    def _request_source(self, key: str, wants_tests: bool) -> None:
        workspace = self._workspace
        if not wants_tests and layout.is_test(key):
            workspace.unrequested_tests.add(key)
        else:
            (workspace.excluded if self._is_excluded(key) else workspace.requested).add(key)
            self._read(key)

    def _head(self, key: str, size: int = _HEAD_BYTES) -> bytes:
        try:
            with self._workspace.location_of(key).open("rb") as stream:
                return stream.read(size)
        except OSError:
            return b""

    def _read(self, key: str) -> None:
        workspace = self._workspace
        if key in workspace.files or key in workspace.unreadable:
            return
        path = os.path.join(workspace.home, key)
        try:
            data = self._overlay.get(os.path.realpath(path)) if self._overlay else None
            data = read_bytes(path, limits.FILE_BYTES) if data is None else within_limit(data, path, limits.FILE_BYTES)
            workspace.files[key] = as_source(data, path)
        except UserError as error:
            workspace.unreadable[key] = str(error).removeprefix(f"{path}: ")

    def _walk(self, start: str, wants_tests: bool | None) -> Iterator[str]:
        """`wants_tests` is None where the files are only context."""
        workspace, todo = self._workspace, [start]
        while todo:
            folder = todo.pop()
            prefix = "" if folder == "." else f"{folder}/"
            path = os.path.normpath(os.path.join(workspace.home, folder))
            try:
                with os.scandir(path) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                if folder == start or not folders.why_foreign(path, ()):
                    workspace.unreadable[folder] = f"cannot read: {error.strerror}"
                    if wants_tests is not None and self._is_wanted(prefix, wants_tests):
                        workspace.unlisted.add(folder)
                continue
            names = {entry.name for entry in entries}
            if folder not in (start, ".") and (why := folders.why_foreign(path, names)):
                if wants_tests is not None and self._is_wanted(prefix, wants_tests) and _holds_code(path):
                    workspace.left_out[folder] = why
                if why in folders.TOLD_BY_NAME:
                    workspace.folders.setdefault(folder, False)
                if why == folders.INSTALLED_COMPILER:
                    self._compilers.add(prefix)
                    if os.path.isfile(workspace.location_of(constants := f"{prefix}include/sfpi_constants.h")):
                        yield constants
                continue
            self._listings[folder], workspace.folders[folder] = names, True
            for entry in entries:
                key = prefix + entry.name
                if entry.is_symlink():
                    workspace.links.add(key)
                    if not os.path.exists(entry.path):
                        if has_code_suffix(key):
                            yield key  # to be named as unreadable
                        continue
                    if not self._follow(entry.path, key):
                        continue
                    key = self._key(entry.path)
                if entry.is_dir():
                    # A walk from above the checkout comes back into it, where each file has a key already.
                    todo.append(self._shortest(key) if key.startswith("../") else key)
                elif entry.is_file():
                    self._by_name.setdefault(entry.name, set()).add(key)
                    workspace.met.add(key)
                    yield key

    def _shortest(self, key: str) -> str:
        return self._workspace.key_of(os.path.normpath(os.path.join(self._workspace.home, key)))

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
        for key in self._walk(".", None):
            if self._workspace.lacks_operations and layout.belongs_to_a_kernel(key):
                continue
            if has_source_suffix(key) and (self._options.include_tests or not layout.is_test(key)):
                self._read(key)

    def add_new_files(self, given: list[str]) -> None:
        """Those that have not been saved yet."""
        for path in self._overlay:
            if not os.path.lexists(path):
                self._read(key := self._key(path))
                self._by_name.setdefault(os.path.basename(path), set()).add(key)
                if any(Path(path).is_relative_to(each) for each in given or [self._workspace.base]):
                    self._workspace.requested.add(key)

    def follow_includes(self) -> None:
        """Whatever a source file includes is source too, whatever its suffix or folder."""
        files, scan = self._workspace.files, IncludeScan(self._options.defines)
        scanned: set[str] = set()
        while fresh := files.keys() - scanned:
            scanned |= fresh
            for key in fresh:
                scan.add(key, files[key])
            for key in sorted({key for folder, name in scan.new_names() for key in self._candidates(folder, name)}):
                if key in self._others:
                    self._request_source(key, self._others.pop(key))
                self._read(key)

    def _candidates(self, folder: str, name: bytes) -> list[str]:
        """The file beside the includer, or else each whose path ends that way, as the search path is unknown."""
        workspace, written = self._workspace, os.fsdecode(name)
        namesakes = self._by_name.get(written.rpartition("/")[2], set())
        if self._searched and not os.path.isfile(workspace.location_of(posixpath.join(folder, written))):
            for first in filter(os.path.isfile, (os.path.join(each, written) for each in self._searched)):
                return [self._key(os.path.normpath(first))]
        if not self._may_be_unwalked(folder, written) and namesakes <= workspace.files.keys():
            return []
        beside = posixpath.normpath(posixpath.join(folder, written))
        if beside in workspace.files:
            return []
        if os.path.isfile(path := os.path.normpath(os.path.join(workspace.home, beside))):
            key, fence = workspace.key_of(path), self._options.fence
            is_outside = fence and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(fence))
            if is_outside or key.startswith(tuple(self._compilers)):
                return []
            # Under a second name, a file's functions would be defined twice.
            return [] if self._key(path) in workspace.files else [key]
        ending = "/" + posixpath.normpath(written).replace("../", "")
        found = [key for key in namesakes if f"/{key}".endswith(ending)]
        return [key for key in found if not layout.is_test(key)] or found

    def _may_be_unwalked(self, folder: str, written: str) -> bool:
        """False for nearly every include, which spares asking the file system."""
        first, slash, _ = written.partition("/")
        listing = self._listings.get(folder or ".")
        return listing is None or bool(slash and (first in listing or first in ("", ".", "..")))

    def name_strays(self) -> None:
        """A template or a generator may hold instructions that reach the compiler in a way that cannot be seen."""
        for key, wants_tests in self._others.items():
            if key.lower().endswith(_DOCUMENT_SUFFIXES) or not self._is_wanted(key, wants_tests):
                continue
            if b"\0" not in self._head(key) and _INSTRUCTION.search(self._head(key, limits.FILE_BYTES)):
                self._workspace.left_out[key] = "it has no C++ suffix, and nothing includes it"


def _holds_code(folder: str) -> bool:
    return os.path.basename(folder) != ".git" and any(
        any(map(has_code_suffix, names)) for _, _, names in os.walk(folder)
    )
